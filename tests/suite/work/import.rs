//! Taking over from claude-harness and Tink.

use serde_json::{Value, json};

use super::{each, repository, text};
use crate::support::Home;

const INIT: &str = "init --harness claude";

fn project(sample: &str) -> Home {
    let home = repository();
    home.copy(&format!("workflow/{sample}-project"), "project");
    home.commit("project");
    home
}

/// Imports, checks that a second run finds nothing and that the source is untouched, and gives the
/// first summary.
fn import(home: &Home) -> Value {
    let summary = home.ok(INIT)["imports"][0].take();
    assert_eq!(
        (&home.ok("task list")["tasks"], &home.ok("note list")["notes"]),
        (&json!([]), &json!([]))
    );
    home.approve(INIT);
    let again = home.ok(INIT);
    assert_eq!((&again["id"], &again["imports"][0]["counts"]), (&Value::Null, &json!({})));
    assert_eq!(home.git("project", "status --porcelain .tink .claude-harness"), "");
    summary
}

fn standings(home: &Home) -> Vec<String> {
    let standing = |task: &Value| {
        text(if task["outcome"].is_null() { &task["state"] } else { &task["outcome"] })
    };
    home.ok("task list")["tasks"].as_array().unwrap().iter().map(standing).collect()
}

#[test]
fn a_claude_harness_project_arrives_once_and_unproven() {
    let home = project("claude-harness");
    let hooks = json!({ "hooks": { "Stop": [{ "hooks": [{ "command": ".claude-harness/hooks/stop.sh" }, { "command": "mine.sh" }] }] } });
    home.write("project/.claude/settings.local.json", hooks.to_string());
    home.write(
        "project/CLAUDE.md",
        "# Shop\n\n# CLAUDE HARNESS INTEGRATION\n## Ritual\nRun it.\n# Style\nTabs.\n",
    );
    let counts = &import(&home)["counts"];
    assert_eq!(
        (&counts["tasks"], &counts["findings"], &counts["sessions"]),
        (&json!(4), &json!(2), &json!(1))
    );
    assert_eq!(standings(&home), ["active", "open", "blocked", "claimed"]);
    let task = home.ok("task show F-002");
    assert_eq!(
        (&task["stepsDone"], each(&task["checks"], "result")),
        (&json!(1), vec!["missing".to_owned()])
    );
    home.exits(8, "task check F-001");
    assert_eq!(
        each(&home.ok("note list --kind next,doing")["notes"], "text"),
        ["Finish the parser"]
    );
    assert_eq!(each(&home.ok("delegate")["items"], "state"), ["queued", "running"]);
    assert!(!home.ok("delegate").to_string().contains("13000"));
    assert_eq!(home.ok("config get guard.push")["value"], "ask");
    assert!(each(&home.ok("delegate rules")["rules"], "name").contains(&"migrations".into()));
    let settings = home.text_of("project/.claude/settings.local.json");
    assert!(
        settings.contains("mine.sh")
            && settings.contains("hook Stop")
            && !settings.contains("stop.sh")
    );
    assert_eq!(home.text_of("project/CLAUDE.md"), "# Shop\n\n# Style\nTabs.\n");

    home.ok("rollback --yes");
    assert_eq!(
        (&home.ok("note list")["notes"], &home.ok("delegate")["items"]),
        (&json!([]), &json!([]))
    );
}

#[test]
fn a_tink_project_arrives_once_and_its_prose_counts_for_nothing() {
    let home = project("tink");
    let counts = &import(&home)["counts"];
    assert_eq!(
        ["tasks", "playbooks", "memories", "candidates"].map(|kind| counts[kind].as_u64().unwrap()),
        [5, 1, 2, 1]
    );
    assert_eq!(standings(&home), ["active", "claimed", "claimed", "claimed", "dropped"]);
    let task = home.ok("task start");
    assert_eq!(each(&task["checks"], "result"), ["missing"; 3]);
    assert_eq!(
        (each(&task["playbooks"], "name"), &task["forbid"][0]),
        (vec!["diagnose".to_owned()], &json!("tests/**"))
    );
    let notes = home.ok("note list --kind lesson,preference")["notes"].take();
    assert!(
        each(&notes, "text").contains(&"Store money as integer cents; never as floats.".into())
    );
    assert_eq!(
        each(&home.ok("playbook pick x --path migrations/1.sql")["playbooks"], "name"),
        ["db-migration"]
    );

    let review = home.ok("playbook review");
    let cards = review["playbooks"].as_array().unwrap().iter().filter(|card| card["uses"] != 0);
    let used: Vec<_> =
        cards.map(|card| json!([card["name"], card["uses"], card["failedChecks"]])).collect();
    assert_eq!(used, [json!(["db-migration", 2, {}]), json!(["diagnose", 1, { "unit": 1 }])]);
    assert_eq!(review["proposals"], json!([]));
}

#[test]
fn what_cannot_be_read_is_named_and_hides_nothing_else() {
    let home = project("tink");
    home.copy("workflow/claude-harness-project", "project");
    home.edit("project/.claude-harness/features.json", "\"Card payments\"", "7");
    home.write("project/.claude-harness/discoveries.json", "{");
    let run = "\u{feff}---\r\nOutcome: Completed\r\ntask_summary: 'Ship it'\r\nselected_harnesses:\r\n  - pr-merge\r\n---\r\n";
    home.write("project/.tink/runs/typed.md", run);
    home.write("project/.tink/harnesses/ship.md", "# ship");
    let imports = home.ok(INIT)["imports"].take();
    home.approve(INIT);
    assert_eq!(
        each(&imports[0]["notImported"], "file"),
        ["features.json: blocked[0]", "discoveries.json"]
    );
    assert_eq!(each(&imports[1]["notImported"], "file"), ["harnesses/ship.md"]);
    assert_eq!(
        (&imports[0]["counts"]["tasks"], &imports[1]["counts"]["tasks"]),
        (&json!(3), &json!(6))
    );
    assert!(home.ok("playbook review")["runs"].to_string().contains("[\"merge\"]"));
}
