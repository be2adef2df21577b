use projections::chain::link;
use projections::event::Header;
use projections::ids::Digest;
use rusqlite::Connection;
use serde_json::json;
use token_harness::ledger::Ledger;

use crate::logs::{TRANSCRIPT, lines, reply};
use crate::support::Home;

/// Four events: names, and three days of usage.
fn home_with_events() -> Home {
    let home = Home::new();
    home.write(
        TRANSCRIPT,
        lines(&["01", "02", "03"].map(|day| reply(day, &format!("2026-03-{day}T10:00:00Z"), 5, 7))),
    );
    assert_eq!((home.totals().0, home.events()), (3, 4));
    home
}

fn database(home: &Home) -> Connection {
    Connection::open(Ledger::path_for(&home.host())).unwrap()
}

pub fn tamper(home: &Home, sql: &str) {
    let unguard =
        "DROP TRIGGER IF EXISTS events_no_update; DROP TRIGGER IF EXISTS events_no_delete;";
    database(home).execute_batch(&format!("{unguard} {sql}")).unwrap();
}

#[test]
fn the_documented_test_vector_holds() {
    let body = r#"{"keptEvents":0,"leftEvents":null}"#;
    let header = Header {
        origin: "0123456789abcdef".into(),
        seq: 1,
        at: "2027-01-02T03:04:05Z".parse().unwrap(),
        kind: "ledger.recovered".into(),
        version: 1,
        subject: None,
        day: None,
        body_hash: Digest::of(body),
        hash: Digest::default(),
    };
    let page = include_str!("../../docs/ledger.md");
    for figure in [
        body.to_owned(),
        header.body_hash.to_string(),
        link(Digest::default(), &header).to_string(),
    ] {
        assert!(page.contains(&figure), "{figure}");
    }
}

#[test]
fn events_cannot_be_changed_deleted_or_replaced() {
    let home = home_with_events();
    for sql in [
        "UPDATE events SET body = '{}'",
        "DELETE FROM events",
        "REPLACE INTO events SELECT * FROM events",
    ] {
        assert!(
            database(&home)
                .execute_batch(sql)
                .unwrap_err()
                .to_string()
                .starts_with("events cannot be")
        );
    }
}

#[test]
fn one_changed_byte_in_any_column_names_the_event() {
    let home = home_with_events();
    let sound = std::fs::read(Ledger::path_for(&home.host())).unwrap();
    let last_byte = |column| format!("{column} = substr({column}, 1, length({column}) - 1) || 'z'");
    let text_columns =
        ["origin", "at", "kind", "subject", "day", "body_hash", "hash", "body"].map(last_byte);
    let others = [
        "seq = 9",
        "version = 2",
        "body = NULL",
        "hash = upper(hash)",
        "at = replace(at, 'T', ' ')",
        "body = CAST(x'ff' AS TEXT)",
    ];
    for change in text_columns.iter().map(String::as_str).chain(others) {
        for seq in [2, 4] {
            home.write("state/ledger.db", &sound);
            tamper(&home, &format!("UPDATE events SET {change} WHERE seq = {seq}"));
            assert_eq!(home.ledger().verify().unwrap().first_bad_seq, Some(seq), "{change}");
        }
    }
}

#[test]
fn damage_stops_appends_until_the_ledger_is_recovered() {
    let home = home_with_events();
    tamper(&home, "UPDATE events SET body = replace(body, ',7,', ',8,') WHERE seq = 3");
    insta::assert_snapshot!(home.run(&["log", "verify"]), @"
    Verification failed at event 3, after 2 events.
    --- stderr
    error: Event 3 is damaged: its body does not match its hash.
      file: ~/state/ledger.db
      hint: Nothing is appended until you restore the file or run `token-harness log recover`.
    --- exit 3
    ");
    home.write(
        ".claude/projects/-work/s2.jsonl",
        lines(&[reply("new", "2026-03-04T10:00:00Z", 5, 7)]),
    );
    assert_eq!(home.json(&["sync"])["diagnostics"][0]["code"], "ledger-damaged");
    assert_eq!(home.run(&["log", "export"]).stdout.lines().count(), 4);
    assert_eq!(home.json(&["log", "recover"])["exitCode"], 8);

    let recovery = home.data(&["log", "recover", "--yes"]);
    assert_eq!((&recovery["keptEvents"], &recovery["leftEvents"]), (&json!(2), &json!(2)));
    assert!(std::path::Path::new(recovery["damagedCopy"].as_str().unwrap()).exists());
    assert_eq!(home.totals(), (4, 20, 28));
    assert_eq!(home.data(&["log", "verify"])["firstBadSeq"], json!(null));
}

#[test]
fn a_file_that_is_no_database_is_damage_too() {
    let home = home_with_events();
    home.write("state/ledger.db", [7; 9000]);
    assert_eq!(
        [&["history"][..], &["log", "verify"]].map(|command| home.run(command).code),
        [3, 3]
    );
    home.data(&["log", "recover", "--yes"]);
    assert_eq!(home.totals().0, 3);
}

#[test]
fn a_ledger_from_a_newer_release_is_left_untouched() {
    let home = home_with_events();
    database(&home).execute_batch("PRAGMA user_version = 2").unwrap();
    let before = std::fs::read(home.path("state/ledger.db")).unwrap();
    assert_eq!(
        [&["history"][..], &["log", "recover", "--yes"]].map(|command| home.run(command).code),
        [9, 9]
    );
    assert!(std::fs::read(home.path("state/ledger.db")).unwrap() == before);
}

#[cfg(unix)]
#[test]
fn the_state_is_private() {
    use std::os::unix::fs::PermissionsExt;
    let home = home_with_events();
    assert_eq!(
        ["state", "state/ledger.db"].map(|path| home
            .path(path)
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777),
        [0o700, 0o600]
    );
}

#[test]
fn the_log_is_filtered_by_kind_time_and_text() {
    let home = home_with_events();
    insta::assert_snapshot!(home.run(&["log", "--kind", "usage", "-n", "2"]), @"
    Seq  Appended          Kind            What
      3  2027-01-02 15:00  usage.imported  Claude Code on 2026-03-02, records: 1
      4  2027-01-02 15:00  usage.imported  Claude Code on 2026-03-03, records: 1
    Earlier events match too: add --before 3.

    Next: token-harness log show 4
    --- exit 0
    ");
    let found =
        |flags: &[&str]| home.data(&[&["log"], flags].concat())["events"].as_array().unwrap().len();
    assert_eq!(
        [
            &["--text", "2026-03-02"][..],
            &["--text", "SONNET"],
            &["--since", "1h"],
            &["--until", "1h"]
        ]
        .map(found),
        [1, 3, 4, 0]
    );
    assert_eq!([&["--text", "%"][..], &["--text", "2026_03"]].map(found), [0, 0]);
    assert_eq!(home.data(&["log", "show", "2"])["body"]["runs"][0]["requests"][0][0], "01");
}

#[test]
fn usage_errors_are_one_json_document_too() {
    let home = Home::new();
    for arguments in [
        &["history", "--by", "colour"][..],
        &["log", "show", "9"],
        &["histroy"],
        &["history", "--since", "01/02/2027"],
    ] {
        let envelope = home.json(arguments);
        assert_eq!(
            (&envelope["exitCode"], &envelope["status"], &envelope["data"]),
            (&json!(2), &json!("error"), &json!(null))
        );
    }
}
