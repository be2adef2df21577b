//! What happened in a conversation, step by step: tool calls, prompts and requests.

use std::io;

use crate::sources::{Source, Stop};

pub mod command;
mod recorder;

pub use recorder::{Call, FoundSteps, Recorder, mcp_server};

pub trait StepLogs {
    /// Reads the same logs as [`super::usage::UsageLogs`], and yields their usage too.
    fn read_steps(
        &self,
        source: &Source,
        position: &[u8],
        found: &mut FoundSteps,
    ) -> io::Result<Stop>;
}
