use super::budget::{BudgetState, Verdict, judge, standing, windows};
use super::pace::{DEFAULT_RESERVE, Pace};
use super::*;
use crate::demand::TaskClass;

const SECOND: TimeDelta = TimeDelta::seconds(1);

fn now() -> Timestamp {
    "2027-01-02T12:00:00Z".parse().unwrap()
}

fn minutes(count: i64) -> TimeDelta {
    TimeDelta::minutes(count)
}

fn reading(duration: u32, used: f64, left: TimeDelta) -> Reading {
    let gauge = Gauge::main(Some(duration), used, Some(now() + left)).unwrap();
    Reading { harness: Harness::Claude, source: Source::StatusLine, observed_at: now(), gauge }
}

fn halfway(duration: u32, used: f64) -> Reading {
    reading(duration, used, minutes(i64::from(duration) / 2))
}

fn aged(reading: Reading, age: TimeDelta) -> Reading {
    Reading { observed_at: now() - age, ..reading }
}

fn state(readings: &[Reading], task: TaskClass) -> BudgetState {
    standing(&windows(readings, DEFAULT_RESERVE, now()), Harness::Claude, Some(task), now()).state
}

#[test]
fn a_reading_is_live_only_within_every_limit() {
    use Freshness::*;
    let usual = || halfway(FIVE_HOURS, 40.0);
    let leaving = |left| {
        let mut reading = usual();
        reading.gauge.remaining = Points::from_percent(left);
        reading
    };
    for (reading, expected) in [
        (aged(usual(), LIVE_FOR), Live),
        (aged(usual(), LIVE_FOR + SECOND), Stale),
        (aged(usual(), -CLOCK_SKEW), Live),
        (aged(usual(), -CLOCK_SKEW - SECOND), Implausible),
        (reading(FIVE_HOURS, 40.0, SECOND), Live),
        (reading(FIVE_HOURS, 40.0, TimeDelta::zero()), Expired),
        (halfway(FIVE_HOURS, 100.0), Live),
        (halfway(FIVE_HOURS, 100.01), Implausible),
        (leaving(61.0), Live),
        (leaving(61.01), Implausible),
        (Reading { source: Source::Cclimits, ..usual() }, Live),
        (Reading { source: Source::AgentCache, ..usual() }, Cached),
    ] {
        assert_eq!(reading.freshness(now()), expected, "{reading:?}");
    }
    assert_eq!(Points::from_percent(-0.1), None);
}

#[test]
fn an_expired_window_has_no_figure_and_is_dropped_after_two_weeks() {
    let listed = |age| windows(&[aged(reading(WEEK, 90.0, -SECOND), age)], 20, now());
    let window = &listed(TimeDelta::days(14))[0];
    assert_eq!((window.used_percent, window.live, window.pace), (None, false, Pace::Unknown));
    assert_eq!(listed(TimeDelta::days(14) + SECOND), []);
}

#[test]
fn a_live_reading_beats_a_newer_cached_one() {
    let cached = Reading { source: Source::AgentCache, ..halfway(WEEK, 9.0) };
    let readings = [aged(halfway(WEEK, 7.0), minutes(3)), aged(halfway(WEEK, 8.0), SECOND), cached];
    assert_eq!(windows(&readings, 20, now())[0].used_percent, Some(8.0));
}

#[test]
fn pace_is_eight_points_either_side_of_the_target() {
    let pace = |used| halfway(FIVE_HOURS, used).pace(20, now());
    let expected = [Pace::OverPace, Pace::OnPace, Pace::OnPace, Pace::UnderPace];
    assert_eq!([49.0, 48.0, 32.0, 31.0].map(pace), expected);
    let early = |used| reading(FIVE_HOURS, used, minutes(295)).pace(20, now());
    assert_eq!([19.99, 20.0].map(early), [Pace::OnPace, Pace::OverPace]);
}

