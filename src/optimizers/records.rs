//! Where an optimizer records what it did, and the sizes in those records.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use projections::ids::Harness;
use projections::savings::{Baseline, Delivery, Reduction, Unit};
use smol_str::SmolStr;

use crate::error::Result;
use crate::host::Host;
use crate::ledger::Ledger;
use crate::sources::{Source, Stop};

pub trait Records {
    /// Where its records usually are, whether or not there are any.
    fn record_path(&self, host: &Host) -> PathBuf;

    /// What a reader of its figures must know.
    fn record_caveat(&self) -> &'static str;

    fn record_sources(&self, ledger: &Ledger) -> Result<Vec<Source>>;

    fn read_records(
        &self,
        source: &Source,
        position: &[u8],
        found: &mut FoundReductions,
    ) -> io::Result<Stop>;
}

/// What some operations have in common, before their directory is salted.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Operation {
    pub dir: Option<SmolStr>,
    pub harness: Option<Harness>,
    pub unit: Unit,
    pub delivery: Delivery,
    pub baseline: Baseline,
}

#[derive(Debug, Default)]
pub struct FoundReductions {
    pub runs: BTreeMap<Operation, Vec<Reduction>>,
}

impl FoundReductions {
    pub fn push(&mut self, operation: Operation, row: Reduction) {
        self.runs.entry(operation).or_default().push(row);
    }
}
