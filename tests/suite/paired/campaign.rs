use serde_json::{Value, json};

use super::{capture, follow, matrix, pasted, refusal, session, session_on};
use crate::logs::{codex, count, lines};
use crate::support::{Home, NOW};

const BASELINE: [u64; 8] = [30, 34, 60, 52, 110, 96, 150, 170];
const OPTIMIZED: [u64; 8] = [27, 28, 51, 54, 88, 80, 129, 136];
const OPENER: &str = "benchmark-start --benchmark-id trial-m-1 --variant baseline --task mechanical --harness claude --candidate headroom";

fn promising(home: &Home) -> Value {
    follow(home, "headroom", 48, |run, optimized| {
        session(home, 1000 * [BASELINE, OPTIMIZED][usize::from(optimized)][run / 2]);
    })
}

#[test]
fn pasting_each_next_step_reaches_a_verdict() {
    let home = Home::new();
    assert_eq!(matrix(&home, "headroom")["next"]["benchmarkId"], "trial-m-1");
    assert!(!home.path("state").exists(), "looking at a campaign creates nothing");
    let ended = promising(&home);
    assert_eq!(
        [&ended["signal"], &ended["decisionReady"], &ended["next"]],
        [&json!("promising"), &json!(true), &json!(null)]
    );
    assert_eq!(refusal(&home, &OPENER.replace("m-1", "m-3")), "5 campaign-ended");
    let events = home.events();
    insta::assert_snapshot!(home.run(&["benchmark-matrix", "--benchmark-id", "trial"]), @"
    Campaign trial: Headroom on Claude Code
      Progress    8 of 8 pairs; ended, decision-ready
      Signal      promising: it saves at least 5%, with no regression seen
      Saving      14.0% (7.6 to 19.9) of local cost over 8 pairs
      Quality     no regression seen in 8 pairs
      Activation  unreviewed: use seen in 0, not in 0, unknown in 8 runs
      Gates       2 of 9; first not passed: benchmark capability (blocked: it is not
                  installed)

    Pair       Baseline  Optimized  Verdict
    trial-m-1     30.0k      27.0k  optimized-better, on local cost
    trial-m-2     34.0k      28.0k  optimized-better, on local cost
    trial-s-1     60.0k      51.0k  optimized-better, on local cost
    trial-s-2     52.0k      54.0k  equivalent
    trial-h-1      110k      88.0k  optimized-better, on local cost
    trial-h-2     96.0k      80.0k  optimized-better, on local cost
    trial-c-1      150k       129k  optimized-better, on local cost
    trial-c-2      170k       136k  optimized-better, on local cost
    Figures are local cost: tokens weighted by price, as uncached input tokens.

    Next: token-harness bundle export --benchmark-id trial --out trial.json
    --- exit 0
    ");
    assert_eq!(home.ok("candidates --compare")["campaigns"][0]["saving"], ended["saving"]);
    assert_eq!(home.events(), events);
    assert_eq!(home.ok("candidates")["candidates"][0]["gates"], ended["gates"]);
}

#[test]
fn a_bundle_recomputes_one_campaign_and_names_nothing() {
    let home = Home::new().var("ANTHROPIC_API_KEY", "sk-made-up");
    let ended = promising(&home);
    capture(&home, "unrelated", "baseline", "--harness claude", || {});
    let effect = home.ok("savings")["paired"]["effects"][0].take();
    assert_eq!(
        [&effect["apiCost"]["state"], &effect["fiveHour"]["state"]],
        ["measured", "not-measured"]
    );
    // 109,000 tokens over 8 pairs, at $3 a million.
    assert_eq!(effect["apiCost"]["savedPerTask"]["estimate"], 0.040875);

    let exported = home.ok("bundle export --benchmark-id trial --out proof.json");
    assert_eq!(exported["disclosed"]["benchmark.finished"], 16);
    let text = std::fs::read_to_string(home.path("project/proof.json")).unwrap();
    assert!(!text.contains("trial") && !text.contains(home.root().to_str().unwrap()));
    let reader = Home::new();
    reader.write("project/proof.json", &text);
    let paired = reader.ok("bundle show proof.json")["reports"]["paired"].take();
    for figure in ["signal", "saving", "gates", "activation"] {
        assert_eq!(paired["campaigns"][0][figure], ended[figure]);
    }
    assert_eq!(paired["effects"], json!([effect]));
    assert!(
        reader.ok("bundle show proof.json --html")["html"]
            .as_str()
            .unwrap()
            .contains("14.0% (7.6 to 19.9)")
    );
    reader.write("project/edited.json", text.replace("\"promising\"", "\"mixed\""));
    reader.exits(3, "bundle verify edited.json");
    reader.ok("bundle import proof.json");
    assert_eq!(reader.ok("benchmark-matrix")["pairs"], json!([]), "it decides nothing there");
}

#[test]
fn only_the_step_that_is_due_is_taken() {
    let home = Home::new();
    let finish = "benchmark-finish --benchmark-id trial-m-1 --variant baseline";
    let refused = |line: &str| refusal(&home, line);
    assert_eq!(refused(&format!("{finish} --discard")), "2 unknown-benchmark");
    for (due, other) in [("baseline", "optimized"), ("m-1", "s-1"), ("mechanical", "hard")] {
        assert_eq!(refused(&OPENER.replace(due, other)), "5 step-out-of-order");
    }
    assert_eq!(refused(OPENER), "0 candidate-missing");
    assert_eq!(refused(OPENER), "5 step-out-of-order");
    assert_eq!(refused(&OPENER.replace("trial-m-1", "alone")), "5 capture-open");
    assert_eq!(refused(&format!("{} --discard", finish.replace("m-1", "m-2"))), "5 not-started");
    assert_eq!(
        refused(&format!("{finish} --quality passed --attempts 2 --failed-attempts 2")),
        "2 bad-attempts"
    );
    assert_eq!(refused(&format!("{finish} --quality failed --attempts 0")), "2 bad-attempts");
    assert_eq!(refused(&format!("{finish} --quality passed --project ..")), "5 other-project");
    assert_eq!(home.ok(&format!("{finish} --discard"))["pair"]["discarded"], 1);
    home.ok(OPENER);
    home.ok(&format!("{finish} --quality failed"));
    assert_eq!(refused(&format!("{finish} --quality passed")), "5 already-finished");
    assert_eq!(refused(&format!("{finish} --discard")), "5 already-finished");
    let second = OPENER.replace("baseline", "optimized");
    for changed in [
        second.replace("claude", "codex"),
        second.replace("headroom", "rtk"),
        format!("{second} --project .."),
    ] {
        assert_eq!(refused(&changed), "5 campaign-bound");
    }
    let from_elsewhere = pasted(&home, "benchmark-matrix --benchmark-id trial --project ..");
    assert_eq!(from_elsewhere, format!("{second} --project {}", home.path("project").display()));
}

#[test]
fn of_processes_racing_for_a_step_exactly_one_takes_it() {
    let home = Home::new();
    let finish = "benchmark-finish --benchmark-id trial-m-1 --variant baseline --quality passed";
    for line in [OPENER, finish] {
        let mut exits = std::thread::scope(|scope| {
            let racers = [(); 4].map(|()| scope.spawn(|| home.th(line)["exitCode"].as_u64()));
            racers.map(|racer| racer.join().unwrap().unwrap())
        });
        exits.sort();
        assert_eq!(exits, [0, 5, 5, 5]);
    }
}

#[test]
fn a_spoiled_pair_is_marked_and_spoils_no_other() {
    let home = Home::new();
    let ended = follow(&home, "headroom", 48, |run, optimized| {
        let input = if optimized { 8_000 } else { 10_000 };
        match run {
            0 => (0..2).for_each(|_| session(&home, input)),
            4 => session_on(&home, &["claude-sonnet-4-6", "claude-haiku-4-5"], input),
            // A subagent on another model, between two turns.
            6 | 7 => session_on(
                &home,
                &["claude-sonnet-4-6", "claude-haiku-4-5", "claude-sonnet-4-6"],
                input,
            ),
            _ => session(&home, input),
        }
        let opening = codex(NOW, "session_meta", json!({"id": format!("codex{run}")}));
        home.write(
            format!(".codex/sessions/rollout-{run}.jsonl"),
            lines(&[opening, count(NOW, 999, 999)]),
        );
    });
    assert_eq!(ended["pairs"][0]["baseline"]["marks"], json!(["other-session"]));
    assert_eq!(ended["pairs"][2]["reasons"], json!(["model-changed"]));
    assert_eq!([&ended["signal"], &ended["evidencePairs"]], [&json!("promising"), &json!(6)]);
    assert_eq!(ended["saving"]["estimate"].as_f64().unwrap().round(), 20.0);
    assert_eq!(home.ok("history --harness codex")["totals"]["requests"], 16);
    assert_eq!(
        home.ok("savings --harness codex")["paired"],
        json!({"effects": [], "campaigns": []})
    );
}

#[test]
fn a_check_command_decides_unless_it_cannot_run() {
    let home = Home::new();
    let finish = |variant: &str, check: &str| {
        format!("benchmark-finish --benchmark-id fix --variant {variant} --check-command '{check}'")
    };
    home.ok("benchmark-start --benchmark-id fix --variant baseline --task hard --harness claude");
    assert_eq!(refusal(&home, &finish("baseline", "no-such-program")), "2 check-did-not-run");
    home.ok(&finish("baseline", "echo noise; test -f done"));
    home.ok("benchmark-start --benchmark-id fix --variant optimized --task hard --harness claude");
    home.write("project/done", "");
    session(&home, 1234);
    home.ok(&finish("optimized", "test -f done"));
    insta::assert_snapshot!(home.run(&["benchmark", "--benchmark-id", "fix"]), @"
    Pair fix: a hard task
                     Baseline                         Optimized
      Agent          claude                           claude
      Quality        failed                           passed
      Judged by      check command                    check command
      Local cost     Not measured                     1,234
        Input        -                                1,234
        Cache read   -                                0
        Cache write  -                                0
        Output       -                                0
      5-hour window  Not measured: no live reading    Not measured: no live reading
                     at both ends                     at both ends
      Weekly window  Not measured: no live reading    Not measured: no live reading
                     at both ends                     at both ends
      Agent's time   -                                0s
      Capture open   0s                               0s
      Model          -                                claude-sonnet-4-6
      Effort         medium                           medium

    In the baseline run, no session of this agent grew, so its cost is not measured.
    Verdict: optimized-better, on quality.
    One pair proves nothing by itself. Local cost is an index, not money.

    Next: token-harness benchmark-matrix
    --- exit 0
    ");
}

#[test]
fn a_task_counts_only_if_it_was_closed_during_the_run() {
    let home = Home::with_real_clock().with_repository();
    let start = |variant| {
        format!(
            "benchmark-start --benchmark-id fix --variant {variant} --task hard --harness claude"
        )
    };
    let finish = |variant, task: &str| {
        format!("benchmark-finish --benchmark-id fix --variant {variant} --from-task {task}")
    };
    let begin = || {
        let id =
            home.ok("task add Fix --check 'unit=test -f done'")["id"].as_str().unwrap().to_owned();
        home.ok(&format!("task start {id}"));
        id
    };
    home.ok(&start("baseline"));
    let verified = begin();
    home.exits(3, "task check");
    assert_eq!(refusal(&home, &finish("baseline", &verified)), "5 task-not-closed");
    home.write("project/done", "");
    home.ok("task done");
    let outcome = home.ok(&finish("baseline", &verified))["pair"]["baseline"]["outcome"].take();
    assert_eq!(
        outcome,
        json!({"passed": true, "attempts": 2, "failedAttempts": 1, "basis": "task"})
    );

    home.commit("project");
    home.ok(&start("optimized"));
    assert_eq!(refusal(&home, &finish("optimized", &verified)), "5 task-outside-run");
    let dropped = begin();
    home.ok(&format!("task drop {dropped} --reason stuck"));
    assert_eq!(home.ok(&finish("optimized", &dropped))["pair"]["verdict"], "baseline-better");
}

#[test]
fn the_sample_has_a_finished_and_a_running_campaign() {
    insta::assert_snapshot!(Home::new().run(&["candidates", "--compare", "--demo"]), @"
    Sample data (--demo): none of this is yours.

    Campaign headroom-trial: Headroom on Claude Code
      Progress    8 of 8 pairs; ended, decision-ready
      Signal      promising: it saves at least 5%, with no regression seen
      Saving      14.0% (7.6 to 19.9) of local cost over 8 pairs
      Time saved  7.3% (3.9 to 10.5)
      Quality     no regression seen in 8 pairs
      Activation  verified: use seen in 8, not in 0, unknown in 0 runs
      Gates       4 of 9; first not passed: managed lifecycle (unreviewed: no
                  managed install, update or removal exists)

    Campaign rtk-trial: RTK on Claude Code
      Progress    3 of 8 pairs; round 1, not decision-ready
      Signal      insufficient-evidence: the first round of 8 pairs is not finished
      Saving      Not measured
      Quality     no regression seen in 3 pairs
      Activation  verified: use seen in 3, not in 0, unknown in 0 runs

    The order is fixed and ranks nothing: each campaign had its own tasks.

    Next: token-harness benchmark-matrix --benchmark-id rtk-trial --demo
    --- exit 0
    ");
}
