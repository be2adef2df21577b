//! The kinds of plan, one module each.

pub mod agent_skill;
pub mod keep_history;
pub mod native_policy;
pub mod statusline;
