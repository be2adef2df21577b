use serde_json::json;
use token_harness::work::Workspace;
use token_harness::work::tasks::close;
use token_harness::work::tree::Snapshot;

use super::{UNIT, each, repository, runs, task_file, text};
use crate::support::Home;

#[test]
fn done_reruns_what_is_missing_or_stale_and_refuses_a_failure() {
    let home = repository();
    let id = home.add(&format!("Fix -s Round {UNIT} --start"));
    assert_eq!(home.exits(3, "task done")["obstacles"][0]["code"], "open-steps");
    home.ok("task step done round");
    home.ok("task check");
    assert!(home.run(&["task", "check"]).stdout.len() <= 400);

    home.write("project/app.txt", "bad\n");
    assert_eq!(home.ok("task show")["checks"][0]["result"], "stale");
    assert_eq!(home.exits(3, "task done")["checks"][0]["result"], "fail");
    home.write("project/app.txt", "good again\n");
    assert_eq!(home.ok("task done")["outcome"], "verified");

    let record =
        close::record(&Workspace::open(&home.host()).unwrap(), &id[2..5]).unwrap().unwrap();
    assert_eq!((runs(&home), record.attempts, record.failed_attempts), (4, 4, 1));
    assert!(record.is_proof() && record.tokens.is_none());
    assert_eq!(home.ok("log verify")["firstBadSeq"], json!(null));
}

#[test]
fn committing_keeps_evidence_fresh() {
    let home = repository();
    home.add(&format!("Fix {UNIT} --start"));
    home.write("project/new.txt", "untracked");
    home.ok("task check");
    home.commit("project");
    assert_eq!(home.ok("task done")["outcome"], "verified");
    assert_eq!(runs(&home), 1);
}

#[test]
fn the_empty_git_folder_of_codexs_sandbox_is_no_repository() {
    for (home, dir) in [(Home::new(), "project"), (repository(), "project/app")] {
        let id = home.add("Fix --check a=true --start");
        std::fs::create_dir_all(home.path(dir).join(".git")).unwrap();
        let project = shlex::try_quote(home.path(dir).to_str().unwrap()).unwrap().into_owned();
        let done = home.ok(&format!("task done --project {project}"));
        assert_eq!((text(&done["id"]), &done["outcome"]), (id, &json!("verified")));
    }
}

#[test]
fn the_tree_id_is_gits_own_and_taking_it_writes_nothing() {
    let home = repository();
    home.write("project/.gitignore", "*.log\n");
    home.write("project/dir/é new.txt", "new");
    home.write("project/out.log", "ignored");
    home.write("project/.token-harness/config.toml", "");
    std::fs::remove_file(home.path("project/app.txt")).unwrap();
    home.write("project/app.txt/inner", "a file became a directory");
    let listing = || -> Vec<_> {
        let entries = walkdir::WalkDir::new(home.path("project/.git"))
            .sort_by_file_name()
            .into_iter()
            .flatten();
        entries.map(|it| (it.metadata().unwrap().modified().unwrap(), it.into_path())).collect()
    };
    let take = || Snapshot::take(&home.host(), &home.path("project")).unwrap().id;
    let (before, id) = (listing(), take());
    assert_eq!(listing(), before);
    home.git("project", "add -A -- . :!.token-harness");
    assert_eq!(id.as_str(), home.git("project", "write-tree"));

    home.git("project", "update-index --assume-unchanged .gitignore");
    home.write("project/.gitignore", "*.log\n*.tmp\n");
    let edited = take();
    home.git("project", "init -q nested");
    home.write("project/nested/code", "1");
    let nested = take();
    home.write("project/nested/code", "22");
    assert_eq!(std::collections::BTreeSet::from([id, edited, nested, take()]).len(), 4);
}

#[test]
fn a_check_that_changes_the_tree_is_stale() {
    let home = repository();
    home.add("Fix --check 'fmt=echo more >> app.txt' --start");
    let check = home.exits(3, "task done")["checks"][0].take();
    assert_eq!(
        (&check["result"], &check["evidence"]["changedDuring"]),
        (&json!("stale"), &json!(["app.txt"]))
    );
}

