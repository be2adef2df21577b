//! `benchmark-live`: the real agents on the same tasks under different arms, compared by the
//! provider's own usage figures.
//!
//! [`plan`] resolves the options, [`campaign`] runs each [`attempt`], [`judge`] gives a verdict from
//! what an attempt left on disk, and [`audit`] does so again from scratch.

pub mod arms;
mod attempt;
pub mod audit;
mod caller;
pub mod campaign;
pub mod cost;
pub mod demo;
pub mod files;
pub mod freeze;
pub mod helper;
pub mod judge;
pub mod overhead;
pub mod plan;
pub mod processes;
mod progress;
pub mod provenance;
mod proxy;
pub mod recorder;
mod stage;
pub mod store;
pub mod tasks;
