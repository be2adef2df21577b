//! Plans and transactions: exact undo, faults at every step, staleness and secrets.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::{Child, Stdio};

use projections::ids::Harness;
use projections::setup::{History, PlanId};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use token_harness::error::Exit;
use token_harness::setup::{self, Draft, Effect, Owner, Scope, Selection};

use crate::support::{BINARY, Home};

const SETTINGS: &str = ".claude/settings.json";

/// Everything in the home but our own state: each entry's mode, link target and bytes.
pub fn tree(home: &Home) -> BTreeMap<PathBuf, (u32, Option<PathBuf>, String)> {
    let walk = walkdir::WalkDir::new(home.root()).into_iter();
    let entries = walk.filter_entry(|entry| entry.path() != home.path("state")).map(Result::unwrap);
    let describe = |entry: walkdir::DirEntry| {
        let (path, mode) = (entry.path(), entry.metadata().unwrap().permissions().mode());
        let bytes = fs::read(path).unwrap_or_default().escape_ascii().to_string();
        (path.to_owned(), (mode, fs::read_link(path).ok(), bytes))
    };
    entries.map(describe).collect()
}

fn read(home: &Home, path: &str) -> String {
    fs::read_to_string(home.path(path)).unwrap()
}

#[derive(Debug, Clone)]
struct Saved {
    text: Option<&'static str>,
    indent: &'static str,
    crlf: bool,
    bom: bool,
    final_newline: bool,
    linked: bool,
    mode: u32,
}

fn saved(texts: &'static [&'static str]) -> impl Strategy<Value = Saved> {
    use proptest::sample::select;
    let text = proptest::option::weighted(0.85, select(texts));
    (
        text,
        select(&["  ", "    ", "\t"][..]),
        any::<[bool; 4]>(),
        select(&[0o600, 0o644, 0o444][..]),
    )
        .prop_map(|(text, indent, [crlf, bom, final_newline, linked], mode)| Saved {
            text,
            indent,
            crlf,
            bom,
            final_newline,
            linked,
            mode,
        })
}

impl Saved {
    fn put(&self, home: &Home, path: &str) {
        let real = if self.linked { format!("dotfiles/{path}") } else { path.to_owned() };
        if self.linked {
            fs::create_dir_all(home.path(path).parent().unwrap()).unwrap();
            symlink(home.path(&real), home.path(path)).unwrap();
        }
        let Some(text) = self.text else { return };
        let text = text.replace('\t', self.indent) + if self.final_newline { "\n" } else { "" };
        let text = if self.crlf { text.replace('\n', "\r\n") } else { text };
        let file = home.write(real, [if self.bom { "\u{feff}" } else { "" }, &text].concat());
        fs::set_permissions(file, fs::Permissions::from_mode(self.mode)).unwrap();
    }
}

const JSON: &[&str] = &[
    "{}",
    "{ }",
    "",
    r#"{"model":"opus","statusLine":{"command":"mine"}}"#,
    "{\n\t\"hooks\": {},\n\t\"n\": 1.50,\n\t\"é\": \"\\u00e9\"\n}",
    "{\n\t\"hooks\": {\n\t\t\"Stop\": [\n\t\t]\n\t}\n}",
    "{\n\t\"statusLine\": { \"command\": \"mine\" },\n\t\"hooks\": {\n\t\t\"Stop\": [\n\t\t\t{ \"hooks\": [{ \"command\": \"theirs\" }] }\n\t\t]\n\t}\n}",
];
const TOML: &[&str] = &[
    "",
    "# only a comment",
    "effort   = 'low' # why\n\n# features\n[features]\n\tx = true",
    "[sandbox] # mine\nnetwork = false\n\n[other]\na = [\n\t1, # one\n]",
    "sandbox = { network = false }",
];
const PROSE: &[&str] = &["", "# Notes", "# Notes\n\n\t- one\n\n"];

