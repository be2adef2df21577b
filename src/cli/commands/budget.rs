//! `budget`.

use std::io::{IsTerminal, Write};
use std::time::Duration;

use chrono::TimeDelta;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use projections::allowance::budget::{BudgetState, Standing, Verdict, Window, judge};
use projections::allowance::pace::{DEFAULT_RESERVE, MAX_RESERVE, Pace};
use projections::allowance::{Freshness, Scope, Source};
use projections::ids::{Harness, Timestamp};
use schemars::JsonSchema;
use serde::Serialize;

use crate::budget::{self, ASK_AFTER, Budget, Reach};
use crate::cli::args::one_of;
use crate::cli::screen::{Screen, Tone};
use crate::cli::{Command, Output, Render};
use crate::error::{Error, Exit, Result};
use crate::host::Host;
use crate::wording::format::{NOT_MEASURED, duration};

const REDRAW_EVERY: Duration = Duration::from_secs(2);
const CLEAR_SCREEN: &str = "\x1b[H\x1b[J";
const BAR_WIDTH: usize = 20;

/// The flags of every command that reads the allowance.
#[derive(clap::Args)]
pub struct AllowanceArgs {
    /// The percent of each window to keep back
    #[arg(long, value_name = "PERCENT", default_value_t = DEFAULT_RESERVE)]
    #[arg(value_parser = clap::value_parser!(u8).range(..=i64::from(MAX_RESERVE)))]
    pub reserve: u8,
    /// Use only what is on disk: run neither Codex nor cclimits to ask the vendor
    #[arg(long)]
    offline: bool,
}

impl AllowanceArgs {
    pub fn reach(&self) -> Reach {
        if self.offline { Reach::Disk } else { Reach::Network }
    }
}

/// How much of the 5-hour and weekly allowance is left, and will it last
#[derive(clap::Args)]
pub struct Show {
    /// Only this agent
    #[arg(long, value_parser = one_of::<Harness>(), ignore_case = true)]
    harness: Option<Harness>,
    #[command(flatten)]
    allowance: AllowanceArgs,
    /// Keep the view up to date until Ctrl+C
    #[arg(long, conflicts_with = "fail_above")]
    watch: bool,
    /// Exit 3 if a window is used beyond this, and 10 if one has no live reading
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    fail_above: Option<f64>,
    /// Judge only this window
    #[arg(long, requires = "fail_above", value_parser = main_scope())]
    window: Option<Scope>,
}

