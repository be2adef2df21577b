//! `savings`: reductions of output, and what only paired runs can show.

use projections::explain::{self, Explanation};
use projections::live::results::{LiveResult, results};
use projections::paired::claims::{self, Claim, Effect, PairedResults};
use projections::paired::gates::REVIEWS;
use projections::savings::{Query, Savings, savings};
use projections::work::costs::{self, TaskCosts, costs};
use schemars::JsonSchema;
use serde::Serialize;

use crate::books::Books;
use crate::error::Result;
use crate::host::Host;
use crate::ledger::Scope;
use crate::optimizers::OPTIMIZERS;
use crate::paired::first_campaign;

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
    /// What paired runs show of whole tasks.
    pub paired: PairedResults,
    /// Audited `benchmark-live` campaigns. They belong to no project, and enter no total.
    pub live: Vec<LiveResult>,
    /// What no pairs show yet, each with the step that would measure it.
    pub not_measured: Vec<Unmeasured>,
    /// Where the optimizers' records were looked for.
    pub searched: Vec<String>,
    /// Null unless it was asked for.
    pub explanation: Option<Explanation>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Unmeasured {
    pub figure: &'static str,
    pub step: &'static str,
    /// The command that leads there, without the program's name.
    pub command: String,
}

fn unmeasured(
    host: &Host,
    query: &Query,
    savings: &Savings,
    paired: &PairedResults,
) -> Vec<Unmeasured> {
    let provider = query.provider.or(savings.providers.first().map(|it| it.provider));
    let candidate = provider.and_then(|provider| <&str>::from(provider).parse().ok());
    let command = match paired.campaigns.iter().rfind(|campaign| campaign.next.is_some()) {
        Some(running) => format!("benchmark-matrix --benchmark-id {}", running.benchmark_id),
        None => first_campaign(host, candidate, query.harness),
    };
    let has = |claim: fn(&Effect) -> Claim| {
        paired.effects.iter().any(|it| claim(it).saved_per_task.is_some())
    };
    let has_quality = paired.effects.iter().any(|effect| effect.quality.pairs > 0);
    let by_readings = "needs 3 pairs with the agent's own readings";
    let figures = [
        (has(|it| it.five_hour.claim), "5-hour allowance", by_readings),
        (has(|it| it.weekly.claim), "Weekly allowance", by_readings),
        (has(|it| it.api_cost.claim), "API cost", "needs 3 pairs that were billed by the token"),
        (has_quality, "Quality", "needs a pair with a pass or fail for each run"),
    ];
    let missing = figures.into_iter().filter(|(measured, ..)| !measured);
    missing.map(|(_, figure, step)| Unmeasured { figure, step, command: command.clone() }).collect()
}

/// Reports on what the ledger holds; the caller imports first.
pub fn report(books: &Books, request: &Request) -> Result<SavingsReport> {
    let query = Query { limits: books.limits, ..request.query.clone() };
    books.ledger.view(&request.scope)?.read(&costs::PROJECTIONS, || Ok(()))?;
    books.with_reductions(&request.scope, |view, usage| {
        let savings = savings(view, usage, &query)?;
        let Query { period, harness, provider, ref project, .. } = query;
        let pairs =
            claims::Query { period, harness, provider, project: project.clone(), series: None };
        let paired = claims::results(view, &pairs, &REVIEWS)?;
        Ok(SavingsReport {
            tasks: costs(view, query.project.as_ref(), query.period, query.harness)?,
            not_measured: unmeasured(books.host(), &query, &savings, &paired),
            savings,
            paired,
            live: match project {
                Some(_) => Vec::new(),
                None => results(view, period, harness, provider)?,
            },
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
