//! The hooks and skills in the real clients.

use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};
use token_harness::agents::codex::app_server;
use token_harness::scripted::{Reply, Request, ScriptedModel, Usage};
use token_harness::work::tree::Snapshot;

use super::{each, text};
use crate::clients::succeed;
use crate::support::{Home, repository};

const USAGE: Usage = Usage { input: 12, cache_read: 30_000, cache_write: 400, output: 56 };
const COMMIT: &str = "git commit --allow-empty -m wip";

/// Runs each command in turn, then answers every request with text.
fn model_that_runs(commands: &[&str]) -> ScriptedModel {
    let mut replies = commands.iter().map(|it| Reply::shell(*it)).collect::<Vec<_>>().into_iter();
    ScriptedModel::answering(move |request| {
        let reply = (!request.is_aside()).then(|| replies.next()).flatten();
        reply.unwrap_or_else(|| Reply::text("Done.")).usage(USAGE)
    })
    .unwrap()
}

fn project(model: &ScriptedModel, harness: &str) -> Home {
    let home = Home::with_clients(model).with_repository();
    home.approve(&format!("init --harness {harness}"));
    if harness == "codex" {
        trust_hooks(&home);
    }
    home
}

/// What the user does when Codex asks.
fn trust_hooks(home: &Home) {
    let mut config =
        format!("[projects.{}]\ntrust_level = 'trusted'\n", json!(home.path("project")));
    home.write(".codex/config.toml", &config);
    let mut server = app_server::connect(&home.host(), Duration::from_secs(120)).unwrap();
    let list: Value =
        server.request("hooks/list", json!({ "cwds": [home.path("project")] })).unwrap();
    assert_eq!(list["data"][0]["warnings"], json!([]));
    for hook in list["data"][0]["hooks"].as_array().unwrap() {
        config +=
            &format!("[hooks.state.{}]\ntrusted_hash = {}\n", hook["key"], hook["currentHash"]);
    }
    home.write(".codex/config.toml", config);
}

fn last(model: &ScriptedModel) -> Request {
    model.requests().into_iter().rfind(|request| !request.is_aside()).unwrap()
}

/// One run in which the model tried to commit on `main`, with a task active.
fn assert_briefed_guarded_and_handed_off(home: &Home, model: &ScriptedModel) {
    assert!(
        model
            .requests()
            .iter()
            .find(|it| !it.is_aside())
            .unwrap()
            .contains("Next step (1 of 1): Round once")
    );
    assert!(
        last(model).tool_results()[0].contains("Git guard, rule `commit`"),
        "{:?}",
        last(model).tool_results()
    );
    assert_eq!(home.git("project", "rev-list --count HEAD"), "1");

    let session = home.ok("session list")["sessions"][0].take();
    assert_eq!(session["ending"], "closed");
    assert!(home.text_of(format!("project/{}", text(&session["handoff"]))).contains("Fix totals"));
    let shown = home.ok("session --full");
    assert_eq!(shown["contextUsed"], USAGE.input + USAGE.cache_read + USAGE.cache_write);
    assert!(shown["contextLimit"].is_u64() && shown["commands"].as_u64() >= Some(1), "{shown}");
    assert_eq!(home.ok("task show")["tokens"]["output"], model.served().output);
    assert_eq!(home.count("hook.failed"), 0);
}

#[test]
#[ignore = "needs claude and rtk"]
fn claude_is_briefed_and_guarded_beside_rtk() {
    let model =
        model_that_runs(&[COMMIT, "git status", "token-harness note add next 'Check the invoice'"]);
    let home = project(&model, "claude").with_programs(&["rtk"]);
    let rtk = json!({ "matcher": "Bash", "hooks": [{ "type": "command", "command": "rtk hook claude" }] });
    home.write(".claude/settings.json", json!({ "hooks": { "PreToolUse": [rtk] } }).to_string());
    home.add("'Fix totals' -s 'Round once' --check a=true --start");
    succeed(home.claude("Go on"));
    assert_briefed_guarded_and_handed_off(&home, &model);
    assert!(
        last(&model).tool_results()[1].starts_with("* main"),
        "{:?}",
        last(&model).tool_results()
    );

    // Only the brief after compaction can know of a step that is added during it.
    let add_step = json!([{ "hooks": [{ "type": "command", "command": "token-harness task edit --title Renamed" }] }]);
    home.write(
        ".claude/settings.json",
        json!({ "hooks": { "PreToolUse": [rtk], "PreCompact": add_step } }).to_string(),
    );
    let resumed = |prompt| {
        let mut claude = home.claude(prompt);
        claude.arg("--continue");
        claude
    };
    succeed(resumed("/compact"));
    assert_eq!(home.ok("session")["compactions"], 1);
    // With our hooks gone, resuming adds no brief of its own.
    std::fs::remove_file(home.path("project/.claude/settings.local.json")).unwrap();
    succeed(resumed("Go on"));
    assert!(last(&model).contains(": Renamed\nNext step"));

    home.ok("task step done 1");
    assert_eq!(home.ok("task done")["record"]["optimizers"], json!(["rtk"]));
    let served = model.served();
    let total = served.input + served.cache_read + served.cache_write + served.output;
    assert_eq!(home.ok("savings")["tasks"]["rows"][0]["tokensPerVerifiedTask"], total);
}

#[test]
#[ignore = "needs codex"]
fn codex_is_briefed_and_guarded() {
    let model = model_that_runs(&[COMMIT, "cat app.txt"]);
    let home = project(&model, "codex");
    home.add("'Fix totals' -s 'Round once' --start");
    succeed(home.codex("Go on"));
    assert_briefed_guarded_and_handed_off(&home, &model);
    assert_eq!(each(&home.ok("session --full")["detail"]["files"], "path"), ["app.txt"]);
}

