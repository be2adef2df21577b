//! `sync`.

use crate::books::{Books, FullSync};
use crate::cli::screen::Screen;
use crate::cli::{Command, Output, Render};
use crate::error::Result;
use crate::host::Host;
use crate::import::{self, Imported};
use crate::wording::format::{count, number};

/// Import what is new, so that it outlives the agents' own logs
#[derive(clap::Args)]
pub struct Args {}

impl Command for Args {
    type Report = FullSync;
    const EXAMPLE: &'static str = "sync";
    const READ_ONLY: bool = true;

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
