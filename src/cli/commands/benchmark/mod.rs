//! Paired benchmarks and candidates.

pub mod candidates;
pub mod capture;
pub mod matrix;
pub mod pair;
pub mod sections;
