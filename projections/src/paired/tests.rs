use chrono::TimeDelta;

use super::assessment::{Metric, Quality, Rule, Score, Signal, assess};
use super::claims::{Claim, ClaimState};
use super::delta::Void;
use super::gates::{ActivationState, ActivationSummary, GateId, GateState, REVIEWS};
use super::pair::{Activation, DecidedBy, Mismatch, PairVerdict};
use super::*;
use crate::allowance::{FIVE_HOURS, Gauge, Points, Reading, Scope, Source, WEEK};
use crate::demand::TaskClass;
use crate::event::{Event, Header};
use crate::ids::{Digest, Harness, Provider, Timestamp};
use crate::log::{Fault, Log, Visit};
use crate::stack::Member;
use crate::stats::Interval;

const BASELINE: [f64; 8] = [30.0, 34.0, 60.0, 52.0, 110.0, 96.0, 150.0, 170.0];
const PROMISING: [f64; 8] = [27.0, 28.0, 51.0, 54.0, 88.0, 80.0, 129.0, 136.0];
const NOISY: [f64; 8] = [39.0, 33.0, 58.0, 62.0, 104.0, 111.0, 140.0, 160.0];

fn scores(costs: impl IntoIterator<Item = [f64; 2]>) -> Vec<Score> {
    let score = |(slot, costs): (Slot, _)| Score {
        task: slot.task,
        passed: Some([true, true]),
        local_cost: Some(costs),
        five_hour: None,
        seconds: None,
    };
    Slot::all().zip(costs).map(score).collect()
}

fn rounds(optimized: [f64; 8], rounds: usize) -> Vec<Score> {
    scores(BASELINE.into_iter().zip(optimized).map(<[f64; 2]>::from).cycle().take(8 * rounds))
}

fn ruled(scores: &[Score]) -> (Rule, Signal, bool) {
    let assessment = assess(scores);
    (assessment.rule, assessment.signal, assessment.decision_ready)
}

fn shown(Interval { estimate, low, high }: Interval) -> String {
    format!("{estimate:.1} {low:.1} {high:.1}")
}

#[test]
fn four_first_rounds_give_the_figures_worked_out_by_hand() {
    use {Rule::*, Signal::*};
    let costlier = [36.0, 37.0, 70.0, 55.0, 131.0, 108.0, 168.0, 204.0];
    let alike = [30.0, 35.0, 59.0, 52.0, 111.0, 95.0, 151.0, 168.0];
    for (optimized, saving, expected) in [
        (PROMISING, "14.0 7.6 19.9", (Saves, Promising, true)),
        (costlier, "-14.2 -18.9 -9.8", (CostsMore, Negative, true)),
        (alike, "-0.1 -1.8 1.6", (NoWorthwhileEffect, Mixed, true)),
        (NOISY, "-4.3 -16.4 6.6", (TooNoisy, InsufficientEvidence, false)),
    ] {
        let scores = rounds(optimized, 1);
        assert_eq!(shown(assess(&scores).saving.unwrap()), saving);
        assert_eq!(ruled(&scores), expected);
    }
}

#[test]
fn lost_tasks_end_a_campaign_first_at_these_counts() {
    let ends = |lost, won| {
        let passes = [vec![[true, false]; lost], vec![[false, true]; won]].concat();
        let mut scores = rounds(PROMISING, 3);
        scores.truncate(passes.len());
        scores.iter_mut().zip(passes).for_each(|(score, passed)| score.passed = Some(passed));
        ruled(&scores) == (Rule::LosesTasks, Signal::Negative, true)
    };
    for (lost, won) in [(4, 0), (6, 1), (8, 2), (10, 3)] {
        assert!(ends(lost, won) && !ends(lost - 1, won), "{lost}:{won}");
    }
}

#[test]
fn savings_are_judged_only_when_a_round_ends() {
    assert_eq!(ruled(&rounds(PROMISING, 1)[..7]).0, Rule::RoundUnfinished);
    let mut lucky = rounds(NOISY, 1);
    lucky.extend(scores([[100.0, 50.0]; 7]));
    assert_eq!(assess(&lucky).saving, assess(&lucky[..8]).saving);
    let wild = scores([[100.0, 60.0], [100.0, 160.0]].into_iter().cycle());
    assert_eq!(ruled(&wild[..16]), (Rule::TooNoisy, Signal::InsufficientEvidence, false));
    assert_eq!(ruled(&wild), (Rule::TooNoisy, Signal::Mixed, true));
}

