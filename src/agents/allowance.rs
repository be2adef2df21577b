//! Where an agent's allowance can be read without touching a credential.

use std::path::PathBuf;

use projections::allowance::{AllowanceObserved, Source};
use projections::ids::Harness;
use schemars::JsonSchema;
use serde::Serialize;

use crate::host::Host;
use crate::settings::Effect;

/// Why a source gave no reading. It never quotes the source, whose errors can hold private text.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Gap {
    pub harness: Harness,
    pub source: Source,
    /// A kebab-case name that never changes.
    pub cause: &'static str,
    pub message: &'static str,
    pub remediation: &'static str,
}

impl Gap {
    /// Whether a companion that the user installed is at fault.
    pub fn is_failure(&self) -> bool {
        self.source == Source::Cclimits && self.cause != "companion-missing"
    }
}

/// The place for a status line in the user's settings.
pub struct StatusLineSlot {
    /// What it runs now.
    pub command: Option<String>,
    /// A stronger settings file that has a status line of its own.
    pub hidden_by: Option<PathBuf>,
    /// Makes it run another command.
    pub set: Box<dyn Fn(&str) -> Effect>,
}

/// What one source gave.
pub type Answer = Result<Vec<AllowanceObserved>, Gap>;

pub trait Metered {
    /// Reads what the agent left on disk. `known` is what the ledger has already.
    fn read_allowance(&self, host: &Host, known: &[AllowanceObserved]) -> Vec<Answer>;

    /// Has another program ask the vendor, which takes a moment and uses the network.
    fn ask_allowance(&self, host: &Host) -> Answer;

    /// `None` for an agent whose allowance comes by other ways.
    fn status_line(&self, _host: &Host) -> crate::error::Result<Option<StatusLineSlot>> {
        Ok(None)
    }
}
