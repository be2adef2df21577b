//! The `history` report: usage grouped one way, with list prices.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use chrono::{Datelike, NaiveDate, Weekday};
use chrono_tz::Tz;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;
use strum::VariantArray;

use super::{Buckets, Filter, Slice, Tally, Usage};
use crate::ids::{Harness, SaltedId, SessionId, Timestamp};
use crate::log::{Fault, Log};
use crate::names::Names;
use crate::period::Period;
use crate::prices::{Money, Prices};
use crate::skipped;

/// The key of the row for requests whose log does not say.
pub const UNKNOWN: &str = "unknown";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[derive(Serialize, Deserialize, JsonSchema, strum::Display, strum::EnumString)]
#[derive(strum::IntoStaticStr, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum By {
    #[default]
    Day,
    /// From Monday, which names the row.
    Week,
    Month,
    Session,
    Project,
    Branch,
    Model,
    Harness,
    Machine,
}

impl By {
    pub fn is_time(self) -> bool {
        matches!(self, Self::Day | Self::Week | Self::Month)
    }
}

#[derive(Debug, Clone)]
pub struct Query {
    pub by: By,
    pub filter: Filter,
    pub zone: Tz,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct History {
    pub by: By,
    pub period: Period,
    pub timezone: String,
    pub totals: Figures,
    /// In order of time, or else largest first.
    pub rows: Vec<Row>,
    /// What the clients' own totals show beyond the per-request records. It is not in `totals`.
    pub unattributed: Buckets,
    /// Log lines that could not be read, in any period.
    pub skipped_lines: u64,
    /// The date of the price table.
    pub price_table: String,
    /// Models with requests that the table cannot price.
    pub unpriced_models: BTreeSet<String>,
    /// Models that the user's own prices were applied to.
    pub overridden_models: BTreeSet<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Figures {
    pub requests: u64,
    #[serde(flatten)]
    pub tokens: Buckets,
    /// An estimate at API list prices, not a bill. Null if no request has a known price.
    pub list_price_usd: Option<f64>,
    /// False if some requests have no known price and are left out of `listPriceUsd`.
    pub price_complete: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Row {
    pub key: String,
    #[serde(flatten)]
    pub figures: Figures,
    /// For a session: where and when it ran.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<SessionDetail>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionDetail {
    pub harness: Harness,
    pub project: Option<String>,
    /// The start of the quarter hour of its last request.
    pub last_active: Timestamp,
}

/// Requests and their price, while they are being added up.
#[derive(Debug, Clone, Copy, Default)]
pub struct Priced {
    pub tally: Tally,
    pub cost: Money,
    pub unpriced: u64,
}

impl Priced {
    pub fn add(&mut self, tally: Tally, cost: Option<Money>) {
        self.tally += tally;
        match cost {
            Some(cost) => self.cost += cost,
            None => self.unpriced += tally.requests,
        }
    }

    pub fn figures(&self) -> Figures {
        let any_priced = self.unpriced == 0 || self.unpriced < self.tally.requests;
        Figures {
            requests: self.tally.requests,
            tokens: self.tally.tokens.into(),
            list_price_usd: any_priced.then(|| self.cost.usd()),
            price_complete: self.unpriced == 0,
        }
    }
}

/// A row's key before it is spelled out.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum RowKey {
    Date(NaiveDate),
    Session(SessionId),
    Text(SmolStr),
    Salted(SaltedId),
    Unknown,
}

impl Query {
    pub(crate) fn key(&self, slice: &Slice<'_>) -> RowKey {
        let day = || slice.at.with_timezone(&self.zone).date_naive();
        let setting = &slice.context.setting;
        let salted = |id: &Option<SaltedId>| id.clone().map_or(RowKey::Unknown, RowKey::Salted);
        match self.by {
            By::Day => RowKey::Date(day()),
            By::Week => RowKey::Date(day().week(Weekday::Mon).first_day()),
            By::Month => RowKey::Date(day().with_day(1).unwrap_or_default()),
            By::Session => RowKey::Session(setting.session.clone()),
            By::Project => salted(&setting.project),
            By::Branch => salted(&setting.branch),
            By::Model => setting
                .model
                .as_ref()
                .map_or(RowKey::Unknown, |it| RowKey::Text(it.as_str().into())),
            By::Harness => RowKey::Text(<&str>::from(slice.context.harness).into()),
            By::Machine => RowKey::Text(slice.context.machine.as_str().into()),
        }
    }

    pub(crate) fn spell(&self, key: &RowKey, names: &Names) -> String {
        match key {
            RowKey::Date(day) if self.by == By::Month => day.format("%Y-%m").to_string(),
            RowKey::Date(day) => day.to_string(),
            RowKey::Session(id) => id.as_str().to_owned(),
            RowKey::Text(text) => text.to_string(),
            RowKey::Salted(id) => names.label(id).to_owned(),
            RowKey::Unknown => UNKNOWN.to_owned(),
        }
    }

    /// The names that this grouping shows. Most show none, and skip reading them.
    pub(crate) fn names(&self, log: &dyn Log) -> Result<Names, Fault> {
        match self.by {
            By::Session | By::Project | By::Branch => Names::read(log),
            _ => Ok(Names::default()),
        }
    }
}

#[derive(Default)]
struct Group {
    priced: Priced,
    latest: Option<(Timestamp, Harness, Option<SaltedId>)>,
}

pub fn history(
    log: &dyn Log,
    usage: &Usage<'_>,
    prices: &Prices,
    query: &Query,
) -> Result<History, Fault> {
    let mut totals = Priced::default();
    let mut groups: FxHashMap<RowKey, Box<Group>> = FxHashMap::default();
    let (mut unpriced_models, mut overridden_models) = (BTreeSet::new(), BTreeSet::new());
    let any_override = prices.table().prices.iter().any(|rate| rate.overridden);
    usage.sums(&query.filter, |slice| {
        let (setting, cost) = (&slice.context.setting, slice.price(prices));
        let model = setting.model.as_ref().map_or(UNKNOWN, |model| model.as_str());
        if cost.is_none() {
            unpriced_models.insert(model.to_owned());
        } else if any_override
            && prices.rate(model, slice.at.date_naive()).is_some_and(|it| it.overridden)
        {
            overridden_models.insert(model.to_owned());
        }
        totals.add(slice.tally, cost);
        let group = groups.entry(query.key(&slice)).or_default();
        group.priced.add(slice.tally, cost);
        if query.by == By::Session {
            group.latest = group.latest.take().max(Some((
                slice.at,
                slice.context.harness,
                setting.project.clone(),
            )));
        }
    })?;
    let harnesses = Harness::VARIANTS
        .iter()
        .filter(|it| query.filter.harness.is_none_or(|wanted| wanted == **it));
    Ok(History {
        by: query.by,
        period: query.filter.period,
        timezone: query.zone.name().to_owned(),
        totals: totals.figures(),
        rows: rows(groups, query, &query.names(log)?),
        unattributed: usage.unattributed(&query.filter)?,
        skipped_lines: skipped::total(log, harnesses.map(<&str>::from))?,
        price_table: prices.table().version.clone(),
        unpriced_models,
        overridden_models,
    })
}

fn rows(groups: FxHashMap<RowKey, Box<Group>>, query: &Query, names: &Names) -> Vec<Row> {
    // Machines salt the same name differently, so ids that spell alike are one row.
    let mut spelled = FxHashMap::with_capacity_and_hasher(groups.len(), Default::default());
    for (key, group) in groups {
        let merge = |row: &mut Box<Group>| {
            row.priced.tally += group.priced.tally;
            row.priced.cost += group.priced.cost;
            row.priced.unpriced += group.priced.unpriced;
        };
        spelled.entry(query.spell(&key, names)).and_modify(merge).or_insert(group);
    }
    let size = |Priced { cost, tally, .. }: &Priced| {
        (!query.by.is_time()).then(|| Reverse((*cost, tally.tokens.total())))
    };
    let mut spelled = Vec::from_iter(spelled);
    spelled.sort_unstable_by(|a, b| (size(&a.1.priced), &a.0).cmp(&(size(&b.1.priced), &b.0)));
    let detail = |(last_active, harness, project): (_, _, Option<SaltedId>)| SessionDetail {
        harness,
        project: project.map(|id| names.label(&id).to_owned()),
        last_active,
    };
    let row = |(key, group): (_, Box<Group>)| Row {
        key,
        figures: group.priced.figures(),
        session: group.latest.map(detail),
    };
    spelled.into_iter().map(row).collect()
}
