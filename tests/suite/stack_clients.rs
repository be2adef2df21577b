//! Wiring, proved with the real `claude`, `codex` and `rtk` against a scripted model.

use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use token_harness::agents::codex::app_server;
use token_harness::scripted::{Reply, ScriptedModel};

use crate::clients::{DIRECT_TOOLS_MODEL, succeed};
use crate::stand_ins::{self, codes};
use crate::support::Home;

const CONFIG: &str = ".codex/config.toml";

/// A repository with one commit, and a model that runs each command and then stops.
fn scene(commands: &[&str]) -> (ScriptedModel, Home) {
    let replies = commands.iter().map(|it| Reply::shell(*it)).chain([Reply::text("Done.")]);
    let model = ScriptedModel::playing(replies).unwrap();
    let home =
        Home::with_clients(&model).with_programs(&["rtk"]).var("TOKEN_HARNESS_PROBE_MS", "60000");
    home.write(CONFIG, "allow_login_shell = false\n");
    home.write("project/.env", "the-private-value");
    let mut git = home.command("sh");
    let commit = "git -c user.name=a -c user.email=a@example.com commit -q --allow-empty";
    git.args(["-c", &format!("git init -q && {commit} -m the-first-commit")]);
    succeed(git);
    (model, home)
}

fn results(model: &ScriptedModel) -> Vec<String> {
    model.requests().iter().rfind(|request| !request.is_aside()).unwrap().tool_results()
}

fn hooks_as_codex_sees_them(home: &Home) -> Vec<Value> {
    let mut server = app_server::connect(&home.host(), Duration::from_secs(120)).unwrap();
    let listed: Value =
        server.request("hooks/list", json!({"cwds": [home.path("project")]})).unwrap();
    listed["data"][0]["hooks"].as_array().unwrap().clone()
}

/// What Codex writes when the user approves its hooks.
fn trust_as_the_user(home: &Home) {
    let mut config = std::fs::read_to_string(home.path(CONFIG)).unwrap();
    for hook in hooks_as_codex_sees_them(home) {
        config +=
            &format!("[hooks.state.{}]\ntrusted_hash = {}\n", hook["key"], hook["currentHash"]);
    }
    home.write(CONFIG, config);
}

fn run_agent(home: &Home, harness: &str) {
    let agent: Command = if harness == "claude" { home.claude("Go") } else { home.codex("Go") };
    succeed(agent);
}

pub fn wire(home: &Home, provider: &str, harness: &str) {
    home.plan_and_apply(&["--provider", provider, "--harness", harness]);
    if harness == "codex" {
        assert!(
            codes(&home.verified(provider, harness)["checks"]).contains(&"hook-untrusted".into())
        );
        trust_as_the_user(home);
    }
}

/// Goes from not wired to observed, and gives the optimizer's row of `savings`.
fn prove(home: &Home, provider: &str, harness: &str) -> Value {
    assert_eq!(codes(&home.verified(provider, harness)["checks"]), ["not-wired"]);
    wire(home, provider, harness);
    let wired = home.verified(provider, harness);
    assert_eq!([&wired["evidence"], &wired["tier"]], ["not-exercised", "config-only"]);
    run_agent(home, harness);
    let used = home.verified(provider, harness);
    assert_eq!([&used["evidence"], &used["receipt"]["attribution"]], ["observed", "native"]);
    let savings = home.data(&["savings", "--provider", provider])["providers"][0].take();
    assert!(savings["saved"].as_i64().unwrap() > 0, "{savings:#}");
    savings
}

#[test]
#[ignore = "needs claude, codex and rtk"]
fn rtk_goes_from_not_wired_to_observed() {
    for harness in ["claude", "codex"] {
        let (model, home) = scene(&["git status"]);
        let savings = prove(&home, "rtk", harness);
        let read = &results(&model)[0];
        assert!(read.contains("?? .env") && !read.contains("Untracked files"), "{read}");
        assert!(savings.to_string().contains("by-exclusion"), "{savings:#}");
    }
}

#[test]
#[ignore = "needs claude, rtk, bwrap and socat"]
fn rtk_records_in_claudes_sandbox_once_it_may() {
    for flags in [&[][..], &["--record-in-sandbox"]] {
        let ((model, home), is_open) = (scene(&["git status"]), !flags.is_empty());
        home.sandbox_claude("project/.env");
        home.plan_and_apply(&[&["--harness", "claude"], flags].concat());
        let checks = codes(&home.verified("rtk", "claude")["checks"]);
        assert_eq!(checks.contains(&"sandbox-blocks-records".into()), !is_open);
        run_agent(&home, "claude");
        assert!(results(&model)[0].contains("?? .bashrc"), "{:?}", results(&model));
        assert_eq!(home.data(&["savings"])["providers"][0]["operations"] == 1, is_open);
    }
}

