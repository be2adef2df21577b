//! One task in full: its contract, and what is and is not proven.

use projections::work::check::{self, CheckKind, CheckStatus, Standing, TreeId};
use projections::work::closing::{self, Obstacle, Outcome, TaskClosed, TaskTokens};
use projections::work::focus::TaskStarted;
use projections::work::task::{State, Step, Task, TaskId};
use schemars::JsonSchema;
use serde::Serialize;

use super::{TaskFile, TaskRow, find, row};
use crate::error::Result;
use crate::sys::pattern::Pattern;
use crate::work::notes::{self, NoteView};
use crate::work::tree::{Snapshot, differences};
use crate::work::words::quoted;
use crate::work::{Workspace, cost, git};

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TaskView {
    #[serde(flatten)]
    pub row: TaskRow,
    pub after: Vec<TaskId>,
    pub aliases: Vec<String>,
    pub done_when: Vec<String>,
    pub forbid: Vec<String>,
    pub risk: Vec<String>,
    pub playbook: Option<String>,
    pub superseded_by: Option<TaskId>,
    pub plan: String,
    pub steps: Vec<Step>,
    /// Against the working tree, or for a task closed here against the tree that it closed on.
    pub checks: Vec<CheckStatus>,
    /// What `task done` would refuse for.
    pub obstacles: Vec<Obstacle>,
    pub notes: Vec<NoteView>,
    /// Null if no request was measured.
    pub tokens: Option<TaskTokens>,
    /// This ledger's record of its closing.
    pub record: Option<TaskClosed>,
    /// The command to run next, without the program's name.
    pub next: String,
}

/// How a task stands on one tree.
pub struct Assessment {
    pub checks: Vec<CheckStatus>,
    pub verdict: Result<Outcome, Vec<Obstacle>>,
    pub amended: bool,
}

pub fn statuses(workspace: &Workspace, task: &Task, tree: &TreeId) -> Result<Vec<CheckStatus>> {
    let checks = task.checks(&workspace.config.inherited_checks());
    Ok(check::statuses(workspace.facts(), &task.id, &checks, tree)?)
}

pub fn assess(workspace: &Workspace, task: &Task, tree: &Snapshot) -> Result<Assessment> {
    let baseline = TaskStarted::baseline(workspace.facts(), &task.id)?;
    let mut forbidden = Vec::new();
    for pattern in &task.front.forbid {
        forbidden.extend(changed_matching(workspace, baseline.as_ref(), pattern, tree)?);
    }
    forbidden.sort();
    forbidden.dedup();
    let checks = statuses(workspace, task, &tree.id)?;
    let demanded = task.checks(&workspace.config.inherited_checks());
    let amended =
        task.front.amended || baseline.is_some_and(|it| it.is_amended_by(task, &demanded));
    Ok(Assessment { verdict: closing::judge(task, &checks, forbidden), checks, amended })
}

/// The files that match a pattern and have changed since the task started. For a pattern that it
/// did not start with, git is asked.
pub fn changed_matching(
    workspace: &Workspace,
    baseline: Option<&TaskStarted>,
    pattern: &str,
    tree: &Snapshot,
) -> Result<Vec<String>> {
    if let Some(before) = baseline.and_then(|baseline| baseline.files.get(pattern)) {
        return Ok(differences(before, &tree.matching(pattern)));
    }
    let (mut changed, pattern) = (changed_files(workspace, baseline)?, Pattern::new(pattern));
    changed.retain(|path| pattern.matches(path));
    Ok(changed)
}

/// The files that differ from the commit that a task started on. Outside git there are none.
pub fn changed_files(workspace: &Workspace, baseline: Option<&TaskStarted>) -> Result<Vec<String>> {
    if workspace.checkout().is_none() {
        return Ok(Vec::new());
    }
    let commit = baseline.and_then(|baseline| baseline.commit.as_deref());
    git::changed_since(&workspace.host, &workspace.root, commit)
}

