//! `optimize`.

use projections::advice::{Profile, Rank};
use projections::allowance::budget::BudgetState;
use projections::demand::TaskClass;
use projections::ids::Harness;

use super::budget::{AllowanceArgs, state};
use super::context::setting;
use crate::advice::optimize::{self, HarnessAdvice, Optimized, Options};
use crate::cli::args::one_of;
use crate::cli::screen::{Screen, Tone};
use crate::cli::{Command, Output, Render};
use crate::error::Result;
use crate::host::Host;

/// Advise on effort and context for the next task; changes nothing
#[derive(clap::Args)]
pub struct Advise {
    /// Only this agent
    #[arg(long, value_parser = one_of::<Harness>(), ignore_case = true)]
    harness: Option<Harness>,
    /// The kind of work: from renames and lookups up to architecture and releases
    #[arg(long, value_name = "CLASS", default_value = "standard")]
    #[arg(value_parser = one_of::<TaskClass>(), ignore_case = true)]
    task: TaskClass,
    /// How to weigh cost against quality
    #[arg(long, default_value = "balanced", value_parser = one_of::<Profile>(), ignore_case = true)]
    profile: Profile,
    /// How many such tasks are waiting, to check against the allowance
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    tasks_left: Option<u32>,
    #[command(flatten)]
    allowance: AllowanceArgs,
}

impl Command for Advise {
    type Report = Optimized;
    const EXAMPLE: &'static str = "optimize --task hard --profile economy";
    const READ_ONLY: bool = true;

    fn run(self, host: &Host, _: Output) -> Result<Optimized> {
        let Self { harness, task, profile, tasks_left, allowance } = self;
        let (reserve, reach) = (allowance.reserve, allowance.reach());
        optimize::report(host, Options { harness, task, profile, reserve, reach, tasks_left })
    }
}

impl Render for Optimized {
    fn render(&self, screen: &mut Screen) {
        let Self { task, profile, harnesses, .. } = self;
        if harnesses.is_empty() {
            screen.line("Neither Claude Code nor Codex is installed.");
            return screen.next("optimize --demo");
        }
        screen.line(format!("For a {task} task, under the {profile} profile:"));
        harnesses.iter().for_each(|it| harness(screen, it));
        let advised = |code| harnesses.iter().flat_map(|it| &it.advice).any(|it| it.code == code);
        // A lasting preference ignores the allowance, so it would not do what was just advised.
        let is_lasting = |it: &HarnessAdvice| {
            matches!(it.budget.state, BudgetState::Balanced | BudgetState::Unknown)
                && it.advice.iter().any(|advice| ["effort", "verbosity"].contains(&advice.code))
        };
        screen.next(match harnesses.iter().find(|it| is_lasting(it)) {
            _ if advised("wait-for-reset") => "budget --watch".to_owned(),
            _ if advised("mcp-broken") => "mcp".to_owned(),
            Some(_) => format!("plan --native-policy --task {task} --profile {profile}"),
            None => "budget".to_owned(),
        });
    }
}

fn harness(screen: &mut Screen, it: &HarnessAdvice) {
    let advised = it.recommended.effort.map_or("none available".to_owned(), |it| it.to_string());
    screen.heading(it.harness.title());
    let is_of_interest = it.capacity.tasks.is_some() || it.capacity.backlog.is_some();
    let capacity = is_of_interest.then(|| ("Capacity", super::schedule::capacity(&it.capacity)));
    let fields = [
        ("Budget", state(&it.budget)),
        ("Context", format!("{} pressure", it.context_pressure)),
        ("Effort now", setting(&screen.host, &it.effort)),
        ("Advised", advised),
    ];
    screen.fields(fields.into_iter().chain(capacity));
    if screen.verbose {
        it.recommended.reasons.iter().for_each(|reason| screen.bullet(&reason.message));
    }
    screen.blank();
    if it.advice.is_empty() {
        screen.toned(Tone::Good, "  Nothing to change.");
    }
    for advice in &it.advice {
        let tone = if advice.rank == Rank::First { Tone::Warn } else { Tone::Plain };
        screen.toned(tone, format!("  {}: {}", advice.rank, advice.action));
        advice.evidence.iter().for_each(|line| screen.note(format!("    {line}")));
    }
}
