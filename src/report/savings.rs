//! `savings`: reductions of output, and what only paired runs can show.

use projections::explain::{self, Explanation};
use projections::savings::{Query, Savings, savings};
use projections::work::closing::{TaskCosts, costs};
use schemars::JsonSchema;
use serde::Serialize;

use super::Books;
use crate::error::Result;
use crate::ledger::Scope;
use crate::optimizers::OPTIMIZERS;

#[derive(Debug, Clone, Default)]
pub struct Request {
    pub query: Query,
    pub scope: Scope,
    pub explain: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SavingsReport {
    #[serde(flatten)]
    pub savings: Savings,
    /// Tokens per verified task, by the optimizers that were active.
    pub tasks: TaskCosts,
    /// What shorter output cannot prove, each with the step that would measure it.
    pub not_measured: Vec<Unmeasured>,
    /// Where the optimizers' records were looked for.
    pub searched: Vec<String>,
    /// Null unless it was asked for.
    pub explanation: Option<Explanation>,
}

#[derive(Debug, Clone, Copy, Serialize, JsonSchema)]
pub struct Unmeasured {
    pub figure: &'static str,
    pub step: &'static str,
}

const UNMEASURED: [Unmeasured; 3] = [
    Unmeasured { figure: "Allowance", step: "needs the same tasks run with and without it" },
    Unmeasured { figure: "API cost", step: "needs the billed tokens of such pairs" },
    Unmeasured { figure: "Quality", step: "needs a pass or fail for each run" },
];

/// Reports on what the ledger holds; the caller imports first.
pub fn report(books: &Books, request: &Request) -> Result<SavingsReport> {
    let query = Query { limits: books.limits, ..request.query.clone() };
    books.with_reductions(&request.scope, |view, usage| {
        Ok(SavingsReport {
            savings: savings(view, usage, &query)?,
            tasks: costs(view, query.project.as_ref(), query.period, query.harness)?,
            not_measured: UNMEASURED.into(),
            searched: OPTIMIZERS
                .iter()
                .map(|it| it.record_path(books.host()).display().to_string())
                .collect(),
            explanation: request
                .explain
                .then(|| explain::savings(view, usage, &query))
                .transpose()?,
        })
    })
}
