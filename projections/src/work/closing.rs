//! When a task may close, and what it then counts as.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::check::{CheckKind, CheckStatus, TreeId};
use super::task::{State, Summary, Task, TaskId};
use super::{Fact, Facts, Fold, Pick, WorkEvent};
use crate::ids::{Digest, Harness, Provider, Timestamp};
use crate::log::Fault;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Outcome {
    /// Every required check passed on the final tree, and at least one is a command.
    Verified,
    /// The same, resting on manual checks alone.
    Attested,
    /// Closed by force.
    Unverified,
    /// The file says done, and this ledger has no proof.
    Claimed,
}

/// What keeps a task from closing.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "code", rename_all = "kebab-case")]
pub enum Obstacle {
    OpenSteps { steps: Vec<usize> },
    ForbiddenPaths { paths: Vec<String> },
    NoRequiredCheck,
    ChecksUnmet { checks: Vec<String> },
}

/// The outcome that the evidence supports, or all that stands in its way.
pub fn judge(
    task: &Task,
    checks: &[CheckStatus],
    forbidden: Vec<String>,
) -> Result<Outcome, Vec<Obstacle>> {
    let requires = |kind| checks.iter().any(|check| check.required && check.kind == kind);
    let steps: Vec<_> = task.open_steps().map(|(number, _)| number).collect();
    let unmet: Vec<_> =
        checks.iter().filter(|it| it.is_unmet()).map(|it| it.name.clone()).collect();
    let has_proof = requires(CheckKind::Command) || requires(CheckKind::Manual);
    let obstacles = [
        (!steps.is_empty()).then_some(Obstacle::OpenSteps { steps }),
        (!forbidden.is_empty()).then_some(Obstacle::ForbiddenPaths { paths: forbidden }),
        (!has_proof).then_some(Obstacle::NoRequiredCheck),
        (!unmet.is_empty()).then_some(Obstacle::ChecksUnmet { checks: unmet }),
    ];
    match obstacles.into_iter().flatten().collect::<Vec<_>>() {
        obstacles if !obstacles.is_empty() => Err(obstacles),
        _ if requires(CheckKind::Command) => Ok(Outcome::Verified),
        _ => Ok(Outcome::Attested),
    }
}

/// The requests that agents made in a worktree while a task was active there.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TaskTokens {
    pub requests: u64,
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub output: u64,
    pub harnesses: BTreeSet<Harness>,
}

impl TaskTokens {
    pub fn total(&self) -> u64 {
        self.input + self.cache_read + self.cache_write + self.output
    }
}

/// The record of a task that was finished or dropped.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TaskClosed {
    pub task: TaskId,
    /// The [`Task::seal`] of the file that this record speaks of.
    pub seal: Digest,
    /// Null if it was dropped.
    pub outcome: Option<Outcome>,
    pub amended: bool,
    /// Whether the work was done elsewhere, and only its checks ran here.
    pub reproduced: bool,
    pub started_at: Option<Timestamp>,
    pub closed_at: Timestamp,
    pub tree: Option<TreeId>,
    pub attempts: u32,
    pub failed_attempts: u32,
    /// Null if no request was measured.
    pub tokens: Option<TaskTokens>,
    /// Whether it closed in a sandbox, where its tokens could not be measured. A later record adds them.
    #[serde(default)]
    pub tokens_pending: bool,
    /// The optimizers that were wired to an agent when it closed.
    pub optimizers: Vec<Provider>,
    pub playbook: Option<String>,
}

impl Fact for TaskClosed {
    const KIND: &'static str = "task.closed";

    fn summary(&self) -> String {
        format!("{} {}", self.task, self.outcome.map_or("dropped".into(), |it| it.to_string()))
    }
}

impl TaskClosed {
    /// The last record that speaks of the task exactly as its file now is.
    pub fn of(facts: Facts<'_>, task: &Task) -> Result<Option<Self>, Fault> {
        if !task.front.state.is_closed() {
            return Ok(None);
        }
        let seal = task.seal();
        Ok(facts.find(Pick::Key(task.id.as_str()), |it: &Self| it.seal == seal)?.pop())
    }

    /// Whether it is evidence of quality.
    pub fn is_proof(&self) -> bool {
        self.outcome == Some(Outcome::Verified) && !self.amended
    }
}

/// Each record's outcome and whether it is amended, by the seal of the file that it speaks of.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Closings(FxHashMap<[u8; 32], (Option<Outcome>, bool)>);

impl Closings {
    /// A task's outcome, null unless it is done, and whether it is amended. A file alone can only claim.
    pub fn outcome(&self, task: &Summary) -> (Option<Outcome>, bool) {
        let recorded = task.seal.and_then(|seal| self.0.get(&seal).copied());
        let (outcome, amended) = recorded.unwrap_or((None, task.amended));
        ((task.state == State::Done).then_some(outcome.unwrap_or(Outcome::Claimed)), amended)
    }
}

impl Fold for Closings {
    const NAME: &'static str = "closings 1";

    fn absorb(&mut self, facts: Facts<'_>) -> Result<(), Fault> {
        facts.visit(|_, WorkEvent { fact, .. }: WorkEvent<TaskClosed>| {
            self.0.insert(fact.seal.0, (fact.outcome, fact.amended));
        })
    }
}

/// The tasks whose last record still waits for its tokens.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Unmeasured(pub BTreeMap<TaskId, TaskClosed>);

impl Fold for Unmeasured {
    const NAME: &'static str = "unmeasured 1";

    fn absorb(&mut self, facts: Facts<'_>) -> Result<(), Fault> {
        facts.visit(|_, WorkEvent { fact, .. }: WorkEvent<TaskClosed>| {
            self.0.remove(&fact.task);
            self.0.extend(fact.tokens_pending.then(|| (fact.task.clone(), fact)));
        })
    }
}
