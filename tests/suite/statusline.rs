use serde_json::{Value, json};

use crate::budget::windows;
use crate::support::{Home, fixture};

const NOON: &str = "2027-01-02T12:40:00Z";
const LINE: &str = "Sonnet 5.6 medium | ctx 5% | 5h 44% (2h 20m) | 7d 17% (3d 23h)\n";

fn home_at(now: &str) -> Home {
    Home::new().var("TOKEN_HARNESS_NOW", now)
}

fn input(name: &str) -> String {
    std::fs::read_to_string(fixture(&format!("allowance/statusline-{name}.json"))).unwrap()
}

fn line(home: &Home, input: &str) -> String {
    let ran = home.run_with_input(&["statusline"], input);
    assert_eq!((ran.code, ran.stderr.as_str()), (0, ""));
    ran.stdout
}

#[test]
fn the_line_shows_what_is_known_and_records_the_allowance_once() {
    let home = home_at(NOON);
    assert_eq!(line(&home, &input("before-first-response")), "Sonnet 5.6 medium\n");
    assert_eq!(line(&home, &input("api-key")), "Opus 5.6 medium | ctx 5%\n");
    assert_eq!(line(&home, &input("subscription")), LINE);
    assert_eq!(windows(&home, &[])[0], json!(["five-hour", 43.7, "2027-01-02T15:00:00Z", true]));

    let home = home.var("TOKEN_HARNESS_NOW", "2027-01-02T15:30:00Z");
    assert!(line(&home, &input("subscription")).ends_with("5h reset | 7d ~17% (3d 20h)\n"));
    assert_eq!(home.data(&["log", "verify"])["events"], 1);
}

#[test]
fn a_reading_is_as_old_as_the_sessions_last_response() {
    let home = home_at(NOON);
    let row =
        |kind, time| json!({ "type": kind, "timestamp": time, "message": { "role": "assistant" } });
    let (answer, prompt) = (row("assistant", "2027-01-02T12:10:00Z"), row("user", NOON));
    let filler = "x".repeat(300_000);
    let transcript = home.write("session.jsonl", format!("{answer}\n{prompt}\n{filler}\n"));
    // A sync has just run, so none starts.
    home.write("state/statusline.synced", "");
    let mut status: Value = serde_json::from_str(&input("subscription")).unwrap();
    status["transcript_path"] = json!(transcript);
    assert!(line(&home, &status.to_string()).contains("5h ~44%"));
    assert_eq!(home.data(&["budget"])["windows"][0]["ageSeconds"], 1800);
}

#[test]
fn todays_usage_is_what_the_last_import_found() {
    let home = Home::new();
    home.copy("usage/claude-code/plain", ".claude");
    assert!(!line(&home, &input("api-key")).contains("today"));
    let totals = home.data(&["history"])["totals"].clone();
    let ran = home.run_with_input(&["statusline", "--json"], &input("api-key"));
    assert_eq!(serde_json::from_str::<Value>(&ran.stdout).unwrap()["data"]["today"], totals);
    assert!(line(&home, &input("api-key")).contains(" | today "));
    assert!(!line(&home.var("TOKEN_HARNESS_NOW", "2027-01-03T00:00:00Z"), "{}").contains("today"));
}

#[test]
fn a_growing_session_is_imported_in_the_background() {
    let home = Home::new();
    home.copy("usage/claude-code/plain", ".claude");
    let status = json!({ "transcript_path": home.write("session.jsonl", "{}\n") }).to_string();
    let start = std::time::Instant::now();
    while !line(&home, &status).starts_with("today ") {
        assert!(start.elapsed().as_secs() < 120, "no import ran");
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
}

#[test]
fn bad_input_gives_a_plain_line() {
    let home = home_at(NOON);
    for bad in ["", "not json", "[1]", "null", &"[".repeat(100_000), r#"{"rate_limits":7}"#] {
        assert_eq!(line(&home, bad), "token-harness: no status from Claude Code\n");
    }
    let odd = r#"{"model":{"id":"a\n\u001b[2J"},"effort":3,"rate_limits":{"five_hour":{"used_percentage":-1}}}"#;
    assert_eq!(line(&home, odd), "a\u{fffd}\u{fffd}[2J\n");
    home.write("state/ledger.db", "This is no database.");
    assert_eq!(line(&home, &input("subscription")), LINE);
}

#[test]
fn ten_lines_finish_while_the_ledger_is_locked_and_the_reading_is_kept() {
    let home = home_at(NOON);
    let while_locked = || {
        std::thread::scope(|scope| {
            for _ in 0..10 {
                scope.spawn(|| assert_eq!(line(&home, &input("subscription")), LINE));
            }
        });
        Ok(())
    };
    home.ledger().write(while_locked).unwrap();
    assert_eq!(windows(&home, &[])[0][1], 43.7);
    assert_eq!(home.data(&["log", "verify"])["events"], 1);
}

#[cfg(unix)]
#[test]
fn the_users_own_line_is_kept_and_comes_back() {
    let home = home_at(NOON);
    let theirs = r#"printf '\033[1m%s\n' "it's $(grep -c session_id)""#;
    let before = format!(
        "{:#}\n",
        json!({ "statusLine": { "type": "command", "command": theirs, "padding": 2 } })
    );
    let path = home.write(".claude/settings.json", &before);
    home.plan_and_apply(&["--statusline"]);
    assert_eq!(home.data(&["plan", "--statusline"])["id"], Value::Null);

    let settings: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    assert_eq!(settings["statusLine"]["padding"], 2);
    let mut shell = home.command("sh");
    shell.args(["-c", settings["statusLine"]["command"].as_str().unwrap()]);
    let limit = std::time::Duration::from_secs(60);
    let ran = token_harness::sys::process::run(shell, input("subscription").as_bytes(), limit);
    assert_eq!(ran.unwrap().stdout, format!("\x1b[1mit's 1\n{LINE}"));

    home.data(&["uninstall", "--yes"]);
    assert_eq!(std::fs::read_to_string(&path).unwrap(), before);
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs claude and script"]
fn the_headers_that_claude_received_reach_budget_through_its_status_line() {
    use std::process::Stdio;
    use std::time::{Duration, Instant};

    use token_harness::scripted::{Reply, ScriptedModel};
    use token_harness::sys::process::Tree;

    let model = ScriptedModel::answering(|_| Reply::text("Hello.")).unwrap();
    let (allowance, expected) = crate::budget::served(42.0, 17.0);
    model.set_allowance(allowance);
    let home = Home::with_clients(&model).with_claude_subscription().var("TERM", "xterm-256color");
    let projects =
        json!({ home.path("project").to_str().unwrap(): { "hasTrustDialogAccepted": true } });
    home.write(
        ".claude.json",
        json!({ "hasCompletedOnboarding": true, "projects": projects }).to_string(),
    );
    home.plan_and_apply(&["--statusline"]);

    // The status line runs only in the terminal interface, so `script` lends it a terminal.
    let mut terminal = home.command("script");
    terminal.args(["-qfc", "claude --permission-mode manual Hello"]).arg(home.path("screen"));
    terminal.stdin(Stdio::piped()).stdout(Stdio::null());
    let _claude = Tree::spawn(terminal).unwrap();
    let start = Instant::now();
    while windows(&home, &["--harness", "claude"]) != expected {
        let screen = || std::fs::read_to_string(home.path("screen"));
        assert!(start.elapsed() < Duration::from_secs(120), "{:?}", screen());
        std::thread::sleep(Duration::from_millis(250));
    }
}
