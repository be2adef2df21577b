//! Usage and reductions as flat rows, for a warehouse or a spreadsheet.
//!
//! A later record can replace an earlier one, or show it to be a copy. So an incremental export is
//! the difference between two states of the ledger: rows that changed, and zeroed rows for those
//! that no longer count.

use projections::event::Header;
use projections::ids::time_text;
use projections::ids::{Harness, Origin, Provider, Seq};
use projections::names::Names;
use projections::savings::{self, Exclusion, Unit};
use projections::store::{Key, hash64};
use projections::usage::{Filter, Tier, Usage};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::books::Books;
use crate::error::Result;
use crate::ledger::{Scope, View};

#[derive(Debug, Clone, Default)]
pub struct Request {
    /// Only what changed after this local event.
    pub after: Option<Seq>,
    pub include_names: bool,
    /// Applied to all text that came from outside.
    pub escape: Option<fn(&str) -> std::borrow::Cow<'_, str>>,
}

pub trait Row: Serialize + Sized {
    const COLUMNS: &'static [&'static str];

    /// Visits each row that counts in a view, with the event that holds it.
    fn each(context: &Context<'_>, visit: &mut dyn FnMut(&Header, Self)) -> Result<()>;
    fn id(&self) -> &str;
    fn with_seq(self, seq: Seq) -> Self;
    fn zeroed(self) -> Self;
}

pub struct Context<'a> {
    books: &'a Books,
    view: &'a View<'a>,
    usage: &'a Usage<'a>,
    names: &'a Names,
    request: &'a Request,
}

impl Context<'_> {
    fn text(&self, text: &str) -> String {
        self.request.escape.map_or(text.into(), |escape| escape(text)).into_owned()
    }

    fn name(&self, id: Option<&projections::ids::SaltedId>) -> Option<String> {
        id.map(|id| self.text(self.names.label(id)))
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct UsageRow {
    id: String,
    exporter: Origin,
    seq: Seq,
    at: String,
    machine: Origin,
    harness: Harness,
    session: String,
    project: Option<String>,
    branch: Option<String>,
    model: Option<String>,
    tier: Tier,
    requests: u8,
    input: u64,
    cache_read: u64,
    cache_write: u64,
    output: u64,
    list_price_usd: Option<f64>,
}

impl Row for UsageRow {
    const COLUMNS: &'static [&'static str] = &[
        "id",
        "exporter",
        "seq",
        "at",
        "machine",
        "harness",
        "session",
        "project",
        "branch",
        "model",
        "tier",
        "requests",
        "input",
        "cacheRead",
        "cacheWrite",
        "output",
        "listPriceUsd",
    ];

    fn each(context: &Context<'_>, visit: &mut dyn FnMut(&Header, Self)) -> Result<()> {
        Ok(context.usage.trace(context.view, &Filter::default(), |record| {
            let (slice, setting) = (record.slice, &record.slice.context.setting);
            visit(
                record.header,
                Self {
                    id: context.text(record.id),
                    exporter: context.books.ledger.origin().clone(),
                    seq: 0,
                    at: time_text(slice.at),
                    machine: record.header.origin.clone(),
                    harness: slice.context.harness,
                    session: context.text(setting.session.as_str()),
                    project: context.name(setting.project.as_ref()),
                    branch: context.name(setting.branch.as_ref()),
                    model: setting.model.as_ref().map(|model| context.text(model.as_str())),
                    tier: setting.tier,
                    requests: 1,
                    input: slice.tally.tokens.input,
                    cache_read: slice.tally.tokens.cache_read,
                    cache_write: slice.tally.tokens.cache_write(),
                    output: slice.tally.tokens.output,
                    list_price_usd: slice.price(&context.books.prices).map(|price| price.usd()),
                },
            );
        })?)
    }

    fn id(&self) -> &str {
        &self.id
    }

    fn with_seq(self, seq: Seq) -> Self {
        Self { seq, ..self }
    }

    fn zeroed(self) -> Self {
        Self {
            requests: 0,
            input: 0,
            cache_read: 0,
            cache_write: 0,
            output: 0,
            list_price_usd: Some(0.0),
            ..self
        }
    }
}

