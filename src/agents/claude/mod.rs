//! Claude Code.

use std::path::PathBuf;

use projections::ids::Harness;

use super::Agent;
use crate::host::Host;

mod hooks;
mod usage;

pub struct Claude;

impl Agent for Claude {
    fn harness(&self) -> Harness {
        Harness::Claude
    }

    fn program(&self) -> &'static str {
        "claude"
    }

    fn config_dir(&self, host: &Host) -> PathBuf {
        host.path_var("CLAUDE_CONFIG_DIR").unwrap_or_else(|| host.home().join(".claude"))
    }
}