#[test]
fn six_pairs_of_three_classes_are_enough() {
    let without = |places: &[usize], rounds: usize| {
        let mut scores = scores(vec![[100.0, 80.0]; 8 * rounds]);
        for (index, score) in scores.iter_mut().enumerate() {
            score.passed = score.passed.filter(|_| !places.contains(&(index % 8)));
        }
        ruled(&scores).0
    };
    assert_eq!(without(&[0, 1], 1), Rule::Saves);
    assert_eq!(without(&[0, 2, 4], 1), Rule::TooFewPairs);
    assert_eq!(without(&[0, 1, 2, 3], 2), Rule::TooFewPairs);
}

#[test]
fn a_saving_is_mixed_if_it_is_small_slow_or_loses_tasks() {
    let steady = |optimized, seconds| {
        let mut scores = scores([[100.0, optimized]; 8]);
        scores.iter_mut().for_each(|score| score.seconds = Some([100.0, seconds]));
        ruled(&scores).0
    };
    assert_eq!([steady(95.1, 100.0), steady(95.0, 100.0)], [Rule::SavesLittle, Rule::Saves]);
    assert_eq!([steady(80.0, 114.9), steady(80.0, 115.0)], [Rule::Saves, Rule::SavesButSlower]);
    let mut regressed = rounds(PROMISING, 3);
    regressed[3].passed = Some([true, false]);
    assert_eq!(ruled(&regressed[..8]), (Rule::SavesButRegresses, Signal::Mixed, false));
    assert_eq!(ruled(&regressed), (Rule::SavesButRegresses, Signal::Mixed, true));
}

#[test]
fn the_first_round_fixes_the_metric() {
    let lacking = |pairs| {
        let mut scores = rounds(PROMISING, 2);
        scores[..pairs].iter_mut().for_each(|score| score.local_cost = None);
        assess(&scores).metric.unwrap()
    };
    assert_eq!([lacking(2), lacking(3)], [Metric::LocalCost, Metric::FiveHourAllowance]);
}

/// The percent of seeded campaigns that end with `signal`, and their mean number of pairs.
fn simulate(saving: f64, pass_rates: [f64; 2], signal: Signal) -> (f64, f64) {
    const CAMPAIGNS: u32 = 10_000;
    let mut random = fastrand::Rng::with_seed(1);
    let (mut hits, mut pairs) = (0, 0);
    for _ in 0..CAMPAIGNS {
        let mut drawn = Vec::new();
        for mut score in rounds(BASELINE, Slot::ROUNDS) {
            let log_ratio = distrs::Normal::ppf(random.f64(), (1.0 - saving).ln(), 0.2);
            score.local_cost = Some([1.0, log_ratio.exp()]);
            score.passed = Some(pass_rates.map(|rate| random.f64() < rate));
            drawn.push(score);
            if assess(&drawn).decision_ready {
                break;
            }
        }
        hits += u32::from(assess(&drawn).signal == signal);
        pairs += drawn.len() as u32;
    }
    (f64::from(100 * hits) / f64::from(CAMPAIGNS), f64::from(pairs) / f64::from(CAMPAIGNS))
}

#[test]
#[expect(clippy::disallowed_macros, reason = "the docs quote these lines")]
fn simulated_campaigns_rarely_mislead() {
    for (saving, pass_rates, signal, allowed) in [
        (0.0, [1.0, 1.0], Signal::Promising, 0.0..=7.0),
        (0.15, [1.0, 1.0], Signal::Promising, 90.0..=100.0),
        (0.0, [0.9, 0.9], Signal::Promising, 0.0..=7.0),
        (0.15, [0.9, 0.9], Signal::Promising, 60.0..=100.0),
        (0.15, [0.9, 0.5], Signal::Negative, 90.0..=100.0),
    ] {
        let (percent, pairs) = simulate(saving, pass_rates, signal);
        println!(
            "saving {saving}, passing {pass_rates:?}: {percent:.1}% {signal}, {pairs:.1} pairs"
        );
        assert!(allowed.contains(&percent));
    }
}

