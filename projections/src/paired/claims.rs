//! What paired runs show of whole tasks: allowance, API cost and quality.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::assessment::Quality;
use super::campaign::CampaignView;
use super::gates::Reviews;
use super::pair::Activation;
use super::{Candidate, Pair, Pairs, Run, Variant};
use crate::allowance::{FIVE_HOURS, Scope};
use crate::ids::{Harness, Origin, Provider, SaltedId};
use crate::log::{Fault, Log};
use crate::names::Names;
use crate::period::Period;
use crate::stats::{Interval, Sample, rounded};
use crate::words::words;

pub const LEAST_PAIRS: usize = 3;
/// The deviation, in steps, that rounding four readings causes by itself.
const ROUNDING_DEVIATION: f64 = 0.58;
/// The least deviation of a price difference, as a share of the baseline's price.
const LEAST_PRICE_DEVIATION: f64 = 0.02;

words! {
    /// `measured` includes a loss.
    ClaimState { Measured, Inconclusive, BlockedByQuality, NotMeasured }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Claim {
    pub state: ClaimState,
    pub pairs: usize,
    /// Baseline less optimized, so negative for a loss. Null under three pairs.
    pub saved_per_task: Option<Interval>,
}

impl Claim {
    /// From each pair's difference, whose deviation counts as at least `floor`.
    pub fn of(differences: &[f64], floor: f64, quality: Quality) -> Self {
        let sample = Sample::of(differences).filter(|sample| sample.count >= LEAST_PAIRS);
        let saved = sample.map(|it| it.with_deviation_at_least(floor).interval().rounded());
        let state = match saved {
            None => ClaimState::NotMeasured,
            Some(saved) if saved.holds_zero() => ClaimState::Inconclusive,
            Some(saved) if saved.low > 0.0 && quality.is_regressed() => {
                ClaimState::BlockedByQuality
            }
            Some(_) => ClaimState::Measured,
        };
        Self { state, pairs: differences.len(), saved_per_task: saved }
    }
}

/// In points of one window.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AllowanceClaim {
    #[serde(flatten)]
    pub claim: Claim,
    /// Pairs whose readings only a companion gave. They are not in the claim.
    pub reported_pairs: usize,
    /// A measured saving as a share of the five-hour window. Weekly points are never put as time.
    pub minutes_share: Option<f64>,
}

/// In US dollars, from runs that were billed by the token.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CostClaim {
    #[serde(flatten)]
    pub claim: Claim,
    /// The dates of the prices.
    pub price_tables: BTreeSet<String>,
}

/// One thing tested, with one agent on one machine. These are never added together.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Effect {
    pub machine: Origin,
    pub harness: Harness,
    /// Null for pairs that named none.
    pub candidate: Option<Candidate>,
    pub five_hour: AllowanceClaim,
    pub weekly: AllowanceClaim,
    pub api_cost: CostClaim,
    pub quality: Quality,
    /// The comparable pairs in which the candidate was seen active. Null without a candidate.
    pub verified_pairs: Option<usize>,
    pub incomparable_pairs: usize,
}

impl Effect {
    fn of((machine, harness, candidate): Tested<'_>, pairs: &[&Pair]) -> Self {
        let passes: Vec<_> = pairs.iter().map(|pair| pair.passes()).collect();
        let quality = Quality::of(passes.iter().flatten().copied());
        let passed_twice = pairs.iter().zip(&passes).filter(|(_, it)| **it == Some([true, true]));
        let passed_twice: Vec<_> = passed_twice.map(|(pair, _)| *pair).collect();
        let is_verified = |pair: &&&Pair| {
            let activation = pair.run(Variant::Optimized).map(Run::activation);
            activation == Some(Activation::Verified) && pair.passes().is_some()
        };
        Self {
            machine: machine.clone(),
            harness,
            candidate,
            five_hour: allowance(&passed_twice, Scope::FiveHour, quality),
            weekly: allowance(&passed_twice, Scope::Weekly, quality),
            api_cost: api_cost(&passed_twice, quality),
            quality,
            verified_pairs: candidate.map(|_| pairs.iter().filter(is_verified).count()),
            incomparable_pairs: passes.iter().filter(|passed| passed.is_none()).count(),
        }
    }
}

