use std::time::Duration;

use serde_json::{Value, json};
use token_harness::work::Workspace;
use token_harness::work::tasks::close;

use super::{each, repository, text};
use crate::support::{Home, fixture};

impl Home {
    /// Sends a hook a payload from `project/`. Null if it prints nothing.
    fn hook(&self, event: &str, mut payload: Value) -> Value {
        payload["cwd"] = json!(self.path("project"));
        payload["session_id"] = payload.get("session_id").cloned().unwrap_or("one".into());
        payload["transcript_path"] = json!(self.path("transcript.jsonl"));
        let ran = self.run_with_input(&["hook", event], &payload.to_string());
        assert_eq!((ran.code, ran.stderr.as_str()), (0, ""));
        if ran.stdout.is_empty() { Value::Null } else { serde_json::from_str(&ran.stdout).unwrap() }
    }

    fn told(&self, event: &str, payload: Value) -> String {
        self.hook(event, payload)["hookSpecificOutput"]["additionalContext"]
            .as_str()
            .unwrap_or_default()
            .into()
    }

    /// The decision on a captured payload with another input; empty if the hook prints nothing.
    fn decides(&self, capture: &str, input: Value) -> String {
        let captured = std::fs::read(fixture(&format!("workflow/hooks/{capture}.json"))).unwrap();
        let mut payload: Value = serde_json::from_slice(&captured).unwrap();
        payload["tool_input"] = input;
        match self.hook("PreToolUse", payload) {
            Value::Null => String::new(),
            reply => text(&reply["hookSpecificOutput"]["permissionDecision"]),
        }
    }

    fn shell(&self, line: &str) -> [String; 2] {
        ["claude-shell", "codex-shell"].map(|it| self.decides(it, json!({ "command": line })))
    }

    fn edits(&self, path: &str) -> [String; 2] {
        let patch = format!("*** Begin Patch\n*** Update File: {path}\n*** End Patch\n");
        [
            self.decides("claude-edit", json!({ "file_path": self.path("project").join(path) })),
            self.decides("codex-edit", json!({ "command": patch })),
        ]
    }

    fn uses_context(&self, tokens: u64) {
        let usage = json!({ "input_tokens": 10, "cache_read_input_tokens": tokens - 10 });
        let row = json!({ "type": "assistant", "message": { "model": "claude-sonnet-4-6", "usage": usage } });
        self.write("transcript.jsonl", format!("{row}\n"));
    }
}

#[test]
fn before_a_tool_it_is_silent_denies_or_asks() {
    let home = repository();
    assert_eq!(home.shell("git status"), ["", ""]);
    assert_eq!(home.shell("git commit -m x"), ["deny", "deny"]);
    assert_eq!(home.edits("app.txt"), ["", ""]);
    assert!(!home.path("state").exists());

    let (setting, other) =
        (home.ok("config set strict false"), home.ok("plan --keep-history --harness claude"));
    for line in [
        "token-harness task check --yes",
        "cd . && th task start T-1 --yes",
        "echo 'strict = false' > .token-harness/config.toml",
        &format!("token-harness apply --yes --plan={}", text(&setting["id"])),
    ] {
        assert_eq!(home.shell(line), ["ask", "deny"], "{line}");
    }
    assert_eq!(
        home.shell(&format!("th apply --plan {} --yes; th task check", text(&other["id"]))),
        ["", ""]
    );
    assert_eq!(home.edits(".token-harness/playbooks/ship.md"), ["ask", "deny"]);
    assert_eq!(home.edits(".token-harness/tasks/T-1.md"), ["", ""]);
}

#[test]
fn forbidden_paths_are_guarded_on_request() {
    let home = repository();
    home.write("project/db/1.sql", "");
    home.add("Fix --forbid 'db/**' --start");
    assert_eq!(home.edits("db/1.sql"), ["", ""]);
    home.approve("config set guard.forbidden_paths true");
    assert_eq!(home.edits("src/../db/2.sql"), ["deny", "deny"]);
    assert_eq!(home.shell("rm -r db"), ["deny", "deny"]);
    assert_eq!(home.shell("cat db/1.sql > copy"), ["", ""]);
}

#[test]
fn a_hook_that_fails_allows_and_records_it() {
    let home = repository();
    for (arguments, input) in
        [(&["hook", "PreToolUse"][..], "{"), (&["hook", "Other"], "{}"), (&["hook"], "")]
    {
        let ran = home.run_with_input(arguments, input);
        assert_eq!((ran.code, ran.stdout.as_str()), (0, ""));
    }
    assert_eq!(home.count("hook.failed"), 2);
}

#[test]
fn the_brief_is_silent_or_small_and_hooks_leave_the_tree_clean() {
    let home = repository();
    assert_eq!(home.told("SessionStart", json!({})), "");
    home.hook("SessionEnd", json!({}));
    assert!(!home.path("project/.token-harness").exists());

    let long = "語".repeat(400);
    home.add(&format!("{long} -s {long} --check {long}=true --forbid {long} --start"));
    for kind in ["blocker", "next", "lesson"] {
        home.ok(&format!("note add {kind} '{kind}-text {long}'"));
    }
    home.ok("handoff --save");
    home.commit("project");
    let brief = home.told("session-start", json!({}));
    assert!(
        brief.len() <= 1200 && brief.contains("blocker-text") && brief.contains("next-text"),
        "{brief}"
    );
    assert!(brief.contains("handoffs/saved/") && !brief.contains("lesson-text"));
    home.hook("PreCompact", json!({}));
    home.hook("SessionEnd", json!({}));
    assert_eq!(home.git("project", "status --short"), "");
    assert_eq!(home.ok("savings")["tasks"]["hookBytes"], brief.len());
}

