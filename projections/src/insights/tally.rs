//! Adds up the replayed threads into the report.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{AddAssign, Mul, Sub};

use rustc_hash::{FxHashMap, FxHashSet};

use super::fold::{SPANS, Span, THREADS};
use super::replay::Replay;
use super::report::*;
use super::{Extension, ThreadSteps, Tool, ToolFold, ToolKind, advice};
use crate::ids::{Harness, Millis, SessionId};
use crate::log::Fault;
use crate::prices::Prices;
use crate::savings::Timeline;
use crate::store::Source;
use crate::usage::history::{self, By, History};
use crate::usage::{Filter, Usage};

/// How many cases of each kind, and how many sessions, the report lists.
const LISTED: usize = 10;

/// Tokens, counted once for each request that carried them, and their list price.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Load {
    pub usd: f64,
    pub tokens: f64,
}

impl AddAssign for Load {
    fn add_assign(&mut self, other: Self) {
        *self = Self { usd: self.usd + other.usd, tokens: self.tokens + other.tokens };
    }
}

impl Sub for Load {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { usd: self.usd - other.usd, tokens: self.tokens - other.tokens }
    }
}

impl Mul<f64> for Load {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self { usd: self.usd * factor, tokens: self.tokens * factor }
    }
}

impl std::iter::Sum for Load {
    fn sum<I: Iterator<Item = Self>>(loads: I) -> Self {
        let mut sum = Self::default();
        loads.for_each(|load| sum += load);
        sum
    }
}

/// What a share of the cost is booked to. The last three repeat a part of the others.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Account {
    Fixed,
    Conversation,
    Unexplained,
    Tool(u32),
    Reread(usize),
    Oversized(usize),
    Listing(usize),
}

