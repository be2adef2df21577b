//! `optimize` and `plan --native-policy`.

use serde_json::{Value, json};
use token_harness::scripted::{Reply, ScriptedModel};

use crate::clients::succeed;
use crate::support::Home;

fn exhausted_codex() -> Home {
    let home = Home::new().var("TOKEN_HARNESS_NOW", "2027-01-02T12:31:00Z");
    home.copy("usage/codex/rate-limits", ".codex");
    home.write(".codex/config.toml", "# Mine\n[mcp_servers.gone]\ncommand = 'no-such-program'\n");
    home
}

#[test]
fn advice_is_ranked_and_carries_its_evidence() {
    insta::assert_snapshot!(exhausted_codex().run(&["optimize", "--task", "Hard"]), @r"
    For a hard task, under the balanced profile:

    Codex
      Budget      wait for the reset (the five-hour window is used up)
      Context     low pressure
      Effort now  low (the agent's default)
      Advised     medium

      first: Wait for the reset.
        five-hour window: 100% used, over-pace, until Sat 16:00 UTC
      next: Repair the MCP servers that fail.
        gone: program not found
      optional: Set effort to medium.
        now low (default)
        high suits a hard task under the balanced profile
        one step down, since the budget is wait-for-reset

    Next: token-harness budget --watch
    --- exit 0
    ");
}

#[test]
fn a_lasting_policy_ignores_the_allowance_and_is_undone() {
    let home = exhausted_codex();
    let config = || std::fs::read_to_string(home.path(".codex/config.toml")).unwrap();
    let before = config();
    home.plan_and_apply(&["--native-policy", "--task", "hard"]);
    assert!(config().contains("model_reasoning_effort = \"high\""), "{}", config());
    home.data(&["uninstall", "--yes"]);
    assert_eq!(config(), before);
}

#[test]
fn an_overridden_effort_is_named_and_not_planned() {
    let by_variable = Home::new().var("CLAUDE_CODE_EFFORT_LEVEL", "max");
    let by_file = Home::new();
    by_file.write("project/.claude/settings.local.json", r#"{"effortLevel": "low"}"#);
    for (home, name) in
        [(by_variable, "CLAUDE_CODE_EFFORT_LEVEL"), (by_file, "settings.local.json")]
    {
        let envelope = home.json(&["plan", "--native-policy", "--harness", "claude"]);
        assert_eq!(envelope["data"]["id"], Value::Null);
        assert!(envelope["diagnostics"][0]["message"].as_str().unwrap().contains(name));
    }
}

#[test]
fn a_policy_flag_without_the_policy_is_a_usage_error() {
    assert_eq!(Home::new().json(&["plan", "--task", "hard"])["exitCode"], 2);
    assert_eq!(Home::new().json(&["optimize", "--reserve", "96"])["exitCode"], 2);
    assert_eq!(Home::new().json(&["optimize", "--reserve", "95"])["exitCode"], 0);
}

#[test]
#[ignore = "needs claude"]
fn claudes_next_request_carries_the_chosen_effort() {
    // `max` is the table's value, but a settings file cannot hold it.
    for (settings, subscribed, task, expected) in [
        (json!({}), false, "mechanical", "medium"),
        (json!({ "effortLevel": "low" }), true, "critical", "xhigh"),
        (json!({ "model": "fable" }), false, "standard", "high"),
        (json!({ "model": "opus[1m]" }), false, "hard", "xhigh"),
    ] {
        let model = ScriptedModel::playing([Reply::text("Hello.")]).unwrap();
        let home = Home::with_clients(&model);
        let home = if subscribed { home.with_claude_subscription() } else { home };
        home.write(".claude/settings.json", settings.to_string());
        home.plan_and_apply(&["--native-policy", "--task", task, "--profile", "quality"]);
        succeed(home.claude("Hello"));
        assert_eq!(model.requests()[0].effort(), Some(expected), "{settings}");
        assert_eq!(home.data(&["context"])["harnesses"][0]["effort"]["value"], expected);
    }
}

#[test]
#[ignore = "needs codex"]
fn codexs_next_request_carries_the_chosen_effort_and_verbosity() {
    for (task, profile, effort, verbosity) in
        [("mechanical", "economy", "low", "low"), ("critical", "quality", "max", "high")]
    {
        let model = ScriptedModel::playing([Reply::text("Hello.")]).unwrap();
        let home = Home::with_clients(&model);
        home.write(
            ".codex/config.toml",
            "model_reasoning_effort = 'high'\nmodel_verbosity = 'high'\n",
        );
        home.plan_and_apply(&["--native-policy", "--task", task, "--profile", profile]);
        succeed(home.codex("Hello"));
        let request = &model.requests()[0];
        assert_eq!((request.effort(), request.verbosity()), (Some(effort), Some(verbosity)));
        assert_eq!(home.data(&["context"])["harnesses"][1]["model"]["value"], request.model());
    }
}