#[test]
fn the_rate_is_the_recent_one_where_readings_show_it() {
    let latest = halfway(FIVE_HOURS, 40.0);
    let after = |age| latest.forecast(&[aged(halfway(FIVE_HOURS, 10.0), age)], now()).unwrap();
    assert_eq!(after(minutes(60)).exhausts_at, Some(now() + minutes(120)));
    assert_eq!(after(minutes(10)).exhausts_at, Some(now() + minutes(20)));
    for age in [minutes(60) + SECOND, minutes(10) - SECOND] {
        assert_eq!((after(age).since, after(age).exhausts_at), (now() - minutes(150), None));
    }
    let young = |left| reading(FIVE_HOURS, 5.0, left).forecast(&[], now()).is_some();
    assert_eq!([minutes(290), minutes(290) + SECOND].map(young), [true, false]);
    let runs_out = |used| halfway(WEEK, used).forecast(&[], now()).unwrap().exhausts_at.is_some();
    assert_eq!([0.0, 49.9, 50.1, 100.0].map(runs_out), [false, false, true, true]);
}

#[test]
fn resets_two_minutes_apart_are_one_cycle() {
    let same =
        |gap| halfway(FIVE_HOURS, 1.0).same_cycle(&reading(FIVE_HOURS, 2.0, minutes(150) + gap));
    assert_eq!([SAME_RESET, SAME_RESET + SECOND].map(same), [true, false]);
}

#[test]
fn the_state_is_the_first_that_matches() {
    use BudgetState::*;
    use TaskClass::{Hard, Standard};
    let (hours, week) = (halfway(FIVE_HOURS, 40.0), halfway(WEEK, 40.0));
    let ending = |used, left| vec![reading(FIVE_HOURS, used, left), week.clone()];
    let week_ending = |left| vec![hours.clone(), reading(WEEK, 10.0, left)];
    for (readings, task, expected) in [
        (ending(100.0, minutes(1)), Hard, WaitForReset),
        (ending(99.99, minutes(1)), Hard, Conserve),
        (ending(80.0, minutes(1)), Hard, Conserve),
        (ending(79.99, minutes(1)), Hard, Balanced),
        (vec![halfway(WEEK, 49.0)], Hard, Conserve),
        (vec![week.clone()], Hard, Unknown),
        (vec![aged(halfway(FIVE_HOURS, 100.0), minutes(6)), week.clone()], Hard, Unknown),
        (ending(10.0, minutes(60)), Hard, UseHeadroom),
        (ending(10.0, minutes(60)), Standard, Balanced),
        (ending(10.0, minutes(60) + SECOND), Hard, Balanced),
        (week_ending(minutes(720)), Hard, UseHeadroom),
        (week_ending(minutes(720) + SECOND), Hard, Balanced),
    ] {
        assert_eq!(state(&readings, task), expected, "{readings:?}");
    }
}

#[test]
fn two_full_windows_wait_for_the_later_reset() {
    let full = windows(&[halfway(FIVE_HOURS, 100.0), halfway(WEEK, 100.0)], 20, now());
    assert_eq!(standing(&full, Harness::Claude, None, now()).recheck_at, full[1].resets_at);
}

#[test]
fn unknown_is_never_a_pass() {
    let both = windows(&[halfway(FIVE_HOURS, 80.0), halfway(WEEK, 10.0)], 20, now());
    let claude = &[Harness::Claude];
    assert_eq!(judge(&both, claude, &Scope::MAIN, 80.0), Verdict::Within);
    assert_eq!(judge(&both, claude, &Scope::MAIN, 79.99), Verdict::Above);
    assert_eq!(judge(&both[..1], claude, &Scope::MAIN, 90.0), Verdict::Unknown);
    assert_eq!(judge(&both[..1], claude, &Scope::MAIN, 70.0), Verdict::Above);
    assert_eq!(
        judge(&both, &[Harness::Claude, Harness::Codex], &Scope::MAIN, 90.0),
        Verdict::Unknown
    );
    assert_eq!(judge(&both, &[], &Scope::MAIN, 90.0), Verdict::Unknown);
}

#[test]
fn unchanged_figures_are_news_once_a_minute_and_older_ones_never() {
    let seen = |used, after| {
        let gauges = vec![halfway(WEEK, used).gauge];
        AllowanceObserved::new(Harness::Claude, Source::StatusLine, now() + after, gauges)
    };
    let known = [seen(5.0, TimeDelta::zero())];
    let fresh = [(5.0, RECORD_EVERY), (5.0, RECORD_EVERY - SECOND), (6.0, SECOND), (6.0, -SECOND)];
    let news = fresh.map(|(used, after)| seen(used, after).is_news(&known, now() + minutes(5)));
    assert_eq!(news, [true, false, true, false]);
}
