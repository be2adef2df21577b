use chrono::TimeDelta;
use projections::allowance::{AllowanceObserved, FIVE_HOURS, Gauge, Source, WEEK};
use projections::ids::{Harness, Timestamp};
use serde_json::{Value, json};

use super::refusal;
use crate::support::{Home, NOW};

const SCHEDULE: &str = "schedule --current claude --candidate codex";

fn minute(minutes: i64) -> Timestamp {
    NOW.parse::<Timestamp>().unwrap() + TimeDelta::minutes(minutes)
}

/// Moves the clock on by a minute, and records a reading of windows that reset at `reset`.
fn reading(home: Home, harness: Harness, used: [f64; 2], reset: i64) -> Home {
    let now = home.host().now() + TimeDelta::minutes(1);
    let home = home.var("TOKEN_HARNESS_NOW", now.to_rfc3339());
    let gauges = [(FIVE_HOURS, used[0], reset), (WEEK, used[1], 600)];
    let gauges = gauges
        .map(|(length, used, reset)| Gauge::main(Some(length), used, Some(minute(reset))).unwrap());
    home.ledger()
        .append(&AllowanceObserved::new(harness, Source::StatusLine, now, gauges.into()))
        .unwrap();
    home
}

/// Four standard runs that use 4, 6, 5 and 7 five-hour points, and leave 40 and 8 to spend.
fn with_runs(home: Home, harness: Harness) -> Home {
    let mut home = reading(home, harness, [18.0, 69.0], 100);
    for (run, used) in
        [[22.0, 70.0], [28.0, 70.0], [33.0, 71.0], [40.0, 72.0]].into_iter().enumerate()
    {
        let run = format!("--benchmark-id {harness}{run} --variant baseline");
        home.ok(&format!("benchmark-start {run} --task standard --harness {harness}"));
        home = reading(home, harness, used, 100);
        home.ok(&format!("benchmark-finish {run} --quality passed"));
    }
    home
}

fn ruling(schedule: Value) -> String {
    format!("{} {}", schedule["decision"], schedule["reasons"][0]["code"]).replace('"', "")
}

#[test]
fn capacity_comes_from_captured_runs() {
    let home = with_runs(Home::new(), Harness::Claude);
    let advice = home.ok("optimize --harness claude --tasks-left 8")["harnesses"][0].take();
    assert_eq!(
        [&advice["capacity"]["tasks"], &advice["capacity"]["limitedBy"]],
        [&json!(6), &json!("five-hour")]
    );
    assert_eq!(
        advice["capacity"]["backlog"],
        json!({"tasksLeft": 8, "state": "shortfall", "uncovered": 2})
    );
    assert_eq!(advice["advice"][0]["code"], "backlog-short");
    assert_eq!(
        ruling(home.ok(&format!("{SCHEDULE} --task-class standard"))),
        "stay candidate-absent"
    );

    let home = reading(with_runs(home, Harness::Codex), Harness::Claude, [70.0, 72.0], 100);
    assert_eq!(
        ruling(home.ok(&format!("{SCHEDULE} --task-class standard --tasks-left 3"))),
        "switch current-pressured"
    );
    let workload = format!("{SCHEDULE} --workload standard=5");
    insta::assert_snapshot!(home.run(&workload.split(' ').collect::<Vec<_>>()), @"
    Split the work. It fits if Codex takes a part.

    Class     Claude Code  Codex  Left over
    standard            1      4          0

    Claude Code
      Budget           conserve
      Spendable        10.0 five-hour and 8.0 weekly points
      A standard task  6.1 five-hour and 1.0 weekly points; quality passed

    Codex
      Budget           balanced
      Spendable        40.0 five-hour and 8.0 weekly points
      A standard task  6.1 five-hour and 1.0 weekly points; quality passed

    Next: token-harness handoff --help
    --- exit 0
    ");
    home.exits(2, &format!("{workload} --tasks-left 1"));
    home.exits(2, &workload.replace("codex", "claude"));
}

#[test]
fn a_reset_inside_a_run_voids_only_that_window() {
    let home = reading(Home::new(), Harness::Claude, [50.0, 10.0], 2);
    home.ok("benchmark-start --benchmark-id fix --variant baseline --task hard --harness claude");
    let home = reading(home, Harness::Claude, [55.0, 12.0], 302);
    let finished =
        home.ok("benchmark-finish --benchmark-id fix --variant baseline --quality passed");
    let windows = &finished["pair"]["baseline"]["allowance"];
    assert_eq!(
        [&windows[0]["reason"], &windows[1]["delta"]["points"]],
        [&json!("window-reset"), &json!(2.0)]
    );
}

#[test]
fn failed_runs_raise_the_advised_effort() {
    let home = Home::new();
    home.write(".codex/config.toml", "model_reasoning_effort = 'medium'\n");
    for (run, advised) in [(1, "medium"), (2, "high")] {
        let run = format!("--benchmark-id fix{run} --variant baseline");
        home.ok(&format!("benchmark-start {run} --task standard --harness codex"));
        home.ok(&format!("benchmark-finish {run} --quality failed"));
        assert_eq!(
            home.ok("optimize --harness codex")["harnesses"][0]["recommended"]["effort"],
            advised
        );
    }
}

#[test]
fn a_recorded_harmful_transfer_keeps_work_where_it_is() {
    let home = Home::new();
    home.write("project/handoff.md", "the private objective");
    let transfer = "--benchmark-id move --handoff-file handoff.md";
    for (variant, harness, quality) in
        [("baseline", "claude", "passed"), ("optimized", "codex", "failed")]
    {
        let run = format!("--benchmark-id move --variant {variant}");
        home.ok(&format!("benchmark-start {run} --task hard --harness {harness}"));
        assert_eq!(refusal(&home, &format!("transfer {transfer}")), "5 pair-unfinished");
        home.ok(&format!("benchmark-finish {run} --quality {quality}"));
    }
    assert_eq!(home.ok("benchmark --benchmark-id move")["reasons"], json!(["harness-differs"]));
    assert_eq!(home.ok("savings")["paired"]["effects"], json!([]));
    let home = reading(
        reading(home, Harness::Claude, [100.0, 50.0], 100),
        Harness::Codex,
        [5.0, 5.0],
        100,
    );
    let advised = || ruling(home.ok(&format!("{SCHEDULE} --task-class hard")));
    assert_eq!(home.ok(&format!("transfer {transfer}"))["verdict"], "harmful");
    assert_eq!(advised(), "switch current-pressured");
    home.ok(&format!("transfer-record {transfer}"));
    assert_eq!(advised(), "stay transfer-harmful");
    assert_eq!(refusal(&home, &format!("transfer-record {transfer}")), "5 already-recorded");
    assert!(!home.run(&["log", "export"]).stdout.contains("private objective"));
}
