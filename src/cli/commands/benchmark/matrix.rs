//! `benchmark-matrix`.

use projections::demand::TaskClass;
use projections::ids::Harness;
use projections::paired::pair::{PairView, RunView};
use projections::paired::{BenchmarkId, Candidate};
use schemars::JsonSchema;
use serde::Serialize;

use super::{candidates, capture, sections};
use crate::cli::args::one_of;
use crate::cli::screen::{Column, Screen, Tone};
use crate::cli::{Command, Output, Project, Render};
use crate::error::Result;
use crate::host::Host;
use crate::paired::first_campaign;
use crate::paired::report::{self, CampaignReport, Matrix, Only};
use crate::wording;
use crate::wording::format::compact;

/// A campaign with its verdict and its next step, or else all pairs
#[derive(clap::Args)]
pub struct Show {
    /// One campaign. A new id, with --candidate and --harness, shows how to begin it
    #[arg(long, value_name = "ID")]
    benchmark_id: Option<BenchmarkId>,
    /// The tool that is tested
    #[arg(long, value_parser = one_of::<Candidate>(), ignore_case = true)]
    candidate: Option<Candidate>,
    /// The agent
    #[arg(long, value_parser = one_of::<Harness>(), ignore_case = true)]
    harness: Option<Harness>,
    /// Only pairs of this class
    #[arg(long, value_name = "CLASS", conflicts_with = "benchmark_id")]
    #[arg(value_parser = one_of::<TaskClass>(), ignore_case = true)]
    task: Option<TaskClass>,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Shown {
    Campaign(Box<CampaignReport>),
    All(Matrix),
}

impl Command for Show {
    type Report = Shown;
    const EXAMPLE: &'static str =
        "benchmark-matrix --benchmark-id rtk-trial --candidate rtk --harness claude";
    const READ_ONLY: bool = true;
    const PROJECT: Project = Project::FILTER;

    fn run(self, host: &Host, _: Output) -> Result<Shown> {
        let Self { benchmark_id, candidate, harness, task } = self;
        Ok(match benchmark_id {
            Some(id) => Shown::Campaign(report::campaign(host, &id, candidate, harness)?.into()),
            None => Shown::All(report::matrix(host, Only { harness, task, candidate })?),
        })
    }
}

/// The command that shows one campaign, or all pairs.
pub fn command(campaign: Option<&str>) -> String {
    campaign
        .map_or("benchmark-matrix".to_owned(), |id| format!("benchmark-matrix --benchmark-id {id}"))
}

impl Render for Shown {
    fn render(&self, screen: &mut Screen) {
        match self {
            Self::Campaign(report) => one(screen, report),
            Self::All(matrix) => all(screen, matrix),
        }
    }
}

fn one(screen: &mut Screen, report: &CampaignReport) {
    let campaign = &report.campaign;
    sections::campaign(screen, campaign);
    if let Some(gates) = campaign.gates.as_ref().filter(|_| screen.verbose) {
        candidates::gate_table(screen, gates);
    }
    pairs(screen, &campaign.pairs);
    match (&report.waiting_for, campaign.next.as_ref().zip(report.next_command.as_ref())) {
        (Some(open), _) => {
            screen.blank();
            let id = &open.step.benchmark_id;
            screen.toned(Tone::Warn, format!("First finish or discard the open capture of {id}."));
            capture::next(screen, &open.step, &open.command);
        }
        (None, Some((step, command))) => {
            capture::instruct(screen, step);
            sections::guide(screen, report.guide.as_ref());
            capture::next(screen, step, command);
        }
        (None, None) => {
            screen.next(format!(
                "bundle export --benchmark-id {0} --out {0}.json",
                campaign.benchmark_id
            ));
        }
    }
}

fn all(screen: &mut Screen, matrix: &Matrix) {
    crate::cli::commands::live::report::results(screen, &matrix.live);
    screen.blank();
    if matrix.pairs.is_empty() {
        screen.line("No pair has been captured. A campaign runs the same tasks with and without a tool, and tells you whether it helps.");
        return screen.next(first_campaign(&screen.host, None, None));
    }
    pairs(screen, &matrix.pairs);
    sections::campaigns(screen, &matrix.campaigns);
    sections::effects(screen, &matrix.effects);
    match &matrix.next {
        Some(next) => capture::next(screen, &next.step, &next.command),
        None => screen.next("savings"),
    }
}

fn pairs(screen: &mut Screen, pairs: &[PairView]) {
    if pairs.is_empty() {
        return;
    }
    let cost = |run: &Option<RunView>| match run.as_ref().map(|run| (run.outcome, &run.usage)) {
        None => "-".to_owned(),
        Some((None, _)) => "running".to_owned(),
        Some((Some(outcome), _)) if !outcome.passed => "failed".to_owned(),
        Some((_, usage)) => {
            usage.as_ref().map_or("unknown".to_owned(), |it| compact(it.local_cost))
        }
    };
    let row = |pair: &PairView| {
        let marks = pair.baseline.iter().chain(&pair.optimized).flat_map(|run| &run.marks);
        let mut notes: Vec<_> = marks.map(ToString::to_string).collect();
        notes.dedup();
        notes.extend((pair.discarded > 0).then(|| format!("{} discarded", pair.discarded)));
        notes.insert(0, wording::paired::verdict(pair));
        vec![
            pair.benchmark_id.clone(),
            cost(&pair.baseline),
            cost(&pair.optimized),
            notes.join("; "),
        ]
    };
    let columns = [
        Column::Fixed("Pair"),
        Column::Figure("Baseline"),
        Column::Figure("Optimized"),
        Column::Text("Verdict"),
    ];
    screen.blank();
    screen.table(&columns, pairs.iter().map(row));
    screen.note("Figures are local cost: tokens weighted by price, as uncached input tokens.");
}
