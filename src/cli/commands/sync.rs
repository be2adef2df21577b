//! `sync`, and `sync-later`, the hook that `plan --keep-history` installs.

use schemars::JsonSchema;
use serde::Serialize;

use crate::books::{Books, FullSync};
use crate::cli::screen::Screen;
use crate::cli::{Command, Output, Project, Render};
use crate::error::Result;
use crate::host::Host;
use crate::import::{self, Imported};
use crate::setup::proposals::keep_history;
use crate::wording::format::{count, number};

/// Import what is new, so that it outlives the agents' own logs
#[derive(clap::Args)]
pub struct Args {}

impl Command for Args {
    type Report = FullSync;
    const EXAMPLE: &'static str = "sync";
    const READ_ONLY: bool = true;
    const PROJECT: Project = Project::Refused;

    fn run(self, host: &Host, _: Output) -> Result<FullSync> {
        Books::open(host)?.sync(&import::progress())
    }
}

impl Render for FullSync {
    fn render(&self, screen: &mut Screen) {
        let line = |it: &Imported| {
            let unreadable = if it.unreadable > 0 {
                format!(", {} unreadable", number(it.unreadable as u64))
            } else {
                String::new()
            };
            format!(
                "{} from {}{unreadable}",
                count(it.new_records, "new record"),
                count(it.sources, "file")
            )
        };
        screen.heading("Imported");
        screen.fields([
            ("Agents' usage", line(&self.records.usage)),
            ("Optimizers' records", line(&self.records.reductions)),
            ("Tool calls", line(&self.tools)),
        ]);
        screen.next("history");
    }
}

/// Start `sync` in the background and return at once (a session-end hook)
#[derive(clap::Args)]
pub struct SyncLater {}

#[derive(Serialize, JsonSchema)]
pub struct SyncStarted {}

impl Command for SyncLater {
    type Report = SyncStarted;
    const EXAMPLE: &'static str = "sync-later";
    const HOOK: bool = true;
    const PROJECT: Project = Project::Refused;

    fn run(self, host: &Host, _: Output) -> Result<SyncStarted> {
        keep_history::start_sync(host).map(|()| SyncStarted {})
    }
}

impl Render for SyncStarted {
    fn render(&self, _: &mut Screen) {}
}
