//! Each experimental tool's card: its review, and how its campaigns stand.

use projections::ids::Harness;
use projections::paired::Candidate;
use projections::paired::campaign::CampaignView;
use projections::paired::gates::{Gates, REVIEWS, Review};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Bench, usual_harness};
use crate::candidates::{look_for, record};
use crate::error::Result;
use crate::host::Host;
use crate::ledger::Ledger;
use crate::sys::parallel::in_parallel;

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Cards {
    pub reviewed_on: chrono::NaiveDate,
    /// The agent that was asked about.
    pub harness: Option<Harness>,
    pub candidates: Vec<Card>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Card {
    pub candidate: Candidate,
    pub title: &'static str,
    pub purpose: &'static str,
    pub licence: &'static str,
    /// Null if it has not been looked for.
    pub installed: Option<bool>,
    pub version: Option<String>,
    /// For the user to run. We never do.
    pub install: &'static str,
    pub activate: Vec<String>,
    pub deactivate: String,
    /// By its newest campaign, so that they are the same as on that campaign's screen.
    pub gates: Gates,
    pub campaign: Option<CampaignView>,
}

/// Looks for each candidate, and records what changed. With `only`, the cards are for that agent.
pub fn cards(host: &Host, only: Option<Harness>) -> Result<Cards> {
    let found = in_parallel(&REVIEWS.candidates, |review| look_for(host, review.candidate));
    let ledger = Ledger::open(host)?;
    found.iter().try_for_each(|observed| record(&ledger, observed))?;
    last_cards(host, only)
}

/// The cards from the ledger alone.
pub fn last_cards(host: &Host, only: Option<Harness>) -> Result<Cards> {
    let bench = Bench::read(host)?;
    let usual = usual_harness(host, only);
    let card = |review: &'static Review| {
        let candidate = review.candidate;
        let own = bench.pairs.campaigns().filter(|campaign| {
            let binding = &campaign.binding;
            campaign.has_begun()
                && binding.candidate == candidate
                && only.is_none_or(|it| it == binding.harness)
        });
        let campaign = own.last().map(|campaign| campaign.named_view(&bench.names, &REVIEWS));
        let observed = bench.pairs.observed(candidate, &bench.origin);
        let harness = campaign.as_ref().map_or(usual, |campaign| campaign.harness);
        let gates = campaign.as_ref().and_then(|campaign| campaign.gates.clone());
        Card {
            candidate,
            title: candidate.title(),
            purpose: &review.purpose,
            licence: &review.licence,
            installed: observed.map(|it| it.installed),
            version: observed.and_then(|it| Some(it.version.as_ref()?.to_string())),
            install: &review.install,
            activate: review.activation(harness),
            deactivate: review.deactivation(harness),
            gates: gates.unwrap_or_else(|| review.gates(observed, None)),
            campaign,
        }
    };
    Ok(Cards {
        reviewed_on: REVIEWS.as_of,
        harness: only,
        candidates: REVIEWS.candidates.iter().map(card).collect(),
    })
}

/// Every campaign, by candidate, then agent, then age: an order that favours none. It writes nothing.
pub fn compare(host: &Host, only: Option<Harness>) -> Result<Vec<CampaignView>> {
    let mut campaigns = Bench::read(host)?.campaigns(only);
    campaigns.sort_by_key(|campaign| (campaign.candidate, campaign.harness));
    Ok(campaigns)
}
