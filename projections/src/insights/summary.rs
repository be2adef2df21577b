//! Turns a period's totals into the report.

use std::collections::BTreeMap;

use super::days::{Inputs, Memos};
use super::report::*;
use super::totals::{Calls, Cases, ExtensionId, LISTED, Load, ShellCalls, Totals};
use super::{Name, Tool, ToolFold, ToolKind, advice};
use crate::ids::Harness;
use crate::log::Fault;
use crate::prices::Prices;
use crate::savings::Timeline;
use crate::store::Source;
use crate::usage::history::{self, By, History};
use crate::usage::{Filter, Usage};

/// `source` is one machine's log: steps are private, and no other machine's are here. `memos` may be
/// empty, or hold what earlier calls saved in it.
pub fn insights(
    source: &dyn Source,
    usage: &Usage<'_>,
    prices: &Prices,
    filter: &Filter,
    memos: &mut Memos,
) -> Result<Insights, Fault> {
    let (pages, wiring) = (source.folded(&ToolFold)?, Timeline::read(source)?);
    let totals = Inputs { pages: &*pages, prices, wiring: &wiring, filter }.totals(memos)?;
    let query = history::Query { by: By::Session, filter: filter.clone(), zone: chrono_tz::UTC };
    Ok(report(totals, history::history(source, usage, prices, &query)?, filter))
}

fn report(mut totals: Totals, mut sessions: History, filter: &Filter) -> Insights {
    let whole = Load {
        usd: sessions.totals.list_price_usd.unwrap_or(0.0),
        tokens: sessions.totals.tokens.total() as f64,
    };
    let mut timeline = std::mem::take(&mut totals.timeline);
    timeline.sort_by_key(|point| point.at);
    let rows = |name: &dyn Fn(&Tool) -> Option<String>| {
        let named = totals.tools.values().filter_map(|(tool, calls)| Some((name(tool)?, *calls)));
        tool_rows(named, whole)
    };
    let target_of = |kinds: &'static [ToolKind]| {
        move |tool: &Tool| {
            tool.target.as_ref().filter(|_| kinds.contains(&tool.kind)).map(Name::to_string)
        }
    };
    let label = |id: &u32| {
        let tool = totals.tools.get(id).map(|(tool, _)| tool);
        let words = tool.map(|it| [Some(&it.name), it.target.as_ref(), it.subcommand.as_ref()]);
        Vec::from_iter(words.into_iter().flatten().flatten().map(Name::as_str)).join(" ")
    };
    sessions.rows.truncate(LISTED);
    let mut insights = Insights {
        period: sessions.period,
        totals: sessions.totals,
        estimated: true,
        breakdown: breakdown(&totals, whole),
        tools: rows(&|tool| Some(tool.name.to_string())),
        programs: rows(&target_of(&[ToolKind::Shell, ToolKind::ShellReading])),
        subcommands: rows(&|tool| {
            Some(format!("{} {}", tool.target.as_ref()?, tool.subcommand.as_ref()?))
        }),
        mcp_servers: rows(&target_of(&[ToolKind::Mcp])),
        skills: rows(&target_of(&[ToolKind::Skill])),
        subagents: rows(&target_of(&[ToolKind::Subagent])),
        subagent_requests: tool_rows(totals.subagents.clone().into_iter(), whole),
        cache_misses: waste(&totals.misses, whole, |(at, session, (cause, tokens)), _, cost| {
            let (at, session) = (at.timestamp(), session.clone());
            CacheMiss { at, session, cause: *cause, missed_tokens: *tokens, cost }
        }),
        rereads: waste(&totals.rereads, whole, |(file, session), calls, cost| {
            let (file, session) = (file.clone(), session.clone());
            Reread { file, session, repeats: calls.calls, result_bytes: calls.bytes, cost }
        }),
        oversized_results: waste(&totals.oversized, whole, |(at, session, tool), calls, cost| {
            let (at, session) = (at.timestamp(), session.clone());
            Oversized { at, session, tool: label(tool), result_bytes: calls.bytes, cost }
        }),
        unused: unused(&totals, whole),
        costliest_sessions: sessions.rows,
        ceilings: advice::ceilings(&totals, whole),
        coverage: totals.shell.iter().map(coverage).collect(),
        advice: Vec::new(),
        timeline: filter.session.is_some().then_some(timeline),
    };
    insights.advice = advice::advise(&insights);
    insights
}

fn breakdown(totals: &Totals, whole: Load) -> Vec<Part> {
    let mut parts = vec![
        (PartKind::ToolResults, totals.results_of(|_| true)),
        (PartKind::FixedContext, totals.fixed),
        (PartKind::Conversation, totals.conversation),
        (PartKind::Output, totals.output),
    ];
    let Load { usd, tokens } = whole - parts.iter().map(|part| part.1).sum();
    parts.push((PartKind::Unexplained, Load { usd: usd.max(0.0), tokens: tokens.max(0.0) }));
    parts.into_iter().map(|(part, load)| Part { part, cost: Cost::of(load, whole) }).collect()
}

fn costliest_first<T>(items: &mut [T], cost: impl Fn(&T) -> &Cost) {
    items.sort_by(|a, b| {
        cost(b)
            .percent
            .total_cmp(&cost(a).percent)
            .then(cost(b).carried_tokens.cmp(&cost(a).carried_tokens))
    });
}

fn tool_rows(calls: impl Iterator<Item = (String, Calls)>, whole: Load) -> Vec<ToolRow> {
    let mut by_name: BTreeMap<String, Calls> = BTreeMap::new();
    for (name, calls) in calls {
        *by_name.entry(name).or_default() += calls;
    }
    let row = |(name, it): (_, Calls)| ToolRow {
        name,
        calls: it.calls,
        result_bytes: it.bytes,
        cost: Cost::of(it.load, whole),
    };
    let mut rows: Vec<_> = by_name.into_iter().map(row).collect();
    costliest_first(&mut rows, |row| &row.cost);
    rows
}

fn waste<C, T>(cases: &Cases<C>, whole: Load, shown: impl Fn(&C, Calls, Cost) -> T) -> Waste<T> {
    let shown = |(case, calls): &(C, Calls)| shown(case, *calls, Cost::of(calls.load, whole));
    Waste {
        count: cases.all.calls,
        cost: Cost::of(cases.all.load, whole),
        worst: cases.worst.iter().map(shown).collect(),
    }
}

fn unused(totals: &Totals, whole: Load) -> Vec<Unused> {
    let row = |((harness, kind, name), calls): (&ExtensionId, &Calls)| Unused {
        kind: *kind,
        name: name.clone(),
        harness: *harness,
        threads: calls.calls,
        bytes: calls.bytes,
        cost: Cost::of(calls.load, whole),
    };
    let mut rows: Vec<_> =
        totals.listings.iter().filter(|(id, _)| !totals.used.contains(id)).map(row).collect();
    costliest_first(&mut rows, |row| &row.cost);
    rows
}

fn coverage((&harness, calls): (&Harness, &ShellCalls)) -> Coverage {
    let ShellCalls { all: shell_calls, while_wired, rewritten } = *calls;
    let percent = (while_wired > 0).then(|| rewritten as f64 * 100.0 / while_wired as f64);
    Coverage { harness, shell_calls, while_wired, rewritten, percent }
}
