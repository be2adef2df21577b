//! Claude Code.

use std::path::{Path, PathBuf};

use projections::ids::Harness;

use super::Agent;
use crate::host::Host;

mod allowance;
mod cclimits;
mod context;
mod hooks;
mod instructions;
mod live;
mod mcp;
mod shell;
pub mod status_input;
mod steps;
mod usage;
mod workflow;

pub struct Claude;

/// Claude Code cuts the name of a project's folder here, and adds a hash.
const SLUG_LIMIT: usize = 200;

/// The name of the folder that Claude Code keeps for `dir`, without any hash.
fn slug(dir: &Path) -> String {
    let name = dir.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    name[..name.len().min(SLUG_LIMIT)].to_owned()
}

impl Claude {
    /// `.claude.json`, which moves into the config directory when that is given.
    fn state_file(&self, host: &Host) -> PathBuf {
        let dir = host.path_var("CLAUDE_CONFIG_DIR").unwrap_or_else(|| host.home().to_owned());
        dir.join(".claude.json")
    }

    /// The folder with the transcripts and memory of sessions that started in `dir`.
    pub(crate) fn project_state_dir(&self, host: &Host, dir: &Path) -> Option<PathBuf> {
        let projects = self.config_dir(host).join("projects");
        let slug = slug(dir);
        if slug.len() < SLUG_LIMIT {
            return Some(projects.join(slug));
        }
        let mut folders = projects.read_dir().ok()?.flatten();
        let found = folders.find(|it| it.file_name().to_string_lossy().starts_with(&slug));
        found.map(|folder| folder.path())
    }
}

impl Agent for Claude {
    fn harness(&self) -> Harness {
        Harness::Claude
    }

    fn program(&self) -> &'static str {
        "claude"
    }

    fn api_key_variable(&self) -> &'static str {
        "ANTHROPIC_API_KEY"
    }

    fn config_dir(&self, host: &Host) -> PathBuf {
        host.path_var("CLAUDE_CONFIG_DIR").unwrap_or_else(|| host.home().join(".claude"))
    }
}
