//! A live campaign's results in words.

use projections::live::confirm::Claim;
use projections::live::results::LiveResult;
use projections::live::summary::{ArmSummary, Spread};

use super::format::{compact, count};

/// `+1.2%`, or `-` without a comparison.
pub fn change(percent: Option<f64>) -> String {
    percent.map_or("-".to_owned(), |percent| format!("{percent:+.1}%"))
}

pub fn whole(value: f64) -> String {
    compact(value.round() as i64)
}

pub fn claim_text(claim: &Claim) -> String {
    let Claim { arm, comparator, measure, outcome, .. } = claim;
    let ratio = |millionths: u64| format!("{:.3}", millionths as f64 / 1e6);
    let margin = ratio(claim.margin_millionths);
    let mut text =
        format!("That {arm} has under {margin} times the {measure} of {comparator}: {outcome}.");
    if let Some(it) = claim.ratio_millionths {
        let [estimate, lower, upper] = [it.estimate, it.lower, it.upper].map(ratio);
        let pairs = count(claim.pairs, "pair");
        text += &format!(" The ratio is {estimate} (95%: {lower} to {upper}), from {pairs}.");
    }
    for other in &claim.other_attempts {
        let outcome = other.outcome.map_or("never audited".to_owned(), |it| it.to_string());
        text += &format!(" Another attempt, {}: {outcome}.", other.campaign);
    }
    text
}

pub fn title(result: &LiveResult) -> String {
    format!("Live benchmark {}: {}, {}", result.campaign, result.harness.title(), result.model)
}

/// A campaign in a few lines, for `savings`, `benchmark-matrix` and bundles.
pub fn fields(result: &LiveResult) -> Vec<(&str, String)> {
    let audit = if result.audit_passed { "passed" } else { "FAILED" };
    let mut fields =
        vec![("Basis", format!("billed tokens of a {}, in no total; audit {audit}", result.stage))];
    for ArmSummary { label, overall, .. } in &result.arms {
        let mut text = format!("{} of {} passed", overall.passes, overall.attempts);
        if let Some(Spread { mean, sd, .. }) = overall.difference.map(|it| it.total) {
            let direction = if mean > 0.0 { "MORE" } else { "fewer" };
            let (percent, pairs) = (change(overall.percent), count(overall.pair_count, "pair"));
            let sd = sd.map(|sd| format!(", SD {}", whole(sd))).unwrap_or_default();
            text += &format!(
                "; {} {direction} tokens a run ({percent}{sd}, {pairs})",
                whole(mean.abs())
            );
        }
        fields.push((label.name.as_str(), text));
    }
    fields.extend(result.claim.iter().map(|claim| ("Claim", claim_text(claim))));
    fields
}