/// One effect of each kind, as its own feature.
fn effects(home: &Home) -> Vec<(Owner, Effect)> {
    let (json, toml) = (home.path(SETTINGS), home.path(".codex/config.toml"));
    let hook = |name| {
        Effect::json_element(
            &json,
            &["hooks", "Stop"],
            name,
            &json!({"hooks": [{"command": name}]}),
        )
    };
    let effects = [
        hook("first"),
        hook("second"),
        Effect::json_entry(&json, &["statusLine"], &json!({"command": "ours"})),
        Effect::toml_key(&toml, &["effort"], "high"),
        Effect::toml_key(&toml, &["sandbox", "roots"], 3),
        Effect::block(home.path("notes/AGENTS.md"), "<!-- begin -->", "<!-- end -->", "Be brief."),
        Effect::file(home.path(".agents/skills/ours/SKILL.md"), "A skill.\n"),
    ];
    let owner = |index: usize| {
        Owner::new(&format!("f{index}"), [Harness::Claude, Harness::Codex][index / 4])
    };
    effects.into_iter().enumerate().map(|(index, effect)| (owner(index), effect)).collect()
}

fn apply(home: &Home, effects: &[(Owner, Effect)]) {
    let ledger = home.ledger();
    let mut draft = Draft::new(&ledger, "Test").unwrap();
    for (owner, effect) in effects {
        assert!(draft.add(owner, effect.clone()).unwrap());
    }
    assert_eq!(draft.apply(true).unwrap().exit(), Exit::Ok);
}

fn uninstall(home: &Home, feature: Option<&str>) -> Exit {
    let selection = Selection { harness: None, feature: feature.map(Into::into) };
    setup::uninstall(&home.host(), &selection, true).unwrap().exit()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn undoing_restores_every_byte(
        files in (saved(JSON), saved(TOML), saved(PROSE)),
        split in 1..7usize,
    ) {
        let home = Home::new();
        files.0.put(&home, SETTINGS);
        files.1.put(&home, ".codex/config.toml");
        files.2.put(&home, "notes/AGENTS.md");
        let (before, effects) = (tree(&home), effects(&home));
        let apply_in_two = || [&effects[..split], &effects[split..]].map(|part| apply(&home, part));

        apply_in_two();
        let settings: Value = token_harness::settings::read_json(&home.path(SETTINGS)).unwrap().unwrap();
        prop_assert_eq!(&settings["hooks"]["Stop"].as_array().unwrap().last().unwrap()["hooks"][0]["command"], "second");
        let config: Value = token_harness::settings::read_toml(&home.path(".codex/config.toml")).unwrap().unwrap();
        prop_assert_eq!((&config["effort"], &config["sandbox"]["roots"]), (&json!("high"), &json!(3)));
        prop_assert_eq!(uninstall(&home, None), Exit::Ok);
        prop_assert_eq!(&tree(&home), &before);

        apply_in_two();
        for _ in 0..2 {
            prop_assert_eq!(setup::rollback(&home.host(), None, true).unwrap().exit(), Exit::Ok);
        }
        prop_assert_eq!(&tree(&home), &before);
        prop_assert!(History::read(&home.ledger()).unwrap().owned().is_empty());
    }
}

#[test]
fn uninstalling_piece_by_piece_keeps_later_edits() {
    let home = Home::new();
    let originals = [
        (SETTINGS, "{\r\n\t\"a\": \"old\",\r\n\t\"statusLine\": { \"command\": \"mine\" }\r\n}"),
        (".codex/config.toml", "# old\r\neffort = 'low' # why\r\n\r\n[features]\r\nx = true"),
        ("notes/AGENTS.md", "old notes"),
    ];
    let edit =
        || originals.map(|(path, _)| home.write(path, read(&home, path).replace("old", "new")));
    for (path, text) in originals {
        home.write(path, text);
    }
    apply(&home, &effects(&home));
    edit();
    for index in 0..7 {
        assert_eq!(uninstall(&home, Some(&format!("f{index}"))), Exit::Ok);
    }
    for (path, text) in originals {
        assert_eq!(read(&home, path), text.replace("old", "new"));
    }
    assert!(!home.path(".agents").exists());
}

#[test]
fn uninstall_names_an_edited_item_and_removes_the_rest() {
    let home = Home::new();
    apply(&home, &effects(&home));
    home.write(SETTINGS, read(&home, SETTINGS).replace("\"first\"", "\"first\", \"timeout\": 5"));
    assert_eq!(home.outcome(&["uninstall", "--yes"]), (5, vec!["owned-modified".into()]));
    let left: Value = serde_json::from_str(&read(&home, SETTINGS)).unwrap();
    assert_eq!(left, json!({"hooks": {"Stop": [{"hooks": [{"command": "first", "timeout": 5}]}]}}));
}

