//! A task as its file states it. Nothing here is proof: see [`super::closing`].

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::check::Check;
use crate::ids::{Digest, Timestamp};

crate::text_id! {
    /// Random, such as `T-4k7m2`, so that branches never collide.
    TaskId
}

pub const DEFAULT_PRIORITY: u32 = 3;
/// Risk tags that need the user's approval to start.
pub const RISKS: [&str; 4] = ["publish", "deploy", "destructive", "secrets"];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[derive(Serialize, JsonSchema, Display, EnumString, IntoStaticStr, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum State {
    /// Belongs to a worktree, and is never written to a file.
    Active,
    #[default]
    Open,
    Blocked,
    Done,
    Dropped,
}

crate::any_case!(State);

impl State {
    pub fn is_closed(self) -> bool {
        matches!(self, Self::Done | Self::Dropped)
    }
}

/// The front matter of a task's file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Front {
    pub title: String,
    #[serde(default)]
    pub state: State,
    /// 1 comes first.
    #[serde(default = "default_priority")]
    pub priority: u32,
    #[serde(default, deserialize_with = "super::any_time")]
    pub created: Option<Timestamp>,
    pub phase: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<TaskId>,
    /// Ids that it had in another tool.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub done_when: Vec<String>,
    /// Paths in gitignore syntax, which are enforced, or actions in words, which are only shown.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub forbid: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub risk: Vec<String>,
    pub playbook: Option<String>,
    /// Why it is blocked, dropped or unverified.
    pub reason: Option<String>,
    pub superseded_by: Option<TaskId>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub amended: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<Check>,
}

fn default_priority() -> u32 {
    DEFAULT_PRIORITY
}

impl Front {
    pub fn new(title: String, created: Timestamp) -> Self {
        Self {
            title,
            state: State::Open,
            priority: DEFAULT_PRIORITY,
            created: Some(created),
            phase: None,
            tags: Vec::new(),
            after: Vec::new(),
            aliases: Vec::new(),
            done_when: Vec::new(),
            forbid: Vec::new(),
            risk: Vec::new(),
            playbook: None,
            reason: None,
            superseded_by: None,
            amended: false,
            checks: Vec::new(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Step {
    pub text: String,
    pub done: bool,
    /// The name of the check that must pass before it is ticked.
    pub check: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Task {
    pub id: TaskId,
    pub front: Front,
    pub steps: Vec<Step>,
    /// The words of the run record; empty while there is none.
    pub record: String,
}

/// What lists, and other tasks, need to know of a task.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Summary {
    pub id: TaskId,
    pub title: String,
    pub state: State,
    pub priority: u32,
    pub created: Option<Timestamp>,
    pub phase: Option<String>,
    pub tags: Vec<String>,
    pub after: Vec<TaskId>,
    pub aliases: Vec<String>,
    pub reason: Option<String>,
    pub superseded_by: Option<TaskId>,
    pub amended: bool,
    pub steps_done: usize,
    pub steps_total: usize,
    /// [`Task::seal`], once it is closed.
    pub seal: Option<[u8; 32]>,
}

impl Task {
    pub fn summary(&self) -> Summary {
        let front = self.front.clone();
        Summary {
            id: self.id.clone(),
            title: front.title,
            state: front.state,
            priority: front.priority,
            created: front.created,
            phase: front.phase,
            tags: front.tags,
            after: front.after,
            aliases: front.aliases,
            reason: front.reason,
            superseded_by: front.superseded_by,
            amended: front.amended,
            steps_done: self.steps.len() - self.open_steps().count(),
            steps_total: self.steps.len(),
            seal: front.state.is_closed().then(|| self.seal().0),
        }
    }

    /// Its own checks, and the project's unless it has some beyond those of its steps.
    pub fn checks(&self, inherited: &[Check]) -> Vec<Check> {
        let own = &self.front.checks;
        let of_a_step =
            |check: &Check| self.steps.iter().any(|it| it.check.as_ref() == Some(&check.name));
        let inherits = own.iter().all(of_a_step);
        own.iter().chain(inherited.iter().filter(|_| inherits)).cloned().collect()
    }

    /// The steps still to do, with their numbers.
    pub fn open_steps(&self) -> impl Iterator<Item = (usize, &Step)> {
        (1..).zip(&self.steps).filter(|(_, step)| !step.done)
    }

    pub fn risks(&self) -> Vec<&str> {
        let tags = self.front.risk.iter().map(String::as_str);
        tags.filter(|tag| {
            RISKS.iter().any(|risk| tag.to_lowercase().contains(risk.trim_end_matches('s')))
        })
        .collect()
    }

    /// Binds an outcome to exactly what was closed. A file edited afterwards has another seal.
    pub fn seal(&self) -> Digest {
        let Front { title, state, done_when, forbid, checks, amended, .. } = &self.front;
        let sealed = (&self.id, title, state, done_when, forbid, checks, amended, &self.steps);
        let sealed = serde_json::to_vec(&sealed).expect("a task has text keys");
        Digest::of_parts(&[&sealed, self.record.as_bytes()])
    }
}
