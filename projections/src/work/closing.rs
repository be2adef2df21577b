//! When a task may close, what it then counts as, and what closed tasks cost.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::check::{CheckKind, CheckStatus, TreeId};
use super::session::{Mark, SessionMarked};
use super::task::{State, Task, TaskId};
use super::{Fact, Facts, WorkEvent};
use crate::ids::{Digest, Harness, Provider, SaltedId, Timestamp};
use crate::log::{Fault, Log, LogExt};
use crate::period::Period;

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
    /// Whether it is evidence of quality.
    pub fn is_proof(&self) -> bool {
        self.outcome == Some(Outcome::Verified) && !self.amended
    }
}

/// A project's records, by the seal of the file that each speaks of.
pub struct Closings(FxHashMap<Digest, TaskClosed>);

impl Closings {
    pub fn read(facts: Facts<'_>) -> Result<Self, Fault> {
        Ok(Self(facts.all::<TaskClosed>()?.into_iter().map(|it| (it.seal, it)).collect()))
    }

    pub fn record(&self, task: &Task) -> Option<&TaskClosed> {
        task.front.state.is_closed().then(|| self.0.get(&task.seal())).flatten()
    }

    /// Null unless the task is done. A file alone can only claim.
    pub fn outcome(task: &Task, record: Option<&TaskClosed>) -> Option<Outcome> {
        let recorded = || record.and_then(|record| record.outcome);
        (task.front.state == State::Done).then(|| recorded().unwrap_or(Outcome::Claimed))
    }
}

/// What the tasks that closed with one set of optimizers cost.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TaskCost {
    pub optimizers: Vec<Provider>,
    /// Every closed task, dropped and unverified ones too.
    pub closed: u64,
    /// Verified, with the contract that they started with.
    pub verified: u64,
    /// Closed tasks whose tokens were measured.
    pub measured: u64,
    pub measured_verified: u64,
    pub tokens: u64,
    /// The tokens of all measured tasks, over the verified ones among them.
    pub tokens_per_verified_task: Option<u64>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TaskCosts {
    pub rows: Vec<TaskCost>,
    /// What our own briefs and warnings added to prompts, for all agents.
    pub hook_bytes: u64,
}

/// Everyday tasks are unpaired: these rows can show a regression, but cannot prove a saving.
pub fn costs(
    log: &dyn Log,
    project: Option<&SaltedId>,
    period: Period,
    harness: Option<Harness>,
) -> Result<TaskCosts, Fault> {
    let is_wanted = |id: &SaltedId| project.is_none_or(|project| project == id);
    let marks = log.all::<WorkEvent<SessionMarked>>()?.into_iter().map(|event| event.body);
    let marks = marks.filter(|it| is_wanted(&it.project) && period.contains(it.at));
    let hook_bytes =
        marks.map(|it| if let Mark::Added(bytes) = it.fact.mark { bytes } else { 0 }).sum();

    let events = log.all::<WorkEvent<TaskClosed>>()?.into_iter().map(|event| event.body);
    let events = events.filter(|it| is_wanted(&it.project));
    // A task that was reopened counts once, by its last record.
    let last: FxHashMap<_, _> = events
        .filter(|it| !it.fact.reproduced)
        .map(|it| ((it.project, it.fact.task.clone()), it.fact))
        .collect();
    let used = |record: &TaskClosed, harness| {
        record.tokens.as_ref().is_some_and(|tokens| tokens.harnesses.contains(&harness))
    };
    let mut rows = BTreeMap::<_, TaskCost>::new();
    for record in last.values().filter(|record| period.contains(record.closed_at)) {
        if harness.is_some_and(|harness| !used(record, harness)) {
            continue;
        }
        let row = rows.entry(&record.optimizers).or_default();
        row.optimizers.clone_from(&record.optimizers);
        row.closed += 1;
        row.verified += u64::from(record.is_proof());
        if let Some(tokens) = &record.tokens {
            row.measured += 1;
            row.measured_verified += u64::from(record.is_proof());
            row.tokens += tokens.total();
        }
        row.tokens_per_verified_task = row.tokens.checked_div(row.measured_verified);
    }
    Ok(TaskCosts { rows: rows.into_values().collect(), hook_bytes })
}
