//! `stack-review`.

use projections::stack::{ReviewState, StackView, Verdict};

use super::checks;
use crate::cli::args::one_of;
use crate::cli::screen::{Screen, Tone};
use crate::cli::{Command, Output, Render};
use crate::error::{Exit, Result};
use crate::host::Host;
use crate::stack::{self, Reviewed};

/// Show whether your optimizers were reviewed together, or record your own verdict
#[derive(clap::Args)]
pub struct StackReview {
    /// Record a verdict on exactly this stack
    #[arg(long, value_name = "VERDICT", value_parser = one_of::<Verdict>(), ignore_case = true)]
    record: Option<Verdict>,
    /// Approve recording it; without this, it is only shown
    #[arg(long, requires = "record")]
    yes: bool,
}

impl Command for StackReview {
    type Report = Reviewed;
    const EXAMPLE: &'static str = "stack-review --record reviewed --yes";
    const READ_ONLY: bool = true;

    fn run(self, host: &Host, _: Output) -> Result<Reviewed> {
        stack::review(host, self.record, self.yes)
    }
}

impl Render for Reviewed {
    fn render(&self, screen: &mut Screen) {
        let StackView { fingerprint, review, state, check, .. } = &self.stack;
        screen.heading(format!("Stack {}: {state}", fingerprint.digest().short()));
        fingerprint.0.iter().for_each(|member| screen.line(format!("  {member}")));
        if !check.pairs.is_empty() {
            screen.heading("Evidence");
            let rows: Vec<_> =
                check.pairs.iter().map(|it| (it.title(), checks::evidence(screen, it))).collect();
            screen.fields(rows);
        }
        let locally = if review.recorded_locally.is_some() { " locally" } else { "" };
        screen.heading(match review.state {
            ReviewState::NotApplicable => {
                "Review: not needed for fewer than two optimizers".to_owned()
            }
            ReviewState::NotRecorded => "Review: not recorded for this exact stack".to_owned(),
            ReviewState::Reviewed => format!("Review: reviewed{locally}"),
            ReviewState::Incompatible => format!("Review: found incompatible{locally}"),
        });
        if !review.changed.is_empty() {
            screen.toned(Tone::Warn, "  The last review is stale:");
            review.changed.iter().for_each(|change| screen.bullet(change));
        }
        match self.awaiting_approval {
            Some(verdict) => screen.next(format!("stack-review --record {verdict} --yes")),
            None => screen.next(checks::next(&self.stack, "verify")),
        }
    }

    fn exit(&self) -> Exit {
        self.awaiting_approval.map_or(Exit::Ok, |_| Exit::NeedsApproval)
    }
}