#[test]
fn checks_that_cannot_run_are_blocked_or_skipped() {
    let home = repository();
    let other = if cfg!(windows) { "linux" } else { "windows" };
    home.add(&format!(
        "Fix --check a=no-such-program --check b=true --platform b={other} --optional b \
         --check 'c=git commit -m x' --check d=true --cwd d=gone --start"
    ));
    let checks = home.exits(3, "task check")["checks"].take();
    assert_eq!(each(&checks, "result"), ["blocked", "skipped", "blocked", "blocked"]);
    assert_eq!(checks[2]["evidence"]["cause"], "guarded");
}

#[cfg(unix)]
#[test]
fn a_timeout_or_our_own_death_ends_the_whole_process_tree() {
    use std::time::{Duration, Instant};

    fn wait_for(is_over: impl Fn() -> bool) {
        let start = Instant::now();
        while !is_over() {
            assert!(start.elapsed() < Duration::from_secs(60));
            std::thread::sleep(Duration::from_millis(20));
        }
    }
    let home = repository();
    let pid = || std::fs::read_to_string(home.path("pid")).unwrap_or_default();
    let has_ended = || {
        let ps = home.command("ps").args(["-o", "stat=", "-p", pid().trim()]).output().unwrap();
        ps.stdout.trim_ascii().first().is_none_or(|state| *state == b'Z')
    };
    home.add(r#"Fix --check 'slow=sleep 600 & echo $! > "$HOME/pid"; wait' --start"#);
    let mut checking =
        home.command(crate::support::BINARY).args(["task", "check"]).spawn().unwrap();
    wait_for(|| pid().ends_with('\n'));
    assert!(!has_ended());
    checking.kill().and_then(|()| checking.wait()).unwrap();
    wait_for(has_ended);

    home.ok("task edit --timeout slow=1");
    assert_eq!(home.exits(3, "task check")["checks"][0]["evidence"]["cause"], "timed-out");
    wait_for(has_ended);
}

#[test]
fn manual_checks_attest_and_force_is_visible() {
    let home = repository();
    home.add("Look --manual page --start");
    home.exits(3, "task done");
    home.exits(3, "task check --attest page --observed Broken --fail");
    let attested = home.ok("task check --attest page --observed 'It renders'");
    assert_eq!(attested["checks"][0]["evidence"]["attestedBy"], "Test");
    assert_eq!(home.ok("task done")["outcome"], "attested");
    home.add("Again --manual page --start");
    assert_eq!(home.exits(3, "task done")["checks"][0]["result"], "missing");

    home.add("Hurry --check unit=false --start --switch");
    assert_eq!(home.refused("task check --attest unit --observed Fine"), "not-manual");
    home.approve("config set strict true");
    assert_eq!(home.refused("task done --unverified Late"), "strict-project");
    home.approve("config unset strict");
    assert_eq!(home.ok("task done --unverified Late")["outcome"], "unverified");

    home.add("Bare --start");
    assert_eq!(home.exits(3, "task done")["obstacles"][0]["code"], "no-required-check");
    let costs = home.ok("savings")["tasks"]["rows"][0].take();
    assert_eq!(
        [&costs["closed"], &costs["verified"], &costs["tokensPerVerifiedTask"]],
        [&json!(2), &json!(0), &json!(null)]
    );
}

#[test]
fn weakening_the_contract_amends_the_outcome() {
    let home = repository();
    home.add("Stricter --check a=true --start");
    home.ok("task edit --check 'b=echo b'");
    assert_eq!(home.ok("task done")["amended"], false);

    let id = home.add("Weaker --check unit=false --start");
    home.edit(&task_file(&id), "\"false\"", "\"exit 0\"");
    home.ok("task block -r Later");
    home.ok("task unblock");
    home.ok("task start");
    home.exits(8, "task done");
    let done = home.ok("task done --yes");
    assert_eq!((&done["outcome"], &done["amended"]), (&json!("verified"), &json!(true)));
}

#[test]
fn a_forbidden_change_is_found_even_once_committed() {
    let home = repository();
    home.write("project/db/old.sql", "changed before the task");
    home.add("Fix --check a=true --forbid db/ --forbid 'deploy to production' --start");
    home.write("project/db/new.sql", "");
    home.commit("project");
    assert_eq!(
        home.exits(3, "task done")["obstacles"][0],
        json!({ "code": "forbidden-paths", "paths": ["db/new.sql"] })
    );
    std::fs::remove_file(home.path("project/db/new.sql")).unwrap();
    assert_eq!(home.ok("task done")["outcome"], "verified");
}

#[test]
fn a_task_inherits_the_projects_checks() {
    let home = repository();
    for setting in [
        "commands.test true",
        "commands.coverage 'cat total'",
        "checks.coverage 80",
        "checks.changelog on",
    ] {
        home.approve(&format!("config set {setting}"));
    }
    home.write("project/total", "TOTAL 10 2 79.9%\n");
    home.add("Fix --start");
    assert_eq!(each(&home.exits(3, "task check")["checks"], "result"), ["pass", "fail", "fail"]);
    home.write("project/total", "TOTAL 10 2 80%\n");
    home.write("project/CHANGELOG.md", "Fixed");
    assert_eq!(home.ok("task done")["outcome"], "verified");
}

#[test]
fn steps_have_checks_and_sync_only_proposes() {
    let home = repository();
    home.add("Fix -s 'Write the parser' -s 'Write the printer' --start");
    assert_eq!(home.refused("task step done write"), "unknown-step");
    home.ok("task step add Build --check 'built=test -f out'");
    assert_eq!(home.exits(3, "task step done 3")["stepsDone"], 0);
    home.write("project/out", "");
    home.write("project/src/parser.rs", "");
    assert_eq!(home.ok("task step done 3")["stepsDone"], 1);
    assert_eq!(home.exits(8, "task step sync")["stepsDone"], 1);
    assert_eq!(home.ok("task step sync --yes")["stepsDone"], 2);
    assert_eq!(home.ok("task step undo 1")["stepsDone"], 1);
}

#[test]
fn starting_follows_priority_dependencies_and_risk() {
    let home = repository();
    let low = home.add("Low --priority 5");
    let waits = home.add(&format!("Waits --priority 1 --after {low}"));
    let risky = home.add("Ship --priority 2 --risk Deploy");
    assert_eq!(each(&home.ok("task list --ready")["tasks"], "title"), ["Ship", "Low"]);
    assert_eq!(home.refused(&format!("task edit {low} --after {waits}")), "circular-dependency");

    assert_eq!(home.exits(8, "task start")["state"], "open");
    assert_eq!(home.ok("task start --yes")["id"], risky);
    assert_eq!(home.refused(&format!("task start {low}")), "another-task-active");
    assert_eq!(home.refused("task add More --start"), "cannot-add-and-start");
    home.ok(&format!("task start {low} --switch"));
    assert!(!home.text_of(task_file(&low)).contains("active"));
    home.ok("task drop -r Unneeded");
    assert_eq!(each(&home.ok("task list --ready")["tasks"], "title"), ["Waits", "Ship"]);
}

#[test]
fn a_contract_can_come_from_standard_input_and_git_is_optional() {
    let home = Home::new();
    let draft =
        r#"{"title": "Fix", "doneWhen": ["It works"], "checks": [{"name": "a", "run": "true"}]}"#;
    assert_eq!(home.run_with_input(&["task", "add", "--from", "-", "--start"], draft).code, 0);
    assert_eq!(home.run_with_input(&["task", "add", "--from", "-"], "titel = 'x'").code, 2);
    home.ok("task check");
    home.write("project/new", "");
    assert_eq!(home.ok("task show")["checks"][0]["result"], "stale");
    assert_eq!(home.ok("task done")["outcome"], "verified");
}

#[test]
fn notes_are_searched_go_stale_and_hold_no_secret() {
    let home = repository();
    let map =
        text(&home.ok("note add map 'Totals are in the app' --path app.txt --tag cart")["id"]);
    home.ok("note add Finding 'Prices are CENTS' --context Rounding");
    assert_eq!(home.ok("note add lesson 'Run the linter'")["candidate"], true);
    assert_eq!(
        home.refused("note add did Deployed --details 'password=hunter2222'"),
        "looks-like-secret"
    );
    assert_eq!(each(&home.ok("note list cents rounding")["notes"], "kind"), ["finding"]);
    assert_eq!(home.ok("note list --stats")["byTag"], json!({ "cart": 1 }));
    assert_eq!(each(&home.ok("task add 'Fix the cart' --start")["maps"], "id"), [map.as_str()]);

    home.write("project/app.txt", "changed");
    assert_eq!(each(&home.ok("note rm --stale")["removed"], "id"), [map.as_str()]);
    home.ok("note rm --kind lesson");
    home.exits(2, "note rm");
    assert_eq!(each(&home.ok("note list")["notes"], "kind"), ["finding"]);
}
