//! List prices: a dated table, the user's overrides, and the cost of a request in integers.

use std::ops::AddAssign;
use std::sync::LazyLock;

use chrono::NaiveDate;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::tokens::{Tier, Tokens};

const WEB_SEARCH: Money = Money(10u128.pow(16));
/// Keeps every product of a count, a rate and the multipliers inside 128 bits.
const LARGEST_AMOUNT: f64 = 100_000.0;

/// An amount in 10⁻¹⁸ US dollars, so that no request is ever rounded.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Money(pub u128);

impl Money {
    /// For display: rounded to a billionth of a dollar.
    pub fn usd(self) -> f64 {
        (self.0.saturating_add(500_000_000) / 1_000_000_000) as f64 / 1e9
    }
}

impl AddAssign for Money {
    fn add_assign(&mut self, other: Self) {
        self.0 = self.0.saturating_add(other.0);
    }
}

/// Dollars per million tokens, or a multiplier.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
pub struct Amount(f64);

impl TryFrom<f64> for Amount {
    type Error = &'static str;

    fn try_from(amount: f64) -> Result<Self, Self::Error> {
        (0.0..=LARGEST_AMOUNT)
            .contains(&amount)
            .then_some(Self(amount))
            .ok_or("expected 0 to 100000")
    }
}

impl Amount {
    fn scaled(self, by: f64) -> u128 {
        u128::from((self.0 * by).round() as u64)
    }
}

/// The rates for every token of a request whose prompt exceeds `above` tokens.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct LongContext {
    pub above: u32,
    pub input: Amount,
    pub output: Amount,
    #[serde(alias = "cache_read")]
    pub cache_read: Option<Amount>,
    #[serde(alias = "cache_write")]
    pub cache_write: Option<Amount>,
    #[serde(alias = "cache_write_1h")]
    pub cache_write_1h: Option<Amount>,
}

/// One model's prices from one day on. A class without a rate has an unknown price.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Rate {
    pub model: String,
    #[serde(default)]
    pub aliases: Vec<String>,
    /// The first UTC day that it applies to; null for all time.
    #[serde(default, deserialize_with = "crate::period::optional_date")]
    #[schemars(with = "Option<NaiveDate>")]
    pub from: Option<NaiveDate>,
    pub input: Option<Amount>,
    pub output: Option<Amount>,
    #[serde(alias = "cache_read")]
    pub cache_read: Option<Amount>,
    #[serde(alias = "cache_write")]
    pub cache_write: Option<Amount>,
    #[serde(alias = "cache_write_1h")]
    pub cache_write_1h: Option<Amount>,
    #[serde(alias = "long_context")]
    pub long_context: Option<LongContext>,
    /// The multiplier of fast mode or the priority tier.
    pub fast: Option<Amount>,
    pub flex: Option<Amount>,
    #[serde(alias = "us_only")]
    pub us_only: Option<Amount>,
    /// Whether the user set it.
    #[serde(default)]
    pub overridden: bool,
}

impl Rate {
    /// The cost of `tokens` in requests whose whole prompt was `prompt` tokens.
    pub fn cost(&self, tokens: Tokens, prompt: u64, tier: Tier, us_only: bool) -> Option<Money> {
        let rates = match self.long_context.filter(|long| prompt > u64::from(long.above)) {
            Some(it) => {
                [Some(it.input), it.cache_read, it.cache_write, it.cache_write_1h, Some(it.output)]
            }
            None => {
                [self.input, self.cache_read, self.cache_write, self.cache_write_1h, self.output]
            }
        };
        let counts = [
            tokens.input,
            tokens.cache_read,
            tokens.cache_write_5m,
            tokens.cache_write_1h,
            tokens.output,
        ];
        let used = counts.into_iter().zip(rates).filter(|(count, _)| *count > 0);
        let base: u128 = used
            .map(|(count, rate)| Some(u128::from(count) * rate?.scaled(1e6)))
            .sum::<Option<_>>()?;
        let speed = match tier {
            Tier::Standard => Amount(1.0),
            Tier::Fast => self.fast?,
            Tier::Flex => self.flex?,
        };
        let region = self.us_only.filter(|_| us_only).unwrap_or(Amount(1.0));
        let mut cost = Money(base.saturating_mul(speed.scaled(1e3) * region.scaled(1e3)));
        cost += Money(WEB_SEARCH.0 * u128::from(tokens.web_searches));
        Some(cost)
    }

