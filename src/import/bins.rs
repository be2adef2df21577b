//! Sorting records into events of one writer, one UTC day and a bounded size.

use chrono::NaiveDate;
use projections::ids::Millis;
use rustc_hash::FxHashMap;

/// Keeps a body under about 1 MB even if every record is a run of its own.
const MOST_RECORDS: usize = 3_000;

pub struct Bins<W, E> {
    new: fn(W, NaiveDate) -> E,
    /// For each writer and day: the event being filled, and how full it is.
    open: FxHashMap<(W, NaiveDate), (usize, usize)>,
    events: Vec<((NaiveDate, W), E)>,
}

impl<W: Copy + Ord + std::hash::Hash, E> Bins<W, E> {
    pub fn new(new: fn(W, NaiveDate) -> E) -> Self {
        Self { new, open: FxHashMap::default(), events: Vec::new() }
    }

    /// The event that takes `records` more of this writer and time.
    pub fn event(&mut self, writer: W, at: Millis, records: usize) -> &mut E {
        let day = at.day();
        let (index, held) = self.open.entry((writer, day)).or_insert((0, MOST_RECORDS));
        if *held + records > MOST_RECORDS {
            (*index, *held) = (self.events.len(), 0);
            self.events.push(((day, writer), (self.new)(writer, day)));
        }
        *held += records;
        &mut self.events[*index].1
    }

    /// Hands `rows` to `add` in stretches, each with the event that it belongs in.
    pub fn spread<T>(
        &mut self,
        writer: W,
        mut rows: Vec<T>,
        at: fn(&T) -> Millis,
        mut add: impl FnMut(&mut E, Vec<T>),
    ) {
        while let Some(last) = rows.last().map(at) {
            let same_day = |row: &&T| at(row).day_number() == last.day_number();
            let count = rows.iter().rev().take_while(same_day).take(MOST_RECORDS).count();
            let stretch = if count == rows.len() {
                std::mem::take(&mut rows)
            } else {
                rows.split_off(rows.len() - count)
            };
            add(self.event(writer, last, count), stretch);
        }
    }

    /// The events, by day.
    pub fn into_events(mut self) -> Vec<E> {
        self.events.sort_by_key(|(order, _)| *order);
        self.events.into_iter().map(|(_, event)| event).collect()
    }
}
