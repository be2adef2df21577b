//! The workflow's commands. Their words come from the message catalogue.

pub mod card;
pub mod contract;
pub mod hook;
pub mod note;
pub mod project;
pub mod session;
pub mod step;
pub mod task;
