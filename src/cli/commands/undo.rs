//! `uninstall` and `rollback`.

use projections::setup::{Feature, TransactionId};

use super::apply::transaction;
use super::plan;
use crate::cli::args::OnlyArgs;
use crate::cli::screen::{Screen, Tone};
use crate::cli::{Command, Output, Project, Render};
use crate::error::{Diagnostic, Exit, Result};
use crate::host::Host;
use crate::setup::{self, Applied, Progress, RolledBack, Selection};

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
    const PROJECT: Project = Project::FILTER;

    fn run(self, host: &Host, _: Output) -> Result<Applied> {
        let feature = self.only.provider.map(|it| it.to_string()).or(self.feature);
        let feature = feature.map(|name| Feature::new(name.to_lowercase()));
        let selection = Selection { harness: self.only.harness, feature };
        let applied = setup::uninstall(host, &selection, self.yes)?;
        let is_unmatched =
            applied.progress == Progress::NothingToDo && applied.plan.refused.is_empty();
        if let Some(feature) = selection.feature.filter(|_| is_unmatched) {
            let message = format!("token-harness added nothing for `{feature}` here.");
            let warning = Diagnostic::warning("feature-unowned", message);
            host.report(warning.hint("`token-harness status` names what it added."));
        }
        Ok(applied)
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
    const PROJECT: Project = Project::Refused;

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
