//! The same task run with and without a candidate: captures, verdicts, campaigns and gates.
//!
//! [`Pairs`] folds the events. Everything else here is a function of it.

pub mod assessment;
pub mod campaign;
pub mod claims;
pub mod cost;
pub mod delta;
mod event;
pub mod gates;
mod id;
pub mod pair;
mod runs;
pub mod steps;
#[cfg(test)]
pub(crate) mod tests;

pub use event::{
    Basis, Candidate, CandidateObserved, Conditions, Outcome, RunDiscarded, RunFinished, RunId,
    RunStarted, SessionUse, Sign, Snapshot, Variant, Witness,
};
pub use id::{BadId, BenchmarkId, Slot};
pub use runs::{Pair, Pairs, Run};
