//! Sums reductions, each once.

use std::ops::{AddAssign, SubAssign};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Baseline, Delivery, Reduction, ReductionRun, ReductionsImported, Unit};
use crate::ids::{Harness, Millis, Origin, Provider, SaltedId};
use crate::log::Fault;
use crate::store::{Batch, BulkFold, Key, Map, Pages, Record, Series, hash64};

pub(super) const REDUCTIONS: Series<Entry> = Series::new(0);
pub(super) const SOURCES: Map<Source> = Map::new(4, 2);

/// The most output that an agent passes to the model. It cuts or swaps out anything longer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub tokens: u64,
    pub characters: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { tokens: 7_500, characters: 30_000 }
    }
}

/// Where some operations come from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Source {
    pub machine: Origin,
    pub provider: Provider,
    pub project: Option<SaltedId>,
    pub harness: Option<Harness>,
    pub unit: Unit,
    pub delivery: Delivery,
}

/// What an operation did, as far as its own record tells.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) enum Outcome {
    Shrank,
    Unchanged,
    Grew,
    Failed,
    Oversized,
    WholeFile,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct Sizes {
    pub operations: u64,
    pub before: u64,
    pub after: u64,
    pub claimed: i64,
}

impl Sizes {
    pub fn saved(&self) -> i64 {
        self.before.wrapping_sub(self.after) as i64
    }
}

impl AddAssign for Sizes {
    fn add_assign(&mut self, other: Self) {
        self.operations += other.operations;
        self.before = self.before.wrapping_add(other.before);
        self.after = self.after.wrapping_add(other.after);
        self.claimed = self.claimed.wrapping_add(other.claimed);
    }
}

impl SubAssign for Sizes {
    fn sub_assign(&mut self, other: Self) {
        self.operations -= other.operations;
        self.before = self.before.wrapping_sub(other.before);
        self.after = self.after.wrapping_sub(other.after);
        self.claimed = self.claimed.wrapping_sub(other.claimed);
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Entry {
    pub key: Key,
    pub at: Millis,
    pub cell: Cell,
    pub sizes: Sizes,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct Cell {
    #[serde(with = "postcard::fixint::le")]
    pub source: u64,
    pub outcome: Outcome,
}

impl Record for Entry {
    type Cell = Cell;
    type Sum = Sizes;

    fn key(&self) -> Key {
        self.key
    }

    fn at(&self) -> i64 {
        self.at.get()
    }

    fn rank(&self) -> impl Ord {
        (self.sizes, self.at, self.cell)
    }

    fn cell(&self) -> Cell {
        self.cell
    }

    fn sum(&self) -> Sizes {
        self.sizes
    }
}

/// The reductions projection.
#[derive(Debug, Clone, Copy)]
pub struct ReductionFold(pub Limits);

impl Source {
    pub fn of(
        machine: &Origin,
        provider: Provider,
        run: &ReductionRun,
    ) -> Result<(u64, Self), Fault> {
        let ReductionRun { harness, unit, delivery, .. } = *run;
        let source = Self {
            machine: machine.clone(),
            provider,
            project: run.project.clone(),
            harness,
            unit,
            delivery,
        };
        Ok((hash64(&[&postcard::to_stdvec(&source)?]), source))
    }
}

impl ReductionFold {
    pub(super) fn entry(
        &self,
        provider: Provider,
        source: u64,
        run: &ReductionRun,
        row: &Reduction,
    ) -> Entry {
        let Reduction { at, before, after, claimed, .. } = *row;
        let limit = match run.unit {
            Unit::Tokens => self.0.tokens,
            Unit::Characters => self.0.characters,
        };
        let outcome = match run.baseline {
            _ if before > limit => Outcome::Oversized,
            Baseline::WholeFile => Outcome::WholeFile,
            Baseline::Failed => Outcome::Failed,
            Baseline::Output if after < before => Outcome::Shrank,
            Baseline::Output if after > before => Outcome::Grew,
            Baseline::Output => Outcome::Unchanged,
        };
        let key = Key::of(&[<&str>::from(provider).as_bytes(), row.id.as_bytes()]);
        Entry {
            key,
            at,
            cell: Cell { source, outcome },
            sizes: Sizes { operations: 1, before, after, claimed },
        }
    }
}

impl BulkFold for ReductionFold {
    type Event = ReductionsImported;
    const NAME: &'static str = "reductions";

    fn rules(&self) -> String {
        format!("2 {:?}", self.0)
    }

    fn apply(
        &self,
        pages: &mut dyn Pages,
        batch: &mut Batch<ReductionsImported>,
    ) -> Result<(), Fault> {
        let (mut sources, mut entries) = (std::collections::BTreeMap::new(), Vec::new());
        for (machine, event) in batch.iter() {
            for run in &event.runs {
                let (id, source) = Source::of(machine, event.provider, run)?;
                sources.insert(id, source);
                entries.extend(run.rows.iter().map(|row| self.entry(event.provider, id, run, row)));
            }
        }
        SOURCES.add(pages, sources)?;
        let mut fresh = REDUCTIONS.offer(pages, &entries)?.into_iter();
        for (_, event) in batch {
            event.runs.retain_mut(|run| {
                run.rows.retain(|_| fresh.next() == Some(true));
                !run.rows.is_empty()
            });
        }
        Ok(())
    }
}
