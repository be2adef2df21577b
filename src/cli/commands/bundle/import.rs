//! `bundle import` and `bundle forget`.

use projections::ids::Origin;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Received, identity};
use crate::bundle::import::{Imported, import};
use crate::cli::screen::Screen;
use crate::cli::{Command, Output, Project, Render};
use crate::error::Result;
use crate::host::Host;
use crate::ledger::Ledger;
use crate::wording::format::{count, number};

/// Verify another machine's bundle and add its events to your reports
#[derive(clap::Args)]
pub struct Import {
    #[command(flatten)]
    bundle: Received,
}

impl Command for Import {
    type Report = Imported;
    const EXAMPLE: &'static str = "bundle import laptop.json";
    const PROJECT: Project = Project::Refused;

    fn run(self, host: &Host, _: Output) -> Result<Imported> {
        import(host, &self.bundle.file, self.bundle.key.as_deref())
    }
}

impl Render for Imported {
    fn render(&self, screen: &mut Screen) {
        screen.line(match (self.added_events, self.filled_bodies) {
            (0, 0) => "The bundle verifies, and the ledger already holds all of it.".to_owned(),
            (events, 0) => format!("Imported {}.", count(events, "event")),
            (events, bodies) => format!(
                "Imported {}, and filled in {} that had been withheld.",
                count(events, "event"),
                number(bodies)
            ),
        });
        identity(screen, &self.contents);
        screen.next("history --by machine");
    }
}

/// Leave an imported machine out of your reports again
#[derive(clap::Args)]
pub struct Forget {
    /// Its origin, or the start of it
    origin: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Forgotten {
    origin: Origin,
    /// False if it was left out already.
    changed: bool,
}

impl Command for Forget {
    type Report = Forgotten;
    const EXAMPLE: &'static str = "bundle forget 3f9a1c";
    const PROJECT: Project = Project::Refused;

    fn run(self, host: &Host, _: Output) -> Result<Forgotten> {
        let ledger = Ledger::open(host)?;
        let origin =
            ledger.origin_named(&self.origin, &ledger.machines()?.latest.into_keys().collect())?;
        Ok(Forgotten { changed: ledger.forget(&origin)?, origin })
    }
}

impl Render for Forgotten {
    fn render(&self, screen: &mut Screen) {
        screen.line(format!("Reports leave out machine {}. Its events stay in the ledger; importing it again brings it back.", self.origin));
        screen.next("history --by machine");
    }
}
