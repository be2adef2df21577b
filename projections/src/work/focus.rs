//! Which task is active in which worktree, and what its contract was when it started.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::check::Check;
use super::task::{Task, TaskId};
use super::{Fact, Facts, Fold, Pick, WorkEvent};
use crate::ids::{Digest, Timestamp};
use crate::log::Fault;

/// A worktree's active task changed. A task is active in at most one.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct TaskFocused {
    pub task: Option<TaskId>,
}

impl Fact for TaskFocused {
    const KIND: &'static str = "task.focused";

    fn summary(&self) -> String {
        self.task.as_ref().map_or("no task is active".into(), |task| format!("{task} is active"))
    }
}

/// A stretch of time in which a task was active.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub task: TaskId,
    pub worktree: String,
    pub since: Timestamp,
    pub until: Option<Timestamp>,
}

/// The task that is active in each worktree now.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Focus(Vec<Span>);

impl Focus {
    /// Returns the spans that the event ends.
    fn apply(&mut self, event: WorkEvent<TaskFocused>) -> Vec<Span> {
        let (worktree, task) = (event.worktree, event.fact.task);
        let ends = |span: &mut Span| span.worktree == worktree || Some(&span.task) == task.as_ref();
        let ended = self.0.extract_if(.., ends).map(|it| Span { until: Some(event.at), ..it });
        let ended = ended.collect();
        self.0.extend(task.map(|task| Span { task, worktree, since: event.at, until: None }));
        ended
    }

    pub fn task_in(&self, worktree: &str) -> Option<&TaskId> {
        self.0.iter().find(|span| span.worktree == worktree).map(|span| &span.task)
    }

    pub fn worktree_of(&self, task: &TaskId) -> Option<&str> {
        self.0.iter().find(|span| span.task == *task).map(|span| span.worktree.as_str())
    }
}

impl Fold for Focus {
    const NAME: &'static str = "focus 1";

    fn absorb(&mut self, facts: Facts<'_>) -> Result<(), Fault> {
        facts.visit(|_, event| drop(self.apply(event)))
    }
}

/// Every stretch of time in which a task was active.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Spans {
    ended: Vec<Span>,
    current: Focus,
}

impl Spans {
    pub fn all(&self) -> impl Iterator<Item = &Span> {
        self.ended.iter().chain(&self.current.0)
    }

    pub fn of(&self, task: &TaskId) -> Vec<&Span> {
        self.all().filter(|span| span.task == *task).collect()
    }
}

impl Fold for Spans {
    const NAME: &'static str = "spans 1";

    fn absorb(&mut self, facts: Facts<'_>) -> Result<(), Fault> {
        facts.visit(|_, event| self.ended.extend(self.current.apply(event)))
    }
}

/// Files and a hash of each.
pub type Hashes = BTreeMap<String, String>;

/// What a task's contract demanded when it started, or has gained by command since.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct TaskStarted {
    pub task: TaskId,
    /// The fingerprints of its required checks.
    pub checks: Vec<Digest>,
    pub forbid: Vec<String>,
    /// For each forbidden or watched pattern, the files that matched it.
    pub files: BTreeMap<String, Hashes>,
    /// `HEAD` at the time.
    pub commit: Option<String>,
}

impl Fact for TaskStarted {
    const KIND: &'static str = "task.started";

    fn summary(&self) -> String {
        format!("{} started; required checks: {}", self.task, self.checks.len())
    }
}

impl TaskStarted {
    /// Everything that was ever demanded of a task. Starting it again forgives nothing.
    pub fn baseline(facts: Facts<'_>, task: &TaskId) -> Result<Option<Self>, Fault> {
        let starts = facts.find(Pick::Key(task.as_str()), |start: &Self| start.task == *task)?;
        Ok(starts.into_iter().reduce(|mut first, later| {
            first.checks.extend(later.checks);
            first.forbid.extend(later.forbid);
            for (pattern, files) in later.files {
                first.files.entry(pattern).or_insert(files);
            }
            first
        }))
    }

    /// Whether a required check or a forbidden path has been removed or changed.
    pub fn is_amended_by(&self, task: &Task, checks: &[Check]) -> bool {
        let required = required_fingerprints(task, checks);
        self.checks.iter().any(|check| !required.contains(check))
            || self.forbid.iter().any(|pattern| !task.front.forbid.contains(pattern))
    }
}

pub fn required_fingerprints(task: &Task, checks: &[Check]) -> Vec<Digest> {
    checks.iter().filter(|check| check.required).map(|check| check.fingerprint(&task.id)).collect()
}
