//! The workflow's commands. Their words come from the message catalogue.

pub mod card;
pub mod contract;
pub mod delegate;
pub mod e2e;
pub mod hook;
pub mod note;
mod offer;
pub mod playbook;
pub mod project;
pub mod reading;
pub mod session;
pub mod step;
pub mod task;
