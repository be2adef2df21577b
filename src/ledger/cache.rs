//! Projections kept in the ledger's file, so that a report folds only what is new.
//!
//! Each set of machines has its own cache of each projection, with the rules that it was made under
//! and the last event applied.

use std::ops::RangeInclusive;

use projections::ids::Digest;
use projections::log::Fault;
use projections::store::{
    Batch, Bulk, BulkFold, PAGE_ID_BITS, PageId, Pages, Projection, VisitPage, hash64,
};
use rusqlite::{Connection, OptionalExtension, Row};

use super::{Ledger, View};
use crate::error::Result;

/// It ends each page, so that damage to a cache gives an error and not a wrong figure.
fn checksum(row: u64, page: &[u8]) -> [u8; 8] {
    hash64(&[&row.to_le_bytes(), page]).to_le_bytes()
}

/// A row's id and page, unless it is damaged.
fn sound<'a>(row: &'a Row<'_>) -> Option<(u64, &'a [u8])> {
    let (id, (page, sum)) =
        (row.get(0).ok()?, row.get_ref(1).ok()?.as_blob().ok()?.split_last_chunk()?);
    (*sum == checksum(id, page)).then_some((id, page))
}

pub(super) struct Cache<'a> {
    db: &'a Connection,
    id: u64,
}

impl Cache<'_> {
    /// A page's row id is its cache's id, then its own.
    fn row(&self, page: PageId) -> u64 {
        self.id << PAGE_ID_BITS | page
    }

    fn visit(&self, ids: RangeInclusive<PageId>, visit: VisitPage<'_>) -> Result<()> {
        let mut select =
            self.db.prepare_cached("SELECT id, bytes FROM cache_pages WHERE id BETWEEN ? AND ?")?;
        let mut rows = select.query((self.row(*ids.start()), self.row(*ids.end())))?;
        while let Some(row) = rows.next()? {
            let (id, page) = sound(row).ok_or(Fault::Cache(postcard::Error::DeserializeBadCrc))?;
            visit(id.wrapping_sub(self.row(0)), page)?;
        }
        Ok(())
    }

    fn store(&self, id: PageId, mut bytes: Vec<u8>) -> Result<()> {
        bytes.extend(checksum(self.row(id), &bytes));
        self.db
            .prepare_cached("REPLACE INTO cache_pages VALUES (?, ?)")?
            .execute((self.row(id), bytes))?;
        Ok(())
    }

    fn mark(&self, applied: i64) -> Result<()> {
        self.db.execute("UPDATE caches SET applied = ? WHERE id = ?", (applied, self.id))?;
        Ok(())
    }
}

impl Pages for Cache<'_> {
    fn scan(&self, ids: RangeInclusive<PageId>, visit: VisitPage<'_>) -> Result<(), Fault> {
        Ok(self.visit(ids, visit)?)
    }

    fn save(&mut self, id: PageId, bytes: Vec<u8>) -> Result<(), Fault> {
        Ok(self.store(id, bytes)?)
    }
}

impl<'a> View<'a> {
    fn machines_id(&self) -> String {
        let origins: Vec<_> =
            self.origins.iter().map(|origin| origin.as_str().as_bytes()).collect();
        Digest::of_parts(&origins).short()
    }

    fn cache_name(&self, projection: &dyn Projection) -> String {
        format!("{} {}", projection.name(), self.machines_id())
    }

    /// The cache made under the present rules, and the last event applied to it.
    fn cache(&self, projection: &dyn Projection) -> Result<Option<(Cache<'a>, i64)>> {
        let db = &self.ledger.db;
        let mut select =
            db.prepare_cached("SELECT id, applied FROM caches WHERE name = ? AND rules = ?")?;
        let key = (self.cache_name(projection), projection.rules());
        Ok(select
            .query_row(key, |row| Ok((Cache { db, id: row.get(0)? }, row.get(1)?)))
            .optional()?)
    }

