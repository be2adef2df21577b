//! Tokens become money only through a rate card.

use chrono::NaiveDate;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ByModel;
use crate::ids::ModelId;
use crate::prices::{Money, Prices, Rate};
use crate::usage::{Tier, Tokens};

/// The card that is made from the shipped list prices.
pub const LIST_PRICES: &str = "list-prices";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[serde(rename_all = "lowercase")]
pub enum Vendor {
    Anthropic,
    #[strum(to_string = "OpenAI")]
    OpenAi,
}

crate::any_case!(Vendor);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RateCard {
    pub name: String,
    pub provider: Vendor,
    pub currency: String,
    /// Where the prices are published.
    pub source: String,
    #[serde(deserialize_with = "crate::period::optional_date")]
    #[schemars(with = "Option<NaiveDate>")]
    pub checked: Option<NaiveDate>,
    pub assumptions: Vec<String>,
    /// Prices for a million tokens of each class.
    pub models: Vec<Rate>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Unpriced {
    #[error("it has no prices for the model {0}")]
    Model(ModelId),
    #[error("it has no {1} price for {0}, and the campaign used that class")]
    Class(ModelId, &'static str),
}

impl RateCard {
    /// The cards that ship, with the list prices of `day` as `provider`'s.
    pub fn bundled(provider: Vendor, day: NaiveDate) -> Vec<Self> {
        let prices = Prices::listed();
        let table = prices.table();
        let in_force = table.prices.iter().filter(|it| prices.rate(&it.model, day) == Some(it));
        let listed = Self {
            name: LIST_PRICES.to_owned(),
            provider,
            currency: "USD".to_owned(),
            source: "the price table of token-harness".to_owned(),
            checked: table.version.parse().ok(),
            assumptions: vec!["Standard speed, and no long-context or regional rates.".to_owned()],
            models: in_force.cloned().collect(),
        };
        let enterprise = toml::from_str(include_str!("../../data/codex-enterprise.toml"));
        vec![listed, enterprise.expect("the shipped rate card parses")]
    }

    /// The card without the models that `is_used` rejects.
    pub fn only(mut self, is_used: impl Fn(&str) -> bool) -> Self {
        self.models.retain(|rate| rate.names().any(|name| is_used(name)));
        self
    }

    pub fn price(&self, usage: &ByModel) -> Result<Money, Unpriced> {
        let mut total = Money::default();
        for (model, tokens) in usage {
            total += self.price_of(model, Tokens { web_searches: 0, ..*tokens })?;
        }
        Ok(total)
    }

    fn price_of(&self, model: &ModelId, tokens: Tokens) -> Result<Money, Unpriced> {
        let is_its = |rate: &&Rate| rate.names().any(|name| name == model.as_str());
        let rate = self.models.iter().find(is_its);
        let mut rate = rate.ok_or_else(|| Unpriced::Model(model.clone()))?.clone();
        // OpenAI's written tokens are a part of the input that was not cached.
        if self.provider == Vendor::OpenAi {
            rate.cache_write = rate.cache_write.or(rate.input);
        }
        let classes = [
            ("input", tokens.input, rate.input),
            ("cache_read", tokens.cache_read, rate.cache_read),
            ("cache_write", tokens.cache_write_5m, rate.cache_write),
            ("cache_write_1h", tokens.cache_write_1h, rate.cache_write_1h),
            ("output", tokens.output, rate.output),
        ];
        rate.cost(tokens, 0, Tier::Standard, false).ok_or_else(|| {
            let lacking = classes.iter().find(|(_, used, price)| *used > 0 && price.is_none());
            Unpriced::Class(model.clone(), lacking.map_or("", |class| class.0))
        })
    }
}
