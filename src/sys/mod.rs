//! Thin helpers over the operating system. Nothing here knows about agents or the ledger.

pub mod files;
pub mod process;
pub mod random;
pub mod repo;
pub mod rpc;
pub mod tail;
