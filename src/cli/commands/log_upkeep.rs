//! The `log` subcommands that check and repair the ledger.

use std::path::PathBuf;

use projections::ids::Origin;
use schemars::JsonSchema;
use serde::Serialize;

use crate::books::Books;
use crate::cli::screen::{Screen, Tone};
use crate::cli::{Command, Output, Project, Render};
use crate::error::{Exit, Result};
use crate::host::Host;
use crate::ledger::Ledger;
use crate::ledger::checkpoint::Checkpoint;
use crate::ledger::recover::{self, Recovery};
use crate::ledger::verify::Verification;
use crate::wording::format::count;

/// Check every hash, from the first event on
#[derive(clap::Args)]
pub struct Verify {
    /// Also check that the chain still passes through this saved checkpoint
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
}

impl Command for Verify {
    type Report = Verification;
    const EXAMPLE: &'static str = "log verify --checkpoint checkpoint.json";
    const READ_ONLY: bool = true;
    const PROJECT: Project = Project::Refused;

    fn run(self, host: &Host, _: Output) -> Result<Verification> {
        let checkpoint = self.checkpoint.as_deref().map(Checkpoint::load).transpose()?;
        let mut found = recover::verification(host)?;
        if let Some(checkpoint) = checkpoint.filter(|_| found.problem.is_none()) {
            Ledger::open(host)?.check_against(&checkpoint, &mut found)?;
        }
        Ok(found)
    }
}

impl Render for Verification {
    fn render(&self, screen: &mut Screen) {
        let events = count(self.events, "event");
        if self.problem.is_some() {
            let place =
                self.first_bad_seq.map(|seq| format!(" at event {seq}")).unwrap_or_default();
            return screen.toned(Tone::Bad, format!("Verification failed{place}, after {events}."));
        }
        screen.toned(
            Tone::Good,
            format!("The ledger is intact: {events} and {}.", count(self.blobs, "blob")),
        );
        let mut fields = vec![("Machine", self.origin.to_string())];
        fields.extend(self.head.map(|head| ("Head", head.to_string())));
        fields.extend(
            (self.foreign_events > 0)
                .then(|| ("Others", count(self.foreign_events, "event") + " of other machines")),
        );
        screen.fields(fields);
        match self.checkpoint_seq {
            Some(seq) => screen.line(format!(
                "The checkpoint matches: nothing up to event {seq} was cut or rewritten."
            )),
            None => {
                screen.note("A chain cannot reveal a cut tail, or a full rewrite by its owner. A checkpoint kept elsewhere can.");
                screen.next("log checkpoint");
            }
        }
    }

    fn exit(&self) -> Exit {
        if self.problem.is_some() { Exit::Problems } else { Exit::Ok }
    }
}

/// Drop the caches and fold them again from the events
#[derive(clap::Args)]
pub struct Rebuild {}

#[derive(Serialize, JsonSchema)]
pub struct Rebuilt {
    events: u64,
}

impl Command for Rebuild {
    type Report = Rebuilt;
    const EXAMPLE: &'static str = "log rebuild";
    const READ_ONLY: bool = true;
    const PROJECT: Project = Project::Refused;

    fn run(self, host: &Host, _: Output) -> Result<Rebuilt> {
        let books = Books::open(host)?;
        books.rebuild()?;
        Ok(Rebuilt { events: books.ledger.head(books.ledger.origin())?.seq })
    }
}

impl Render for Rebuilt {
    fn render(&self, screen: &mut Screen) {
        screen.line(format!("Rebuilt the caches from {}.", count(self.events, "event")));
    }
}

/// Set a damaged ledger aside and continue from its last sound event
#[derive(clap::Args)]
pub struct Recover {
    /// Approve the change; without this, it is only shown
    #[arg(long)]
    yes: bool,
}

impl Command for Recover {
    type Report = Recovery;
    const EXAMPLE: &'static str = "log recover --yes";
    const PROJECT: Project = Project::Refused;

    fn run(self, host: &Host, _: Output) -> Result<Recovery> {
        recover::recover(host, self.yes)
    }
}

impl Render for Recovery {
    fn render(&self, screen: &mut Screen) {
        let Some(problem) = &self.problem else {
            return screen.line("The ledger is intact. There is nothing to recover.");
        };
        let (kept, left) = (
            count(self.kept_events, "verified event"),
            self.left_events.map_or("the rest".to_owned(), |it| count(it, "event")),
        );
        screen.line(problem);
        match &self.damaged_copy {
            Some(copy) => {
                screen.line(format!("The ledger now continues from {kept}. The damaged file, with {left} more, is kept as {}.", screen.host.tilde(copy)));
                screen.next("sync");
            }
            None => {
                screen.line(format!("Recovery keeps the damaged file and starts a new one from {kept}, leaving {left} behind. Usage that is still in the agents' logs is imported again."));
                screen.next("log recover --yes");
            }
        }
    }

    fn exit(&self) -> Exit {
        if self.problem.is_some() && self.damaged_copy.is_none() {
            Exit::NeedsApproval
        } else {
            Exit::Ok
        }
    }
}

/// Print a signed note of where the chain ends, to keep elsewhere
#[derive(clap::Args)]
pub struct Sign {}

impl Command for Sign {
    type Report = Checkpoint;
    const EXAMPLE: &'static str = "log checkpoint > checkpoint.json";
    const READ_ONLY: bool = true;
    const PROJECT: Project = Project::Refused;

    fn run(self, host: &Host, _: Output) -> Result<Checkpoint> {
        Ledger::open(host)?.checkpoint()
    }
}

impl Render for Checkpoint {
    fn render(&self, screen: &mut Screen) {
        screen.raw(serde_json::to_string(self).unwrap_or_default() + "\n");
    }
}

/// Give a copied state directory a chain and key of its own
#[derive(clap::Args)]
pub struct NewOrigin {
    /// Approve the change; without this, it is only shown
    #[arg(long)]
    yes: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Renamed {
    previous: Origin,
    /// Null until it is approved.
    origin: Option<Origin>,
}

impl Command for NewOrigin {
    type Report = Renamed;
    const EXAMPLE: &'static str = "log new-origin --yes";
    const PROJECT: Project = Project::Refused;

    fn run(self, host: &Host, _: Output) -> Result<Renamed> {
        let ledger = Ledger::open(host)?;
        let previous = ledger.origin().clone();
        let renamed = self.yes.then(|| ledger.take_new_origin()).transpose()?;
        Ok(Renamed { previous, origin: renamed.map(|ledger| ledger.origin().clone()) })
    }
}

impl Render for Renamed {
    fn render(&self, screen: &mut Screen) {
        let previous = &self.previous;
        match &self.origin {
            Some(origin) => screen.line(format!("This ledger is now machine {origin}. Reports still cover {previous}.")),
            None => screen.line(format!(
                "This starts a new chain. The events of {previous} stay in usage and savings as another machine's, but no longer \
                 count here for undo, ownership, campaigns or task evidence."
            )),
        }
        screen.next(if self.origin.is_some() { "sync" } else { "log new-origin --yes" });
    }

    fn exit(&self) -> Exit {
        if self.origin.is_some() { Exit::Ok } else { Exit::NeedsApproval }
    }
}
