//! Timed records that count once each, with running sums.
//!
//! A series has an index of the hour that each key is in, the records of each hour, and each day's
//! sums by quarter hour. Every time zone is a whole number of quarter hours from UTC, so any local
//! day is a set of sums, and only the ragged ends of a period need the records.
//!
//! The index and the records come in generations. A large batch starts a new one, so that it
//! rewrites no page of the earlier ones.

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
const INDEX_BITS: u32 = 8;
/// Enough for the hours up to the year 9999.
const HOUR_BITS: u32 = 27;
/// A batch joins the newest generation only if it is below the first size, and that below the second.
const SMALL_BATCH: usize = 4_000;
const FULL_GENERATION: usize = 32_000;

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

    fn top(self, bits: u32) -> u64 {
        self.0 >> (64 - bits)
    }

    fn page(self, generation: u64) -> u64 {
        generation << INDEX_BITS | self.top(INDEX_BITS)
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
    /// One page, with how many records each generation was given.
    generations: Table<usize>,
    index: Table<(Key, u32)>,
    hours: Table<R>,
    days: Table<Rollup<R>>,
}

/// The number of the hour or day that an instant lies in.
fn ordinal(at: i64, length: i64) -> u64 {
    (at / length).clamp(0, (1 << HOUR_BITS) - 1) as u64
}

fn hour_page(generation: u64, hour: u64) -> u64 {
    generation << HOUR_BITS | hour
}

/// Keys in order, each with its position in the caller's list.
type Keys<'a> = &'a [(Key, usize)];

fn in_order_of_time<'a, R: Record>(records: impl IntoIterator<Item = &'a R>) -> Vec<&'a R> {
    let mut timed: Vec<_> = records.into_iter().map(|record| (record.at(), record)).collect();
    timed.sort_unstable_by_key(|it| it.0);
    timed.into_iter().map(|it| it.1).collect()
}

impl<R: Record> Series<R> {
    /// Uses the four tables from `first`.
    pub const fn new(first: u8) -> Self {
        Self {
            generations: Table::new(first),
            index: Table::new(first + 1),
            hours: Table::new(first + 2),
            days: Table::new(first + 3),
        }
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
        best.iter().for_each(|entry| accepted[entry.1] = true);
        self.remove(pages, &best, |offered, holder| {
            accepted[offered] = records[offered].rank() > holder.rank();
            accepted[offered]
        })?;
        best.retain(|entry| accepted[entry.1]);
        if !best.is_empty() {
            self.add(pages, &best, records)?;
        }
        Ok(accepted)
    }

    /// Stops counting the records with these keys.
    pub fn retract(&self, pages: &mut dyn Pages, keys: &[Key]) -> Result<(), Fault> {
        let mut keys: Vec<_> = keys.iter().copied().zip(0..).collect();
        keys.sort_unstable();
        self.remove(pages, &keys, |_, _| true)
    }

    fn add(&self, pages: &mut dyn Pages, keys: Keys<'_>, records: &[R]) -> Result<(), Fault> {
        let mut sizes = self.generations.load(pages, 0)?;
        match sizes.last_mut().filter(|size| keys.len() < SMALL_BATCH && **size < FULL_GENERATION) {
            Some(size) => *size += keys.len(),
            None => sizes.push(keys.len()),
        }
        self.generations.save(pages, 0, &sizes)?;
        let generation = sizes.len() as u64 - 1;

        let hour = |record: &R| ordinal(record.at(), HOUR);
        for group in keys.chunk_by(|a, b| a.0.page(0) == b.0.page(0)) {
            let entries: Vec<_> =
                group.iter().map(|it| (it.0, hour(&records[it.1]) as u32)).collect();
            self.index.append(pages, group[0].0.page(generation), &entries)?;
        }
        let added = in_order_of_time(keys.iter().map(|entry| &records[entry.1]));
        for group in added.chunk_by(|a, b| hour(a) == hour(b)) {
            self.hours.append(
                pages,
                hour_page(generation, hour(group[0])),
                group.iter().copied(),
            )?;
        }
        self.adjust(pages, &added, R::Sum::add_assign)
    }

    /// For each page of records that holds any of the keys: those keys.
    fn find(
        &self,
        pages: &dyn Pages,
        keys: Keys<'_>,
    ) -> Result<BTreeMap<u64, FxHashMap<Key, usize>>, Fault> {
        // Nearly all keys of the index are not wanted, and one look at this says so.
        let bits = (keys.len() * 16).max(2).ilog2();
        let mut maybe_wanted = vec![false; 1 << bits];
        keys.iter().for_each(|entry| maybe_wanted[entry.0.top(bits) as usize] = true);
        let neighbours = Vec::from_iter(keys.chunk_by(|a, b| b.0.page(0) - a.0.page(0) <= 1));

        let mut found: BTreeMap<_, FxHashMap<_, _>> = BTreeMap::new();
        for generation in self.all_generations(pages)? {
            for group in &neighbours {
                let span = group[0].0.page(generation)..=group[group.len() - 1].0.page(generation);
                self.index.each(pages, span, |_, (key, hour)| {
                    if maybe_wanted[key.top(bits) as usize]
                        && let Ok(position) = group.binary_search_by_key(&key, |entry| entry.0)
                    {
                        let page = hour_page(generation, hour.into());
                        found.entry(page).or_default().extend([group[position]]);
                    }
                })?;
            }
        }
        Ok(found)
    }