#[test]
#[ignore = "needs claude and codex"]
fn a_harnesstrim_stand_in_goes_from_not_wired_to_observed() {
    for harness in ["claude", "codex"] {
        let (model, home) = scene(&["seq 1000"]);
        home.script("bin/harnesstrim", &stand_ins::harnesstrim("0.3.0"));
        home.write(CONFIG, format!("model = \"{DIRECT_TOOLS_MODEL}\"\n"));
        prove(&home, "harnesstrim", harness);
        let read = &results(&model)[0];
        assert!(read.contains("[harnesstrim] all passed") && !read.contains("999"), "{read}");
    }
}

#[test]
#[ignore = "needs codex and rtk"]
fn a_command_that_codex_forbids_stays_forbidden() {
    let (model, home) = scene(&["git log", "cat .env", "git status"]);
    let forbid = |words| format!("prefix_rule(pattern = {words}, decision = \"forbidden\")\n");
    home.write(".codex/rules/default.rules", forbid(r#"["git", "log"]"#) + &forbid(r#"["cat"]"#));
    wire(&home, "rtk", "codex");
    run_agent(&home, "codex");
    let results = results(&model);
    assert!(results[0].contains("forbid") && results[1].contains("forbid"), "{results:?}");
    assert!(results[2].contains("?? .env"), "{results:?}");
}

#[test]
#[ignore = "needs claude and rtk"]
fn what_claude_denies_or_gates_stays_so() {
    for wired in [false, true] {
        let (model, home) = scene(&["git log", "git show", "cat .env", "git status"]);
        let rules =
            json!({"deny": ["Bash(git log:*)", "Read(./.env)"], "ask": ["Bash(git show:*)"]});
        home.write(".claude/settings.json", json!({ "permissions": rules }).to_string());
        if wired {
            wire(&home, "rtk", "claude");
        }
        run_agent(&home, "claude");
        let results = results(&model);
        assert!(
            results[..3].iter().all(|result| result.contains("denied")),
            "{wired}: {results:?}"
        );
        assert_eq!(results[3].contains("?? .env"), wired, "{results:?}");
    }
}

#[test]
#[ignore = "needs claude and rtk"]
fn allowing_rewritten_commands_ends_the_prompts() {
    for (flags, runs) in [(&[][..], false), (&["--allow-rewritten"], true)] {
        let (model, home) = scene(&["git status"]);
        home.plan_and_apply(&[&["--harness", "claude"], flags].concat());
        succeed(home.claude_without_permissions("Go"));
        assert_eq!(results(&model)[0].contains("?? .env"), runs, "{:?}", results(&model));
    }
}

#[test]
#[ignore = "needs codex and rtk"]
fn uninstall_keeps_the_users_codex_hooks_trusted_and_a_shift_is_reported() {
    let (_model, home) = scene(&[]);
    home.plan_and_apply(&["--harness", "codex"]);
    let path = home.path(".codex/hooks.json");
    let edit = |change: &dyn Fn(&mut Vec<Value>)| {
        let mut file: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        change(file["hooks"]["PreToolUse"].as_array_mut().unwrap());
        std::fs::write(&path, file.to_string()).unwrap();
    };
    let own = json!({"type": "command", "command": "true", "timeout": 5, "statusMessage": "Hi"});
    edit(&|groups| groups.push(json!({ "hooks": [own] })));
    trust_as_the_user(&home);
    home.data(&["uninstall", "--yes"]);
    let left = hooks_as_codex_sees_them(&home);
    assert_eq!((left.len(), &left[0]["trustStatus"]), (1, &json!("trusted")));

    edit(&|groups| drop(groups.remove(0)));
    assert_ne!(hooks_as_codex_sees_them(&home)[0]["trustStatus"], "trusted");
    assert_eq!(codes(&home.data(&["doctor"])["problems"]), ["hook-shifted"]);
}

#[test]
#[ignore = "needs claude, codex and rtk"]
fn the_history_hook_imports_a_session_when_it_ends() {
    for harness in ["claude", "codex"] {
        let (_model, home) = scene(&[]);
        home.plan_and_apply(&["--keep-history", "--harness", harness]);
        trust_as_the_user(&home);
        assert_eq!(home.data(&["doctor"])["problems"], json!([]));
        run_agent(&home, harness);
        let start = Instant::now();
        while !home.run(&["log"]).stdout.contains("usage.imported") {
            assert!(start.elapsed() < Duration::from_secs(120), "{harness} started no sync");
            std::thread::sleep(Duration::from_millis(100));
        }
    }
}
