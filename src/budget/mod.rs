//! Gathers allowance readings, records them, and says what they mean now.

use chrono::TimeDelta;
use projections::allowance::budget::{self, Standing, Window};
use projections::allowance::{AllowanceObserved, Reading, Scope};
use projections::ids::{Harness, Timestamp};
use schemars::JsonSchema;
use serde::Serialize;

use crate::agents::allowance::Gap;
use crate::agents::{AGENTS, Agent};
use crate::error::Result;
use crate::host::Host;
use crate::ledger::Ledger;

mod pending;
pub mod statusline;

/// How many observations are read back: over a day's worth at one a minute.
const REMEMBERED: usize = 2000;
/// The vendor is not asked while both windows have a reading younger than this.
pub const ASK_AFTER: TimeDelta = TimeDelta::minutes(1);

/// How far to look for readings.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// Only what is recorded already. This never writes or waits.
    Ledger,
    Disk,
    /// Other programs may be run to ask the vendor.
    Network,
    /// Even with a fresh reading at hand, since two readings compare only from one source.
    Always,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Budget {
    pub generated_at: Timestamp,
    pub reserve: u8,
    /// The agent that was asked about, or else each that is in use.
    pub harnesses: Vec<Standing>,
    pub windows: Vec<Window>,
    /// The sources that gave nothing, and why.
    pub missing: Vec<Gap>,
}

/// What is known of one agent's allowance.
pub struct Observed {
    pub readings: Vec<Reading>,
    pub gaps: Vec<Gap>,
}

pub fn report(host: &Host, only: Option<Harness>, reserve: u8, reach: Reach) -> Result<Budget> {
    let ledger = Ledger::open(host)?;
    let (mut readings, mut missing, mut in_use) = (Vec::new(), Vec::new(), Vec::new());
    for agent in AGENTS.into_iter().filter(|it| only.is_none_or(|only| it.harness() == only)) {
        let observed = observe(&ledger, agent, reach)?;
        let has_companion = || observed.gaps.iter().any(Gap::is_failure);
        if only.is_some()
            || agent.config_dir(host).is_dir()
            || !observed.readings.is_empty()
            || has_companion()
        {
            in_use.push(agent.harness());
            readings.extend(observed.readings);
            missing.extend(observed.gaps);
        }
    }
    let now = host.now();
    let windows = budget::windows(&readings, reserve, now);
    let harnesses =
        in_use.into_iter().map(|it| budget::standing(&windows, it, None, now)).collect();
    Ok(Budget { generated_at: now, reserve, harnesses, windows, missing })
}

/// Reads every source, and records what is new before anything is decided on it.
pub fn observe(ledger: &Ledger, agent: &dyn Agent, reach: Reach) -> Result<Observed> {
    let (host, harness) = (ledger.host(), agent.harness());
    let readings = || -> Result<Vec<Reading>> {
        Ok(known(ledger, harness, REMEMBERED)?.iter().flat_map(|it| it.readings()).collect())
    };
    if reach == Reach::Ledger {
        return Ok(Observed { readings: readings()?, gaps: Vec::new() });
    }
    pending::settle(ledger)?;
    let mut gaps = Vec::new();
    let mut take = |answer| match answer {
        Ok(observations) => record(ledger, harness, observations, REMEMBERED),
        Err(gap) => {
            gaps.push(gap);
            Ok(())
        }
    };
    for answer in agent.read_allowance(host, &known(ledger, harness, REMEMBERED)?) {
        take(answer)?;
    }
    if reach == Reach::Always || reach == Reach::Network && !is_fresh(&readings()?, host.now()) {
        take(agent.ask_allowance(host))?;
    }
    Ok(Observed { readings: readings()?, gaps })
}

fn is_fresh(readings: &[Reading], now: Timestamp) -> bool {
    let fresh = readings.iter().filter(|it| it.is_live(now) && now - it.observed_at < ASK_AFTER);
    Scope::MAIN.iter().all(|scope| fresh.clone().any(|it| it.gauge.scope() == *scope))
}

/// The last `count` observations, in the order recorded.
fn known(ledger: &Ledger, harness: Harness, count: usize) -> Result<Vec<AllowanceObserved>> {
    let events = ledger.newest(Some(harness.into()), count)?;
    Ok(events.into_iter().rev().map(|event| event.body).collect())
}

/// Appends those of `fresh` that add to the last `compared` observations. With none it takes no lock.
fn record(
    ledger: &Ledger,
    harness: Harness,
    mut fresh: Vec<AllowanceObserved>,
    compared: usize,
) -> Result<()> {
    let (now, before) = (ledger.host().now(), known(ledger, harness, compared)?);
    fresh.retain(|observed| observed.is_news(&before, now));
    if fresh.is_empty() {
        return Ok(());
    }
    fresh.sort_by_key(|observed| observed.observed_at);
    ledger.write(|| {
        let mut known = known(ledger, harness, compared)?;
        for observed in fresh {
            if observed.is_news(&known, now) {
                ledger.append(&observed)?;
                known.push(observed);
            }
        }
        Ok(())
    })
}