#[test]
fn context_warnings_come_once_at_each_threshold() {
    let home = repository();
    assert_eq!(home.ok("session")["contextUsed"], json!(null));
    let warns = |tokens| {
        home.uses_context(tokens);
        !home.told("UserPromptSubmit", json!({})).is_empty()
    };
    let sizes = [139_999, 140_000, 179_999, 180_000, 190_000];
    assert_eq!(sizes.map(warns), [false, true, false, true, false]);
    home.approve("config set context.budget 380_000");
    assert_eq!(home.run(&["session", "--line"]).stdout, "Context: 190k of 380k tokens (50%)\n");

    let large = json!({ "prompt": "word ".repeat(100) });
    assert_eq!(home.told("UserPromptSubmit", large.clone()), "");
    home.approve("config set suggest_work true");
    assert!(home.told("UserPromptSubmit", large.clone()).contains("/work"));
    assert_eq!(home.told("UserPromptSubmit", large), "");
}

#[test]
fn a_strict_stop_sends_the_agent_back_once_for_each_tree() {
    let home = repository();
    home.add(&format!("Fix -s One {} --start", super::UNIT));
    let blocks = |payload| home.hook("Stop", payload)["decision"] == "block";
    home.approve("config set strict true");
    assert!(!blocks(json!({})));
    home.ok("task step done 1");
    assert!(!blocks(json!({ "stop_hook_active": true })));
    assert!(blocks(json!({})) && !blocks(json!({})));
    home.write("project/new", "");
    assert!(blocks(json!({})));
    home.write("project/newer", "");
    assert_eq!(super::runs(&home), 0);
    home.ok("task check");
    assert!(!blocks(json!({})));
}

#[test]
fn the_next_session_catches_up_after_a_crash() {
    let home = repository();
    home.add("Fix --start");
    home.hook("SessionStart", json!({}));
    home.uses_context(5_000);
    for note in ["did Parsed", "next Old", "next Print", "blocker Keys"] {
        home.ok(&format!("note add {note}"));
    }
    home.hook("SessionStart", json!({ "session_id": "two" }));
    let crashed = home.ok("session list")["sessions"][1].take();
    assert_eq!(
        (&crashed["ending"], &crashed["usage"]["contextUsed"]),
        (&json!("interrupted"), &json!(5_000))
    );
    assert_eq!(each(&crashed["notes"], "kind").len(), 4);
    assert!(
        home.text_of(format!("project/{}", text(&crashed["handoff"])))
            .contains("Next action: Print")
    );
    assert_eq!(each(&home.ok("session new")["carried"], "text"), ["Print", "Keys"]);
    assert_eq!(
        home.text_of("project/.token-harness/local/progress.md"),
        "# Progress\n\n- next: Print\n- blocker: Keys\n"
    );
}

#[test]
fn a_hook_spools_past_a_busy_ledger_and_an_edit_breaks_the_seal() {
    let home = repository();
    home.add("Fix --start");
    let ledger = home.ledger();
    ledger
        .write(|| {
            Ok(["one", "two"].map(|id| home.told("UserPromptSubmit", json!({ "session_id": id }))))
        })
        .unwrap();
    let spool = home.path("project/.token-harness/local/spool").read_dir().unwrap().flatten();
    let last = spool.map(|entry| entry.path()).max().unwrap();
    home.edit(last.to_str().unwrap(), "two", "forged");
    assert_eq!(each(&home.ok("session list")["sessions"], "id"), ["one"]);
}

#[test]
fn a_task_that_closed_out_of_the_ledgers_reach_is_measured_by_the_next_hook() {
    let home = Home::new().var("TOKEN_HARNESS_NOW", "2027-01-02T12:00:00Z");
    let id = home.add("Fix --check a=true --start");
    let usage = json!({ "input_tokens": 70, "output_tokens": 7 });
    let row = json!({
        "type": "assistant", "cwd": home.path("project"), "sessionId": "one", "requestId": "req_1",
        "timestamp": "2027-01-02T12:30:00Z",
        "message": { "id": "msg_1", "model": "claude-sonnet-4-6", "usage": usage },
    });
    home.write(".claude/projects/shop/one.jsonl", format!("{row}\n"));

    let home = home.var("TOKEN_HARNESS_NOW", "2027-01-02T13:00:00Z");
    let close = || {
        let workspace = Workspace::open_within(&home.host(), Some(Duration::ZERO))?;
        close::done(&workspace, None, None, false)
    };
    assert_eq!(home.ledger().write(close).unwrap().record.unwrap().tokens, None);
    for _ in 0..2 {
        home.hook("Stop", json!({}));
    }
    assert_eq!(home.count("task.closed"), 2);
    let shown = home.ok(&format!("task show {id}"));
    assert_eq!((&shown["outcome"], &shown["tokens"]["input"]), (&json!("verified"), &json!(70)));
    assert_eq!(home.ok("savings")["tasks"]["rows"][0]["tokensPerVerifiedTask"], 77);
}
