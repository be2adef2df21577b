//! One agent's windows together, and what they allow.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use schemars::JsonSchema;
use serde::Serialize;

use super::pace::{Forecast, Pace};
use super::{Confidence, Freshness, Reading, Scope, Source};
use crate::demand::TaskClass;
use crate::ids::{Harness, Timestamp};

/// Unused allowance is about to lapse when the reset is this near.
const LAPSING: [(Scope, TimeDelta); 2] =
    [(Scope::FiveHour, TimeDelta::minutes(60)), (Scope::Weekly, TimeDelta::hours(12))];
/// A window that expired is listed until its last reading is this old.
const LISTED_FOR: TimeDelta = TimeDelta::days(14);

/// What is known of a window now.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Window {
    pub harness: Harness,
    pub scope: Scope,
    /// The vendor's name for a further limit; null for the account's main one.
    pub bucket: Option<String>,
    pub duration_minutes: Option<u32>,
    /// Null once the window has reset, or if the figure is implausible. Current only if `live`.
    pub used_percent: Option<f64>,
    pub resets_at: Option<Timestamp>,
    pub live: bool,
    pub freshness: Freshness,
    pub observed_at: Timestamp,
    pub age_seconds: i64,
    pub source: Source,
    pub confidence: Confidence,
    /// The smallest step that the figure is known to show, in points.
    pub resolution: f64,
    pub pace: Pace,
    pub target_percent: Option<f64>,
    pub spendable_percent: Option<f64>,
    pub forecast: Option<Forecast>,
}

/// The reading that stands for each window: the newest live one, else the newest.
pub fn current(readings: &[Reading], now: Timestamp) -> Vec<&Reading> {
    let rank = |it: &Reading| {
        let freshness = it.freshness(now);
        let plausible = freshness != Freshness::Implausible;
        (freshness == Freshness::Live, plausible, it.observed_at, it.gauge.used)
    };
    let mut best = BTreeMap::new();
    for reading in readings {
        let standing = best.entry(reading.window()).or_insert(reading);
        if rank(reading) > rank(standing) {
            *standing = reading;
        }
    }
    let forgotten =
        |it: &Reading| it.freshness(now) == Freshness::Expired && now - it.observed_at > LISTED_FOR;
    best.into_values().filter(|reading| !forgotten(reading)).collect()
}

pub fn windows(readings: &[Reading], reserve: u8, now: Timestamp) -> Vec<Window> {
    let window = |reading: &Reading| {
        let (gauge, freshness) = (&reading.gauge, reading.freshness(now));
        let holds = !matches!(freshness, Freshness::Expired | Freshness::Implausible);
        Window {
            harness: reading.harness,
            scope: gauge.scope(),
            bucket: gauge.bucket.clone(),
            duration_minutes: gauge.duration_minutes,
            used_percent: holds.then(|| gauge.used.percent()),
            resets_at: gauge.resets_at,
            live: freshness == Freshness::Live,
            freshness,
            observed_at: reading.observed_at,
            age_seconds: (now - reading.observed_at).num_seconds(),
            source: reading.source,
            confidence: reading.source.confidence(),
            resolution: gauge.resolution().percent(),
            pace: reading.pace(reserve, now),
            target_percent: reading.target(reserve, now),
            spendable_percent: reading.spendable(reserve, now),
            forecast: reading.forecast(readings, now),
        }
    };
    current(readings, now).into_iter().map(window).collect()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum BudgetState {
    WaitForReset,
    Conserve,
    Unknown,
    UseHeadroom,
    Balanced,
}

impl BudgetState {
    pub fn is_pressured(self) -> bool {
        matches!(self, Self::WaitForReset | Self::Conserve)
    }
}

/// One agent's state, and the window that decided it.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Standing {
    pub harness: Harness,
    pub state: BudgetState,
    pub decided_by: Option<Scope>,
    /// When an exhausted allowance is back.
    pub recheck_at: Option<Timestamp>,
}

fn live(windows: &[Window], harness: Harness) -> impl Iterator<Item = &Window> + Clone {
    windows.iter().filter(move |window| window.live && window.harness == harness)
}

/// One window never offsets another. Without a `task`, the state is never `use-headroom`.
pub fn standing(
    windows: &[Window],
    harness: Harness,
    task: Option<TaskClass>,
    now: Timestamp,
) -> Standing {
    let live = live(windows, harness);
    let decided = |state, by: Option<&Window>| Standing {
        harness,
        state,
        decided_by: by.map(|window| window.scope),
        recheck_at: by.filter(|_| state == BudgetState::WaitForReset).and_then(|it| it.resets_at),
    };
    let main = live.clone().filter(|window| Scope::MAIN.contains(&window.scope));
    let full = main.clone().filter(|window| window.used_percent >= Some(100.0));
    let strained = |it: &&Window| it.pace == Pace::OverPace || it.spendable_percent == Some(0.0);
    let lapsing = |window: &&Window| {
        let soon = |(scope, within): &(Scope, TimeDelta)| {
            window.scope == *scope && window.resets_at.is_some_and(|reset| reset - now <= *within)
        };
        task >= Some(TaskClass::Hard) && window.pace == Pace::UnderPace && LAPSING.iter().any(soon)
    };
    if let Some(last) = full.max_by_key(|window| window.resets_at) {
        decided(BudgetState::WaitForReset, Some(last))
    } else if let Some(window) = live.clone().find(strained) {
        decided(BudgetState::Conserve, Some(window))
    } else if !main.clone().map(|window| window.scope).eq(Scope::MAIN) {
        decided(BudgetState::Unknown, None)
    } else if let Some(window) = main.clone().find(lapsing) {
        decided(BudgetState::UseHeadroom, Some(window))
    } else {
        decided(BudgetState::Balanced, None)
    }
}

/// The answer to `--fail-above`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Within,
    Above,
    Unknown,
}

/// Passes only on a live reading of each of `scopes` for each of `harnesses`.
pub fn judge(windows: &[Window], harnesses: &[Harness], scopes: &[Scope], limit: f64) -> Verdict {
    let used = harnesses.iter().flat_map(|harness| {
        let of = |scope: &Scope| live(windows, *harness).find(|window| window.scope == *scope);
        scopes.iter().map(move |scope| of(scope)?.used_percent)
    });
    let used: Vec<_> = used.collect();
    if used.iter().any(|used| *used > Some(limit)) {
        Verdict::Above
    } else if used.is_empty() || used.contains(&None) {
        Verdict::Unknown
    } else {
        Verdict::Within
    }
}
