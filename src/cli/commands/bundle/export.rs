//! `bundle` and its subcommands.

use std::path::PathBuf;

use projections::evidence::{Inputs, Reports};
use projections::ids::{Harness, Origin, Provider};
use projections::paired::BenchmarkId;
use schemars::JsonSchema;
use serde::Serialize;

use super::benchmark::sections;
use super::{history, savings};
use crate::books::Books;
use crate::bundle::export::{Request, build};
use crate::bundle::import::{Imported, import};
use crate::bundle::page::{self, DOES_NOT_PROVE, PROVES};
use crate::bundle::verify::{Contents, Flaw, verified, verify};
use crate::cli::args::{PeriodArgs, one_of, refuse_project};
use crate::cli::screen::{Screen, Tone};
use crate::cli::{Command, Output, Render};
use crate::error::{Exit, Result};
use crate::host::Host;
use crate::ledger::Ledger;
use crate::sys::files;
use crate::wording::format::{count, number};

/// Write this machine's reports, with the events that they follow from
#[derive(clap::Args)]
pub struct Export {
    /// The file to write; packed with zstd if it ends in .zst
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    period: PeriodArgs,
    /// Only this agent
    #[arg(long, value_parser = one_of::<Harness>(), ignore_case = true)]
    harness: Option<Harness>,
    /// Only this optimizer
    #[arg(long, value_parser = one_of::<Provider>(), ignore_case = true)]
    provider: Option<Provider>,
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

    fn run(self, host: &Host, _: Output) -> Result<Exported> {
        refuse_project(host, "A bundle")?;
        let ((period, zone), books) = (self.period.resolve(host)?, Books::open(host)?);
        books.import(&crate::import::progress())?;
        let request = Request {
            period,
            zone,
            harness: self.harness,
            provider: self.provider,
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

fn identity(screen: &mut Screen, contents: &Contents) {
    if contents.sample {
        screen.toned(Tone::Warn, "It was made with --demo, from a made-up sample.");
    }
    screen.fields([
        ("Machine", contents.origin.to_string()),
        ("Key", contents.fingerprint.clone()),
        ("Exported", contents.created_at.format("%Y-%m-%d %H:%M UTC").to_string()),
        (
            "Events",
            format!(
                "{}, of which {} are headers only",
                number(contents.events),
                number(contents.withheld)
            ),
        ),
    ]);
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
        screen.next(format!("bundle verify {}", self.path));
    }
}

#[derive(clap::Args)]
struct Received {
    file: PathBuf,
    /// The fingerprint that the signer's key must have
    #[arg(long, value_name = "FINGERPRINT")]
    key: Option<String>,
}

/// Check a bundle and recompute its reports, with no ledger or network
#[derive(clap::Args)]
pub struct Verify {
    #[command(flatten)]
    bundle: Received,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Verdict {
    path: String,
    valid: bool,
    /// Whether `--key` named the signer.
    key_checked: bool,
    flaw: Option<Flaw>,
    contents: Option<Contents>,
    proves: &'static str,
    does_not_prove: &'static str,
}

impl Command for Verify {
    type Report = Verdict;
    const EXAMPLE: &'static str = "bundle verify evidence.json";

    fn run(self, host: &Host, _: Output) -> Result<Verdict> {
        let Received { file, key } = self.bundle;
        let outcome = verify(&file, key.as_deref())?;
        if let Err(flaw) = &outcome {
            host.report(*flaw.clone().into_error(&file).diagnostic);
        }
        Ok(Verdict {
            path: file.display().to_string(),
            valid: outcome.is_ok(),
            key_checked: key.is_some(),
            contents: outcome.as_ref().ok().map(|bundle| bundle.contents()),
            flaw: outcome.err(),
            proves: PROVES,
            does_not_prove: DOES_NOT_PROVE,
        })
    }
}

impl Render for Verdict {
    fn render(&self, screen: &mut Screen) {
        let Some(contents) = &self.contents else { return };
        screen.toned(Tone::Good, "The bundle verifies: schema, chain, reports and signature.");
        identity(screen, contents);
        screen.blank();
        screen.line(format!("This shows that {}.", self.proves));
        screen.line(format!("It does not show {}.", self.does_not_prove));
        if !self.key_checked {
            screen.note(
                "Get the fingerprint from the sender by another route, and pass it as --key.",
            );
        }
        screen.next(format!("bundle show {}", self.path));
    }

    fn exit(&self) -> Exit {
        if self.valid { Exit::Ok } else { Exit::Problems }
    }
}

/// Verify a bundle and print its reports
#[derive(clap::Args)]
pub struct Show {
    #[command(flatten)]
    bundle: Received,
    /// Write one self-contained page instead, to PAGE or else to stdout
    #[arg(long, value_name = "PAGE", num_args = 0..=1)]
    html: Option<Option<PathBuf>>,
}

#[derive(Serialize, JsonSchema)]
pub struct Shown {
    contents: Contents,
    inputs: Inputs,
    reports: Reports,
    /// The file that `--html` wrote.
    page: Option<String>,
    /// The page, when `--html` names no file.
    html: Option<String>,
}

impl Command for Show {
    type Report = Shown;
    const EXAMPLE: &'static str = "bundle show evidence.json --html evidence.html";

    fn run(self, _: &Host, _: Output) -> Result<Shown> {
        let bundle = verified(&self.bundle.file, self.bundle.key.as_deref())?;
        let mut html = self.html.is_some().then(|| page::html(&bundle));
        let page = self.html.flatten();
        if let Some(page) = &page {
            files::write_atomic(page, html.take().unwrap_or_default().as_bytes())?;
        }
        let (contents, page) = (bundle.contents(), page.map(|page| page.display().to_string()));
        Ok(Shown {
            contents,
            inputs: bundle.statement.inputs,
            reports: bundle.statement.reports,
            page,
            html,
        })
    }
}

impl Render for Shown {
    fn render(&self, screen: &mut Screen) {
        match (&self.page, &self.html) {
            (Some(page), _) => {
                screen.line(format!("The bundle verifies. Wrote its reports to {page}."))
            }
            (_, Some(html)) => screen.raw(html),
            _ => {
                screen.toned(Tone::Good, "The bundle verifies.");
                identity(screen, &self.contents);
                savings::render(
                    screen,
                    &self.reports.savings,
                    self.inputs.timezone,
                    "all projects",
                );
                let paired = &self.reports.paired;
                paired.campaigns.iter().for_each(|campaign| sections::campaign(screen, campaign));
                sections::effects(screen, &paired.effects);
                super::live::report::results(screen, &self.reports.live);
                history::table(screen, &self.reports.history_by_model);
                history::table(screen, &self.reports.history_by_project);
                history::render(screen, &self.reports.history);
            }
        }
    }
}

/// Verify another machine's bundle and add its events to your reports
#[derive(clap::Args)]
pub struct Import {
    #[command(flatten)]
    bundle: Received,
}

impl Command for Import {
    type Report = Imported;
    const EXAMPLE: &'static str = "bundle import laptop.json";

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
