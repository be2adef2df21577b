//! From options to a campaign that is ready to run. Whatever can be refused is refused here, before
//! anything is spent.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use projections::context::Layer;
use projections::ids::{Digest, Harness};
use projections::live::confirm::Analysis;
use projections::live::{self, ArmName, CONTROL, ReadMode, Slot, TaskName};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::arms::{Arm, Catalog, Expected};
use super::helper;
use super::provenance::{ArmBuild, Build, Provenance};
use super::recorder::Upstream;
use super::stage::Stage;
use super::tasks::{self, Task};
use crate::agents::context::Reader;
use crate::agents::{Agent, agent};
use crate::error::{Error, Exit, Result};
use crate::host::Host;
use crate::optimizers::OPTIMIZERS;

const DEFAULT_TIMEOUT: u32 = 600;
const MOST_RUNS: usize = 5_000;

/// What the user asks for. A manifest holds it with every default filled in.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "LiveOptions")]
pub struct Options {
    pub harness: Option<Harness>,
    pub arms: Option<Vec<ArmName>>,
    pub tasks: Option<Vec<TaskName>>,
    pub reps: Option<u32>,
    pub seed_offset: Option<u32>,
    pub read_mode: Option<ReadMode>,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub timeout_seconds: Option<u32>,
    pub client_bin: Option<PathBuf>,
    pub upstream: Option<String>,
    pub arms_file: Option<PathBuf>,
    pub tasks_file: Option<PathBuf>,
    /// Whether the client is our own scripted one.
    pub demo: bool,
}

impl Options {
    /// These options, with `stored` for whatever they leave open.
    pub(super) fn over(self, stored: Self) -> Self {
        Self {
            harness: self.harness.or(stored.harness),
            arms: self.arms.or(stored.arms),
            tasks: self.tasks.or(stored.tasks),
            reps: self.reps.or(stored.reps),
            seed_offset: self.seed_offset.or(stored.seed_offset),
            read_mode: self.read_mode.or(stored.read_mode),
            model: self.model.or(stored.model),
            effort: self.effort.or(stored.effort),
            timeout_seconds: self.timeout_seconds.or(stored.timeout_seconds),
            client_bin: self.client_bin.or(stored.client_bin),
            upstream: self.upstream.or(stored.upstream),
            arms_file: self.arms_file.or(stored.arms_file),
            tasks_file: self.tasks_file.or(stored.tasks_file),
            demo: self.demo || stored.demo,
        }
    }
}

/// All that is fixed before the first run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "LiveDesign")]
pub struct Design {
    pub harness: Harness,
    pub stage: live::Stage,
    /// Whether the provider or the client was replaced. Such a campaign is never evidence.
    pub synthetic: bool,
    pub balanced: bool,
    pub read_mode: ReadMode,
    pub reps: u32,
    pub seed_offset: u32,
    pub timeout_seconds: u32,
    pub options: Options,
    pub arms: Vec<Expected>,
    pub tasks: Vec<Task>,
    pub schedule: Vec<Slot>,
    /// The hash of each case, under `TASK/SEED`.
    pub cases: BTreeMap<String, Digest>,
    /// The protocol's hash and its analysis, in a confirmation.
    pub protocol: Option<(Digest, Analysis)>,
}

impl Design {
    pub fn parts_of(&self, slot: &Slot) -> Result<(&Expected, &Task)> {
        let arm = self.arms.iter().find(|arm| arm.label.name == slot.arm);
        arm.zip(self.tasks.iter().find(|task| task.name == slot.task)).ok_or_else(|| {
            Error::usage("bad-campaign-file", "The schedule names an unknown arm or task.")
        })
    }

    /// The schedule and the cases that its arms, tasks and seeds give.
    pub(super) fn derive(&self) -> Result<(Vec<Slot>, BTreeMap<String, Digest>)> {
        let arms: Vec<_> = self.arms.iter().map(|arm| arm.label.name.clone()).collect();
        let names: Vec<_> = self.tasks.iter().map(|task| task.name.clone()).collect();
        let runs = (arms.len() * names.len()).saturating_mul(self.reps as usize);
        if runs > MOST_RUNS || self.seed_offset.checked_add(self.reps).is_none() {
            let message =
                format!("A campaign has at most {MOST_RUNS} runs, with seeds below 2^32.");
            return Err(
                Error::usage("too-many-runs", message).hint("Lower --reps or --seed-offset.")
            );
        }
        let mut cases = BTreeMap::new();
        for task in &self.tasks {
            for seed in self.seed_offset..self.seed_offset + self.reps {
                cases.insert(format!("{}/{seed}", task.name), task.digest(seed, self.read_mode)?);
            }
        }
        Ok((live::schedule(&names, &arms, self.reps, self.seed_offset), cases))
    }
}

