//! Counts each request once, whatever the order in which its copies arrive.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{ClientTotal, Run, Setting, Tally, Tokens, UsageImported, threads};
use crate::ids::{Harness, Millis, Origin};
use crate::log::Fault;
use crate::prices::Prices;
use crate::store::{Batch, Bulk, BulkFold, Key, Map, Pages, Record, Series, hash64};

pub(super) const REQUESTS: Series<Entry> = Series::new(0);
pub(super) const CONTEXTS: Map<Context> = Map::new(4, 7);
pub(super) const CLIENT_TOTALS: Map<(Harness, ClientTotal)> = Map::new(5, 7);
pub(super) const THREADS: Map<threads::Thread> = Map::new(6, 32);

/// Who made some requests, and where.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Context {
    pub machine: Origin,
    pub harness: Harness,
    pub setting: Setting,
}

impl Context {
    /// Ids break ties between copies. The high half holds nothing salted, so that every ledger
    /// gives a copied request to the same session.
    fn id(&self) -> Result<u64, Fault> {
        let session = hash64(&[self.setting.session.as_str().as_bytes()]);
        Ok(session << 32 | hash64(&[&postcard::to_stdvec(self)?]) >> 32)
    }
}

/// A request, as the fold keeps it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct Entry {
    pub key: Key,
    pub at: Millis,
    #[serde(with = "postcard::fixint::le")]
    pub context: u64,
    pub copied: bool,
    /// The highest long-context threshold that its prompt exceeds, or 0.
    pub band: u32,
    pub tokens: Tokens,
}

impl Record for Entry {
    type Cell = (u64, u32);
    type Sum = Tally;

    fn key(&self) -> Key {
        self.key
    }

    fn at(&self) -> i64 {
        self.at.get()
    }

    /// A reply is logged while it grows and forks copy it, so the largest is the whole one.
    fn rank(&self) -> impl Ord {
        (self.tokens.total(), !self.copied, Reverse(self.at), self.context, self.tokens)
    }

    fn cell(&self) -> Self::Cell {
        (self.context, self.band)
    }

    fn sum(&self) -> Tally {
        Tally { requests: 1, tokens: self.tokens }
    }
}

/// The usage projection.
#[derive(Debug, Clone)]
pub struct UsageFold {
    /// The prompt sizes above which some model costs more. Sums are kept apart by them.
    pub thresholds: BTreeSet<u32>,
}

impl Prices {
    /// The usage projection that keeps this table's price classes apart.
    pub fn fold(&self) -> UsageFold {
        let thresholds: BTreeSet<_> =
            self.table().prices.iter().filter_map(|rate| Some(rate.long_context?.above)).collect();
        UsageFold { thresholds }
    }
}

/// Makes the entries of one run.
pub(super) struct Entries<'a> {
    fold: &'a UsageFold,
    context: u64,
    copied: bool,
}

impl Entries<'_> {
    pub fn entry(&self, key: Key, at: Millis, tokens: Tokens) -> Entry {
        let exceeded = |threshold: &u32| tokens.prompt() > u64::from(*threshold);
        let band = self.fold.thresholds.iter().copied().rfind(exceeded).unwrap_or(0);
        Entry { key, at, context: self.context, copied: self.copied, band, tokens }
    }
}

pub(super) fn request_key(id: &str) -> Key {
    Key::of(&[id.as_bytes()])
}

impl UsageFold {
    pub(super) fn entries(
        &self,
        machine: &Origin,
        harness: Harness,
        run: &Run,
    ) -> Result<(Entries<'_>, Context), Fault> {
        let context = Context { machine: machine.clone(), harness, setting: run.setting.clone() };
        Ok((Entries { fold: self, context: context.id()?, copied: run.copied }, context))
    }
}

impl BulkFold for UsageFold {
    type Event = UsageImported;
    const NAME: &'static str = "usage";

    fn rules(&self) -> String {
        format!("2 {:?}", self.thresholds)
    }

    fn apply(&self, pages: &mut dyn Pages, batch: &mut Batch<UsageImported>) -> Result<(), Fault> {
        let mut contexts = BTreeMap::new();
        let mut requests = Vec::with_capacity(batch.iter().map(|(_, event)| event.records()).sum());
        let mut claims = Vec::new();
        for (machine, event) in batch.iter() {
            for run in &event.runs {
                let (entries, context) = self.entries(machine, event.harness, run)?;
                contexts.insert(entries.context, context);
                let entry =
                    |it: &super::Request| entries.entry(request_key(&it.id), it.at, it.tokens);
                requests.extend(run.requests.iter().map(entry));
                claims.extend(
                    run.counts.iter().map(|count| threads::claim(run.thread(), count, &entries)),
                );
            }
        }
        CONTEXTS.add(pages, contexts)?;
        let forks: Vec<_> = batch.iter().flat_map(|(_, event)| &event.forks).collect();
        let changes = threads::apply(pages, &forks, claims)?;
        REQUESTS.retract(pages, &changes.retracted)?;
        requests.extend(changes.counted);
        let mut fresh_requests = REQUESTS.offer(pages, &requests)?.into_iter();
        drop(requests);

        let (mut fresh_forks, mut fresh_counts) =
            (changes.forks.into_iter(), changes.claims.into_iter());
        for (_, event) in batch.iter_mut() {
            event.forks.retain(|_| fresh_forks.next() == Some(true));
            event.runs.retain_mut(|run| {
                run.requests.retain(|_| fresh_requests.next() == Some(true));
                run.counts.retain(|_| fresh_counts.next() == Some(true));
                !(run.requests.is_empty() && run.counts.is_empty())
            });
        }
        keep_client_totals(pages, batch)
    }
}

fn keep_client_totals(
    pages: &mut dyn Pages,
    batch: &mut Batch<UsageImported>,
) -> Result<(), Fault> {
    let key = |total: &ClientTotal| {
        let counts = total.tokens.to_array().map(u64::to_le_bytes);
        let times = [total.started, total.at].map(|at| at.get().to_le_bytes());
        hash64(&[total.session.as_str().as_bytes(), times.as_flattened(), counts.as_flattened()])
    };
    let mut totals: BTreeMap<_, (Harness, ClientTotal)> = BTreeMap::new();
    for (_, event) in batch.iter() {
        for total in &event.client_totals {
            totals.entry(key(total)).or_insert_with(|| (event.harness, total.clone()));
        }
    }
    let mut added = BTreeSet::from_iter(CLIENT_TOTALS.add(pages, totals)?);
    for (_, event) in batch {
        event.client_totals.retain(|total| added.remove(&key(total)));
    }
    Ok(())
}
