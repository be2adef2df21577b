//! What an audited campaign would have cost under a rate card.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use projections::ids::Harness;
use projections::live::cost::{RateCard, Unpriced};
use projections::live::{ArmName, CONTROL, LiveId, Run, pairs, sum};
use projections::prices::Money;
use projections::usage::Tokens;
use schemars::JsonSchema;
use serde::Serialize;

use super::audit;
use super::files::read_settings;
use super::tasks::Shop;
use crate::agents::agent;
use crate::error::{Error, Result};
use crate::host::Host;
use crate::sys::documents::write_json;

const CAVEAT: &str = "This is an estimate. It is not a charge to your account or a share of your \
                      allowance, and it ignores credits, discounts and the proxy's own compute.";

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Scenario {
    pub campaign: LiveId,
    pub file: PathBuf,
    pub synthetic: bool,
    pub estimate: &'static str,
    /// With only the models that were used.
    pub rate_card: RateCard,
    pub arms: Vec<ArmCost>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ArmCost {
    pub arm: ArmName,
    pub runs: usize,
    /// The audit's totals.
    pub tokens: Tokens,
    /// In the card's currency.
    pub cost: f64,
    /// The change from the control: above zero is a loss. Null where there is no comparison.
    pub percent: Option<f64>,
}

/// A bundled card or a file, cut down to the models of `runs` and able to price them all.
pub(super) fn card_for(
    host: &Host,
    name: &str,
    harness: Harness,
    runs: &[Run],
) -> Result<RateCard> {
    let vendor = agent(harness).vendor();
    let bundled = RateCard::bundled(vendor, host.now().date_naive());
    let names: Vec<_> = bundled.iter().map(|card| card.name.clone()).collect();
    let card: RateCard = match bundled.into_iter().find(|card| card.name == name) {
        Some(card) => card,
        None if host.cwd.join(name).exists() => read_settings(&host.cwd.join(name), "rate card")?,
        None => {
            return Err(Error::usage(
                "unknown-rate-card",
                format!("There is no rate card `{name}`."),
            )
            .hint(format!("Give a file, or one of {}.", names.join(", "))));
        }
    };
    if card.provider != vendor {
        return Err(unfit(format!(
            "it is for {}, and the campaign ran on {vendor}",
            card.provider
        )));
    }
    let used: BTreeSet<_> =
        runs.iter().flat_map(|run| run.usage.iter().flatten()).map(|it| it.0.as_str()).collect();
    let card = card.only(|model| used.contains(model));
    total(&card, runs).map_err(unfit)?;
    Ok(card)
}

pub(super) fn unfit(cause: impl std::fmt::Display) -> Error {
    Error::usage("rate-card-unfit", format!("The rate card does not fit: {cause}."))
        .hint("Give --rate-card a file with that model's price for each class.")
}

fn total<'a>(card: &RateCard, runs: impl IntoIterator<Item = &'a Run>) -> Result<f64, Unpriced> {
    let mut total = Money::default();
    for usage in runs.into_iter().filter_map(|run| run.usage.as_ref()) {
        total += card.price(usage)?;
    }
    Ok(total.usd())
}

pub fn scenario(shop: &Shop<'_>, dir: &Path, card: &str) -> Result<Scenario> {
    let store = audit::open(shop, dir, false)?;
    let audit = audit::require_pass(shop, &store)?;
    let runs = audit.plain_runs();
    let card = card_for(shop.host, card, audit.harness, &runs)?;
    let price = |name: &ArmName| {
        let own = || runs.iter().filter(|run| run.slot.arm == *name);
        let cost = total(&card, own())?;
        let base = total(&card, pairs(&runs, &CONTROL.into(), name).into_iter().map(|it| it.0))?;
        let is_compared = audit.balanced && name.as_str() != CONTROL && base > 0.0;
        Ok(ArmCost {
            arm: name.clone(),
            runs: own().count(),
            tokens: sum(own().flat_map(|run| run.usage.iter().flatten()).map(|it| it.1)),
            cost,
            percent: is_compared.then(|| 100.0 * (cost / base - 1.0)),
        })
    };
    let arms = audit.arms.iter().map(|arm| price(&arm.label.name)).collect::<Result<_, Unpriced>>();
    let scenario = Scenario {
        arms: arms.map_err(unfit)?,
        campaign: audit.campaign,
        file: store.dir.join("cost-scenario.json"),
        synthetic: audit.synthetic,
        estimate: CAVEAT,
        rate_card: card,
    };
    write_json(&scenario.file, &scenario)?;
    Ok(scenario)
}
