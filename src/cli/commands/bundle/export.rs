//! `bundle export`.

use std::path::PathBuf;

use projections::paired::BenchmarkId;
use schemars::JsonSchema;
use serde::Serialize;

use super::identity;
use crate::books::Books;
use crate::bundle::export::{Request, build};
use crate::bundle::verify::Contents;
use crate::cli::args::{OnlyArgs, PeriodArgs, new_file};
use crate::cli::screen::{Screen, Tone};
use crate::cli::{Command, Output, Project, Render};
use crate::error::Result;
use crate::host::Host;
use crate::sys::shell::shell_word;
use crate::wording::format::{count, number};

/// Write this machine's reports, with the events that they follow from
#[derive(clap::Args)]
pub struct Export {
    /// The file to write; packed with zstd if it ends in .zst
    #[arg(long, value_name = "FILE", value_parser = new_file())]
    out: PathBuf,
    #[command(flatten)]
    period: PeriodArgs,
    #[command(flatten)]
    only: OnlyArgs,
    /// Only this campaign or pair, with the usage of the time that it took
    #[arg(long, value_name = "ID", conflicts_with_all = ["since", "until", "harness", "provider"])]
    benchmark_id: Option<BenchmarkId>,
    /// Disclose the names of all projects, branches, files and tools in the ledger
    #[arg(long)]
    include_names: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Exported {
    path: String,
    bytes: u64,
    #[serde(flatten)]
    contents: Contents,
}

impl Command for Export {
    type Report = Exported;
    const EXAMPLE: &'static str = "bundle export --since 30d --out evidence.json";
    const READ_ONLY: bool = true;
    const PROJECT: Project = Project::Refused;

    fn run(self, host: &Host, _: Output) -> Result<Exported> {
        let ((period, zone), books) = (self.period.resolve(host)?, Books::open(host)?);
        books.import(&crate::import::progress())?;
        let request = Request {
            period,
            zone,
            harness: self.only.harness,
            provider: self.only.provider,
            benchmark: None,
            include_names: self.include_names,
        };
        let request = match &self.benchmark_id {
            Some(id) => request.of_benchmark(host, id)?,
            None => request,
        };
        let bundle = build(&books, &request)?;
        Ok(Exported {
            bytes: bundle.save(&self.out)?,
            path: self.out.display().to_string(),
            contents: bundle.contents(),
        })
    }
}

impl Render for Exported {
    fn render(&self, screen: &mut Screen) {
        let contents = &self.contents;
        screen.toned(
            Tone::Good,
            format!("Wrote {} ({}), covering this machine.", self.path, count(self.bytes, "byte")),
        );
        identity(screen, contents);
        screen.heading("It discloses");
        if let Some((first, last)) = contents.days {
            screen.line(format!("  Times, token counts, models, and request and session ids, {first} to {last} (whole UTC days)."));
        }
        let kinds: Vec<_> = contents
            .disclosed
            .iter()
            .map(|(kind, bodies)| format!("{kind} ({})", number(*bodies)))
            .collect();
        if !kinds.is_empty() {
            screen.line(format!("  The bodies of: {}.", kinds.join(", ")));
        }
        if contents.disclosed.iter().any(|(kind, _)| kind.starts_with("benchmark.")) {
            screen.line(
                "  Benchmark captures of any date, with their settings and allowance readings.",
            );
        }
        screen.line("  The time and kind of every other event, and the prices and limits used.");
        if contents.names {
            screen.toned(
                Tone::Warn,
                "  The paths and names of all projects, branches, files and tools in the ledger.",
            );
        } else {
            screen.line("  No path or name: those appear as salted ids.");
        }
        screen.note("  Never prompts, tool output, plans, task text, snapshots or credentials.");
        screen.next(format!("bundle verify {}", shell_word(self.path.as_ref())));
    }
}
