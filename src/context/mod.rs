//! What each agent would carry into a session that starts now. No report here holds
//! a file's content.

use projections::context::{Instructions, Level, Load, Setting, Skill};
use projections::ids::Harness;
use projections::mcp::Inventory;
use schemars::JsonSchema;
use serde::Serialize;

use crate::agents::context::{Inspection, Preferences, Reader};
use crate::agents::{AGENTS, Agent, chosen_agents};
use crate::error::Result;
use crate::host::Host;
use crate::work::overview::{Overhead, overhead};

pub mod mcp;
mod probe;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ContextReport {
    pub harnesses: Vec<HarnessContext>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Coverage {
    Observed,
    /// Some file could not be used; a warning names it.
    Partial,
    Absent,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct HarnessContext {
    pub harness: Harness,
    pub state: Coverage,
    pub pressure: Level,
    #[serde(flatten)]
    pub carried: Option<Carried>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Carried {
    pub model: Setting,
    pub effort: Setting,
    /// Null if the agent has no such setting.
    pub verbosity: Option<Setting>,
    pub instructions: Instructions,
    pub skills: Vec<Skill>,
    pub mcp: Inventory,
    pub load: Load,
    /// Null unless the workflow's hooks are installed.
    pub workflow: Option<Overhead>,
}

pub fn report(host: &Host, only: Option<Harness>) -> Result<ContextReport> {
    let present = chosen_agents(host, None);
    let describe = |agent: &dyn Agent| {
        let harness = agent.harness();
        if !present.iter().any(|it| it.harness() == harness) {
            let (state, pressure) = (Coverage::Absent, Level::Unknown);
            return Ok(HarnessContext { harness, state, pressure, carried: None });
        }
        let reader = Reader::new(host);
        let carried = Carried { workflow: overhead(host, agent)?, ..carried(&reader, agent)?.0 };
        let state = if reader.met_fault() { Coverage::Partial } else { Coverage::Observed };
        Ok(HarnessContext {
            harness,
            state,
            pressure: carried.load.pressure(),
            carried: Some(carried),
        })
    };
    let agents = AGENTS.into_iter().filter(|it| only.is_none_or(|only| it.harness() == only));
    Ok(ContextReport { harnesses: agents.map(describe).collect::<Result<_>>()? })
}

/// All but the workflow's own overhead.
pub(crate) fn carried(reader: &Reader<'_>, agent: &dyn Agent) -> Result<(Carried, Preferences)> {
    let Inspection { preferences, instructions, skills, servers } = agent.inspect(reader);
    let mcp = mcp::inventory(reader.host, agent, &servers)?;
    let load = Load {
        instruction_bytes: Some(instructions.loaded_bytes()),
        budget_percent: instructions.budget_percent(),
        tools: mcp.eager_tools(),
        servers: Some(mcp.enabled().count() as u64),
    };
    let (model, effort) = (preferences.model.clone(), preferences.effort.clone());
    let verbosity = preferences.verbosity.clone();
    Ok((
        Carried { model, effort, verbosity, instructions, skills, mcp, load, workflow: None },
        preferences,
    ))
}

/// The variable or file that sets a value.
pub fn origin(host: &Host, setting: &Setting) -> String {
    match (&setting.variable, &setting.path) {
        (Some(variable), Some(path)) => format!("{variable} in {}", host.tilde(path)),
        (Some(variable), None) => variable.clone(),
        (None, Some(path)) => host.tilde(path),
        (None, None) => "the agent's default".to_owned(),
    }
}