    /// The user's rate, with what it leaves out taken from the listed one.
    fn over(self, listed: Option<&Self>) -> Self {
        let Some(listed) = listed else { return Self { overridden: true, ..self } };
        Self {
            input: self.input.or(listed.input),
            output: self.output.or(listed.output),
            cache_read: self.cache_read.or(listed.cache_read),
            cache_write: self.cache_write.or(listed.cache_write),
            cache_write_1h: self.cache_write_1h.or(listed.cache_write_1h),
            long_context: self.long_context.or(listed.long_context),
            fast: self.fast.or(listed.fast),
            flex: self.flex.or(listed.flex),
            us_only: self.us_only.or(listed.us_only),
            aliases: self.aliases.into_iter().chain(listed.names().cloned()).collect(),
            overridden: true,
            ..self
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        [&self.model].into_iter().chain(&self.aliases)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PriceTable {
    /// The date of the listed prices.
    pub version: String,
    pub prices: Vec<Rate>,
}

/// A [`PriceTable`], ready for look-ups.
#[derive(Debug, Clone)]
pub struct Prices {
    table: PriceTable,
    /// For each lower-case name, its rates with the one to prefer first.
    by_name: FxHashMap<String, Vec<usize>>,
}

static LISTED: LazyLock<PriceTable> = LazyLock::new(|| {
    toml::from_str(include_str!("../data/prices.toml")).expect("the shipped price table parses")
});

impl From<PriceTable> for Prices {
    fn from(table: PriceTable) -> Self {
        let mut by_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (index, rate) in table.prices.iter().enumerate() {
            rate.names().for_each(|name| {
                by_name.entry(name.trim().to_lowercase()).or_default().push(index)
            });
        }
        for indexes in by_name.values_mut() {
            indexes.sort_by_key(|&at| {
                std::cmp::Reverse((table.prices[at].overridden, table.prices[at].from, at))
            });
        }
        Self { table, by_name }
    }
}

impl Prices {
    pub fn listed() -> Self {
        LISTED.clone().into()
    }

    pub fn with_overrides(overrides: &[Rate]) -> Self {
        let listed = Self::listed();
        if overrides.is_empty() {
            return listed;
        }
        let mut table = listed.table.clone();
        table.prices.extend(overrides.iter().map(|rate| {
            rate.clone().over(listed.rate(rate.model.trim(), rate.from.unwrap_or(NaiveDate::MAX)))
        }));
        table.into()
    }

    pub fn table(&self) -> &PriceTable {
        &self.table
    }

    /// The rate of a model on a UTC day. Only its exact name or a listed alias matches.
    pub fn rate(&self, model: &str, day: NaiveDate) -> Option<&Rate> {
        let indexes =
            self.by_name.get(model).or_else(|| self.by_name.get(&model.to_lowercase()))?;
        indexes.iter().map(|&index| &self.table.prices[index]).find(|rate| rate.from <= Some(day))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DAY: NaiveDate = NaiveDate::from_ymd_opt(2027, 1, 2).unwrap();

    fn tokens([input, cache_read, cache_write_5m, cache_write_1h, output]: [u64; 5]) -> Tokens {
        Tokens { input, cache_read, cache_write_5m, cache_write_1h, output, web_searches: 0 }
    }

    fn usd(prices: &Prices, model: &str, tokens: Tokens, tier: Tier, us_only: bool) -> Option<f64> {
        prices.rate(model, DAY)?.cost(tokens, tokens.prompt(), tier, us_only).map(Money::usd)
    }

    #[test]
    fn requests_cost_what_the_vendors_list() {
        use Tier::*;
        let prices = Prices::listed();
        for (model, counts, tier, us_only, expected) in [
            ("claude-opus-4-8", [0, 0, 60_000, 40_000, 0], Standard, false, Some(0.775)),
            ("claude-opus-4-8", [100, 32_000, 0, 500, 1000], Fast, false, Some(0.093)),
            ("claude-opus-4-8", [100, 32_500, 0, 0, 1000], Standard, true, Some(0.045925)),
            ("claude-opus-5-6", [1529, 210_200, 191_210, 0, 1801], Standard, false, Some(1.040226)),
            ("claude-haiku-5-5", [0, 100_000, 0, 0, 0], Standard, false, Some(0.001)),
            ("claude-haiku-5-5", [1, 100_000, 0, 0, 0], Standard, false, Some(0.0050005)),
            ("gpt-5.6-terra", [30_000, 40_000, 30_000, 0, 10_000], Standard, false, Some(0.263)),
            ("gpt-5.5", [300_000, 0, 0, 0, 10_000], Standard, false, Some(3.45)),
            ("gpt-5.5", [272_000, 0, 0, 0, 0], Standard, false, Some(1.36)),
            ("gpt-5.5", [100_000, 0, 0, 0, 0], Fast, false, Some(1.25)),
            ("gpt-5.5", [100_000, 0, 0, 0, 0], Flex, false, Some(0.25)),
            ("claude-opus-4-8-mini", [1, 0, 0, 0, 0], Standard, false, None),
            ("claude-sonnet-4-6", [1, 0, 0, 0, 0], Fast, false, None),
        ] {
            assert_eq!(
                usd(&prices, model, tokens(counts), tier, us_only),
                expected,
                "{model} {counts:?}"
            );
        }
        let searches = Tokens { web_searches: 2, ..Tokens::default() };
        assert_eq!(usd(&prices, "claude-opus-5-6", searches, Standard, false), Some(0.02));
    }

    #[test]
    fn an_override_applies_from_its_day_and_inherits_the_rest() {
        let rate = |from: &str| {
            toml::from_str(&format!("model = 'GPT-5.5'\ninput = 1\nfrom = {from}")).unwrap()
        };
        let counts = tokens([100_000, 0, 0, 0, 10_000]);
        for (from, expected) in [("2027-01-02", 0.4), ("'2027/1/2'", 0.4), ("2027-01-03", 0.8)] {
            let prices = Prices::with_overrides(&[rate(from)]);
            assert_eq!(
                usd(&prices, "gpt-5.5-2026-04-23", counts, Tier::Standard, false),
                Some(expected)
            );
        }
    }
}
