//! Gathers what `schedule` and `optimize` decide on. It advises, and never switches agent.

use std::path::PathBuf;

use projections::allowance::Scope;
use projections::allowance::budget::standing;
use projections::demand::TaskClass;
use projections::ids::{Harness, SaltedId, Timestamp};
use projections::log::LogExt;
use projections::paired::Pairs;
use projections::schedule::capacity::Capacity;
use projections::schedule::record::Recent;
use projections::schedule::transfer::{Route, TransferRecorded};
use projections::schedule::workload::{self, Share, Workload};
use projections::schedule::{Ruling, Side, single};
use schemars::JsonSchema;
use serde::Serialize;

use crate::agents::context::{Preferences, Reader};
use crate::agents::{Agent, agent, chosen_agents};
use crate::budget::{self, Budget, Reach};
use crate::error::{Diagnostic, Error, Result};
use crate::host::Host;
use crate::ledger::Ledger;
use crate::paired::Bench;

pub mod transfer;

/// The captured runs, for questions about the current project.
pub struct Records {
    pairs: Pairs,
    project: SaltedId,
    now: Timestamp,
}

impl Records {
    pub fn read(host: &Host) -> Result<Self> {
        let Bench { pairs, project, .. } = Bench::read(host)?;
        Ok(Self { pairs, project, now: host.now() })
    }

    pub fn of(&self, agent: &dyn Agent) -> Recent<'_> {
        Recent::of(&self.pairs, &self.project, agent.harness(), self.now)
    }
}

pub fn side(
    host: &Host,
    agent: &dyn Agent,
    allowance: &Budget,
    preferences: &Preferences,
    recent: &Recent<'_>,
) -> Side {
    let harness = agent.harness();
    let standing = standing(&allowance.windows, harness, None, allowance.generated_at);
    let live = || allowance.windows.iter().filter(|it| it.live && it.harness == harness);
    let window = |scope| live().find(|window| window.scope == scope);
    let holding_back = standing.decided_by.and_then(|scope| window(scope)?.resets_at);
    let is_installed = chosen_agents(host, None).iter().any(|it| it.harness() == harness);
    Side {
        harness,
        present: is_installed || live().next().is_some(),
        budget: standing.state,
        spendable: Scope::MAIN.map(|scope| window(scope)?.spendable_percent),
        resets_at: holding_back.or_else(|| live().filter_map(|window| window.resets_at).min()),
        classes: recent
            .classes(preferences.model.value.as_deref(), preferences.effort.value.as_deref()),
    }
}

#[derive(Debug, Clone)]
pub struct Request {
    pub current: Harness,
    pub candidate: Harness,
    pub reserve: u8,
    pub reach: Reach,
    pub work: Work,
}

#[derive(Debug, Clone)]
pub enum Work {
    OneClass { task: TaskClass, tasks_left: Option<u32>, handoff: Option<PathBuf> },
    Queued(Workload),
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Schedule {
    #[serde(flatten)]
    pub ruling: Ruling,
    pub reserve: u8,
    /// Null for a workload.
    pub task_class: Option<TaskClass>,
    pub current: Standing,
    pub candidate: Standing,
    /// Where a workload's tasks go.
    pub allocation: Vec<Share>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[schemars(rename = "AgentStanding")]
pub struct Standing {
    #[serde(flatten)]
    pub side: Side,
    /// Null for a workload.
    pub capacity: Option<Capacity>,
}

pub fn schedule(host: &Host, request: &Request) -> Result<Schedule> {
    if request.current == request.candidate {
        let error = Error::usage("same-harness", "--current and --candidate name the same agent.");
        return Err(error.hint("Give --candidate the other one."));
    }
    let records = Records::read(host)?;
    let side_of = |harness| {
        let (agent, allowance) =
            (agent(harness), budget::report(host, Some(harness), request.reserve, request.reach)?);
        let preferences = agent.inspect(&Reader::new(host)).preferences;
        Ok::<_, Error>(side(host, agent, &allowance, &preferences, &records.of(agent)))
    };
    let (current, other) = (side_of(request.current)?, side_of(request.candidate)?);
    let ((ruling, allocation), asked) = match request.work {
        Work::Queued(queued) => (workload::divide(&current, &other, queued), None),
        Work::OneClass { task, tasks_left, ref handoff } => {
            let transfers = Ledger::open(host)?.all::<TransferRecorded>()?;
            let route = Route { from: request.current, to: request.candidate, task };
            let handoff = handoff.as_deref().map(|path| transfer::read_handoff(host, path));
            let question = single::Question {
                task,
                tasks_left,
                handoff_bytes: handoff.transpose()?.map(|(bytes, _)| bytes),
                route_is_harmful: route.is_harmful(transfers.iter().map(|event| &event.body)),
            };
            ((single::decide(&current, &other, question), Vec::new()), Some(question))
        }
    };
    for warning in ruling.reasons.iter().skip(1) {
        host.report(Diagnostic::warning(warning.code, &warning.message));
    }
    let [current, candidate] = [current, other].map(|side| Standing {
        capacity: asked.map(|it| side.capacity(it.task, it.tasks_left)),
        side,
    });
    let task_class = asked.map(|question| question.task);
    Ok(Schedule { ruling, reserve: request.reserve, task_class, current, candidate, allocation })
}
