//! Token usage: the imported records, the fold that counts each request once, and `history`.

mod event;
mod fold;
pub mod history;
mod remainder;
mod threads;
pub mod trend;
mod view;

pub use event::{ClientTotal, Count, Fork, Request, Run, Setting, UsageImported};
pub use fold::{Context, UsageFold};
pub use view::{Counted, Filter, Slice, Usage};

pub use crate::tokens::{Buckets, Tally, Tier, Tokens};
