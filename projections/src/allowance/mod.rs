//! How much of a subscription's windows is used, as the vendor says. Never derived from tokens.

use chrono::TimeDelta;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::event::{Event, Privacy};
use crate::ids::{Harness, Timestamp};

pub mod budget;
pub mod pace;
#[cfg(test)]
mod tests;

/// The oldest that a live reading can be.
pub const LIVE_FOR: TimeDelta = TimeDelta::minutes(5);
/// How far a source's clock may run ahead of ours.
pub const CLOCK_SKEW: TimeDelta = TimeDelta::minutes(1);
/// Reset times this close together belong to one cycle of a window.
pub const SAME_RESET: TimeDelta = TimeDelta::minutes(2);
/// An unchanged reading is recorded again after this long.
pub const RECORD_EVERY: TimeDelta = TimeDelta::minutes(1);
/// How far used and remaining may be from adding up to 100.
const AGREEMENT: Points = Points(100);

pub const FIVE_HOURS: u32 = 5 * 60;
pub const WEEK: u32 = 7 * 24 * 60;

/// Percentage points of a window, in hundredths, since events hold no floats.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Points(pub u32);

impl Points {
    pub const FULL: Self = Self(10_000);

    /// `None` for what is no percentage at all.
    pub fn from_percent(percent: f64) -> Option<Self> {
        (percent.is_finite() && percent >= 0.0).then(|| Self((percent * 100.0).round() as u32))
    }

    pub fn percent(self) -> f64 {
        f64::from(self.0) / 100.0
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[derive(Serialize, Deserialize, JsonSchema, strum::Display, strum::EnumString)]
#[derive(strum::IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Scope {
    FiveHour,
    Weekly,
    /// A further limit on some models.
    Model,
    Monthly,
    Unknown,
}

impl Scope {
    /// The two windows that every subscription is judged by.
    pub const MAIN: [Self; 2] = [Self::FiveHour, Self::Weekly];
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    StatusLine,
    AppServer,
    SessionLog,
    Cclimits,
    /// What the agent last fetched for its own usage screen.
    AgentCache,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Confidence {
    /// From the agent's own interface.
    Authoritative,
    /// From a companion program.
    Reported,
    Cached,
}

impl Source {
    pub fn confidence(self) -> Confidence {
        match self {
            Self::StatusLine | Self::AppServer | Self::SessionLog => Confidence::Authoritative,
            Self::Cclimits => Confidence::Reported,
            Self::AgentCache => Confidence::Cached,
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::StatusLine => "status line",
            Self::AppServer => "app-server",
            Self::SessionLog => "session log",
            Self::Cclimits => "cclimits",
            Self::AgentCache => "agent's cache",
        }
    }
}

/// One window's figures.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Gauge {
    /// The vendor's name for a further limit; null for the account's main one.
    pub bucket: Option<String>,
    pub duration_minutes: Option<u32>,
    pub used: Points,
    /// Only where the source states it separately.
    pub remaining: Option<Points>,
    pub resets_at: Option<Timestamp>,
}

impl Gauge {
    /// A window of the main limit. `None` if `percent` is no percentage.
    pub fn main(minutes: Option<u32>, percent: f64, resets_at: Option<Timestamp>) -> Option<Self> {
        let used = Points::from_percent(percent)?;
        Some(Self { bucket: None, duration_minutes: minutes, used, remaining: None, resets_at })
    }

    /// By length, since Codex puts any window in any slot. Old releases say 299 and 10079.
    pub fn scope(&self) -> Scope {
        match self.duration_minutes {
            _ if self.bucket.is_some() => Scope::Model,
            Some(minutes) if minutes.abs_diff(FIVE_HOURS) <= 1 => Scope::FiveHour,
            Some(minutes) if minutes.abs_diff(WEEK) <= 1 => Scope::Weekly,
            Some(minutes) if (28..=31).contains(&(minutes / (24 * 60))) => Scope::Monthly,
            _ => Scope::Unknown,
        }
    }

    pub fn duration(&self) -> Option<TimeDelta> {
        let minutes = self.duration_minutes.filter(|minutes| *minutes > 0)?;
        Some(TimeDelta::minutes(minutes.into()))
    }

    /// The smallest step that the figure is known to show.
    pub fn resolution(&self) -> Points {
        Points([100, 10].into_iter().find(|step| self.used.0.is_multiple_of(*step)).unwrap_or(1))
    }

