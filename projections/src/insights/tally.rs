//! The accounts that replayed threads book their costs to.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::totals::{Calls, ExtensionId, Load, Moment, ShellCalls, Totals};
use super::{Extension, MissCause, Point, ThreadSteps, Tool, ToolKind};
use crate::ids::{Harness, Millis, SessionId};
use crate::savings::Timeline;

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

/// Rereads, oversized results and listings have accounts that repeat a part of the others.
#[derive(Default)]
pub(super) struct Tally {
    books: Vec<Book>,
    /// What needs no account, since it is known at once.
    totals: Totals,
    with_timeline: bool,
    tools: FxHashMap<u32, (Tool, Account)>,
    rereads: Vec<((Option<String>, SessionId), Account)>,
    /// This thread's accounts of rereads, by file.
    reread_files: FxHashMap<Option<u32>, Account>,
    oversized: Vec<(Moment<u32>, Account)>,
    listings: BTreeMap<ExtensionId, Account>,
    /// This thread's shell commands: when, and whether rewritten.
    shell: Vec<(Millis, bool)>,
}

fn open(books: &mut Vec<Book>, fixed: bool) -> Account {
    books.push(Book { fixed, ..Book::default() });
    Account(books.len() - 1)
}

impl Tally {
    pub fn new(with_timeline: bool) -> Self {
        let books = [true, false, false].map(|fixed| Book { fixed, ..Book::default() }).into();
        Self { books, with_timeline, ..Self::default() }
    }

    pub fn book(&mut self, account: Account) -> &mut Book {
        &mut self.books[account.0]
    }

    pub fn into_totals(self) -> Totals {
        let (mut totals, calls) = (self.totals, |account: Account| self.books[account.0].calls);
        totals.fixed = calls(Account::FIXED).load;
        totals.conversation = calls(Account::CONVERSATION).load;
        for (id, (tool, account)) in self.tools {
            let calls = calls(account);
            if calls.calls > 0 || calls.bytes > 0 || calls.load.tokens > 0.0 {
                totals.tools.insert(id, (tool, calls));
            }
        }
        for (case, account) in self.rereads {
            totals.rereads.add(case, calls(account));
        }
        for (case, account) in self.oversized {
            totals.oversized.add(case, calls(account));
        }
        totals.listings = self.listings.into_iter().map(|(id, it)| (id, calls(it))).collect();
        totals
    }

    pub fn timeline(&mut self) -> Option<&mut Vec<Point>> {
        self.with_timeline.then_some(&mut self.totals.timeline)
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
            self.books[account.0].calls += Calls::new(calls, bytes);
            let extension = match tool.kind {
                ToolKind::Mcp => Some(Extension::McpServer),
                ToolKind::Skill => Some(Extension::Skill),
                _ => None,
            };
            self.totals.used.extend(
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
        self.book(account).calls += Calls::new(1, bytes);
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
        self.book(account).calls = Calls::new(1, bytes);
        self.oversized.push(((at, thread.info.session.clone(), tool), account));
        account
    }

    pub fn loaded(&mut self, harness: Harness, kind: Extension, name: &str, bytes: u64) -> Account {
        let account = *self
            .listings
            .entry((harness, kind, name.to_owned()))
            .or_insert_with(|| open(&mut self.books, true));
        self.book(account).calls.add_listing(Calls::new(1, bytes));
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
        let case = (at, thread.info.session.clone(), (cause, tokens));
        self.totals.misses.add(case, Calls { calls: 1, bytes: 0, load: extra });
    }

    pub fn request(&mut self, thread: &ThreadSteps, whole: Load, output: Load) {
        self.totals.output += output;
        if let Some(subagent) = &thread.info.subagent {
            let calls = self.totals.subagents.entry(subagent.clone()).or_default();
            calls.calls += 1;
            calls.load += whole;
        }
    }

    /// One rewritten command shows that an optimizer was wired for the whole thread.
    pub fn end_thread(&mut self, harness: Harness, wiring: &Timeline) {
        let any_rewritten = self.shell.iter().any(|command| command.1);
        for (at, rewritten) in self.shell.drain(..) {
            let wired = any_rewritten || wiring.had_rewriter(harness, at.timestamp());
            *self.totals.shell.entry(harness).or_default() +=
                ShellCalls { all: 1, while_wired: wired.into(), rewritten: rewritten.into() };
        }
        self.reread_files.clear();
    }
}
