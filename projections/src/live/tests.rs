use super::confirm::{Analysis, Conclusion, FEWEST_PAIRS, PrimaryMeasure, pairs_needed};
use super::cost::{RateCard, Vendor};
use super::summary::summarize;
use super::*;
use crate::ids::Digest;

/// A campaign in which the control uses 1,000 tokens a run, and `lean` uses each of `totals`.
fn runs(totals: &[u64]) -> Vec<Run> {
    let slots =
        schedule(&["logs".into()], &[CONTROL.into(), "lean".into()], totals.len() as u32, 0);
    let run = |slot: Slot| {
        let input = if slot.arm.as_str() == CONTROL { 1000 } else { totals[slot.seed as usize] };
        let usage = Some([("model".into(), Tokens { input, ..Tokens::default() })].into());
        Run { usage, ..Run::without_result(slot, Verdict::Pass) }
    };
    slots.into_iter().map(run).collect()
}

fn conclusion(runs: &[Run]) -> Conclusion {
    let analysis = Analysis {
        arm: "lean".into(),
        comparator: CONTROL.into(),
        measure: PrimaryMeasure::TotalTokens,
        rate_card: None,
        margin: 0.95,
        seed: 1,
    };
    let passed = runs.iter().all(|run| run.verdict == Verdict::Pass);
    analysis.judge(Digest::default(), runs, passed).outcome
}

#[test]
fn each_arm_stands_at_each_position_equally_often() {
    let arms = ["a", "b", "c"].map(ArmName::from);
    let slots = schedule(&["logs".into()], &arms, 3, 10);
    assert_eq!(slots.iter().map(|slot| slot.arm.as_str()).collect::<String>(), "abcbcacab");
    assert!(slots.iter().all(|slot| slot.seed == 10 + slot.repetition));
    assert!(is_balanced(3, 6) && !is_balanced(3, 4));
}

#[test]
fn a_claim_needs_the_upper_bound_below_the_margin() {
    for (totals, expected) in [
        ([800, 900], Conclusion::Confirmed),
        ([960, 970], Conclusion::Inconclusive),
        ([400, 1400], Conclusion::Inconclusive),
        ([1050, 1150], Conclusion::Worse),
    ] {
        assert_eq!(conclusion(&runs(&totals.repeat(6))), expected, "{totals:?}");
    }
}

#[test]
fn a_failure_is_never_a_cheap_win() {
    let mut runs = runs(&[10, 900]);
    runs[1].verdict = Verdict::Fail;
    assert_eq!(conclusion(&runs), Conclusion::Worse);
    let label = ArmLabel { name: "lean".into(), kind: ArmKind::Setup, providers: Vec::new() };
    let lean = summarize(&[label], &runs, true).remove(0).overall;
    assert_eq!(
        (lean.passes, lean.attempts, lean.percent, lean.failed_tokens),
        (1, 2, Some(-10.0), 10)
    );
    runs[1].verdict = Verdict::Error;
    assert_eq!(conclusion(&runs), Conclusion::Invalid);
}

#[test]
fn the_number_of_pairs_follows_the_spread() {
    // (2.8016 × 0.2 ÷ 0.1)² is 31.4.
    assert_eq!(pairs_needed(0.2, -0.1, 1.0), Some(32));
    assert_eq!(pairs_needed(0.01, -0.5, 0.95), Some(FEWEST_PAIRS));
    assert_eq!(pairs_needed(0.01, -0.01, 0.95), None);
}

#[test]
fn cached_tokens_are_no_further_charge_on_codex() {
    let card = RateCard::bundled(Vendor::OpenAi, chrono::NaiveDate::MAX).remove(1);
    let tokens = Tokens {
        input: 300_000,
        cache_write_5m: 100_000,
        cache_read: 600_000,
        output: 100_000,
        ..Tokens::default()
    };
    assert_eq!(card.price(&[("gpt-6-astra".into(), tokens)].into()).unwrap().usd(), 9.6);
    assert!(card.price(&[("gpt-6.2-astra".into(), tokens)].into()).is_err());
}
