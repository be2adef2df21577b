//! What some replayed threads add up to.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{AddAssign, Mul, Sub};

use serde::{Deserialize, Serialize};

use super::{Extension, MissCause, Point, Tool};
use crate::ids::{Harness, Millis, SessionId};

/// How many cases of each kind, and how many sessions, the report lists.
pub(super) const LISTED: usize = 10;

/// Tokens, counted once for each request that carried them, and their list price.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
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

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Calls {
    pub calls: u64,
    pub bytes: u64,
    pub load: Load,
}

impl Calls {
    pub fn new(calls: u64, bytes: u64) -> Self {
        Self { calls, bytes, load: Load::default() }
    }

    /// For announcements, whose size is that of the largest.
    pub fn add_listing(&mut self, other: Self) {
        let bytes = self.bytes.max(other.bytes);
        *self += other;
        self.bytes = bytes;
    }
}

impl AddAssign for Calls {
    fn add_assign(&mut self, other: Self) {
        self.calls += other.calls;
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.load += other.load;
    }
}

pub(super) type ExtensionId = (Harness, Extension, String);

/// Something that happened at one moment of a session.
pub(super) type Moment<T> = (Millis, SessionId, T);

/// All cases of one kind of waste, of which only the costliest are kept.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Cases<T> {
    pub all: Calls,
    pub worst: Vec<(T, Calls)>,
}

impl<T> Default for Cases<T> {
    fn default() -> Self {
        Self { all: Calls::default(), worst: Vec::new() }
    }
}

impl<T> Cases<T> {
    pub fn add(&mut self, case: T, calls: Calls) {
        self.all += calls;
        self.rank(case, calls);
    }

    fn rank(&mut self, case: T, calls: Calls) {
        let cost = |calls: &Calls| (calls.load.usd, calls.load.tokens);
        let place = self.worst.partition_point(|(_, known)| cost(known) >= cost(&calls));
        self.worst.insert(place, (case, calls));
        self.worst.truncate(LISTED);
    }

    fn merge(&mut self, other: Self) {
        self.all += other.all;
        other.worst.into_iter().for_each(|(case, calls)| self.rank(case, calls));
    }
}

/// Cases and listings repeat a part of the other amounts.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Totals {
    pub fixed: Load,
    pub conversation: Load,
    pub output: Load,
    /// Each tool that was called, or whose results were carried.
    pub tools: BTreeMap<u32, (Tool, Calls)>,
    pub subagents: BTreeMap<String, Calls>,
    /// With the tokens missed.
    pub misses: Cases<Moment<(MissCause, u64)>>,
    pub rereads: Cases<(Option<String>, SessionId)>,
    /// With the tool.
    pub oversized: Cases<Moment<u32>>,
    pub listings: BTreeMap<ExtensionId, Calls>,
    pub used: BTreeSet<ExtensionId>,
    pub shell: BTreeMap<Harness, ShellCalls>,
    /// Only the report on one session has it, and that is never stored.
    #[serde(skip)]
    pub timeline: Vec<Point>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct ShellCalls {
    pub all: u64,
    pub while_wired: u64,
    pub rewritten: u64,
}

impl AddAssign for ShellCalls {
    fn add_assign(&mut self, other: Self) {
        self.all += other.all;
        self.while_wired += other.while_wired;
        self.rewritten += other.rewritten;
    }
}

impl Totals {
    pub fn merge(&mut self, other: Self) {
        self.fixed += other.fixed;
        self.conversation += other.conversation;
        self.output += other.output;
        for (id, (tool, calls)) in other.tools {
            self.tools.entry(id).or_insert((tool, Calls::default())).1 += calls;
        }
        for (name, calls) in other.subagents {
            *self.subagents.entry(name).or_default() += calls;
        }
        self.misses.merge(other.misses);
        self.rereads.merge(other.rereads);
        self.oversized.merge(other.oversized);
        for (id, calls) in other.listings {
            self.listings.entry(id).or_default().add_listing(calls);
        }
        self.used.extend(other.used);
        for (harness, calls) in other.shell {
            *self.shell.entry(harness).or_default() += calls;
        }
        self.timeline.extend(other.timeline);
    }

    /// What the results of some tools cost.
    pub fn results_of(&self, wanted: impl Fn(&Tool) -> bool) -> Load {
        self.tools.values().filter(|(tool, _)| wanted(tool)).map(|(_, calls)| calls.load).sum()
    }

    pub fn listings_of(&self, wanted: Extension) -> Load {
        self.listings.iter().filter(|(id, _)| id.1 == wanted).map(|(_, calls)| calls.load).sum()
    }
}
