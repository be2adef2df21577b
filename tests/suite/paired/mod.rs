//! Captures, campaigns, candidates and scheduling, through the command line.

use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};

use crate::logs::{lines, reply};
use crate::support::Home;

mod activation;
mod campaign;
mod clients;
mod schedule;

/// A Claude Code session of its own, with one request for each model.
fn session_on(home: &Home, models: &[&str], input: u64) {
    static SESSIONS: AtomicU32 = AtomicU32::new(0);
    let name = format!("run{}", SESSIONS.fetch_add(1, Ordering::Relaxed));
    let request = |(model, second): (&&str, i64)| {
        let at = home.host().now() + chrono::TimeDelta::seconds(second - 10);
        let mut row = reply(&format!("{name}-{second}"), &at.to_rfc3339(), input, 0);
        (row["sessionId"], row["message"]["model"]) = (json!(name), json!(model));
        row
    };
    let rows: Vec<_> = models.iter().zip(0..).map(request).collect();
    home.write(format!(".claude/projects/-work/{name}.jsonl"), lines(&rows));
}

fn session(home: &Home, input: u64) {
    session_on(home, &["claude-sonnet-4-6"], input);
}

fn matrix(home: &Home, candidate: &str) -> Value {
    home.ok(&format!(
        "benchmark-matrix --benchmark-id trial --candidate {candidate} --harness claude"
    ))
}

/// The command that a text report ends with, which must be its only one.
fn pasted(home: &Home, line: &str) -> String {
    let words = shlex::split(line).unwrap();
    let ran = home.run(&words.iter().map(String::as_str).collect::<Vec<_>>());
    assert_eq!((ran.code, ran.stdout.matches("Next: ").count()), (0, 1), "{ran}");
    ran.stdout.lines().last().unwrap().strip_prefix("Next: token-harness ").unwrap().to_owned()
}

/// Follows the campaign `trial` for at most this many runs, by pasting what it prints. `work` gets
/// each run's number and whether it is the optimized one.
fn follow(home: &Home, candidate: &str, runs: usize, mut work: impl FnMut(usize, bool)) -> Value {
    let overview =
        format!("benchmark-matrix --benchmark-id trial --candidate {candidate} --harness claude");
    let mut next = pasted(home, &overview);
    for run in 0..runs {
        if !next.starts_with("benchmark-start") {
            break;
        }
        let finish = pasted(home, &next);
        work(run, next.contains("--variant optimized"));
        next = pasted(home, &finish);
    }
    matrix(home, candidate)
}

/// Captures one standard run of a pair that stands alone, and gives that run's view.
fn capture(home: &Home, id: &str, variant: &str, flags: &str, work: impl FnOnce()) -> Value {
    let run = format!("--benchmark-id {id} --variant {variant}");
    home.ok(&format!("benchmark-start {run} --task standard {flags}"));
    work();
    home.ok(&format!("benchmark-finish {run} --quality passed"))["pair"][variant].take()
}

/// The exit status and the code of a command that is refused.
fn refusal(home: &Home, line: &str) -> String {
    let envelope = home.th(line);
    let diagnostic = envelope["diagnostics"].as_array().unwrap().last().unwrap();
    assert!(diagnostic["remediation"].is_string());
    format!("{} {}", envelope["exitCode"], diagnostic["code"].as_str().unwrap())
}
