//! Timed records that count once each, with running sums.
//!
//! Three tables hold a series: which hour each key is in, the records of each hour, and each day's
//! sums by quarter hour. Every time zone is a whole number of quarter hours from UTC, so any local
//! day is a set of sums, and only the ragged ends of a period need the records.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash};
use std::ops::{AddAssign, Range, SubAssign};

use chrono::NaiveDate;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3;

use super::{Pages, Table};
use crate::ids::Millis;
use crate::log::Fault;
use crate::period::Period;

/// In milliseconds.
pub const QUARTER_HOUR: i64 = 15 * 60 * 1000;
const HOUR: i64 = 4 * QUARTER_HOUR;
const DAY: i64 = Millis::DAY;
const INDEX_BITS: u32 = 9;

/// What makes two records the same one: 128 bits of a hash.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key(
    #[serde(with = "postcard::fixint::le")] u64,
    #[serde(with = "postcard::fixint::le")] u64,
);

impl Key {
    pub fn of(parts: &[&[u8]]) -> Self {
        let chain = |seed: u128, part: &&[u8]| xxh3::xxh3_128_with_seed(part, seed as u64);
        let hash = parts.iter().fold(0, chain);
        Self((hash >> 64) as u64, hash as u64)
    }

    fn page(self) -> u32 {
        (self.0 >> (64 - INDEX_BITS)) as u32
    }
}

pub trait Record: Hash + Serialize + DeserializeOwned {
    /// What records are summed by, beside their time.
    type Cell: Ord + Clone + Serialize + DeserializeOwned;
    type Sum: Default + PartialEq + Copy + AddAssign + SubAssign + Serialize + DeserializeOwned;

    fn key(&self) -> Key;
    /// Milliseconds since the epoch.
    fn at(&self) -> i64;
    /// Of two records with one key, the higher counts. Only equal records may tie.
    fn rank(&self) -> impl Ord;
    fn cell(&self) -> Self::Cell;
    fn sum(&self) -> Self::Sum;
}

/// A quarter hour of the day, a cell and its sum.
type Rollup<R> = (u8, <R as Record>::Cell, <R as Record>::Sum);

pub struct Series<R: Record> {
    index: Table<(Key, u32)>,
    hours: Table<R>,
    days: Table<Rollup<R>>,
}

/// The number of the hour or day that an instant lies in.
fn ordinal(at: i64, length: i64) -> u32 {
    (at / length).clamp(0, i64::from(u32::MAX)) as u32
}

impl<R: Record> Series<R> {
    /// Uses the three tables from `first`.
    pub const fn new(first: u8) -> Self {
        Self { index: Table::new(first), hours: Table::new(first + 1), days: Table::new(first + 2) }
    }

    /// Counts each record unless an equal or higher one with its key counts already, and says of
    /// each whether it now does.
    pub fn offer(&self, pages: &mut dyn Pages, records: &[R]) -> Result<Vec<bool>, Fault> {
        let mut best: Vec<(Key, usize)> = records.iter().map(R::key).zip(0..).collect();
        best.sort_unstable_by(|a, b| {
            a.0.cmp(&b.0).then_with(|| records[b.1].rank().cmp(&records[a.1].rank()))
        });
        best.dedup_by_key(|entry| entry.0);

        let mut accepted = vec![false; records.len()];
        let mut contests: BTreeMap<u32, FxHashMap<Key, usize>> = BTreeMap::new();
        for group in best.chunk_by(|a, b| a.0.page() == b.0.page()) {
            let page = group[0].0.page();
            let mut held = vec![None; group.len()];
            self.index.each(pages, page..=page, |_, (key, hour)| {
                if let Ok(position) = group.binary_search_by_key(&key, |entry| entry.0) {
                    held[position] = Some(hour);
                }
            })?;
            let mut fresh = Vec::new();
            for (&(key, offered), hour) in group.iter().zip(held) {
                accepted[offered] = true;
                match hour {
                    Some(hour) => contests.entry(hour).or_default().extend([(key, offered)]),
                    None => fresh.push((key, ordinal(records[offered].at(), HOUR))),
                }
            }
            if !fresh.is_empty() {
                self.index.append(pages, page, &fresh)?;
            }
        }

        let mut beaten = Vec::new();
        for (hour, rivals) in contests {
            let mut moved = Vec::new();
            self.remove(pages, hour, &mut beaten, |holder| {
                let Some(&offered) = rivals.get(&holder.key()) else { return false };
                accepted[offered] = records[offered].rank() > holder.rank();
                let new_hour = ordinal(records[offered].at(), HOUR);
                if accepted[offered] && new_hour != hour {
                    moved.push((holder.key(), new_hour));
                }
                accepted[offered]
            })?;
            moved
                .into_iter()
                .try_for_each(|(key, hour)| self.point(pages, key, Some(hour)).map(drop))?;
        }

        let winners = records.iter().zip(&accepted).filter(|(_, accepted)| **accepted);
        let mut winners: Vec<&R> = winners.map(|(record, _)| record).collect();
        winners.sort_by_key(|record| record.at());
        for group in winners.chunk_by(|a, b| ordinal(a.at(), HOUR) == ordinal(b.at(), HOUR)) {
            self.hours.append(pages, ordinal(group[0].at(), HOUR), group.iter().copied())?;
        }
        self.adjust(pages, winners, R::Sum::add_assign)?;
        self.adjust(pages, beaten.iter().collect(), R::Sum::sub_assign)?;
        Ok(accepted)
    }

