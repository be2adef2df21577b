//! Every workflow command and hook, in a project with 1,000 tasks and in one with 10,000.

use std::process::{Command, Stdio};

use serde_json::json;
use token_harness::sample::work::backlog;

use crate::bench::{Bench, Home, row, time};

const RUNS: usize = 7;
const START: &str = "task add Fix --check unit=true --start --switch";
const QUEUE: &str = "delegate reset; task add Fix -s 'Review it' --start --switch";
const LESSON: &str = "note add lesson 'Round once'";

/// A command, and those that prepare each run of it.
#[rustfmt::skip]
const COMMANDS: &[(&str, &[&str])] = &[
    ("task list", &[]),
    ("task list --json", &[]),
    ("task list --ready", &[]),
    ("task show T-00050", &[]),
    ("task add Fix --check unit=true", &[]),
    ("task start ID --switch", &["task add Fix -s Round"]),
    ("task show", &[]),
    ("task edit --priority 2", &[]),
    ("task step add More", &[]),
    ("task step done 1", &[]),
    ("task step undo 1", &[]),
    ("task step sync", &[]),
    ("task block -r Later", &[START]),
    ("task unblock ID", &[START, "task block -r Later"]),
    ("task drop -r Unneeded", &[START]),
    ("task done", &[START]),
    ("task check", &[START]),
    ("task archive --days 9999", &[]),
    ("note add did Rounded", &[]),
    ("note add finding Cents", &[]),
    ("note list", &[]),
    ("note list --json", &[]),
    ("note list 'case 77'", &[]),
    ("note show N-00050", &[]),
    ("note rm ID", &["note add finding Cents"]),
    ("note keep ID", &[LESSON]),
    ("note reject ID", &[LESSON]),
    ("session", &[]),
    ("session --full", &[]),
    ("session list", &[]),
    ("session new", &[]),
    ("session close", &[]),
    ("handoff --save", &[]),
    ("playbook list", &[]),
    ("playbook show diagnose", &[]),
    ("playbook pick 'Find the root cause'", &[]),
    ("playbook save ../migrate.md", &[]),
    ("playbook retire ship", &[]),
    ("playbook review", &[]),
    ("delegate", &[]),
    ("delegate rules", &[]),
    ("delegate plan", &[QUEUE]),
    ("delegate start", &[QUEUE, "delegate plan"]),
    ("delegate finish --summary Fine", &[QUEUE, "delegate plan", "delegate start"]),
    ("delegate reset", &[]),
    ("config get", &[]),
    ("config set mode quick", &[]),
    ("config unset strict", &[]),
    ("init --harness claude", &[]),
    ("up", &[]),
    ("files --task", &[]),
    ("guard 'git status'", &[]),
    ("e2e install", &[]),
    ("e2e new", &["task add Fix --done-when Renders --start --switch"]),
];

const SETTINGS: &str = "strict = true\n[guard]\nforbidden_paths = true\n\
                        [delegate]\nenabled = true\nper_session = 1000\n";

pub fn run(bench: &Bench) {
    for (count, size) in [(1_000, "1,000"), (10_000, "10,000")] {
        if count > 1_000 && !bench.large {
            continue;
        }
        let home = bench.home(&format!("tasks-{count}"), |home| fill(home, count));
        for (line, before) in COMMANDS {
            row(&format!("`{line}`, {size} tasks"), home.time_line(RUNS, line, before), None);
        }
        hooks(&home, size);
        home.with_app(|url| api(url, size));
        if count == 1_000 {
            guard(&home);
        }
    }
}

fn hooks(home: &Home, size: &str) {
    home.run(START);
    let edit = json!({ "tool_name": "Edit", "tool_input": { "file_path": "cart.js" } });
    for event in token_harness::work::hook::EVENTS {
        let hook = || home.fed(home.line(&format!("hook {event}")), edit.clone());
        row(&format!("{event} hook, {size} tasks"), time(RUNS, hook), None);
    }
}

/// The times include starting `curl`.
fn api(url: &str, size: &str) {
    let (base, token) = url.split_once("/#token=").unwrap();
    for route in ["work", "task?id=T-00050"] {
        let get = || {
            let mut curl = Command::new("curl");
            curl.args(["-fsS", "--noproxy", "*", "-H", &format!("x-token-harness-token: {token}")]);
            curl.arg(format!("{base}/api/{route}")).stdout(Stdio::null());
            curl
        };
        row(&format!("`/api/{route}`, {size} tasks"), time(RUNS, get), None);
    }
}

fn guard(home: &Home) {
    for (job, line) in [
        ("an allowed command", "cargo test 2>&1 | tail -20"),
        ("a denied commit", "git add -A && git commit -m wip"),
        ("a push that git is asked about", "git switch -c x && git push"),
    ] {
        let input = json!({ "tool_name": "Bash", "tool_input": { "command": line } });
        let ours = time(101, || home.fed(home.ours(&["hook", "PreToolUse"]), input.clone()));
        let rtk = time(101, || home.fed(home.peer("rtk", &["hook", "claude"]), input.clone()));
        row(&format!("PreToolUse hook, {job}"), ours, Some(("RTK's hook", rtk)));
    }
}

/// A repository in which all the tasks are committed.
fn fill(home: &Home, count: usize) {
    let project = home.0.join("project");
    backlog(&home.host(), count).unwrap();
    std::fs::write(project.join(".token-harness/config.toml"), SETTINGS).unwrap();
    std::fs::write(project.join("cart.js"), "export const total = 0;\n").unwrap();
    std::fs::write(home.0.join("migrate.md"), "1. Write the down step first.\n").unwrap();
    crate::reading::commit_all(&project);
}
