//! `benchmark-start` and `benchmark-finish`.

use clap::ArgGroup;
use projections::demand::TaskClass;
use projections::ids::Harness;
use projections::paired::steps::{Action, Step};
use projections::paired::{BenchmarkId, Candidate, Variant};

use super::{matrix, pair, sections};
use crate::budget::Reach;
use crate::cli::args::one_of;
use crate::cli::screen::{Screen, Tone};
use crate::cli::{Command, Output, Render};
use crate::error::Result;
use crate::host::Host;
use crate::paired::report::Captured;
use crate::paired::{self, Attempts, Judge};

#[derive(clap::Args)]
struct RunArgs {
    /// The pair. With a candidate, an id such as trial-m-1 is part of the campaign `trial`
    #[arg(long, value_name = "ID")]
    benchmark_id: BenchmarkId,
    /// Your present setup, or the one with the change
    #[arg(long, value_parser = one_of::<Variant>(), ignore_case = true)]
    variant: Variant,
    /// Use only the allowance readings on disk: run neither Codex nor cclimits to ask
    #[arg(long)]
    offline: bool,
}

impl RunArgs {
    fn reach(&self) -> Reach {
        if self.offline { Reach::Disk } else { Reach::Network }
    }
}

/// Open the capture of one run, before you give the agent its task
#[derive(clap::Args)]
pub struct Start {
    #[command(flatten)]
    run: RunArgs,
    /// The kind of work: from renames and lookups up to architecture and releases
    #[arg(long, value_name = "CLASS", value_parser = one_of::<TaskClass>(), ignore_case = true)]
    task: TaskClass,
    /// The agent that will do it
    #[arg(long, value_parser = one_of::<Harness>(), ignore_case = true)]
    harness: Harness,
    /// The tool that the optimized run adds
    #[arg(long, value_parser = one_of::<Candidate>(), ignore_case = true)]
    candidate: Option<Candidate>,
    /// Note that you have switched the candidate on; only its own records can verify that
    #[arg(long, requires = "candidate")]
    acknowledge: bool,
}

impl Command for Start {
    type Report = Captured;
    const EXAMPLE: &'static str =
        "benchmark-start --benchmark-id fix --variant baseline --task hard --harness codex";

    fn run(self, host: &Host, _: Output) -> Result<Captured> {
        let Self { run, task, harness, candidate, acknowledge: acknowledged } = self;
        let (reach, RunArgs { benchmark_id: id, variant, .. }) = (run.reach(), run);
        paired::start(
            host,
            &paired::Start { id, variant, task, harness, candidate, acknowledged, reach },
        )
    }
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Quality {
    Passed,
    Failed,
}

/// Close the capture of one run, with whether the task succeeded
#[derive(clap::Args)]
#[command(group(ArgGroup::new("judge").required(true)))]
pub struct Finish {
    #[command(flatten)]
    run: RunArgs,
    /// Your own judgement of the result
    #[arg(long, group = "judge", ignore_case = true)]
    quality: Option<Quality>,
    /// A shell command that exits 0 if the task succeeded
    #[arg(long, group = "judge", value_name = "COMMAND")]
    check_command: Option<String>,
    /// A task that was closed during the run; only a verified, unamended one has passed
    #[arg(long, group = "judge", value_name = "ID", conflicts_with_all = ["attempts", "failed_attempts"])]
    from_task: Option<String>,
    /// Abandon the capture, so that its step can be redone
    #[arg(long, group = "judge", conflicts_with_all = ["attempts", "failed_attempts", "billed"])]
    discard: bool,
    /// How often the agent tried [default: 1]
    #[arg(long, value_name = "N")]
    attempts: Option<u32>,
    /// How many of those failed [default: all but one that passed]
    #[arg(long, value_name = "N")]
    failed_attempts: Option<u32>,
    /// The run was billed by the token [default: if an API key is set and no subscription is seen]
    #[arg(long)]
    billed: bool,
}

impl Command for Finish {
    type Report = Captured;
    const EXAMPLE: &'static str =
        "benchmark-finish --benchmark-id fix --variant baseline --quality passed";

    fn run(self, host: &Host, _: Output) -> Result<Captured> {
        let (reach, RunArgs { benchmark_id: id, variant, .. }) = (self.run.reach(), self.run);
        let attempts = Attempts { all: self.attempts, failed: self.failed_attempts };
        let judge = match (self.quality, self.check_command, self.from_task) {
            (Some(quality), ..) => Judge::User { passed: quality == Quality::Passed, attempts },
            (_, Some(line), _) => Judge::Command { line, attempts },
            (.., Some(task)) => Judge::Task(task),
            _ => return paired::discard(host, &id, variant),
        };
        paired::finish(host, &paired::Finish { id, variant, judge, billed: self.billed, reach })
    }
}

impl Render for Captured {
    fn render(&self, screen: &mut Screen) {
        let run = format!("the {} run of {}", self.variant, self.pair.benchmark_id);
        match self.pair.run(self.variant).map(|run| run.finished_at) {
            None => screen.line(format!("Discarded {run}. The ledger keeps a note of it.")),
            Some(None) => screen.toned(Tone::Good, format!("Capturing {run}.")),
            Some(Some(_)) => {
                screen.toned(Tone::Good, format!("Recorded {run}."));
                pair::detail(screen, &self.pair);
                let judged = self.campaign.as_ref().filter(|_| self.pair.verdict.is_some());
                judged.into_iter().for_each(|campaign| sections::campaign(screen, campaign));
            }
        }
        let Some(due) = &self.next else {
            return screen.next(matrix::command(self.pair.campaign.as_deref()));
        };
        instruct(screen, &due.step);
        sections::guide(screen, self.guide.as_ref());
        next(screen, &due.step, &due.command);
    }
}

/// What the user does for a step, beside running its command.
pub fn instruct(screen: &mut Screen, step: &Step) {
    let Step { task, variant, harness, benchmark_id, .. } = step;
    screen.blank();
    screen.line(match step.action {
        Action::Start => format!(
            "Up next is the {variant} run of {benchmark_id}. Both runs of a pair do the same {task} task, from the same files."
        ),
        Action::Finish => format!(
            "Do the {task} task in a fresh session of {}, and use no other session of it meanwhile.",
            harness.title()
        ),
    });
}

pub fn next(screen: &mut Screen, step: &Step, command: &str) {
    screen.blank();
    if step.action == Action::Finish {
        screen.note("Then run the command below. Change its last flags if the task failed or took several attempts, or let --check-command decide.");
    }
    // The sample ends with this command, so it has no step to take.
    if screen.host.demo {
        screen.line("On your own data, the next step would be:");
        screen.verbatim(Tone::Plain, format!("  token-harness {command}"));
        return screen.next("candidates");
    }
    screen.next(command);
}