#[test]
fn rollback_names_later_edits_and_snapshots_them() {
    let home = Home::new();
    home.write(SETTINGS, "{}");
    home.plan_and_apply(&["--keep-history"]);
    home.write(SETTINGS, "{ my later edit");
    let preview = home.run(&["rollback"]);
    assert_eq!(preview.code, 8);
    assert!(preview.stdout.contains("was edited since. Those edits will be reverted"), "{preview}");

    // Nothing but the ledger is needed.
    let ledger = fs::read(home.path("state/ledger.db")).unwrap();
    fs::remove_dir_all(home.path("state")).unwrap();
    home.write("state/ledger.db", ledger);
    home.data(&["rollback", "--yes"]);
    assert_eq!(read(&home, SETTINGS), "{}");
    assert!(home.ledger().blob(projections::ids::Digest::of("{ my later edit")).is_ok());
    home.data(&["log", "verify"]);
}

#[test]
fn undo_by_transaction_is_refused_behind_a_newer_one() {
    let home = Home::new();
    let effects = effects(&home);
    apply(&home, &effects[..1]);
    apply(&home, &effects[1..2]);
    let history = History::read(&home.ledger()).unwrap();
    let undo =
        |index: usize| setup::rollback(&home.host(), Some(&history.all()[index].intent.id), true);
    assert_eq!(undo(0).unwrap_err().exit, Exit::Stale);
    assert!(undo(1).is_ok() && undo(0).is_ok());
}

/// A home with a stored plan of two transactions and four files.
fn planned() -> (Home, String) {
    let home = Home::new();
    home.write(SETTINGS, "{\"model\": \"opus\"}\n");
    home.write(".codex/config.toml", "");
    let id = home.plan_id(&["--keep-history", "--agent-skill"]);
    (home, id)
}

/// Starts a command, and returns it once it hangs at a step; `None` if it has fewer steps.
fn hanging(home: &Home, arguments: &[&str], step: u32) -> Option<Child> {
    let mut command = home.command(BINARY);
    command.args(arguments).env("TOKEN_HARNESS_FAULT", format!("hang:{step}"));
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    if BufReader::new(child.stderr.take().unwrap()).lines().any(|line| line.unwrap() == "hanging") {
        return Some(child);
    }
    assert!(child.wait().unwrap().success());
    None
}

fn kill(mut child: Child) {
    child.kill().unwrap();
    child.wait().unwrap();
}

fn undo_everything(home: &Home) {
    while !home.data(&["rollback", "--yes"])["title"].is_null() {}
}

#[test]
#[cfg(debug_assertions)]
fn a_kill_at_any_step_is_recoverable() {
    let (home, id) = planned();
    let (before, apply) = (tree(&home), ["apply", "--plan", &id, "--yes"]);
    home.data(&apply);
    let after = tree(&home);
    undo_everything(&home);
    let mut step = 0;
    while let Some(child) = hanging(&home, &apply, step) {
        assert_eq!(home.outcome(&apply), (4, vec!["mutation-running".into()]));
        kill(child);
        for (path, now) in tree(&home).iter().filter(|(path, _)| after.contains_key(*path)) {
            assert!(before.get(path) == Some(now) || after[path] == *now, "{step}: {path:?}");
        }
        // Steps 0 and 8 come before a transaction begins.
        if step % 8 != 0 {
            assert_eq!(home.outcome(&apply), (4, vec!["transaction-interrupted".into()]));
            assert_eq!(
                home.json(&["doctor"])["data"]["problems"][0]["code"],
                "transaction-interrupted"
            );
            kill(hanging(&home, &["rollback", "--yes"], 1).unwrap());
        }
        undo_everything(&home);
        assert_eq!(tree(&home), before, "{step}");
        step += 1;
    }
    assert_eq!(step, 16);
}

#[test]
#[cfg(debug_assertions)]
fn a_failure_at_any_step_is_restored_or_reported_dirty() {
    let (mut home, id) = planned();
    let (before, mut exits) = (tree(&home), Vec::new());
    for fault in ["fail", "fail-from"] {
        for step in 1..8 {
            home = home.var("TOKEN_HARNESS_FAULT", format!("{fault}:{step}"));
            let applied = setup::apply(&home.host(), &PlanId::new(&id), true).unwrap();
            exits.push(applied.exit().code());
            home = home.var("TOKEN_HARNESS_FAULT", "");
            undo_everything(&home);
            assert_eq!(tree(&home), before, "{fault}:{step}");
        }
    }
    assert_eq!(exits, [6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 7, 7]);
}

