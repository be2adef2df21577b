//! Captures of the real `claude` and `codex`, with the real RTK and mcptoon, against a scripted model.

use serde_json::json;
use token_harness::scripted::{Allowance, Reply, Request, ScriptedModel, Usage, Window};

use super::{capture, follow};
use crate::clients::{program, succeed};
use crate::support::Home;

/// An MCP server with one tool.
pub const SERVER: &str = r#"
import json, sys
for line in sys.stdin:
    call = json.loads(line)
    if "id" in call:
        result = {
            "protocolVersion": "2024-11-05", "capabilities": {"tools": {}},
            "serverInfo": {"name": "demo", "version": "1"},
            "tools": [{"name": "ping", "description": "Ping", "inputSchema": {"type": "object"}}],
            "content": [{"type": "text", "text": "pong"}],
        }
        print(json.dumps({"jsonrpc": "2.0", "id": call["id"], "result": result}), flush=True)
"#;

/// Bills a fifth less of every class when the prompt asks for it.
fn billing() -> ScriptedModel {
    let answer = |request: &Request| {
        let unit = if request.contains("be-frugal") { 80 } else { 100 };
        let usage =
            Usage { input: 50 * unit, cache_read: 200 * unit, cache_write: 0, output: 4 * unit };
        Reply::text("Done.").usage(usage)
    };
    ScriptedModel::answering(answer).unwrap()
}

/// Runs one shell command in each session.
fn running(command: &'static str) -> ScriptedModel {
    let answer =
        move |request: &Request| match request.is_aside() || !request.tool_results().is_empty() {
            true => Reply::text("Done."),
            false => Reply::shell(command),
        };
    ScriptedModel::answering(answer).unwrap()
}

fn home(model: &ScriptedModel) -> Home {
    Home::with_clients(model).var("TOKEN_HARNESS_PROBE_MS", "60000")
}

fn prompt(optimized: bool) -> &'static str {
    if optimized { "be-frugal" } else { "Go" }
}

#[test]
#[ignore = "needs claude"]
fn a_campaign_of_claude_reaches_the_verdict_that_the_served_tokens_imply() {
    let model = billing();
    let home = home(&model);
    let ended =
        follow(&home, "headroom", 48, |_, optimized| drop(succeed(home.claude(prompt(optimized)))));
    assert_eq!(
        [&ended["signal"], &ended["finishedPairs"], &ended["saving"]["estimate"]],
        [&json!("promising"), &json!(8), &json!(20.0)]
    );
    let baseline = &ended["pairs"][0]["baseline"];
    assert_eq!(
        baseline["usage"]["tokens"],
        json!({"input": 5000, "cacheRead": 20_000, "cacheWrite": 0, "output": 400})
    );
    assert!(baseline["conditions"]["harnessVersion"].is_string());
    assert_eq!(ended["activation"]["state"], "unreviewed", "Headroom never ran");
}

#[test]
#[ignore = "needs codex"]
fn a_pair_of_codex_shows_the_served_tokens() {
    let model = billing();
    let home = home(&model);
    for variant in ["baseline", "optimized"] {
        capture(&home, "pair", variant, "--harness codex", || {
            drop(succeed(home.codex(prompt(variant == "optimized"))))
        });
    }
    let pair = home.ok("benchmark --benchmark-id pair");
    assert_eq!(
        [&pair["verdict"], &pair["percentSaved"]],
        [&json!("optimized-better"), &json!(20.0)]
    );
    assert_eq!(
        pair["optimized"]["usage"]["tokens"],
        json!({"input": 4000, "cacheRead": 16_000, "cacheWrite": 0, "output": 320})
    );
}

#[test]
#[ignore = "needs codex"]
fn a_subscribed_codex_gives_the_allowance_that_a_run_used() {
    let model = billing();
    let home = home(&model).with_codex_subscription(&model);
    let resets_at = home.host().now() + chrono::TimeDelta::hours(2);
    let serve = |five_hour, weekly| {
        let [five_hour, weekly] =
            [five_hour, weekly].map(|used_percent| Window { used_percent, resets_at });
        model.set_allowance(Allowance { five_hour, weekly });
    };
    serve(10.0, 40.0);
    for (variant, used, points) in [("baseline", 17.0, 7.0), ("optimized", 21.0, 4.0)] {
        let run = capture(&home, "pair", variant, "--harness codex", || {
            serve(used, 41.0);
            succeed(home.codex("Go"));
        });
        assert_eq!(
            [&run["allowance"][0]["delta"]["points"], &run["billed"]],
            [&json!(points), &json!(false)]
        );
    }
    assert_eq!(home.ok("benchmark --benchmark-id pair")["decidedBy"], "five-hour-allowance");
}

