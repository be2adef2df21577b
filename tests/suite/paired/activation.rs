use serde_json::json;

use super::capture;
use crate::support::{Home, fixture};

const LOG: &str = ".headroom/savings_events.jsonl";

/// Two requests that the real Headroom logged for Claude Code, before any test's run.
fn earlier() -> String {
    std::fs::read_to_string(fixture("candidates/headroom-savings_events.jsonl")).unwrap()
}

fn during_the_run() -> String {
    earlier().replace("12:33:05.685096", "15:00:00.000000")
}

#[test]
fn headroom_is_verified_by_its_log_and_never_by_an_acknowledgement() {
    let (old, new) = (earlier(), earlier() + &during_the_run());
    for (harness, before, after, expected) in [
        ("claude", None, None, "unknown"),
        ("claude", None, Some(new.clone()), "verified"),
        ("claude", Some(&old), Some(format!("{old}not json\r\n{}", during_the_run())), "verified"),
        ("claude", Some(&old), Some(old.clone()), "blocked"),
        ("codex", Some(&old), Some(new.clone()), "blocked"),
        ("claude", Some(&old), Some(String::new()), "unknown"),
        ("claude", Some(&old), Some(format!("{old}{{\"ts\":")), "unknown"),
        ("claude", Some(&old), Some(new.replace("\"claude-code\"", "null")), "unknown"),
    ] {
        let home = Home::new();
        before.map(|log| home.write(LOG, log));
        let flags = format!("--harness {harness} --candidate headroom --acknowledge");
        let run = capture(&home, "pair", "optimized", &flags, || {
            drop(after.as_ref().map(|log| home.write(LOG, log)))
        });
        assert_eq!(
            [&run["activation"], &run["acknowledged"]],
            [&json!(expected), &json!(true)],
            "{after:?}"
        );
    }
}

#[test]
fn a_candidate_that_was_active_in_the_baseline_makes_its_pair_incomparable() {
    let (home, flags) = (Home::new(), "--harness claude --candidate headroom");
    capture(&home, "pair", "baseline", flags, || drop(home.write(LOG, during_the_run())));
    capture(&home, "pair", "optimized", flags, || {});
    let pair = home.ok("benchmark --benchmark-id pair");
    assert_eq!([&pair["verdict"], &pair["reasons"][0]], ["incomparable", "active-in-baseline"]);
}

#[test]
fn gitnexus_must_be_usable_at_both_ends() {
    let home = Home::new();
    let activation = |id, work: &dyn Fn()| {
        capture(&home, id, "optimized", "--harness claude --candidate gitnexus", work)["activation"]
            .take()
    };
    assert_eq!(activation("absent", &|| {}), "blocked");
    let server = home.write("server.py", super::clients::SERVER);
    let servers = json!({"mcpServers": {"gitnexus": {"command": "python3", "args": [server]}}});
    home.write(".claude.json", servers.to_string());
    assert_eq!(activation("configured", &|| {}), "unknown");
    home.ok("mcp --probe --harness claude");
    assert_eq!(activation("usable", &|| {}), "verified");
    assert_eq!(activation("removed", &|| drop(home.write(".claude.json", "{}"))), "blocked");
}

#[test]
fn cards_ask_a_candidate_for_nothing_but_its_version() {
    let home = Home::new().var("TOKEN_HARNESS_PROBE_MS", "60000");
    home.stand_in("gitnexus", r#"echo "$@" >> "$HOME/asked"; echo 1.6.12"#);
    insta::assert_snapshot!(home.run(&["candidates", "--harness", "codex"]), @"
    Headroom (not installed)
      A local proxy that shrinks each request's context.
      Licence   Apache-2.0
      Install   pipx install 'headroom-ai[proxy]'
      Activate  headroom wrap codex
      Gates     1 of 9; first not passed: benchmark capability (blocked: it is not
                installed)

    mcptoon (not installed)
      A gateway that loads MCP tool schemas on demand.
      Licence   Apache-2.0
      Install   pipx install mcptoon
      Activate  mcptoon sync --takeover
      Gates     1 of 8; first not passed: benchmark capability (blocked: it is not
                installed)

    GitNexus (1.6.12)
      An index of the repository, served over MCP.
      Licence   PolyForm Noncommercial 1.0.0
      Install   npm install -g gitnexus
      Activate  gitnexus analyze --index-only
                gitnexus setup -c codex
                token-harness mcp --probe
      Gates     2 of 8; first not passed: selection evidence (unreviewed: no
                campaign has been run)

    Reviewed on 2027-01-02. token-harness never runs these commands. --verbose lists
    every gate.

    Next: token-harness benchmark-matrix --benchmark-id gitnexus-codex --candidate gitnexus --harness codex
    --- exit 0
    ");
    assert_eq!(std::fs::read_to_string(home.path("asked")).unwrap(), "--version\n");
}

#[test]
fn a_clock_that_went_back_during_a_run_leaves_activation_unknown() {
    let (home, run) = (Home::new(), "--benchmark-id pair --variant optimized");
    home.write(LOG, earlier());
    home.ok(&format!("benchmark-start {run} --task hard --harness claude --candidate headroom"));
    let home = home.var("TOKEN_HARNESS_NOW", "2027-01-02T14:00:00Z");
    super::session(&home, 500);
    let finished = home.th(&format!("benchmark-finish {run} --quality passed"));
    let view = &finished["data"]["pair"]["optimized"];
    assert_eq!([&view["activation"], &view["usage"]["requests"]], [&json!("unknown"), &json!(1)]);
    assert_eq!(finished["diagnostics"][0]["code"], "clock-went-back");
}
