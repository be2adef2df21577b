//! Claude Code's allowance. Its status line is the live source; see [`super::status_input`].

use std::path::Path;

use chrono::DateTime;
use projections::allowance::{AllowanceObserved, FIVE_HOURS, Gauge, Source, WEEK};
use projections::ids::{Harness, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::context::settings_in_force;
use super::{Claude, cclimits};
use crate::agents::allowance::{Answer, Gap, Metered, StatusLineSlot};
use crate::agents::hooks::Hooks;
use crate::error::Result;
use crate::host::Host;
use crate::settings::{Effect, Scope, read_json};
use crate::sys::files;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct State {
    cached_usage_utilization: Cached,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Cached {
    fetched_at_ms: f64,
    utilization: Utilization,
}

#[derive(Deserialize)]
struct Utilization {
    five_hour: Option<CachedWindow>,
    seven_day: Option<CachedWindow>,
}

#[derive(Deserialize)]
struct CachedWindow {
    utilization: Option<f64>,
    resets_at: Option<Timestamp>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Settings {
    status_line: Option<StatusLine>,
}

#[derive(Default, Serialize, Deserialize)]
struct StatusLine {
    /// Such as its padding, which stays.
    #[serde(flatten)]
    others: Map<String, Value>,
    command: Option<String>,
}

fn cached(host: &Host) -> Option<AllowanceObserved> {
    let text = files::read_text(&Claude.state_file(host)).ok()??;
    let cached = serde_json::from_str::<State>(&text).ok()?.cached_usage_utilization;
    let Utilization { five_hour, seven_day } = cached.utilization;
    let gauges = [(FIVE_HOURS, five_hour), (WEEK, seven_day)].map(|(minutes, window)| {
        window.and_then(|window| Gauge::main(Some(minutes), window.utilization?, window.resets_at))
    });
    let at = DateTime::from_timestamp_millis(cached.fetched_at_ms as i64)?;
    let gauges = gauges.into_iter().flatten().collect();
    Some(AllowanceObserved::new(Harness::Claude, Source::AgentCache, at, gauges))
}

fn status_line_gap(host: &Host, known: &[AllowanceObserved]) -> Option<Gap> {
    let fed: Vec<_> = known.iter().filter(|it| it.source == Source::StatusLine).collect();
    let (cause, message, remediation) = if fed.is_empty() {
        (
            "no-reading",
            "The status line has recorded nothing. It needs a subscription and one response.",
            "Install it with `token-harness plan --statusline`.",
        )
    } else if !fed.iter().flat_map(|it| it.readings()).any(|it| it.is_live(host.now())) {
        (
            "idle",
            "The status line has no current figures.",
            "The next response in Claude Code brings new ones.",
        )
    } else {
        return None;
    };
    Some(Gap { harness: Harness::Claude, source: Source::StatusLine, cause, message, remediation })
}

impl Metered for Claude {
    fn read_allowance(&self, host: &Host, known: &[AllowanceObserved]) -> Vec<Answer> {
        let cached = cached(host).map(|observed| Ok(vec![observed]));
        cached.into_iter().chain(status_line_gap(host, known).map(Err)).collect()
    }

    fn ask_allowance(&self, host: &Host) -> Answer {
        cclimits::ask(host)
    }

    fn status_line(&self, host: &Host) -> Result<Option<StatusLineSlot>> {
        let read = |path: &Path| Ok(read_json::<Settings>(path)?.and_then(|it| it.status_line));
        let path = self.hooks_file(host, Scope::User);
        let present: Result<_> = read(&path);
        let StatusLine { command, others } = present?.unwrap_or_default();
        let mut stronger = settings_in_force(host).into_iter().skip(1).map(|(_, path)| path);
        let hidden_by = stronger.rfind(|it| matches!(read(it), Ok(Some(_))));
        let set = move |command: &str| {
            let mut line = StatusLine { command: Some(command.to_owned()), others: others.clone() };
            line.others.insert("type".to_owned(), "command".into());
            Effect::json_entry(&path, &["statusLine"], &line)
        };
        Ok(Some(StatusLineSlot { command, hidden_by, set: Box::new(set) }))
    }
}
