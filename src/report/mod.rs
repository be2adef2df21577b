//! Reports on usage and savings, as the command line and the app both show them.

pub mod flat;
pub mod history;
pub mod period;
pub mod savings;
