//! Every command outside the workflow, and the app, for someone who has used all of them: in a small
//! home, a usual one, and one of ten times that size.

use std::process::Command;

use token_harness::ledger::Ledger;
use token_harness::sample;

use crate::bench::{Bench, Home, row, spec, time};

const RUNS: usize = 5;
const PLAN: &str = "plan --harness claude --agent-skill";
const APPLY: &str = "apply --plan ID --yes";
const START: &str =
    "benchmark-start --benchmark-id fix --variant baseline --task hard --harness claude --offline";
const DISCARD: &str = "benchmark-finish --benchmark-id fix --variant baseline --discard --offline";

/// A command, and those that prepare each run of it.
#[rustfmt::skip]
const COMMANDS: &[(&str, &[&str])] = &[
    ("ui --json", &[]),
    ("doctor", &[]),
    ("status", &[]),
    ("savings", &[]),
    ("savings --since 7d", &[]),
    ("savings --explain", &[]),
    ("history", &[]),
    ("history --since 7d", &[]),
    ("history --by project", &[]),
    ("history --by session", &[]),
    ("history --explain", &[]),
    ("insights", &[]),
    ("insights --since 7d", &[]),
    ("budget --offline", &[]),
    ("plan", &[]),
    (PLAN, &[]),
    ("stack-review", &[]),
    ("optimize --offline", &[]),
    ("context", &[]),
    ("mcp", &[]),
    ("schedule --current claude --candidate codex --task-class hard --offline", &[]),
    ("candidates", &[]),
    ("candidates --compare", &[]),
    ("benchmark-matrix", &[]),
    ("benchmark-matrix --benchmark-id trial0", &[]),
    ("benchmark --benchmark-id trial0-m-1", &[]),
    (DISCARD, &[START]),
    ("rollback --yes", &[PLAN, APPLY]),
    ("handoff --objective Round --next-action Test", &[]),
    ("metrics", &[]),
    ("sync", &[]),
    ("log", &[]),
    ("log --kind usage --since 7d", &[]),
    ("log --text absent", &[]),
    ("log show 9", &[]),
    ("log verify", &[]),
    ("log checkpoint", &[]),
    ("log export", &[]),
    ("export usage", &[]),
    ("export reductions", &[]),
    ("bundle export --since 7d --out b.json", &[]),
    ("bundle verify b.json", &[]),
    ("bundle show b.json", &[]),
    ("schema list", &[]),
    ("completions bash", &[]),
    ("man", &[]),
    ("--help", &[]),
];

/// A command, and the one that takes it back after each run.
const UNDONE: &[(&str, &[&str], &str)] = &[
    (APPLY, &[PLAN], "rollback --yes"),
    (START, &[], DISCARD),
    ("uninstall --yes", &[], "rollback --yes"),
];

pub fn run(bench: &Bench) {
    for (megabytes, size) in [(10, "small"), (1_000, "usual"), (10_000, "large")] {
        if megabytes > 1_000 && !bench.large {
            continue;
        }
        let home = fill(bench, megabytes);
        for (line, before) in COMMANDS {
            row(&format!("`{line}`, {size}"), home.time_line(RUNS, line, before), None);
        }
        let ledger = Ledger::open(&home.host()).unwrap();
        let as_of = format!("history --as-of {}", ledger.head(ledger.origin()).unwrap().seq);
        drop(ledger);
        row(&format!("`history --as-of SEQ`, {size}"), home.time_line(RUNS, &as_of, &[]), None);
        for (line, before, undo) in UNDONE {
            let mut ran = false;
            let timing = time(RUNS, || {
                if std::mem::replace(&mut ran, true) {
                    home.run(undo);
                }
                home.prepared(line, before)
            });
            home.run(undo);
            row(&format!("`{line}`, {size}"), timing, None);
        }
        let status = || {
            let input = serde_json::from_str(crate::statusline::INPUT).unwrap();
            home.fed(home.line("statusline"), input)
        };
        row(&format!("`statusline`, {size}"), time(RUNS, status), None);
        home.with_app(|url| {
            let script = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/speed/app.js");
            let timed = Command::new("node").args([script, url, size]).status();
            assert!(timed.is_ok_and(|status| status.success()), "app.js failed: run .ci/install");
        });
        another_machine(bench, &home, size);
        // Last, since the next import would read every log again.
        row(&format!("`log rebuild`, {size}"), home.time_line(1, "log rebuild", &[]), None);
    }
}

/// Imports a small bundle, reports on both machines, and forgets the other again.
fn another_machine(bench: &Bench, home: &Home, size: &str) {
    let laptop = bench.history(5);
    laptop.run("bundle export --out ../../laptop.json");
    let origin = Ledger::open(&laptop.host()).unwrap().origin().clone();
    let (import, forget) = ("bundle import ../../laptop.json", format!("bundle forget {origin}"));
    row(&format!("`bundle import` again, {size}"), home.time_line(RUNS, import, &[]), None);
    row(&format!("`history` of two machines, {size}"), home.time_line(RUNS, "history", &[]), None);
    row(&format!("`bundle forget`, {size}"), home.time_line(RUNS, &forget, &[import]), None);
}

/// For each megabyte of logs, 200 reductions and 10 other events, all imported.
fn fill(bench: &Bench, megabytes: u32) -> Home {
    let home = bench.history(megabytes.into());
    home.forget();
    sample::busy::fill(&home.host(), (10 * megabytes as usize).max(1_700)).unwrap();
    sample::rtk::write(&home.rtk_database(), &spec(), 200 * megabytes).unwrap();
    home.run("sync");
    home
}
