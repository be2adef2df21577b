//! `history`, with its trend and, on request, its evidence.

use chrono_tz::Tz;
use projections::explain::{self, Explanation};
use projections::usage::Filter;
use projections::usage::history::{By, History, Query, history};
use projections::usage::trend::Trend;
use schemars::JsonSchema;
use serde::Serialize;

use crate::books::Books;
use crate::config::Config;
use crate::error::{Diagnostic, Result};
use crate::import;
use crate::ledger::Scope;

#[derive(Debug, Clone)]
pub struct Request {
    pub by: By,
    pub filter: Filter,
    pub zone: Tz,
    pub scope: Scope,
    pub explain: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct HistoryReport {
    #[serde(flatten)]
    pub history: History,
    pub trend: Trend,
    /// The folders that were searched for logs.
    pub searched: Vec<String>,
    /// Null unless it was asked for.
    pub explanation: Option<Explanation>,
}

/// Reports on what the ledger holds; the caller imports first.
pub fn report(books: &Books, request: Request) -> Result<HistoryReport> {
    let host = books.host();
    let query = Query { by: request.by, filter: request.filter, zone: request.zone };
    let report = books.with_usage(&request.scope, |view, usage| {
        Ok(HistoryReport {
            history: history(view, usage, &books.prices, &query)?,
            trend: Trend::of(usage, &query.filter, query.zone, host.now())?,
            searched: import::usage::searched(host),
            explanation: request
                .explain
                .then(|| explain::history(view, usage, &query))
                .transpose()?,
        })
    })?;
    for model in &report.history.unpriced_models {
        let message = format!(
            "Some requests to `{model}` have no known price, so the total price is incomplete."
        );
        let warning =
            Diagnostic::warning("unknown-price", message).subject(model).path(Config::path(host));
        host.report(warning.hint("Add its rates to that file, under [[prices]]."));
    }
    Ok(report)
}
