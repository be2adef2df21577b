//! What to change before the next task, and the plan that makes such a change last.

pub mod native_policy;
pub mod optimize;
