//! Audits, bundles and several machines.

use std::path::{Path, PathBuf};

use projections::usage::history::By;
use serde_json::{Value, json};
use token_harness::bundle::verify::verify;
use token_harness::sample::history::{Spec, write};

use crate::ledger::tamper;
use crate::logs::{TRANSCRIPT, codex, count, lines, reply};
use crate::support::Home;

const SECRET: &str = "planted<b>";

impl Home {
    /// Three days of both agents' usage, and RTK's records, in projects with a telling name.
    pub fn with_records(seed: u64) -> Self {
        let (home, projects) = (Self::new(), vec![format!("/srv/{SECRET}")]);
        write(
            home.root(),
            &Spec { bytes: 600_000, filler: 0.1, days: 3, seed, projects, ..Spec::default() },
        )
        .unwrap();
        home.write_rtk("rtk-1.1.0.sql");
        home
    }

    pub fn export(&self, name: &str, flags: &[&str]) -> PathBuf {
        let path = self.path(name);
        self.data(&[&["bundle", "export", "--out", text(&path)], flags].concat());
        path
    }

    fn import(&self, bundle: &Path) -> Value {
        self.json(&["bundle", "import", text(bundle)])
    }

    fn reply_on(&self, id: &str, day: u32) {
        let rows = [reply(id, &format!("2026-03-{day:02}T10:00:00Z"), 10, 1)];
        self.write(format!(".claude/projects/-work/{id}.jsonl"), lines(&rows));
    }
}

pub fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

