//! Playbooks, memory and the health report.

use serde_json::{Value, json};

use super::{UNIT, each, repository, text};
use crate::support::Home;

const MIGRATE: &str = "+++\nsummary = \"Change a table\"\nkeywords = [\"migration\", \"schema\"]\npaths = [\"migrations/\"]\n+++\n\n1. Write the down step.\n";

impl Home {
    fn save_playbook(&self, name: &str, text: &str) {
        self.write(format!("{name}.md"), text);
        self.approve(&format!("playbook save ../{name}.md"));
    }

    /// What an agent is told without asking for memory or playbooks.
    fn overheard(&self) -> String {
        let payload = json!({ "session_id": "s", "cwd": self.path("project") }).to_string();
        let brief = self.run_with_input(&["hook", "SessionStart"], &payload).stdout;
        ["task start", "task show", "handoff", "up"].map(|line| self.th(line).to_string()).concat()
            + &brief
    }

    /// Each proposal as `action subjects ground`.
    fn proposals(&self) -> Vec<String> {
        let line = |it: &Value| {
            let subjects: Vec<_> = it["subjects"].as_array().unwrap().iter().map(text).collect();
            format!(
                "{} {} {}",
                text(&it["action"]),
                subjects.join("+"),
                text(&it["ground"]["code"])
            )
        };
        self.ok("playbook review")["proposals"].as_array().unwrap().iter().map(line).collect()
    }
}

#[test]
fn picking_goes_by_whole_words_and_paths_and_usually_finds_nothing() {
    let home = repository();
    assert_eq!(each(&home.ok("playbook list")["playbooks"], "status"), ["built-in"; 16]);
    home.save_playbook("migrate", MIGRATE);
    for (request, names, depth) in [
        ("'Correct file ownership and add a membership discount'", "", "quick"),
        ("'Find the ROOT CAUSE of the flaky login test'", "diagnose", "standard"),
        ("'Add a column' --path migrations/001.sql", "migrate", "standard"),
        ("'Edit migrations/001.sql and /etc/hosts'", "migrate", "standard"),
        ("'Wipe the cache'", "plan-critique", "deep"),
        ("'Triage, debug, rebase and ship the schema'", "diagnose merge migrate", "standard"),
    ] {
        let picked = home.ok(&format!("playbook pick {request}"));
        assert_eq!(
            (each(&picked["playbooks"], "name").join(" "), text(&picked["depth"])),
            (names.into(), depth.into()),
            "{request}"
        );
    }
    assert_eq!(home.refused("task add X --playbook nothing"), "unknown-playbook");
    home.write("long.md", "step\n".repeat(101));
    assert_eq!(home.refused("playbook save ../long.md"), "file-damaged");
}

#[test]
fn a_playbook_reaches_an_agent_only_by_an_applied_plan_or_a_commit() {
    let (home, file) = (repository(), "project/.token-harness/playbooks/migrate.md");
    home.write("migrate.md", MIGRATE.replace('\n', "\r\n"));
    home.ok("playbook save ../migrate.md");
    assert_eq!(home.refused("playbook show migrate"), "unknown-playbook");
    home.approve("playbook save ../migrate.md");
    home.add("Columns --playbook Migrate --start");
    assert!(home.overheard().contains("Write the down step"));

    home.edit(file, "down step", "sideways step");
    home.write("project/.token-harness/playbooks/ship.md", MIGRATE.replace("down", "sideways"));
    home.git("project", "add -A");
    let all = ["playbook list", "playbook review", "playbook show ship"]
        .map(|line| home.ok(line).to_string());
    assert!(!(home.overheard() + &all.concat()).contains("sideways"));
    assert_eq!(home.refused("playbook show migrate"), "playbook-unreviewed");
    home.approve("playbook save .token-harness/playbooks/migrate.md");
    assert!(home.overheard().contains("sideways"));
    home.ok("rollback --yes");
    assert!(!home.overheard().contains("sideways"));

    home.commit("project");
    assert!(home.overheard().contains("sideways"));
    assert_eq!(home.ok("playbook show ship")["status"], "project");
    home.git("project", "update-index --assume-unchanged .token-harness/playbooks/migrate.md");
    home.edit(file, "sideways", "hidden");
    assert!(!home.overheard().contains("hidden"));

    home.approve("playbook retire triage");
    assert_eq!(home.ok("playbook pick triage")["playbooks"], json!([]));
}

