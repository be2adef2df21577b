//! Everything that a check has to ask other programs. All of it runs at once, so a check takes as
//! long as its slowest probe.

use std::collections::BTreeMap;

use projections::stack::{KNOWN, KnownTool, Role, System};

use super::guards;
use crate::agents::Agent;
use crate::error::Result;
use crate::host::Host;
use crate::optimizers::Optimizer;
use crate::optimizers::wiring::{Capability, Probed};
use crate::setup::Effect;
use crate::sys::parallel::{both, in_parallel};
use crate::sys::process;
use crate::sys::version::{self, Found};

pub(crate) fn system(host: &Host) -> System {
    match std::env::consts::OS {
        "linux" if host.var("WSL_DISTRO_NAME").is_some() => System::Wsl,
        "linux" => System::Linux,
        "macos" => System::Macos,
        "windows" => System::Windows,
        _ => System::Other,
    }
}

/// What the probes showed about one optimizer with one agent.
pub(crate) struct PairProbe {
    pub optimizer: &'static dyn Optimizer,
    pub agent: &'static dyn Agent,
    /// `None` if the optimizer is not installed.
    pub contract: Option<Probed<()>>,
    pub missing_from_login_shell: bool,
    /// The changes that keep the user's rules in force for rewritten commands.
    pub guards: Result<Vec<Effect>>,
}

pub(crate) struct Probes {
    tools: BTreeMap<&'static str, Found>,
    pub pairs: Vec<PairProbe>,
}

impl Probes {
    /// Probes each optimizer with each agent; with `everything`, candidates and companions too.
    pub fn run(
        host: &Host,
        optimizers: &[&'static dyn Optimizer],
        agents: &[&'static dyn Agent],
        everything: bool,
    ) -> Self {
        let needed = |tool: &&KnownTool| match tool.role {
            Role::Harness => agents.iter().any(|it| it.program() == tool.program),
            Role::Provider => optimizers.iter().any(|it| it.program() == tool.program),
            Role::Candidate | Role::Companion => everything,
        };
        let tools: Vec<&'static KnownTool> = KNOWN.tools.iter().filter(needed).collect();
        let pairs = optimizers.iter().flat_map(|one| agents.iter().map(|agent| (*one, *agent)));
        let (found, pairs) = both(
            || in_parallel(&tools, |tool| find(host, tool)),
            || {
                in_parallel(&pairs.collect::<Vec<_>>(), |(one, agent)| {
                    probe_pair(host, *one, *agent)
                })
            },
        );
        Self { tools: tools.iter().map(|tool| tool.program.as_str()).zip(found).collect(), pairs }
    }

    /// `None` if it was not probed.
    pub fn tool(&self, program: &str) -> Option<&Found> {
        self.tools.get(program)
    }

    pub fn version(&self, program: &str) -> Option<&semver::Version> {
        self.tool(program)?.version.as_ref()
    }

    pub fn has(&self, program: &str) -> bool {
        self.tool(program).is_some_and(|found| found.path.is_some())
    }
}

fn find(host: &Host, tool: &KnownTool) -> Found {
    match tool.unversioned {
        _ if host.demo => in_sample(tool),
        true => Found { path: host.which(&tool.program), ..Found::default() },
        false => version::probe(host, &tool.program),
    }
}

/// The sample has no programs. Its agents and optimizers are at their newest reviewed versions.
fn in_sample(tool: &KnownTool) -> Found {
    let version = KNOWN.range(&tool.program).map(|[_, newest]| newest.clone());
    let path = version.as_ref().map(|_| format!("/usr/local/bin/{}", tool.program).into());
    Found { path, version, failure: None }
}

fn probe_pair(
    host: &Host,
    optimizer: &'static dyn Optimizer,
    agent: &'static dyn Agent,
) -> PairProbe {
    let contract = host.demo.then_some(Ok(()));
    let mut pair = PairProbe {
        optimizer,
        agent,
        contract,
        missing_from_login_shell: false,
        guards: Ok(Vec::new()),
    };
    let Some(program) = host.which(optimizer.program()) else { return pair };
    let rewrites = optimizer.capability() == Capability::RewritesCommands;
    let in_login_shell =
        rewrites && agent.uses_login_shell(host) && host.which(agent.program()).is_some();
    let (contract, (missing, guards)) = both(
        || optimizer.probe(host, &program, agent),
        || {
            both(
                || in_login_shell && login_shell_lacks(host, optimizer.program()),
                || rewrites.then(|| guards::needed(host, optimizer, &program, agent)),
            )
        },
    );
    (pair.contract, pair.missing_from_login_shell) = (Some(contract), missing);
    pair.guards = guards.unwrap_or(pair.guards);
    pair
}

/// A shell that hangs or cannot start shows nothing either way.
fn login_shell_lacks(host: &Host, program: &str) -> bool {
    let shell = host.path_var("SHELL").or_else(|| host.which("bash"));
    let mut command = host.command(shell.unwrap_or_else(|| "/bin/sh".into()));
    command.args(["-lc", &format!("command -v {program}")]);
    let ran = process::run(command, b"", version::time_limit(host));
    ran.is_ok_and(|ran| ran.status.is_some() && !ran.succeeded())
}
