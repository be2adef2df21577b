//! Tasks: finding, listing and saving them. Each kind of change has a module.

use projections::work::files::Change;
use projections::work::focus::Focus;
use projections::work::task::{State, Task, TaskId};
use schemars::JsonSchema;
use serde::Serialize;

pub use self::board::{Board, TaskRow};
pub use self::file::TaskFile;
use super::Workspace;
use super::records::Folder;
use super::text::refuse;
use crate::error::Result;

pub mod archive;
mod board;
pub mod close;
pub mod contract;
pub mod file;
pub mod lifecycle;
pub mod steps;
pub mod view;

fn load(workspace: &Workspace, id: &TaskId) -> Result<Option<TaskFile>> {
    Folder::Tasks.load(&workspace.root, id.as_str(), TaskFile::parse)
}

/// The active task, without reading the others.
pub fn active(workspace: &Workspace) -> Result<Option<TaskFile>> {
    let focus = workspace.fold::<Focus>()?;
    let Some(id) = focus.task_in(workspace.facts().worktree) else { return Ok(None) };
    Ok(load(workspace, id)?.filter(|file| file.task.front.state == State::Open))
}

/// The same, for what goes on working beside a damaged file.
pub fn active_or_warn(workspace: &Workspace) -> Option<Task> {
    let file = active(workspace).map_err(|error| workspace.host.report(error.into_warning()));
    Some(file.ok()??.task)
}

/// The task that an id, its start or an imported id names. No id means the active task.
pub fn find(workspace: &Workspace, query: Option<&str>) -> Result<TaskFile> {
    let Some(query) = query else {
        return active(workspace)?.ok_or_else(|| refuse!(Usage, "no-active-task"));
    };
    let board = Board::read(workspace)?;
    board.load(board.named(query)?)
}

/// The same, for a change that a closed task cannot have.
pub fn find_unclosed(workspace: &Workspace, query: Option<&str>) -> Result<TaskFile> {
    let file = find(workspace, query)?;
    match file.task.front.state {
        state if state.is_closed() => {
            Err(refuse!(Usage, "task-closed", id = file.task.id, state = state))
        }
        _ => Ok(file),
    }
}

/// A task in one line, as things stand now.
pub fn row(workspace: &Workspace, task: &Task) -> Result<TaskRow> {
    Ok(Board::read(workspace)?.row(task))
}

/// Writes a task, inside [`Workspace::write`], and returns it as it will be read.
pub fn save(workspace: &Workspace, file: &TaskFile, change: Change) -> Result<Task> {
    let (id, text) = (file.task.id.as_str(), file.text());
    let saved = TaskFile::parse(id, &text)
        .map_err(|flaw| refuse!(Usage, "record-unwritable", cause = flaw.cause))?;
    workspace.put(Folder::Tasks, id, change, Some(&text))?;
    Ok(saved.task)
}

#[derive(Debug, Default)]
pub struct Filter {
    /// Empty means any.
    pub states: Vec<State>,
    pub phase: Option<String>,
    pub tag: Option<String>,
    pub ready: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct TaskList {
    /// The active task, then by state, priority and age.
    pub tasks: Vec<TaskRow>,
    /// The ids of the files that could not be read.
    pub damaged: Vec<String>,
}

pub fn list(workspace: &Workspace, filter: &Filter) -> Result<TaskList> {
    let board = Board::read(workspace)?;
    let has = |wanted: &Option<String>, values: &[String]| {
        wanted
            .as_ref()
            .is_none_or(|it| values.iter().any(|value| value.to_lowercase() == it.to_lowercase()))
    };
    let by_state =
        [State::Open, State::Blocked, State::Done, State::Dropped].map(|it| board.in_state(it));
    let mut tasks: Vec<_> = by_state.iter().flatten().map(|task| board.row_of(task)).collect();
    tasks.retain(|row| {
        (filter.states.is_empty() || filter.states.contains(&row.state))
            && (!filter.ready || row.is_ready())
            && has(&filter.phase, row.phase.as_slice())
            && has(&filter.tag, &row.tags)
    });
    tasks.sort_by_key(|row| row.state);
    Ok(TaskList { tasks, damaged: board.damaged().iter().map(|(id, _)| id.clone()).collect() })
}