fn main_scope() -> impl TypedValueParser<Value = Scope> {
    PossibleValuesParser::new(Scope::MAIN.map(<&str>::from)).try_map(|name| name.parse::<Scope>())
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let percent = text.trim().trim_end_matches('%').parse().ok();
    percent.filter(|it| (0.0..=100.0).contains(it)).ok_or("expected a percentage from 0 to 100")
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BudgetReport {
    #[serde(flatten)]
    budget: Budget,
    /// Null without `--fail-above`.
    gate: Option<Gate>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Gate {
    limit_percent: f64,
    verdict: Verdict,
}

impl Command for Show {
    type Report = BudgetReport;
    const EXAMPLE: &'static str = "budget --harness claude --fail-above 80";
    const READ_ONLY: bool = true;

    fn run(self, host: &Host, output: Output) -> Result<BudgetReport> {
        if self.watch {
            return self.watch(host, output);
        }
        let budget = self.read(host, self.allowance.reach())?;
        let gate = self.fail_above.map(|limit_percent| {
            let harnesses: Vec<_> = budget.harnesses.iter().map(|it| it.harness).collect();
            let scopes = self.window.map_or(Scope::MAIN.to_vec(), |scope| vec![scope]);
            Gate {
                limit_percent,
                verdict: judge(&budget.windows, &harnesses, &scopes, limit_percent),
            }
        });
        Ok(BudgetReport { budget, gate })
    }
}

impl Show {
    fn read(&self, host: &Host, reach: Reach) -> Result<Budget> {
        budget::report(host, self.harness, self.allowance.reserve, reach)
    }

    /// Draws in place and changes no terminal mode, so Ctrl+C leaves nothing to restore.
    fn watch(&self, host: &Host, output: Output) -> Result<BudgetReport> {
        if output.json || !std::io::stdout().is_terminal() {
            return Err(Error::usage("no-terminal", "--watch needs a terminal, and no --json.")
                .hint("In a script, run `token-harness budget --json` as often as needed."));
        }
        let mut asked = self.read(host, self.allowance.reach())?;
        loop {
            if host.now() - asked.generated_at >= ASK_AFTER {
                asked = self.read(host, self.allowance.reach())?;
            }
            let budget = Budget { missing: asked.missing.clone(), ..self.read(host, Reach::Disk)? };
            let mut screen = Screen::new(host, output.verbose);
            harnesses(&mut screen, &budget);
            screen.blank();
            let clock = budget.generated_at.with_timezone(&host.timezone()).format("%H:%M:%S");
            screen.note(format!("As of {clock}. Ctrl+C ends this view."));
            anstream::stdout().write_all(CLEAR_SCREEN.as_bytes())?;
            screen.print()?;
            std::thread::sleep(REDRAW_EVERY);
        }
    }
}

impl Render for BudgetReport {
    fn render(&self, screen: &mut Screen) {
        harnesses(screen, &self.budget);
        if let Some(Gate { limit_percent: limit, verdict }) = self.gate {
            screen.blank();
            let (tone, text) = match verdict {
                Verdict::Within => (Tone::Good, format!("No window is above {limit}%.")),
                Verdict::Above => (Tone::Bad, format!("A window is above {limit}%.")),
                Verdict::Unknown => (
                    Tone::Warn,
                    format!("Unknown whether a window is above {limit}%: no live reading."),
                ),
            };
            screen.toned(tone, text);
        }
        let mut gaps = self.budget.missing.iter();
        screen.next(
            match gaps.any(|it| it.source == Source::StatusLine && it.cause == "no-reading") {
                true => "plan --statusline",
                false if self.budget.harnesses.is_empty() => "budget --demo",
                false => "optimize",
            },
        );
    }

    fn exit(&self) -> Exit {
        match self.gate.as_ref().map(|gate| gate.verdict) {
            None | Some(Verdict::Within) => Exit::Ok,
            Some(Verdict::Above) => Exit::Problems,
            Some(Verdict::Unknown) => Exit::Unknown,
        }
    }
}

fn harnesses(screen: &mut Screen, budget: &Budget) {
    if budget.harnesses.is_empty() {
        screen.line("Neither Claude Code nor Codex has been used here, so there is no allowance.");
    }
    for standing in &budget.harnesses {
        let harness = standing.harness;
        screen.heading(format!("{}: {}", harness.title(), state(standing)));
        let windows = budget.windows.iter().filter(|window| window.harness == harness);
        windows.clone().for_each(|it| window(screen, it, budget.generated_at));
        for scope in
            Scope::MAIN.iter().filter(|scope| windows.clone().all(|it| it.scope != **scope))
        {
            screen.line(format!("  {scope:<10} {NOT_MEASURED}"));
        }
        if standing.state == BudgetState::Unknown || screen.verbose {
            for gap in budget.missing.iter().filter(|gap| gap.harness == harness) {
                screen.bullet(format!("{} {}", gap.message, gap.remediation));
            }
        }
    }
}

/// A budget's state in plain words.
pub fn state(standing: &Standing) -> String {
    let scope = standing.decided_by.unwrap_or(Scope::Unknown);
    match standing.state {
        BudgetState::WaitForReset => format!("wait for the reset (the {scope} window is used up)"),
        BudgetState::Conserve => format!("conserve (the {scope} window is running low)"),
        BudgetState::Unknown => "allowance unknown".to_owned(),
        BudgetState::UseHeadroom => format!("room to spare before the {scope} reset"),
        BudgetState::Balanced => "on course".to_owned(),
    }
}

fn window(screen: &mut Screen, window: &Window, now: Timestamp) {
    const INDENT: &str = "             ";
    let zone = screen.host.timezone();
    let when = |at: Timestamp| at.with_timezone(&zone).format("%a %H:%M");
    let ahead = |at: Timestamp| format!("{} (in {})", when(at), duration(at - now));
    let name = match window.scope {
        Scope::Model | Scope::Unknown => match window.duration_minutes {
            Some(minutes) if minutes >= 24 * 60 => format!("{}-day", minutes.div_ceil(24 * 60)),
            Some(minutes) => format!("{}-hour", minutes.div_ceil(60)),
            None => "other".to_owned(),
        },
        scope => scope.to_string(),
    };
    let only = window.bucket.as_ref().map(|it| format!(" ({it} only)")).unwrap_or_default();
    let age = duration(TimeDelta::seconds(window.age_seconds));
    let source = format!("{}, {age} ago", window.source.title());

    let Some(used) = window.used_percent else {
        let why = match window.freshness {
            Freshness::Expired => "it has reset since the last reading",
            _ => "the last reading is implausible",
        };
        screen.line(format!("  {name:<10} {NOT_MEASURED}{only}: {why}"));
        return screen.note(format!("{INDENT}{source}"));
    };
    let (tone, remark) = match window.pace {
        _ if !window.live => (Tone::Quiet, " then; not current".to_owned()),
        _ if used >= 100.0 => (Tone::Bad, String::new()),
        Pace::Unknown => (Tone::Plain, String::new()),
        Pace::OverPace => (Tone::Warn, ", over pace".to_owned()),
        pace => (Tone::Plain, format!(", {pace}").replace('-', " ")),
    };
    let gauge = format!("{:░<BAR_WIDTH$}", "█".repeat((used / 100.0 * BAR_WIDTH as f64) as usize));
    screen.toned(tone, format!("  {name:<10} {gauge} {used}% used{remark}{only}"));
    let reset = window.resets_at.map(|at| format!("resets {}; ", ahead(at))).unwrap_or_default();
    screen.note(format!("{INDENT}{reset}{source}"));
    if let Some(forecast) = window.forecast.filter(|_| used < 100.0) {
        let rate = format!("{INDENT}at {:.1} points an hour it", forecast.points_per_hour);
        match forecast.exhausts_at {
            Some(end) => {
                screen.toned(Tone::Warn, format!("{rate} runs out {}", ahead(end.max(now))))
            }
            None => screen.note(format!("{rate} lasts until the reset")),
        }
    }
    let judged = window.target_percent.zip(window.spendable_percent);
    if let Some((target, spendable)) = judged.filter(|_| screen.verbose) {
        screen.note(format!("{INDENT}target {target:.1}%; {spendable} points above the reserve"));
    }
}
