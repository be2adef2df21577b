//! Evidence that a candidate was active in a run. It comes from records, never from the user.

use projections::paired::{Candidate, Sign, Snapshot, Witness};

use super::{gitnexus, headroom, mcptoon};
use crate::agents::Agent;
use crate::error::Result;
use crate::ledger::Ledger;
use crate::optimizers::wired::alone_since;
use crate::optimizers::wiring::ImporterMode;
use crate::optimizers::{Optimizer, optimizer};

const EXPERIMENTAL: [&dyn Experimental; 3] =
    [&headroom::Headroom, &mcptoon::Mcptoon, &gitnexus::GitNexus];

pub(super) trait Experimental: Sync {
    fn candidate(&self) -> Candidate;

    fn witness(&self, question: Question<'_>) -> Result<Witness>;
}

#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub ledger: &'a Ledger,
    pub agent: &'a dyn Agent,
    /// `None` at the start of a run.
    pub start: Option<&'a Snapshot>,
}

pub fn witness(candidate: Option<Candidate>, question: Question<'_>) -> Result<Witness> {
    if let Some(provider) = candidate.and_then(Candidate::provider) {
        return managed(optimizer(provider), question).map(Witness::from);
    }
    let experimental = EXPERIMENTAL.into_iter().find(|it| Some(it.candidate()) == candidate);
    experimental.map_or(Ok(Sign::Unknown.into()), |it| it.witness(question))
}

/// A managed optimizer was used if it left a receipt for this agent inside the run.
fn managed(
    optimizer: &dyn Optimizer,
    Question { ledger, agent, start }: Question<'_>,
) -> Result<Sign> {
    let Some(start) = start else { return Ok(Sign::Unknown) };
    let alone = alone_since(ledger, optimizer.provider(), agent.harness())?;
    Ok(match optimizer.receipt(ledger, agent, start.at, alone) {
        Some(_) => Sign::Used,
        None if optimizer.importer_mode(ledger) == ImporterMode::Native => Sign::Unused,
        None => Sign::Unknown,
    })
}
