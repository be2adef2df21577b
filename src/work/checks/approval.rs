//! Which commands may run. One that came with a file has to be seen and approved first.

use std::collections::BTreeSet;

use projections::ids::Digest;
use projections::setup::{History, PlanId};
use projections::work::check::{Cause, Check, CommandsApproved};
use projections::work::guard::Decision;

use crate::error::Result;
use crate::work::{Workspace, guard};

fn approved(workspace: &Workspace) -> Result<BTreeSet<Digest>> {
    let history = History::read(&workspace.journal)?;

    let mut commands = BTreeSet::new();
    for approval in workspace.facts().all::<CommandsApproved>()? {
        if approval.plan.is_none_or(|plan| history.has_applied(&plan)) {
            commands.extend(approval.commands);
        }
    }
    Ok(commands)
}

pub fn grant<'a>(workspace: &Workspace, checks: impl IntoIterator<Item = &'a Check>) -> Result<()> {
    let mut commands: BTreeSet<_> = checks.into_iter().filter_map(Check::approval).collect();
    if !commands.is_empty() {
        commands = &commands - &approved(workspace)?;
    }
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
    let (Some(command), Some(digest)) = (&check.run, check.approval()) else { return Ok(None) };
    let verdict =
        guard::inspect(&workspace.host, command, &super::dir_of(workspace, check), None).verdict;
    if verdict.decision == Decision::Deny {
        return Ok(Some((Cause::Guarded, verdict.explanation())));
    }
    if yes {
        workspace.write(|| grant(workspace, [check]))?;
        return Ok(None);
    }
    let always_asks = check.needs_approval || verdict.decision == Decision::Ask;
    let may_run = !always_asks && approved(workspace)?.contains(&digest);
    Ok((!may_run).then(|| (Cause::NotApproved, verdict.explanation())))
}
