//! Whether usage is going up or down.

use chrono::TimeDelta;
use chrono_tz::Tz;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Filter, Usage};
use crate::ids::Timestamp;
use crate::log::Fault;
use crate::period::{Period, start_of};

const DAYS: usize = 7;
const MIN_ACTIVE_DAYS: usize = 3;
/// A change of more than this many percent is a trend.
const THRESHOLD_PERCENT: u128 = 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Direction {
    Rising,
    Falling,
    Stable,
    Unknown,
}

/// The tokens of the last 7 complete days against those of the 7 before.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Trend {
    pub direction: Direction,
    pub change_percent: Option<f64>,
    pub recent_tokens: u64,
    pub earlier_tokens: u64,
}

impl Trend {
    /// Looks back from `now`, or from the end of the filter's period if that is earlier.
    pub fn of(usage: &Usage<'_>, filter: &Filter, zone: Tz, now: Timestamp) -> Result<Self, Fault> {
        let today = filter
            .period
            .until
            .map_or(now, |until| until.min(now))
            .with_timezone(&zone)
            .date_naive();
        let first = today - TimeDelta::days(2 * DAYS as i64);
        let period = Period::between(start_of(first, zone), start_of(today, zone));
        let mut days = [0u64; 2 * DAYS];
        usage.sums(&Filter { period, ..filter.clone() }, |slice| {
            let day = (slice.at.with_timezone(&zone).date_naive() - first).num_days();
            if let Some(tokens) = days.get_mut(day as usize) {
                *tokens = tokens.saturating_add(slice.tally.tokens.total());
            }
        })?;
        Ok(Self::between(&days[..DAYS], &days[DAYS..]))
    }

    fn between(earlier: &[u64], recent: &[u64]) -> Self {
        let active =
            |days: &[u64]| days.iter().filter(|tokens| **tokens > 0).count() >= MIN_ACTIVE_DAYS;
        let sum = |days: &[u64]| days.iter().copied().fold(0, u64::saturating_add);
        let (earlier_tokens, recent_tokens) = (sum(earlier), sum(recent));
        let known = active(earlier) && active(recent);
        let change = u128::from(recent_tokens.abs_diff(earlier_tokens));
        let direction = match change * 100 > u128::from(earlier_tokens) * THRESHOLD_PERCENT {
            _ if !known => Direction::Unknown,
            false => Direction::Stable,
            true if recent_tokens > earlier_tokens => Direction::Rising,
            true => Direction::Falling,
        };
        let change_percent =
            known.then(|| (recent_tokens as f64 / earlier_tokens as f64 - 1.0) * 100.0);
        Self { direction, change_percent, recent_tokens, earlier_tokens }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trend_needs_more_than_a_fifth_and_three_active_days() {
        for (recent, expected) in [
            ([100, 100, 160], Direction::Stable),
            ([100, 100, 161], Direction::Rising),
            ([100, 100, 40], Direction::Stable),
            ([100, 100, 39], Direction::Falling),
            ([900, 900, 0], Direction::Unknown),
        ] {
            assert_eq!(Trend::between(&[100; 3], &recent).direction, expected, "{recent:?}");
        }
    }
}
