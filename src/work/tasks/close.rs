//! Closing a task: done, dropped, or reproduced from someone else's record.

use projections::work::check::{self, CheckKind, CheckStatus, Standing, TreeId};
use projections::work::closing::{Obstacle, Outcome, TaskClosed, TaskTokens};
use projections::work::files::Change;
use projections::work::focus::Spans;
use projections::work::task::{State, Task};
use schemars::JsonSchema;
use serde::Serialize;

use super::view::{self, Assessment};
use super::{TaskRow, find, find_unclosed, lifecycle, row, save};
use crate::error::Result;
use crate::work::text::refuse;
use crate::work::tree::Snapshot;
use crate::work::words::clip;
use crate::work::{Workspace, checks, cost};

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Done {
    #[serde(flatten)]
    pub row: TaskRow,
    pub checks: Vec<CheckStatus>,
    /// Why it stays open, or what `--unverified` overrode.
    pub obstacles: Vec<Obstacle>,
    /// Null if it stays open.
    pub record: Option<TaskClosed>,
}

/// Runs the checks that have not passed on this tree, and closes the task if nothing is in the way.
pub fn done(
    workspace: &Workspace,
    query: Option<&str>,
    unverified: Option<&str>,
    approved: bool,
) -> Result<Done> {
    workspace.require_settings()?;
    if unverified.is_some() && workspace.config.strict {
        return Err(refuse!(Conflict, "strict-project"));
    }
    let excuse = unverified.map(lifecycle::reason).transpose()?;
    cost::catch_up(workspace)?;
    let task = &find_unclosed(workspace, query)?.task;
    let tree = refresh_evidence(workspace, task, approved)?;
    let tokens = cost::tokens(workspace, &task.id)?;

    // The contract may have changed while the checks ran, so it is read and judged again.
    workspace.write(|| {
        let mut file = find_unclosed(workspace, Some(task.id.as_str()))?;
        let Assessment { checks, verdict, amended } = view::assess(workspace, &file.task, &tree)?;
        let (outcome, obstacles) = match verdict {
            Ok(outcome) => (outcome, Vec::new()),
            Err(obstacles) if excuse.is_some() => (Outcome::Unverified, obstacles),
            Err(obstacles) => {
                let row = TaskRow { amended, ..row(workspace, &file.task)? };
                return Ok(Done { row, checks, obstacles, record: None });
            }
        };
        let front = &mut file.task.front;
        (front.state, front.amended) = (State::Done, amended);
        front.reason = excuse.filter(|_| outcome == Outcome::Unverified);
        file.set_record(&run_record(workspace, outcome, amended, &tree.id, &checks));
        let closed = save(workspace, &file, Change::Closed)?;
        let record = TaskClosed {
            outcome: Some(outcome),
            tree: Some(tree.id.clone()),
            ..closing(workspace, &closed, tokens)?
        };
        lifecycle::release(workspace, &closed)?;
        workspace.journal.record(record.clone())?;
        Ok(Done { row: row(workspace, &closed)?, checks, obstacles, record: Some(record) })
    })
}

/// Runs what is missing, stale or failing, unless the task could not close anyway. Returns the tree
/// as it then is.
fn refresh_evidence(workspace: &Workspace, task: &Task, approved: bool) -> Result<Snapshot> {
    let tree = Snapshot::take(&workspace.host, &workspace.root)?;
    let Assessment { checks: statuses, verdict, .. } = view::assess(workspace, task, &tree)?;
    let only_checks = |it: &Obstacle| matches!(it, Obstacle::ChecksUnmet { .. });
    let is_due = |status: &CheckStatus| {
        let never_ran = matches!(status.result, Standing::Missing | Standing::Stale);
        status.kind != CheckKind::Manual && (status.is_unmet() || never_ran)
    };
    let checks = task.checks(&workspace.config.inherited_checks()).into_iter().zip(&statuses);
    let due: Vec<_> = checks.filter(|(_, status)| is_due(status)).map(|(check, _)| check).collect();
    if due.is_empty() || verdict.is_err_and(|obstacles| !obstacles.iter().all(only_checks)) {
        return Ok(tree);
    }
    Ok(checks::run_all(workspace, task, &due, approved)?.1)
}

