use strum::VariantArray;

use super::capacity::{Coverage, cost_per_accepted};
use super::record::{ClassQuality, ClassRecord, RECENT, Recent};
use super::transfer::{Route, TransferReason, TransferRecorded, TransferVerdict};
use super::workload::{BadWorkload, Workload, divide};
use super::{Decision, Side, single};
use crate::allowance::Scope;
use crate::allowance::budget::BudgetState::{self, *};
use crate::demand::Effort;
use crate::demand::TaskClass::{self, *};
use crate::ids::Harness;
use crate::paired::delta::Delta;
use crate::paired::tests::{at, folded, run};
use crate::paired::{Basis, Outcome, Pairs, Variant};

/// Its tasks cost 2, 5, 10 and 20 five-hour points, and have all passed.
fn side(budget: BudgetState, five_hour: f64) -> Side {
    let class = |class: usize| ClassRecord {
        task: TaskClass::VARIANTS[class],
        cost: [Some([2.0, 5.0, 10.0, 20.0][class]), Some(0.5)],
        quality: ClassQuality::Passed,
    };
    Side {
        harness: Harness::Claude,
        present: true,
        budget,
        spendable: if budget == Unknown { [None; 2] } else { [Some(five_hour), Some(60.0)] },
        resets_at: None,
        classes: std::array::from_fn(class),
    }
}

fn with_quality(mut side: Side, quality: ClassQuality) -> Side {
    side.classes.iter_mut().for_each(|class| class.quality = quality);
    side
}

/// Standard runs at medium effort, oldest first: their points, and whether each passed.
fn history(runs: &[([f64; 2], bool)]) -> Pairs {
    folded(runs.iter().enumerate().map(|(id, (points, passed))| {
        let (mut start, mut finish) = run(&id.to_string(), Variant::Baseline, *points);
        start.snapshot.conditions.effort = Some("medium".into());
        finish.snapshot.conditions = start.snapshot.conditions.clone();
        finish.outcome.passed = *passed;
        (start, finish)
    }))
}

#[test]
fn capacity_is_the_tighter_window_over_recent_matching_runs() {
    let pairs = history(&[[4.0, 1.0], [6.0, 0.0], [5.0, 1.0], [7.0, 1.0]].map(|it| (it, true)));
    let classes = |project: &str, harness, now, effort| {
        Recent::of(&pairs, &project.into(), harness, now).classes(None, Some(effort))
    };
    let known = classes("project", Harness::Claude, at(10) + RECENT, "medium");
    assert_eq!(known[1].cost.map(|it| format!("{:.2}", it.unwrap())), ["6.15", "1.00"]);
    let side = Side { classes: known, spendable: [Some(40.0), Some(8.0)], ..side(Balanced, 0.0) };
    let capacity = side.capacity(Standard, None);
    assert_eq!((capacity.tasks, capacity.limited_by), (Some(6), Some(Scope::FiveHour)));
    let state = |side: &Side, task, left| side.capacity(task, Some(left)).backlog.unwrap().state;
    assert_eq!(
        [6, 7].map(|it| state(&side, Standard, it)),
        [Coverage::Covered, Coverage::Shortfall]
    );
    assert_eq!(state(&side, Hard, 1), Coverage::Unknown);
    assert_eq!(state(&Side { spendable: [Some(0.0), None], ..side }, Hard, 1), Coverage::Exhausted);
    for unrelated in [
        classes("project", Harness::Claude, at(11) + RECENT, "medium"),
        classes("project", Harness::Codex, at(10), "medium"),
        classes("project", Harness::Claude, at(10), "high"),
        classes("other", Harness::Claude, at(10), "medium"),
    ] {
        assert_eq!(unrelated[1].cost, [None; 2]);
    }
}

#[test]
fn failed_runs_raise_the_cost_and_three_must_pass() {
    let delta = Delta { points: 0.0, resolution: 1.0, authoritative: true };
    let cost = |passes: [bool; 4]| cost_per_accepted(&passes.map(|passed| (delta, passed)));
    assert_eq!(cost([true; 4]), Some(0.205));
    assert_eq!(cost([true, true, true, false]), Some(0.273333));
    assert_eq!(cost([true, true, false, false]), None);
}

#[test]
fn quality_and_failing_efforts_look_at_the_last_runs() {
    let judged = |passes: &str| {
        let pairs = history(&Vec::from_iter(passes.chars().map(|it| ([1.0; 2], it == '+'))));
        let recent = Recent::of(&pairs, &"project".into(), Harness::Claude, at(10));
        (recent.classes(None, None)[1].quality, recent.failing_efforts(Standard))
    };
    assert_eq!(judged("++"), (ClassQuality::Unknown, vec![]));
    assert_eq!(judged("--++++"), (ClassQuality::Passed, vec![]));
    assert_eq!(judged("--++"), (ClassQuality::Failed, vec![]));
    assert_eq!(judged("++-+-"), (ClassQuality::Failed, vec![Effort::Medium]));
}

