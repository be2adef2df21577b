//! The experimental tools: finding them, and the witnesses of their activation. We ask each for its
//! version and run nothing else of it.

use projections::paired::{Candidate, CandidateObserved};

use crate::error::Result;
use crate::host::Host;
use crate::ledger::Ledger;
use crate::sys::version;

mod gitnexus;
mod headroom;
mod mcptoon;
mod use_log;
pub mod witness;

pub(crate) fn look_for(host: &Host, candidate: Candidate) -> CandidateObserved {
    let found = version::probe(host, candidate.program());
    CandidateObserved { candidate, installed: found.path.is_some(), version: found.version }
}

/// Appends an observation that differs from the last.
pub(crate) fn record(ledger: &Ledger, observed: &CandidateObserved) -> Result<()> {
    let last = ledger.latest::<CandidateObserved>(Some(observed.candidate.program()))?;
    // The sample has no programs to find.
    let is_sample = ledger.host().demo && last.is_some();
    if !is_sample && last.is_none_or(|last| last.body != *observed) {
        ledger.append(observed)?;
    }
    Ok(())
}