    fn is_consistent(&self) -> bool {
        let agrees = |left: Points| {
            self.used.0.saturating_add(left.0).abs_diff(Points::FULL.0) <= AGREEMENT.0
        };
        self.used <= Points::FULL && self.remaining.is_none_or(agrees)
    }
}

/// What one source said at one time.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AllowanceObserved {
    pub harness: Harness,
    pub source: Source,
    /// When the vendor gave these figures, which may be long before we saw them.
    pub observed_at: Timestamp,
    pub gauges: Vec<Gauge>,
    /// Tells one response from another, where the source gives no time.
    pub response: Option<String>,
}

impl Event for AllowanceObserved {
    const KIND: &'static str = "allowance.observed";
    const PRIVACY: Privacy = Privacy::Shareable;

    fn summary(&self) -> String {
        let gauges = self.gauges.iter().map(|it| format!("{} {}%", it.scope(), it.used.percent()));
        format!("{} ({})", gauges.collect::<Vec<_>>().join(", "), self.source.title())
    }

    fn subject(&self) -> Option<String> {
        Some(self.harness.to_string())
    }
}

impl AllowanceObserved {
    pub fn new(harness: Harness, source: Source, at: Timestamp, gauges: Vec<Gauge>) -> Self {
        Self { harness, source, observed_at: at, gauges, response: None }
    }

    fn bucket(&self) -> Option<Option<&str>> {
        self.gauges.first().map(|gauge| gauge.bucket.as_deref())
    }

    /// Whether it adds anything to `known`. An idle session repeats old figures, and those must
    /// never pass for new ones.
    pub fn is_news(&self, known: &[Self], now: Timestamp) -> bool {
        let mut alike = known.iter().filter(|it| {
            (it.harness, it.source) == (self.harness, self.source) && it.bucket() == self.bucket()
        });
        let newest = alike.clone().filter(|it| it.observed_at <= now + CLOCK_SKEW);
        let is_later = newest.max_by_key(|it| it.observed_at).is_none_or(|newest| {
            let later_by = self.observed_at - newest.observed_at;
            later_by >= if newest.gauges == self.gauges { RECORD_EVERY } else { TimeDelta::zero() }
        });
        let repeats = |it: &Self| {
            let same_response = self.response.is_some() && it.response == self.response;
            it.gauges == self.gauges && (same_response || it.observed_at == self.observed_at)
        };
        !self.gauges.is_empty() && is_later && !alike.any(repeats)
    }

    pub fn readings(&self) -> impl Iterator<Item = Reading> {
        let Self { harness, source, observed_at, .. } = *self;
        self.gauges.iter().cloned().map(move |gauge| Reading {
            harness,
            source,
            observed_at,
            gauge,
        })
    }
}

/// One window at one time.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Reading {
    pub harness: Harness,
    pub source: Source,
    pub observed_at: Timestamp,
    pub gauge: Gauge,
}

/// Whether a reading may drive a decision, or why not.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Freshness {
    Live,
    Stale,
    Cached,
    /// The window has reset since, so the figure says nothing about now.
    Expired,
    /// Dated in the future, beyond 100, or at odds with itself.
    Implausible,
}

impl Reading {
    pub fn freshness(&self, now: Timestamp) -> Freshness {
        let age = now - self.observed_at;
        let outlived = self.gauge.duration().is_some_and(|duration| age >= duration);
        if outlived || self.gauge.resets_at.is_some_and(|reset| reset <= now) {
            Freshness::Expired
        } else if age < -CLOCK_SKEW || !self.gauge.is_consistent() {
            Freshness::Implausible
        } else if self.source.confidence() == Confidence::Cached {
            Freshness::Cached
        } else if age > LIVE_FOR {
            Freshness::Stale
        } else {
            Freshness::Live
        }
    }

    pub fn is_live(&self, now: Timestamp) -> bool {
        self.freshness(now) == Freshness::Live
    }

    /// Whether both are of one window, between the same two resets.
    pub fn same_cycle(&self, other: &Self) -> bool {
        let resets = self.gauge.resets_at.zip(other.gauge.resets_at);
        self.window() == other.window() && resets.is_some_and(|(a, b)| (a - b).abs() <= SAME_RESET)
    }

    /// What tells a window from the others, in the order that they are shown.
    fn window(&self) -> (Harness, Scope, Option<&str>, Option<u32>) {
        let hours = self.gauge.duration_minutes.map(|minutes| minutes.div_ceil(60));
        (self.harness, self.gauge.scope(), self.gauge.bucket.as_deref(), hours)
    }
}