#[test]
fn one_class_goes_by_the_first_rule_that_matches() {
    use Decision::*;
    let plain = single::Question {
        task: Standard,
        tasks_left: None,
        handoff_bytes: None,
        route_is_harmful: false,
    };
    let left = |tasks| single::Question { tasks_left: Some(tasks), ..plain };
    let handoff = |bytes| single::Question { handoff_bytes: Some(bytes), ..plain };
    let (free, short) = (|| side(Balanced, 50.0), || side(Conserve, 10.0));
    let unproven = || with_quality(free(), ClassQuality::Unknown);
    let mut unmeasured = free();
    unmeasured.classes[1].cost[1] = None;
    for (current, other, question, decision, codes) in [
        (short(), Side { present: false, ..free() }, plain, Stay, "candidate-absent"),
        (short(), with_quality(free(), ClassQuality::Failed), plain, Stay, "quality-failed"),
        (free(), free(), left(10), Stay, "not-pressured"),
        (side(Unknown, 0.0), free(), plain, InsufficientEvidence, "budget-unknown"),
        (unmeasured.clone(), free(), left(1), InsufficientEvidence, "capacity-unknown"),
        (free(), free(), left(11), Stay, "both-pressured"),
        (short(), side(Unknown, 0.0), plain, InsufficientEvidence, "budget-unknown"),
        (short(), unmeasured, left(1), InsufficientEvidence, "capacity-unknown"),
        (short(), free(), handoff(2049), Stay, "handoff-too-large"),
        (
            short(),
            free(),
            single::Question { route_is_harmful: true, ..plain },
            Stay,
            "transfer-harmful",
        ),
        (short(), unproven(), plain, InsufficientEvidence, "quality-unknown"),
        (side(WaitForReset, 0.0), unproven(), plain, Switch, "current-pressured quality-unproven"),
        (short(), free(), handoff(2048), Switch, "current-pressured"),
        (free(), side(Balanced, 60.0), left(11), Switch, "current-pressured"),
    ] {
        let ruling = single::decide(&current, &other, question);
        let given: Vec<_> = ruling.reasons.iter().map(|reason| reason.code).collect();
        assert_eq!((ruling.decision, given.join(" ").as_str()), (decision, codes));
    }
}

#[test]
fn a_workload_moves_as_few_tasks_as_fit() {
    use Decision::*;
    let divided = |spendable, other: Side| {
        let workload = "mechanical=2, Standard=3,hard=1".parse().unwrap();
        let (ruling, shares) = divide(&side(Balanced, spendable), &other, workload);
        let shares = shares.iter().map(|it| format!("{}{}{}", it.current, it.candidate, it.left));
        (ruling.decision, shares.collect::<Vec<_>>().join(" "))
    };
    let free = || side(Balanced, 80.0);
    assert_eq!(divided(29.0, free()), (Stay, "200 300 100".into()));
    assert_eq!(divided(20.0, free()), (Split, "200 300 010".into()));
    // Any one task would do, and the hard one would nearly fill the other agent.
    assert_eq!(divided(28.0, side(Balanced, 10.0)), (Split, "200 210 100".into()));
    assert_eq!(divided(0.0, free()), (Switch, "020 030 010".into()));
    assert_eq!(divided(15.0, side(Balanced, 7.0)), (Shortfall, "011 111 100".into()));
    assert_eq!(divided(20.0, with_quality(free(), ClassQuality::Failed)).0, Shortfall);
    assert_eq!(divided(20.0, with_quality(free(), ClassQuality::Unknown)).0, InsufficientEvidence);
    assert_eq!(divided(20.0, side(Unknown, 0.0)), (InsufficientEvidence, "002 201 100".into()));
}

#[test]
fn a_workload_is_each_class_once_and_at_most_a_hundred_tasks() {
    let refusal = |text: &str| text.parse::<Workload>().err();
    assert_eq!(refusal("hard=60,standard=40"), None);
    assert_eq!(refusal("hard=60,standard=41"), Some(BadWorkload::TooMany));
    assert_eq!(refusal("hard=1,hard=2"), Some(BadWorkload::Repeated(Hard)));
    for text in ["", "hard", "hard=0", "hard=-1", "easy=1"] {
        assert_eq!(refusal(text), Some(BadWorkload::Form));
    }
}

#[test]
fn a_transfer_is_judged_by_results_alone() {
    use TransferVerdict::*;
    let ran = |passed, failed_attempts| Outcome {
        passed,
        attempts: 3,
        failed_attempts,
        basis: Basis::User,
    };
    let verdict = |stayed, switched, fits| TransferReason::of(stayed, switched, fits).verdict();
    assert_eq!(verdict(ran(false, 3), ran(true, 0), false), Harmful);
    assert_eq!(verdict(ran(true, 2), ran(false, 1), true), Harmful);
    assert_eq!(verdict(ran(false, 1), ran(true, 2), true), Beneficial);
    assert_eq!(verdict(ran(false, 3), ran(false, 3), true), Unknown);
    assert_eq!(
        [0, 1, 2].map(|it| verdict(ran(true, 1), ran(true, it), true)),
        [Beneficial, Neutral, Harmful]
    );

    let route = Route { from: Harness::Claude, to: Harness::Codex, task: Hard };
    let records = [Harmful, Unknown, Neutral].map(|verdict| TransferRecorded {
        benchmark: "pair".into(),
        route,
        verdict,
        reason: TransferReason::SameResult,
        handoff_bytes: 1,
        max_handoff_bytes: 2048,
        handoff_hash: Default::default(),
    });
    assert!(route.is_harmful(records[..2].iter()) && !route.is_harmful(records.iter()));
    assert!(!Route { task: Standard, ..route }.is_harmful(records[..2].iter()));
}
