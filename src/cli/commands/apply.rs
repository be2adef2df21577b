//! `apply`, and the text of any plan's result.

use projections::setup::{Outcome, PlanId};

use super::plan;
use crate::cli::screen::{Screen, Tone};
use crate::cli::{Command, Output, Render};
use crate::error::{Exit, Result};
use crate::host::Host;
use crate::setup::{self, Applied, Progress, Transacted};

/// Carry out a plan, keeping a snapshot of each file
#[derive(clap::Args)]
pub struct Apply {
    /// The id that `plan` printed
    #[arg(long, value_name = "ID")]
    plan: String,
    /// Approve the change; without this, it is only shown
    #[arg(long)]
    yes: bool,
}

impl Command for Apply {
    type Report = Applied;
    const EXAMPLE: &'static str = "apply --plan 3f9c2a71b0de --yes";

    fn run(self, host: &Host, _: Output) -> Result<Applied> {
        setup::apply(host, &PlanId::new(self.plan.trim().to_lowercase()), self.yes)
    }
}

impl Render for Applied {
    fn render(&self, screen: &mut Screen) {
        outcome(screen, self);
        match (self.progress, &self.plan.id, Applied::exit(self)) {
            (Progress::NeedsApproval, Some(id), _) => {
                screen.next(format!("apply --plan {id} --yes"))
            }
            (_, _, Exit::Dirty) => screen.next("rollback --yes"),
            (Progress::Stale, ..) => screen.next("plan"),
            (.., Exit::Ok) if !self.plan.admissions.is_empty() => screen.next("verify"),
            _ => screen.next("status"),
        }
    }

    fn exit(&self) -> Exit {
        Applied::exit(self)
    }
}

/// The preview or the result of a plan, without the next command.
pub fn outcome(screen: &mut Screen, applied: &Applied) {
    match applied.progress {
        Progress::NothingToDo | Progress::NeedsApproval => plan::preview(screen, &applied.plan),
        Progress::AlreadyApplied => screen.line("This plan is already applied, and intact."),
        Progress::Stale => screen.toned(Tone::Warn, "The plan is stale, so nothing was changed."),
        Progress::Ran | Progress::Stopped => {
            screen.heading(&applied.plan.title);
            applied.transactions.iter().for_each(|it| transaction(screen, it));
            if applied.progress == Progress::Stopped {
                screen.toned(Tone::Warn, "  The rest of the plan was not applied.");
            }
            plan::left_out(screen, &applied.plan);
            if applied.transactions.iter().any(|it| it.outcome == Outcome::Committed) {
                plan::notes(screen, &applied.plan);
            }
        }
    }
}

pub(super) fn transaction(screen: &mut Screen, transaction: &Transacted) {
    let (tone, result) = match transaction.outcome {
        Outcome::Committed => (Tone::Good, "Done and verified"),
        Outcome::RolledBack => (Tone::Warn, "Failed, and everything was restored"),
        Outcome::Dirty => (Tone::Bad, "Failed, and restoring is incomplete"),
    };
    let harness = transaction.harness.map(|it| format!("{}: ", it.title())).unwrap_or_default();
    screen.toned(tone, format!("  {harness}{result} (transaction {})", transaction.id));
    for path in &transaction.files {
        screen.note(format!("    {}", screen.host.tilde(path)));
    }
}
