//! Replays a period's threads, and turns the accounts into the report.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::fold::{SPANS, Span, THREADS};
use super::replay::Replay;
use super::report::*;
use super::tally::{Account, Calls, ExtensionId, Load, Tally};
use super::{Name, Tool, ToolFold, ToolKind, advice};
use crate::ids::{Harness, Millis};
use crate::log::Fault;
use crate::prices::Prices;
use crate::savings::Timeline;
use crate::store::Source;
use crate::usage::history::{self, By, History};
use crate::usage::{Filter, Usage};

/// How many cases of each kind, and how many sessions, the report lists.
const LISTED: usize = 10;

/// `source` is one machine's log: steps are private, and no other machine's are here.
pub fn insights(
    source: &dyn Source,
    usage: &Usage<'_>,
    prices: &Prices,
    filter: &Filter,
) -> Result<Insights, Fault> {
    let (pages, wiring, period) =
        (source.folded(&ToolFold)?, Timeline::read(source)?, filter.period.millis());
    let mut spans: Vec<(u64, Span)> = Vec::new();
    SPANS.each(&*pages, |id, span| spans.push((id, span)))?;
    let is_wanted = |span: &Span| {
        span.first.get() < period.end
            && span.last.get() >= period.start
            && filter.admits(span.harness, span.info.project.as_ref(), &span.info.session)
    };
    keep_with_originals(&mut spans, is_wanted);
    // Originals come before their copies.
    spans.sort_unstable_by_key(|(id, span)| {
        (span.harness, span.first, span.info.forked, span.steps, *id)
    });

    let mut tally = Tally::new(filter.session.is_some());
    for spans in spans.chunk_by(|a, b| a.1.harness == b.1.harness) {
        let last_redated = spans.iter().rposition(|(_, span)| span.info.redated);
        let (mut seen, mut horizon) = (FxHashSet::default(), Millis::default());
        for (index, (id, span)) in spans.iter().enumerate() {
            // No later thread can have copied from those that have ended, and a small set is fast.
            if span.first > horizon && Some(index) > last_redated {
                seen.clear();
            }
            horizon = horizon.max(span.last);
            let Some(thread) = THREADS.get(&*pages, *id)? else { continue };
            if is_wanted(span) {
                Replay::new(&thread, span.harness, prices, &mut tally).run(&period, &mut seen);
                tally.end_thread(span.harness, &wiring);
            } else {
                seen.extend(thread.steps.iter().map(|entry| entry.2));
            }
        }
    }
    let query = history::Query { by: By::Session, filter: filter.clone(), zone: chrono_tz::UTC };
    Ok(report(tally, history::history(source, usage, prices, &query)?))
}

/// Keeps the wanted threads, and any other that one of them may have copied steps from.
fn keep_with_originals(spans: &mut Vec<(u64, Span)>, is_wanted: impl Fn(&Span) -> bool) {
    // For each agent: the time in which an original must have been under way.
    let mut windows = BTreeMap::new();
    for span in spans.iter().map(|it| &it.1).filter(|span| is_wanted(span)) {
        let earliest = if span.info.redated { Millis::default() } else { span.first };
        let (from, to) = windows.entry(span.harness).or_insert((earliest, span.first));
        (*from, *to) = (earliest.min(*from), span.first.max(*to));
    }
    spans.retain(|(_, span)| {
        windows.get(&span.harness).is_some_and(|(from, to)| span.last >= *from && span.first <= *to)
    });
}