/// For teammates, so it holds no token figures, output or absolute paths. It is the same in every
/// language.
fn run_record(
    workspace: &Workspace,
    outcome: Outcome,
    amended: bool,
    tree: &TreeId,
    checks: &[CheckStatus],
) -> Vec<String> {
    let check = |status: &CheckStatus| {
        let mut line = format!("check {}: {}", clip(&status.name, 200), status.result);
        if let Some(evidence) = status.evidence.as_ref().filter(|it| it.tree == *tree && it.ran()) {
            let details = [
                evidence.exit_code.map(|code| format!("exit {code}")),
                evidence.duration_ms.map(|millis| format!("{millis} ms")),
                Some(evidence.platform.to_string()),
                evidence.attested_by.as_ref().map(|who| format!("attested by {who}")),
            ];
            line += &format!(" ({})", details.into_iter().flatten().collect::<Vec<_>>().join(", "));
        }
        line
    };
    let head = [
        format!("outcome: {outcome}{}", if amended { ", amended" } else { "" }),
        format!("closed: {}", projections::ids::time_text(workspace.host.now())),
        format!("tree: {tree}"),
    ];
    head.into_iter().chain(checks.iter().map(check)).collect()
}

/// The record of a task that closes now, without an outcome.
fn closing(workspace: &Workspace, task: &Task, tokens: Option<TaskTokens>) -> Result<TaskClosed> {
    let (attempts, failed_attempts) = check::attempts(workspace.facts(), &task.id)?;
    let started_at = workspace.fold::<Spans>()?.of(&task.id).first().map(|span| span.since);
    Ok(TaskClosed {
        task: task.id.clone(),
        seal: task.seal(),
        outcome: None,
        amended: task.front.amended,
        reproduced: false,
        started_at,
        closed_at: workspace.host.now(),
        tree: None,
        attempts,
        failed_attempts,
        tokens,
        tokens_pending: started_at.is_some() && !cost::can_measure(workspace),
        optimizers: cost::optimizers(&workspace.host),
        playbook: task.front.playbook.clone(),
    })
}

pub fn abandon(
    workspace: &Workspace,
    query: Option<&str>,
    why: Option<&str>,
    successor: Option<&str>,
) -> Result<TaskRow> {
    let id = &find_unclosed(workspace, query)?.task.id;
    let tokens = cost::tokens(workspace, id)?;
    workspace.write(|| {
        let mut file = find_unclosed(workspace, Some(id.as_str()))?;
        let successor = successor.map(|query| find(workspace, Some(query))).transpose()?;
        let front = &mut file.task.front;
        (front.state, front.reason) = (State::Dropped, why.map(lifecycle::reason).transpose()?);
        front.superseded_by = successor.map(|file| file.task.id).filter(|other| other != id);
        let dropped = save(workspace, &file, Change::Dropped)?;
        lifecycle::release(workspace, &dropped)?;
        workspace.journal.record(closing(workspace, &dropped, tokens)?)?;
        row(workspace, &dropped)
    })
}

/// Turns a claim into an outcome, if this machine's evidence supports one. The file is not touched.
pub fn reproduce(workspace: &Workspace, task: &Task, tree: &Snapshot) -> Result<()> {
    workspace.write(|| {
        let Assessment { verdict, amended, .. } = view::assess(workspace, task, tree)?;
        let (Ok(outcome), Some(Outcome::Claimed)) = (verdict, row(workspace, task)?.outcome) else {
            return Ok(());
        };
        lifecycle::release(workspace, task)?;
        workspace.journal.record(TaskClosed {
            outcome: Some(outcome),
            amended,
            reproduced: true,
            tokens_pending: false,
            tree: Some(tree.id.clone()),
            ..closing(workspace, task, None)?
        })
    })
}

/// This ledger's record of a closed task, for use as evidence of quality.
pub fn record(workspace: &Workspace, query: &str) -> Result<Option<TaskClosed>> {
    cost::catch_up(workspace)?;
    Ok(TaskClosed::of(workspace.facts(), &find(workspace, Some(query))?.task)?)
}
