//! Codex.

use std::path::PathBuf;

use projections::ids::Harness;

use super::Agent;
use crate::host::Host;

mod allowance;
pub mod app_server;
mod context;
mod hooks;
mod live;
mod recent;
mod rules;
mod shell;
mod steps;
mod usage;
mod workflow;

pub struct Codex;

impl Codex {
    fn config_file(&self, host: &Host) -> PathBuf {
        self.config_dir(host).join("config.toml")
    }
}

impl Agent for Codex {
    fn harness(&self) -> Harness {
        Harness::Codex
    }

    fn program(&self) -> &'static str {
        "codex"
    }

    fn api_key_variable(&self) -> &'static str {
        "CODEX_API_KEY"
    }

    fn config_dir(&self, host: &Host) -> PathBuf {
        host.path_var("CODEX_HOME").unwrap_or_else(|| host.home().join(".codex"))
    }
}
