//! Starting, blocking and unblocking a task.

use projections::work::files::Change;
use projections::work::focus::{Focus, TaskFocused, TaskStarted, required_fingerprints};
use projections::work::playbook::PlaybooksChosen;
use projections::work::task::{State, Task};
use schemars::JsonSchema;
use serde::Serialize;

use super::view::{self, TaskView};
use super::{Board, TaskRow, find_unclosed, row, save};
use crate::error::Result;
use crate::work::notes::{self, NoteView};
use crate::work::playbooks::{Library, Playbook};
use crate::work::secrets::refuse_secrets;
use crate::work::text::{refuse, some_of, warning};
use crate::work::tree::Snapshot;
use crate::work::words::one_line;
use crate::work::{Workspace, git, memory};

#[derive(Debug, Clone, Copy, Default)]
pub struct StartOptions {
    /// Put this worktree's active task back.
    pub switch: bool,
    /// Take the task from another worktree.
    pub take: bool,
    pub approved: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Started {
    #[serde(flatten)]
    pub task: TaskView,
    /// Whether it was left unstarted until the user approves its contract.
    pub needs_approval: bool,
    /// Fresh maps that share a tag or a word with it.
    pub maps: Vec<NoteView>,
    /// Approved memory that concerns it.
    pub memory: Vec<NoteView>,
    /// The playbooks that it names, if they are in force.
    pub playbooks: Vec<Playbook>,
    /// Others that its contract matches.
    pub suggested: Vec<String>,
}

/// Activates a task, or with no id the first that is ready.
pub fn start(workspace: &Workspace, query: Option<&str>, options: StartOptions) -> Result<Started> {
    workspace.require_settings()?;
    let tree = Snapshot::take(&workspace.host, &workspace.root)?;
    let library = Library::read(workspace)?;
    let (file, needs_approval) = workspace.write(|| {
        let board = Board::read(workspace)?;
        let file = match (query, board.active()) {
            (None, Some(active)) if !options.switch => board.load(active),
            (None, _) => {
                board.load(board.ready().next().ok_or_else(|| refuse!(Usage, "no-ready-task"))?)
            }
            _ => find_unclosed(workspace, query),
        }?;
        let task = &file.task;
        if board.active().is_some_and(|active| active.id == task.id) {
            return Ok((file, false));
        }
        refuse_conflicts(&board, task, options)?;
        let needs_approval =
            !options.approved && (workspace.config.confirm_start || !task.risks().is_empty());
        if !needs_approval {
            let waiting = board.row(task).waiting_for;
            if !waiting.is_empty() {
                workspace.host.report(warning!("dependencies-open", ids = some_of(waiting)));
            }
            record_demands(workspace, task, Some(&tree))?;
            workspace.journal.record(library.chosen(task))?;
            workspace.journal.record(TaskFocused { task: Some(task.id.clone()) })?;
        }
        Ok((file, needs_approval))
    })?;
    let maps = notes::maps_for(workspace, &file.task)?;
    let PlaybooksChosen { used, mut suggested, .. } = library.chosen(&file.task);
    suggested.retain(|name| !used.contains(name));
    let mut memory = memory::matching(workspace, Some(&file.task))?;
    let task = view::of(workspace, &file, || Ok(tree))?;
    memory.retain(|kept| task.notes.iter().all(|shown| shown.note.id != kept.note.id));
    let playbooks = used.iter().filter_map(|name| library.in_force(name)).cloned().collect();
    Ok(Started { task, needs_approval, maps, memory, playbooks, suggested })
}

fn refuse_conflicts(board: &Board, task: &Task, options: StartOptions) -> Result<()> {
    if task.front.state == State::Blocked {
        let reason = task.front.reason.as_deref().unwrap_or_default();
        return Err(refuse!(Conflict, "task-blocked", id = task.id, reason = reason));
    }
    if let Some(active) = board.active().filter(|_| !options.switch) {
        return Err(refuse!(Conflict, "another-task-active", active = active.id, id = task.id));
    }
    if let Some(worktree) = board.taken_elsewhere(&task.id).filter(|_| !options.take) {
        return Err(refuse!(Conflict, "active-elsewhere", id = task.id, worktree = worktree));
    }
    Ok(())
}

/// Records what the contract demands now, so that a later retreat shows.
pub(super) fn record_demands(
    workspace: &Workspace,
    task: &Task,
    tree: Option<&Snapshot>,
) -> Result<()> {
    let checks = task.checks(&workspace.config.inherited_checks());
    let patterns =
        task.front.forbid.iter().chain(checks.iter().filter_map(|it| it.touches.as_ref()));
    workspace.journal.record(TaskStarted {
        task: task.id.clone(),
        checks: required_fingerprints(task, &checks),
        forbid: task.front.forbid.clone(),
        files: patterns.filter_map(|it| Some((it.clone(), tree?.matching(it)))).collect(),
        commit: git::ask(
            &workspace.host,
            &workspace.root,
            &["rev-parse", "-q", "--verify", "HEAD"],
        ),
    })
}

/// Ends a task's time as this worktree's active one.
pub(super) fn release(workspace: &Workspace, task: &Task) -> Result<()> {
    if workspace.fold::<Focus>()?.task_in(workspace.facts().worktree) == Some(&task.id) {
        workspace.journal.record(TaskFocused { task: None })?;
    }
    Ok(())
}

pub(super) fn reason(text: &str) -> Result<String> {
    let reason = one_line(text);
    refuse_secrets([&reason])?;
    if reason.is_empty() {
        return Err(refuse!(Usage, "no-reason"));
    }
    Ok(reason)
}

pub fn block(workspace: &Workspace, query: Option<&str>, why: &str) -> Result<TaskRow> {
    workspace.write(|| {
        let mut file = find_unclosed(workspace, query)?;
        (file.task.front.state, file.task.front.reason) = (State::Blocked, Some(reason(why)?));
        release(workspace, &file.task)?;
        row(workspace, &save(workspace, &file, Change::Blocked)?)
    })
}

/// A blocked task is never active, so no id means the only blocked one.
pub fn unblock(workspace: &Workspace, query: Option<&str>) -> Result<TaskRow> {
    workspace.write(|| {
        let board = Board::read(workspace)?;
        let only = match board.in_state(State::Blocked)[..] {
            [only] => Some(only.id.as_str()),
            _ => None,
        };
        let mut file = find_unclosed(workspace, query.or(only))?;
        if file.task.front.state != State::Blocked {
            return Err(refuse!(Usage, "not-blocked", id = file.task.id));
        }
        (file.task.front.state, file.task.front.reason) = (State::Open, None);
        Ok(board.row(&save(workspace, &file, Change::Unblocked)?))
    })
}
