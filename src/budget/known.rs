//! One agent's latest observations in the ledger, and adding to them.

use projections::allowance::{AllowanceObserved, Reading};
use projections::ids::Harness;

use crate::error::Result;
use crate::ledger::Ledger;

/// Enough observations to hold whatever several sessions record at about the same time.
pub(super) const LATEST: usize = 64;

pub(super) struct Known<'a> {
    ledger: &'a Ledger,
    harness: Harness,
    /// In the order recorded.
    pub observations: Vec<AllowanceObserved>,
}

impl<'a> Known<'a> {
    pub fn read(ledger: &'a Ledger, harness: Harness, count: usize) -> Result<Self> {
        let events = ledger.newest(Some(harness.into()), count)?;
        Ok(Self {
            ledger,
            harness,
            observations: events.into_iter().rev().map(|it| it.body).collect(),
        })
    }

    pub fn readings(&self) -> Vec<Reading> {
        self.observations.iter().flat_map(AllowanceObserved::readings).collect()
    }

    /// Appends those of `fresh` that are news of this agent. With none it takes no lock.
    pub fn record(&mut self, mut fresh: Vec<AllowanceObserved>) -> Result<()> {
        let (ledger, now) = (self.ledger, self.ledger.host().now());
        fresh.retain(|it| it.harness == self.harness && it.is_news(&self.observations, now));
        if fresh.is_empty() {
            return Ok(());
        }
        fresh.sort_by_key(|observed| observed.observed_at);
        ledger.write(|| {
            let meanwhile = Self::read(ledger, self.harness, LATEST)?.observations;
            for observed in fresh {
                if observed.is_news(&self.observations, now) {
                    if observed.is_news(&meanwhile, now) {
                        ledger.append(&observed)?;
                    }
                    self.observations.push(observed);
                }
            }
            Ok(())
        })
    }
}
