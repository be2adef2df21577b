//! Adds up the replayed threads into the report.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::{AddAssign, Mul, Sub};

use rustc_hash::{FxHashMap, FxHashSet};

use super::fold::{SPANS, Span, THREADS};
use super::replay::Replay;
use super::report::*;
use super::{Extension, Name, ThreadSteps, Tool, ToolFold, ToolKind, advice};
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

/// What a share of the cost is booked to: a position in [`Tally::books`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Account(usize);

impl Account {
    pub const FIXED: Self = Self(0);
    pub const CONVERSATION: Self = Self(1);
    pub const UNEXPLAINED: Self = Self(2);
}

/// One account: what it has cost, and what it has in the context of the thread being replayed.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Book {
    pub calls: Calls,
    /// Whether its text survives compaction.
    pub fixed: bool,
    pub held: f64,
    /// The thread's running price when `held` was last paid for.
    pub since: Load,
}

impl Book {
    /// Charges for the held text up to now.
    pub fn settle(&mut self, running: Load) {
        self.calls.load += (running - self.since) * self.held;
        self.since = running;
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Calls {
    calls: u64,
    bytes: u64,
    pub load: Load,
}

impl Calls {
    fn add(&mut self, calls: u64, bytes: u64) {
        (self.calls, self.bytes) = (self.calls + calls, self.bytes + bytes);
    }
}

type ExtensionId = (Harness, Extension, String);

/// Rereads, oversized results and listings have accounts that repeat a part of the others.
#[derive(Default)]
pub(super) struct Tally {
    books: Vec<Book>,
    output: Load,
    tools: FxHashMap<u32, (Tool, Account)>,
    subagents: BTreeMap<String, Calls>,
    misses: Vec<(Case<(MissCause, u64)>, Load)>,
    rereads: Vec<((Option<String>, SessionId), Account)>,
    /// This thread's accounts of rereads, by file.
    reread_files: FxHashMap<Option<u32>, Account>,
    oversized: Vec<(Case<(u32, u64)>, Account)>,
    listings: BTreeMap<ExtensionId, Account>,
    used: BTreeSet<ExtensionId>,
    /// This thread's shell commands: when, and whether rewritten.
    shell: Vec<(Millis, bool)>,
    coverage: BTreeMap<Harness, [u64; 3]>,
    pub timeline: Option<Vec<Point>>,
}

/// Something that happened at one moment of a session.
type Case<T> = (Millis, SessionId, T);

fn open(books: &mut Vec<Book>, fixed: bool) -> Account {
    books.push(Book { fixed, ..Book::default() });
    Account(books.len() - 1)
}

impl Tally {
    fn new(with_timeline: bool) -> Self {
        let books = [true, false, false].map(|fixed| Book { fixed, ..Book::default() }).into();
        Self { books, timeline: with_timeline.then(Vec::new), ..Self::default() }
    }

    pub fn book(&mut self, account: Account) -> &mut Book {
        &mut self.books[account.0]
    }

    pub fn calls(&self, account: Account) -> Calls {
        self.books[account.0].calls
    }

    /// Each tool that was called, or whose results were carried, in a fixed order.
    pub fn tools(&self) -> Vec<(&Tool, Calls)> {
        let mut tools: Vec<_> =
            self.tools.values().map(|(tool, account)| (tool, self.calls(*account))).collect();
        tools.retain(|(_, calls)| calls.calls + calls.bytes > 0 || calls.load.tokens > 0.0);
        tools.sort_by_key(|(tool, _)| (&tool.name, &tool.target, &tool.subcommand));
        tools
    }

    /// A tool's account, with the calls and bytes added if they count.
    pub fn tool(
        &mut self,
        harness: Harness,
        thread: &ThreadSteps,
        id: u32,
        counted: Option<(u64, u64)>,
    ) -> Account {
        let (tool, account) = match self.tools.entry(id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => match thread.tools.get(&id) {
                Some(tool) => new.insert((tool.clone(), open(&mut self.books, false))),
                None => return Account::UNEXPLAINED,
            },
        };
        if let Some((calls, bytes)) = counted {
            self.books[account.0].calls.add(calls, bytes);
            let extension = match tool.kind {
                ToolKind::Mcp => Some(Extension::McpServer),
                ToolKind::Skill => Some(Extension::Skill),
                _ => None,
            };
            self.used.extend(
                extension
                    .zip(tool.target.as_ref())
                    .map(|(kind, name)| (harness, kind, name.to_string())),
            );
        }
        *account
    }

    pub fn reread(&mut self, thread: &ThreadSteps, file: Option<u32>, bytes: u64) -> Account {
        let account = *self.reread_files.entry(file).or_insert_with(|| {
            let (name, account) = (
                file.and_then(|file| thread.files.get(&file).cloned()),
                open(&mut self.books, false),
            );
            self.rereads.push(((name, thread.info.session.clone()), account));
            account
        });
        self.book(account).calls.add(1, bytes);
        account
    }

    pub fn oversized(
        &mut self,
        thread: &ThreadSteps,
        at: Millis,
        tool: u32,
        bytes: u64,
    ) -> Account {
        let account = open(&mut self.books, false);
        self.oversized.push(((at, thread.info.session.clone(), (tool, bytes)), account));
        account
    }

    pub fn loaded(&mut self, harness: Harness, kind: Extension, name: &str, bytes: u64) -> Account {
        let account = *self
            .listings
            .entry((harness, kind, name.to_owned()))
            .or_insert_with(|| open(&mut self.books, true));
        let listing = &mut self.book(account).calls;
        (listing.calls, listing.bytes) = (listing.calls + 1, listing.bytes.max(bytes));
        account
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
        self.misses.push(((at, thread.info.session.clone(), (cause, tokens)), extra));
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
        self.listings
            .iter()
            .filter(|(id, _)| id.1 == wanted)
            .map(|(_, account)| self.calls(*account).load)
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

    let mut tally = Tally::new(filter.session.is_some());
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
