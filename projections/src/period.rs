//! The stretch of time that a report covers.

use std::str::FromStr;

use chrono::{DateTime, NaiveDate, NaiveTime, TimeDelta, TimeZone};
use chrono_tz::Tz;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ids::Timestamp;

/// From `since`, included, to `until`, excluded. A null end is open.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Period {
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

impl Period {
    pub const ALL: Self = Self { since: None, until: None };

    pub fn between(since: Timestamp, until: Timestamp) -> Self {
        Self { since: Some(since), until: Some(until) }
    }

    pub fn utc_day(day: NaiveDate) -> Self {
        let start = day.and_time(NaiveTime::MIN).and_utc();
        Self { since: Some(start), until: start.checked_add_signed(TimeDelta::days(1)) }
    }

    pub fn contains(&self, at: Timestamp) -> bool {
        self.millis().contains(&at.timestamp_millis())
    }

    /// Whether any part of a UTC day lies inside.
    pub fn touches(&self, day: NaiveDate) -> bool {
        let (period, day) = (self.millis(), Self::utc_day(day).millis());
        day.start < period.end && period.start < day.end
    }

    /// The period in milliseconds since the epoch.
    pub fn millis(&self) -> std::ops::Range<i64> {
        const OPEN: i64 = i64::MAX / 2;
        let millis = |at: Timestamp| at.timestamp_millis();
        self.since.map_or(-OPEN, millis)..self.until.map_or(OPEN, millis)
    }
}

/// One end of a period, as a user gives it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    Ago(TimeDelta),
    Date(NaiveDate),
    Instant(Timestamp),
}

#[derive(Debug, thiserror::Error)]
#[error("expected a span such as 12h, 7d or 2w, or a date with the year first, such as 2027-01-31")]
pub struct BadMoment;

impl FromStr for Moment {
    type Err = BadMoment;

    fn from_str(text: &str) -> Result<Self, BadMoment> {
        let text = text.trim();
        let year_first = text.bytes().take_while(u8::is_ascii_digit).count();
        let formats: &[&str] = match year_first {
            4 => &["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d"],
            8 => &["%Y%m%d"],
            _ => &[],
        };
        let date = formats.iter().find_map(|format| NaiveDate::parse_from_str(text, format).ok());
        let instant =
            || DateTime::parse_from_rfc3339(text).ok().map(|at| Self::Instant(at.to_utc()));
        date.map(Self::Date).or_else(instant).or_else(|| span(text).map(Self::Ago)).ok_or(BadMoment)
    }
}

fn span(text: &str) -> Option<TimeDelta> {
    let (count, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    let unit = match unit.trim().to_ascii_lowercase().as_str() {
        "h" | "hour" | "hours" => TimeDelta::hours(1),
        "d" | "day" | "days" => TimeDelta::days(1),
        "w" | "week" | "weeks" => TimeDelta::weeks(1),
        _ => return None,
    };
    unit.checked_mul(count.parse().ok()?)
}

impl Moment {
    /// As the start of a period.
    pub fn start(self, now: Timestamp, zone: Tz) -> Timestamp {
        match self {
            Self::Ago(span) => {
                now.checked_sub_signed(span).unwrap_or_default().max(DateTime::UNIX_EPOCH)
            }
            Self::Date(day) => start_of(day, zone),
            Self::Instant(at) => at,
        }
    }

    /// As the end of a period: a date includes its whole day.
    pub fn end(self, now: Timestamp, zone: Tz) -> Timestamp {
        match self {
            Self::Date(day) => start_of(day + TimeDelta::days(1), zone),
            other => other.start(now, zone),
        }
    }
}

/// Reads a date from a settings file, quoted or not.
pub fn optional_date<'de, D: serde::Deserializer<'de>>(
    from: D,
) -> Result<Option<NaiveDate>, D::Error> {
    let text = Option::<toml::Value>::deserialize(from)?.map(|value| match value {
        toml::Value::String(text) => text,
        other => other.to_string(),
    });
    match text.map(|text| text.parse()) {
        None => Ok(None),
        Some(Ok(Moment::Date(day))) => Ok(Some(day)),
        Some(_) => {
            Err(serde::de::Error::custom("expected a date with the year first, such as 2027-01-31"))
        }
    }
}

/// The first instant of a local day. Where clocks skip midnight, that is the end of the gap.
pub fn start_of(day: NaiveDate, zone: Tz) -> Timestamp {
    let midnight = day.and_time(NaiveTime::MIN);
    (0..)
        .map(|quarter| midnight + TimeDelta::minutes(15 * quarter))
        .find_map(|local| zone.from_local_datetime(&local).earliest())
        .map_or(midnight.and_utc(), |at| at.to_utc())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(text: &str) -> Timestamp {
        text.parse().unwrap()
    }

    #[test]
    fn spans_count_back_from_now() {
        let now = at("2027-01-15T12:00:00Z");
        for (text, start) in [("12h", "15T00"), ("7D", "08T12"), (" 2 weeks ", "01T12")] {
            let moment: Moment = text.parse().unwrap();
            assert_eq!(moment.start(now, Tz::UTC), at(&format!("2027-01-{start}:00:00Z")));
        }
    }

    #[test]
    fn an_until_date_includes_its_local_day() {
        for text in ["2026-03-02", "2026/3/2", "20260302"] {
            let end =
                text.parse::<Moment>().unwrap().end(DateTime::UNIX_EPOCH, Tz::America__Los_Angeles);
            assert_eq!(end, at("2026-03-03T08:00:00Z"));
        }
    }

    #[test]
    fn ambiguous_moments_are_refused() {
        for text in ["01/02/2027", "1-2-27", "7", "3m", "-7d", "2027-02-30", ""] {
            assert!(text.parse::<Moment>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_day_without_a_midnight_starts_after_the_gap() {
        let day = NaiveDate::from_ymd_opt(2024, 9, 8).unwrap();
        assert_eq!(start_of(day, Tz::America__Santiago), at("2024-09-08T04:00:00Z"));
    }
}