#[test]
fn allowance_claims_need_an_interval_clear_of_zero_and_no_regression() {
    let [kept, regressed] = [[true, true], [true, false]].map(|it| Quality::of([it].into_iter()));
    let claim = |differences: &[f64], quality| {
        let claim = Claim::of(differences, 0.58, quality);
        (claim.state, claim.saved_per_task.map(shown).unwrap_or_default())
    };
    let saved = [2.0, 1.0, 3.0, 2.0, 2.0, 1.0];
    assert_eq!(claim(&saved, kept), (ClaimState::Measured, "1.8 1.0 2.6".into()));
    assert_eq!(claim(&[1.0; 3], kept), (ClaimState::Inconclusive, "1.0 -0.4 2.4".into()));
    assert_eq!(claim(&[9.0; 2], kept).0, ClaimState::NotMeasured);
    assert_eq!(claim(&saved, regressed).0, ClaimState::BlockedByQuality);
    assert_eq!(claim(&saved.map(|it| -it), regressed).0, ClaimState::Measured);
}

pub(crate) fn at(minutes: i64) -> Timestamp {
    "2027-01-02T12:00:00Z".parse::<Timestamp>().unwrap() + TimeDelta::minutes(minutes)
}

/// Ten minutes of work that passed and cost 1,000, using `points` of the two windows.
pub(crate) fn run(id: &str, variant: Variant, points: [f64; 2]) -> (RunStarted, RunFinished) {
    let harness = Harness::Claude;
    let run = RunId { benchmark: id.into(), campaign: None, variant, harness };
    let snapshot = |minute, used: [f64; 2]| {
        let readings = [FIVE_HOURS, WEEK].into_iter().zip(used).map(|(length, used)| {
            let gauge = Gauge::main(Some(length), 10.0 + used, Some(at(120))).unwrap();
            Reading { harness, source: Source::StatusLine, observed_at: at(minute), gauge }
        });
        let (conditions, witness) = (Conditions::default(), Sign::Unknown.into());
        Snapshot { at: at(minute), conditions, readings: readings.collect(), witness }
    };
    let usage = SessionUse {
        session: id.into(),
        resumed: false,
        requests: 2,
        tokens: Default::default(),
        first_model: Some("large".into()),
        last_model: Some("large".into()),
        first_at: at(1),
        last_at: at(9),
        local_cost: 1000,
        list_price_micro_usd: Some(1_000_000),
        price_table: "2027-01-01".into(),
    };
    let start = RunStarted {
        run: run.clone(),
        number: None,
        task: TaskClass::Standard,
        candidate: Some(Candidate::Rtk),
        project: "project".into(),
        acknowledged: true,
        snapshot: snapshot(0, [0.0; 2]),
    };
    let outcome = Outcome { passed: true, attempts: 1, failed_attempts: 0, basis: Basis::User };
    let snapshot = snapshot(10, points);
    (start, RunFinished { run, snapshot, sessions: 1, usage: Some(usage), billed: false, outcome })
}