    fn all_generations(&self, pages: &dyn Pages) -> Result<Range<u64>, Fault> {
        Ok(0..self.generations.load(pages, 0)?.len() as u64)
    }

    /// Takes out each record with one of the keys, if `loses` says so of the key's position and it.
    fn remove(
        &self,
        pages: &mut dyn Pages,
        keys: Keys<'_>,
        mut loses: impl FnMut(usize, &R) -> bool,
    ) -> Result<(), Fault> {
        let (mut removed, mut unlisted) = (Vec::new(), BTreeMap::<_, FxHashSet<_>>::new());
        for (page, rivals) in self.find(pages, keys)? {
            let (mut records, before) = (self.hours.load(pages, page)?, removed.len());
            let lost = |it: &mut R| rivals.get(&it.key()).is_some_and(|rival| loses(*rival, it));
            removed.extend(records.extract_if(.., lost));
            for key in removed[before..].iter().map(R::key) {
                unlisted.entry(key.page(page >> HOUR_BITS)).or_default().insert(key);
            }
            if removed.len() > before {
                self.hours.save(pages, page, &records)?;
            }
        }
        for (page, keys) in unlisted {
            let entries = self.index.load(pages, page)?;
            self.index.save(pages, page, entries.iter().filter(|it| !keys.contains(&it.0)))?;
        }
        self.adjust(pages, &in_order_of_time(&removed), R::Sum::sub_assign)
    }

    /// Adds records to their days' sums, or takes them out.
    fn adjust(
        &self,
        pages: &mut dyn Pages,
        records: &[&R],
        change: fn(&mut R::Sum, R::Sum),
    ) -> Result<(), Fault> {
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
            let at = day as i64 * DAY + i64::from(quarter) * QUARTER_HOUR;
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
        let (first, last) = (ordinal(span.start, HOUR), ordinal(span.end - 1, HOUR));
        self.all_generations(pages)?.try_for_each(|generation| {
            let hours = hour_page(generation, first)..=hour_page(generation, last);
            self.hours.each(pages, hours, |_, record| {
                if span.contains(&record.at()) {
                    visit(record);
                }
            })
        })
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
            self.series.within(self.pages, Period::utc_day(day).millis(), |record| {
                hashes.insert(FxBuildHasher.hash_one(record));
            })?;
            self.days.insert(day, hashes);
        }
        let hashes = &self.days[&day];
        Ok(move |record: &R| hashes.contains(&FxBuildHasher.hash_one(record)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::Memory;

    /// A key, a time and an amount. The larger amount counts.
    #[derive(Debug, Clone, Copy, PartialEq, Hash, Serialize, Deserialize)]
    struct Row(u16, i64, i64);

    impl Record for Row {
        type Cell = ();
        type Sum = i64;

        fn key(&self) -> Key {
            Key::of(&[&self.0.to_le_bytes()])
        }

        fn at(&self) -> i64 {
            self.1
        }

        fn rank(&self) -> impl Ord {
            (self.2, self.1)
        }

        fn cell(&self) {}

        fn sum(&self) -> i64 {
            self.2
        }
    }

    #[test]
    fn generations_count_what_one_map_would() {
        let (series, mut pages) = (Series::<Row>::new(0), Memory::default());
        let (mut rng, mut model) = (fastrand::Rng::with_seed(1), BTreeMap::<u16, Row>::new());
        for size in [3, 9_000, 40, 9_000, 0, 1, 500, 20_000, 7] {
            let row = |_| Row(rng.u16(..30_000), rng.i64(0..3 * DAY), rng.i64(1..1_000));
            let rows: Vec<_> = (0..size).map(row).collect();
            let before = model.clone();
            for row in &rows {
                let held = model.entry(row.0).or_insert(*row);
                *held = std::cmp::max_by_key(*held, *row, |it| (it.2, it.1));
            }
            let is_new = |row: &Row| model[&row.0] == *row && before.get(&row.0) != Some(row);
            assert_eq!(
                series.offer(&mut pages, &rows).unwrap(),
                Vec::from_iter(rows.iter().map(is_new))
            );

            let gone = (0..50).filter_map(|_| model.remove(&rng.u16(..30_000)));
            series.retract(&mut pages, &Vec::from_iter(gone.map(|row| row.key()))).unwrap();
            let span = rng.i64(0..DAY)..rng.i64(DAY..3 * DAY);
            let at = |millis| crate::ids::Timestamp::from_timestamp_millis(millis).unwrap();
            let mut sum = 0;
            let period = Period::between(at(span.start), at(span.end));
            series.sums(&pages, period, |_, (), part| sum += part).unwrap();
            assert_eq!(
                sum,
                model.values().filter(|it| span.contains(&it.1)).map(|it| it.2).sum::<i64>()
            );
        }
        assert_eq!(series.all_generations(&pages).unwrap(), 0..4);
    }
}