#[derive(Serialize)]
pub struct ReductionRow {
    id: String,
    exporter: Origin,
    seq: Seq,
    at: String,
    machine: Origin,
    provider: Provider,
    harness: Option<Harness>,
    project: Option<String>,
    unit: Unit,
    operations: u8,
    before: u64,
    after: u64,
    /// Zero if it is excluded.
    saved: i64,
    claimed: i64,
    excluded: Option<Exclusion>,
}

impl Row for ReductionRow {
    const COLUMNS: &'static [&'static str] = &[
        "id",
        "exporter",
        "seq",
        "at",
        "machine",
        "provider",
        "harness",
        "project",
        "unit",
        "operations",
        "before",
        "after",
        "saved",
        "claimed",
        "excluded",
    ];

    fn each(context: &Context<'_>, visit: &mut dyn FnMut(&Header, Self)) -> Result<()> {
        let query = savings::Query { limits: context.books.limits, ..Default::default() };
        Ok(savings::trace(context.view, context.usage, &query, |it| {
            visit(
                it.header,
                Self {
                    id: format!("{}:{}", it.provider, it.row.id),
                    exporter: context.books.ledger.origin().clone(),
                    seq: 0,
                    at: time_text(it.row.at.timestamp()),
                    machine: it.header.origin.clone(),
                    provider: it.provider,
                    harness: it.harness,
                    project: context.name(it.project),
                    unit: it.unit,
                    operations: 1,
                    before: it.row.before,
                    after: it.row.after,
                    saved: it.saved(),
                    claimed: it.row.claimed,
                    excluded: it.exclusion,
                },
            );
        })?)
    }

    fn id(&self) -> &str {
        &self.id
    }

    fn with_seq(self, seq: Seq) -> Self {
        Self { seq, ..self }
    }

    fn zeroed(self) -> Self {
        Self { operations: 0, before: 0, after: 0, saved: 0, claimed: 0, excluded: None, ..self }
    }
}

/// Hands each row to `write`, and returns the event to give as `after` next time.
pub fn export<R: Row>(
    books: &Books,
    request: &Request,
    mut write: impl FnMut(&R) -> Result<()>,
) -> Result<Seq> {
    let key = |row: &R| Key::of(&[row.id().as_bytes()]);
    let content = |row: &R| hash64(&[&postcard::to_stdvec(row).unwrap_or_default()]);
    let mut outcome = Ok(());
    let mut emit = |row: R| {
        if outcome.is_ok() {
            outcome = write(&row);
        }
    };
    let head = books.with_reductions(&Scope::default(), |view, usage| {
        let (local, names) = (
            books.ledger.origin(),
            request.include_names.then(|| Names::read(view)).transpose()?.unwrap_or_default(),
        );
        let head = books.ledger.head(local)?.seq;
        let earlier = |visit: &mut dyn FnMut(&Header, R)| {
            books.with_usage(&Scope { as_of: request.after, machine: None }, |view, usage| {
                R::each(&Context { books, view, usage, names: &names, request }, visit)
            })
        };
        let mut sent = FxHashMap::default();
        if request.after.is_some() {
            earlier(&mut |_, row| sent.extend([(key(&row), content(&row))]))?;
        }
        R::each(&Context { books, view, usage, names: &names, request }, &mut |header, row| {
            if sent.is_empty() || sent.remove(&key(&row)) != Some(content(&row)) {
                // A row's `seq` must exceed that of the row that it replaces.
                let is_new = header.origin == *local && Some(header.seq) > request.after;
                emit(row.with_seq(if is_new { header.seq } else { head }));
            }
        })?;
        if !sent.is_empty() {
            earlier(&mut |_, row| {
                if sent.contains_key(&key(&row)) {
                    emit(row.zeroed().with_seq(head));
                }
            })?;
        }
        Ok(head)
    })?;
    outcome.map(|()| head)
}
