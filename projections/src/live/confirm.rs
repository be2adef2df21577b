//! How many pairs a confirmation needs, and what they then show.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::cost::{RateCard, Unpriced};
use super::draws::Draws;
use super::summary::Spread;
use super::{ArmName, LiveId, Run, TaskName, Verdict, pairs};
use crate::ids::Digest;

pub const FEWEST_PAIRS: u32 = 12;
pub const MOST_PAIRS: u32 = 200;
const RESAMPLES: usize = 10_000;
/// The normal quantiles of a two-sided 5% test and of 80% power, added.
const Z: f64 = 1.959_964 + 0.841_621;
const MILLION: f64 = 1e6;

/// The one figure that a claim is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[derive(Serialize, Deserialize, JsonSchema, Display, EnumString, IntoStaticStr, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum PrimaryMeasure {
    /// By the protocol's rate card.
    Cost,
    TotalTokens,
    /// Uncached input and cache writes.
    NewInput,
}

/// The analysis, as it is fixed before the first run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Analysis {
    pub arm: ArmName,
    pub comparator: ArmName,
    pub measure: PrimaryMeasure,
    /// Present when the measure is cost.
    pub rate_card: Option<RateCard>,
    /// The ratio that the upper bound must stay below.
    pub margin: f64,
    pub seed: u32,
}

/// The comparator's and the arm's figure in each pair, by task family.
pub type Families = BTreeMap<TaskName, Vec<(f64, f64)>>;

impl Analysis {
    fn figure(&self, run: &Run) -> Result<f64, Unpriced> {
        let tokens = run.tokens().unwrap_or_default();
        Ok(match (self.measure, self.rate_card.as_ref().zip(run.usage.as_ref())) {
            (PrimaryMeasure::Cost, Some((card, usage))) => card.price(usage)?.usd(),
            (PrimaryMeasure::Cost, None) => 0.0,
            (PrimaryMeasure::TotalTokens, _) => tokens.total() as f64,
            (PrimaryMeasure::NewInput, _) => tokens.new_input() as f64,
        })
    }

    /// Adds the pairs of one campaign.
    pub fn collect(&self, runs: &[Run], into: &mut Families) -> Result<(), Unpriced> {
        for (base, run) in pairs(runs, &self.comparator, &self.arm) {
            let pair = (self.figure(base)?, self.figure(run)?);
            into.entry(run.slot.task.clone()).or_default().push(pair);
        }
        Ok(())
    }

    pub fn judge(&self, protocol: Digest, runs: &[Run], audit_passed: bool) -> Claim {
        let mut families = Families::new();
        let priced = self.collect(runs, &mut families).is_ok();
        let interval = Interval::of(&families, self.seed).filter(|_| priced);
        let failures = |arm: &ArmName| {
            runs.iter().filter(|run| run.slot.arm == *arm && run.verdict == Verdict::Fail).count()
        };
        let measured = runs.iter().all(|run| matches!(run.verdict, Verdict::Pass | Verdict::Fail));
        let outcome = match interval {
            _ if measured && failures(&self.arm) > failures(&self.comparator) => Conclusion::Worse,
            Some(it) if audit_passed && it.upper < millionths(self.margin) => Conclusion::Confirmed,
            Some(it) if audit_passed && it.lower > millionths(1.0) => Conclusion::Worse,
            Some(_) if audit_passed => Conclusion::Inconclusive,
            _ => Conclusion::Invalid,
        };
        Claim {
            protocol,
            arm: self.arm.clone(),
            comparator: self.comparator.clone(),
            measure: self.measure,
            margin_millionths: millionths(self.margin),
            pairs: families.values().map(Vec::len).sum::<usize>() as u32,
            ratio_millionths: interval,
            outcome,
            other_attempts: Vec::new(),
        }
    }
}

fn millionths(ratio: f64) -> u64 {
    (ratio * MILLION).round() as u64
}

/// The spread of the pairs' log ratios. It needs two pairs with figures above zero.
pub fn log_ratios(families: &Families) -> Option<Spread> {
    let spread = Spread::of(families.values().flatten().map(|(base, arm)| (arm / base).ln()))?;
    spread.sd?.is_finite().then_some(spread)
}

/// The pairs that give 80% power at a two-sided 5%, if the true log ratio is `expected`. `None` if
/// that does not lie below the margin, where no number would do.
pub fn pairs_needed(sd: f64, expected: f64, margin: f64) -> Option<u32> {
    let distance = margin.ln() - expected;
    (distance > 0.0).then(|| ((Z * sd / distance).powi(2).ceil() as u32).max(FEWEST_PAIRS))
}

/// The arm's total over the comparator's, with its 95% bounds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "RatioInterval")]
pub struct Interval {
    pub estimate: u64,
    pub lower: u64,
    pub upper: u64,
}

impl Interval {
    /// A percentile bootstrap that draws whole pairs, within each family.
    fn of(families: &Families, seed: u32) -> Option<Self> {
        fn ratio(pairs: impl IntoIterator<Item = (f64, f64)>) -> f64 {
            let add = |sum: (f64, f64), pair: (f64, f64)| (sum.0 + pair.0, sum.1 + pair.1);
            let (base, arm) = pairs.into_iter().fold((0.0, 0.0), add);
            arm / base
        }
        let estimate = ratio(families.values().flatten().copied());
        let mut draws = Draws::new("bootstrap", seed);
        let mut resample = |_| {
            let urns = families.values().flat_map(|pairs| std::iter::repeat_n(pairs, pairs.len()));
            ratio(urns.map(|pairs| draws.pick(pairs)))
        };
        let mut ratios: Vec<_> = (0..RESAMPLES).map(&mut resample).collect();
        ratios.sort_by(f64::total_cmp);
        let tail = RESAMPLES / 40;
        ratios.iter().all(|ratio| ratio.is_finite()).then(|| Self {
            estimate: millionths(estimate),
            lower: millionths(ratios[tail]),
            upper: millionths(ratios[RESAMPLES - 1 - tail]),
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Conclusion {
    Confirmed,
    Inconclusive,
    /// It costs more, or fails more tasks.
    Worse,
    Invalid,
}

/// What a confirmation showed. Ratios are in millionths, since events hold no floats.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "LiveClaim")]
pub struct Claim {
    pub protocol: Digest,
    pub arm: ArmName,
    pub comparator: ArmName,
    pub measure: PrimaryMeasure,
    pub margin_millionths: u64,
    pub pairs: u32,
    pub ratio_millionths: Option<Interval>,
    pub outcome: Conclusion,
    /// Other campaigns that set out to confirm the same claim.
    pub other_attempts: Vec<OtherAttempt>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct OtherAttempt {
    pub campaign: LiveId,
    /// Null if it was never audited.
    pub outcome: Option<Conclusion>,
}
