//! Keyed state, spread over pages by the key's hash.

use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Pages, Table};
use crate::log::Fault;

/// Values under 64-bit hashes. Fewer `bits` put more values on a page, which suits a map that is
/// read whole; 32 give each value a page of its own.
pub struct Map<V> {
    table: Table<(u64, V)>,
    bits: u32,
}

impl<V: Serialize + DeserializeOwned> Map<V> {
    pub const fn new(table: u8, bits: u32) -> Self {
        Self { table: Table::new(table), bits }
    }

    pub fn page(&self, key: u64) -> u64 {
        key >> (64 - self.bits)
    }

    /// The entry under `key`, with all others on its page.
    pub fn around(&self, pages: &dyn Pages, key: u64) -> Result<Vec<(u64, V)>, Fault> {
        self.table.load(pages, self.page(key))
    }

    pub fn get(&self, pages: &dyn Pages, key: u64) -> Result<Option<V>, Fault> {
        Ok(self.around(pages, key)?.into_iter().find(|entry| entry.0 == key).map(|entry| entry.1))
    }

    pub fn each(&self, pages: &dyn Pages, mut visit: impl FnMut(u64, V)) -> Result<(), Fault> {
        self.table.each(pages, 0..=self.page(u64::MAX), |_, (key, value)| visit(key, value))
    }

    /// Stores each value unless its key is taken, and returns the keys that were not.
    pub fn add(&self, pages: &mut dyn Pages, entries: BTreeMap<u64, V>) -> Result<Vec<u64>, Fault> {
        let entries: Vec<_> = entries.into_iter().collect();
        let mut added = Vec::new();
        for group in entries.chunk_by(|a, b| self.page(a.0) == self.page(b.0)) {
            let mut taken: Vec<_> = self.around(pages, group[0].0)?.iter().map(|it| it.0).collect();
            taken.sort_unstable();
            let fresh: Vec<_> =
                group.iter().filter(|it| taken.binary_search(&it.0).is_err()).collect();
            added.extend(fresh.iter().map(|entry| entry.0));
            if !fresh.is_empty() {
                self.table.append(pages, self.page(group[0].0), fresh)?;
            }
        }
        Ok(added)
    }

    pub fn set(&self, pages: &mut dyn Pages, key: u64, value: &V) -> Result<(), Fault> {
        let (others, entry) = (self.around(pages, key)?, postcard::to_stdvec(&(key, value))?);
        self.table.save_after(pages, self.page(key), entry, others.iter().filter(|it| it.0 != key))
    }

    pub fn set_all(
        &self,
        pages: &mut dyn Pages,
        mut entries: BTreeMap<u64, V>,
    ) -> Result<(), Fault> {
        while let Some(&first) = entries.keys().next() {
            let mut page: BTreeMap<_, _> = self.around(pages, first)?.into_iter().collect();
            while let Some(entry) =
                entries.first_entry().filter(|it| self.page(*it.key()) == self.page(first))
            {
                page.extend([entry.remove_entry()]);
            }
            self.table.save(pages, self.page(first), &Vec::from_iter(page))?;
        }
        Ok(())
    }
}