#[test]
fn of_two_applies_at_once_one_wins() {
    let (home, first) = planned();
    let second = home.plan_id(&["--keep-history"]);
    let apply = |id: &String| home.run(&["apply", "--plan", id, "--yes"]).code;
    let mut exits = token_harness::sys::parallel::in_parallel(&[first, second], apply);
    exits.sort();
    assert!(matches!(exits[..], [0, 4 | 5]), "{exits:?}");
    assert_eq!(read(&home, SETTINGS).matches("sync-later").count(), 1);
}

#[test]
fn equal_inputs_give_equal_ids_and_applying_twice_is_harmless() {
    let (home, id) = planned();
    assert_eq!(home.plan_id(&["--keep-history", "--agent-skill"]), id);
    let before = tree(&home);
    assert_eq!(home.run(&["apply", "--plan", &id]).code, 8);
    assert_eq!(tree(&home), before);
    home.data(&["apply", "--plan", &id, "--yes"]);
    assert_eq!(home.data(&["apply", "--plan", &id, "--yes"])["progress"], "already-applied");
    assert_eq!(home.data(&["plan", "--keep-history", "--agent-skill"])["id"], Value::Null);
    assert_eq!(home.run(&["apply", "--plan", "000000000000"]).code, 2);
}

#[test]
fn a_stale_plan_lists_every_reason() {
    let home = Home::with_stand_ins();
    let ledger = home.ledger();
    let mut draft = Draft::new(&ledger, "Test").unwrap();
    let effect = Effect::write(home.path("project/file"), "text").scope(Scope::Project);
    draft.add(&Owner::new("test", None), effect).unwrap();
    draft.involves("rtk", Some(&"1.1.0".parse().unwrap()));
    let id = draft.store().unwrap().id.unwrap();
    let apply = ["apply", "--plan", id.as_str()];
    let home = home.var("TOKEN_HARNESS_NOW", "2027-01-09T15:00:00Z");
    assert_eq!(home.outcome(&apply).0, 8);

    let home = home.var("TOKEN_HARNESS_NOW", "2027-01-09T15:00:01Z");
    home.write("project/file", "mine");
    home.script("bin/rtk", "echo rtk 1.2.0");
    let (exit, reasons) = home.outcome(&[&apply[..], &["--yes", "--project", "../bin"]].concat());
    assert_eq!(exit, 5);
    assert_eq!(
        reasons,
        ["plan-expired", "plan-other-project", "target-changed", "version-changed"]
    );
    assert_eq!(read(&home, "project/file"), "mine");
}

#[test]
fn a_file_that_its_agent_cannot_read_is_never_rewritten() {
    for (path, text) in [
        (SETTINGS, &b"{\n\"token\": \"hunter2\",\n}"[..]),
        (SETTINGS, b"// hunter2\n{}"),
        (SETTINGS, b"{\"hooks\": \"hunter2\"}"),
        (SETTINGS, b"{\"hooks\": {\"SessionEnd\": {}}}"),
        (SETTINGS, b"[]"),
        (SETTINGS, b"\xff\xfe{\0}\0"),
        (".codex/hooks.json", b"{\"version\": 1}"),
        (".codex/hooks.json", b"\xef\xbb\xbf{}"),
    ] {
        let home = Home::new();
        home.write(path, text);
        let ran = home.run(&["plan", "--keep-history"]);
        assert_eq!(ran.code, 4, "{ran}");
        assert!(ran.stderr.contains(path) && !ran.to_string().contains("hunter2"), "{ran}");
        assert_eq!(fs::read(home.path(path)).unwrap(), text);
    }
}

