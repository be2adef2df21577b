//! `benchmark`.

use chrono::TimeDelta;
use projections::paired::pair::{PairView, RunView, WindowUse};
use projections::paired::{BenchmarkId, Outcome, SessionUse, Variant};
use strum::VariantArray;

use crate::cli::screen::{Column, Screen, Tone};
use crate::cli::{Command, Output, Render};
use crate::error::Result;
use crate::host::Host;
use crate::paired::report::{self, PairReport};
use crate::wording;
use crate::wording::format::{NOT_MEASURED, count, duration, number, percent};

/// One pair of runs in detail
#[derive(clap::Args)]
pub struct Show {
    /// The pair
    #[arg(long, value_name = "ID")]
    benchmark_id: BenchmarkId,
}

impl Command for Show {
    type Report = PairReport;
    const EXAMPLE: &'static str = "benchmark --benchmark-id rtk-trial-m-1";
    const READ_ONLY: bool = true;

    fn run(self, host: &Host, _: Output) -> Result<PairReport> {
        report::pair(host, &self.benchmark_id)
    }
}

impl Render for PairReport {
    fn render(&self, screen: &mut Screen) {
        detail(screen, &self.pair);
        match &self.next {
            Some(next) => super::capture::next(screen, &next.step, &next.command),
            None => screen.next(super::matrix::command(self.pair.campaign.as_deref())),
        }
    }
}

pub fn outcome(outcome: Outcome) -> String {
    let result = if outcome.passed { "passed" } else { "failed" };
    match outcome.attempts {
        1 => result.to_owned(),
        attempts => format!("{result}; {} of {attempts} attempts failed", outcome.failed_attempts),
    }
}

fn window(it: WindowUse) -> Option<String> {
    let points = it.delta.map(|delta| format!("{} points", delta.points));
    points.or_else(|| Some(format!("{NOT_MEASURED}: {}", it.reason?.explanation())))
}

type Cell = fn(&RunView) -> Option<String>;

fn used(run: &RunView, figure: fn(&SessionUse) -> u64) -> Option<String> {
    run.usage.as_ref().map(figure).map(number)
}

/// A row that neither run has is left out, unless it is one of these.
const ALWAYS: [&str; 2] = ["Quality", "Local cost"];
const ROWS: [(&str, Cell); 16] = [
    ("Agent", |run| {
        Some(format!(
            "{} {}",
            run.harness,
            run.conditions.harness_version.as_deref().unwrap_or_default()
        ))
    }),
    ("Quality", |run| run.outcome.map(outcome)),
    ("Judged by", |run| Some(run.outcome?.basis.to_string().replace('-', " "))),
    ("Local cost", |run| used(run, |it| it.local_cost)),
    ("  Input", |run| used(run, |it| it.tokens.input)),
    ("  Cache read", |run| used(run, |it| it.tokens.cache_read)),
    ("  Cache write", |run| used(run, |it| it.tokens.cache_write)),
    ("  Output", |run| used(run, |it| it.tokens.output)),
    ("5-hour window", |run| window(run.allowance[0])),
    ("Weekly window", |run| window(run.allowance[1])),
    ("Agent's time", |run| Some(duration(TimeDelta::seconds(run.active_seconds?)))),
    ("Capture open", |run| Some(duration(run.finished_at? - run.started_at))),
    ("Model", |run| {
        let logged = run.usage.as_ref().and_then(|it| Some(it.last_model.as_ref()?.to_string()));
        logged.or_else(|| run.conditions.model.clone())
    }),
    ("Effort", |run| run.conditions.effort.clone()),
    ("Verbosity", |run| run.conditions.verbosity.clone()),
    ("Activation", |run| run.activation.map(|it| it.to_string())),
];

pub fn detail(screen: &mut Screen, pair: &PairView) {
    let tested = pair.candidate.map(|it| format!(", testing {}", it.title())).unwrap_or_default();
    screen.heading(format!("Pair {}: a {} task{tested}", pair.benchmark_id, pair.task));
    let runs = || Variant::VARIANTS.iter().map(|variant| (*variant, pair.run(*variant)));
    let rows = ROWS.iter().filter_map(|(label, cell)| {
        let cells: Vec<_> = runs().map(|(_, run)| run.and_then(cell)).collect();
        let is_key = ALWAYS.contains(label);
        let missing = |run: Option<&RunView>| match run.map(|run| run.finished_at) {
            _ if !is_key => "-",
            None => "not started",
            Some(None) => "running",
            Some(Some(_)) => NOT_MEASURED,
        };
        (is_key || cells.iter().any(Option::is_some)).then(|| {
            let cells = cells.into_iter().zip(runs());
            let cells = cells.map(|(cell, (_, run))| cell.unwrap_or(missing(run).to_owned()));
            [format!("  {label}")].into_iter().chain(cells).collect()
        })
    });
    screen.table(&[Column::Fixed(""), Column::Text("Baseline"), Column::Text("Optimized")], rows);
    screen.blank();
    for (variant, run) in runs() {
        for mark in run.iter().flat_map(|run| &run.marks) {
            screen.toned(Tone::Warn, format!("In the {variant} run, {}.", mark.explanation()));
        }
    }
    if pair.discarded > 0 {
        screen.toned(Tone::Warn, format!("Discarded: {}.", count(pair.discarded, "capture")));
    }
    if pair.verdict.is_some() {
        let change = pair.percent_saved.map(|saved| match saved {
            0.0 => " Local cost is the same.".to_owned(),
            ..0.0 => format!(" Local cost rose {}.", percent(-saved)),
            _ => format!(" Local cost fell {}.", percent(saved)),
        });
        screen.line(format!(
            "Verdict: {}.{}",
            wording::paired::verdict(pair),
            change.unwrap_or_default()
        ));
        screen.note("One pair proves nothing by itself. Local cost is an index, not money.");
    }
}
