//! The start-up ritual: is this checkout ready for work?

use projections::work::check::{Cause, CheckStatus, Standing};
use schemars::JsonSchema;
use serde::Serialize;

use super::sessions::brief::brief;
use super::tasks::view::changed_files;
use super::text::{refuse, some_of, t};
use super::{Workspace, checks, git};
use crate::error::{Exit, Result};

mod app;

#[derive(Debug, Clone, Copy, Default)]
pub struct Request {
    pub start: bool,
    pub stop: bool,
    pub test: bool,
    pub approved: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Health {
    Pass,
    Warn,
    Fail,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Probe {
    pub name: &'static str,
    pub status: Health,
    pub detail: String,
}

impl Probe {
    fn new(name: &'static str, status: Health, detail: String) -> Self {
        Self { name, status, detail }
    }
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Up {
    pub probes: Vec<Probe>,
    /// The app that `--start` launched, while it runs.
    pub pid: Option<u32>,
    pub test: Option<CheckStatus>,
    pub brief: String,
}

impl Up {
    pub fn exit(&self) -> Exit {
        let cause = self.test.as_ref().and_then(|test| test.evidence.as_ref()?.cause);
        let tests_fail = self.test.as_ref().is_some_and(|test| test.result != Standing::Pass);
        if cause == Some(Cause::NotApproved) {
            Exit::NeedsApproval
        } else if tests_fail || self.probes.iter().any(|probe| probe.status == Health::Fail) {
            Exit::Problems
        } else {
            Exit::Ok
        }
    }
}

pub fn up(workspace: &Workspace, request: Request) -> Result<Up> {
    if request.stop {
        return Ok(Up { probes: vec![app::stop(workspace)?], ..Up::default() });
    }
    workspace.require_settings()?;
    let commands = &workspace.config.commands;
    let unset = |name: &str| refuse!(Usage, "command-unset", name = name);
    let start =
        request.start.then(|| commands.named("start").ok_or_else(|| unset("start"))).transpose()?;
    let quick = || commands.named("quick").or(commands.named("test")).ok_or_else(|| unset("test"));
    let test = request.test.then(quick).transpose()?;

    let mut probes = checkout_probes(workspace)?;
    probes.extend(toolchain_probes(workspace));
    probes.extend(workspace.config.app.database_port.map(app::database));
    probes.extend(start.map(|it| app::start(workspace, &it, request.approved)).transpose()?);
    probes.extend(app::health(workspace, request.start)?);
    let test =
        test.map(|check| checks::run_alone(workspace, &check, request.approved)).transpose()?;
    Ok(Up { probes, pid: app::running(workspace)?, test, brief: brief(workspace)? })
}

fn checkout_probes(workspace: &Workspace) -> Result<Vec<Probe>> {
    let Some(checkout) = workspace.checkout() else {
        return Ok(vec![Probe::new("branch", Health::Warn, t!("up-no-git"))]);
    };
    let (status, branch) = match git::branch(&workspace.host, &checkout) {
        Some(name) if workspace.config.guard.protects(&name) => {
            (Health::Warn, t!("up-protected", name = name))
        }
        Some(name) => (Health::Pass, name),
        None => (Health::Warn, t!("up-detached")),
    };
    let changes = match changed_files(workspace, None)? {
        paths if paths.is_empty() => Probe::new("changes", Health::Pass, t!("up-clean")),
        paths => Probe::new("changes", Health::Warn, t!("up-dirty", paths = some_of(paths))),
    };
    Ok(vec![Probe::new("branch", status, branch), changes])
}

fn toolchain_probes(workspace: &Workspace) -> Vec<Probe> {
    let app = &workspace.config.app;
    let tool = |name: &String| match workspace.host.which(name) {
        Some(_) => Probe::new("toolchain", Health::Pass, name.clone()),
        None => Probe::new("toolchain", Health::Fail, t!("up-no-tool", name = name)),
    };
    let virtualenv = |dir: &String| {
        if workspace.root.join(dir).join("pyvenv.cfg").exists() {
            return Probe::new("virtualenv", Health::Pass, dir.clone());
        }
        Probe::new("virtualenv", Health::Fail, t!("up-no-virtualenv", dir = dir))
    };
    app.tools.iter().map(tool).chain(app.virtualenv.iter().map(virtualenv)).collect()
}
