//! What closed tasks cost, and what the hooks added to prompts.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::closing::TaskClosed;
use super::session::{Mark, SessionMarked};
use super::{Fact, WorkEvent};
use crate::ids::{Harness, Provider, SaltedId, Timestamp};
use crate::log::{Fault, Log, decode};
use crate::period::Period;
use crate::store::{Map, Pages, Projection, Source, hash64};

/// What [`costs`] reads, for a caller that keeps caches.
pub const PROJECTIONS: [&dyn Projection; 2] = [&ClosedTasks, &HookBytes];

const CLOSED: Map<Closed> = Map::new(0, 4);
const ADDED: Map<(SaltedId, Timestamp, u64)> = Map::new(0, 4);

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

#[derive(Serialize, Deserialize)]
struct Closed {
    project: SaltedId,
    at: Timestamp,
    optimizers: Vec<Provider>,
    is_proof: bool,
    tokens: Option<u64>,
    harnesses: Vec<Harness>,
}

/// A task that was reopened counts once, by its last record.
struct ClosedTasks;

impl Projection for ClosedTasks {
    fn name(&self) -> &'static str {
        "closed-tasks"
    }

    fn kind(&self) -> &'static str {
        TaskClosed::KIND
    }

    fn rules(&self) -> String {
        "1".into()
    }

    fn fold(&self, log: &dyn Log, pages: &mut dyn Pages) -> Result<(), Fault> {
        let mut last = BTreeMap::new();
        log.scan(self.kind(), None, &mut |header, body| {
            let WorkEvent { project, fact, .. } =
                decode::<WorkEvent<TaskClosed>>(header, body)?.body;
            let key = hash64(&[project.as_str().as_bytes(), fact.task.as_str().as_bytes()]);
            let closed = Closed {
                project,
                at: fact.closed_at,
                is_proof: fact.is_proof(),
                tokens: fact.tokens.as_ref().map(|tokens| tokens.total()),
                harnesses: fact.tokens.into_iter().flat_map(|tokens| tokens.harnesses).collect(),
                optimizers: fact.optimizers,
            };
            last.extend((!fact.reproduced).then_some((key, closed)));
            Ok(())
        })?;
        CLOSED.set_all(pages, last)
    }
}

struct HookBytes;

impl Projection for HookBytes {
    fn name(&self) -> &'static str {
        "hook-bytes"
    }

    fn kind(&self) -> &'static str {
        SessionMarked::KIND
    }

    fn rules(&self) -> String {
        "1".into()
    }

    fn fold(&self, log: &dyn Log, pages: &mut dyn Pages) -> Result<(), Fault> {
        let mut added = BTreeMap::new();
        log.scan(self.kind(), None, &mut |header, body| {
            let event = decode::<WorkEvent<SessionMarked>>(header, body)?.body;
            if let Mark::Added(bytes) = event.fact.mark {
                added.insert(hash64(&[&header.hash.0]), (event.project, event.at, bytes));
            }
            Ok(())
        })?;
        ADDED.set_all(pages, added)
    }
}

/// Everyday tasks are unpaired: these rows can show a regression, but cannot prove a saving.
pub fn costs(
    source: &dyn Source,
    project: Option<&SaltedId>,
    period: Period,
    harness: Option<Harness>,
) -> Result<TaskCosts, Fault> {
    let is_wanted = |id: &SaltedId, at| project.is_none_or(|it| it == id) && period.contains(at);
    let (mut rows, mut hook_bytes) = (BTreeMap::<_, TaskCost>::new(), 0);
    ADDED.each(&*source.folded(&HookBytes)?, |_, (project, at, bytes)| {
        hook_bytes += if is_wanted(&project, at) { bytes } else { 0 };
    })?;
    CLOSED.each(&*source.folded(&ClosedTasks)?, |_, task| {
        if !is_wanted(&task.project, task.at)
            || harness.is_some_and(|it| !task.harnesses.contains(&it))
        {
            return;
        }
        let row = rows.entry(task.optimizers.clone()).or_default();
        row.optimizers = task.optimizers;
        row.closed += 1;
        row.verified += u64::from(task.is_proof);
        if let Some(tokens) = task.tokens {
            row.measured += 1;
            row.measured_verified += u64::from(task.is_proof);
            row.tokens += tokens;
        }
        row.tokens_per_verified_task = row.tokens.checked_div(row.measured_verified);
    })?;
    Ok(TaskCosts { rows: rows.into_values().collect(), hook_bytes })
}
