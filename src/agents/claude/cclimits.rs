//! cclimits, a companion that asks Anthropic with the user's sign-in. It is optional.

use std::time::Duration;

use chrono::TimeDelta;
use projections::allowance::{AllowanceObserved, FIVE_HOURS, Gauge, Points, Source, WEEK};
use projections::ids::{Harness, Timestamp};
use serde::Deserialize;

use super::Claude;
use crate::agents::Agent;
use crate::agents::allowance::{Answer, Gap};
use crate::host::Host;
use crate::sys::process;

/// Never retried without the last two: it would write a cache, or pass an old reading off as new.
const FLAGS: [&str; 4] = ["--claude", "--json", "--no-cache-write", "--no-stale-fallback"];
/// It gives the network ten seconds.
const LIMIT: Duration = Duration::from_secs(15);

#[derive(Clone, Copy, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
enum Cause {
    CompanionMissing,
    CompanionTooOld,
    NoPython,
    OtherAccount,
    NoSession,
    SessionExpired,
    Throttled,
    Offline,
    TimedOut,
    UnsupportedSource,
}

impl From<Cause> for Gap {
    fn from(cause: Cause) -> Self {
        let (message, remediation) = match cause {
            Cause::CompanionMissing => (
                "cclimits is not installed.",
                "It is optional: it can read the allowance while Claude Code is idle.",
            ),
            Cause::CompanionTooOld => {
                ("cclimits is too old to run without writing.", "Update it to 1.7 or later.")
            }
            Cause::NoPython => ("cclimits found no Python.", "Put Python 3 on PATH."),
            Cause::OtherAccount => (
                "cclimits ignores CLAUDE_CONFIG_DIR, so it might read another account.",
                "Use the status line for this one.",
            ),
            Cause::NoSession => ("cclimits found no sign-in.", "Run `claude` and sign in."),
            Cause::SessionExpired => {
                ("cclimits found an expired sign-in.", "Run `claude` once to renew it.")
            }
            Cause::Throttled => ("Anthropic throttled cclimits.", "Try again in a few minutes."),
            Cause::Offline => ("cclimits could not reach Anthropic.", "Check the network."),
            Cause::TimedOut => ("cclimits did not answer in time.", "Check the network."),
            Cause::UnsupportedSource => {
                ("cclimits gave no usable answer.", "Run `cclimits --claude` to see why.")
            }
        };
        let (harness, source) = (Harness::Claude, Source::Cclimits);
        Self { harness, source, cause: cause.into(), message, remediation }
    }
}

#[derive(Deserialize)]
struct Output {
    claude: Account,
}

#[derive(Deserialize)]
struct Account {
    error: Option<String>,
    source: Option<String>,
    source_age_seconds: Option<f64>,
    #[serde(default)]
    stale_fallback: bool,
    five_hour: Option<Window>,
    seven_day: Option<Window>,
    opus: Option<Window>,
}

/// The figures are text, such as `23.0%`.
#[derive(Deserialize)]
struct Window {
    used: String,
    remaining: Option<String>,
    resets_at: Option<Timestamp>,
}

impl Window {
    fn gauge(self, minutes: u32, bucket: Option<&str>) -> Option<Gauge> {
        let percent = |text: &str| text.trim_end_matches('%').parse::<f64>().ok();
        let gauge = Gauge::main(Some(minutes), percent(&self.used)?, self.resets_at)?;
        let remaining = self.remaining.and_then(|text| Points::from_percent(percent(&text)?));
        Some(Gauge { bucket: bucket.map(str::to_owned), remaining, ..gauge })
    }
}

pub(super) fn ask(host: &Host) -> Answer {
    let mut command = host.command(host.which("cclimits").ok_or(Cause::CompanionMissing)?);
    if Claude.config_dir(host) != host.home().join(".claude") {
        return Err(Cause::OtherAccount.into());
    }
    command.args(FLAGS);
    let ran = process::run(command, b"", LIMIT).map_err(|_| Cause::UnsupportedSource)?;
    let output = serde_json::from_str::<Output>(&ran.stdout).map_err(|_| match ran.status {
        None => Cause::TimedOut,
        _ if ran.stderr.contains("unrecognized arguments") => Cause::CompanionTooOld,
        _ if ran.stderr.contains("python3 not found") => Cause::NoPython,
        _ => Cause::UnsupportedSource,
    })?;
    Ok(vec![observation(output.claude, host.now())?])
}

fn observation(account: Account, now: Timestamp) -> Result<AllowanceObserved, Cause> {
    if let Some(error) = account.error {
        return Err(match error.as_str() {
            "No credentials found" => Cause::NoSession,
            "Token expired" => Cause::SessionExpired,
            "HTTP 429" => Cause::Throttled,
            "HTTP 0" => Cause::Offline,
            _ => Cause::UnsupportedSource,
        });
    }
    let (source, age) = match (account.source.as_deref(), account.source_age_seconds) {
        _ if account.stale_fallback => return Err(Cause::UnsupportedSource),
        (Some("claude_code_oauth" | "claude_desktop_oauth"), _) => (Source::Cclimits, 0),
        (Some("claude_code_cache"), Some(age)) => (Source::AgentCache, age as u32),
        _ => return Err(Cause::UnsupportedSource),
    };
    let gauges = [
        account.five_hour.and_then(|window| window.gauge(FIVE_HOURS, None)),
        account.seven_day.and_then(|window| window.gauge(WEEK, None)),
        account.opus.and_then(|window| window.gauge(WEEK, Some("opus"))),
    ];
    let gauges: Vec<_> = gauges.into_iter().flatten().collect();
    if gauges.is_empty() {
        return Err(Cause::UnsupportedSource);
    }
    let at = now - TimeDelta::seconds(age.into());
    Ok(AllowanceObserved::new(Harness::Claude, source, at, gauges))
}
