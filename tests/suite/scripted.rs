//! The real clients accept the scripted model.

use std::time::Duration;

use serde_json::{Value, json};
use token_harness::agents::codex::app_server;
use token_harness::scripted::{Reply, ScriptedModel, Usage};
use token_harness::sys::rpc::Failure;

use crate::clients::{DIRECT_TOOLS_MODEL, finish, succeed};
use crate::support::Home;

const USAGE: Usage = Usage { input: 12, cache_read: 3_000, cache_write: 400, output: 56 };

fn model_that_runs(command: &str) -> ScriptedModel {
    let replies = [Reply::shell(command), Reply::text("All done.")];
    ScriptedModel::playing(replies.map(|reply| reply.usage(USAGE))).unwrap()
}

#[test]
#[ignore = "needs claude and rtk"]
fn claude_runs_a_command_and_counts_the_served_usage() {
    let model = model_that_runs("rtk --version");
    let home = Home::with_clients(&model).with_programs(&["rtk"]);
    let mut claude = home.claude("Which RTK is this?");
    claude.args(["--output-format", "json", "--effort", "low"]);
    let result: Value = serde_json::from_str(&succeed(claude)).unwrap();

    assert_eq!(result["result"], "All done.");
    assert_eq!(result["usage"]["cache_read_input_tokens"], model.served().cache_read);
    assert_eq!(result["usage"]["output_tokens"], 2 * USAGE.output);
    let last = &model.requests()[1];
    assert!(last.tool_results()[0].starts_with("rtk 1."), "{:?}", last.tool_results());
    assert_eq!(last.effort(), Some("low"));
}

#[test]
#[ignore = "needs codex"]
fn codex_runs_a_command_in_both_tool_modes() {
    for flags in [&[][..], &["-m", DIRECT_TOOLS_MODEL]] {
        let model = model_that_runs("echo \"sum $((40 + 2))\"");
        let home = Home::with_clients(&model);
        let mut codex = home.codex("Add them up");
        codex.args(flags);
        let events = succeed(codex);

        let end: Value = serde_json::from_str(events.lines().last().unwrap()).unwrap();
        assert_eq!(end["usage"]["cached_input_tokens"], model.served().cache_read);
        let last = &model.requests()[1];
        assert_eq!(last.offers("exec_command"), !flags.is_empty());
        assert!(last.tool_results()[0].contains("sum 42"), "{:?}", last.tool_results());
    }
}

#[test]
#[ignore = "needs codex"]
fn an_exhausted_allowance_ends_the_turn() {
    let model = ScriptedModel::answering(|_| Reply::error(429, "The limit is reached.")).unwrap();
    let home = Home::with_clients(&model);
    assert!(finish(home.codex("Hello")).stdout.contains("turn.failed"));
    assert_eq!(model.exchanges().len(), 1);
    assert_eq!(model.served(), Usage::default());
}

#[test]
#[ignore = "needs codex"]
fn the_app_server_answers_and_refuses() {
    let model = ScriptedModel::playing([]).unwrap();
    let home = Home::with_clients(&model);
    let mut server = app_server::connect(&home.host(), Duration::from_secs(120)).unwrap();
    let hooks: Value = server.request("hooks/list", json!({ "cwds": [home.root()] })).unwrap();
    assert_eq!(hooks["data"][0]["hooks"], json!([]));
    let refused = server.request::<Value>("account/rateLimits/read", ());
    assert!(matches!(refused, Err(Failure::Refused { code: -32600, .. })), "{refused:?}");
}
