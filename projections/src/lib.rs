//! The pure half of token-harness: event types, the folds over them, and the decision rules.
//!
//! Nothing here reads a file, a clock or the environment. Events arrive through [`log::Log`] and
//! `now` is an argument, so a ledger and a bundle give the same report.

pub mod advice;
pub mod allowance;
pub mod catalog;
pub mod chain;
pub mod context;
pub mod demand;
pub mod event;
pub mod evidence;
pub mod explain;
pub mod handoff;
pub mod ids;
pub mod insights;
pub mod live;
pub mod log;
pub mod machines;
pub mod mcp;
pub mod names;
pub mod paired;
pub mod period;
pub mod prices;
pub mod readiness;
pub mod savings;
pub mod schedule;
pub mod setup;
pub mod skipped;
pub mod stack;
pub mod stats;
pub mod store;
mod tokens;
pub mod upkeep;
pub mod usage;
pub mod words;
pub mod work;
