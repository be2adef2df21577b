//! The accounts that replayed threads book their costs to.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::{AddAssign, Mul, Sub};

use rustc_hash::FxHashMap;

use super::{Extension, MissCause, Point, ThreadSteps, Tool, ToolKind};
use crate::ids::{Harness, Millis, SessionId};
use crate::savings::Timeline;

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
    pub calls: u64,
    pub bytes: u64,
    pub load: Load,
}

impl Calls {
    pub fn add(&mut self, calls: u64, bytes: u64) {
        (self.calls, self.bytes) = (self.calls + calls, self.bytes + bytes);
    }
}

pub(super) type ExtensionId = (Harness, Extension, String);

/// Rereads, oversized results and listings have accounts that repeat a part of the others.
#[derive(Default)]
pub(super) struct Tally {
    books: Vec<Book>,
    pub output: Load,
    pub tools: FxHashMap<u32, (Tool, Account)>,
    pub subagents: BTreeMap<String, Calls>,
    pub misses: Vec<(Case<(MissCause, u64)>, Load)>,
    pub rereads: Vec<((Option<String>, SessionId), Account)>,
    /// This thread's accounts of rereads, by file.
    reread_files: FxHashMap<Option<u32>, Account>,
    pub oversized: Vec<(Case<(u32, u64)>, Account)>,
    pub listings: BTreeMap<ExtensionId, Account>,
    pub used: BTreeSet<ExtensionId>,
    /// This thread's shell commands: when, and whether rewritten.
    shell: Vec<(Millis, bool)>,
    pub coverage: BTreeMap<Harness, [u64; 3]>,
    pub timeline: Option<Vec<Point>>,
}

/// Something that happened at one moment of a session.
type Case<T> = (Millis, SessionId, T);

fn open(books: &mut Vec<Book>, fixed: bool) -> Account {
    books.push(Book { fixed, ..Book::default() });
    Account(books.len() - 1)
}

impl Tally {
    pub fn new(with_timeline: bool) -> Self {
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
    pub fn end_thread(&mut self, harness: Harness, wiring: &Timeline) {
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
