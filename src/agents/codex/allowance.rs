//! Codex's allowance: from its session logs, and from its app-server.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use chrono::{DateTime, TimeDelta};
use projections::allowance::{AllowanceObserved, Gauge, Source};
use projections::ids::{Harness, Timestamp};
use serde::Deserialize;

use super::{Codex, app_server, recent};
use crate::agents::Agent;
use crate::agents::allowance::{Answer, Gap, Metered};
use crate::host::Host;
use crate::sys::rpc::Failure;
use crate::sys::tail;

const MAIN_LIMIT: &str = "codex";
/// How many of the logs last written are looked at, and how far back in each.
const LOGS: usize = 24;
const LOOK_BACK: u64 = 16 << 20;
const ASK_LIMIT: Duration = Duration::from_secs(10);
/// The app-server's answer when signed out or using an API key.
const NOT_SIGNED_IN: i64 = -32600;

/// The logs spell these in snake case, the app-server in camel case.
#[derive(Deserialize, PartialEq)]
struct Limits {
    #[serde(alias = "limitId")]
    limit_id: Option<String>,
    primary: Option<Window>,
    secondary: Option<Window>,
}

#[derive(Deserialize, PartialEq)]
struct Window {
    #[serde(alias = "usedPercent")]
    used_percent: f64,
    #[serde(alias = "windowDurationMins")]
    window_minutes: Option<u32>,
    #[serde(alias = "resetsAt")]
    resets_at: Option<i64>,
    /// In old logs, counted from the line's time.
    resets_in_seconds: Option<u32>,
}

impl Limits {
    fn observed(&self, source: Source, at: Timestamp) -> AllowanceObserved {
        let bucket = self.limit_id.clone().filter(|id| id != MAIN_LIMIT);
        let gauges = self.primary.iter().chain(&self.secondary).filter_map(|window| {
            let counted = window.resets_in_seconds.map(|left| at + TimeDelta::seconds(left.into()));
            let reset = window.resets_at.and_then(|at| DateTime::from_timestamp(at, 0)).or(counted);
            let gauge = Gauge::main(window.window_minutes, window.used_percent, reset)?;
            Some(Gauge { bucket: bucket.clone(), ..gauge })
        });
        AllowanceObserved::new(Harness::Codex, source, at, gauges.collect())
    }
}

#[derive(Deserialize)]
struct Line {
    timestamp: Timestamp,
    r#type: String,
    payload: Payload,
}

#[derive(Deserialize)]
struct Payload {
    turn_id: Option<String>,
    info: Option<Info>,
    rate_limits: Option<Limits>,
}

#[derive(Deserialize, PartialEq)]
struct Info {
    total_token_usage: BTreeMap<String, Option<u64>>,
}

fn in_log(path: &Path) -> Option<Vec<AllowanceObserved>> {
    let session = recent::Session::of(path)?;
    tail::search(path, LOOK_BACK, |bytes| {
        let words = ["\"token_count\"", "\"task_started\"", "\"token_usage_record\""];
        let lines = tail::lines_with(bytes, &words);
        let found = in_lines(&session, lines.filter_map(|line| serde_json::from_slice(line).ok()));
        (!found.is_empty()).then_some(found)
    })
}

/// Codex writes figures again with a new time: a fork copies its parent's, and a session repeats
/// its own. Neither is a new reading.
fn in_lines(
    session: &recent::Session,
    lines: impl Iterator<Item = Line>,
) -> Vec<AllowanceObserved> {
    let mut found = Vec::new();
    let (mut is_own, mut answered_at, mut previous) = (!session.inherits(), None, None);
    for Line { timestamp, r#type, payload } in lines {
        if let Some(turn) = &payload.turn_id {
            is_own = session.made(turn);
        }
        // The figures are logged only once the response's tools have run.
        if r#type == "token_usage_record" {
            answered_at = Some(timestamp);
        }
        let Some(limits) = payload.rate_limits else { continue };
        let observed = limits.observed(Source::SessionLog, answered_at.take().unwrap_or(timestamp));
        let said = Some((payload.info, limits));
        if is_own && said != previous && !observed.gauges.is_empty() {
            found.push(observed);
        }
        previous = said;
    }
    found
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Account {
    rate_limits: Limits,
    rate_limits_by_limit_id: Option<BTreeMap<String, Limits>>,
}

fn gap(source: Source, cause: &'static str, message: &'static str, next: &'static str) -> Gap {
    Gap { harness: Harness::Codex, source, cause, message, remediation: next }
}

fn unanswered(failure: Failure) -> Gap {
    let (cause, message, remediation) = match failure {
        Failure::NotStarted(_) => ("agent-missing", "Codex could not be run.", "Put it on PATH."),
        Failure::Refused { code: NOT_SIGNED_IN, .. } => (
            "no-session",
            "Codex is not signed in to ChatGPT, and an API key has no allowance.",
            "Run `codex login`.",
        ),
        Failure::TimedOut => ("timed-out", "Codex did not answer in time.", "Check the network."),
        Failure::Refused { .. } => (
            "offline",
            "Codex could not fetch its allowance.",
            "Check the network, and `codex login status`.",
        ),
        Failure::Ended | Failure::Unreadable => (
            "unsupported-source",
            "Codex gave no usable answer.",
            "Check that `codex` starts, and is up to date.",
        ),
    };
    gap(Source::AppServer, cause, message, remediation)
}

impl Metered for Codex {
    fn read_allowance(&self, host: &Host, _: &[AllowanceObserved]) -> Vec<Answer> {
        let logs = recent::logs(host);
        let found: Vec<_> =
            logs.iter().take(LOGS).filter_map(|log| in_log(log)).flatten().collect();
        let message = "No recent session has allowance figures.";
        let none = gap(Source::SessionLog, "no-reading", message, "Use Codex with ChatGPT once.");
        vec![if found.is_empty() { Err(none) } else { Ok(found) }]
    }

    fn ask_allowance(&self, host: &Host) -> Answer {
        // Starting it would create the folder of someone who has never used Codex.
        if !self.config_dir(host).is_dir() {
            return Err(unanswered(Failure::Refused {
                code: NOT_SIGNED_IN,
                message: String::new(),
            }));
        }
        // Plugins would make it fetch their catalog.
        let server = app_server::connect_with(host, &["-c", "features.plugins=false"], ASK_LIMIT);
        let answer = server.and_then(|mut server| server.request("account/rateLimits/read", ()));
        let account: Account = answer.map_err(unanswered)?;
        let further = account.rate_limits_by_limit_id.iter().flat_map(BTreeMap::values);
        let limits = std::iter::once(&account.rate_limits).chain(further);
        Ok(limits.map(|limits| limits.observed(Source::AppServer, host.now())).collect())
    }
}
