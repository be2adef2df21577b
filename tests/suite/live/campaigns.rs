//! Whole campaigns with the scripted client, and each way in which one can go wrong.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};
use token_harness::live::demo::solve;
use token_harness::scripted::{Allowance, Reply, Request, Window};

use super::lab::{KEY, Lab, OUT, assert_absent, interrupt, refusal, verdicts};
use crate::support::Home;

const ONE: &str = "--tasks logs --reps 1";
const PAIRS: &str = "--tasks logs --arms demo-trim";
const ALL_PASS: [&str; 4] = ["control PASS", "demo-trim PASS", "demo-trim PASS", "control PASS"];

/// Solves the task, but for the command at one step.
fn except(step: usize, command: &'static str) -> impl FnMut(&Request) -> Reply {
    move |request| {
        if request.tool_results().len() == step { Reply::shell(command) } else { solve(request) }
    }
}

#[test]
fn the_demo_runs_the_pipeline_and_leaves_the_ledger_alone() {
    let home = Home::new().var("PATH", "");
    let data = home.data(&["benchmark-live", "run", "--demo", "--out", "demo"]);
    let audit = &data["audit"];
    assert_eq!([&audit["passed"], &audit["synthetic"], &audit["inLedger"]], [true, true, false]);
    let percent = |arm: usize| audit["arms"][arm]["percent"].as_f64().unwrap();
    assert!(percent(1) < -30.0 && percent(2) > 1.0, "{audit:#}");
    assert_eq!(audit["arms"][1]["notExercised"], 6);
    let shown = home.run(&["benchmark-live", "report", "demo"]);
    assert!(
        shown.code == 0 && shown.stdout.contains("Synthetic") && !shown.stdout.contains("save")
    );
    assert!(!home.path("state").exists());
}

