//! Changes to other programs' files: plans, the transactions that carry them out, and who owns
//! what as a result. Contents are blobs, so the types here hold only their digests.

mod history;
mod item;
mod plan;
mod transaction;

pub use history::{History, Transaction};
pub use item::{Feature, Item, ItemState, Owner, Place};
pub use plan::{
    Admission, Admitted, PLAN_LIFETIME, PLAN_SCHEMA, Plan, PlanId, PlanStored, Step, ToolVersion,
};
pub use transaction::{
    Action, Content, FileChange, Outcome, TransactionBegun, TransactionEnded, TransactionId,
};
