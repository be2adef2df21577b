//! Every task of a worktree, with what the ledger knows about them.

use std::collections::BTreeSet;
use std::rc::Rc;

use projections::work::closing::{Closings, Outcome};
use projections::work::focus::Focus;
use projections::work::task::{State, Summary, Task, TaskId};
use schemars::JsonSchema;
use serde::Serialize;

use super::TaskFile;
use crate::error::Result;
use crate::work::document::Flaw;
use crate::work::index::{Index, Indexed};
use crate::work::records::{Damaged, Folder};
use crate::work::text::refuse;
use crate::work::{Workspace, ids};

impl Indexed for Summary {
    const FOLDER: Folder = Folder::Tasks;
    const RULES: &'static str = "1";

    fn parse(id: &str, text: &str) -> Result<Self, Flaw> {
        TaskFile::parse(id, text).map(|file| file.task.summary())
    }

    fn id(&self) -> &str {
        self.id.as_str()
    }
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

pub struct Board<'a> {
    workspace: &'a Workspace,
    index: Index<Summary>,
    focus: Rc<Focus>,
    closings: Rc<Closings>,
}

impl<'a> Board<'a> {
    pub fn read(workspace: &'a Workspace) -> Result<Self> {
        let (index, focus, closings) =
            (Index::read(workspace)?, workspace.fold()?, workspace.fold()?);
        Ok(Self { workspace, index, focus, closings })
    }

    /// In the order of their ids.
    pub fn tasks(&self) -> impl Iterator<Item = &Summary> {
        self.index.iter()
    }

    pub fn damaged(&self) -> &Damaged {
        &self.index.damaged
    }

    /// The tasks whose files have a state, by priority and then by age.
    pub fn in_state(&self, state: State) -> Vec<&Summary> {
        let mut tasks: Vec<_> = self.tasks().filter(|task| task.state == state).collect();
        tasks.sort_by_key(|task| (task.priority, task.created));
        tasks
    }

    pub fn get(&self, id: &TaskId) -> Option<&Summary> {
        self.index.get(id.as_str())
    }

    /// The task that another's file refers to, perhaps in other letter case or by an alias.
    pub fn referred(&self, id: &TaskId) -> Option<&Summary> {
        let is = |name: &str| name.eq_ignore_ascii_case(id.as_str());
        let is_meant =
            |task: &&Summary| is(task.id.as_str()) || task.aliases.iter().any(|it| is(it));
        self.get(id).or_else(|| self.tasks().find(is_meant))
    }

    /// The task that was last started here, whatever its file now says.
    fn focused(&self) -> Option<&TaskId> {
        self.focus.task_in(self.workspace.facts().worktree)
    }

    pub fn active(&self) -> Option<&Summary> {
        self.get(self.focused()?).filter(|task| task.state == State::Open)
    }

    pub fn active_task(&self) -> Result<Option<Task>> {
        self.active().map(|task| Ok(self.load(task)?.task)).transpose()
    }

    /// Open tasks whose dependencies are done, and that no worktree is working on.
    pub fn ready(&self) -> impl Iterator<Item = &Summary> {
        let is_free = |task: &&Summary| {
            self.row_of(task).is_ready() && self.taken_elsewhere(&task.id).is_none()
        };
        self.in_state(State::Open).into_iter().filter(is_free)
    }

    /// The other worktree in which a task is active, if that still exists.
    pub fn taken_elsewhere(&self, task: &TaskId) -> Option<&str> {
        let worktree = self.focus.worktree_of(task).filter(|_| self.focused() != Some(task));
        worktree.filter(|dir| std::path::Path::new(dir).is_dir())
    }

    /// The task that an id, its start or an imported id names.
    pub fn named(&self, query: &str) -> Result<&Summary> {
        let found = ids::find(query, self.index.iter(), self.damaged(), |task| {
            (task.id.as_str(), &task.aliases)
        })?;
        found.ok_or_else(|| refuse!(Usage, "unknown-task", query = query))
    }

    pub fn load(&self, task: &Summary) -> Result<TaskFile> {
        let file = super::load(self.workspace, &task.id)?;
        file.ok_or_else(|| refuse!(Usage, "unknown-task", query = task.id))
    }

    /// Whether a task holds no other up: it is done, or dropped with nothing unfinished in its place.
    fn is_settled(&self, id: &TaskId) -> bool {
        let (mut next, mut seen) = (self.referred(id), BTreeSet::new());
        while let Some(task) = next {
            match (task.state, &task.superseded_by) {
                (State::Dropped, Some(other)) if seen.insert(other) => next = self.referred(other),
                (state, _) => return state.is_closed(),
            }
        }
        false
    }

    pub fn row(&self, task: &Task) -> TaskRow {
        self.row_of(&task.summary())
    }

    pub fn row_of(&self, task: &Summary) -> TaskRow {
        let (outcome, amended) = self.closings.outcome(task);
        let is_active = task.state == State::Open && self.focused() == Some(&task.id);
        TaskRow {
            id: task.id.clone(),
            title: task.title.clone(),
            state: if is_active { State::Active } else { task.state },
            outcome,
            amended,
            priority: task.priority,
            phase: task.phase.clone(),
            tags: task.tags.clone(),
            waiting_for: task.after.iter().filter(|id| !self.is_settled(id)).cloned().collect(),
            steps_done: task.steps_done,
            steps_total: task.steps_total,
            reason: task.reason.clone(),
        }
    }
}
