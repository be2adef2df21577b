//! Tasks: reading them all, and each change to one.

use std::collections::BTreeSet;

use projections::work::closing::{Closings, Outcome};
use projections::work::files::Change;
use projections::work::focus::Focus;
use projections::work::task::{State, Task, TaskId};
use schemars::JsonSchema;
use serde::Serialize;

pub use self::file::TaskFile;
use super::Workspace;
use super::text::refuse;
use super::workspace::{Records, TASKS};
use crate::error::Result;
use crate::sys::files;

pub mod archive;
pub mod close;
pub mod contract;
mod file;
pub mod lifecycle;
pub mod steps;
pub mod view;

/// Every task of a worktree, with what the ledger knows about them.
pub struct Board {
    pub files: Records<TaskFile>,
    pub focus: Focus,
    pub closings: Closings,
    active: Option<TaskId>,
    /// The tasks that hold no other up: done, or dropped with nothing in their place.
    settled: BTreeSet<TaskId>,
}

/// A task in one line.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TaskRow {
    pub id: TaskId,
    pub title: String,
    pub state: State,
    /// Null unless it is done.
    pub outcome: Option<Outcome>,
    pub amended: bool,
    pub priority: u32,
    pub phase: Option<String>,
    pub tags: Vec<String>,
    /// Its dependencies that are not done.
    pub waiting_for: Vec<TaskId>,
    pub steps_done: usize,
    pub steps_total: usize,
    pub reason: Option<String>,
}

impl TaskRow {
    pub fn is_ready(&self) -> bool {
        self.state == State::Open && self.waiting_for.is_empty()
    }
}

impl Board {
    pub fn read(workspace: &Workspace) -> Result<Self> {
        let mut files = workspace.read(TASKS, TaskFile::parse)?;
        files.sound.sort_by_key(|file| (file.task.front.priority, file.task.front.created));
        let (focus, closings) =
            (Focus::read(workspace.facts())?, Closings::read(workspace.facts())?);
        let tasks = || files.sound.iter().map(|file| &file.task);
        let done = |task: &&Task| task.front.state == State::Done;
        let mut settled: BTreeSet<_> = tasks().filter(done).map(|task| task.id.clone()).collect();
        for task in tasks().filter(|task| task.front.state == State::Dropped) {
            if task.front.superseded_by.as_ref().is_none_or(|other| settled.contains(other)) {
                settled.insert(task.id.clone());
            }
        }
        let active = focus.task_in(workspace.facts().worktree).cloned();
        Ok(Self { files, focus, closings, active, settled })
    }

    /// The active task alone, without reading the others.
    pub fn read_active(workspace: &Workspace) -> Result<Option<Task>> {
        let focus = Focus::read(workspace.facts())?;
        let Some(id) = focus.task_in(workspace.facts().worktree) else { return Ok(None) };
        let path = workspace.path(TASKS, id.as_str());
        let file = files::read_text(&path)?.map(|text| TaskFile::parse(id.as_str(), &text));
        let file = file.transpose().map_err(|flaw| flaw.in_file(&path))?;
        Ok(file.map(|file| file.task).filter(|task| task.front.state == State::Open))
    }

    /// By priority, then by age.
    pub fn tasks(&self) -> impl Iterator<Item = &Task> {
        self.files.sound.iter().map(|file| &file.task)
    }

    pub fn get(&self, id: &TaskId) -> Option<&TaskFile> {
        self.files.sound.iter().find(|file| file.task.id == *id)
    }

    pub fn active(&self) -> Option<&TaskFile> {
        self.get(self.active.as_ref()?).filter(|file| file.task.front.state == State::Open)
    }

    pub fn is_active(&self, task: &Task) -> bool {
        self.active.as_ref() == Some(&task.id) && task.front.state == State::Open
    }

    /// Open tasks whose dependencies are done, and that no worktree is working on.
    pub fn ready(&self) -> impl Iterator<Item = &Task> {
        self.tasks()
            .filter(|task| self.row(task).is_ready() && self.taken_elsewhere(task).is_none())
    }

    /// The other worktree in which a task is active, if that still exists.
    pub fn taken_elsewhere(&self, task: &Task) -> Option<&str> {
        let worktree = self.focus.worktree_of(&task.id).filter(|_| !self.is_active(task));
        worktree.filter(|dir| std::path::Path::new(dir).is_dir())
    }

    /// The task that an id, its start or an imported id names. No id means the active task.
    pub fn find(&self, query: Option<&str>) -> Result<&TaskFile> {
        let Some(query) = query else {
            let damaged =
                self.files.damaged.iter().find(|(id, _)| Some(id.as_str().into()) == self.active);
            return self.active().ok_or_else(|| match damaged {
                Some((_, error)) => error.clone(),
                None => refuse!(Usage, "no-active-task"),
            });
        };
        let found = self.files.find(query, |file| {
            let aliases = file.task.front.aliases.iter().map(String::as_str);
            [file.task.id.as_str()].into_iter().chain(aliases).collect()
        })?;
        found.ok_or_else(|| refuse!(Usage, "unknown-task", query = query))
    }

    /// The same, for a change that a closed task cannot have.
    pub fn find_unclosed(&self, query: Option<&str>) -> Result<&TaskFile> {
        let file = self.find(query)?;
        if file.task.front.state.is_closed() {
            return Err(refuse!(
                Usage,
                "task-closed",
                id = file.task.id,
                state = file.task.front.state,
            ));
        }
        Ok(file)
    }

    pub fn row(&self, task: &Task) -> TaskRow {
        let front = &task.front;
        let record = self.closings.record(task);
        TaskRow {
            id: task.id.clone(),
            title: front.title.clone(),
            state: if self.is_active(task) { State::Active } else { front.state },
            outcome: Closings::outcome(task, record),
            amended: record.map_or(front.amended, |record| record.amended),
            priority: front.priority,
            phase: front.phase.clone(),
            tags: front.tags.clone(),
            waiting_for: front
                .after
                .iter()
                .filter(|id| !self.settled.contains(id))
                .cloned()
                .collect(),
            steps_done: task.steps.len() - task.open_steps().count(),
            steps_total: task.steps.len(),
            reason: front.reason.clone(),
        }
    }
}

/// Writes a task, inside [`Workspace::write`], and returns it as it will be read.
pub fn save(workspace: &Workspace, file: &TaskFile, change: Change) -> Result<Task> {
    let (id, text) = (file.task.id.as_str(), file.text());
    let saved = TaskFile::parse(id, &text)
        .map_err(|flaw| refuse!(Usage, "record-unwritable", cause = flaw.cause))?;
    workspace.put(TASKS, id, change, Some(text))?;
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
    let mut tasks: Vec<_> = board.tasks().map(|task| board.row(task)).collect();
    tasks.retain(|row| {
        (filter.states.is_empty() || filter.states.contains(&row.state))
            && (!filter.ready || row.is_ready())
            && has(&filter.phase, row.phase.as_slice())
            && has(&filter.tag, &row.tags)
    });
    tasks.sort_by_key(|row| row.state);
    Ok(TaskList { tasks, damaged: board.files.damaged.into_iter().map(|(id, _)| id).collect() })
}
