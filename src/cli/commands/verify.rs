//! `verify` and `stack-review`.

use projections::savings::Attribution;
use projections::stack::{
    CheckedBy, Evidence, Level, Pair, ReviewState, StackView, Verdict, WiredBy,
};

use super::doctor;
use crate::cli::args::{OnlyArgs, one_of};
use crate::cli::screen::{Screen, Tone};
use crate::cli::{Command, Output, Render};
use crate::error::{Exit, Result};
use crate::host::Host;
use crate::stack::{self, Reviewed};
use crate::wording::format;

/// Check that each optimizer really runs inside each agent
#[derive(clap::Args)]
pub struct Verify {
    #[command(flatten)]
    only: OnlyArgs,
}

impl Command for Verify {
    type Report = StackView;
    const EXAMPLE: &'static str = "verify --provider rtk";
    const READ_ONLY: bool = true;

    fn run(self, host: &Host, _: Output) -> Result<StackView> {
        stack::check(host, CheckedBy::Verify, self.only.into())
    }
}

impl Render for StackView {
    fn render(&self, screen: &mut Screen) {
        if self.check.pairs.is_empty() {
            screen.line("Not wired: there is no optimizer and agent to check together.");
        }
        for pair in &self.check.pairs {
            screen.heading(format!("{}: {}", pair.title(), evidence(screen, pair)));
            if let (Some(by), Some(tier)) = (pair.wired_by, pair.tier) {
                let by = if by == WiredBy::User { "you" } else { "token-harness" };
                screen.note(format!("  {}; tier {tier}; wired by {by}", pair.state));
            }
            let verbose = screen.verbose;
            let shown = pair.checks.iter().filter(|it| verbose || it.status <= Level::Info);
            shown.for_each(|check| doctor::check(screen, check));
        }
        if !self.check.checks.is_empty() {
            screen.heading("Other problems");
            self.check.checks.iter().for_each(|check| doctor::check(screen, check));
        }
        let observed = self.check.pairs.iter().any(|pair| pair.receipt.is_some());
        match self.check.pairs.is_empty() {
            true => screen.next("doctor"),
            false => screen.next(doctor::next(self, if observed { "savings" } else { "verify" })),
        }
    }

    fn exit(&self) -> Exit {
        doctor::exit(self)
    }
}

fn evidence(screen: &Screen, pair: &Pair) -> String {
    match (pair.evidence, pair.receipt) {
        (Evidence::Failed, _) => "failed".to_owned(),
        (Evidence::Unavailable, _) => "not wired".to_owned(),
        (_, None) => "not exercised".to_owned(),
        (_, Some(receipt)) => {
            let inferred = receipt.attribution == Attribution::ByExclusion;
            let how = if inferred { " (by exclusion)" } else { "" };
            format!("observed {} ago{how}", format::duration(screen.host.now() - receipt.at))
        }
    }
}

/// Show whether your optimizers were reviewed together, or record your own verdict
#[derive(clap::Args)]
pub struct StackReview {
    /// Record a verdict on exactly this stack
    #[arg(long, value_name = "VERDICT", value_parser = one_of::<Verdict>(), ignore_case = true)]
    record: Option<Verdict>,
    /// Approve recording it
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
                check.pairs.iter().map(|it| (it.title(), evidence(screen, it))).collect();
            screen.fields(rows);
        }
        let locally = if review.recorded_locally.is_some() { " locally" } else { "" };
        screen.heading(match review.state {
            ReviewState::NotApplicable => "Review: not applicable under two optimizers".to_owned(),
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
            None => screen.next(doctor::next(&self.stack, "verify")),
        }
    }

    fn exit(&self) -> Exit {
        self.awaiting_approval.map_or(Exit::Ok, |_| Exit::NeedsApproval)
    }
}
