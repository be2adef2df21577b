//! Everything in token-harness that touches the world. `docs/architecture.md` is the map.

pub mod agents;
pub mod budget;
pub mod bundle;
pub mod candidates;
pub mod cli;
pub mod config;
pub mod context;
pub mod dashboard;
pub mod error;
pub mod host;
pub mod import;
pub mod insights;
pub mod ledger;
pub mod live;
pub mod optimizers;
pub mod paired;
pub mod report;
pub mod sample;
pub mod schedule;
pub mod scripted;
pub mod setup;
pub mod stack;
pub mod sys;
pub mod web;
pub mod work;
