//! Thin helpers over the operating system. Nothing here knows about agents or the ledger.

pub mod documents;
pub mod files;
pub mod git;
pub mod loopback;
pub mod parallel;
pub mod pattern;
pub mod process;
pub mod random;
pub mod repo;
pub mod rpc;
pub mod shell;
pub mod tail;
pub mod version;