    /// Stops counting the records with these keys.
    pub fn retract(&self, pages: &mut dyn Pages, keys: &[Key]) -> Result<(), Fault> {
        let mut removed = Vec::new();
        for &key in keys {
            if let Some(hour) = self.point(pages, key, None)? {
                self.remove(pages, hour, &mut removed, |record| record.key() == key)?;
            }
        }
        self.adjust(pages, removed.iter().collect(), R::Sum::sub_assign)
    }

    /// Files a key under another hour, or none, and returns the one that it had.
    fn point(
        &self,
        pages: &mut dyn Pages,
        key: Key,
        hour: Option<u32>,
    ) -> Result<Option<u32>, Fault> {
        let mut entries = self.index.load(pages, key.page())?;
        let before = entries.extract_if(.., |entry| entry.0 == key).last().map(|entry| entry.1);
        entries.extend(hour.map(|hour| (key, hour)));
        self.index.save(pages, key.page(), &entries)?;
        Ok(before)
    }

    fn remove(
        &self,
        pages: &mut dyn Pages,
        hour: u32,
        removed: &mut Vec<R>,
        doomed: impl FnMut(&mut R) -> bool,
    ) -> Result<(), Fault> {
        let (mut records, before) = (self.hours.load(pages, hour)?, removed.len());
        removed.extend(records.extract_if(.., doomed));
        if removed.len() > before { self.hours.save(pages, hour, &records) } else { Ok(()) }
    }

    /// Adds records to their days' sums, or takes them out.
    fn adjust(
        &self,
        pages: &mut dyn Pages,
        mut records: Vec<&R>,
        change: fn(&mut R::Sum, R::Sum),
    ) -> Result<(), Fault> {
        records.sort_by_key(|record| record.at());
        for group in records.chunk_by(|a, b| ordinal(a.at(), DAY) == ordinal(b.at(), DAY)) {
            let day = ordinal(group[0].at(), DAY);
            let stored = self.days.load(pages, day)?.into_iter();
            let mut sums: BTreeMap<_, _> =
                stored.map(|(quarter, cell, sum)| ((quarter, cell), sum)).collect();
            for record in group {
                let quarter = (record.at().rem_euclid(DAY) / QUARTER_HOUR) as u8;
                change(sums.entry((quarter, record.cell())).or_default(), record.sum());
            }
            let kept = sums.into_iter().filter(|(_, sum)| *sum != R::Sum::default());
            let kept: Vec<_> = kept.map(|((quarter, cell), sum)| (quarter, cell, sum)).collect();
            self.days.save(pages, day, &kept)?;
        }
        Ok(())
    }

    /// Visits sums that add up to the period's, each with the start of its quarter hour.
    pub fn sums(
        &self,
        pages: &dyn Pages,
        period: Period,
        mut visit: impl FnMut(i64, R::Cell, R::Sum),
    ) -> Result<(), Fault> {
        let floor = |at: i64| at - at.rem_euclid(QUARTER_HOUR);
        let Range { start, end } = period.millis();
        let whole_start = floor(start + QUARTER_HOUR - 1).min(end);
        let whole = whole_start..floor(end).max(whole_start);
        let days = ordinal(whole.start, DAY)..=ordinal(whole.end - 1, DAY);
        self.days.each(pages, days, |day, (quarter, cell, sum)| {
            let at = i64::from(day) * DAY + i64::from(quarter) * QUARTER_HOUR;
            if whole.contains(&at) {
                visit(at, cell, sum);
            }
        })?;
        for edge in [start..whole.start, whole.end..end] {
            self.within(pages, edge, |record| {
                visit(floor(record.at()), record.cell(), record.sum())
            })?;
        }
        Ok(())
    }

    /// Visits the records that count in a period, hour by hour.
    pub fn records(
        &self,
        pages: &dyn Pages,
        period: Period,
        visit: impl FnMut(R),
    ) -> Result<(), Fault> {
        self.within(pages, period.millis(), visit)
    }

    /// For telling which of an event's records count.
    pub fn standing<'a>(&'a self, pages: &'a dyn Pages) -> Standing<'a, R> {
        Standing { series: self, pages, days: FxHashMap::default() }
    }

    fn within(
        &self,
        pages: &dyn Pages,
        span: Range<i64>,
        mut visit: impl FnMut(R),
    ) -> Result<(), Fault> {
        if span.is_empty() {
            return Ok(());
        }
        self.hours.each(
            pages,
            ordinal(span.start, HOUR)..=ordinal(span.end - 1, HOUR),
            |_, record| {
                if span.contains(&record.at()) {
                    visit(record);
                }
            },
        )
    }
}

/// Hashes of the records that count, loaded by UTC day as they are needed.
pub struct Standing<'a, R: Record> {
    series: &'a Series<R>,
    pages: &'a dyn Pages,
    days: FxHashMap<NaiveDate, FxHashSet<u64>>,
}

impl<R: Record> Standing<'_, R> {
    /// A test of whether a record of that day counts.
    pub fn on(&mut self, day: NaiveDate) -> Result<impl Fn(&R) -> bool, Fault> {
        if !self.days.contains_key(&day) {
            let mut hashes = FxHashSet::default();
            self.series.records(self.pages, Period::utc_day(day), |record| {
                hashes.insert(FxBuildHasher.hash_one(record));
            })?;
            self.days.insert(day, hashes);
        }
        let hashes = &self.days[&day];
        Ok(move |record: &R| hashes.contains(&FxBuildHasher.hash_one(record)))
    }
}
