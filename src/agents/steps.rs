//! What happened in a conversation, step by step: tool calls, prompts and requests.

use std::io;

use crate::import::{Source, Stop};
use crate::insights::steps::FoundSteps;

pub trait StepLogs {
    /// Reads the same logs as [`super::usage::UsageLogs`], and yields their usage too.
    fn read_steps(
        &self,
        source: &Source,
        position: &[u8],
        found: &mut FoundSteps,
    ) -> io::Result<Stop>;
}
