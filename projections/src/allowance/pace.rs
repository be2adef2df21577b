//! Whether a window will last.

use chrono::TimeDelta;
use schemars::JsonSchema;
use serde::Serialize;

use super::Reading;
use crate::ids::Timestamp;

/// The percent of a window that is kept back, unless the user says otherwise.
pub const DEFAULT_RESERVE: u8 = 20;
pub const MAX_RESERVE: u8 = 95;
/// How many points off the target is still on pace.
const TOLERANCE: f64 = 8.0;
/// A window opens on first use, so a burst up to this many points is normal.
const EARLY_BURST: f64 = 20.0;
/// The present rate is taken over the last fifth of a window's length at most: an hour of five.
const RECENT_PART: i32 = 5;
/// Less than a thirtieth of it, ten minutes of five hours, shows no rate.
const SHORTEST_PART: i32 = 30;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Pace {
    OverPace,
    OnPace,
    UnderPace,
    Unknown,
}

/// Where the present rate leads.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Forecast {
    pub points_per_hour: f64,
    /// The rate is measured from here: an earlier reading, or else the window's opening.
    pub since: Timestamp,
    /// Null if the window lasts until its reset.
    pub exhausts_at: Option<Timestamp>,
}

impl Reading {
    fn opened_at(&self) -> Option<Timestamp> {
        self.gauge.resets_at?.checked_sub_signed(self.gauge.duration()?)
    }

    /// What would be used by `now` if all but the reserve were spread evenly over the window.
    pub fn target(&self, reserve: u8, now: Timestamp) -> Option<f64> {
        let elapsed = (now - self.opened_at().filter(|_| self.is_live(now))?).as_seconds_f64();
        let share = elapsed / self.gauge.duration()?.as_seconds_f64();
        Some((100.0 - f64::from(reserve)) * share.clamp(0.0, 1.0))
    }

    pub fn pace(&self, reserve: u8, now: Timestamp) -> Pace {
        let used = self.gauge.used.percent();
        match self.target(reserve, now) {
            None => Pace::Unknown,
            Some(target) if used > target + TOLERANCE && used >= EARLY_BURST => Pace::OverPace,
            Some(target) if used < target - TOLERANCE => Pace::UnderPace,
            Some(_) => Pace::OnPace,
        }
    }

    /// The points left above the reserve.
    pub fn spendable(&self, reserve: u8, now: Timestamp) -> Option<f64> {
        let left = (100 - u32::from(reserve.min(100))) * 100;
        self.is_live(now).then(|| super::Points(left.saturating_sub(self.gauge.used.0)).percent())
    }

    /// `earlier` may hold readings of any window.
    pub fn forecast(&self, earlier: &[Self], now: Timestamp) -> Option<Forecast> {
        let duration = self.gauge.duration().filter(|_| self.is_live(now))?;
        let span_from = |start: Timestamp| self.observed_at - start;
        let recent = earlier.iter().filter(|it| {
            let spans = duration / SHORTEST_PART..=duration / RECENT_PART;
            self.same_cycle(it)
                && it.gauge.used <= self.gauge.used
                && spans.contains(&span_from(it.observed_at))
        });
        let (since, used_then) = match recent.min_by_key(|it| it.observed_at) {
            Some(first) => (first.observed_at, first.gauge.used.percent()),
            None => (self.opened_at()?, 0.0),
        };
        if span_from(since) < duration / SHORTEST_PART {
            return None;
        }
        let used = self.gauge.used.percent();
        let per_second = (used - used_then) / span_from(since).as_seconds_f64();
        let seconds_left = if used < 100.0 { (100.0 - used) / per_second } else { 0.0 };
        let lasts = seconds_left >= (self.gauge.resets_at? - self.observed_at).as_seconds_f64();
        let end = || self.observed_at + TimeDelta::seconds(seconds_left.round() as i64);
        Some(Forecast {
            points_per_hour: per_second * 3600.0,
            since,
            exhausts_at: (!lasts).then(end),
        })
    }
}
