//! Each row of the tables in `docs/migrating.md` names commands that do what the old ones did.

use super::{repository, text};

/// How a row's first cell starts, and for each command a text that it prints. A leading `!` applies
/// the command's plan. `ID` is the id that the last `note add` gave.
#[rustfmt::skip]
const ROWS: &[(&str, &[(&str, &str)])] = &[
    ("`init`", &[("init --detect", "Rust"), ("!init --harness claude", "cargo test"), ("init", "scripts/init.sh")]),
    ("`run`", &[("!config unset app.tools", "app.tools"), ("up", "protected")]),
    ("`feature add`", &[
        ("task add Totals -s 'Review app.txt' --done-when Rounds --check unit=true", "Totals"),
        ("task list", "open"), ("task start", "Rounds"), ("task block -r Keys", "blocked"),
        ("task unblock", "open"), ("task start", "active"), ("task show", "Review app.txt"), ("status", "Totals"),
    ]),
    ("`feature phase`", &[("task edit --phase Beta", "Totals"), ("task list --phase beta", "Totals"), ("note add finding Cents", "T-")]),
    ("`feature subtask`", &[("task step add Print", "2. [ ] Print"), ("task step done print", "2. [x] Print"), ("task step sync", "Print")]),
    ("`feature tests`", &[("task check", "pass")]),
    ("`progress show`", &[("session new", "manual-"), ("session list", "open")]),
    ("`progress completed`", &[("note add did Parsed --path app.txt", "app.txt"), ("note add doing A", "doing"), ("note add blocker B", "blocker"), ("note add next C", "next")]),
    ("`context show`", &[("session", "Not measured"), ("session --line", "Context"), ("!config set context.budget 9000", "9000")]),
    ("`context start-task`", &[("task show", "Tokens")]),
    ("`context summary`", &[("handoff --save", "Totals"), ("session close", "handoffs/")]),
    ("`discovery add`", &[("note add finding Taxes --tag money", "money"), ("note list taxes", "Taxes"), ("note show ID", "Taxes"), ("note rm ID", "Taxes")]),
    ("`discovery tags`", &[("note list --stats", "finding"), ("note list --brief", "Cents")]),
    ("`delegation`", &[("!config set delegate.enabled true", "enabled"), ("delegate rules", "exploration"), ("delegate plan", "queued")]),
    ("`orchestrate status`", &[("delegate start", "app.txt"), ("delegate", "running"), ("delegate finish --summary Fine", "finished"), ("delegate reset", "delegate rules")]),
    ("`optimize cache`", &[("note add map Layout --path app.txt", "Layout"), ("note rm --stale", "0"), ("note rm --kind map", "Layout")]),
    ("`optimize filter`", &[("files", "app.txt"), ("files --filters", "node_modules/")]),
    ("`optimize compress`", &[("digest app.txt", "good"), ("session --full", "Compactions")]),
    ("`e2e install`", &[("e2e install", "@playwright/test"), ("e2e new", ".e2e.mjs"), ("init --browser", ".mcp.json")]),
    ("Git safety", &[("guard 'git commit' --branch fix", "allow")]),
    ("Slash commands", &[("doctor", "interview")]),
    ("Install", &[("init --track reusable", "/tasks/")]),
    ("`cast`", &[("!config set mode deep", "deep"), ("playbook pick 'Find the root cause'", "diagnose")]),
    ("Contract", &[("files --task", "task")]),
    ("`verify`", &[("task edit --remove e2e", "Totals"), ("task step done 1", "[x]"), ("task done", "verified")]),
    ("Harnesses", &[("playbook list", "checkpoints")]),
    ("Memory", &[("note add lesson Lint", "Lint"), ("!note keep ID", "memory/"), ("note add lesson Rush", "Rush"), ("note reject ID", "Rush")]),
    ("`weave`", &[("!playbook save app.txt --name mine", "mine"), ("!playbook retire mine", "retired")]),
    ("`dashboard`", &[("playbook review --html ../health.html --no-open", "health.html")]),
    ("`update`", &[("init --lang ko", "ko")]),
    ("Prompt hint", &[("!config set suggest_work true", "suggest_work"), ("!config set guard.forbidden_paths true", "forbidden_paths")]),
];

#[test]
fn every_row_of_the_migration_tables_runs() {
    let (_, tables) = include_str!("../../../docs/migrating.md").split_once("## Commands").unwrap();
    let rows = tables.lines().filter_map(|line| line.strip_prefix("| "));
    let rows: Vec<_> = rows.filter(|row| !row.ends_with("| token-harness |")).collect();
    assert_eq!(rows.len(), ROWS.len());

    let (home, mut id) = (repository(), String::new());
    home.write("project/Cargo.toml", "");
    home.write("project/scripts/init.sh", "mine");
    for (row, (start, commands)) in rows.iter().zip(ROWS) {
        assert!(row.starts_with(start), "{row}");
        for (line, expected) in *commands {
            let typed = line.trim_start_matches('!').replace("ID", &id);
            let words = shlex::split(&typed).unwrap();
            let ran = home.run(&words.iter().map(String::as_str).collect::<Vec<_>>());
            assert!(ran.stdout.contains(expected), "{line}: {ran}");
            if line.starts_with('!') {
                home.approve(&typed);
            } else if line.starts_with("note add") {
                let notes = home.ok("note list")["notes"].take();
                id = text(&notes.as_array().unwrap().last().unwrap()["id"]);
            }
        }
    }
}
