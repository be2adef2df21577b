//! A project large enough to have memos.

use std::time::Duration;

use serde_json::{Value, json};
use token_harness::sample::work::backlog;

use super::{each, task_file};
use crate::support::Home;

const READS: [&str; 6] =
    ["task list", "note list", "session list", "playbook review", "delegate", "task show T-00050"];

fn memos(home: &Home) -> u32 {
    let db = rusqlite::Connection::open(home.path("state/ledger.db")).unwrap();
    db.query_row("SELECT count(*) FROM memos", [], |row| row.get(0)).unwrap()
}

fn reads(home: &Home) -> [Value; 6] {
    READS.map(|line| home.ok(line))
}

/// A file is known by its stamp only once it is this old.
fn settle() {
    std::thread::sleep(Duration::from_millis(150));
}

fn remembered() -> Home {
    let home = Home::new().with_repository();
    backlog(&home.host(), 250).unwrap();
    settle();
    reads(&home);
    home.ok("note add did First");
    assert!(memos(&home) >= 8);
    home
}

#[test]
fn memos_that_are_behind_dropped_or_damaged_change_no_result() {
    let home = remembered();
    home.add("New --check a=false --playbook ship --start");
    home.exits(3, "task check");
    home.ok("note add lesson Again");
    home.ok("note rm N-00005 N-00000");
    home.ok("session new");
    home.ok("task drop -r Unneeded");
    home.ok("task edit T-00060 --reopen");
    std::fs::remove_file(home.path(task_file("T-00070"))).unwrap();
    let caught_up = reads(&home);
    assert_eq!(each(&caught_up[0]["tasks"], "id").len(), 250);

    let db = rusqlite::Connection::open(home.path("state/ledger.db")).unwrap();
    db.execute("UPDATE memos SET bytes = zeroblob(length(bytes))", []).unwrap();
    assert_eq!(reads(&home), caught_up);
    let costs = home.ok("savings")["tasks"].take();
    home.ok("log rebuild");
    assert_eq!(memos(&home), 0);
    assert_eq!((reads(&home), &home.ok("savings")["tasks"]), (caught_up, &costs));
    assert_eq!((&costs["rows"][0]["closed"], &costs["hookBytes"]), (&json!(209), &json!(20_000)));
}

#[test]
fn an_edit_that_keeps_a_files_size_and_time_is_noticed_and_recorded() {
    let home = remembered();
    let (observed, path) = (home.count("work.observed"), home.path(task_file("T-00050")));
    let modified = path.metadata().unwrap().modified().unwrap();
    home.edit(&task_file("T-00050"), "Handle", "Hurdle");
    // Windows has no time that tools cannot set.
    if cfg!(unix) {
        std::fs::File::options().write(true).open(&path).unwrap().set_modified(modified).unwrap();
    }
    settle();
    let claimed = home.ok("task list --state done")["tasks"].take();
    let edited = claimed.as_array().unwrap().iter().find(|it| it["id"] == "T-00050").unwrap();
    assert_eq!(
        (&edited["title"], &edited["outcome"]),
        (&json!("Hurdle case 50 at checkout"), &json!("claimed"))
    );
    home.ok("note add did Second");
    home.ok("note add did Third");
    assert_eq!(home.count("work.observed"), observed + 1);
}

#[test]
fn a_long_list_is_cut_short_only_as_text() {
    let home = remembered();
    let rows = |arguments: &[&str]| home.run(arguments).stdout.matches("at checkout").count();
    assert_eq!((rows(&["task", "list"]), rows(&["task", "list", "--verbose"])), (200, 250));
    assert!(home.run(&["task", "list"]).stdout.contains("50 more"));
}
