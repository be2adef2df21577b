use chrono::{SubsecRound, TimeDelta, Utc};
use serde_json::{Value, json};
use token_harness::scripted::{Allowance, Reply, ScriptedModel, Window};

use crate::clients::succeed;
use crate::support::Home;

/// Each window as scope, used percent, reset time and whether it is live.
pub fn windows(home: &Home, flags: &[&str]) -> Value {
    let data = home.data(&[&["budget"], flags].concat());
    let brief = |it: &Value| json!([it["scope"], it["usedPercent"], it["resetsAt"], it["live"]]);
    data["windows"].as_array().unwrap().iter().map(brief).collect()
}

/// An allowance for the scripted model, and what [`windows`] should make of it.
pub fn served(five_hour: f64, weekly: f64) -> (Allowance, Value) {
    let window = |used_percent, hours| Window {
        used_percent,
        resets_at: Utc::now().trunc_subsecs(0) + TimeDelta::hours(hours),
    };
    let (five_hour, weekly) = (window(five_hour, 3), window(weekly, 90));
    let shown = [("five-hour", five_hour), ("weekly", weekly)]
        .map(|(scope, it)| json!([scope, it.used_percent, it.resets_at, true]));
    (Allowance { five_hour, weekly }, json!(shown))
}

fn captured(now: &str) -> Home {
    let home = Home::new().var("TOKEN_HARNESS_NOW", now);
    home.copy("usage/codex/rate-limits", ".codex");
    home
}

