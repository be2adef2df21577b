//! The `log` subcommands that print events.

use std::io::{BufWriter, Write};

use projections::ids::{Origin, Seq};
use schemars::JsonSchema;
use serde::Serialize;

use crate::cli::args::PeriodArgs;
use crate::cli::screen::{Column, Screen, Tone};
use crate::cli::{Command, Output, Project, Render};
use crate::error::{Diagnostic, Error, Result};
use crate::host::Host;
use crate::ledger::Ledger;
use crate::ledger::listing::{Listing, Search, Shown};
use crate::wording::format::number;

#[derive(clap::Args)]
struct Chain {
    /// Another machine's chain instead of this one's
    #[arg(long, value_name = "ORIGIN")]
    machine: Option<String>,
}

impl Chain {
    fn origin(&self, ledger: &Ledger) -> Result<Origin> {
        let known =
            ledger.machines()?.latest.into_keys().chain([ledger.origin().clone()]).collect();
        ledger.origin_named(self.machine.as_deref().unwrap_or("local"), &known)
    }
}

/// Browse, verify and export the ledger's events
#[derive(clap::Args)]
pub struct List {
    /// Only this kind, such as `usage` or `usage.imported`; may be repeated
    #[arg(long, value_delimiter = ',')]
    kind: Vec<String>,
    /// Only events that hold this text
    #[arg(long, alias = "grep", alias = "search")]
    text: Option<String>,
    #[command(flatten)]
    period: PeriodArgs,
    /// How many of the latest matches to list
    #[arg(long, short = 'n', default_value_t = 30, value_name = "N")]
    limit: u32,
    /// Only events before this one
    #[arg(long, value_name = "SEQ")]
    before: Option<Seq>,
    #[command(flatten)]
    chain: Chain,
}

#[derive(Serialize, JsonSchema)]
pub struct Page {
    #[serde(flatten)]
    listing: Listing,
    #[serde(skip)]
    zone: chrono_tz::Tz,
}

impl Command for List {
    type Report = Page;
    const EXAMPLE: &'static str = "log --kind usage --since 7d";
    const READ_ONLY: bool = true;
    const PROJECT: Project = Project::Refused;

    fn run(self, host: &Host, _: Output) -> Result<Page> {
        let ((period, zone), ledger) = (self.period.resolve(host)?, Ledger::open(host)?);
        let origin = Some(self.chain.origin(&ledger)?);
        let search = Search {
            kinds: self.kind,
            period,
            text: self.text,
            subject: None,
            origin,
            before: self.before,
            limit: self.limit,
        };
        Ok(Page { listing: ledger.search(&search)?, zone })
    }
}

impl Render for Page {
    fn render(&self, screen: &mut Screen) {
        let events = &self.listing.events;
        let (Some(first), Some(last)) = (events.first(), events.last()) else {
            screen.line(format!(
                "No events match in {}.",
                screen.host.tilde(Ledger::path_for(&screen.host))
            ));
            return screen.next("sync");
        };
        let rows = events.iter().map(|event| {
            let at = event.header.at.with_timezone(&self.zone).format("%Y-%m-%d %H:%M");
            vec![
                event.header.seq.to_string(),
                at.to_string(),
                event.header.kind.clone(),
                event.summary.clone(),
            ]
        });
        screen.table(
            &[
                Column::Figure("Seq"),
                Column::Fixed("Appended"),
                Column::Fixed("Kind"),
                Column::Text("What"),
            ],
            rows,
        );
        if self.listing.more {
            screen.note(format!("Earlier events match too: add --before {}.", first.header.seq));
        }
        screen.next(format!("log show {}", last.header.seq));
    }
}

/// Print one event in full
#[derive(clap::Args)]
pub struct Show {
    /// Its number, as `log` lists it
    seq: Seq,
    #[command(flatten)]
    chain: Chain,
}

impl Command for Show {
    type Report = Shown;
    const EXAMPLE: &'static str = "log show 1";
    const READ_ONLY: bool = true;
    const PROJECT: Project = Project::Refused;

    fn run(self, host: &Host, _: Output) -> Result<Shown> {
        let ledger = Ledger::open(host)?;
        ledger.show(&self.chain.origin(&ledger)?, self.seq)
    }
}

impl Render for Shown {
    fn render(&self, screen: &mut Screen) {
        let header = &self.event.header;
        screen.heading(format!("Event {}: {}", header.seq, self.event.summary));
        let privacy =
            self.event.privacy.map(|it| format!(", {it:?}").to_lowercase()).unwrap_or_default();
        screen.fields([
            ("Kind", format!("{}, version {}{privacy}", header.kind, header.version)),
            ("Appended", projections::ids::time_text(header.at)),
            ("Machine", header.origin.to_string()),
            ("Hash", header.hash.to_string()),
            ("Body hash", header.body_hash.to_string()),
        ]);
        screen.blank();
        screen.verbatim(
            Tone::Plain,
            self.body.as_ref().map_or("The body was withheld.", |body| body.get()),
        );
    }
}

/// Print every event as JSON Lines, private ones too
#[derive(clap::Args)]
pub struct Export {}

/// The events go to stdout as they are read, so there is no report.
#[derive(Serialize, JsonSchema)]
pub struct Streamed;

impl Command for Export {
    type Report = Streamed;
    const EXAMPLE: &'static str = "log export > events.jsonl";
    const READ_ONLY: bool = true;
    const PROJECT: Project = Project::Refused;

    fn run(self, host: &Host, output: Output) -> Result<Streamed> {
        if output.json {
            let error = Error::usage("usage", "`log export` prints JSON Lines, not one document.");
            return Err(error.hint("Leave out --json, or use `token-harness log --json`."));
        }
        let mut stdout = BufWriter::new(std::io::stdout().lock());
        let damaged = Ledger::open(host)?.export(|event| {
            serde_json::to_writer(&mut stdout, &event)?;
            Ok(writeln!(stdout)?)
        })?;
        stdout.flush()?;
        if damaged > 0 {
            let warning = Diagnostic::warning(
                "ledger-damaged",
                format!("Damaged events: {}.", number(damaged)),
            );
            host.report(warning.hint("Run `token-harness log verify`."));
        }
        Ok(Streamed)
    }
}

impl Render for Streamed {
    fn render(&self, _: &mut Screen) {}
}
