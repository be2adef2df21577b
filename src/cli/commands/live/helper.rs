//! `live-helper`, which a running campaign calls.

use schemars::JsonSchema;
use serde::Serialize;

use crate::cli::screen::Screen;
use crate::cli::{Command, Output, Project, Render};
use crate::error::Result;
use crate::host::Host;
use crate::live::helper;

/// A part of a running benchmark-live campaign
#[derive(clap::Args)]
pub struct Helper {
    /// Its role, and that role's arguments
    #[arg(last = true, required = true)]
    role: Vec<String>,
}

/// The helper exits as the program that it stands for did, so it has no report.
#[derive(Serialize, JsonSchema)]
pub struct NoReport {}

impl Command for Helper {
    type Report = NoReport;
    const EXAMPLE: &'static str = "live-helper -- client --version";
    const PROJECT: Project = Project::Refused;

    fn run(self, host: &Host, _: Output) -> Result<NoReport> {
        std::process::exit(helper::play(host, &self.role)?)
    }
}

impl Render for NoReport {
    fn render(&self, _: &mut Screen) {}
}
