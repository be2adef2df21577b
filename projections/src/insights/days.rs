//! Replays threads by the day on which they began, and remembers each day's totals.
//!
//! A memo holds a digest of all that its totals depend on, so a report is the same with memos and
//! without. A repeat then replays only the days that changed, and those that its period cuts.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::fold::{SPANS, Span, THREADS};
use super::replay::Replay;
use super::tally::Tally;
use super::totals::Totals;
use crate::ids::{Harness, Millis};
use crate::log::Fault;
use crate::prices::Prices;
use crate::savings::Timeline;
use crate::store::{Pages, fast_hash};
use crate::usage::Filter;

/// Rises with any change to the replay or to [`Totals`]. Memos of another version are unreadable.
pub const MEMO_VERSION: u32 = 1;

/// For each agent and day: a digest of the inputs, and the totals. One set serves one project, or all.
#[derive(Default, Serialize, Deserialize)]
pub struct Memos {
    days: BTreeMap<(Harness, u32), (u64, Totals)>,
    /// Whether a report added to them.
    #[serde(skip)]
    pub changed: bool,
}

fn digest(value: &impl Serialize) -> Result<u64, Fault> {
    Ok(fast_hash(&postcard::to_stdvec(value)?))
}

pub(super) struct Inputs<'a> {
    pub pages: &'a dyn Pages,
    pub prices: &'a Prices,
    pub wiring: &'a Timeline,
    pub filter: &'a Filter,
}

impl Inputs<'_> {
    pub fn totals(&self, memos: &mut Memos) -> Result<Totals, Fault> {
        let mut spans = Vec::new();
        SPANS.each(self.pages, |id, span| spans.push((id, span)))?;
        let mut spans: Vec<_> = spans.iter().map(|(id, span)| (*id, span)).collect();
        // Originals come before their copies.
        spans.sort_by_cached_key(|(id, it)| (it.harness, it.first, it.info.forked, it.steps, *id));
        let mut totals = Totals::default();
        for spans in spans.chunk_by(|a, b| a.1.harness == b.1.harness) {
            self.add_agent(spans, memos, &mut totals)?;
        }
        Ok(totals)
    }

    fn add_agent(
        &self,
        spans: &[(u64, &Span)],
        memos: &mut Memos,
        totals: &mut Totals,
    ) -> Result<(), Fault> {
        let period = self.filter.period.millis();
        let basis = digest(&(self.prices.table(), self.wiring.rewriters().collect::<Vec<_>>()))?;
        let mut digests: BTreeMap<u32, u64> = BTreeMap::new();
        for (day, digest) in spans.iter().flat_map(|(_, span)| &span.days) {
            digests.entry(*day).and_modify(|all| *all ^= digest).or_insert(*digest);
        }
        let last_redated = spans.iter().rfind(|it| it.1.info.redated).map(|it| it.1.first);
        let mut earlier = Earlier::default();
        for day in spans.chunk_by(|a, b| a.1.first.day_number() == b.1.first.day_number()) {
            let first = day[0].1;
            if last_redated < Some(first.first) {
                earlier.forget_before(first.first);
            }
            let admitted = || day.iter().map(|it| it.1).filter(|span| self.admits(span));
            let Some(last) = admitted().map(|span| span.last).max() else {
                earlier.unread.extend(day);
                continue;
            };
            let is_whole = period.contains(&first.first.get()) && period.contains(&last.get());
            if !is_whole || self.filter.session.is_some() {
                totals.merge(self.replay(day, &period, &mut earlier)?);
                continue;
            }
            // Copies bear their originals' times, unless they are redated.
            let began = first.first.day_number();
            let since = if admitted().any(|span| span.info.redated) { 0 } else { began };
            let steps = Vec::from_iter(digests.range(since..=last.day_number()));
            let inputs = digest(&(basis, steps, &self.filter.project))?;
            let memo = memos.days.entry((first.harness, began)).or_default();
            if memo.0 == inputs {
                earlier.unread.extend(day);
            } else {
                *memo = (inputs, self.replay(day, &period, &mut earlier)?);
                memos.changed = true;
            }
            totals.merge(memo.1.clone());
        }
        Ok(())
    }

    fn admits(&self, span: &Span) -> bool {
        self.filter.admits(span.harness, span.info.project.as_ref(), &span.info.session)
    }

    fn replay<'a>(
        &self,
        day: &[(u64, &'a Span)],
        period: &Range<i64>,
        earlier: &mut Earlier<'a>,
    ) -> Result<Totals, Fault> {
        let mut tally = Tally::new(self.filter.session.is_some());
        for &(id, span) in day {
            let in_period = span.first.get() < period.end && span.last.get() >= period.start;
            if !in_period || !self.admits(span) {
                earlier.unread.push((id, span));
                continue;
            }
            let since = if span.info.redated { Millis::default() } else { span.first };
            earlier.read_since(self.pages, since)?;
            let Some(thread) = THREADS.get(self.pages, id)? else { continue };
            Replay::new(&thread, span.harness, self.prices, &mut tally).run(|at, step| {
                let is_copy = earlier.note(step, span.last).is_some_and(|held| held >= since);
                !is_copy && period.contains(&at.get())
            });
            tally.end_thread(span.harness, self.wiring);
        }
        Ok(tally.into_totals())
    }
}

/// The threads that began before the one being replayed, which may have copied steps from them.
#[derive(Default)]
struct Earlier<'a> {
    unread: Vec<(u64, &'a Span)>,
    /// For each step of the others: when the last thread that holds it ended.
    steps: FxHashMap<u64, Millis>,
}

impl Earlier<'_> {
    /// Records a step of a thread that ended at `last`, and returns what was known of it.
    fn note(&mut self, step: u64, last: Millis) -> Option<Millis> {
        let known = self.steps.insert(step, last);
        if let Some(later) = known.filter(|known| *known > last) {
            self.steps.insert(step, later);
        }
        known
    }

    /// Reads the threads that had not ended before `since`.
    fn read_since(&mut self, pages: &dyn Pages, since: Millis) -> Result<(), Fault> {
        for (id, span) in Vec::from_iter(self.unread.extract_if(.., |it| it.1.last >= since)) {
            for entry in THREADS.get(pages, id)?.into_iter().flat_map(|thread| thread.steps) {
                self.note(entry.2, span.last);
            }
        }
        Ok(())
    }

    fn forget_before(&mut self, at: Millis) {
        self.unread.retain(|(_, span)| span.last >= at);
        self.steps.retain(|_, last| *last >= at);
    }
}