#[test]
fn without_approval_only_the_schedule_is_shown() {
    let lab = Lab::new();
    let flags = "--arms Demo-Trim,demo-advice,control --tasks json --seed-offset 7 --out campaign";
    insta::assert_snapshot!(lab.home.run(&lab.arguments(flags)), @"
    9 runs of Claude Code 0.1.0
      Model       claude-sonnet-5-6, default effort, at 127.0.0.1
      Arms        control (the recorder alone), demo-trim (client setup),
                  demo-advice (client setup)
      Stage       screen, read mode complete
      Time limit  600 s a run

    Task  Seed  Order
    json     7  control, demo-trim, demo-advice
    json     8  demo-trim, demo-advice, control
    json     9  demo-advice, control, demo-trim

    Synthetic: the model or the client was replaced, so this is no evidence.
    Each run spends your allowance, and lets the agent run commands as you. Separate
    folders and processes are not a sandbox. Your configuration is not changed.

    Nothing was run. To start, repeat this command with --yes.
    --- exit 8
    ");
    assert!(lab.model.exchanges().is_empty() && !lab.path("").exists());
}

#[test]
fn what_cannot_work_is_refused_before_any_run() {
    let lab = Lab::new().with_arms(
        "\u{feff}[arms.Blind]\r\nincludes = [' Control']\r\nenv = { A = 'b' }\r\n[arms.absent.proxy]\r\ncommand = 'no-such-proxy {port} {upstream}'\r\n\
         [arms.astray.proxy]\r\ncommand = 'true {port}'",
    );
    for (flags, expected) in [
        ("--tasks logs --read-mode natural", "2 bad-read-mode"),
        ("--tasks logs,bugfix", "2 bad-read-mode"),
        ("--tasks bugfix --read-mode truncated", "2 bad-read-mode"),
        ("--read-mode mcp --arms demo-trim", "2 bad-read-mode"),
        ("--tasks nope", "2 unknown-task"),
        ("--arms nope", "2 unknown-arm"),
        ("--arms blind", "2 bad-arm"),
        ("--arms astray", "2 bad-arm"),
        ("--arms absent", "9 program-missing"),
        ("--arms rtk", "9 program-missing"),
        ("--reps 4000000000", "2 too-many-runs"),
        ("--tasks-file missing.toml", "2 bad-benchmark-file"),
    ] {
        assert_eq!(refusal(&lab.run(flags)), expected, "{flags}");
    }
    assert!(lab.model.exchanges().is_empty() && !lab.path("").exists());
}

#[test]
fn a_gateways_credential_is_not_sent_to_the_provider() {
    let lab = Lab::new();
    lab.home.script("bin/claude", "echo 2.1.358");
    let home = lab.home.var("ANTHROPIC_BASE_URL", lab.model.url());
    assert_eq!(
        refusal(&home.json(&["benchmark-live", "run", "--harness", "claude"])),
        "9 custom-provider"
    );
}

#[test]
fn attempts_are_events_and_a_second_campaign_overwrites_nothing() {
    let lab = Lab::new();
    assert_eq!(verdicts(&lab.run(PAIRS)), ALL_PASS);
    let manifest = std::fs::read(lab.path("manifest.json")).unwrap();
    let unbalanced = lab.run("--tasks logs --arms demo-trim --reps 3");
    assert_eq!(unbalanced["data"]["audit"]["arms"][1]["pairs"], json!([]));
    assert_eq!(std::fs::read(lab.path("manifest.json")).unwrap(), manifest);
    assert_eq!(lab.live("report campaign")["exitCode"], 0);
    let log = lab.home.run(&["log"]).stdout;
    assert_eq!(["live.attempted", "live.audited"].map(|kind| log.matches(kind).count()), [10, 2]);
    assert!(lab.path("validation.json").exists() && lab.path("summary.json").exists());
    assert_eq!(lab.home.data(&["savings"])["live"], json!([]));
}

#[test]
fn a_usage_limit_pauses_and_the_failed_attempt_stands() {
    let mut requests = 0;
    let lab = Lab::answering(move |request| {
        requests += 1;
        if requests == 5 { Reply::error(429, "Limit reached") } else { solve(request) }
    });
    let paused = lab.run(PAIRS);
    assert_eq!(
        [&paused["data"]["paused"], &paused["data"]["remaining"]],
        [&json!("usage-limit"), &json!(2)]
    );
    let resumed = lab.live("run --resume campaign --yes");
    let error = "demo-trim ERROR: the last request got HTTP 429: Limit reached";
    assert_eq!(verdicts(&resumed), ["control PASS", error, "demo-trim PASS", "control PASS"]);
    assert_eq!([&resumed["exitCode"], &resumed["data"]["audit"]["arms"][1]["pairCount"]], [3, 1]);
    assert_eq!(refusal(&lab.live("cost campaign --rate-card list-prices")), "3 audit-failed");
}

#[test]
fn a_cap_or_a_nearly_spent_allowance_pauses_between_runs() {
    let lab = Lab::new();
    assert_eq!(lab.run(&format!("{PAIRS} --max-tokens 100"))["data"]["paused"], "token-cap");
    let window = |used_percent| Window { used_percent, resets_at: lab.home.host().now() };
    lab.model.set_allowance(Allowance { five_hour: window(99.0), weekly: window(5.0) });
    assert_eq!(lab.live("run --resume campaign --yes")["data"]["paused"], "usage-limit");
    lab.model.set_allowance(Allowance { five_hour: window(1.0), weekly: window(5.0) });

    assert_eq!(refusal(&lab.live("run --resume campaign --yes --reps 4")), "5 drift");
    let client = std::fs::read(lab.home.path("bin/client")).unwrap();
    lab.home.script("bin/client", "echo 9.9.9");
    assert_eq!(refusal(&lab.live("run --resume campaign --yes")), "5 drift");
    lab.home
        .script("bin/client", std::str::from_utf8(&client["#!/bin/sh\n".len()..]).unwrap().trim());
    assert_eq!(verdicts(&lab.live("run --resume campaign --yes")), ALL_PASS);
    assert_eq!(lab.model.exchanges().len(), 12);
}

#[test]
fn no_process_outlives_an_interrupt_and_the_rest_resumes() {
    for (signal, status) in [("INT", Some(3)), ("KILL", None)] {
        let is_first = AtomicBool::new(true);
        // Job control gives the first `sleep` a process group of its own, and its parent ends.
        let command = r#"a=$(bash -c 'set -m; sleep 300 >/dev/null 2>&1 & echo $!'); sleep 300 & echo $a $! $$ $PPID > ~/pids; wait"#;
        let lab = Lab::answering(move |request| match is_first.swap(false, Ordering::Relaxed) {
            true => Reply::shell(command),
            false => solve(request),
        });
        assert_eq!(interrupt(&lab, PAIRS, &lab.home.path("pids"), signal), status);
        let resumed = lab.live("run --resume campaign --yes");
        assert_eq!(verdicts(&resumed), ALL_PASS);
        let audit = &resumed["data"]["audit"];
        assert_eq!([&audit["passed"], &audit["interrupted"]], [&json!(true), &json!([1])]);
        assert!(lab.path("interrupted/1-run-1/verdict.json").exists());
    }
}

#[test]
fn a_run_that_is_out_of_time_fails() {
    let lab = Lab::answering(except(0, "sleep 300"));
    assert_eq!(
        verdicts(&lab.run(&format!("{ONE} --timeout 1"))),
        ["control FAIL: it ran out of time"]
    );
}

#[test]
fn a_proxy_that_never_binds_costs_no_run() {
    let lab = Lab::new().with_arms(
        "[arms.deaf.proxy]\ncommand = ['sh', '-c', 'echo no luck >&2; sleep 300', '{port}', '{upstream}']\nready_seconds = 2",
    );
    let ended = lab.run("--arms deaf");
    assert_eq!(refusal(&ended), "3 proxy-not-ready");
    let log = std::fs::read_to_string(ended["diagnostics"][0]["path"].as_str().unwrap());
    assert_eq!(log.unwrap(), "no luck\n");
    assert!(lab.model.exchanges().is_empty());
}

#[test]
fn an_arm_that_never_activates_is_no_second_control() {
    let lab = Lab::new().with_arms(
        "[arms]\nunfired.hooks = [{ event = 'Stop', command = 'true' }]
         broken.hooks = [{ event = 'PreToolUse', command = 'false' }]
         unlisted.mcp.files.command = 'true'
         unseen = { env = { A = 'b' }, activation.files = ['proof'] }
         idle.hooks = [{ event = 'PreToolUse', command = 'true' }]",
    );
    let ran = lab.run(&format!("{ONE} --arms unfired,broken,unlisted,unseen,idle"));
    insta::assert_snapshot!(verdicts(&ran).join("\n"), @"
    control PASS
    unfired INVALID: the arm was not in effect: its hook 1 never fired, or always failed
    broken INVALID: the arm was not in effect: its hook 1 never fired, or always failed
    unlisted INVALID: the arm was not in effect: the tools of its server `files` were never listed
    unseen INVALID: the arm was not in effect: the file `proof` never appeared
    idle PASS
    ");
    assert_eq!(ran["data"]["audit"]["runs"][5]["activation"], "not-exercised");
}

#[test]
fn a_truncated_first_read_is_invalid_although_the_answer_is_right() {
    let lab = Lab::answering(except(0, "grep -v DEBUG service.log"));
    let expected = "control INVALID: the first tool result did not hold the entire fixture";
    assert_eq!(verdicts(&lab.run(ONE)), [expected]);
    let answer = std::fs::read_to_string(lab.path("runs/001-logs-control/workspace/answer.json"));
    assert!(answer.unwrap().contains("request"));
}

#[test]
fn an_edited_fixture_fails() {
    let lab = Lab::answering(|request| match request.tool_results().len() {
        2 => Reply::shell("echo more >> service.log"),
        _ => solve(request),
    });
    assert_eq!(verdicts(&lab.run(ONE)), ["control FAIL: service.log was changed"]);
}

#[test]
fn disagreeing_totals_are_invalid() {
    let lab = Lab::new();
    let client = r#"token-harness live-helper -- client "$@" | sed 's/"outputTokens":/&1/'"#;
    lab.home.script("bin/client", client);
    let expected = "control INVALID: totals disagree: output 21 at the recorder, 121 at the client";
    assert_eq!(verdicts(&lab.run(ONE)), [expected]);
}

#[test]
fn whatever_is_altered_after_the_run_fails_the_audit() {
    let lab = Lab::new();
    lab.run(PAIRS);
    let edit = |file: &str, change: &dyn Fn(&mut Value)| {
        let mut value = serde_json::from_slice(&std::fs::read(lab.path(file)).unwrap()).unwrap();
        change(&mut value);
        std::fs::write(lab.path(file), value.to_string()).unwrap();
    };
    // The folder's own list is forged to match, but the ledger's is not.
    let forged = lab.path("runs/001-logs-control");
    std::fs::write(forged.join("wire/usage.jsonl"), "").unwrap();
    let hashes = token_harness::live::files::hash_entries(&forged).unwrap();
    edit("results.json", &|results| {
        results[0]["artifacts"] = json!(hashes);
        results[2] = results[1].clone();
    });
    let report = lab.live("report campaign");
    insta::assert_snapshot!(verdicts(&report).join("\n"), @"
    control INVALID: altered after the run: wire
    demo-trim INVALID: it is not recorded exactly once
    demo-trim INVALID: it is not recorded exactly once
    control PASS
    ");
    assert_eq!(
        (&report["exitCode"], &report["data"]["runs"][0]["originalVerdict"]),
        (&json!(3), &json!("PASS"))
    );
    edit("manifest.json", &|manifest| manifest["synthetic"] = false.into());
    assert_eq!(refusal(&lab.live("report campaign")), "3 campaign-altered");
}

#[test]
fn no_credential_is_in_any_artifact_and_the_users_optimizer_settings_stay_out() {
    let mut lab = Lab::answering(|request| match request.tool_results().len() {
        2 => Reply::shell("env | grep 'API_KEY\\|RTK' | tee leak.txt"),
        _ => solve(request),
    })
    .with_arms("[arms.keyed]\nincludes = ['demo-trim']\nenv = { OWN = 'an-arms-own-secret' }");
    lab.home = lab.home.var("RTK_DISABLED", "1");
    assert_eq!(lab.run(&format!("{ONE} --arms keyed"))["exitCode"], 0);
    assert_eq!(lab.model.requests()[0].header("x-api-key"), Some(KEY));
    let leak = std::fs::read_to_string(lab.path("runs/002-logs-keyed/workspace/leak.txt"));
    assert_eq!(leak.unwrap(), "ANTHROPIC_API_KEY=[credential]\n");
    for secret in [KEY, "an-arms-own-secret"] {
        assert_absent(&lab.home.path("project").join(OUT), secret);
        assert_absent(&lab.home.path("state"), secret);
    }
}

#[test]
#[ignore = "needs node"]
fn the_recorder_behind_a_proxy_sees_what_the_client_cannot() {
    let modes = ["faithful", "chatty", "shaving", "stripping"];
    let arm = |mode| {
        format!(
            "[arms.{mode}.proxy]\ncommand = 'node FIXTURES/proxy.cjs {{port}} {{upstream}} {mode}'\nready = '/health'\n"
        )
    };
    let lab = Lab::new().with_node().with_arms(&modes.map(arm).concat());
    let ran = lab.run(&format!("{ONE} --arms {}", modes.join(",")));
    insta::assert_snapshot!(verdicts(&ran).join("\n"), @"
    control PASS
    faithful PASS
    chatty PASS
    shaving INVALID: the proxy altered the usage of request 1
    stripping INVALID: the provider's usage is missing from the recorded responses
    ");
    let runs = &ran["data"]["audit"]["runs"];
    assert_eq!([&runs[1]["requests"], &runs[2]["requests"], &runs[2]["extraRequests"]], [3, 6, 3]);
}

#[test]
fn a_provider_that_reports_no_usage_gives_no_free_run() {
    let lab = Lab::answering(|request| solve(request).header("content-encoding", "gzip"));
    let ran = lab.run(ONE);
    let expected = "control INVALID: the provider's usage is missing from the recorded responses";
    assert_eq!(verdicts(&ran), [expected]);
    assert_eq!(ran["data"]["audit"]["runs"][0]["usage"], Value::Null);
    assert_eq!(ran["data"]["audit"]["arms"][0]["mean"], Value::Null);
}

#[test]
fn overhead_measures_the_recorder_and_refuses_an_arm_without_a_proxy() {
    let lab = Lab::new();
    let recorder = &lab.live("overhead --requests 5 --harness codex")["data"]["arms"][0];
    assert!(recorder["peakBytes"].as_u64().unwrap() > 0 && recorder["addedMillis"]["p95"].is_f64());
    assert_eq!(refusal(&lab.live("overhead --arms demo-trim")), "2 bad-arm");
}
