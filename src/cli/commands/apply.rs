//! `apply`, `uninstall` and `rollback`, and the hook that `plan --keep-history` installs.

use projections::setup::{Feature, Outcome, PlanId, TransactionId};
use schemars::JsonSchema;
use serde::Serialize;

use super::plan;
use crate::cli::args::OnlyArgs;
use crate::cli::screen::{Screen, Tone};
use crate::cli::{Command, Output, Render};
use crate::error::{Exit, Result};
use crate::host::Host;
use crate::setup::proposals::keep_history;
use crate::setup::{self, Applied, Progress, RolledBack, Selection, Transacted};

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

fn transaction(screen: &mut Screen, transaction: &Transacted) {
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

/// Remove what token-harness added, and keep your own edits
#[derive(clap::Args)]
pub struct Uninstall {
    #[command(flatten)]
    only: OnlyArgs,
    /// Only one feature, as `status` names it, such as keep-history
    #[arg(long, value_name = "NAME", conflicts_with = "provider")]
    feature: Option<String>,
    /// Approve the change; without this, it is only shown
    #[arg(long)]
    yes: bool,
}

impl Command for Uninstall {
    type Report = Applied;
    const EXAMPLE: &'static str = "uninstall --provider rtk --yes";

    fn run(self, host: &Host, _: Output) -> Result<Applied> {
        let feature = self.only.provider.map(|it| it.to_string()).or(self.feature);
        let feature = feature.map(|name| Feature::new(name.to_lowercase()));
        setup::uninstall(host, &Selection { harness: self.only.harness, feature }, self.yes)
    }
}

/// Undo the latest change by restoring whole files, or recover an interrupted one
#[derive(clap::Args)]
pub struct Rollback {
    /// Refuse unless this is the transaction that would be undone
    #[arg(long, value_name = "ID")]
    transaction: Option<String>,
    /// Approve the change; without this, it is only shown
    #[arg(long)]
    yes: bool,
}

impl Command for Rollback {
    type Report = RolledBack;
    const EXAMPLE: &'static str = "rollback --yes";

    fn run(self, host: &Host, _: Output) -> Result<RolledBack> {
        setup::rollback(host, self.transaction.map(TransactionId::new).as_ref(), self.yes)
    }
}

impl Render for RolledBack {
    fn render(&self, screen: &mut Screen) {
        let Some(title) = &self.title else {
            screen.line("There is nothing to undo.");
            return screen.next("status");
        };
        let verb = if self.recovery { "Recover from the unfinished" } else { "Undo" };
        screen.heading(format!("{verb} \"{title}\""));
        for path in &self.edited_since {
            let fate = if self.transaction.is_some() { "were" } else { "will be" };
            let path = screen.host.tilde(path);
            let warning = format!(
                "  {path} was edited since. Those edits {fate} reverted too; the ledger keeps a \
                 snapshot of them. `uninstall` removes only what token-harness added."
            );
            screen.toned(Tone::Warn, warning);
        }
        match &self.transaction {
            Some(done) => {
                transaction(screen, done);
                screen.next("status");
            }
            None => {
                plan::diffs(screen, &self.files);
                screen.next("rollback --yes");
            }
        }
    }

    fn exit(&self) -> Exit {
        RolledBack::exit(self)
    }
}

/// Start `sync` in the background and return at once (a session-end hook)
#[derive(clap::Args)]
pub struct SyncLater {}

#[derive(Serialize, JsonSchema)]
pub struct SyncStarted {}

impl Command for SyncLater {
    type Report = SyncStarted;
    const EXAMPLE: &'static str = "sync-later";
    const HOOK: bool = true;

    fn run(self, host: &Host, _: Output) -> Result<SyncStarted> {
        keep_history::start_sync(host).map(|()| SyncStarted {})
    }
}

impl Render for SyncStarted {
    fn render(&self, _: &mut Screen) {}
}