pub fn show(workspace: &Workspace, query: Option<&str>) -> Result<TaskView> {
    cost::catch_up(workspace)?;
    let file = find(workspace, query)?;
    let view = of(workspace, &file, || Snapshot::take(&workspace.host, &workspace.root))?;
    if view.record.is_some() {
        return Ok(view);
    }
    Ok(TaskView { tokens: cost::tokens(workspace, &file.task.id)?, ..view })
}

/// Tokens are filled in only from a record: measuring them means importing the agents' logs.
pub fn of(
    workspace: &Workspace,
    file: &TaskFile,
    tree: impl FnOnce() -> Result<Snapshot>,
) -> Result<TaskView> {
    let (task, front) = (&file.task, file.task.front.clone());
    let record = TaskClosed::of(workspace.facts(), task)?;
    let mut row = row(workspace, task)?;
    let (checks, obstacles) = match record.as_ref().and_then(|record| record.tree.as_ref()) {
        Some(closed_on) => (statuses(workspace, task, closed_on)?, Vec::new()),
        None => {
            let Assessment { checks, verdict, amended } = assess(workspace, task, &tree()?)?;
            row.amended = amended;
            (checks, verdict.err().filter(|_| row.state != State::Dropped).unwrap_or_default())
        }
    };
    let about_it = notes::Filter { task: Some(task.id.clone()), ..notes::Filter::default() };
    // Agents read this view without asking for memory, so only what is approved may show.
    let mut notes = notes::matching(workspace, &about_it)?;
    notes.retain(|it| !it.candidate && !it.unreviewed);
    Ok(TaskView {
        next: next_command(&row, &checks, &obstacles),
        row,
        after: front.after,
        aliases: front.aliases,
        done_when: front.done_when,
        forbid: front.forbid,
        risk: front.risk,
        playbook: front.playbook,
        superseded_by: front.superseded_by,
        plan: file.plan(),
        steps: task.steps.clone(),
        checks,
        obstacles,
        notes,
        tokens: record.as_ref().and_then(|record| record.tokens.clone()),
        record,
    })
}

fn next_command(row: &TaskRow, checks: &[CheckStatus], obstacles: &[Obstacle]) -> String {
    let id = quoted(&row.id);
    match (row.state, row.outcome) {
        (State::Done, Some(Outcome::Claimed)) => format!("task check {id}"),
        (State::Done | State::Dropped, _) => "task list --ready".into(),
        (State::Blocked, _) => format!("task unblock {id}"),
        (State::Open, _)
            if row.steps_done == 0 && checks.iter().all(|it| it.evidence.is_none()) =>
        {
            format!("task start {id}")
        }
        _ => way_past(row, checks, obstacles.first()),
    }
}

/// The command that deals with an obstacle.
pub fn way_past(row: &TaskRow, checks: &[CheckStatus], obstacle: Option<&Obstacle>) -> String {
    let (id, flag) = match row.state {
        State::Active => Default::default(),
        _ => (format!(" {}", quoted(&row.id)), format!(" --task {}", quoted(&row.id))),
    };
    let unmet = || checks.iter().filter(|check| check.is_unmet());
    match obstacle {
        Some(Obstacle::OpenSteps { steps }) => format!("task step done {}{flag}", steps[0]),
        Some(Obstacle::NoRequiredCheck) => format!("task edit{id} --check NAME=COMMAND"),
        Some(Obstacle::ChecksUnmet { checks: names })
            if unmet().all(|it| it.kind == CheckKind::Manual) =>
        {
            let name = quoted(&names[0]);
            format!("task check{id} --attest {name} --observed TEXT")
        }
        Some(Obstacle::ChecksUnmet { .. }) if unmet().any(|it| it.result == Standing::Fail) => {
            format!("task check{id}")
        }
        _ => format!("task done{id}"),
    }
}
