//! What a run's requests add up to.

use crate::ids::{ModelId, SessionId, Timestamp};
use crate::prices::{Money, Prices};
use crate::usage::{Buckets, Slice, Tokens};

use super::SessionUse;

const MICRO_USD: u128 = 10u128.pow(12);

/// One request that an agent logged during a run.
#[derive(Debug, Clone)]
pub struct Spent {
    pub session: SessionId,
    at: Timestamp,
    model: Option<ModelId>,
    tokens: Tokens,
    price: Option<Money>,
    /// What one uncached input token of its model usually costs.
    unit: Option<Money>,
}

impl Spent {
    pub fn of(slice: Slice<'_>, prices: &Prices) -> Self {
        let setting = &slice.context.setting;
        let day = slice.at.date_naive();
        let rate = setting.model.as_ref().and_then(|model| prices.rate(model.as_str(), day));
        let one_token = Tokens { input: 1, ..Tokens::default() };
        Self {
            session: setting.session.clone(),
            at: slice.at,
            model: setting.model.clone(),
            tokens: slice.tally.tokens,
            price: slice.price(prices),
            unit: rate.and_then(|rate| rate.cost(one_token, 1, Default::default(), false)),
        }
    }
}

/// The weights for a model without a price. As with real ones, breaking the cache is no saving.
pub fn weighted(tokens: Tokens) -> f64 {
    let classes = [
        (tokens.input, 1.0),
        (tokens.cache_write_5m, 1.25),
        (tokens.cache_write_1h, 2.0),
        (tokens.cache_read, 0.1),
        (tokens.output, 5.0),
    ];
    classes.into_iter().map(|(count, weight)| count as f64 * weight).sum()
}

/// Sums the requests of one session. `None` without any.
pub fn session_use(mut requests: Vec<Spent>, resumed: bool, prices: &Prices) -> Option<SessionUse> {
    requests.sort_by_key(|request| request.at);
    let (first, last) = (requests.first()?, requests.last()?);
    let unit = first.unit.filter(|unit| unit.0 > 0);
    let cost = |request: &Spent| match request.price.zip(unit) {
        Some((price, unit)) => price.0 as f64 / unit.0 as f64,
        None => weighted(request.tokens),
    };
    let mut tokens = Buckets::default();
    requests.iter().for_each(|request| tokens += request.tokens.into());
    let price = requests.iter().try_fold(0u128, |sum, it| sum.checked_add(it.price?.0));
    Some(SessionUse {
        session: first.session.clone(),
        resumed,
        requests: requests.len() as u64,
        tokens,
        first_model: first.model.clone(),
        last_model: last.model.clone(),
        first_at: first.at,
        last_at: last.at,
        local_cost: requests.iter().map(cost).sum::<f64>().round() as u64,
        list_price_micro_usd: price.and_then(|price| (price / MICRO_USD).try_into().ok()),
        price_table: prices.table().version.clone(),
    })
}