pub struct Plan {
    pub design: Design,
    pub provenance: Provenance,
    pub(super) agent: &'static dyn Agent,
    pub(super) arms: BTreeMap<ArmName, Arm>,
    /// The client's program, and any arguments that come first.
    pub(super) client: Vec<String>,
    pub(super) upstream: Upstream,
}

pub fn plan(host: &Host, options: &Options) -> Result<Plan> {
    let harness = options.harness.ok_or_else(|| {
        Error::usage("usage", "--harness is required.").hint("Give --harness claude or codex.")
    })?;
    let agent = agent(harness);
    let (tasks, read_mode) = choose_tasks(host, options)?;
    let arms = choose_arms(host, options.arms.as_deref(), options.arms_file.as_deref())?;
    let (client, client_build) = find_client(host, agent, options)?;
    let provider =
        || Upstream::parse(agent.provider_url(host, client[0].as_ref())?, agent.base_path());
    let upstream = match &options.upstream {
        Some(url) => Upstream::parse(url, agent.base_path())?,
        None => agent.check_routing(host).and_then(|()| provider())?,
    };
    let expect = |(name, arm): &(ArmName, Arm)| {
        let mut expected = arm.expected(name);
        for direct in arm.proxy.iter().flat_map(|proxy| &proxy.calls_directly) {
            expected.recorded_behind &= provider()?.host() != direct;
        }
        Ok(expected)
    };
    let expected: Vec<_> = arms.iter().map(expect).collect::<Result<_>>()?;
    check_arms(&expected, read_mode, options.upstream.is_some())?;
    let (model, effort) = choose_model(host, agent, options)?;
    let needs_node = tasks.iter().any(|task| task.own.is_none() && read_mode != ReadMode::Complete);
    let task_hash = |task: &Task| Ok((task.name.clone(), task.digest(0, read_mode)?));
    let provenance = Provenance {
        tool: Build::ours(&helper::program(host))?,
        client: client_build,
        node: needs_node.then(|| Build::asked(host, &tasks::node(host)?)).transpose()?,
        arms: identify(host, agent, &arms)?,
        tasks: tasks.iter().map(task_hash).collect::<Result<_>>()?,
        model: model.clone(),
        effort: effort.clone(),
        instructions: agent.leaked_instructions(host),
        os: format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
        upstream_host: upstream.host().to_owned(),
    };

    let reps = options.reps.unwrap_or(arms.len() as u32);
    let seed_offset = options.seed_offset.unwrap_or(0);
    let timeout_seconds = options.timeout_seconds.unwrap_or(DEFAULT_TIMEOUT);
    let is_diagnostic = reps == 1 || read_mode.is_diagnostic();
    let mut design = Design {
        harness,
        stage: if is_diagnostic { live::Stage::Diagnostic } else { live::Stage::Screen },
        synthetic: options.demo || options.upstream.is_some() || options.client_bin.is_some(),
        balanced: live::is_balanced(arms.len(), reps),
        read_mode,
        reps,
        seed_offset,
        timeout_seconds,
        options: Options {
            arms: Some(arms.iter().map(|(name, _)| name.clone()).collect()),
            tasks: Some(tasks.iter().map(|task| task.name.clone()).collect()),
            reps: Some(reps),
            seed_offset: Some(seed_offset),
            read_mode: Some(read_mode),
            model: Some(model),
            effort,
            timeout_seconds: Some(timeout_seconds),
            ..options.clone()
        },
        arms: expected,
        tasks,
        schedule: Vec::new(),
        cases: BTreeMap::new(),
        protocol: None,
    };
    (design.schedule, design.cases) = design.derive()?;
    Ok(Plan { design, provenance, agent, arms: arms.into_iter().collect(), client, upstream })
}

pub(super) fn without_repeats<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}

/// The control, and then the named arms or else each installed optimizer.
pub(super) fn choose_arms(
    host: &Host,
    named: Option<&[ArmName]>,
    file: Option<&Path>,
) -> Result<Vec<(ArmName, Arm)>> {
    let catalog = Catalog::load(file)?;
    let installed = OPTIMIZERS.iter().filter(|it| host.which(it.program()).is_some());
    let installed = installed.map(|it| ArmName::new(it.provider().to_string())).collect();
    let names = [CONTROL.into()].into_iter().chain(named.map_or(installed, <[_]>::to_vec));
    without_repeats(names).into_iter().map(|name| Ok((name.clone(), catalog.get(&name)?))).collect()
}