fn read(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// The place of a bundle's flaw.
fn flaw(home: &Home, bundle: &Value) -> Option<String> {
    verify(&home.write("edited.json", bundle.to_string()), None)
        .unwrap()
        .err()
        .map(|flaw| flaw.place)
}

fn sign_again(home: &Home, bundle: &mut Value) {
    let mut frame = bundle.clone();
    frame.as_object_mut().unwrap().retain(|name, _| name != "events" && name != "signature");
    bundle["signature"] = json!(home.ledger().sign("token-harness/bundle/1", &frame).unwrap());
}

#[test]
fn explained_shares_add_up_to_each_figure() {
    let home = Home::with_records(1);
    let sum = |figure: &Value, field| {
        figure["events"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it[field].as_i64().unwrap())
            .sum::<i64>()
    };
    let history = home.data(&["history", "--explain"]);
    let figures = history["explanation"]["figures"].as_array().unwrap().iter();
    let explained: Vec<_> = figures
        .map(|it| (it["key"].as_str().unwrap().to_owned(), sum(it, "records") as u64))
        .collect();
    assert_eq!(explained, Vec::from_iter(home.rows(By::Day).into_iter().map(|row| (row.0, row.1))));
    let savings = home.data(&["savings", "--explain"]);
    let saved = savings["explanation"]["figures"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["key"] == "rtk saved");
    assert_eq!(sum(saved.unwrap(), "amount"), 19_802);
}

#[test]
fn as_of_gives_the_report_of_that_moment() {
    let home = Home::new();
    home.write(TRANSCRIPT, lines(&[reply("m", "2026-03-01T10:00:00Z", 10, 2)]));
    let (then, seq) = (home.data(&["history"]), home.events().to_string());
    home.write(TRANSCRIPT, lines(&[reply("m", "2026-03-02T10:00:00Z", 10, 150)]));
    assert_eq!(home.totals(), (1, 10, 150));
    assert_eq!(home.data(&["history", "--as-of", &seq]), then);
    assert_eq!(home.run(&["history", "--as-of", "99"]).code, 2);
}

#[test]
fn a_checkpoint_reveals_a_cut_tail_and_a_rewrite() {
    let home = Home::new();
    home.reply_on("a", 1);
    home.books();
    let saved = home
        .write("checkpoint.json", format!("\u{feff}{}", home.run(&["log", "checkpoint"]).stdout));
    let check = || {
        let found = home.json(&["log", "verify", "--checkpoint", text(&saved)]);
        (found["exitCode"].as_i64().unwrap(), found["data"]["firstBadSeq"].as_i64())
    };
    assert_eq!(check(), (0, None));
    tamper(&home, "DELETE FROM events WHERE seq = 2");
    assert_eq!((home.run(&["log", "verify"]).code, check()), (0, (3, Some(2))));
    home.reply_on("b", 2);
    home.books();
    assert_eq!(check(), (3, Some(2)));
}

#[test]
fn a_bundle_carries_the_ledgers_own_figures_and_no_name() {
    let home = Home::with_records(1);
    home.write("state/config.toml", "[[prices]]\nmodel = 'claude-sonnet-4-6'\ninput = 1\n");
    home.write(TRANSCRIPT, lines(&[reply("m", "2027-01-01T10:00:00Z", 10, 2)]));
    let filter = ["--since", "2026-12-31T07:11:00Z", "--timezone", "Asia/Kathmandu"];
    let path = home.export("a.json", &filter);
    let (bundle, history) = (read(&path), home.data(&[&["history"], &filter[..]].concat()));
    assert_eq!(bundle["reports"]["history"]["rows"], history["rows"]);
    assert_eq!(bundle["reports"]["savings"]["providers"][0]["saved"], 19_802);
    assert!(
        bundle["inputs"]["prices"]["prices"]
            .as_array()
            .unwrap()
            .iter()
            .any(|rate| rate["overridden"] == true)
    );
    for name in ["planted", "/home/dev", "fix/checkout", text(home.root())] {
        assert!(!bundle.to_string().contains(name), "{name}");
    }
    let stranger = Home::new();
    let key = stranger.data(&["bundle", "verify", text(&path)])["contents"]["fingerprint"].take();
    assert_eq!(
        stranger.run(&["bundle", "verify", text(&path), "--key", key.as_str().unwrap()]).code,
        0
    );
    assert_eq!(stranger.run(&["bundle", "verify", text(&path), "--key", &"0".repeat(32)]).code, 3);
    assert!(!stranger.path("state").exists());

    let named = home.export("named.json.zst", &["--include-names"]);
    let page = stranger.run(&["bundle", "show", text(&named), "--html"]).stdout;
    assert!(page.contains("/srv/planted&#60;b&#62;") && page.contains("19,802"), "{page}");
}

#[test]
fn a_bundle_reaches_outside_its_period_for_a_forks_parent() {
    let home = Home::new();
    let (early, late) = ("2026-03-01T10:00:00Z", "2026-03-05T10:00:00Z");
    let fork = codex(late, "session_meta", json!({"id": "fork", "forked_from_id": "parent"}));
    home.write(
        ".codex/sessions/a.jsonl",
        lines(&[codex(early, "session_meta", json!({"id": "parent"})), count(early, 1000, 1000)]),
    );
    home.write(
        ".codex/sessions/b.jsonl",
        lines(&[fork, count(late, 1000, 1000), count(late, 1500, 500)]),
    );
    let bundle = read(&home.export("a.json", &["--since", "2026-03-05"]));
    assert_eq!(
        (&bundle["reports"]["history"]["totals"]["input"], flaw(&home, &bundle)),
        (&json!(500), None)
    );
}

#[test]
fn any_change_fails_with_its_place() {
    let home = Home::with_records(1);
    let sound = read(&home.export("a.json", &[]));
    let body = sound["events"][2]["body"].as_str().unwrap().replacen("2", "3", 1);
    for (pointer, value, place) in [
        ("/reports/savings/providers/0/saved", json!(19_803), "/reports/savings/providers/0/saved"),
        (
            "/reports/history/rows/1/listPriceUsd",
            json!(0.01),
            "/reports/history/rows/1/listPriceUsd",
        ),
        ("/inputs/outputLimits/tokens", json!(9_000_000), "/reports/savings/outputLimits/tokens"),
        ("/inputs/now", json!("2020-01-01T00:00:00Z"), "/signature"),
        ("/events/2/body", json!(body), "/events/2"),
        ("/events/2/body", json!(null), "/events/2"),
        ("/events/0/kind", json!("other"), "/events/0"),
        ("/events/0/at", json!("2027-01-02T15:00:00.000+00:00"), "/events/0"),
        ("/events/1/seq", json!("2"), "/events/1/seq"),
    ] {
        let mut bundle = sound.clone();
        *bundle.pointer_mut(pointer).unwrap() = value;
        assert_eq!(flaw(&home, &bundle).as_deref(), Some(place), "{pointer}");
    }
    let last = sound["events"].as_array().unwrap().len() - 1;
    for (index, swap) in [(0, false), (3, false), (last, false), (3, true)] {
        let mut bundle = sound.clone();
        let events = bundle["events"].as_array_mut().unwrap();
        if swap {
            events.swap(index, index + 1)
        } else {
            events.retain(|event| event["seq"] != index + 1)
        }
        assert_eq!(flaw(&home, &bundle), Some(format!("/events/{index}")));
    }
}

#[test]
fn signing_again_does_not_make_a_report_follow() {
    let home = Home::with_records(1);
    let mut bundle = read(&home.export("a.json", &[]));
    bundle["toolVersion"] = json!("another");
    sign_again(&home, &mut bundle);
    assert_eq!(flaw(&home, &bundle), None);
    bundle["reports"]["savings"]["providers"][0]["saved"] = json!(7_207_096);
    sign_again(&home, &mut bundle);
    home.write("project/edited.json", bundle.to_string());
    insta::assert_snapshot!(home.run(&["bundle", "verify", "edited.json"]), @"
    --- stderr
    error: The bundle does not verify: /reports/savings/providers/0/saved is 7207096, but the events give 19802.
      file: edited.json
      hint: Do not rely on its figures. Ask the sender to export it again.
    --- exit 3
    ");
    bundle["ruleVersion"] = json!(2);
    bundle["events"][0] = json!("a later kind of event");
    home.write("project/edited.json", bundle.to_string());
    assert_eq!(home.run(&["bundle", "verify", "edited.json"]).code, 9);
}

#[test]
fn an_editors_changes_do_not_matter() {
    let home = Home::with_records(1);
    let pretty = format!("\u{feff}{:#}\n", read(&home.export("a.json", &[])))
        .replace('\n', "\r\n")
        .replace(".0,", ",");
    let utf16: Vec<u8> = pretty.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [pretty.into_bytes(), utf16] {
        assert_eq!(
            verify(&home.write("saved.json", bytes), None).unwrap().err().map(|flaw| flaw.cause),
            None
        );
    }
}

#[test]
fn hostile_files_are_refused_and_change_nothing() {
    let (home, receiver) = (Home::with_records(1), Home::new());
    let sound = std::fs::read(home.export("a.json", &[])).unwrap();
    let packed = |text: String| zstd::encode_all(text.as_bytes(), 1).unwrap();
    std::fs::File::create(home.path("huge.json")).unwrap().set_len(2 << 30).unwrap();
    for (path, cause) in [
        (home.write("cut.json", &sound[..sound.len() / 2]), "cut short"),
        (home.write("empty.json", ""), "cut short"),
        (
            home.write("deep.json", format!(r#"{{"inputs":{}"#, "[".repeat(100_000))),
            "recursion limit",
        ),
        (
            home.write("bomb.zst", packed(format!(r#"{{"events":["{}"#, "x".repeat(20 << 20)))),
            "larger than 4 MiB",
        ),
        (home.write("list.json", "[1]"), "not a bundle"),
        (home.path("huge.json"), "larger than 1024 MiB"),
    ] {
        let refusal = receiver.import(&path);
        assert!(
            refusal["exitCode"] == 3
                && refusal["diagnostics"][0]["message"].as_str().unwrap().contains(cause),
            "{refusal}"
        );
    }
    assert_eq!(receiver.events(), 0);
}

#[test]
fn machines_add_up_and_shared_requests_count_once() {
    let (here, there) = (Home::new(), Home::new());
    [
        (&here, "mine", 1),
        (&here, "shared", 2),
        (&there, "shared", 2),
        (&there, "theirs", 3),
        (&there, "old", 1),
    ]
    .into_iter()
    .for_each(|(home, id, day)| home.reply_on(id, day));
    let (recent, all) =
        (there.export("recent.json", &["--since", "2026-03-02"]), there.export("all.json", &[]));
    let origin = here.import(&recent)["data"]["origin"].as_str().unwrap().to_owned();
    assert_eq!(here.totals().0, 3);
    let before_filling = here.events();
    assert_eq!(here.import(&all)["data"]["filledBodies"], 1);
    let requests = |flags: &[&str]| {
        here.data(&[&["history"], flags].concat())["totals"]["requests"].as_u64().unwrap()
    };
    let then = before_filling.to_string();
    assert_eq!(
        [&[][..], &["--machine", "local"], &["--machine", &origin[..6]], &["--as-of", &then]]
            .map(requests),
        [4, 2, 3, 3]
    );

    here.import(&recent);
    here.import(&all);
    here.import(&here.export("own.json", &[]));
    assert_eq!(here.events(), before_filling + 1);
    here.data(&["bundle", "forget", &origin]);
    assert_eq!(requests(&[]), 2);
    here.import(&recent);
    assert_eq!((requests(&[]), here.ledger().verify().unwrap().problem), (4, None));
}

#[test]
fn a_copied_state_directory_needs_a_new_origin() {
    let (original, copy, hub) = (Home::new(), Home::new(), Home::new());
    original.reply_on("before", 1);
    original.books();
    copy.write("state/ledger.db", std::fs::read(original.path("state/ledger.db")).unwrap());
    original.reply_on("original", 2);
    copy.reply_on("copy", 3);
    assert_eq!(hub.import(&original.export("a.json", &[]))["exitCode"], 0);
    assert_eq!(hub.import(&copy.export("a.json", &[]))["diagnostics"][0]["code"], "two-histories");
    assert_eq!(hub.totals().0, 2);

    assert_eq!(copy.run(&["log", "new-origin"]).code, 8);
    copy.data(&["log", "new-origin", "--yes"]);
    assert_eq!(hub.import(&copy.export("a.json", &[]))["exitCode"], 0);
    assert_eq!(
        (hub.totals().0, copy.totals().0, copy.ledger().verify().unwrap().problem),
        (3, 2, None)
    );
}

#[test]
fn an_incremental_export_replaces_and_retracts() {
    let home = Home::new();
    let (early, late) = ("2026-03-01T10:00:00Z", "2026-03-05T10:00:00Z");
    let mut growing = reply("=m", early, 10, 2);
    home.write(TRANSCRIPT, lines(&[growing.clone(), reply("steady", early, 1, 1)]));
    home.write(
        ".codex/sessions/b.jsonl",
        lines(&[
            codex(late, "session_meta", json!({"id": "fork", "forked_from_id": "p"})),
            count(late, 9, 9),
        ]),
    );
    let after = home.data(&["export", "usage", "--out", "all.jsonl"])["lastSeq"].to_string();
    assert_eq!(home.run(&["export", "usage", "--after", &after]).stdout, "");

    growing["message"]["usage"]["output_tokens"] = json!(150);
    home.write(TRANSCRIPT, lines(&[growing]));
    home.write(
        ".codex/sessions/a.jsonl",
        lines(&[codex(early, "session_meta", json!({"id": "p"})), count(early, 9, 9)]),
    );
    let csv = home.run(&["export", "usage", "--format", "csv", "--after", &after]).stdout;
    insta::with_settings!({filters => vec![("[0-9a-f]{16}", "ID")]}, { insta::assert_snapshot!(csv, @"
    id,exporter,seq,at,machine,harness,session,project,branch,model,tier,requests,input,cacheRead,cacheWrite,output,listPriceUsd
    '=m,ID,4,2026-03-01T10:00:00.000Z,ID,claude,s1,ID,ID,claude-sonnet-4-6,standard,1,10,0,0,150,0.00228
    p@9.0.0,ID,5,2026-03-01T10:00:00.000Z,ID,codex,p,,,,standard,1,9,0,0,0,
    fork@9.0.0,ID,5,2026-03-05T10:00:00.000Z,ID,codex,fork,,,,standard,0,0,0,0,0,0.0
    ") });
}

#[test]
fn csv_headings_are_the_json_keys() {
    let home = Home::with_records(1);
    for table in ["usage", "reductions"] {
        let first_line = |format| {
            home.run(&["export", table, "--format", format])
                .stdout
                .lines()
                .next()
                .unwrap()
                .to_owned()
        };
        let json = first_line("jsonl");
        let places: Vec<_> = first_line("csv")
            .split(',')
            .map(|column| json.find(&format!("\"{column}\":")).unwrap())
            .collect();
        assert!(places.is_sorted() && places.len() == json.matches("\":").count(), "{json}");
    }
}

#[test]
fn a_bundle_of_the_sample_says_so_and_is_not_imported() {
    let home = Home::new();
    let bundle = home.export("a.json", &["--demo"]);
    assert_eq!(home.data(&["bundle", "verify", text(&bundle)])["contents"]["sample"], true);
    assert_eq!(home.import(&bundle)["diagnostics"][0]["code"], "sample-bundle");
}
