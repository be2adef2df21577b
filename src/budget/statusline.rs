//! The status line. It runs after every response, often in many sessions at once, so it waits for
//! no lock and no import, and whatever fails is left out.

use std::path::Path;
use std::thread;
use std::time::Duration;

use chrono::TimeDelta;
use projections::allowance::AllowanceObserved;
use projections::allowance::budget::{Window, windows};
use projections::allowance::pace::DEFAULT_RESERVE;
use projections::ids::{Harness, Timestamp};
use projections::period::{Moment, Period};
use projections::usage::history::{Figures, Priced};
use projections::usage::{Filter, Slice, Usage};
use schemars::JsonSchema;
use serde::Serialize;

use super::known::{Known, LATEST};
use super::pending;
use crate::agents::claude::status_input::StatusInput;
use crate::config::Config;
use crate::error::Result;
use crate::host::Host;
use crate::ledger::Ledger;
use crate::setup::proposals::keep_history::start_sync;
use crate::sys::{files, process};

/// How long the user's own status line may take.
const WRAPPED_LIMIT: Duration = Duration::from_secs(10);
const SYNC_EVERY: TimeDelta = TimeDelta::minutes(1);

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StatusLine {
    /// What the user's own status line printed.
    pub wrapped: Option<String>,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub context_percent: Option<f64>,
    pub windows: Vec<Window>,
    /// Claude Code's usage on this local day, as of the last import. Null if there is none.
    pub today: Option<Figures>,
}

/// `wrap` is the user's own command, which gets the same input.
pub fn report(host: &Host, input: &[u8], wrap: Option<&str>) -> StatusLine {
    thread::scope(|scope| {
        let wrapped = wrap.map(|command| scope.spawn(|| run_wrapped(host, command, input)));
        let status = StatusInput::read(&files::decode(input));
        let ledger = Ledger::open_without_waiting(host).ok();
        let observed = status.allowance(host.now());
        let observed = observed.map(|observed| keep(host, ledger.as_ref(), observed));
        let readings: Vec<_> = observed.iter().flat_map(AllowanceObserved::readings).collect();
        let today = ledger.and_then(|ledger| today(&ledger).ok()?);
        status.transcript_path.as_deref().and_then(|transcript| refresh_usage(host, transcript));
        StatusLine {
            model: status.model().map(str::to_owned),
            effort: status.effort().map(str::to_owned),
            context_percent: status.context_percent(),
            windows: windows(&readings, DEFAULT_RESERVE, host.now()),
            today,
            wrapped: wrapped.and_then(|wrapped| wrapped.join().ok()?),
        }
    })
}

/// Records the reading, and returns it as first seen.
fn keep(host: &Host, ledger: Option<&Ledger>, observed: AllowanceObserved) -> AllowanceObserved {
    let mut known = ledger.and_then(|ledger| Known::read(ledger, observed.harness, LATEST).ok());
    if known.as_mut().is_none_or(|known| known.record(vec![observed.clone()]).is_err()) {
        let _ = pending::leave(host, &observed);
    }
    let undated = known.filter(|_| observed.response.is_some());
    let mut known = undated.into_iter().flat_map(|known| known.observations);
    let first =
        known.find(|it| (&it.response, &it.gauges) == (&observed.response, &observed.gauges));
    first.unwrap_or(observed)
}

fn today(ledger: &Ledger) -> Result<Option<Figures>> {
    let (host, view) = (ledger.host(), ledger.local_view());
    let (prices, zone) = (Config::load(host)?.prices(), host.timezone());
    let day = Moment::Date(host.now().with_timezone(&zone).date_naive());
    let period = Period::between(day.start(host.now(), zone), day.end(host.now(), zone));
    let filter = Filter { harness: Some(Harness::Claude), ..Filter::during(period) };
    ledger.snapshot(|| {
        let Some(pages) = view.cached(&prices.fold())? else { return Ok(None) };
        let mut sum = Priced::default();
        let add = |slice: Slice<'_>| sum.add(slice.tally, slice.price(&prices));
        Usage::from_pages(pages, &prices).sums(&filter, add)?;
        Ok((sum.tally.requests > 0).then(|| sum.figures()))
    })
}

fn run_wrapped(host: &Host, command: &str, input: &[u8]) -> Option<String> {
    let shell = if cfg!(windows) { host.which("bash")? } else { "/bin/sh".into() };
    let mut shell = host.command(shell);
    shell.args(["-c", command]);
    process::run(shell, input, WRAPPED_LIMIT).ok().map(|ran| ran.stdout)
}

/// Starts an import for a later line to show, if the session has grown since the last one.
fn refresh_usage(host: &Host, transcript: &Path) -> Option<()> {
    let written = |path: &Path| Some(Timestamp::from(path.metadata().ok()?.modified().ok()?));
    let (grown_at, stamp) = (written(transcript)?, host.state_dir().join("statusline.synced"));
    let covers = |last: Timestamp| grown_at <= last || (host.now() - last).abs() < SYNC_EVERY;
    if written(&stamp).is_some_and(covers) {
        return None;
    }
    files::open_private(&stamp).ok()?.set_modified(host.now().into()).ok()?;
    start_sync(host).ok()
}
