//! `files` and `digest`.

use serde_json::Value;

use super::{repository, text};
use crate::support::{Home, fixture};

#[test]
fn files_are_ranked_by_the_task_and_a_map_stands_in_while_it_is_fresh() {
    let home = repository();
    for path in [
        "src/cart.py",
        "src/tax.py",
        "src/mail.py",
        "tests/test_cart.py",
        "vendor/x.go",
        "uv.lock",
        "out/a",
    ] {
        home.write(format!("project/{path}"), "x = 1\n");
    }
    home.write("project/.gitignore", "out/\n");
    home.write("project/blob", b"\0\x01");
    home.write("project/big.txt", "word ".repeat(50_000));
    home.write("project/api.pyi", "# @generated\n");
    home.commit("project");
    home.add("Totals -s 'Fix src/cart.py' --start");
    home.ok("note add map 'Tax is one table' --path src/tax.py");
    let reason_of_tax = || home.ok("files src/tax.py")["files"][0]["reason"].take();
    assert_eq!(reason_of_tax(), "mapped");
    home.write("project/src/tax.py", "x = 2\n");
    assert_eq!(reason_of_tax(), "named");
    assert_eq!(home.refused("files ../.gitconfig"), "path-outside");
    insta::assert_snapshot!(home.run(&["files", "--task"]), @r#"
    Read now: about 6 tokens, of a budget of 30,000
      task    source  ~2  src/cart.py
      task    source  ~2  src/tax.py
      paired  test    ~2  tests/test_cart.py

    Later: 3
      other  config  ~2  .gitignore
      other  docs    ~2  app.txt
      other  source  ~2  src/mail.py

    Skip: 6
      ignored    out/
      vendored   vendor/x.go
      generated  api.pyi
      lockfile   uv.lock
      binary     blob
      huge       big.txt

    Next: token-harness note add map "WHAT YOU FOUND" --path FILE
    --- exit 0
    "#);
}

#[test]
fn every_failure_of_real_test_runs_is_kept() {
    let home = Home::new();
    // In each capture every third of 150 tests fails, expecting 1,000 more than it got.
    for runner in ["cargo-test", "pytest", "jest"] {
        let output =
            std::fs::read_to_string(fixture(&format!("workflow/output/{runner}.txt"))).unwrap();
        let utf16: Vec<_> =
            format!("\u{feff}{output}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        home.write("project/utf16.log", utf16);
        let piped: Value =
            serde_json::from_str(&home.run_with_input(&["digest", "--json"], &output).stdout)
                .unwrap();
        let kept = text(&piped["data"]["text"]);
        for case in (1..150).step_by(3) {
            assert!(
                kept.contains(&format!("case_{case:03}"))
                    && kept.contains(&(1000 + case).to_string()),
                "{runner} {case}"
            );
        }
        assert!(kept.contains("50 failed") && kept.len() < output.len(), "{runner}");
        assert_eq!(home.text_of(text(&piped["data"]["fullText"])), output);
        assert_eq!(home.ok("digest utf16.log")["text"], kept);
    }
    assert!(!home.path("project/.token-harness").exists());
}

#[test]
#[ignore = "needs rtk"]
fn a_wired_reducer_shrinks_only_output_without_failures() {
    let home = Home::new().with_programs(&["rtk"]);
    let hook = r#"{"hooks":{"PreToolUse":[{"matcher":"Bash","hooks":[{"type":"command","command":"rtk hook claude"}]}]}}"#;
    home.write(".claude/settings.json", hook);
    let failing = std::fs::read_to_string(fixture("workflow/output/pytest.txt")).unwrap();
    let passing = failing.lines().take(150).filter(|line| !line.contains("FAILED"));
    home.write(
        "project/pass.log",
        passing.collect::<Vec<_>>().join("\n") + "\n===== 100 passed in 0.10s =====\n",
    );
    home.write("project/fail.log", failing);
    assert_eq!(home.ok("digest pass.log --command 'pytest -v'")["reducer"], "rtk");
    assert_eq!(home.ok("digest fail.log --command 'pytest -v'")["reducer"], Value::Null);
}

#[test]
fn the_update_command_follows_where_the_program_lies() {
    let home = Home::new();
    let update = |path: &str| {
        token_harness::stack::Installation::of(&home.write(path, "")).map(|it| it.update)
    };
    assert_eq!(
        update("lib/node_modules/token-harness/bin/x/th").unwrap(),
        "npm install --global token-harness@latest"
    );
    assert_eq!(update(".cargo/bin/th"), None);
    home.write(
        ".cargo/.crates.toml",
        "[v1]\n\"token-harness 0.1.0 (path+file:///src/th)\" = [\"th\"]",
    );
    assert_eq!(update(".cargo/bin/th").unwrap(), "cargo install --locked --path /src/th");
}
