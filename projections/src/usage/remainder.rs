//! What a client's own totals show beyond its per-request records.
//!
//! A total is cumulative across resumes, and a fork starts from its parent's. So sessions that
//! share a total are reconciled together: what their totals grew by, less all their requests.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::{Buckets, ClientTotal};
use crate::ids::{Millis, SessionId};

/// Sessions whose totals descend from one another, with those totals.
pub(super) struct Lineage<'a> {
    pub sessions: BTreeSet<&'a SessionId>,
    totals: Vec<&'a ClientTotal>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Tie<'a> {
    Session(&'a SessionId),
    Start(Millis),
}

fn ties(total: &ClientTotal) -> impl Iterator<Item = Tie<'_>> {
    let sessions = total.ancestors.iter().chain([&total.session]);
    sessions.map(Tie::Session).chain([Tie::Start(total.started)])
}

pub(super) fn lineages(totals: &[ClientTotal]) -> Vec<Lineage<'_>> {
    let mut tied: FxHashMap<Tie<'_>, Vec<usize>> = FxHashMap::default();
    for (index, total) in totals.iter().enumerate() {
        ties(total).for_each(|tie| tied.entry(tie).or_default().push(index));
    }
    let mut placed = vec![false; totals.len()];
    let mut lineages = Vec::new();
    for first in 0..totals.len() {
        let mut lineage = Lineage { sessions: BTreeSet::new(), totals: Vec::new() };
        let mut pending = vec![first];
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut placed[index], true) {
                let total = &totals[index];
                lineage.totals.push(total);
                lineage.sessions.extend(total.ancestors.iter().chain([&total.session]));
                pending.extend(ties(total).filter_map(|tie| tied.remove(&tie)).flatten());
            }
        }
        lineage.totals.sort_by_key(|total| (total.tokens.total(), total.at, *total));
        lineages.extend((!lineage.totals.is_empty()).then_some(lineage));
    }
    lineages
}

impl<'a> Lineage<'a> {
    /// The total that dates the remainder and gives it its project.
    pub fn latest(&self) -> &'a ClientTotal {
        self.totals.iter().max_by_key(|total| total.at).expect("a lineage has a total")
    }

    /// The excess over `recorded`, the tokens of all the sessions' requests. A killed client leaves
    /// its total below its records, which is no excess.
    pub fn remainder(&self, recorded: Buckets) -> Buckets {
        let mut spans: BTreeMap<_, (usize, &ClientTotal)> = BTreeMap::new();
        for (position, total) in self.totals.iter().enumerate() {
            spans.entry((&total.session, total.started)).or_insert((position, total)).1 = total;
        }
        let mut grown = Buckets::default();
        for (first, last) in spans.into_values() {
            grown += last.tokens.zip(self.inherited(first), u64::saturating_sub);
        }
        grown.zip(recorded, u64::saturating_sub)
    }

    /// The total that a session began from: the largest earlier one that its first contains.
    fn inherited(&self, first: usize) -> Buckets {
        let heir = self.totals[first];
        let could_precede = |total: &&&ClientTotal| {
            total.started == heir.started
                && total.at <= heir.first_request.unwrap_or(heir.at)
                && total.tokens.zip(heir.tokens, u64::max) == heir.tokens
        };
        let mut earlier = self.totals[..first].iter().rev().filter(could_precede);
        let parent = earlier.clone().find(|total| heir.ancestors.contains(&total.session));
        // A fork that made no request has its parent's total exactly, and may sort before it.
        let twin = earlier.clone().find(|total| total.tokens == heir.tokens);
        twin.or(parent).or_else(|| earlier.next()).map(|total| total.tokens).unwrap_or_default()
    }
}