pub(super) fn identify(
    host: &Host,
    agent: &dyn Agent,
    arms: &[(ArmName, Arm)],
) -> Result<BTreeMap<ArmName, ArmBuild>> {
    let data = tempfile::tempdir()?;
    let build = |(name, arm): &(ArmName, Arm)| {
        let stage = Stage::new(host, agent, arm, data.path())?;
        Ok((name.clone(), ArmBuild::of(&stage, agent, name, arm)?))
    };
    arms.iter().map(build).collect()
}

pub(super) fn check_arms(arms: &[Expected], mode: ReadMode, has_own_upstream: bool) -> Result<()> {
    let compared = || arms.iter().filter(|arm| arm.label.name.as_str() != CONTROL);
    if mode == ReadMode::Mcp && (arms.len() < 2 || compared().any(|arm| arm.servers.is_empty())) {
        return Err(Error::usage(
            "bad-read-mode",
            "Read mode `mcp` is for arms with an MCP server.",
        )
        .hint("Name only such arms in --arms."));
    }
    match compared().find(|arm| has_own_upstream && arm.proxied && !arm.recorded_behind) {
        Some(Expected { label, .. }) => {
            let message = format!("The proxy of `{}` would call its own provider.", label.name);
            Err(Error::usage("bad-arm", message)
                .hint("Leave the arm out, or give its proxy an {upstream} that it uses."))
        }
        None => Ok(()),
    }
}

fn choose_tasks(host: &Host, options: &Options) -> Result<(Vec<Task>, ReadMode)> {
    let own = options.tasks_file.as_deref().map(|file| tasks::load(host, file)).transpose()?;
    let own = own.into_iter().flatten().map(|task| (task, &[ReadMode::Natural][..]));
    let built_in =
        tasks::built_in().map(|(name, modes)| (Task { name: name.into(), own: None }, modes));
    let known: Vec<_> = built_in.chain(own).collect();
    let find = |name: &TaskName| {
        known.iter().find(|(task, _)| task.name == *name).ok_or_else(|| {
            let names: Vec<_> = known.iter().map(|(task, _)| task.name.as_str()).collect();
            Error::usage("unknown-task", format!("There is no task `{name}`."))
                .hint(format!("Choose from {}, or add it with --tasks-file.", names.join(", ")))
        })
    };
    let default_mode = options.read_mode.unwrap_or(ReadMode::Complete);
    let chosen: Vec<_> = match &options.tasks {
        Some(names) => without_repeats(names).into_iter().map(find).collect::<Result<_>>()?,
        None if options.tasks_file.is_some() => {
            known.iter().filter(|it| it.0.own.is_some()).collect()
        }
        None => known.iter().filter(|(_, modes)| modes.contains(&default_mode)).collect(),
    };
    let (_, first_modes) = chosen.first().ok_or_else(|| {
        Error::usage("unknown-task", "There is no task to run.").hint("Add one to the tasks file.")
    })?;
    let mode = options.read_mode.unwrap_or(first_modes[0]);
    if let Some((task, modes)) = chosen.iter().find(|(_, modes)| !modes.contains(&mode)) {
        let message = format!("Read mode `{mode}` does not apply to the task `{}`.", task.name);
        return Err(Error::usage("bad-read-mode", message)
            .hint(format!("Run it in a campaign of its own, with --read-mode {}.", modes[0])));
    }
    Ok((chosen.into_iter().map(|(task, _)| task.clone()).collect(), mode))
}

fn find_client(host: &Host, agent: &dyn Agent, options: &Options) -> Result<(Vec<String>, Build)> {
    if options.demo {
        return Ok((helper::words(host, &["client"]), Build::ours(&helper::program(host))?));
    }
    let name =
        options.client_bin.as_ref().map_or(agent.program().into(), |it| it.to_string_lossy());
    let path = host.which(&name).ok_or_else(|| {
        Error::new(Exit::Unsupported, "program-missing", format!("`{name}` is not installed."))
            .hint("Install it, or try `token-harness benchmark-live run --demo`.")
    })?;
    Ok((vec![path.to_string_lossy().into_owned()], Build::asked(host, &path)?))
}

/// The user's configured effort goes only with their configured model.
fn choose_model(
    host: &Host,
    agent: &dyn Agent,
    options: &Options,
) -> Result<(String, Option<String>)> {
    if let Some(model) = &options.model {
        return Ok((model.clone(), options.effort.clone()));
    }
    let preferences = agent.inspect(&Reader::new(host)).preferences;
    let model = agent.usual_model(host, &preferences.model_ids).ok_or_else(|| {
        Error::usage("usage", "The configured model is unknown.").hint("Give --model.")
    })?;
    let effort = preferences.effort;
    let configured = effort.value.filter(|_| effort.layer != Layer::Default);
    Ok((model.clone(), options.effort.clone().or(configured)))
}
