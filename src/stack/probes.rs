//! Everything that a check has to ask other programs. All of it runs at once, so a check takes as
//! long as its slowest probe.

use std::collections::BTreeMap;

use projections::stack::{KNOWN, KnownTool, Role, System};

use super::answers::{self, Answers, Memory};
use super::guards::{self, Rewrites};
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
    /// The key of its answers, and the rewrites among them, if it passed.
    answered: Option<(String, Rewrites)>,
}

pub(crate) struct Probes {
    tools: BTreeMap<&'static str, Found>,
    pub pairs: Vec<PairProbe>,
    /// What a later run may recall.
    pub memory: Memory,
}

impl Probes {
    /// Probes each optimizer with each agent; with `everything`, candidates and companions too.
    pub fn run(
        host: &Host,
        optimizers: &[&'static dyn Optimizer],
        agents: &[&'static dyn Agent],
        everything: bool,
        recalled: &Memory,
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
                    probe_pair(host, *one, *agent, recalled)
                })
            },
        );
        let tools = tools.iter().map(|tool| tool.program.as_str()).zip(found).collect();
        let mut probes = Self { tools, pairs, memory: Memory::new() };
        let answers = probes.pairs.iter().filter_map(|pair| {
            let (key, rewrites) = pair.answered.clone()?;
            let version = probes.version(pair.optimizer.program()).cloned();
            Some((key, Answers { version, rewrites }))
        });
        probes.memory = answers.collect();
        match probes.memory.iter().all(|(key, now)| recalled.get(key).is_none_or(|it| it == now)) {
            true => probes,
            false => Self::run(host, optimizers, agents, everything, &Memory::new()),
        }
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
    recalled: &Memory,
) -> PairProbe {
    let contract = host.demo.then_some(Ok(()));
    let mut pair = PairProbe {
        optimizer,
        agent,
        contract,
        missing_from_login_shell: false,
        guards: Ok(Vec::new()),
        answered: None,
    };
    let Some(program) = host.which(optimizer.program()) else { return pair };
    let rewrites = optimizer.capability() == Capability::RewritesCommands;
    let in_login_shell =
        rewrites && agent.uses_login_shell(host) && host.which(agent.program()).is_some();
    let rules = if rewrites { guards::rules(host, optimizer, agent) } else { Ok(Vec::new()) };
    let known_rules = rules.as_deref().unwrap_or_default();
    let key = answers::key(host, optimizer, &program, agent.program(), known_rules);
    let ((contract, rewrites), missing) = both(
        || match recalled.get(&key) {
            Some(answers) => (Ok(()), Ok(answers.rewrites.clone())),
            None => both(
                || optimizer.probe(host, &program, agent),
                || guards::rewrites(host, optimizer, &program, agent, known_rules),
            ),
        },
        || in_login_shell && login_shell_lacks(host, optimizer.program()),
    );
    pair.answered = rewrites.clone().ok().filter(|_| contract.is_ok()).map(|it| (key, it));
    (pair.contract, pair.missing_from_login_shell) = (Some(contract), missing);
    if rules.as_ref().is_ok_and(Vec::is_empty) {
        return pair;
    }
    pair.guards =
        rules.and_then(|rules| guards::needed(host, optimizer, agent, &rules, &rewrites?));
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
