use serde_json::Value;
use token_harness::work::guard::inspect;

use super::{repository, text};
use crate::support::{Home, fixture};

fn decision(home: &Home, line: &str, branch: &str) -> String {
    inspect(&home.host(), line, &home.path("project"), Some(branch)).verdict.decision.to_string()
}

#[test]
fn every_line_of_the_corpus_gets_its_decision() {
    let home = repository();
    home.write("project/src/a.py", "");
    home.write("project/docs/a.md", "");
    home.git("project", "config alias.ci commit");
    home.write(".gitconfig", "[alias]\nship = !git push origin HEAD:main\n");
    home.git("", "init -q -b side other");
    home.git("", "init -q -b main trunk");
    let mut wrong = Vec::new();
    for file in ["git-guard.jsonl", "git-guard-shell.jsonl"] {
        for line in std::fs::read_to_string(fixture("workflow").join(file)).unwrap().lines() {
            let case: Value = serde_json::from_str(line).unwrap();
            let got = decision(&home, &text(&case["command"]), &text(&case["branch"]));
            wrong.extend((got != case["expect"]).then(|| format!("{got}: {line}")));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn settings_choose_the_branches_and_each_rules_level() {
    let home = repository();
    let settings = "[guard]\nprotected = ['release/*']\npush = 'ask'\nmerge = 'off'\n";
    home.write("project/.token-harness/config.toml", settings);
    let on_release =
        ["git commit", "git push", "git merge x"].map(|it| decision(&home, it, "release/2"));
    assert_eq!(on_release, ["deny", "ask", "allow"]);
    assert_eq!(decision(&home, "git commit", "main"), "allow");

    home.write("project/.token-harness/config.toml", "[guard\n");
    assert_eq!(decision(&home, "git commit", "main"), "deny");
}

#[test]
fn a_push_follows_the_configured_upstream() {
    let home = repository();
    home.git("project", "switch -q -c topic --track main");
    assert_eq!(decision(&home, "git push", "topic"), "allow");
    home.git("project", "config push.default upstream");
    assert_eq!(decision(&home, "git push", "topic"), "deny");
    assert_eq!(decision(&home, "git checkout - && git commit", "topic"), "deny");
}

#[test]
fn lines_past_the_limits_ask_and_end() {
    let home = repository();
    let nested = format!("{}git status{}", "$(".repeat(5000), ")".repeat(5000));
    let forking: String =
        (0..40).map(|n| format!("cd d{n}; ")).chain(["git status".into()]).collect();
    for line in [nested, forking, "git status;".repeat(200_000)] {
        assert_eq!(decision(&home, &line, "topic"), "ask");
    }
}

#[test]
fn the_exit_status_is_the_decision() {
    let home = repository();
    assert_eq!(home.exits(0, "guard 'git commit' --branch topic")["decision"], "allow");
    assert_eq!(home.exits(8, "guard 'git commit \"'")["decision"], "ask");
    insta::assert_snapshot!(home.run(&["guard", "git commit -m x"]), @r"
    deny
    Git guard, rule `commit`: This commits on the protected branch `main`. Make a
    branch first: `git switch -c NAME && git commit`.
    --- exit 4
    ");
}
