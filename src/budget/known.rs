//! One agent's latest observations in the ledger, and adding to them.

use projections::allowance::{AllowanceObserved, Reading};
use projections::ids::Harness;

use crate::error::{Diagnostic, Result};
use crate::ledger::{Ledger, UNWRITABLE};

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

    /// Takes in those of `fresh` that are news of this agent, and appends them. With none it takes
    /// no lock.
    pub fn record(&mut self, mut fresh: Vec<AllowanceObserved>) -> Result<()> {
        let (ledger, now, known) = (self.ledger, self.ledger.host().now(), self.observations.len());
        fresh.sort_by_key(|observed| observed.observed_at);
        for observed in fresh {
            if observed.harness == self.harness && observed.is_news(&self.observations, now) {
                self.observations.push(observed);
            }
        }
        let news = &self.observations[known..];
        if news.is_empty() {
            return Ok(());
        }
        ledger.write(|| {
            let meanwhile = Self::read(ledger, self.harness, LATEST)?.observations;
            let mut unrecorded = news.iter().filter(|it| it.is_news(&meanwhile, now));
            unrecorded.try_for_each(|observed| ledger.append(observed).map(drop))
        })
    }

    /// The same, for advice, which an agent also asks for in a sandbox that keeps us from writing.
    pub fn record_if_writable(&mut self, fresh: Vec<AllowanceObserved>) -> Result<()> {
        self.record(fresh).or_else(|error| {
            if error.code() != UNWRITABLE {
                return Err(error);
            }
            let message =
                "The ledger cannot be written here, so the newest reading is not recorded.";
            let warning = Diagnostic::warning("reading-unrecorded", message);
            self.ledger.host().report(warning.hint("Nothing to do: the figures include it."));
            Ok(())
        })
    }
}
