//! `schedule`.

use std::path::PathBuf;

use projections::demand::TaskClass;
use projections::ids::Harness;
use projections::schedule::Decision;
use projections::schedule::capacity::{Capacity, LEAST_PASSED};
use projections::schedule::workload::Workload;

use super::budget::AllowanceArgs;
use crate::cli::args::one_of;
use crate::cli::screen::{Column, Screen, Tone};
use crate::cli::{Command, Output, Render};
use crate::error::Result;
use crate::host::Host;
use crate::schedule::{self, Request, Schedule, Standing, Work};
use crate::wording::format::{NOT_MEASURED, count};

/// Whether the next tasks should stay with this agent or go to the other
#[derive(clap::Args)]
pub struct Advise {
    /// The agent that you are using
    #[arg(long, value_name = "HARNESS", value_parser = one_of::<Harness>(), ignore_case = true)]
    current: Harness,
    /// The agent that you could move to
    #[arg(long, value_name = "HARNESS", value_parser = one_of::<Harness>(), ignore_case = true)]
    candidate: Harness,
    /// The kind of work
    #[arg(
        long,
        visible_alias = "task",
        value_name = "CLASS",
        required_unless_present = "workload"
    )]
    #[arg(value_parser = one_of::<TaskClass>(), ignore_case = true)]
    task_class: Option<TaskClass>,
    /// How many such tasks are waiting
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    tasks_left: Option<u32>,
    /// The note that the other agent would continue from
    #[arg(long, value_name = "FILE")]
    handoff_file: Option<PathBuf>,
    /// Queued tasks of several classes, such as mechanical=2,standard=3,hard=1
    #[arg(long, value_name = "COUNTS", conflicts_with_all = ["task_class", "tasks_left", "handoff_file"])]
    workload: Option<Workload>,
    #[command(flatten)]
    allowance: AllowanceArgs,
}

impl Command for Advise {
    type Report = Schedule;
    const EXAMPLE: &'static str = "schedule --current claude --candidate codex --task-class hard";
    const READ_ONLY: bool = true;

    fn run(self, host: &Host, _: Output) -> Result<Schedule> {
        let Self { current, candidate, tasks_left, handoff_file: handoff, allowance, .. } = self;
        let one_class = self.task_class.map(|task| Work::OneClass { task, tasks_left, handoff });
        let work = one_class.or(self.workload.map(Work::Queued)).expect("one flag is required");
        let (reserve, reach) = (allowance.reserve, allowance.reach());
        schedule::schedule(host, &Request { current, candidate, reserve, reach, work })
    }
}

/// A capacity in words, which `optimize` prints too.
pub fn capacity(capacity: &Capacity) -> String {
    let fits = match capacity.tasks.zip(capacity.limited_by) {
        Some((tasks, scope)) => format!("{}, limited by the {scope} window", count(tasks, "task")),
        None if capacity.cost.contains(&None) => {
            format!("{NOT_MEASURED}: needs {LEAST_PASSED} passed benchmark runs of this class")
        }
        None => format!("{NOT_MEASURED}: needs a live reading of both windows"),
    };
    let backlog = capacity.backlog.and_then(|it| {
        Some(match it.uncovered? {
            0 => format!("; covers the {} left", it.tasks_left),
            uncovered => format!("; {}: {uncovered} of {} do not fit", it.state, it.tasks_left),
        })
    });
    fits + &backlog.unwrap_or_default()
}

impl Render for Schedule {
    fn render(&self, screen: &mut Screen) {
        let (here, there) =
            (self.current.side.harness.title(), self.candidate.side.harness.title());
        let (tone, headline) = match self.ruling.decision {
            Decision::Stay => (Tone::Good, format!("Stay on {here}.")),
            Decision::Switch => (Tone::Good, format!("Switch to {there}.")),
            Decision::Split => (Tone::Good, "Split the work.".to_owned()),
            Decision::Shortfall => (Tone::Warn, "Not all of it fits.".to_owned()),
            Decision::InsufficientEvidence => {
                (Tone::Warn, "Too little evidence to advise.".to_owned())
            }
        };
        let reason = &self.ruling.reasons[0];
        screen.toned(tone, format!("{headline} {}", reason.message));
        if !self.allocation.is_empty() {
            let rows = self.allocation.iter().map(|it| {
                let counts = [it.current, it.candidate, it.left].map(|count| count.to_string());
                [it.task.to_string()].into_iter().chain(counts).collect()
            });
            let columns = [
                Column::Fixed("Class"),
                Column::Figure(here),
                Column::Figure(there),
                Column::Figure("Left over"),
            ];
            screen.blank();
            screen.table(&columns, rows);
        }
        [&self.current, &self.candidate].into_iter().for_each(|it| self.side(screen, it));
        screen.next(match (self.ruling.decision, reason.code) {
            (Decision::Switch | Decision::Split, _) => "handoff --help",
            (_, "capacity-unknown" | "quality-unknown") => "benchmark-matrix",
            _ => "budget",
        });
    }
}

fn points(windows: [Option<f64>; 2]) -> String {
    match windows {
        [Some(five_hour), Some(weekly)] => {
            format!("{five_hour:.1} five-hour and {weekly:.1} weekly points")
        }
        _ => NOT_MEASURED.to_owned(),
    }
}

impl Schedule {
    fn side(&self, screen: &mut Screen, Standing { side, capacity: fitting }: &Standing) {
        screen.heading(side.harness.title());
        if !side.present {
            return screen.line("  Not installed.");
        }
        let mut fields = vec![
            ("Budget".to_owned(), side.budget.to_string()),
            ("Spendable".to_owned(), points(side.spendable)),
        ];
        for task in self.task_class.into_iter().chain(self.allocation.iter().map(|it| it.task)) {
            let class = side.classes[task as usize];
            fields.push((
                format!("A {task} task"),
                format!("{}; quality {}", points(class.cost), class.quality),
            ));
        }
        fields.extend(fitting.as_ref().map(|it| ("Capacity".to_owned(), capacity(it))));
        screen.fields(fields);
    }
}
