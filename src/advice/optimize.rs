//! Advice for the next task, from the allowance and the context. It changes nothing.

use projections::advice::effort::{self, Choice, Passing, Question};
use projections::advice::{Advice, Profile, Situation};
use projections::allowance::budget::{Standing, Window, standing};
use projections::context::{Level, Setting};
use projections::demand::TaskClass;
use projections::ids::Harness;
use projections::schedule::capacity::Capacity;
use schemars::JsonSchema;
use serde::Serialize;

use crate::agents::allowance::Gap;
use crate::agents::context::Reader;
use crate::agents::{Agent, chosen_agents};
use crate::budget::{self, Reach};
use crate::error::Result;
use crate::host::Host;
use crate::schedule::{self, Records};

#[derive(Debug, Clone, Copy)]
pub struct Options {
    pub harness: Option<Harness>,
    pub task: TaskClass,
    pub profile: Profile,
    pub reserve: u8,
    pub reach: Reach,
    pub tasks_left: Option<u32>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Optimized {
    pub task: TaskClass,
    pub profile: Profile,
    pub reserve: u8,
    pub harnesses: Vec<HarnessAdvice>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HarnessAdvice {
    pub harness: Harness,
    pub budget: Standing,
    pub windows: Vec<Window>,
    pub missing: Vec<Gap>,
    pub capacity: Capacity,
    pub context_pressure: Level,
    pub model: Setting,
    pub effort: Setting,
    pub verbosity: Option<Setting>,
    pub recommended: Choice,
    /// Most urgent first.
    pub advice: Vec<Advice>,
}

pub fn report(host: &Host, options: Options) -> Result<Optimized> {
    let (agents, records) =
        (chosen_agents(host, options.harness).into_iter(), Records::read(host)?);
    let harnesses =
        agents.map(|agent| advise(host, agent, &records, options)).collect::<Result<_>>()?;
    let Options { task, profile, reserve, .. } = options;
    Ok(Optimized { task, profile, reserve, harnesses })
}

fn advise(
    host: &Host,
    agent: &dyn Agent,
    records: &Records,
    options: Options,
) -> Result<HarnessAdvice> {
    let (Options { task, profile, reserve, reach, .. }, harness) = (options, agent.harness());
    let allowance = budget::report(host, Some(harness), reserve, reach)?;
    let budget = standing(&allowance.windows, harness, Some(task), allowance.generated_at);
    let (carried, preferences) = crate::context::carried(&Reader::new(host), agent)?;
    let context_pressure = carried.load.pressure();
    let recent = records.of(agent);
    let side = schedule::side(host, agent, &allowance, &preferences, &recent);
    let capacity = side.capacity(task, options.tasks_left);
    let recommended = effort::choose(Question {
        task,
        profile,
        supported: &preferences.efforts,
        has_verbosity: carried.verbosity.is_some(),
        failing: &recent.failing_efforts(task),
        passing: Some(Passing {
            budget: budget.state,
            pressure: context_pressure,
            backlog_short: capacity.falls_short(),
        }),
    });
    let situation = Situation {
        standing: &budget,
        windows: &allowance.windows,
        capacity: &capacity,
        load: &carried.load,
        instructions: &carried.instructions,
        mcp: &carried.mcp,
        effort: &carried.effort,
        verbosity: carried.verbosity.as_ref(),
    };
    Ok(HarnessAdvice {
        harness,
        advice: situation.advice(&recommended),
        budget,
        windows: allowance.windows,
        missing: allowance.missing,
        capacity,
        context_pressure,
        model: carried.model,
        effort: carried.effort,
        verbosity: carried.verbosity,
        recommended,
    })
}
