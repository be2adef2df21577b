//! Imports under bad input, bad timing and bad luck.

use std::process::Stdio;

use projections::usage::history::By;
use proptest::prelude::*;
use serde_json::json;
use token_harness::sample::history::{Spec, Truth, write};
use token_harness::sources::lines::LONGEST_LINE;
use token_harness::sources::skim;

use crate::logs::{TRANSCRIPT, lines, reply};
use crate::support::{BINARY, Home, fixture};

const AT: &str = "2026-03-01T10:00:00Z";

fn files(root: &std::path::Path) -> Vec<(std::path::PathBuf, Vec<u8>)> {
    let found = walkdir::WalkDir::new(root).sort_by_file_name().into_iter().map(Result::unwrap);
    let file = |it: walkdir::DirEntry| {
        (it.path().strip_prefix(root).unwrap().to_owned(), std::fs::read(it.path()).unwrap())
    };
    found.filter(|it| it.file_type().is_file()).map(file).collect()
}

/// The recorded scenarios with forks, and so with something to get wrong.
fn tangled_logs() -> Vec<(std::path::PathBuf, Vec<u8>)> {
    let claude = ["auto-compact-fork", "resume-fork", "web-search"]
        .map(|name| (format!("claude-code/{name}"), ".claude"));
    let codex = ["legacy-fork", "legacy-subagent", "v0.130-fork", "upgraded"]
        .map(|name| (format!("codex/{name}"), ".codex"));
    let scenario = |(name, to): (String, &str)| {
        let logs = files(&fixture(&format!("usage/{name}")));
        logs.into_iter()
            .map(|(path, bytes)| (std::path::Path::new(to).join(path), bytes))
            .collect::<Vec<_>>()
    };
    claude
        .into_iter()
        .chain(codex)
        .flat_map(scenario)
        .filter(|(path, _)| !path.ends_with("expected.json"))
        .collect()
}

fn reports(home: &Home) -> Vec<projections::usage::history::History> {
    [By::Day, By::Session, By::Model, By::Project].map(|by| home.history(by)).into()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 12, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn any_split_in_any_order_gives_the_totals_of_one_import(
        steps in prop::collection::vec((any::<prop::sample::Index>(), 0.0..1.3f64), 1..14),
    ) {
        let (logs, whole, pieces) = (tangled_logs(), Home::new(), Home::new());
        for (which, share) in steps {
            let (path, bytes) = which.get(&logs);
            pieces.write(path, &bytes[..(bytes.len() as f64 * share.min(1.0)) as usize]);
            pieces.books();
        }
        for (path, bytes) in &logs {
            whole.write(path, bytes);
            pieces.write(path, bytes);
        }
        let expected = reports(&whole);
        prop_assert_eq!(&reports(&pieces), &expected);
        let events = pieces.events();
        pieces.books().rebuild().unwrap();
        prop_assert_eq!(&reports(&pieces), &expected);
        prop_assert_eq!(pieces.events(), events);
    }
}

