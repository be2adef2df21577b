//! The environment in which an arm's programs run.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use super::arms::{Arm, Blanks, Variables};
use super::helper;
use crate::agents::Agent;
use crate::error::{Error, Result};
use crate::host::Host;

/// The user's own settings for these must not reach any arm.
const OPTIMIZER_VARIABLES: [&str; 6] =
    ["RTK_", "HARNESSTRIM_", "HEADROOM_", "TOKEN_OPTIMIZER_", "MCPTOON_", "OPENAI_BASE_URL"];

pub(super) struct Stage {
    /// With the arm's variables and `PATH`.
    pub host: Host,
    pub blanks: Blanks,
    /// What the arm sets.
    pub variables: Variables,
}

impl Stage {
    /// `data` is where the arm's programs may keep their state.
    pub fn new(host: &Host, agent: &dyn Agent, arm: &Arm, data: &Path) -> Result<Self> {
        let blanks = (Blanks::default().with("{harness}", agent.harness()))
            .with("{guarded}", agent.guarded_tools())
            .with("{self}", helper::program(host).display())
            .with("{data}", data.display());
        let mut variables = blanks.variables(&arm.env);
        let usual = std::env::split_paths(host.var("PATH").unwrap_or_default());
        let path = std::env::join_paths(arm.path.iter().cloned().chain(usual))
            .map_err(|cause| Error::usage("bad-arm", format!("An arm's `path`: {cause}.")))?;
        variables.entry("PATH".to_owned()).or_insert(path.to_string_lossy().into_owned());
        // Codex would send loopback traffic to the user's HTTP proxy too.
        let exempt = host.var("NO_PROXY").or(host.var("no_proxy")).unwrap_or("localhost".as_ref());
        let exempt = format!("127.0.0.1,{}", exempt.to_string_lossy());
        variables.extend(["NO_PROXY", "no_proxy"].map(|name| (name.to_owned(), exempt.clone())));

        let leaks = |name: &str| OPTIMIZER_VARIABLES.iter().any(|start| name.starts_with(start));
        let set = variables.iter().map(|(name, value)| (name.into(), OsString::from(value)));
        Ok(Self { host: host.with_variables(|name| !leaks(name), set), blanks, variables })
    }
}

/// A command from words whose blanks are filled.
pub(super) fn command(host: &Host, words: &[String]) -> Command {
    let mut command = host.command(host.which(&words[0]).unwrap_or(words[0].clone().into()));
    command.args(&words[1..]);
    command
}