#[derive(Default)]
struct Events(Vec<(&'static str, String)>);

impl Events {
    fn push<E: Event>(&mut self, event: &E) {
        self.0.push((E::KIND, serde_json::to_string(event).unwrap()));
    }
}

impl Log for Events {
    fn scan(&self, kind: &str, _: Option<&str>, visit: Visit<'_>) -> Result<(), Fault> {
        for ((_, body), seq) in self.0.iter().zip(1..).filter(|((it, _), _)| *it == kind) {
            let (body_hash, hash) = (Digest::default(), Digest::default());
            let (origin, kind) = ("here".into(), kind.to_owned());
            let header = Header {
                origin,
                seq,
                at: at(0),
                kind,
                version: 1,
                subject: None,
                day: None,
                body_hash,
                hash,
            };
            visit(&header, body)?;
        }
        Ok(())
    }
}

pub(crate) fn folded(runs: impl IntoIterator<Item = (RunStarted, RunFinished)>) -> Pairs {
    let mut events = Events::default();
    for (start, finish) in runs {
        events.push(&start);
        events.push(&finish);
    }
    Pairs::read(&events).unwrap()
}

type Change = fn(&mut RunStarted, &mut RunFinished);

/// Two equal runs, but for a change to one of them.
fn pair_with(variant: Variant, change: Change) -> Pair {
    let mut runs = [Variant::Baseline, Variant::Optimized].map(|it| run("pair", it, [5.0, 1.0]));
    let (start, finish) = &mut runs[variant as usize];
    change(start, finish);
    folded(runs).iter().next().unwrap().clone()
}

fn five_hour(finish: &mut RunFinished) -> &mut Reading {
    &mut finish.snapshot.readings[0]
}

fn usage(finish: &mut RunFinished) -> &mut SessionUse {
    finish.usage.as_mut().unwrap()
}

#[test]
fn a_pair_is_decided_by_quality_then_allowance_then_cost_then_attempts() {
    use {DecidedBy::*, PairVerdict::*};
    let cases: [(Change, _); 9] = [
        (|_, _| {}, (Equivalent, None)),
        (|_, it| it.outcome.passed = false, (BaselineBetter, Some(Quality))),
        (|_, it| five_hour(it).gauge.used = Points(1400), (Equivalent, None)),
        (
            |_, it| five_hour(it).gauge.used = Points(1300),
            (OptimizedBetter, Some(FiveHourAllowance)),
        ),
        (
            |_, it| it.snapshot.readings[1].gauge.used = Points(1300),
            (BaselineBetter, Some(WeeklyAllowance)),
        ),
        (|_, it| usage(it).local_cost = 951, (Equivalent, None)),
        (|_, it| usage(it).local_cost = 950, (OptimizedBetter, Some(LocalCost))),
        (|_, it| it.outcome.failed_attempts = 1, (BaselineBetter, Some(FailedAttempts))),
        (|_, it| (it.sessions, it.usage) = (2, None), (Inconclusive, None)),
    ];
    for (change, expected) in cases {
        assert_eq!(pair_with(Variant::Optimized, change).verdict(), Some(expected));
    }
}

#[test]
fn each_difference_between_runs_is_named() {
    fn wired(provider: Provider) -> Vec<Member> {
        vec![Member { provider, version: None, harnesses: [Harness::Claude].into() }]
    }
    let cases: [(Change, &[Mismatch]); 9] = [
        (|it, _| it.project = "other".into(), &[Mismatch::ProjectDiffers]),
        (|it, _| it.task = TaskClass::Hard, &[Mismatch::TaskDiffers]),
        (|it, _| it.candidate = None, &[Mismatch::CandidateDiffers]),
        (|it, _| it.run.harness = Harness::Codex, &[Mismatch::HarnessDiffers]),
        (|_, it| usage(it).last_model = Some("small".into()), &[Mismatch::ModelChanged]),
        (|_, it| it.snapshot.conditions.effort = Some("low".into()), &[Mismatch::EffortChanged]),
        (
            |it, _| it.snapshot.conditions.stack.0 = wired(Provider::HarnessTrim),
            &[Mismatch::StackChanged],
        ),
        (|it, _| it.snapshot.conditions.stack.0 = wired(Provider::Rtk), &[]),
        (|_, it| it.snapshot.witness = Sign::Used.into(), &[Mismatch::ActiveInBaseline]),
    ];
    for (change, expected) in cases {
        assert_eq!(Vec::from_iter(pair_with(Variant::Baseline, change).mismatches()), expected);
    }
}

#[test]
fn a_finished_pair_vouches_for_exactly_its_stack() {
    let stack = |version: &str, harnesses: &[Harness]| {
        let (version, harnesses) = (Some(version.into()), harnesses.iter().copied().collect());
        crate::stack::Fingerprint(vec![Member { provider: Provider::Rtk, version, harnesses }])
    };
    let mut runs = [Variant::Baseline, Variant::Optimized].map(|it| run("pair", it, [0.0; 2]));
    runs[1].0.snapshot.conditions.stack = stack("1.1.0", &[Harness::Claude]);
    let (pairs, both) = (folded(runs), [Harness::Claude, Harness::Codex]);
    assert_eq!(both.map(|it| pairs.ran_with(&stack("1.1.0", &both), it)), [true, false]);
    assert!(!pairs.ran_with(&stack("1.0.0", &both), Harness::Claude));
}

#[test]
fn a_delta_is_void_unless_both_readings_bracket_this_run_alone() {
    let cases: [(Change, _); 10] = [
        (|_, it| five_hour(it).gauge.resets_at = Some(at(122)), Ok(5.0)),
        (|_, it| five_hour(it).gauge.resets_at = Some(at(123)), Err(Void::WindowReset)),
        (|_, it| it.snapshot.at = at(120), Err(Void::WindowReset)),
        (
            |it, _| it.snapshot.readings[0].gauge = Gauge::main(Some(300), 0.0, None).unwrap(),
            Ok(15.0),
        ),
        (|_, it| five_hour(it).gauge.used = Points(900), Err(Void::UsageFell)),
        (|_, it| five_hour(it).gauge.used = Points::FULL, Err(Void::Exhausted)),
        (|_, it| five_hour(it).source = Source::Cclimits, Err(Void::SourcesDiffer)),
        (|_, it| five_hour(it).observed_at = at(7), Err(Void::NotReadAgain)),
        (|_, it| it.sessions = 2, Err(Void::OtherSession)),
        (|it, _| it.snapshot.readings.clear(), Err(Void::NoReading)),
    ];
    for (change, expected) in cases {
        let pair = pair_with(Variant::Baseline, change);
        let delta = pair.run(Variant::Baseline).unwrap().delta(Scope::FiveHour);
        assert_eq!(delta.map(|delta| delta.points), expected);
    }
}

#[test]
fn only_a_witness_verifies_an_acknowledged_run() {
    use Sign::*;
    for (signs, expected) in [
        ([Unknown, Unknown], Activation::Unknown),
        ([Unknown, Used], Activation::Verified),
        ([Unknown, Unused], Activation::Blocked),
        ([Available, Available], Activation::Verified),
        ([Unknown, Available], Activation::Unknown),
        ([Unavailable, Available], Activation::Blocked),
        ([Available, Unavailable], Activation::Blocked),
    ] {
        let (mut start, mut finish) = run("pair", Variant::Optimized, [0.0; 2]);
        [start.snapshot.witness, finish.snapshot.witness] = signs.map(Into::into);
        assert_eq!(Run { seq: 1, start, finish: Some(finish) }.activation(), expected);
    }
    let state = |runs: &[Activation]| ActivationSummary::of(runs.iter().copied(), None).state;
    assert_eq!(state(&[]), ActivationState::Unreviewed);
    assert_eq!(state(&[Activation::Verified, Activation::Unknown]), ActivationState::Unreviewed);
    assert_eq!(state(&[Activation::Verified, Activation::Blocked]), ActivationState::Blocked);
}

#[test]
fn the_best_campaign_passes_no_gate_that_needs_a_review() {
    let assessment = assess(&rounds(PROMISING, 1));
    let activation = ActivationSummary::of([Activation::Verified].into_iter(), None);
    for (review, applicable) in REVIEWS.candidates.iter().zip([9, 8, 8]) {
        let (candidate, version) = (review.candidate, Some(review.reviewed_version.clone()));
        let observed = CandidateObserved { candidate, installed: true, version };
        let gates = review.gates(Some(&observed), Some((&assessment, &activation)));
        assert_eq!((gates.passed, gates.applicable, gates.all.len()), (4, applicable, 9));
        assert_eq!(gates.first_not_passed.unwrap().gate, GateId::ManagedLifecycle);
        let is_noncommercial = candidate == Candidate::Gitnexus;
        assert_eq!(gates.all[6].state == GateState::Blocked, is_noncommercial);
    }
}

#[test]
fn effects_claim_only_the_agents_own_readings_and_billed_tokens() {
    let effects = |change: Change| {
        let runs = [2.0, 1.0, 3.0, 2.0, 2.0, 1.0].into_iter().zip(0..).flat_map(
            |(saved, id): (f64, u8)| {
                let mut optimized = run(&id.to_string(), Variant::Optimized, [5.0 - saved, 1.0]);
                usage(&mut optimized.1).list_price_micro_usd = Some(800_000);
                let mut runs = [run(&id.to_string(), Variant::Baseline, [5.0, 1.0]), optimized];
                runs.iter_mut().for_each(|(start, finish)| change(start, finish));
                runs
            },
        );
        folded(runs).effects(|_| true).remove(0)
    };
    let plain = effects(|_, _| {});
    assert_eq!(plain.five_hour.minutes_share.map(|it| format!("{it:.1}")).unwrap(), "5.5");
    assert_eq!(
        (plain.weekly.claim.state, plain.weekly.minutes_share),
        (ClaimState::Inconclusive, None)
    );
    assert_eq!(plain.api_cost.claim.state, ClaimState::NotMeasured);
    let billed = effects(|_, finish| finish.billed = true).api_cost.claim;
    assert_eq!(
        (billed.state, billed.saved_per_task.unwrap().estimate),
        (ClaimState::Measured, 0.2)
    );
    let reported = effects(|start, finish| {
        start.snapshot.readings[0].source = Source::Cclimits;
        five_hour(finish).source = Source::Cclimits;
    });
    assert_eq!((reported.five_hour.claim.pairs, reported.five_hour.reported_pairs), (0, 6));
}

#[test]
fn breaking_the_cache_is_no_saving() {
    use crate::usage::Tokens;
    let cached = Tokens { cache_read: 100_000, output: 1000, ..Tokens::default() };
    let rewritten =
        Tokens { cache_write_5m: 40_000, cache_write_1h: 1000, input: 10, ..Tokens::default() };
    assert_eq!([cached, rewritten].map(cost::weighted), [15_000.0, 52_010.0]);
}
