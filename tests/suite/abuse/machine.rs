//! A machine that is full, locked, out of time or oddly laid out.

use std::ffi::OsStr;
use std::fs::Permissions;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;

use serde_json::Value;
use token_harness::ledger::Ledger;
use token_harness::sample::history::{Spec, write};

use super::{id, remove_logs};
use crate::import::home_with_history;
use crate::logs::{TRANSCRIPT, lines, reply};
use crate::support::{BINARY, Home};

/// A limit on file size makes writes fail as they do on a full disk.
#[test]
fn a_full_disk_loses_nothing() {
    let (home, truth) = home_with_history();
    for blocks in [0, 50, 400] {
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec token-harness sync");
        let output = home.command("sh").args(["-c", &script]).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&output.stderr).contains("free space"), "{output:?}");
        assert_eq!(home.ledger().verify().unwrap().problem, None);
    }
    home.assert_matches(&truth);
}

#[test]
fn a_read_only_state_directory_is_named_and_left_alone() {
    let home = Home::new();
    home.write(TRANSCRIPT, lines(&[reply("a", "2026-03-01T10:00:00Z", 5, 7)]));
    home.ok("sync");
    home.write(TRANSCRIPT, lines(&[reply("b", "2026-03-01T11:00:00Z", 5, 7)]));
    let (ledger, program) = (Ledger::path_for(&home.host()), home.path("bin/token-harness"));
    let before = std::fs::read(&ledger).unwrap();
    std::fs::hard_link(BINARY, &program)
        .or_else(|_| std::fs::copy(BINARY, &program).map(drop))
        .unwrap();
    let allow = |directory, file| {
        for entry in walkdir::WalkDir::new(home.path("state")).into_iter().map(Result::unwrap) {
            let mode = if entry.file_type().is_dir() { directory } else { file };
            std::fs::set_permissions(entry.path(), Permissions::from_mode(mode)).unwrap();
        }
    };
    allow(0o555, 0o444);
    std::fs::set_permissions(home.root(), Permissions::from_mode(0o755)).unwrap();
    let run = |line: &str| -> Value {
        let mut command = home.command(program.to_str().unwrap());
        // Permissions do not bind root.
        if ledger.metadata().unwrap().uid() == 0 {
            command.uid(65534).gid(65534);
        }
        let output = command.args(line.split(' ')).arg("--json").output().unwrap();
        serde_json::from_slice(&output.stdout).unwrap()
    };
    for line in ["history", "sync", "plan --harness claude --agent-skill"] {
        let envelope = run(line);
        let error = envelope["diagnostics"].as_array().unwrap().last().unwrap();
        assert_eq!(envelope["exitCode"], 1, "{envelope:#}");
        assert!(error["remediation"].to_string().contains("TOKEN_HARNESS_HOME"), "{envelope:#}");
        assert!(error["path"].to_string().contains("state"), "{envelope:#}");
    }
    for line in ["log", "log verify", "history --as-of 1"] {
        assert_eq!(run(line)["exitCode"], 0, "{:#}", run(line));
    }
    allow(0o700, 0o600);
    assert!(std::fs::read(&ledger).unwrap() == before);
    assert_eq!(home.totals().0, 2);
}

#[test]
fn a_clock_that_goes_back_changes_no_order_and_no_total() {
    let mut home = Home::new().with_repository();
    home.write(".claude/settings.json", "{}");
    let mut rows = Vec::new();
    let times = [
        "2027-01-02T15:00:00Z",
        "2027-01-02T14:00:00Z",
        "2020-01-01T00:00:00Z",
        "1970-01-01T00:00:00Z",
    ];
    for now in times {
        home = home.var("TOKEN_HARNESS_NOW", now);
        rows.push(reply(now, now, 5, 7));
        home.write(TRANSCRIPT, lines(&rows));
        assert_eq!(home.ok("history")["totals"]["requests"], rows.len());
        let task = id(&home.ok("task add Fix --check ok=true --start"));
        home.ok(&format!("task drop {task} -r unneeded"));
        let plan = id(&home.ok("plan --harness claude --keep-history"));
        home.ok(&format!("apply --plan {plan} --yes"));
        home.ok("rollback --yes");
        assert_eq!(std::fs::read(home.path(".claude/settings.json")).unwrap(), b"{}");
        for line in
            ["savings", "insights", "ui", "bundle export --out b.json", "bundle verify b.json"]
        {
            home.ok(line);
        }
    }
    assert_eq!(home.ok("log verify")["firstBadSeq"], Value::Null);
}

#[test]
fn any_path_serves_as_home_state_and_bundle() {
    let mut names = vec![&b"my 'home' \"#1\" ?%41 $(x)"[..], "größe 注文".as_bytes()];
    // Other systems refuse names that are not UTF-8.
    names.extend(cfg!(target_os = "linux").then_some(&b"caf\xe9"[..]));
    for name in names.into_iter().map(OsStr::from_bytes) {
        let home = Home::new();
        let (root, bundle) = (home.path(name), home.path(name).join(name));
        let truth = write(&root, &Spec { bytes: 50_000, filler: 0.1, ..Spec::default() }).unwrap();
        let requests: u64 = truth.values().map(|tally| tally.requests).sum();
        let home = home.var("HOME", &root).var("TOKEN_HARNESS_HOME", root.join("state"));
        assert_eq!(home.ok("history")["totals"]["requests"], requests, "{name:?}");
        for line in ["sync", "savings", "insights", "status", "budget", "context", "doctor", "ui"] {
            assert!(home.th(line)["data"].is_object(), "{name:?}: {:#}", home.th(line));
        }
        remove_logs(&root);
        for words in [&["bundle", "export", "--out"][..], &["bundle", "verify"]] {
            let output = home.command(BINARY).args(words).arg(&bundle).arg("--json").output();
            assert!(output.as_ref().unwrap().status.success(), "{name:?}: {output:?}");
        }
        let frozen = Ledger::open_frozen(&home.host()).unwrap();
        assert_eq!(frozen.head(frozen.origin()).unwrap().seq, home.events());
    }
}
