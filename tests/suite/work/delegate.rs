//! The delegation queue, its limits and its measurements.

use serde_json::{Value, json};

use super::{each, repository, text};
use crate::support::Home;

#[test]
fn steps_are_queued_by_rule_and_started_within_the_limits() {
    let home = repository();
    let steps = [
        "Build the latest parser",
        "Document it",
        "Explore src/",
        "Test src/cart.py",
        "Review A",
        "Review B",
        "Audit C",
    ];
    home.add(&format!(
        "Cart --forbid db/ --start {}",
        steps.map(|step| format!("-s '{step}'")).join(" ")
    ));
    assert_eq!(home.refused("delegate plan"), "delegation-off");
    home.approve("config set delegate.enabled true");
    home.ok("delegate plan");
    let items = home.ok("delegate plan")["items"].take();
    assert_eq!(each(&items, "step"), steps[2..]);
    let ids = each(&items, "id");

    let brief = text(&home.ok("delegate start")["brief"]);
    assert!(
        ["Explore src/", "Change no file", "db/", "300 words"]
            .iter()
            .all(|part| brief.contains(part)),
        "{brief}"
    );
    assert_eq!(home.refused(&format!("delegate start {}", ids[1])), "delegation-same-path");
    assert_eq!(
        [home.ok("delegate start"), home.ok("delegate start")].map(|it| text(&it["step"])),
        steps[4..6]
    );
    assert_eq!(home.refused("delegate start"), "delegation-limit");
    assert_eq!(home.refused("delegate finish --summary Done"), "which-delegation");
    let finished = home.ok(&format!("delegate finish {} --summary 'One call site'", ids[0]));
    assert_eq!((&finished["state"], &finished["tokens"]), (&json!("finished"), &Value::Null));
    assert_eq!(each(&home.ok("note list --tag delegated")["notes"], "text"), ["One call site"]);
    assert_eq!(home.ok("task show")["stepsDone"], 0);

    home.approve("config set delegate.per_session 3");
    assert_eq!(home.refused("delegate start"), "delegation-limit");
    assert_eq!(home.ok("delegate reset")["items"], json!([]));
    assert_eq!(each(&home.ok("delegate plan")["items"], "step").len(), 2);
}

/// Delegates one step in a captured session, whose subagent then runs.
fn measured(home: Home, variable: &str, session: &str) -> Value {
    let home = home.var(variable, session).var("TOKEN_HARNESS_NOW", "2027-01-02T12:30:00Z");
    home.write("project/.token-harness/config.toml", "delegate.enabled = true");
    home.add("Cart -s 'Explore it' --start");
    home.ok("delegate plan");
    home.ok("delegate start");
    home.var("TOKEN_HARNESS_NOW", "2027-01-02T12:40:00Z").ok("delegate finish --summary Done")["tokens"].take()
}

#[test]
fn a_subagents_tokens_come_from_its_own_transcript() {
    let home = repository();
    home.copy("usage/claude-code/subagent", ".claude");
    let tokens = measured(home, "CLAUDE_CODE_SESSION_ID", "902f3bb2-3455-4278-93cb-8f756ff1bbc6");
    // The capture's totals for the subagent's model: 11 + 175 + 3,000 + 3,090.
    assert_eq!(tokens["spent"], 6276);
    insta::assert_snapshot!(tokens, @r#"{"keptOut":87,"requests":2,"spent":6276}"#);

    // Of the capture's 39,000 input tokens, the child's two requests have 10,000 and 20,000.
    let home = repository();
    home.copy("usage/codex/subagent", ".codex");
    insta::assert_snapshot!(measured(home, "CODEX_THREAD_ID", "01a2d667-ae5f-7963-a2e5-5758045266f1"), @r#"{"keptOut":10000,"requests":2,"spent":33000}"#);
}

#[test]
fn the_prompt_hook_offers_the_queue_once_when_context_fills() {
    let home = repository();
    home.copy("usage/claude-code/subagent/projects/-home-dev-proj", "logs");
    home.add("Cart -s 'Explore it' --start");
    let transcript = home.path("logs/902f3bb2-3455-4278-93cb-8f756ff1bbc6.jsonl");
    let payload =
        json!({ "session_id": "s", "cwd": home.path("project"), "transcript_path": transcript });
    let offers = [100_000, 10_000, 10_000].map(|budget| {
        let config =
            format!("delegate = {{ enabled = true, auto = true }}\ncontext.budget = {budget}");
        home.write("project/.token-harness/config.toml", config);
        home.run_with_input(&["hook", "UserPromptSubmit"], &payload.to_string())
            .stdout
            .contains("delegate start")
    });
    assert_eq!(offers, [false, true, false]);
}
