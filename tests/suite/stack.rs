//! `doctor`, `plan`, `verify`, `status` and `stack-review`, and each trap that they know.

use std::fs;

use serde_json::{Value, json};

use crate::setup::tree;
use crate::stand_ins::{self, codes};
use crate::support::Home;

const SETTINGS: &str = ".claude/settings.json";
const RULES: &str = ".codex/rules/default.rules";

fn hooks(event: &str, command: &str) -> String {
    let group = json!({"matcher": "Bash", "hooks": [{"type": "command", "command": command}]});
    json!({"hooks": {event: [group]}}).to_string()
}

#[track_caller]
fn refused(home: &Home, provider: &str, harness: &str) -> (i64, String) {
    let (exit, codes) = home.outcome(&["plan", "--provider", provider, "--harness", harness]);
    (exit, codes.join(" "))
}

fn problems(home: &Home) -> Vec<String> {
    codes(&home.json(&["doctor"])["data"]["problems"])
}

#[test]
#[cfg(target_os = "linux")]
fn a_plan_shows_its_diff_admission_and_effects() {
    let home = Home::with_stand_ins();
    home.write(SETTINGS, "{\n  \"model\": \"opus\",\n  \"apiKeyHelper\": \"get-key\"\n}\n");
    insta::with_settings!({filters => [("[0-9a-f]{12}", "ID")]}, {
        insta::assert_snapshot!(home.run(&["plan", "--harness", "claude"]), @r#"
        Plan ID: Wire the installed optimizers
          RTK for Claude Code: reviewed. RTK 1.1.0 with Claude Code 2.1.358 is in the
          range reviewed on Linux.

        Edit ~/.claude/settings.json
        @@ -1,4 +1,17 @@
         {
           "model": "opus",
        -  "apiKeyHelper": "***"
        +  "apiKeyHelper": "***",
        +  "hooks": {
        +    "PreToolUse": [
        +      {
        +        "matcher": "Bash",
        +        "hooks": [
        +          {
        +            "type": "command",
        +            "command": "rtk hook claude"
        +          }
        +        ]
        +      }
        +    ]
        +  }
         }

        What behaves differently
          - From its next session, Claude Code runs `git status` as `rtk git status`,
            and so on. The model reads RTK's shorter output in place of the full one.
          - Claude Code may ask before commands that it ran unasked, once they start
            with `rtk`. `token-harness plan --allow-rewritten` adds allow rules for
            them.

        Nothing has changed yet. Applying uses no network; `rollback` undoes it.

        Next: token-harness apply --plan ID --yes
        --- exit 0
        "#);
    });
}

#[test]
fn doctor_fits_one_screen_and_names_each_fix() {
    let home = Home::with_stand_ins();
    home.plan_and_apply(&[]);
    insta::assert_snapshot!(home.run(&["doctor"]), @r#"
    Agents
      Claude Code  2.1.358  configured  with RTK
      Codex        0.177.4  configured  with RTK
    Optimizers
      RTK          1.1.0    configured  with Claude Code and Codex
      HarnessTrim           absent      npm install -g harnesstrim
    Experimental
      Headroom              absent      pipx install 'headroom-ai[proxy]'
      mcptoon               absent      pipx install mcptoon
      GitNexus              absent      npm install -g gitnexus (noncommercial)
    Companions
      cclimits              absent      npm install -g cclimits
      ccusage               absent      npm install -g ccusage

    Problems
      warn: The hook of RTK for Codex is installed, but not yet trusted.
        file: ~/.codex/hooks.json
        fix: Codex skips a hook until you trust it, and `codex exec` does not say
        so. Start `codex` and approve the hook when it asks.
      warn: In Codex's sandbox RTK shortens output but cannot record it, so
      `savings` misses it.
        fix: `token-harness plan --record-in-sandbox` makes its data directory
        writable.

    Next: token-harness verify
    --- exit 0
    "#);
}

#[test]
fn reading_commands_change_nothing_outside_our_state() {
    let home = Home::with_stand_ins();
    home.script("bin/harnesstrim", &stand_ins::harnesstrim("0.3.0"));
    home.write(SETTINGS, hooks("PreToolUse", "rtk hook claude"));
    let before = tree(&home);
    for command in ["doctor", "verify", "status", "stack-review", "plan", "uninstall", "rollback"] {
        home.data(&[command]);
    }
    assert_eq!(tree(&home), before);
    assert_eq!(home.verified("rtk", "claude")["wiredBy"], "user");
}

#[test]
fn hung_tools_are_probed_at_once_and_given_up_on() {
    let home = Home::new().var("TOKEN_HARNESS_PROBE_MS", "300");
    for program in ["claude", "rtk", "headroom"] {
        home.script(&format!("bin/{program}"), "sleep 600");
    }
    assert_eq!(problems(&home), ["tool-unresponsive"; 3]);

    // Each answers only once all have started.
    let home = home.var("TOKEN_HARNESS_PROBE_MS", "60000");
    let meet = "touch $0.up; until [ $(ls ~/bin/*.up | wc -l) = 3 ]; do sleep 0.05; done";
    home.script("bin/rtk", &format!("{meet}\n{}", stand_ins::rtk("1.1.0")));
    for program in ["claude", "headroom"] {
        home.script(&format!("bin/{program}"), &format!("{meet}; echo 9.0.0"));
    }
    assert_eq!(problems(&home), [""; 0]);
}

#[test]
fn versions_decide_the_admission() {
    let home = Home::with_stand_ins();
    home.script("bin/rtk", &stand_ins::rtk("0.49.0"));
    assert_eq!(refused(&home, "rtk", "codex"), (9, "provider-too-old".into()));
    assert_eq!(home.data(&["plan"])["admissions"].as_array().unwrap().len(), 1);
    home.write(".codex/hooks.json", hooks("PreToolUse", "rtk hook codex"));
    assert_eq!(home.verified("rtk", "codex")["state"], "failed");

    home.script("bin/rtk", &stand_ins::rtk("1.2.1"));
    let plan = home.json(&["plan", "--harness", "claude"]);
    assert_eq!(plan["data"]["admissions"][0]["admission"], "probed");
    assert_eq!(codes(&plan["diagnostics"]), ["unreviewed-version"]);
}

#[test]
fn the_wrong_rtk_is_known_by_its_hook() {
    let home = Home::with_stand_ins();
    home.script("bin/rtk", "[ $1 = --version ] && echo 'rtk 1.1.0'");
    assert_eq!(refused(&home, "rtk", "claude"), (9, "probe-failed".into()));
    let doctor = home.run(&["doctor"]);
    assert!(doctor.code == 3 && doctor.stdout.contains("Rust Type Kit"), "{doctor}");
}

#[test]
fn rtk_must_be_in_codexs_login_shell() {
    let home = Home::with_stand_ins();
    home.script("bin/login-shell", "exit 1");
    assert_eq!(refused(&home, "rtk", "codex"), (9, "not-in-login-shell".into()));
    home.write(".codex/config.toml", "allow_login_shell = false");
    assert_eq!(refused(&home, "rtk", "codex").0, 0);
}

#[test]
fn a_competing_rewriter_is_a_conflict_and_other_hooks_are_not() {
    let home = Home::with_stand_ins();
    home.write("audit.sh", "echo checked >> log");
    home.write(SETTINGS, hooks("PreToolUse", "sh ~/audit.sh"));
    assert_eq!(refused(&home, "rtk", "claude").0, 0);
    home.write(SETTINGS, hooks("PreToolUse", "/opt/tokf hook"));
    assert_eq!(refused(&home, "rtk", "claude"), (4, "competing-rewriter".into()));

    home.write(SETTINGS, r#"{"enabledPlugins": {"slim@shop": false}}"#);
    let plugin = ".claude/plugins/cache/shop/slim/1.0.0";
    home.write(
        format!("{plugin}/hooks/hooks.json"),
        hooks("PreToolUse", "node ${CLAUDE_PLUGIN_ROOT}/a.js"),
    );
    home.write(format!("{plugin}/a.js"), "reply({ updatedInput })");
    home.plan_and_apply(&["--harness", "claude"]);
    home.write(SETTINGS, fs::read_to_string(home.path(SETTINGS)).unwrap().replace("false", "true"));
    let status = home.json(&["status"]);
    assert_eq!(status["exitCode"], 3);
    assert_eq!(codes(&status["data"]["drift"]), ["competing-rewriter"]);
}

#[test]
fn rules_get_twins_and_a_later_rule_is_drift() {
    let home = Home::with_stand_ins();
    let rules = "\u{feff}# mine\r\nprefix_rule(\r\n  pattern = ['git', [\"log\", 'show'],],\r\n  \
                 decision = \"forbidden\",\r\n)\r\nprefix_rule([\"ls\"])\r\n";
    home.write(RULES, rules);
    home.write(
        "project/.claude/settings.json",
        r#"{"permissions": {"ask": ["Bash(git push:*)"]}}"#,
    );
    home.plan_and_apply(&[]);
    home.write(RULES, format!("{rules}prefix_rule(['cat'], 'prompt')"));
    assert_eq!(codes(&home.json(&["status"])["data"]["drift"]), ["rule-defeated"]);

    home.plan_and_apply(&[]);
    home.data(&["status"]);
    let read = |path| fs::read_to_string(home.path(path)).unwrap();
    insta::assert_snapshot!(read(".codex/rules/token-harness-rtk.rules"), @r#"
    # Written by token-harness: your rules again, for rewritten commands.
    # After changing your rules, run `token-harness plan`.
    prefix_rule(pattern = ["rtk","git","log"], decision = "forbidden")
    prefix_rule(pattern = ["rtk","git","show"], decision = "forbidden")
    prefix_rule(pattern = ["rtk","cat"], decision = "prompt")
    prefix_rule(pattern = ["rtk","read"], decision = "prompt")
    "#);
    assert!(read("project/.claude/settings.local.json").contains("Bash(rtk git push:*)"));

    home.write(RULES, "for name in NAMES:\n  prefix_rule([name], 'forbidden')");
    assert_eq!(refused(&home, "rtk", "codex"), (9, "rules-unreadable".into()));
}

#[test]
fn rules_of_other_known_projects_get_twins_there() {
    let home = Home::with_stand_ins();
    let other = home.path("other").display().to_string();
    home.write(".codex/config.toml", format!("[projects.'{other}']\ntrust_level = 'trusted'\n"));
    home.write(".claude.json", json!({"projects": {&other: {}}}).to_string());
    home.write(format!("other/{RULES}"), "prefix_rule(['git', 'push'], 'forbidden')");
    home.write(format!("other/{SETTINGS}"), r#"{"permissions": {"ask": ["Bash(git push *)"]}}"#);
    let before = tree(&home);
    home.plan_and_apply(&[]);
    for file in [".codex/rules/token-harness-rtk.rules", ".claude/settings.local.json"] {
        assert!(fs::read_to_string(home.path("other").join(file)).unwrap().contains("push"));
        assert!(!home.path(file).exists());
    }
    home.data(&["uninstall", "--yes"]);
    assert_eq!(tree(&home), before);
}

#[test]
fn permissions_widen_only_on_request() {
    let home = Home::with_stand_ins();
    let before = tree(&home);
    home.plan_and_apply(&[]);
    let has = |harness, code: &str| {
        codes(&home.verified("rtk", harness)["checks"]).contains(&code.into())
    };
    assert!(has("claude", "approval-prompts") && has("codex", "sandbox-blocks-records"));
    home.plan_and_apply(&["--allow-rewritten", "--record-in-sandbox"]);
    assert!(!has("claude", "approval-prompts") && !has("codex", "sandbox-blocks-records"));
    assert_eq!(home.data(&["plan"])["id"], Value::Null);
    home.data(&["uninstall", "--provider", "rtk", "--yes"]);
    assert_eq!(tree(&home), before);
}

#[test]
fn harnesstrim_is_refused_where_its_output_is_discarded() {
    let home = Home::with_stand_ins();
    home.script("bin/harnesstrim", &stand_ins::harnesstrim("0.1.0"));
    assert_eq!(refused(&home, "harnesstrim", "claude"), (9, "provider-too-old".into()));
    // A release with a newer number and the old reply.
    let relabelled = stand_ins::harnesstrim("0.1.0").replace("echo 0.1.0", "echo 0.4.0");
    home.script("bin/harnesstrim", &relabelled.replace("/\"0.1.0\"/'", "/\"0.4.0\"/'"));
    let ran = home.run(&["plan", "--provider", "harnesstrim", "--harness", "claude"]);
    assert!(ran.code == 9 && ran.stderr.contains("would discard"), "{ran}");

    home.script("bin/harnesstrim", &stand_ins::harnesstrim("0.3.0"));
    assert_eq!(refused(&home, "harnesstrim", "codex"), (9, "output-discarded".into()));
    home.write(SETTINGS, hooks("PostToolUse", "harnesstrim hook claude"));
    assert_eq!(problems(&home), ["metrics-missing"]);
}

#[test]
fn a_vanished_program_is_drift_and_uninstall_still_works() {
    let home = Home::with_stand_ins();
    home.plan_and_apply(&["--harness", "claude"]);
    fs::remove_file(home.path("bin/rtk")).unwrap();
    assert_eq!(codes(&home.json(&["status"])["data"]["drift"]), ["executable-missing"]);
    home.data(&["uninstall", "--yes"]);
    assert_eq!(home.data(&["status"])["state"], "empty");
}

#[test]
fn receipts_reviews_and_reevaluation() {
    let home = Home::with_stand_ins();
    home.script("bin/harnesstrim", &stand_ins::harnesstrim("0.3.0"));
    home.plan_and_apply(&["--harness", "claude"]);
    let record = |time: &str, after: u32| {
        let line =
            json!({"ts": time, "harness": "claude", "beforeChars": 900, "afterChars": after});
        home.write("state/harnesstrim/metrics.jsonl", format!("{line}\n"));
        home.verified("harnesstrim", "claude")["evidence"].take()
    };
    assert_eq!(record("2027-01-02T14:59:59Z", 100), "not-exercised");
    assert_eq!(record("2027-01-02T15:00:01Z", 900), "not-exercised");
    assert_eq!(record("2027-01-02T15:00:01Z", 100), "observed");
    let review = ["stack-review", "--record", "reviewed", "--yes"];
    assert_eq!(home.outcome(&review), (9, vec!["evidence-missing".into()]));

    fs::create_dir_all(home.path(".local/share/rtk")).unwrap();
    let rtk = rusqlite::Connection::open(home.path(".local/share/rtk/history.db")).unwrap();
    rtk.execute_batch(
        "CREATE TABLE commands (id, timestamp, input_tokens, output_tokens);
         INSERT INTO commands VALUES (1, '2027-01-02T15:00:02.123456789+00:00', 90, 10);",
    )
    .unwrap();
    assert_eq!(home.verified("rtk", "claude")["receipt"]["attribution"], "by-exclusion");
    assert_eq!(home.outcome(&review[..3]).0, 8);
    assert_eq!(home.data(&review)["review"]["state"], "reviewed");
    let status = home.data(&["status"]);
    assert_eq!(
        status["pipelines"],
        json!([{"harness": "claude", "stages": ["rtk", "harnesstrim"]}])
    );
    assert_eq!(status["importers"][0]["mode"], "legacy");
    assert_eq!(status["reevaluate"], json!([]));

    home.script("bin/rtk", &stand_ins::rtk("1.2.1"));
    let status = home.data(&["status"]);
    assert_eq!(status["reevaluate"], json!(["RTK went from 1.1.0 to 1.2.1."]));
    assert_eq!(status["review"]["changed"][1], "now RTK 1.2.1 on Claude Code");
    let recorded = token_harness::stack::last_view(&home.ledger()).unwrap().unwrap();
    assert_eq!(json!(recorded.state), status["state"]);

    home.data(&["verify"]);
    let home = home.var("TOKEN_HARNESS_NOW", "2027-02-01T15:00:00Z");
    assert_eq!(home.data(&["status"])["reevaluate"], json!([]));
    let home = home.var("TOKEN_HARNESS_NOW", "2027-02-01T15:00:01Z");
    assert_eq!(home.data(&["status"])["reevaluate"].as_array().unwrap().len(), 1);
}

/// An RTK that rewrites each link of a chain, and counts its exchanges in `~/asked`.
fn counting_rtk(home: &Home) -> impl Fn() -> usize {
    let rewrite = r#"s/ && / \&\& rtk /g
        s/.*"command":"([^"]*)".*/{"hookSpecificOutput":{"updatedInput":{"command":"rtk \1"}}}/
        s/rtk cat/rtk read/g"#;
    let hook = format!("echo >>~/asked; sed -E '{rewrite}'");
    home.script("bin/rtk", &format!("[ $1 = hook ] || exec cat ~/version; {hook}"));
    home.write("version", "rtk 1.1.0");
    || {
        let count = fs::read(home.path("asked")).unwrap_or_default().len();
        home.write("asked", "");
        count
    }
}

#[test]
fn many_rules_cost_few_exchanges_and_leave_an_edited_file_as_they_found_it() {
    let home = Home::with_stand_ins();
    let asked = counting_rtk(&home);
    let rules = (0..98).map(|number| json!(format!("Bash(git verb{number}:*)")));
    let rules = Vec::from_iter(rules.chain([json!(7), json!("Bash(cat secret:*)")]));
    let text =
        serde_json::to_string_pretty(&json!({"old": 1, "permissions": {"ask": rules}})).unwrap();
    let text = text.replace("\"old\"", "\"permissions\": {},\n  \"old\"");
    home.write(SETTINGS, &text);
    home.plan_and_apply(&["--harness", "claude"]);
    assert_eq!(asked(), 5);
    let wired = fs::read_to_string(home.path(SETTINGS)).unwrap();
    assert_eq!(wired.matches(",\n      \"Bash(rtk ").count(), 100);
    assert!(wired.contains("Bash(rtk git verb97:*)") && wired.contains("Bash(rtk read secret:*)"));

    home.write(SETTINGS, wired.replace("old", "new"));
    home.data(&["uninstall", "--yes"]);
    assert_eq!(fs::read_to_string(home.path(SETTINGS)).unwrap(), text.replace("old", "new"));
}

#[test]
fn doctor_asks_a_hook_again_only_after_a_change_and_verify_always() {
    let home = Home::with_stand_ins();
    let asked = counting_rtk(&home);
    let after = |command| {
        home.data(&[command]);
        asked()
    };
    assert_eq!(["doctor", "doctor", "status", "verify"].map(after), [2, 0, 0, 2]);
    home.write("version", "rtk 1.0.0");
    assert_eq!(["doctor", "doctor"].map(after), [2, 0]);
    home.write(RULES, "prefix_rule(['git', 'push'], 'forbidden')");
    assert_eq!(after("doctor"), 2);
    home.script("bin/rtk", "echo rtk 1.0.0");
    assert_eq!(problems(&home), ["tool-unusable"]);
}

#[test]
fn a_version_counts_although_a_daemon_keeps_the_output_open() {
    let home = Home::with_stand_ins();
    home.script("bin/claude", "echo 2.1.358; bash -c 'set -m; sleep 3 &'");
    assert_eq!(home.data(&["doctor"])["tools"][0]["version"], "2.1.358");
}

#[test]
fn receipts_count_again_after_the_clock_went_back() {
    let home = Home::with_stand_ins().var("TOKEN_HARNESS_NOW", "2027-01-01T10:00:00Z");
    home.script("bin/harnesstrim", &stand_ins::harnesstrim("0.3.0"));
    let id = home.plan_id(&["--harness", "claude"]);
    let home = home.var("TOKEN_HARNESS_NOW", "2026-12-01T10:00:00Z");
    home.data(&["apply", "--plan", &id, "--yes"]);
    let evidence = |home: &Home, time: &str| {
        let line = json!({"ts": time, "harness": "claude", "beforeChars": 900, "afterChars": 1});
        home.write("state/harnesstrim/metrics.jsonl", format!("{line}\n"));
        home.verified("harnesstrim", "claude")["evidence"].take()
    };
    let home = home.var("TOKEN_HARNESS_NOW", "2020-01-01T10:00:00Z");
    assert_eq!(evidence(&home, "2026-11-01T10:00:00Z"), "not-exercised");
    let home = home.var("TOKEN_HARNESS_NOW", "2020-01-01T11:00:00Z");
    assert_eq!(evidence(&home, "2020-01-01T10:30:00Z"), "observed");
}