#[test]
#[ignore = "needs claude, codex and rtk"]
fn the_printed_launch_keeps_rtk_out_of_one_run() {
    for harness in ["claude", "codex"] {
        let model = running("git status");
        let home = home(&model).with_programs(&["rtk"]).with_repository();
        home.write(".codex/config.toml", "allow_login_shell = false\n");
        crate::stack_clients::wire(&home, "rtk", harness);
        let agent = || if harness == "claude" { home.claude("Go") } else { home.codex("Go") };
        let run_output =
            || model.requests().iter().rfind(|it| !it.is_aside()).unwrap().tool_results().concat();
        let flags = format!("--harness {harness} --candidate rtk");
        let started = home.ok(&format!(
            "benchmark-start --benchmark-id pair --variant baseline --task standard {flags}"
        ));
        let mut launch = home.command("sh");
        let printed = started["guide"]["commands"][0].as_str().unwrap();
        launch.args(["-c", &format!("{printed} \"$@\""), "sh"]).args(agent().get_args());
        succeed(launch);
        assert!(run_output().contains("On branch main"), "{}", run_output());
        home.ok("benchmark-finish --benchmark-id pair --variant baseline --quality passed");
        let optimized = capture(&home, "pair", "optimized", &flags, || drop(succeed(agent())));
        assert!(!run_output().contains("On branch main"));
        assert_eq!(optimized["activation"], "verified");
        assert_eq!(home.ok("benchmark --benchmark-id pair")["reasons"], json!([]));

        capture(&home, "forgot", "baseline", &flags, || drop(succeed(agent())));
        assert_eq!(
            home.ok("benchmark --benchmark-id forgot")["reasons"],
            json!(["active-in-baseline"])
        );
    }
}

#[test]
#[ignore = "needs claude and mcptoon"]
fn the_real_mcptoon_is_verified_only_when_it_is_called() {
    let model = running("mcptoon call demo ping '{}'");
    let home = home(&model).var("MCPTOON_SKIP_SELF_HEAL", "1");
    std::os::unix::fs::symlink(program("../candidates/bin/mcptoon"), home.path("bin/mcptoon"))
        .unwrap();
    let mut add = home.command("mcptoon");
    add.args(["add", "demo", "--stdio", "python3"]).arg(home.write("server.py", SERVER));
    succeed(add);
    let flags = "--harness claude --candidate mcptoon --acknowledge";
    assert_eq!(capture(&home, "no-log", "optimized", flags, || {})["activation"], "unknown");
    let called = capture(&home, "called", "optimized", flags, || drop(succeed(home.claude("Go"))));
    assert_eq!(called["activation"], "verified");
    assert_eq!(capture(&home, "idle", "optimized", flags, || {})["activation"], "blocked");
    assert_eq!(home.ok("candidates")["candidates"][1]["gates"]["all"][0]["state"], "passed");
}

#[test]
#[ignore = "needs claude"]
fn a_server_that_is_available_but_never_called_does_not_pass_its_gate() {
    let answer =
        |request: &Request| match request.contains("use-it") && request.tool_results().is_empty() {
            true => Reply::call("mcp__gitnexus__ping", json!({})),
            false => Reply::text("Done."),
        };
    let model = ScriptedModel::answering(answer).unwrap();
    for (prompt, gate) in [("Go", "blocked"), ("use-it", "passed")] {
        let home = home(&model);
        follow(&home, "gitnexus", 1, |_, _| {});
        let server = json!({"command": "python3", "args": [home.write("server.py", SERVER)]});
        home.write(".claude.json", json!({"mcpServers": {"gitnexus": server}}).to_string());
        home.ok("mcp --probe --harness claude");
        let campaign = follow(&home, "gitnexus", 1, |_, _| {
            let mut claude = home.claude_without_permissions(prompt);
            claude.args(["--allowedTools", "mcp__gitnexus"]);
            succeed(claude);
        });
        assert_eq!(
            [&campaign["activation"]["state"], &campaign["gates"]["all"][3]["state"]],
            ["verified", gate]
        );
    }
}