fn any_json() -> impl Strategy<Value = serde_json::Value> {
    let text = || r#"[a-c"\\\n\x01é😀{}\[\],: u]{0,90}"#;
    let number =
        prop_oneof![any::<u32>().prop_map(|it| json!(it)), (-1e9..1e9f64).prop_map(|it| json!(it))];
    let leaf = prop_oneof![
        Just(json!(null)),
        any::<bool>().prop_map(|it| json!(it)),
        number,
        text().prop_map(|it| json!(it))
    ];
    leaf.prop_recursive(4, 24, 5, move |inner| {
        let list = prop::collection::vec(inner.clone(), 0..5).prop_map(|it| json!(it));
        prop_oneof![list, prop::collection::btree_map(text(), inner, 0..5).prop_map(|it| json!(it))]
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn the_fast_reader_agrees_with_serde_json(skipped in any_json(), kept in any_json(), cut in any::<prop::sample::Index>()) {
        #[derive(serde::Deserialize)]
        struct Row {
            b: serde_json::Value,
        }
        let row = json!({"a": skipped, "b": kept, "c": skipped});
        for line in [format!("{row}"), format!("{row:#}")].map(String::into_bytes) {
            prop_assert_eq!(&skim::from_slice::<Row>(&line).unwrap().b, &kept);
            prop_assert!(skim::from_slice::<Row>(&line[..cut.index(line.len())]).is_err());
        }
        if let Some(text) = kept.as_str() {
            let written = kept.to_string();
            prop_assert_eq!(skim::decoded_length(&written.as_bytes()[1..written.len() - 1]), text.len());
        }
    }
}

#[test]
fn history_outlives_its_sources_and_copies_count_once() {
    let home = Home::new();
    home.copy("usage/codex/v0.130-fork", ".codex");
    home.write(TRANSCRIPT, lines(&[reply("m1", AT, 1, 1)]));
    let (before, events) = (reports(&home), home.events());
    for (path, bytes) in files(&home.path(".codex/sessions")) {
        let packed = zstd::encode_all(&bytes[..], 1).unwrap();
        home.write(format!(".codex/archived_sessions/{}.zst", path.display()), packed);
    }
    assert_eq!(reports(&home), before);
    std::fs::remove_dir_all(home.path(".codex")).unwrap();
    home.write(TRANSCRIPT, "");
    assert_eq!((reports(&home), home.events()), (before, events));
}

#[test]
fn a_file_rewritten_in_place_is_read_again() {
    let home = Home::new();
    for (ids, requests) in [(&["a"][..], 1), (&["b"], 2), (&["c", "d"], 4)] {
        home.write(TRANSCRIPT, lines(&Vec::from_iter(ids.iter().map(|id| reply(id, AT, 1, 1)))));
        assert_eq!(home.totals().0, requests);
    }
}

#[test]
fn a_cut_line_is_named_once_and_an_unfinished_one_waits() {
    let home = Home::new();
    let [a, cut, b, last] = ["a", "cut", "b", "last"].map(|id| reply(id, AT, 1, 1).to_string());
    let text = format!("{a}\n{}\n{b}\n{last}", &cut[..70]);
    let path = home.write(TRANSCRIPT, &text[..text.len() - 40]);
    let envelope = home.json(&["history"]);
    assert_eq!(
        (&envelope["data"]["totals"]["requests"], &envelope["data"]["skippedLines"]),
        (&json!(2), &json!(1))
    );
    assert_eq!(envelope["diagnostics"][0]["path"], json!(path));
    assert_eq!(
        envelope["diagnostics"][0]["message"],
        "Line 2 is cut short or not JSON. Lines skipped in this file: 1."
    );
    for text in [text.clone(), text + "\n"] {
        home.write(TRANSCRIPT, text);
        assert_eq!((home.totals().0, home.history(By::Day).skipped_lines), (3, 1));
    }
}

#[test]
fn a_record_written_after_half_of_another_still_counts() {
    let home = Home::new();
    let whole = reply("b", AT, 1, 1).to_string().replacen('{', r#"{"parentUuid":null,"#, 1);
    home.write(TRANSCRIPT, format!("{}{whole}\n", &whole[..90]));
    assert_eq!((home.totals().0, home.history(By::Day).skipped_lines), (1, 1));
}

#[test]
fn valid_json_always_counts() {
    let home = Home::new();
    let deep = format!("{}{}", "[".repeat(5000), "]".repeat(5000));
    let row = |id: &str, usage: &str| {
        format!(
            r#"{{ "message" : {{ "content": [{deep}, "\ud800"], "usage" : {{ {usage} }}, "id": "{id}" }}, "gitBranch": null, "type" : "assistant", "timestamp": "2026-03-01T11:00:00+01:00" }}"#
        )
    };
    let rows = [
        row(
            "a",
            r#""input_tokens" : 1, "speed": null, "cache_creation": null, "iterations": null"#,
        ),
        row("b", r#""input_tokens": 2.0, "output_tokens": null, "inference_geo": {}"#),
        r#"{"type": "future", "message": "max_tokens"}"#.to_owned(),
        "[1]".to_owned(),
    ];
    home.write(TRANSCRIPT, format!("\u{feff}{}\r\n", rows.join("\r\n\r\n")));
    assert_eq!((home.totals(), home.history(By::Day).skipped_lines), ((2, 3, 0), 0));
}

#[test]
fn garbage_and_impossible_counts_hide_nothing_else() {
    let home = Home::new();
    let mut negative = reply("n", AT, 1, 1);
    negative["message"]["usage"]["input_tokens"] = json!(-5);
    let rows = lines(&[negative, reply("huge", AT, u64::MAX, 1), reply("a", AT, 1, 1)]);
    home.write(TRANSCRIPT, [&b"{not json}\n\xff\xfe\0\n"[..], rows.as_bytes()].concat());
    home.write(".codex/sessions/rollout-x.jsonl.zst", "not zstd");
    let envelope = home.json(&["history"]);
    assert_eq!(
        (&envelope["data"]["totals"]["requests"], &envelope["data"]["skippedLines"]),
        (&json!(1), &json!(4))
    );
    let codes: Vec<_> = envelope["diagnostics"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["code"].as_str().unwrap())
        .collect();
    assert_eq!(codes, ["source-unreadable", "lines-skipped"]);
}

#[test]
fn a_long_line_counts_and_an_over_long_one_is_skipped() {
    let home = Home::new();
    let padded = |id, bytes| {
        reply(id, AT, 1, 1).to_string().replacen(
            '{',
            &format!(r#"{{"a":"{}","#, "x".repeat(bytes)),
            1,
        )
    };
    home.write(
        TRANSCRIPT,
        [
            padded("long", 1 << 20),
            padded("too long", LONGEST_LINE),
            padded("after", 1),
            String::new(),
        ]
        .join("\n"),
    );
    assert_eq!((home.totals().0, home.history(By::Day).skipped_lines), (2, 1));
}

#[test]
fn no_prompt_or_output_reaches_the_state_directory() {
    let home = Home::new();
    home.copy("usage/claude-code/tools", ".claude");
    home.copy("usage/codex/tools-direct", ".codex");
    let mut row = reply("m1", AT, 1, 1);
    row["message"]["content"] =
        json!([{"type": "tool_use", "name": "Bash", "input": {"command": "echo PLANTED"}}]);
    home.write(TRANSCRIPT, lines(&[row]) + "PLANTED\n");
    home.write_rtk("rtk-1.1.0.sql");
    home.books();
    for (path, bytes) in files(&home.path("state")) {
        for secret in ["PLANTED", "lorem ipsum", "neutral filler", "big.log"] {
            assert!(
                memchr::memmem::find(&bytes, secret.as_bytes()).is_none(),
                "{secret} in {path:?}"
            );
        }
    }
}

pub fn home_with_history() -> (Home, Truth) {
    let home = Home::new();
    let truth =
        write(home.root(), &Spec { bytes: 4_000_000, filler: 0.1, ..Spec::default() }).unwrap();
    (home, truth)
}

#[test]
fn eight_imports_at_once_double_nothing() {
    let (home, truth) = home_with_history();
    for mut child in
        [(); 8].map(|()| home.command(BINARY).arg("sync").stdout(Stdio::null()).spawn().unwrap())
    {
        assert!(child.wait().unwrap().success());
    }
    home.assert_matches(&truth);
    assert_eq!(home.ledger().verify().unwrap().problem, None);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let (home, _) = home_with_history();
    for arguments in [&["history", "--verbose"][..], &["history", "--json"], &["log", "export"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = home.command(BINARY).args(arguments).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
    }
}

#[cfg(unix)]
#[test]
fn links_are_followed_and_a_dead_one_is_named() {
    use std::os::unix::fs::symlink;
    let home = Home::new();
    home.write("elsewhere/s2.jsonl", lines(&[reply("b", AT, 1, 1)]));
    let folder = home.write(TRANSCRIPT, lines(&[reply("a", AT, 1, 1)])).with_file_name("");
    for (target, name) in [("elsewhere", "moved"), (".claude/projects", "loop")] {
        symlink(home.path(target), folder.join(name)).unwrap();
    }
    symlink(home.path("gone"), home.path(".claude/projects/dead.jsonl")).unwrap();
    let envelope = home.json(&["history"]);
    assert_eq!(envelope["data"]["totals"]["requests"], 2);
    assert!(envelope["diagnostics"][0]["path"].as_str().unwrap().ends_with("dead.jsonl"));
}
