//! Figures as people read them.

use chrono::TimeDelta;
use chrono_tz::Tz;
use projections::ids::Timestamp;
use projections::period::Period;
use projections::usage::history::Figures;

pub const NOT_MEASURED: &str = "Not measured";

/// `1,234,567`
pub fn number(value: impl Into<i128>) -> String {
    let value = value.into();
    let digits = value.unsigned_abs().to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    format!("{}{}", if value < 0 { "-" } else { "" }, groups.join(","))
}

/// `1.23M`: three digits, for narrow columns. Exact below 10,000.
pub fn compact(value: impl Into<i128>) -> String {
    let value = value.into();
    if value.abs() < 10_000 {
        return number(value);
    }
    let (mut scaled, mut unit) = (value as f64, "");
    for next in ["k", "M", "B", "T"] {
        if scaled.abs() >= 999.5 {
            (scaled, unit) = (scaled / 1000.0, next);
        }
    }
    let decimals = [99.95, 9.995].iter().filter(|limit| scaled.abs() < **limit).count();
    format!("{scaled:.decimals$}{unit}")
}

/// `1 request`, `2,000 requests`
pub fn count(value: impl TryInto<i128>, noun: &str) -> String {
    let value = value.try_into().unwrap_or(i128::MAX);
    format!("{} {noun}{}", number(value), if value == 1 { "" } else { "s" })
}

/// `$1,234.50`, or `<$0.01` for an amount that would round to nothing.
pub fn usd(amount: f64) -> String {
    let cents = (amount.abs() * 100.0).round() as i128;
    if cents == 0 && amount > 0.0 {
        return "<$0.01".to_owned();
    }
    format!("{}${}.{:02}", if amount < 0.0 { "-" } else { "" }, number(cents / 100), cents % 100)
}

/// `12.3%`, from 12.3.
pub fn percent(value: f64) -> String {
    if value > 0.0 && value < 0.05 { "<0.1%".to_owned() } else { format!("{value:.1}%") }
}

/// `45s`, `12m`, `3h 20m`, `2d 4h`
pub fn duration(span: TimeDelta) -> String {
    let span = span.abs();
    match (span.num_days(), span.num_hours() % 24, span.num_minutes() % 60) {
        (0, 0, 0) => format!("{}s", span.num_seconds()),
        (0, 0, minutes) => format!("{minutes}m"),
        (0, hours, minutes) => format!("{hours}h {minutes}m"),
        (days, hours, _) => format!("{days}d {hours}h"),
    }
}

/// `since 2027-01-01`, `from 2027-01-01 09:30 to 2027-01-31`, `all time`
pub fn period(period: Period, zone: Tz) -> String {
    let moment = |at: Timestamp, is_end: bool| match at.with_timezone(&zone) {
        local if local.time() != chrono::NaiveTime::MIN => {
            local.format("%Y-%m-%d %H:%M").to_string()
        }
        local => (local.date_naive() - TimeDelta::days(is_end.into())).to_string(),
    };
    match (period.since.map(|at| moment(at, false)), period.until.map(|at| moment(at, true))) {
        (Some(since), Some(until)) => format!("{since} to {until}"),
        (Some(since), None) => format!("since {since}"),
        (None, Some(until)) => format!("up to {until}"),
        (None, None) => "all time".to_owned(),
    }
}

/// A list price, with `+` where some requests have none.
pub fn price(figures: &Figures) -> String {
    let mark = if figures.price_complete { "" } else { "+" };
    figures.list_price_usd.map_or("unknown".to_owned(), |price| usd(price) + mark)
}

/// A bar of at most `width` cells for a share from 0 to 1. Anything above 0 shows.
pub fn bar(share: f64, width: usize) -> String {
    let eighths = (share.clamp(0.0, 1.0) * (width * 8) as f64).ceil() as usize;
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}

pub fn capitalized(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// Enough of a session's id to tell it from others. Codex's are version 7 UUIDs, whose first 8
/// digits change only about once a minute.
pub fn short_session(id: &str) -> String {
    let is_timed = id.get(13..15) == Some("-7");
    id.chars().take(if is_timed { 13 } else { 8 }).collect()
}

/// Text from outside, with whatever could steer a terminal replaced.
pub fn printable(text: &str) -> String {
    let steers =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let safe = |c| {
        if c == '\t' {
            ' '
        } else if steers(c) {
            char::REPLACEMENT_CHARACTER
        } else {
            c
        }
    };
    text.chars().map(safe).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_round_without_growing() {
        let shown = [9_999, 10_000, 999_499, 999_500, -1_234_567, 99_960_000]
            .map(|value: i64| compact(value));
        assert_eq!(shown, ["9,999", "10.0k", "999k", "1.00M", "-1.23M", "100M"]);
        assert_eq!([0.0, 0.004, 1234.499].map(usd), ["$0.00", "<$0.01", "$1,234.50"]);
    }

    #[test]
    fn sessions_of_one_minute_stay_apart() {
        let ids = ["01a2d661-d50d-7e22-ba1e-2a18e7ef6d9c", "425090c9-a730-4122-b71e-108ea1fcf18e"];
        assert_eq!(ids.map(short_session), ["01a2d661-d50d", "425090c9"]);
    }

    #[test]
    fn escapes_stay_text() {
        assert_eq!(printable("a\x1b[2Jb\u{202e}\n"), "a\u{fffd}[2Jb\u{fffd}\u{fffd}");
    }
}
