//! All that is particular to a coding agent. Other modules reach one only through [`Agent`].
//!
//! Each job that differs between agents is a supertrait with a file here, implemented in the file
//! of the same name in each agent's folder.

use std::path::PathBuf;

use projections::ids::Harness;

use crate::host::Host;

pub mod allowance;
pub mod claude;
pub mod codex;
pub mod context;
pub mod hooks;
pub mod live;
pub mod shell;
pub mod steps;
pub mod usage;
pub mod workflow;

pub const AGENTS: [&dyn Agent; 2] = [&claude::Claude, &codex::Codex];

#[rustfmt::skip]
pub trait Agent:
    Sync
    + allowance::Metered
    + context::Inspect
    + hooks::Hooks
    + live::Drive
    + shell::Shell
    + steps::StepLogs
    + usage::UsageLogs
    + workflow::Workflow
{
    fn harness(&self) -> Harness;

    /// The name of its executable.
    fn program(&self) -> &'static str;

    /// The variable whose API key makes it bill by the token.
    fn api_key_variable(&self) -> &'static str;

    /// The directory of its settings and logs.
    fn config_dir(&self, host: &Host) -> PathBuf;
}

pub fn agent(harness: Harness) -> &'static dyn Agent {
    AGENTS.into_iter().find(|agent| agent.harness() == harness).expect("each harness is listed")
}

/// The agent that `--harness` names, else those with a program or settings here.
pub fn chosen_agents(host: &Host, harness: Option<Harness>) -> Vec<&'static dyn Agent> {
    let chosen = |agent: &&dyn Agent| match harness {
        Some(harness) => agent.harness() == harness,
        None => host.which(agent.program()).is_some() || agent.config_dir(host).is_dir(),
    };
    AGENTS.into_iter().filter(chosen).collect()
}
