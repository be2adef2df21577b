//! Gathers allowance readings, records them, and says what they mean now.

use chrono::TimeDelta;
use projections::allowance::budget::{self, Standing, Window};
use projections::allowance::{Reading, Scope};
use projections::ids::{Harness, Timestamp};
use schemars::JsonSchema;
use serde::Serialize;

use self::known::Known;
use crate::agents::allowance::Gap;
use crate::agents::{AGENTS, Agent};
use crate::error::Result;
use crate::host::Host;
use crate::ledger::Ledger;

mod known;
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
    let (host, mut gaps) = (ledger.host(), Vec::new());
    let mut known = Known::read(ledger, agent.harness(), REMEMBERED)?;
    if reach != Reach::Ledger {
        known.record_if_writable(Vec::from_iter(pending::read(host)))?;
        let mut take = |known: &mut Known<'_>, answer| match answer {
            Ok(observations) => known.record_if_writable(observations),
            Err(gap) => {
                gaps.push(gap);
                Ok(())
            }
        };
        for answer in agent.read_allowance(host, &known.observations) {
            take(&mut known, answer)?;
        }
        if reach == Reach::Always
            || reach == Reach::Network && !is_fresh(&known.readings(), host.now())
        {
            take(&mut known, agent.ask_allowance(host))?;
        }
    }
    Ok(Observed { readings: known.readings(), gaps })
}

fn is_fresh(readings: &[Reading], now: Timestamp) -> bool {
    let fresh = readings.iter().filter(|it| it.is_live(now) && now - it.observed_at < ASK_AFTER);
    Scope::MAIN.iter().all(|scope| fresh.clone().any(|it| it.gauge.scope() == *scope))
}