impl Account {
    /// Whether it survives compaction.
    pub fn is_fixed(self) -> bool {
        matches!(self, Self::Fixed | Self::Listing(_))
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Calls {
    calls: u64,
    bytes: u64,
    pub load: Load,
}

type ExtensionId = (Harness, Extension, String);
/// The cases of one kind of waste, each with its cost.
type Cases<T> = Vec<(T, Load)>;

#[derive(Default)]
pub(super) struct Tally {
    fixed: Load,
    pub conversation: Load,
    output: Load,
    pub tools: FxHashMap<u32, (Tool, Calls)>,
    subagents: BTreeMap<String, Calls>,
    misses: Cases<(Millis, SessionId, MissCause, u64)>,
    rereads: Cases<(Option<String>, SessionId, Calls)>,
    /// This thread's entries in `rereads`, by file.
    reread_files: FxHashMap<Option<u32>, usize>,
    oversized: Cases<(Millis, SessionId, u32, u64)>,
    listing_ids: FxHashMap<ExtensionId, usize>,
    listings: Vec<Calls>,
    used: BTreeSet<ExtensionId>,
    /// This thread's shell commands: when, and whether rewritten.
    shell: Vec<(Millis, bool)>,
    coverage: BTreeMap<Harness, [u64; 3]>,
    pub timeline: Option<Vec<Point>>,
}

impl Tally {
    pub fn charge(&mut self, account: Account, load: Load) {
        match account {
            Account::Fixed => self.fixed += load,
            Account::Conversation => self.conversation += load,
            // It is whatever the other accounts leave of the total.
            Account::Unexplained => {}
            Account::Tool(tool) => {
                self.tools.get_mut(&tool).into_iter().for_each(|it| it.1.load += load)
            }
            Account::Reread(index) => self.rereads[index].1 += load,
            Account::Oversized(index) => self.oversized[index].1 += load,
            Account::Listing(index) => self.listings[index].load += load,
        }
    }

    /// Notes a tool's result, and if it counts, its calls and bytes.
    pub fn used(
        &mut self,
        harness: Harness,
        thread: &ThreadSteps,
        id: u32,
        counted: Option<(u64, u64)>,
    ) {
        let Some(tool) = thread.tools.get(&id) else { return };
        let (_, calls) = self.tools.entry(id).or_insert_with(|| (tool.clone(), Calls::default()));
        let Some((count, bytes)) = counted else { return };
        (calls.calls, calls.bytes) = (calls.calls + count, calls.bytes + bytes);
        let extension = match tool.kind {
            ToolKind::Mcp => Extension::McpServer,
            ToolKind::Skill => Extension::Skill,
            _ => return,
        };
        self.used.extend(tool.target.clone().map(|name| (harness, extension, name)));
    }

    pub fn reread(&mut self, thread: &ThreadSteps, file: Option<u32>, bytes: u64) -> Account {
        let index = *self.reread_files.entry(file).or_insert(self.rereads.len());
        if index == self.rereads.len() {
            let name = file.and_then(|file| thread.files.get(&file).cloned());
            self.rereads
                .push(((name, thread.info.session.clone(), Calls::default()), Load::default()));
        }
        let calls = &mut self.rereads[index].0.2;
        (calls.calls, calls.bytes) = (calls.calls + 1, calls.bytes + bytes);
        Account::Reread(index)
    }

    pub fn oversized(
        &mut self,
        thread: &ThreadSteps,
        at: Millis,
        tool: u32,
        bytes: u64,
    ) -> Account {
        self.oversized.push(((at, thread.info.session.clone(), tool, bytes), Load::default()));
        Account::Oversized(self.oversized.len() - 1)
    }

    pub fn loaded(&mut self, harness: Harness, kind: Extension, name: &str, bytes: u64) -> Account {
        let index = *self
            .listing_ids
            .entry((harness, kind, name.to_owned()))
            .or_insert(self.listings.len());
        self.listings.resize(self.listings.len().max(index + 1), Calls::default());
        let listing = &mut self.listings[index];
        (listing.calls, listing.bytes) = (listing.calls + 1, listing.bytes.max(bytes));
        Account::Listing(index)
    }

    pub fn shell(&mut self, at: Millis, rewritten: bool) {
        self.shell.push((at, rewritten));
    }

    pub fn miss(
        &mut self,
        thread: &ThreadSteps,
        at: Millis,
        cause: MissCause,
        tokens: u64,
        extra: Load,
    ) {
        self.misses.push(((at, thread.info.session.clone(), cause, tokens), extra));
    }

    pub fn request(&mut self, thread: &ThreadSteps, whole: Load, output: Load) {
        self.output += output;
        if let Some(subagent) = &thread.info.subagent {
            let calls = self.subagents.entry(subagent.clone()).or_default();
            calls.calls += 1;
            calls.load += whole;
        }
    }

    /// One rewritten command shows that an optimizer was wired for the whole thread.
    fn end_thread(&mut self, harness: Harness, wiring: &Timeline) {
        let any_rewritten = self.shell.iter().any(|command| command.1);
        for (at, rewritten) in self.shell.drain(..) {
            let wired = any_rewritten || wiring.had_rewriter(harness, at.timestamp());
            let counts = self.coverage.entry(harness).or_default();
            *counts =
                [counts[0] + 1, counts[1] + u64::from(wired), counts[2] + u64::from(rewritten)];
        }
        self.reread_files.clear();
    }

    pub fn listings_of(&self, wanted: Extension) -> Load {
        self.listing_ids
            .iter()
            .filter(|(id, _)| id.1 == wanted)
            .map(|(_, index)| self.listings[*index].load)
            .sum()
    }
}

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
    spans.retain(|(_, span)| {
        span.first.get() < period.end && filter.harness.is_none_or(|it| it == span.harness)
    });
    // A fork's copies can be dated long after their originals, so its agent's older threads matter too.
    let in_period = |span: &Span| span.last.get() >= period.start;
    let replays: BTreeSet<_> =
        spans.iter().filter(|it| it.1.forked && in_period(&it.1)).map(|it| it.1.harness).collect();
    spans.retain(|(_, span)| in_period(span) || replays.contains(&span.harness));
    // Originals come before their copies.
    spans.sort_unstable_by_key(|(id, span)| (span.first, span.forked, span.steps, *id));

    let mut tally = Tally { timeline: filter.session.is_some().then(Vec::new), ..Tally::default() };
    let mut seen = FxHashSet::with_capacity_and_hasher(
        spans.iter().map(|it| it.1.steps).sum(),
        Default::default(),
    );
    for (id, span) in spans {
        let Some(thread) = THREADS.get(&*pages, id)? else { continue };
        if in_period(&span)
            && filter.admits(span.harness, thread.info.project.as_ref(), &thread.info.session)
        {
            Replay::new(&thread, span.harness, prices, &mut tally).run(&period, &mut seen);
            tally.end_thread(span.harness, &wiring);
        } else {
            seen.extend(thread.steps.iter().map(|entry| entry.2));
        }
    }
    let query = history::Query { by: By::Session, filter: filter.clone(), zone: chrono_tz::UTC };
    Ok(report(tally, history::history(source, usage, prices, &query)?))
}

fn report(mut tally: Tally, mut sessions: History) -> Insights {
    let whole = Load {
        usd: sessions.totals.list_price_usd.unwrap_or(0.0),
        tokens: sessions.totals.tokens.total() as f64,
    };
    let cost = |load| Cost::of(load, whole);
    let mut tools: Vec<_> = tally
        .tools
        .values()
        .filter(|(_, calls)| calls.calls + calls.bytes > 0 || calls.load.tokens > 0.0)
        .collect();
    tools.sort_by_key(|(tool, _)| (&tool.name, &tool.target, &tool.subcommand));
    let rows = |name: &dyn Fn(&Tool) -> Option<String>| {
        tool_rows(tools.iter().filter_map(|(tool, calls)| Some((name(tool)?, *calls))), whole)
    };
    let target_of = |kinds: &'static [ToolKind]| {
        move |tool: &Tool| tool.target.clone().filter(|_| kinds.contains(&tool.kind))
    };
    let parts = [
        (PartKind::ToolResults, tools.iter().map(|(_, calls)| calls.load).sum()),
        (PartKind::FixedContext, tally.fixed),
        (PartKind::Conversation, tally.conversation),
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
        Vec::from_iter(tool.into_iter().flatten().flatten().map(String::as_str)).join(" ")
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
        tools: rows(&|tool| Some(tool.name.clone())),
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
            whole,
            |_| 1,
            |(at, session, cause, tokens), cost| CacheMiss {
                at: at.timestamp(),
                session: session.clone(),
                cause: *cause,
                missed_tokens: *tokens,
                cost,
            },
        ),
        rereads: waste(
            &tally.rereads,
            whole,
            |it| it.2.calls,
            |(file, session, calls), cost| Reread {
                file: file.clone(),
                session: session.clone(),
                repeats: calls.calls,
                result_bytes: calls.bytes,
                cost,
            },
        ),
        oversized_results: waste(
            &tally.oversized,
            whole,
            |_| 1,
            |(at, session, tool, bytes), cost| Oversized {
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
        timeline: tally.timeline.take(),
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
        (sum.calls, sum.bytes) = (sum.calls + calls.calls, sum.bytes + calls.bytes);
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

fn waste<C, T>(
    cases: &[(C, Load)],
    whole: Load,
    count: fn(&C) -> u64,
    shown: impl Fn(&C, Cost) -> T,
) -> Waste<T> {
    let mut ranked: Vec<_> =
        cases.iter().map(|(case, load)| (case, Cost::of(*load, whole))).collect();
    costliest_first(&mut ranked, |case| &case.1);
    Waste {
        count: cases.iter().map(|case| count(&case.0)).sum(),
        cost: Cost::of(cases.iter().map(|case| case.1).sum(), whole),
        worst: ranked.into_iter().take(LISTED).map(|(case, cost)| shown(case, cost)).collect(),
    }
}

fn unused(tally: &Tally, whole: Load) -> Vec<Unused> {
    let idle: BTreeMap<_, _> =
        tally.listing_ids.iter().filter(|(id, _)| !tally.used.contains(id)).collect();
    let row = |((harness, kind, name), index): (&ExtensionId, &usize)| {
        let Calls { calls: threads, bytes, load } = tally.listings[*index];
        Unused {
            kind: *kind,
            name: name.clone(),
            harness: *harness,
            threads,
            bytes,
            cost: Cost::of(load, whole),
        }
    };
    let mut rows: Vec<_> = idle.into_iter().map(row).collect();
    costliest_first(&mut rows, |row| &row.cost);
    rows
}

fn coverage(harness: Harness, [shell_calls, while_wired, rewritten]: [u64; 3]) -> Coverage {
    let percent = (while_wired > 0).then(|| rewritten as f64 * 100.0 / while_wired as f64);
    Coverage { harness, shell_calls, while_wired, rewritten, percent }
}