fn allowance(pairs: &[&Pair], scope: Scope, quality: Quality) -> AllowanceClaim {
    let deltas = pairs.iter().filter_map(|pair| pair.deltas(scope));
    let (claimed, reported): (Vec<_>, Vec<_>) =
        deltas.partition(|deltas| deltas.iter().all(|delta| delta.authoritative));
    let step = claimed.iter().flatten().map(|delta| delta.resolution).fold(0.0, f64::max);
    let saved: Vec<_> =
        claimed.iter().map(|[before, after]| before.points - after.points).collect();
    let claim = Claim::of(&saved, ROUNDING_DEVIATION * step, quality);
    let is_time = scope == Scope::FiveHour && claim.state == ClaimState::Measured;
    let minutes = |saved: Interval| rounded(saved.estimate * f64::from(FIVE_HOURS) / 100.0);
    let minutes_share = claim.saved_per_task.filter(|_| is_time).map(minutes);
    AllowanceClaim { claim, reported_pairs: reported.len(), minutes_share }
}

fn api_cost(pairs: &[&Pair], quality: Quality) -> CostClaim {
    let billed = |run: &Run| {
        let usage = run.finish.as_ref().filter(|finish| finish.billed)?.usage.as_ref()?;
        Some((usage.list_price_micro_usd? as f64 / 1e6, usage.price_table.clone()))
    };
    let bills: Vec<_> = pairs.iter().filter_map(|pair| pair.both(billed)).collect();
    let saved: Vec<_> = bills.iter().map(|[before, after]| before.0 - after.0).collect();
    let baselines: Vec<_> = bills.iter().map(|[before, _]| before.0).collect();
    let floor = Sample::of(&baselines).map_or(0.0, |it| LEAST_PRICE_DEVIATION * it.mean);
    let price_tables = bills.into_iter().flatten().map(|(_, table)| table).collect();
    CostClaim { claim: Claim::of(&saved, floor, quality), price_tables }
}

type Tested<'a> = (&'a Origin, Harness, Option<Candidate>);

/// Which pairs a report is about. `None` is all.
#[derive(Debug, Clone, Default)]
pub struct Query {
    pub period: Period,
    pub harness: Option<Harness>,
    pub provider: Option<Provider>,
    pub project: Option<SaltedId>,
    /// One campaign, or one pair that stands alone.
    pub series: Option<SaltedId>,
}

impl Query {
    /// Whether a pair is finished, and wanted.
    fn admits(&self, pair: &Pair) -> bool {
        let first = &pair.first;
        let ends = pair.both(|run| Some(run.finish.as_ref()?.snapshot.at));
        let provider = first.candidate.and_then(Candidate::provider);
        ends.is_some_and(|[one, other]| self.period.contains(one.max(other)))
            && self.harness.is_none_or(|wanted| pair.runs().all(|run| run.harness() == wanted))
            && self.provider.is_none_or(|wanted| provider == Some(wanted))
            && self.project.as_ref().is_none_or(|wanted| *wanted == first.project)
            && self.series.as_ref().is_none_or(|wanted| wanted == first.run.series())
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PairedResults {
    pub effects: Vec<Effect>,
    /// Each campaign that finished a pair in the period, whole.
    pub campaigns: Vec<CampaignView>,
}

impl Pairs {
    pub fn effects(&self, is_wanted: impl Fn(&Pair) -> bool) -> Vec<Effect> {
        let mut groups = BTreeMap::<Tested<'_>, Vec<&Pair>>::new();
        // A pair across two agents is about a transfer, and is neither agent's evidence.
        let on_one_agent =
            |pair: &Pair| pair.finished().is_some_and(|[a, b]| a.harness() == b.harness());
        for pair in self.iter().filter(|pair| on_one_agent(pair) && is_wanted(pair)) {
            let tested = (&pair.origin, pair.first.run.harness, pair.first.candidate);
            groups.entry(tested).or_default().push(pair);
        }
        groups.into_iter().map(|(tested, pairs)| Effect::of(tested, &pairs)).collect()
    }
}

pub fn results(log: &dyn Log, query: &Query, reviews: &Reviews) -> Result<PairedResults, Fault> {
    let pairs = Pairs::read(log)?;
    if !pairs.iter().any(|pair| query.admits(pair)) {
        return Ok(PairedResults::default());
    }
    let names = Names::read(log)?;
    let campaigns = pairs.campaigns().filter(|it| it.pairs.iter().any(|pair| query.admits(pair)));
    Ok(PairedResults {
        effects: pairs.effects(|pair| query.admits(pair)),
        campaigns: campaigns.map(|campaign| campaign.named_view(&names, reviews)).collect(),
    })
}
