//! Paired figures in words, the same on every screen.

use projections::paired::assessment::{Assessment, Quality, QualityState};
use projections::paired::campaign::CampaignView;
use projections::paired::claims::{AllowanceClaim, Claim, ClaimState, Effect, LEAST_PAIRS};
use projections::paired::gates::{ActivationSummary, Gates};
use projections::paired::pair::PairView;
use projections::stats::Interval;

use super::format::{NOT_MEASURED, count, usd};

/// `14.0% (7.6 to 19.9)`
pub fn interval(Interval { estimate, low, high }: Interval) -> String {
    format!("{estimate:.1}% ({low:.1} to {high:.1})")
}

pub fn saving(assessment: &Assessment) -> String {
    let Some((saving, metric)) = assessment.saving.zip(assessment.metric) else {
        return NOT_MEASURED.to_owned();
    };
    let loss = if saving.high < 0.0 { ", a loss" } else { "" };
    let pairs = count(assessment.evidence_pairs, "pair");
    format!("{} of {} over {pairs}{loss}", interval(saving), metric.title())
}

pub fn signal(assessment: &Assessment) -> String {
    format!("{}: {}", assessment.signal, assessment.rule.explanation())
}

pub fn quality(quality: Quality) -> String {
    let pairs = count(quality.pairs, "pair");
    match quality.state {
        QualityState::NotMeasured => NOT_MEASURED.to_owned(),
        QualityState::Preserved => format!("no regression seen in {pairs}"),
        QualityState::Regressed => format!(
            "Regressed: of {pairs}, only the baseline passed in {}, only the optimized run in {}",
            quality.only_baseline_passed, quality.only_optimized_passed
        ),
    }
}

pub fn activation(summary: ActivationSummary) -> String {
    let ActivationSummary { state, verified, blocked, unknown, shows, never_called } = summary;
    let idle = if never_called { "; never called" } else { "" };
    format!(
        "{state}: {shows} seen in {verified}, not in {blocked}, unknown in {}{idle}",
        count(unknown, "run")
    )
}

pub fn gates(gates: &Gates) -> String {
    let rest = gates
        .first_not_passed
        .as_ref()
        .map_or("eligible for a maintainer's decision".to_owned(), |it| {
            format!("first not passed: {} ({}: {})", it.gate.title(), it.state, it.reason)
        });
    format!("{} of {}; {rest}", gates.passed, gates.applicable)
}

pub fn verdict(pair: &PairView) -> String {
    let reasons: Vec<_> = pair.reasons.iter().map(|reason| reason.explanation()).collect();
    match (pair.verdict, pair.decided_by) {
        (None, _) => "unfinished".to_owned(),
        (Some(verdict), Some(by)) => format!("{verdict}, on {}", by.title()),
        (Some(verdict), None) if reasons.is_empty() => verdict.to_string(),
        (Some(verdict), None) => format!("{verdict}: {}", reasons.join("; ")),
    }
}

pub fn campaign_title(campaign: &CampaignView) -> String {
    let CampaignView { benchmark_id, candidate, harness, .. } = campaign;
    format!("Campaign {benchmark_id}: {} on {}", candidate.title(), harness.title())
}

pub fn campaign_fields(campaign: &CampaignView) -> Vec<(&'static str, String)> {
    let assessment = &campaign.assessment;
    let state = match (&campaign.next, assessment.decision_ready) {
        (Some(_), _) => format!("round {}, not decision-ready", assessment.rounds + 1),
        (None, true) => "ended, decision-ready".to_owned(),
        (None, false) => "ended, not decision-ready".to_owned(),
    };
    let mut fields = vec![
        (
            "Progress",
            format!("{} of {} pairs; {state}", campaign.finished_pairs, campaign.planned_pairs),
        ),
        ("Signal", signal(assessment)),
        ("Saving", saving(assessment)),
    ];
    fields.extend(assessment.time_saving.map(|time| ("Time saved", interval(time))));
    fields.push(("Quality", quality(assessment.quality)));
    fields.push(("Activation", activation(campaign.activation)));
    fields.extend(campaign.gates.as_ref().map(|it| ("Gates", gates(it))));
    fields
}

/// `amount` words a figure, and `unit` follows the estimate.
fn claim(claim: &Claim, amount: impl Fn(f64) -> String, unit: &str, needs: &str) -> String {
    let Some(Interval { estimate, low, high }) = claim.saved_per_task else {
        return format!("{NOT_MEASURED}: needs {LEAST_PAIRS} pairs {needs}; has {}", claim.pairs);
    };
    let range = |low, high| {
        format!("({} to {}, {})", amount(low), amount(high), count(claim.pairs, "pair"))
    };
    match claim.state {
        ClaimState::Measured if high < 0.0 => {
            format!("A loss of {}{unit} a task {}", amount(-estimate), range(-high, -low))
        }
        ClaimState::Measured => {
            format!("Saved {}{unit} a task {}", amount(estimate), range(low, high))
        }
        ClaimState::BlockedByQuality => {
            format!("Not claimed, since quality regressed {}", range(low, high))
        }
        _ => format!("Inconclusive: {}{unit} a task {}", amount(estimate), range(low, high)),
    }
}

fn allowance(it: &AllowanceClaim) -> String {
    let mut text = claim(
        &it.claim,
        |points| format!("{points:.1}"),
        " points",
        "with the agent's own readings",
    );
    text.extend(
        it.minutes_share.map(|it| format!(", or {:.1} minutes' share of the window", it.abs())),
    );
    if it.reported_pairs > 0 {
        text += &format!("; {} read by a companion, not claimed", count(it.reported_pairs, "pair"));
    }
    text
}

pub fn effect_title(effect: &Effect) -> String {
    let tested = effect.candidate.map_or("Pairs without a candidate", |it| it.title());
    format!("Effect on whole tasks: {tested} on {}", effect.harness.title())
}

pub fn effect_fields(effect: &Effect) -> Vec<(&'static str, String)> {
    let mut cost = claim(&effect.api_cost.claim, usd, "", "that were billed by the token");
    if effect.api_cost.claim.saved_per_task.is_some() {
        let dates: Vec<_> = effect.api_cost.price_tables.iter().map(String::as_str).collect();
        cost += &format!(", at the prices of {}", dates.join(" and "));
    }
    let mut fields = vec![
        ("5-hour allowance", allowance(&effect.five_hour)),
        ("Weekly allowance", allowance(&effect.weekly)),
        ("API cost", cost),
        ("Quality", quality(effect.quality)),
    ];
    let pairs = count(effect.quality.pairs, "pair");
    fields.extend(
        effect.verified_pairs.map(|it| ("Activation", format!("verified in {it} of {pairs}"))),
    );
    let left_out = effect.incomparable_pairs;
    fields.extend((left_out > 0).then(|| ("Left out", count(left_out, "incomparable pair"))));
    fields
}

pub const EFFECTS_NOTE: &str =
    "Ranges are 95% intervals. Allowance used on other devices is invisible here.";