#[test]
fn secrets_appear_in_no_output() {
    let home = Home::with_stand_ins();
    let hook = json!({"hooks": [{"type": "command", "command": "notify hunter2-a"}]});
    let line = json!({"type": "command", "command": "show \"it's\" hunter2-c"});
    let settings =
        json!({"env": {"X": "hunter2-b"}, "hooks": {"PreToolUse": [hook]}, "statusLine": line});
    home.write(SETTINGS, settings.to_string());
    home.write(".codex/config.toml", "[a]\nb = '''\nhunter2-d\n''' # hunter2-e\nc = ['hunter2-f']");
    let id = home.plan_id(&["--record-in-sandbox", "--statusline"]);
    let mut shown = String::new();
    let mut show = |line: &str| {
        for flag in ["--verbose", "--json"] {
            shown += &home
                .run(&[&line.split(' ').collect::<Vec<_>>()[..], &[flag]].concat())
                .to_string();
        }
    };
    show("plan --record-in-sandbox --statusline");
    show(&format!("apply --plan {id} --yes"));
    show("uninstall");
    home.write(SETTINGS, read(&home, SETTINGS).replace("hunter2-b\"", "hunter2-g"));
    ["uninstall", "rollback", "doctor", "status", "log", "log export"]
        .into_iter()
        .for_each(&mut show);
    assert!(shown.contains("rtk hook claude") && shown.contains("writable_roots"));
    assert!(!shown.contains("hunter2"), "{shown}");
}

#[test]
fn a_skill_directory_of_the_users_is_never_adopted() {
    let (home, skill) = (Home::new(), ".claude/skills/token-harness/SKILL.md");
    home.write(skill, "mine");
    assert_eq!(home.outcome(&["plan", "--agent-skill"]), (4, vec!["not-ours".into()]));
    home.write(skill, setup::proposals::agent_skill::SKILL);
    assert_eq!(home.data(&["plan", "--agent-skill"])["id"], Value::Null);
    assert_eq!(home.data(&["uninstall", "--yes"])["progress"], "nothing-to-do");
}

#[test]
fn the_history_hook_never_fails() {
    let ran = Home::new().run(&["sync-later", "--no-such-flag"]);
    assert_eq!((ran.code, ran.stdout.as_str()), (0, ""));
}

#[test]
fn a_preview_shows_the_values_that_it_hands_over() {
    let home = Home::new();
    let path = home.write("project/package.json", "{\n  \"secret\": \"hunter2\"\n}\n");
    let ledger = home.ledger();
    let mut draft = Draft::new(&ledger, "Test").unwrap();
    let effect = Effect::json_entry(path, &["devDependencies", "runner"], &"1.2.3").unowned();
    draft.add(&Owner::new("test", None), effect).unwrap();
    let planned = draft.apply(true).unwrap().plan.files;
    for files in [planned, setup::rollback(&home.host(), None, false).unwrap().files] {
        assert!(files[0].diff.contains("\"1.2.3\"") && !files[0].diff.contains("hunter2"));
    }
}

#[test]
fn a_settings_file_that_is_a_pipe_is_named_and_never_opened() {
    let home = Home::new();
    home.write(".claude/other", "");
    assert!(home.command("mkfifo").arg(home.path(SETTINGS)).status().unwrap().success());
    let ran = home.run(&["plan", "--keep-history"]);
    assert!(ran.code == 4 && ran.stderr.contains("is not an ordinary file"), "{ran}");
}

#[test]
fn a_shell_reads_any_path_back_from_its_word() {
    use std::os::unix::ffi::OsStrExt;
    for path in [&b"/a b/it's \"x\"/$HOME`id`\\"[..], b"/caf\xe9 \xff\xfe/x", b"\x80"] {
        let word =
            token_harness::sys::shell::shell_word(std::ffi::OsStr::from_bytes(path).as_ref());
        let mut shell = std::process::Command::new("/bin/sh");
        assert_eq!(shell.args(["-c", &format!("printf %s {word}")]).output().unwrap().stdout, path);
    }
}

#[test]
fn a_busy_ledger_is_sound_and_answers_like_a_fresh_one() {
    let home = Home::new();
    token_harness::sample::busy::fill(&home.host(), 1700).unwrap();
    assert!(home.data(&["log", "verify"])["events"].as_u64() > Some(1650));
    assert_eq!(home.json(&["rollback"])["data"]["title"], "Wire RTK");
    assert_eq!(home.data(&["budget", "--offline"])["windows"][0]["live"], true);
    assert_eq!(home.data(&["benchmark-matrix", "--benchmark-id", "trial0"])["decisionReady"], true);
}