#[test]
fn a_codex_log_gives_the_newest_reading_of_each_limit() {
    let home = captured("2027-01-02T12:31:00Z");
    insta::assert_snapshot!(home.run(&["budget"]), @r"
    Codex: wait for the reset (the five-hour window is used up)
      five-hour  ████████████████████ 100% used
                 resets Sat 16:00 (in 3h 29m); session log, 1m ago
      weekly     ███████████░░░░░░░░░ 55% used, over pace
                 resets Thu 00:00 (in 4d 11h); session log, 1m ago
                 at 0.9 points an hour it runs out Mon 13:59 (in 2d 1h)
      5-hour     ░░░░░░░░░░░░░░░░░░░░ 3% used, under pace (codex_other only)
                 resets Sat 16:00 (in 3h 29m); session log, 1m ago
                 at 2.0 points an hour it lasts until the reset
      7-day      █░░░░░░░░░░░░░░░░░░░ 7% used, under pace (codex_other only)
                 resets Thu 00:00 (in 4d 11h); session log, 1m ago
                 at 0.1 points an hour it lasts until the reset

    Next: token-harness optimize
    --- exit 0
    ");
    let events = home.data(&["log", "verify"])["events"].clone();
    assert_eq!(home.json(&["budget", "--fail-above", "99"])["exitCode"], 3);
    assert_eq!(home.json(&["budget", "--fail-above", "55", "--window", "weekly"])["exitCode"], 0);
    assert_eq!(home.data(&["log", "verify"])["events"], events);
}

#[test]
fn old_and_expired_readings_are_not_current_and_never_pass() {
    let home = captured("2027-01-02T16:00:00Z");
    let shown = windows(&home, &[]);
    assert_eq!(shown[0], json!(["five-hour", null, "2027-01-02T16:00:00Z", false]));
    assert_eq!(shown[1], json!(["weekly", 55.0, "2027-01-07T00:00:00Z", false]));
    assert_eq!(home.json(&["budget", "--fail-above", "100"])["exitCode"], 10);
    assert_eq!(Home::new().json(&["budget", "--fail-above", "100"])["exitCode"], 10);
}

#[test]
fn figures_that_codex_copies_or_repeats_keep_their_age() {
    let line = |time: &str, kind: &str, payload: Value| {
        format!(
            "{}\n",
            json!({ "timestamp": format!("2027-01-02T{time}:00Z"), "type": kind, "payload": payload })
        )
    };
    let count = |time| {
        let window = json!({ "used_percent": 30, "window_minutes": 300, "resets_at": 1798905600 });
        line(
            time,
            "event_msg",
            json!({ "type": "token_count", "rate_limits": { "primary": window } }),
        )
    };
    let turn = |time, id| line(time, "event_msg", json!({ "type": "task_started", "turn_id": id }));
    let home = Home::new();
    let parent = line("14:00", "session_meta", json!({ "id": "01" }));
    home.write(
        ".codex/sessions/a.jsonl",
        parent + &turn("14:00", "02") + &count("14:00") + &count("14:59"),
    );
    let fork = line("14:59", "session_meta", json!({ "id": "03", "forked_from_id": "01" }));
    home.write(".codex/sessions/b.jsonl", fork + &turn("14:59", "02") + &count("14:59"));
    assert_eq!(home.data(&["budget"])["windows"][0]["ageSeconds"], 3600);
}

#[test]
fn claudes_own_cache_is_shown_but_not_live() {
    let home = Home::new();
    let window = json!({ "utilization": 23, "resets_at": "2027-01-02T17:00:00.5+01:00" });
    let cached = json!({ "fetchedAtMs": 1798901990000_u64, "utilization": { "five_hour": window, "seven_day": null } });
    home.write(".claude.json", format!("\u{feff}{}", json!({ "cachedUsageUtilization": cached })));
    assert_eq!(
        windows(&home, &[]),
        json!([["five-hour", 23.0, "2027-01-02T16:00:00.500Z", false]])
    );
    insta::assert_snapshot!(home.run(&["budget"]), @r"
    Claude Code: allowance unknown
      five-hour  ████░░░░░░░░░░░░░░░░ 23% used then; not current
                 resets Sat 16:00 (in 1h 0m); agent's cache, 10s ago
      weekly     Not measured
      - The status line has recorded nothing. It needs a subscription and one
        response. Install it with `token-harness plan --statusline`.
      - cclimits is not installed. It is optional: it can read the allowance while
        Claude Code is idle.

    Next: token-harness plan --statusline
    --- exit 0
    ");
}

#[cfg(unix)]
#[test]
fn cclimits_gives_live_figures_when_it_is_run_read_only() {
    let home = Home::new();
    let window =
        json!({ "used": "23.5%", "remaining": "76.5%", "resets_at": "2027-01-02T17:00:00+00:00" });
    let answer = json!({ "claude": { "source": "claude_code_oauth", "five_hour": window } });
    home.stand_in("cclimits", &format!("echo \"$@\" > ~/flags; echo '{answer}'"));
    assert_eq!(windows(&home, &["--offline"]), json!([]));
    assert_eq!(windows(&home, &[]), json!([["five-hour", 23.5, "2027-01-02T17:00:00Z", true]]));
    let flags = std::fs::read_to_string(home.path("flags")).unwrap();
    assert_eq!(flags, "--claude --json --no-cache-write --no-stale-fallback\n");
}

#[cfg(unix)]
#[test]
fn the_vendor_is_asked_again_only_after_a_minute() {
    let mut home = Home::new();
    let window = json!({ "used": "1%" });
    let account =
        json!({ "source": "claude_code_oauth", "five_hour": window, "seven_day": window });
    home.stand_in(
        "cclimits",
        &format!("printf . >> ~/asked; echo '{}'", json!({ "claude": account })),
    );
    for (time, asked) in [("15:00:00", "."), ("15:00:59", "."), ("15:01:00", "..")] {
        home = home.var("TOKEN_HARNESS_NOW", format!("2027-01-02T{time}Z"));
        home.data(&["budget"]);
        assert_eq!(std::fs::read_to_string(home.path("asked")).unwrap(), asked);
    }
}

#[cfg(unix)]
#[test]
fn each_failure_of_cclimits_has_its_cause_and_none_is_quoted() {
    let error = |text| format!(r#"echo '{{"claude":{{"error":"{text}","details":"PRIVATE"}}}}'"#);
    for (script, cause) in [
        (
            "echo 'PRIVATE: unrecognized arguments: --no-cache-write' >&2; exit 2".into(),
            "companion-too-old",
        ),
        ("echo 'PRIVATE: python3 not found' >&2; exit 1".into(), "no-python"),
        (error("No credentials found"), "no-session"),
        (error("Token expired"), "session-expired"),
        (error("HTTP 429"), "throttled"),
        (error("HTTP 0"), "offline"),
        (r#"echo '{"claude":{"five_hour":{"used":"1%"}}}'"#.into(), "unsupported-source"),
    ] {
        let home = Home::new();
        home.stand_in("cclimits", &script);
        let envelope = home.json(&["budget"]);
        assert_eq!(envelope["data"]["missing"][1]["cause"], cause);
        assert_eq!(envelope["data"]["windows"], json!([]));
        assert!(!envelope.to_string().contains("PRIVATE"));
    }
}

#[test]
#[ignore = "needs codex"]
fn the_headers_that_codex_received_are_shown() {
    let (allowance, expected) = served(12.5, 40.0);
    let model = ScriptedModel::playing([Reply::text("Hello.").allowance(allowance)]).unwrap();
    let home = Home::with_clients(&model);
    succeed(home.codex("Hello"));
    assert_eq!(windows(&home, &["--harness", "codex"]), expected);
}

#[test]
#[ignore = "needs codex"]
fn the_skills_first_command_works_inside_codexs_sandbox() {
    let model = ScriptedModel::playing([
        Reply::shell("true").allowance(served(12.5, 40.0).0),
        Reply::shell("token-harness optimize --task hard --harness codex --json"),
        Reply::text("Done."),
    ])
    .unwrap();
    let home = Home::with_clients(&model);
    home.plan_and_apply(&["--harness", "codex", "--agent-skill"]);
    succeed(home.sandboxed_codex("Go on"));
    let output = model.requests().last().unwrap().tool_results().concat().replace(' ', "");
    for expected in [r#""exitCode":0"#, r#""usedPercent":12.5"#, "reading-unrecorded"] {
        assert!(output.contains(expected), "{output}");
    }
}

#[test]
#[ignore = "needs codex"]
fn codex_is_asked_when_its_logs_have_nothing() {
    let model = ScriptedModel::playing([]).unwrap();
    let (allowance, expected) = served(71.0, 8.0);
    model.set_allowance(allowance);
    let home = Home::with_clients(&model);
    assert_eq!(home.data(&["budget", "--harness=codex"])["missing"][1]["cause"], "no-session");
    let home = home.with_codex_subscription(&model);
    assert_eq!(windows(&home, &["--harness", "codex"]), expected);
}
