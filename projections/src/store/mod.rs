//! Where large projections keep their state: numbered pages of bytes, in the ledger's cache or in
//! memory. A fold sees only [`Pages`], so the cache and `bundle verify` run the same code.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3;

use crate::event::Event;
use crate::ids::Origin;
use crate::log::{Fault, Log, decode};

mod map;
mod series;

pub use map::Map;
pub use series::{Key, QUARTER_HOUR, Record, Series};

/// How many bits a [`PageId`] takes.
pub const PAGE_ID_BITS: u32 = PAGE_BITS + 4;
const PAGE_BITS: u32 = 42;

/// A table's number in the high bits, and a page's number in the low ones.
pub type PageId = u64;
pub type VisitPage<'a> = &'a mut dyn FnMut(PageId, &[u8]) -> Result<(), Fault>;

pub trait Pages {
    /// Visits, in order, the pages in `ids` that exist.
    fn scan(&self, ids: RangeInclusive<PageId>, visit: VisitPage<'_>) -> Result<(), Fault>;
    fn save(&mut self, id: PageId, bytes: Vec<u8>) -> Result<(), Fault>;
}

/// A fold that is worth caching. Its result must not depend on the order or grouping of events.
pub trait Projection {
    fn name(&self) -> &'static str;
    /// The one kind of event that it reads.
    fn kind(&self) -> &'static str;
    /// Its version and parameters. A cache made under other rules is rebuilt.
    fn rules(&self) -> String;
    /// Adds the log's events to the state in `pages`.
    fn fold(&self, log: &dyn Log, pages: &mut dyn Pages) -> Result<(), Fault>;
}

/// An event that holds many records, all of one UTC day.
pub trait Bulk: Event + Send {
    fn records(&self) -> usize;
}

/// Events, or candidates for events, each with the machine that saw it.
pub type Batch<E> = Vec<(Origin, E)>;

/// A [`Projection`] over one kind of bulk event.
pub trait BulkFold {
    type Event: Bulk;
    const NAME: &'static str;

    fn rules(&self) -> String;

    /// Folds a batch in, and leaves in it only the records that changed the state. An importer
    /// appends just those, so reading a source again adds nothing.
    fn apply(&self, pages: &mut dyn Pages, batch: &mut Batch<Self::Event>) -> Result<(), Fault>;
}

impl<F: BulkFold> Projection for F {
    fn name(&self) -> &'static str {
        F::NAME
    }

    fn kind(&self) -> &'static str {
        F::Event::KIND
    }

    fn rules(&self) -> String {
        BulkFold::rules(self)
    }

    fn fold(&self, log: &dyn Log, pages: &mut dyn Pages) -> Result<(), Fault> {
        let (mut batch, mut gathered, mut folded) = (Batch::new(), 0, 0);
        log.scan(self.kind(), None, &mut |header, body| {
            let event = decode::<F::Event>(header, body)?;
            gathered += event.body.records();
            batch.push((event.origin, event.body));
            if gathered >= batch_size(folded) {
                folded += std::mem::take(&mut gathered);
                self.apply(pages, &mut std::mem::take(&mut batch))?;
            }
            Ok(())
        })?;
        self.apply(pages, &mut batch)
    }
}

/// A log that can also hand out its projections.
pub trait Source: Log {
    fn folded(&self, projection: &dyn Projection) -> Result<Box<dyn Pages + '_>, Fault>;
}

#[derive(Debug, Default)]
pub struct Memory(BTreeMap<PageId, Vec<u8>>);

impl Memory {
    pub fn folded(log: &dyn Log, projection: &dyn Projection) -> Result<Self, Fault> {
        let mut pages = Self::default();
        projection.fold(log, &mut pages)?;
        Ok(pages)
    }
}

impl Pages for Memory {
    fn scan(&self, ids: RangeInclusive<PageId>, visit: VisitPage<'_>) -> Result<(), Fault> {
        self.0.range(ids).try_for_each(|(id, bytes)| visit(*id, bytes))
    }

    fn save(&mut self, id: PageId, mut bytes: Vec<u8>) -> Result<(), Fault> {
        bytes.shrink_to_fit();
        self.0.insert(id, bytes);
        Ok(())
    }
}

/// How many records to gather before folding, given how many were folded so far. Each batch reads
/// the whole index, so batches grow with the history, up to a bound on memory.
pub fn batch_size(folded: usize) -> usize {
    (folded / 4).clamp(28_000, 110_000)
}

/// A hash for keys, the same on every machine and in every release. It is not for secrets or proof.
pub fn fast_hash(bytes: &[u8]) -> u64 {
    xxh3::xxh3_64(bytes)
}

/// Like [`fast_hash`], for several values.
pub fn hash64(parts: &[&[u8]]) -> u64 {
    parts.iter().fold(0, |seed, part| xxh3::xxh3_64_with_seed(part, seed))
}

/// One numbered set of pages, each a run of encoded `T`s.
struct Table<T>(u8, std::marker::PhantomData<fn() -> T>);

impl<T: Serialize + DeserializeOwned> Table<T> {
    const fn new(number: u8) -> Self {
        Self(number, std::marker::PhantomData)
    }

    fn id(&self, page: u64) -> PageId {
        u64::from(self.0) << PAGE_BITS | page
    }

    fn each(
        &self,
        pages: &dyn Pages,
        numbers: RangeInclusive<u64>,
        mut visit: impl FnMut(u64, T),
    ) -> Result<(), Fault> {
        if numbers.is_empty() {
            return Ok(());
        }
        pages.scan(self.id(*numbers.start())..=self.id(*numbers.end()), &mut |id, mut bytes| {
            while !bytes.is_empty() {
                let (item, rest) = postcard::take_from_bytes(bytes)?;
                visit(id - self.id(0), item);
                bytes = rest;
            }
            Ok(())
        })
    }

    fn load(&self, pages: &dyn Pages, page: u64) -> Result<Vec<T>, Fault> {
        let mut items = Vec::new();
        self.each(pages, page..=page, |_, item| items.push(item))?;
        Ok(items)
    }

    fn save<'a>(
        &self,
        pages: &mut dyn Pages,
        page: u64,
        items: impl IntoIterator<Item = &'a T>,
    ) -> Result<(), Fault>
    where
        T: 'a,
    {
        self.save_after(pages, page, Vec::new(), items)
    }

    /// Adds to a page without decoding it.
    fn append<'a>(
        &self,
        pages: &mut dyn Pages,
        page: u64,
        items: impl IntoIterator<Item = &'a T>,
    ) -> Result<(), Fault>
    where
        T: 'a,
    {
        let mut existing = Vec::new();
        pages.scan(self.id(page)..=self.id(page), &mut |_, bytes| {
            existing.extend_from_slice(bytes);
            Ok(())
        })?;
        self.save_after(pages, page, existing, items)
    }

    fn save_after<'a>(
        &self,
        pages: &mut dyn Pages,
        page: u64,
        bytes: Vec<u8>,
        items: impl IntoIterator<Item = &'a T>,
    ) -> Result<(), Fault>
    where
        T: 'a,
    {
        let bytes =
            items.into_iter().try_fold(bytes, |bytes, item| postcard::to_extend(item, bytes))?;
        pages.save(self.id(page), bytes)
    }
}
