//! Requests that are known only by a thread's running total.
//!
//! A fork replays its parent's totals with fresh times, so whether a count is a request depends on
//! the thread's whole family, which may arrive in any order. Each batch therefore works out what
//! the families that it touches counted before and count now, and emits the difference.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::fold::{Entries, Entry, THREADS};
use super::{Count, Fork};
use crate::ids::{Millis, SessionId};
use crate::log::Fault;
use crate::store::{Key, Pages, hash64};

type ThreadId = u64;
type Total = [u64; 3];

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Thread {
    /// When it began, and from which thread.
    parent: Option<(Millis, ThreadId)>,
    children: BTreeSet<ThreadId>,
    claims: BTreeMap<Total, Claim>,
}

/// Of two claims to one total in one thread, the lower stands: one that a request record covers,
/// else the earlier.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Claim {
    uncovered: bool,
    at: Millis,
    turn: u32,
    entry: Option<Entry>,
}

fn id(thread: &SessionId) -> ThreadId {
    hash64(&[thread.as_str().as_bytes()])
}

pub(super) fn count_key(thread: &SessionId, count: &Count) -> Key {
    Key::of(&[thread.as_str().as_bytes(), count.total.map(u64::to_le_bytes).as_flattened()])
}

pub(super) fn claim(
    thread: &SessionId,
    count: &Count,
    entries: &Entries<'_>,
) -> (ThreadId, Total, Claim) {
    let entry =
        count.tokens.map(|tokens| entries.entry(count_key(thread, count), count.at, tokens));
    (
        id(thread),
        count.total,
        Claim { uncovered: entry.is_some(), at: count.at, turn: count.turn, entry },
    )
}

pub(super) struct Changes {
    /// Whether each fork, and each claim, changed the state.
    pub forks: Vec<bool>,
    pub claims: Vec<bool>,
    pub retracted: Vec<Key>,
    pub counted: Vec<Entry>,
}

pub(super) fn apply(
    pages: &mut dyn Pages,
    forks: &[&Fork],
    claims: Vec<(ThreadId, Total, Claim)>,
) -> Result<Changes, Fault> {
    let linked = forks.iter().flat_map(|fork| [id(&fork.thread), id(&fork.parent)]);
    let mut family =
        Family::load(pages, claims.iter().map(|claim| claim.0).chain(linked).collect())?;
    let mut before = FxHashSet::default();
    family.each_request(|entry| before.extend([entry]));

    let forks = forks.iter().map(|fork| family.link(fork)).collect();
    let claims = claims
        .into_iter()
        .map(|(thread, total, claim)| family.claim(thread, total, claim))
        .collect();

    let mut counted = Vec::new();
    family.each_request(|entry| counted.extend((!before.remove(&entry)).then_some(entry)));
    for id in family.changed {
        THREADS.set(pages, id, &family.threads[&id])?;
    }
    Ok(Changes {
        forks,
        claims,
        retracted: before.into_iter().map(|entry| entry.key).collect(),
        counted,
    })
}

/// Some threads with all their relatives.
#[derive(Default)]
struct Family {
    threads: FxHashMap<ThreadId, Thread>,
    changed: BTreeSet<ThreadId>,
}

impl Family {
    fn load(pages: &dyn Pages, mut wanted: Vec<ThreadId>) -> Result<Self, Fault> {
        let mut family = Self::default();
        while let Some(id) = wanted.pop() {
            if let std::collections::hash_map::Entry::Vacant(slot) = family.threads.entry(id) {
                let thread = slot.insert(THREADS.get(pages, id)?.unwrap_or_default());
                wanted.extend(thread.children.iter().chain(thread.parent.as_ref().map(|it| &it.1)));
            }
        }
        Ok(family)
    }

    fn link(&mut self, fork: &Fork) -> bool {
        let (child, parent) = (id(&fork.thread), id(&fork.parent));
        let known = &mut self.threads.entry(child).or_default().parent;
        if child == parent || known.is_some_and(|known| known <= (fork.at, parent)) {
            return false;
        }
        *known = Some((fork.at, parent));
        self.threads.entry(parent).or_default().children.insert(child);
        self.changed.extend([child, parent]);
        true
    }

    fn claim(&mut self, thread: ThreadId, total: Total, claim: Claim) -> bool {
        let claims = &mut self.threads.entry(thread).or_default().claims;
        let stands = claims.get(&total).is_none_or(|known| claim < *known);
        if stands {
            claims.insert(total, claim);
            self.changed.insert(thread);
        }
        stands
    }

    /// A thread's ancestors, nearest first, each with the time at which the line left it.
    fn ancestors(&self, id: ThreadId) -> Vec<(Millis, ThreadId)> {
        let mut seen = FxHashSet::from_iter([id]);
        let parent = |id| self.threads.get(&id)?.parent;
        std::iter::successors(parent(id), |link| parent(link.1))
            .take_while(|link| seen.insert(link.1))
            .collect()
    }

    /// Visits the claims that are requests: not covered by a record, and not inherited.
    fn each_request(&self, mut visit: impl FnMut(Entry)) {
        // Where an ancestor's log is gone, its heirs' equal claims of one turn are one request.
        let mut orphans: FxHashMap<_, Entry> = FxHashMap::default();
        for (id, thread) in &self.threads {
            let ancestors = self.ancestors(*id);
            let lost = ancestors
                .last()
                .map(|link| link.1)
                .filter(|root| self.threads[root].claims.is_empty());
            for (total, claim) in &thread.claims {
                let Some(entry) = claim.entry else { continue };
                let had_it = |&(left, ancestor): &(Millis, ThreadId)| {
                    self.threads[&ancestor]
                        .claims
                        .get(total)
                        .is_some_and(|theirs| theirs.at <= left)
                };
                match lost {
                    _ if ancestors.iter().any(had_it) => {}
                    None => visit(entry),
                    Some(root) => {
                        let first = orphans.entry((root, total, claim.turn)).or_insert(entry);
                        if (entry.at, entry.key) < (first.at, first.key) {
                            *first = entry;
                        }
                    }
                }
            }
        }
        orphans.into_values().for_each(visit);
    }
}
