//! The `savings` report: for each optimizer, its claim beside what can be credited.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::fold::{Outcome, REDUCTIONS, SOURCES, Sizes, Source as Operations};
use super::{
    Attribution, Delivery, Exclusion, Limits, Reduction, ReductionFold, ReductionsImported,
    Timeline, Unit,
};
use crate::event::{Event, Header};
use crate::ids::{Harness, Provider, SaltedId, Timestamp};
use crate::log::{Fault, decode};
use crate::period::Period;
use crate::skipped;
use crate::store::{Pages, QUARTER_HOUR, Source};
use crate::usage::{Filter, Usage};

/// Only for comparing characters with the period's tokens.
const CHARACTERS_PER_TOKEN: f64 = 4.0;

#[derive(Debug, Clone, Default)]
pub struct Query {
    pub period: Period,
    pub provider: Option<Provider>,
    /// Keeps only the operations that are known to be this agent's.
    pub harness: Option<Harness>,
    pub project: Option<SaltedId>,
    pub limits: Limits,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Savings {
    pub period: Period,
    /// Each optimizer with records in the period. Their figures are never added together.
    pub providers: Vec<ProviderSavings>,
    /// Uncached input and cache writes of the same period; null without any usage.
    pub new_input_tokens: Option<u64>,
    pub output_limits: Limits,
    /// Optimizers' records that could not be read, in any period.
    pub skipped_lines: u64,
}

/// How a figure was obtained.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Class {
    /// Both sides of each operation were counted.
    ExactLocal,
    /// A real change, counted by a rule of thumb.
    EstimatedLocal,
    /// What might have happened. Never a saving.
    Counterfactual,
    /// Billed usage of paired runs.
    EndToEndBilled,
}