#[test]
#[ignore = "needs codex"]
fn codex_is_briefed_again_after_compaction() {
    let model = model_that_runs(&["token-harness task edit --title Renamed >/dev/null"]);
    let home = project(&model, "codex");
    home.add("'Fix totals' -s 'Round once' --start");
    let mut codex = home.codex("Go on");
    // Under a provider of another name, Codex compacts with an ordinary request.
    let provider =
        format!("model_providers.scripted={{name=\"scripted\",base_url=\"{}/v1\"}}", model.url());
    for setting in [&provider, "model_provider=scripted", "model_auto_compact_token_limit=20000"] {
        codex.args(["-c", setting]);
    }
    succeed(codex);
    assert!(home.ok("session")["compactions"].as_u64() >= Some(1));
    assert!(last(&model).contains(": Renamed\nNext step"));
}

#[test]
#[ignore = "needs codex"]
fn a_task_closes_from_inside_codexs_sandbox() {
    let model = model_that_runs(&["token-harness task done; ls .token-harness/local/spool"]);
    let home = project(&model, "codex");
    home.add("Fix --check a=true --start");
    succeed(home.sandboxed_codex("Go on"));
    let output = &last(&model).tool_results()[0];
    assert!(output.contains("[verified]") && output.contains(".json"), "{output}");
    assert_eq!(home.ok("task list")["tasks"][0]["outcome"], "verified");

    let id = super::text(&home.ok("task list")["tasks"][0]["id"]);
    assert!(home.ok(&format!("task show {id}"))["tokens"]["requests"].as_u64() >= Some(1));
    assert_eq!(home.count("task.closed"), 2);
}

#[test]
#[ignore = "needs claude, bwrap and socat"]
fn evidence_holds_on_both_sides_of_claudes_sandbox() {
    let model = model_that_runs(&[
        "test -c .bashrc && token-harness context && token-harness task show && token-harness task done",
    ]);
    let home = project(&model, "claude");
    home.sandbox_claude("project/app.txt");
    let id = home.add("Fix --check a=true --forbid app.txt --forbid .bashrc --start");
    succeed(home.claude("Go on"));
    let output = &last(&model).tool_results()[0];
    assert!(output.contains("[verified]") && !output.contains("warning"), "{output}");
    let shown = home.ok(&format!("task show {id}"));
    assert_eq!([&shown["outcome"], &shown["checks"][0]["result"]], ["verified", "pass"]);
    assert!(
        home.text_of(super::task_file(&id))
            .contains(Snapshot::take(&home.host(), &home.path("project")).unwrap().id.as_str())
    );
}

#[test]
#[ignore = "needs claude and codex"]
fn a_strict_stop_costs_one_more_request() {
    for (harness, run) in
        [("claude", Home::claude as fn(&Home, &str) -> Command), ("codex", Home::codex)]
    {
        let model = model_that_runs(&[]);
        let home = project(&model, harness);
        home.approve("config set strict true");
        home.add("Fix --check a=true --start");
        succeed(run(&home, "Go on"));
        assert_eq!(model.requests().iter().filter(|it| !it.is_aside()).count(), 2);
        assert!(last(&model).contains("is not proven: a missing"));
    }
}

#[test]
#[ignore = "needs claude and codex"]
fn always_on_text_is_at_most_600_bytes_and_a_skill_loads_when_invoked() {
    for (harness, run, skill) in [
        ("claude", Home::claude as fn(&Home, &str) -> Command, "/work"),
        ("codex", Home::codex, "$work"),
    ] {
        let model = model_that_runs(&[]);
        let home = Home::with_clients(&model).with_repository();
        let size = || {
            succeed(run(&home, "Hello"));
            last(&model).bytes
        };
        trust_hooks(&home);
        size();
        let without = size();
        // Untracked files would show in the git status that Claude Code sends.
        home.approve(&format!("init --harness {harness} --track none"));
        trust_hooks(&home);
        let added = size() - without;
        println!("{harness}: {added} bytes");
        assert!((1..=600).contains(&added), "{harness}: {added} bytes");
        assert!(
            !last(&model).contains("skills/interview")
                && !last(&model).contains("one question at a time")
        );

        succeed(run(&home, &format!("{skill} fix the totals")));
        assert!(
            last(&model).contains("Raise the one most serious gap")
                && last(&model).contains("fix the totals")
        );
    }
}

#[test]
#[ignore = "needs claude"]
fn claude_accepts_the_plugin() {
    let model = model_that_runs(&[COMMIT, "ls"]);
    let home = Home::with_clients(&model).with_repository();
    let plugin = |arguments: &[&str]| {
        let mut claude = home.command("claude");
        claude.arg("plugin").args(arguments);
        succeed(claude)
    };
    let source = repository().to_str().unwrap();
    for dir in [source, &format!("{source}/skills")] {
        let verdict = plugin(&["validate", dir]);
        assert!(verdict.contains("Validation passed"), "{verdict}");
    }
    plugin(&["marketplace", "add", source]);
    plugin(&["install", "token-harness@token-harness"]);
    home.approve("init --harness claude");
    assert!(!home.path("project/.claude").exists());

    home.add("'Fix totals' -s 'Round once' --start");
    succeed(home.claude("/token-harness:work fix the totals"));
    assert!(last(&model).contains("Raise the one most serious gap"));
    assert_briefed_guarded_and_handed_off(&home, &model);
}
