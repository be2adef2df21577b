//! The kinds of plan, one module each.

pub mod agent_skill;
pub mod keep_history;
pub mod statusline;
