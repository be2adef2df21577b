//! The events and rules behind a report's figures.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;

use crate::event::Header;
use crate::ids::{Origin, Seq};
use crate::log::{Fault, Log};
use crate::savings::{self, Exclusion};
use crate::store::Source;
use crate::usage::Usage;
use crate::usage::history::Query;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Explanation {
    pub rules: Vec<Rule>,
    pub figures: Vec<Figure>,
}

#[derive(Debug, Clone, Copy, Serialize, JsonSchema)]
pub struct Rule {
    /// The field of the report that it yields.
    pub figure: &'static str,
    pub rule: &'static str,
}

/// One row of a report, and the events that make it up.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Figure {
    pub key: String,
    pub events: Vec<Share>,
}

/// What one event contributes to a figure.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Share {
    pub origin: Origin,
    pub seq: Seq,
    pub records: u64,
    /// All tokens for usage; the amount saved for credited operations; the claim for excluded ones.
    pub amount: i64,
}

/// Adds a record to the shares of one figure. An event's records arrive together.
fn add(shares: &mut Vec<Share>, header: &Header, amount: i64) {
    match shares.last_mut().filter(|last| last.seq == header.seq && last.origin == header.origin) {
        Some(last) => {
            (last.records, last.amount) = (last.records + 1, last.amount.wrapping_add(amount))
        }
        None => shares.push(Share {
            origin: header.origin.clone(),
            seq: header.seq,
            records: 1,
            amount,
        }),
    }
}

fn explanation(
    rules: &[(&'static str, &'static str)],
    figures: BTreeMap<String, Vec<Share>>,
) -> Explanation {
    Explanation {
        rules: rules.iter().map(|&(figure, rule)| Rule { figure, rule }).collect(),
        figures: figures.into_iter().map(|(key, events)| Figure { key, events }).collect(),
    }
}

const HISTORY_RULES: [(&str, &str); 4] = [
    (
        "requests",
        "Each request id counts once, over all files and machines. A running total counts when it moves, unless the thread inherited it or a request record covers it.",
    ),
    (
        "tokens",
        "Of the records of one request, the largest counts; then the original over a fork's copy; then the earliest.",
    ),
    (
        "listPriceUsd",
        "Each request's tokens times its model's rates on that UTC day, by prompt size, speed and region.",
    ),
    (
        "unattributed",
        "What the client's own totals grew by, less the requests of the sessions that share them; never below zero.",
    ),
];

pub fn history(log: &dyn Log, usage: &Usage<'_>, query: &Query) -> Result<Explanation, Fault> {
    let mut rows: FxHashMap<_, Vec<Share>> = FxHashMap::default();
    usage.trace(log, &query.filter, |record| {
        add(
            rows.entry(query.key(&record.slice)).or_default(),
            record.header,
            record.slice.tally.tokens.total() as i64,
        );
    })?;
    let (names, mut figures) = (query.names(log)?, BTreeMap::<_, Vec<Share>>::new());
    for (key, shares) in rows {
        let figure = figures.entry(query.spell(&key, &names)).or_default();
        figure.extend(shares);
        figure.sort_by(|a, b| (&a.origin, a.seq).cmp(&(&b.origin, b.seq)));
    }
    Ok(explanation(&HISTORY_RULES, figures))
}

const SAVINGS_RULES: [(&str, &str); 4] = [
    (
        "saved",
        "Before less after, summed over the operations that are not excluded. Growth counts against it.",
    ),
    (
        "excluded",
        "Operations whose output was over the agent's limit, whose baseline was a whole file, or whose replacement the agent is not known to have used.",
    ),
    ("claimed", "The optimizer's own figure for each operation, summed over all of them."),
    ("percentOfNewInput", "Saved, over the uncached input and cache writes of the same period."),
];

pub fn savings(
    source: &dyn Source,
    usage: &Usage<'_>,
    query: &savings::Query,
) -> Result<Explanation, Fault> {
    let mut figures: BTreeMap<_, Vec<Share>> = BTreeMap::new();
    savings::trace(source, usage, query, |it| {
        add(
            figures.entry((it.provider, it.exclusion)).or_default(),
            it.header,
            it.exclusion.map_or(it.saved(), |_| it.row.claimed),
        );
    })?;
    let key = |provider, exclusion: Option<Exclusion>| {
        format!("{provider} {}", exclusion.map_or("saved", Into::into))
    };
    let figures = figures
        .into_iter()
        .map(|((provider, exclusion), shares)| (key(provider, exclusion), shares));
    Ok(explanation(&SAVINGS_RULES, figures.collect()))
}