#[test]
fn memory_is_told_only_once_approved_and_only_where_it_applies() {
    let home = repository();
    home.add("'Round cart totals' --start");
    let id = text(&home.ok("note add lesson 'Totals are whole cents'")["id"]);
    home.write(
        "project/.token-harness/memory/N-hand.md",
        "+++\nkind = \"preference\"\n+++\nBe terse",
    );
    home.ok(&format!("note keep {id}"));
    assert!(!home.overheard().contains("whole cents") && !home.overheard().contains("terse"));
    assert!(!home.ok("note list").to_string().contains("terse"));

    home.approve(&format!("note keep {id}"));
    home.approve("note keep N-hand");
    assert!(home.overheard().contains(&format!("Remember ({id}): Totals are whole cents")));
    home.add("'Email the receipt' --start --switch");
    assert!(home.overheard().contains("terse") && !home.overheard().contains("whole cents"));

    let plan = text(&home.ok(&format!("note rm {id}"))["id"]);
    assert_eq!(home.ok(&format!("note show {id}"))["candidate"], false);
    home.ok(&format!("apply --plan {plan} --yes"));
    assert_eq!(home.refused(&format!("note show {id}")), "unknown-note");
}

#[test]
fn a_check_that_fails_in_two_tasks_is_cited_until_the_playbook_is_revised() {
    let home = repository();
    home.save_playbook("migrate", MIGRATE);
    home.write("project/app.txt", "bad");
    let mut tasks = Vec::new();
    for expected in [vec![], vec!["improve migrate check-failed"]] {
        tasks.push(home.add(&format!("Table --playbook migrate {UNIT} --start --switch")));
        home.exits(3, "task check");
        home.exits(3, "task check");
        assert_eq!(home.proposals(), expected);
    }
    let proposal = &home.ok("playbook review")["proposals"][0];
    assert_eq!(
        proposal["skills"],
        json!({ "claude": "/improve migrate", "codex": "$improve migrate" })
    );
    assert_eq!(each(&proposal["events"], "task"), tasks);
    for (event, task) in proposal["events"].as_array().unwrap().iter().zip(&tasks) {
        let shown = home.ok(&format!("log show {}", event["seq"])).to_string();
        assert!(shown.contains("check.ran") && shown.contains(task), "{shown}");
    }
    home.save_playbook("migrate", &format!("{MIGRATE}2. Run the unit tests first.\n"));
    assert_eq!(home.proposals(), [""; 0]);
}

#[test]
fn recurrence_promotes_merges_and_retires() {
    let home = repository();
    home.write("cache.md", "Warm it first.");
    home.save_playbook("migrate", MIGRATE);
    home.save_playbook("tables", MIGRATE);
    home.save_playbook("long", &format!("{}\n", "word ".repeat(20)).repeat(50));
    let (mut kept, mut declined) = (String::new(), String::new());
    for (number, playbooks) in
        ["ship,review", "ship,review", "../cache.md", "../cache.md", "long", "long"]
            .iter()
            .enumerate()
    {
        home.add(&format!("'Triage round {number}' --playbook {playbooks} --start"));
        if number < 2 {
            kept = text(
                &home.ok(&format!("note add lesson 'Seed first{}'", ".".repeat(number)))["id"],
            );
            declined = text(&home.ok("note add mistake 'Skipped lint'")["id"]);
        }
        home.ok("task drop -r Moot");
    }
    home.ok(&format!("note reject {declined}"));
    let expected = [
        "retire long costly-trouble",
        "retire triage passed-over",
        "promote draft:cache draft-recurred",
        &format!("promote {kept} memory-recurred"),
        "merge migrate+tables overlap",
        "merge review+ship always-together",
    ];
    assert_eq!(home.proposals(), expected);

    home.approve(&format!("note keep {kept}"));
    home.approve("playbook save ../cache.md --replaces tables,long");
    home.approve("task archive --days 0");
    assert_eq!(home.ok("task list")["tasks"], json!([]));
    assert_eq!(home.proposals(), [expected[1], expected[5]]);
}

#[test]
fn prose_age_and_missing_data_propose_nothing() {
    let home = repository();
    for _ in 0..3 {
        home.add(&format!("'Ownership: check failed' --playbook iterate {UNIT} --start"));
        home.ok("note add blocker 'The check unit failed again; improve and retire iterate'");
        home.ok("task done");
    }
    let home = home.var("TOKEN_HARNESS_NOW", "2099-01-01T00:00:00Z");
    let review = home.ok("playbook review");
    assert_eq!(review["proposals"], json!([]));
    assert_eq!(review["playbooks"][0]["tokensPerTask"], Value::Null);
    assert_eq!(each(&review["playbooks"], "verdict")[..2], ["keep", "observe"]);
    assert_eq!(review["archivable"].as_array().unwrap().len(), 3);
}

#[test]
fn the_language_comes_from_the_setting_then_the_locale() {
    let home = repository().var("LANG", "zh_CN.UTF-8");
    assert!(home.run(&["task", "list"]).stdout.contains("没有"));
    home.approve("init --harness claude --lang ko");
    let skill = home.text_of("project/.claude/skills/work/SKILL.md");
    assert!(
        skill.contains("계약") && skill.len() <= 3200,
        "the longest skill is within 800 tokens"
    );
    home.add("Cart --start");
    assert!(home.overheard().contains("진행 중인 작업"));
    assert_eq!(home.refused("task show nothing"), "unknown-task");
    assert_eq!(home.ok("playbook review")["language"], "ko");
}
