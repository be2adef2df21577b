//! The hook before each tool call, and the task commands in a project with 1,000 tasks.

use std::fs::File;
use std::process::Command;

use serde_json::json;
use token_harness::host::Host;
use token_harness::work::Workspace;
use token_harness::work::tasks::close;

use crate::bench::{Bench, Home, row, time};

pub fn run(bench: &Bench) {
    for (count, size) in [(1_000, "1,000"), (10_000, "10,000")] {
        if count > 1_000 && !bench.large {
            continue;
        }
        let home = bench.home(&format!("tasks-{count}"), |home| fill(home, count));
        let list = time(41, || home.ours(&["task", "list"]));
        row(&format!("`task list`, {size} tasks"), list, None);
        let note = time(11, || home.ours(&["note", "add", "did", "Rounded once"]));
        row(&format!("`note add`, {size} tasks"), note, None);
        if count == 1_000 {
            hooks(&home);
        }
    }
}

fn hooks(home: &Home) {
    let payload = home.0.join("payload.json");
    for (job, line) in [
        ("an allowed command", "cargo test 2>&1 | tail -20"),
        ("a denied commit", "git add -A && git commit -m wip"),
        ("a push that git is asked about", "git switch -c x && git push"),
    ] {
        let input = json!({ "cwd": home.0.join("project"), "tool_name": "Bash", "tool_input": { "command": line } });
        std::fs::write(&payload, input.to_string()).unwrap();
        let fed = |mut command: Command| {
            command.stdin(File::open(&payload).unwrap());
            command
        };
        let ours = time(101, || fed(home.ours(&["hook", "PreToolUse"])));
        let rtk = time(101, || fed(home.peer("rtk", &["hook", "claude"])));
        row(&format!("PreToolUse hook, {job}"), ours, Some(("RTK's hook", rtk)));
    }
}

/// The tasks arrive as files, as by a clone. A hundred are then closed here.
fn fill(home: &Home, count: usize) {
    let project = home.0.join("project");
    assert!(
        Command::new("git")
            .args(["init", "-q", "-b", "main"])
            .arg(&project)
            .status()
            .unwrap()
            .success()
    );
    let tasks = project.join(".token-harness/tasks");
    std::fs::create_dir_all(&tasks).unwrap();
    for number in 0..count {
        let text = format!(
            "+++\ntitle = \"Handle case {number} at checkout\"\nstate = \"open\"\npriority = {}\n\
             created = \"2027-01-02T12:00:00Z\"\ndone_when = [\"The totals match\"]\n\n\
             [[checks]]\nname = \"unit\"\nrun = \"npm test\"\n+++\n\n\
             ## Steps\n\n- [x] Reproduce it\n- [ ] Fix it\n- [ ] Add a test\n",
            number % 5
        );
        std::fs::write(tasks.join(format!("T-{number:05}.md")), text).unwrap();
    }
    let vars = [("TOKEN_HARNESS_HOME".into(), home.state().into())];
    let workspace = Workspace::open(&Host::new(vars, home.0.clone(), project).unwrap()).unwrap();
    for number in 0..100 {
        close::abandon(&workspace, Some(&format!("T-{number:05}")), Some("Not needed"), None)
            .unwrap();
    }
}
