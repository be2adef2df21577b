//! Which commands may run. One that came with a file has to be seen and approved first.

use std::collections::BTreeSet;

use projections::ids::Digest;
use projections::setup::{History, PlanId};
use projections::work::check::{Approvals, Cause, Check, CommandsApproved};
use projections::work::guard::Decision;

use crate::error::Result;
use crate::work::{Workspace, guard};

/// Those of the checks' commands that are not approved yet.
fn unapproved<'a>(
    workspace: &Workspace,
    checks: impl IntoIterator<Item = &'a Check>,
) -> Result<BTreeSet<Digest>> {
    let mut commands: BTreeSet<_> = checks.into_iter().filter_map(Check::approval).collect();
    if !commands.is_empty() {
        let (approvals, history) =
            (workspace.fold::<Approvals>()?, History::read(&workspace.journal)?);
        commands.retain(|command| !approvals.cover(command, &history));
    }
    Ok(commands)
}

pub fn grant<'a>(workspace: &Workspace, checks: impl IntoIterator<Item = &'a Check>) -> Result<()> {
    let commands = unapproved(workspace, checks)?;
    if commands.is_empty() {
        return Ok(());
    }
    workspace.journal.record(CommandsApproved { commands, plan: None })
}

/// Approves commands that a plan shows, from the moment that it is applied.
pub fn grant_with_plan(
    workspace: &Workspace,
    checks: &[Check],
    plan: Option<&PlanId>,
) -> Result<()> {
    let commands: BTreeSet<_> = checks.iter().filter_map(Check::approval).collect();
    if commands.is_empty() || plan.is_none() {
        return Ok(());
    }
    workspace.journal.record(CommandsApproved { commands, plan: plan.cloned() })
}

/// Why a command must not run, if it must not. `yes` approves it from now on.
pub fn objection(
    workspace: &Workspace,
    check: &Check,
    yes: bool,
) -> Result<Option<(Cause, Option<String>)>> {
    let Some(command) = &check.run else { return Ok(None) };
    let verdict =
        guard::inspect(&workspace.host, command, &super::dir_of(workspace, check), None).verdict;
    if verdict.decision == Decision::Deny {
        return Ok(Some((Cause::Guarded, verdict.explanation())));
    }
    if yes {
        workspace.locked(|| grant(workspace, [check]))?;
        return Ok(None);
    }
    let always_asks = check.needs_approval || verdict.decision == Decision::Ask;
    let may_run = !always_asks && unapproved(workspace, [check])?.is_empty();
    Ok((!may_run).then(|| (Cause::NotApproved, verdict.explanation())))
}
