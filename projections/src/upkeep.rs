//! Events about the ledger itself.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::event::{Event, Privacy};

/// A damaged ledger was set aside, and this one continues from its verified prefix.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LedgerRecovered {
    pub kept_events: u64,
    /// Events that stayed behind in the damaged file; null if they could not be counted.
    pub left_events: Option<u64>,
}

impl Event for LedgerRecovered {
    const KIND: &'static str = "ledger.recovered";
    const PRIVACY: Privacy = Privacy::Shareable;

    fn summary(&self) -> String {
        format!("continued from {} verified events", self.kept_events)
    }
}
