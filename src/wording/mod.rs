//! Figures and verdicts in words, the same in a terminal and on a page.

pub mod format;
pub mod live;
pub mod paired;