impl Class {
    pub fn basis(self) -> &'static str {
        match self {
            Self::ExactLocal => "counted exactly",
            Self::EstimatedLocal => "estimated at 4 bytes a token",
            Self::Counterfactual => "an upper bound, not a saving",
            Self::EndToEndBilled => "billed usage of paired runs",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProviderSavings {
    pub provider: Provider,
    pub class: Class,
    pub unit: Unit,
    /// All recorded operations: changed, unchanged, grown, failed and excluded.
    pub operations: u64,
    /// Those whose output shrank.
    pub changed: u64,
    pub unchanged: u64,
    pub grown: u64,
    pub failed: u64,
    pub excluded: u64,
    /// The output of all operations but the excluded ones.
    pub before: u64,
    pub after: u64,
    /// `before` less `after`; negative for a loss.
    pub saved: i64,
    /// What the grown operations added. It is already subtracted from `saved`.
    pub lost: u64,
    /// `saved` as a share of `before`: of that output, not of the session.
    pub percent_of_output: Option<f64>,
    /// `saved` as a share of `newInputTokens`, at four characters a token.
    pub percent_of_new_input: Option<f64>,
    /// The optimizer's own figure for all its operations.
    pub claimed: i64,
    pub exclusions: Vec<Excluded>,
    /// The part that is known to be each agent's.
    pub harnesses: Vec<HarnessSavings>,
    /// Operations that cannot be tied to an agent.
    pub unattributed_operations: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Excluded {
    pub reason: Exclusion,
    pub operations: u64,
    pub claimed: i64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HarnessSavings {
    pub harness: Harness,
    pub attribution: Attribution,
    pub operations: u64,
    pub saved: i64,
}

type Agent = Option<(Harness, Attribution)>;

/// The folded reductions, with what is needed to judge them.
struct Judge<'a> {
    pages: Box<dyn Pages + 'a>,
    sources: FxHashMap<u64, Operations>,
    timeline: Timeline,
    query: &'a Query,
}

impl<'a> Judge<'a> {
    fn new(source: &'a dyn Source, usage: &Usage<'_>, query: &'a Query) -> Result<Self, Fault> {
        let pages = source.folded(&ReductionFold(query.limits))?;
        let mut sources = FxHashMap::default();
        SOURCES.each(&*pages, |id, it| {
            let wanted = query.provider.is_none_or(|provider| provider == it.provider)
                // A record without a project could be any project's, and is shown in none.
                && query.project.as_ref().is_none_or(|project| it.project.as_ref() == Some(project));
            sources.extend(wanted.then_some((id, it)));
        })?;
        let mut timeline = Timeline::read(source)?;
        if sources.values().any(|it| it.delivery == Delivery::Replaced) {
            timeline.add_tool_modes(usage, query.period)?;
        }
        Ok(Self { pages, sources, timeline, query })
    }

    /// The agent of these operations, or `None` if the query leaves them out.
    fn agent(&self, source: &Operations, at: Timestamp) -> Option<Agent> {
        let agent = self.timeline.attribute(source, at);
        let wanted =
            self.query.harness.is_none_or(|harness| agent.is_some_and(|agent| agent.0 == harness));
        wanted.then_some(agent)
    }
}

pub fn savings(source: &dyn Source, usage: &Usage<'_>, query: &Query) -> Result<Savings, Fault> {
    let judge = Judge::new(source, usage, query)?;
    let mut providers: BTreeMap<(Provider, Unit), Vec<Part>> = BTreeMap::new();
    for span in judge.timeline.spans(query.period) {
        let at = span.since.unwrap_or(Timestamp::MIN_UTC);
        let mut sums: FxHashMap<_, Sizes> = FxHashMap::default();
        REDUCTIONS.sums(&*judge.pages, span, |quarter, cell, sizes| {
            if let Some(source) = judge.sources.get(&cell.source) {
                let exclusion = judge.timeline.exclusion(source, cell.outcome, at, quarter);
                *sums.entry((cell.source, cell.outcome, exclusion)).or_default() += sizes;
            }
        })?;
        for ((id, outcome, exclusion), sizes) in sums {
            let source = &judge.sources[&id];
            if let Some(agent) = judge.agent(source, at) {
                providers.entry((source.provider, source.unit)).or_default().push(Part {
                    outcome,
                    exclusion,
                    agent,
                    sizes,
                });
            }
        }
    }
    let filter = Filter {
        period: query.period,
        harness: query.harness,
        project: query.project.clone(),
        session: None,
    };
    let used = usage.total(&filter)?;
    let new_input_tokens = (used.requests > 0).then(|| used.tokens.new_input());
    let writers =
        Provider::VARIANTS.iter().filter(|it| query.provider.is_none_or(|wanted| wanted == **it));
    Ok(Savings {
        period: query.period,
        providers: providers
            .into_iter()
            .map(|(key, parts)| summarize(key, &parts, new_input_tokens))
            .collect(),
        new_input_tokens,
        output_limits: query.limits,
        skipped_lines: skipped::total(source, writers.map(<&str>::from))?,
    })
}

/// Operations that were all judged alike.
struct Part {
    outcome: Outcome,
    exclusion: Option<Exclusion>,
    agent: Agent,
    sizes: Sizes,
}

fn summarize(
    (provider, unit): (Provider, Unit),
    parts: &[Part],
    new_input: Option<u64>,
) -> ProviderSavings {
    let sum = |wanted: &dyn Fn(&Part) -> bool| {
        let mut sum = Sizes::default();
        parts.iter().filter(|part| wanted(part)).for_each(|part| sum += part.sizes);
        sum
    };
    let credited_with = |outcome| sum(&|part| part.exclusion.is_none() && part.outcome == outcome);
    let (all, credited) = (sum(&|_| true), sum(&|part| part.exclusion.is_none()));
    let saved = credited.saved();
    let (class, per_token) = match unit {
        Unit::Tokens => (Class::EstimatedLocal, 1.0),
        Unit::Characters => (Class::ExactLocal, CHARACTERS_PER_TOKEN),
    };
    let percent_of = |whole: f64| (whole > 0.0).then(|| saved as f64 * 100.0 / whole);
    let reasons: BTreeSet<_> = parts.iter().filter_map(|part| part.exclusion).collect();
    let excluded = |reason| {
        let Sizes { operations, claimed, .. } = sum(&|part| part.exclusion == Some(reason));
        Excluded { reason, operations, claimed }
    };
    let agents: BTreeSet<_> = parts.iter().filter_map(|part| part.agent).collect();
    let of_agent = |agent: (Harness, Attribution)| HarnessSavings {
        harness: agent.0,
        attribution: agent.1,
        operations: sum(&|part| part.agent == Some(agent)).operations,
        saved: sum(&|part| part.agent == Some(agent) && part.exclusion.is_none()).saved(),
    };
    ProviderSavings {
        provider,
        class,
        unit,
        operations: all.operations,
        changed: credited_with(Outcome::Shrank).operations,
        unchanged: credited_with(Outcome::Unchanged).operations,
        grown: credited_with(Outcome::Grew).operations,
        failed: credited_with(Outcome::Failed).operations,
        excluded: all.operations - credited.operations,
        before: credited.before,
        after: credited.after,
        saved,
        lost: credited_with(Outcome::Grew).saved().unsigned_abs(),
        percent_of_output: percent_of(credited.before as f64),
        percent_of_new_input: new_input.and_then(|tokens| percent_of(tokens as f64 * per_token)),
        claimed: all.claimed,
        exclusions: reasons.into_iter().map(excluded).collect(),
        harnesses: agents.into_iter().map(of_agent).collect(),
        unattributed_operations: sum(&|part| part.agent.is_none()).operations,
    }
}

/// One operation that counts, with the event that holds it and the verdict on it.
pub struct Judged<'a> {
    pub header: &'a Header,
    pub provider: Provider,
    pub project: Option<&'a SaltedId>,
    pub harness: Option<Harness>,
    pub unit: Unit,
    pub row: &'a Reduction,
    pub exclusion: Option<Exclusion>,
}

impl Judged<'_> {
    /// What it adds to the credited figure.
    pub fn saved(&self) -> i64 {
        if self.exclusion.is_some() {
            0
        } else {
            self.row.before.wrapping_sub(self.row.after) as i64
        }
    }
}

/// Visits each operation of the query in the order of the events.
pub fn trace(
    source: &dyn Source,
    usage: &Usage<'_>,
    query: &Query,
    mut visit: impl FnMut(Judged<'_>),
) -> Result<(), Fault> {
    let (judge, fold) = (Judge::new(source, usage, query)?, ReductionFold(query.limits));
    let mut standing = REDUCTIONS.standing(&*judge.pages);
    source.scan(ReductionsImported::KIND, query.provider.map(Into::into), &mut |header, body| {
        let Some(day) = header.day.filter(|day| query.period.touches(*day)) else { return Ok(()) };
        let stands = standing.on(day)?;
        let ReductionsImported { provider, runs, .. } = decode(header, body)?.body;
        for run in &runs {
            let (id, _) = Operations::of(&header.origin, provider, run)?;
            let Some(operations) = judge.sources.get(&id) else { continue };
            for row in &run.rows {
                let (entry, at) = (fold.entry(provider, id, run, row), row.at.timestamp());
                let counts = query.period.contains(at) && stands(&entry);
                let Some(agent) = judge.agent(operations, at).filter(|_| counts) else { continue };
                let quarter = row.at.get() - row.at.get() % QUARTER_HOUR;
                let exclusion =
                    judge.timeline.exclusion(operations, entry.cell.outcome, at, quarter);
                let (project, harness) = (run.project.as_ref(), agent.map(|agent| agent.0));
                visit(Judged {
                    header,
                    provider,
                    project,
                    harness,
                    unit: run.unit,
                    row,
                    exclusion,
                });
            }
        }
        Ok(())
    })
}
