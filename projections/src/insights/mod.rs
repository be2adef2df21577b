//! Where the tokens go. Logs say what each request cost, and what entered the context before it;
//! the split between the two is an estimate.

mod advice;
mod days;
mod event;
mod fold;
mod replay;
mod report;
mod summary;
mod tally;
mod totals;

pub use advice::{Advice, Ceiling};
pub use days::{MEMO_VERSION, Memos};
pub use event::{
    Entry, Extension, Model, Name, Step, ThreadInfo, ThreadSteps, Tool, ToolKind, ToolsImported,
};
pub use fold::ToolFold;
pub use report::*;
pub use summary::insights;
use totals::Load;

/// Turns the bytes of a prompt or result into tokens, before scaling to what the vendor reported.
const BYTES_PER_TOKEN: f64 = 4.0;