    fn current(&self, projection: &dyn Projection) -> Result<Option<Cache<'a>>> {
        let newest = self.ledger.newest_row(projection.kind())?;
        let is_current = |applied: i64| applied == newest && self.up_to.is_none();
        Ok(self.cache(projection)?.filter(|cache| is_current(cache.1)).map(|cache| cache.0))
    }

    /// The projection's cache if it is up to date. This never writes or waits.
    pub fn cached(&self, projection: &dyn Projection) -> Result<Option<Box<dyn Pages + 'a>>> {
        Ok(self.current(projection)?.map(|cache| Box::new(cache) as _))
    }

    pub(super) fn refresh(&self, projection: &dyn Projection) -> Result<Cache<'a>> {
        if let Some(cache) = self.current(projection)? {
            return Ok(cache);
        }
        self.ledger.write(|| {
            let (mut cache, applied) = match self.cache(projection)? {
                Some(found) => found,
                None => (self.empty_cache(projection)?, 0),
            };
            let mut unseen = self.clone();
            unseen.after = applied;
            projection.fold(&unseen, &mut cache)?;
            cache.mark(self.ledger.newest_row(projection.kind())?)?;
            Ok(cache)
        })
    }

    fn empty_cache(&self, projection: &dyn Projection) -> Result<Cache<'a>> {
        let db = &self.ledger.db;
        let sql = "INSERT INTO caches (name, rules, applied) VALUES (?1, ?2, 0)
                   ON CONFLICT (name) DO UPDATE SET rules = ?2, applied = 0 RETURNING id";
        let id =
            db.query_row(sql, (self.cache_name(projection), projection.rules()), |row| row.get(0))?;
        let cache = Cache { db, id };
        let rows = (cache.row(0), cache.row((1 << PAGE_ID_BITS) - 1));
        db.execute("DELETE FROM cache_pages WHERE id BETWEEN ? AND ?", rows)?;
        Ok(cache)
    }
}

impl Ledger {
    fn newest_row(&self, kind: &str) -> Result<i64> {
        let mut select =
            self.db.prepare_cached("SELECT ifnull(max(id), 0) FROM events WHERE kind = ?")?;
        Ok(select.query_row([kind], |row| row.get(0))?)
    }

    /// Appends the records of `candidates` that change the projection, and returns how many did.
    pub fn absorb<F: BulkFold>(&self, fold: &F, candidates: Vec<F::Event>) -> Result<usize> {
        let mut batch: Batch<_> =
            candidates.into_iter().map(|event| (self.origin.clone(), event)).collect();
        self.write(|| {
            let mut cache = self.local_view().refresh(fold)?;
            fold.apply(&mut cache, &mut batch)?;
            let fresh: Vec<_> =
                batch.into_iter().map(|it| it.1).filter(|event| event.records() > 0).collect();
            let records = fresh.iter().map(Bulk::records).sum();
            self.append_all(fresh)?;
            cache.mark(self.newest_row(fold.kind())?)?;
            Ok(records)
        })
    }

    pub(super) fn caches_are_sound(&self) -> rusqlite::Result<bool> {
        let mut select = self.db.prepare("SELECT id, bytes FROM cache_pages")?;
        let mut checks = select.query_map([], |row| Ok(sound(row).is_some()))?;
        checks.try_fold(true, |all, this| Ok(all & this?))
    }

    /// Drops the caches that cover any other machine.
    pub(super) fn drop_shared_caches(&self) -> Result<()> {
        self.db.execute(
            "DELETE FROM caches WHERE name NOT LIKE '% ' || ?",
            [self.local_view().machines_id()],
        )?;
        let orphans = format!(
            "DELETE FROM cache_pages WHERE id >> {PAGE_ID_BITS} NOT IN (SELECT id FROM caches)"
        );
        Ok(self.db.execute_batch(&orphans)?)
    }

    /// Drops every cache. The next report folds its projection again from the events.
    pub fn drop_caches(&self) -> Result<()> {
        let sql = "DELETE FROM caches; DELETE FROM cache_pages; DELETE FROM memos";
        self.write(|| Ok(self.db.execute_batch(sql)?))
    }
}