fn report(mut tally: Tally, mut sessions: History) -> Insights {
    let whole = Load {
        usd: sessions.totals.list_price_usd.unwrap_or(0.0),
        tokens: sessions.totals.tokens.total() as f64,
    };
    let cost = |load| Cost::of(load, whole);
    let timeline = tally.timeline.take();
    let tools = tally.tools();
    let load = |account| tally.calls(account).load;
    let rows = |name: &dyn Fn(&Tool) -> Option<String>| {
        tool_rows(tools.iter().filter_map(|(tool, calls)| Some((name(tool)?, *calls))), whole)
    };
    let target_of = |kinds: &'static [ToolKind]| {
        move |tool: &Tool| {
            tool.target.as_ref().filter(|_| kinds.contains(&tool.kind)).map(Name::to_string)
        }
    };
    let parts = [
        (PartKind::ToolResults, tools.iter().map(|(_, calls)| calls.load).sum()),
        (PartKind::FixedContext, load(Account::FIXED)),
        (PartKind::Conversation, load(Account::CONVERSATION)),
        (PartKind::Output, tally.output),
    ];
    let rest = whole - parts.iter().map(|part| part.1).sum();
    let unexplained =
        (PartKind::Unexplained, Load { usd: rest.usd.max(0.0), tokens: rest.tokens.max(0.0) });
    let label = |id| {
        let tool = tally
            .tools
            .get(&id)
            .map(|(tool, _)| [Some(&tool.name), tool.target.as_ref(), tool.subcommand.as_ref()]);
        Vec::from_iter(tool.into_iter().flatten().flatten().map(Name::as_str)).join(" ")
    };
    sessions.rows.truncate(LISTED);
    let mut insights = Insights {
        period: sessions.period,
        totals: sessions.totals,
        estimated: true,
        breakdown: parts
            .into_iter()
            .chain([unexplained])
            .map(|(part, load)| Part { part, cost: cost(load) })
            .collect(),
        tools: rows(&|tool| Some(tool.name.to_string())),
        programs: rows(&target_of(&[ToolKind::Shell, ToolKind::ShellReading])),
        subcommands: rows(&|tool| {
            Some(format!("{} {}", tool.target.as_ref()?, tool.subcommand.as_ref()?))
        }),
        mcp_servers: rows(&target_of(&[ToolKind::Mcp])),
        skills: rows(&target_of(&[ToolKind::Skill])),
        subagents: rows(&target_of(&[ToolKind::Subagent])),
        subagent_requests: tool_rows(
            tally.subagents.iter().map(|(name, calls)| (name.clone(), *calls)),
            whole,
        ),
        cache_misses: waste(
            &tally.misses,
            |extra| Calls { calls: 1, bytes: 0, load: *extra },
            whole,
            |(at, session, (cause, tokens)), _, cost| CacheMiss {
                at: at.timestamp(),
                session: session.clone(),
                cause: *cause,
                missed_tokens: *tokens,
                cost,
            },
        ),
        rereads: waste(
            &tally.rereads,
            |account| tally.calls(*account),
            whole,
            |(file, session), calls, cost| Reread {
                file: file.clone(),
                session: session.clone(),
                repeats: calls.calls,
                result_bytes: calls.bytes,
                cost,
            },
        ),
        oversized_results: waste(
            &tally.oversized,
            |account| Calls { calls: 1, ..tally.calls(*account) },
            whole,
            |(at, session, (tool, bytes)), _, cost| Oversized {
                at: at.timestamp(),
                session: session.clone(),
                tool: label(*tool),
                result_bytes: *bytes,
                cost,
            },
        ),
        unused: unused(&tally, whole),
        costliest_sessions: sessions.rows,
        ceilings: advice::ceilings(&tally, whole),
        coverage: tally
            .coverage
            .iter()
            .map(|(harness, counts)| coverage(*harness, *counts))
            .collect(),
        advice: Vec::new(),
        timeline,
    };
    insights.timeline.iter_mut().for_each(|points| points.sort_by_key(|point| point.at));
    insights.advice = advice::advise(&insights);
    insights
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
        let sum = by_name.entry(name).or_default();
        sum.add(calls.calls, calls.bytes);
        sum.load += calls.load;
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

fn waste<C, A, T>(
    cases: &[(C, A)],
    calls_of: impl Fn(&A) -> Calls,
    whole: Load,
    shown: impl Fn(&C, Calls, Cost) -> T,
) -> Waste<T> {
    let ranked = cases.iter().map(|(case, account)| (case, calls_of(account)));
    let mut ranked: Vec<_> =
        ranked.map(|(case, calls)| (case, calls, Cost::of(calls.load, whole))).collect();
    costliest_first(&mut ranked, |case| &case.2);
    Waste {
        count: ranked.iter().map(|case| case.1.calls).sum(),
        cost: Cost::of(ranked.iter().map(|case| case.1.load).sum(), whole),
        worst: ranked
            .into_iter()
            .take(LISTED)
            .map(|(case, calls, cost)| shown(case, calls, cost))
            .collect(),
    }
}

fn unused(tally: &Tally, whole: Load) -> Vec<Unused> {
    let row = |((harness, kind, name), account): (&ExtensionId, &Account)| {
        let Calls { calls: threads, bytes, load } = tally.calls(*account);
        Unused {
            kind: *kind,
            name: name.clone(),
            harness: *harness,
            threads,
            bytes,
            cost: Cost::of(load, whole),
        }
    };
    let mut rows: Vec<_> =
        tally.listings.iter().filter(|(id, _)| !tally.used.contains(id)).map(row).collect();
    costliest_first(&mut rows, |row| &row.cost);
    rows
}

fn coverage(harness: Harness, [shell_calls, while_wired, rewritten]: [u64; 3]) -> Coverage {
    let percent = (while_wired > 0).then(|| rewritten as f64 * 100.0 / while_wired as f64);
    Coverage { harness, shell_calls, while_wired, rewritten, percent }
}
