//! Paired benchmarks and candidates.

pub mod candidates;
pub mod capture;
pub mod figures;
pub mod matrix;
pub mod pair;
