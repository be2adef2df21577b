//! Headroom logs each request that it carries. Its MCP entry outlives a session, and proves nothing.

use projections::ids::{Harness, Timestamp};
use projections::paired::{Candidate, Witness};
use serde::Deserialize;
use strum::VariantArray;

use super::use_log::{self, Entry};
use super::witness::{Experimental, Question};
use crate::error::Result;

pub struct Headroom;

#[derive(Deserialize)]
struct Saving {
    ts: Timestamp,
    client: Option<String>,
}

impl Entry for Saving {
    fn at(&self) -> Option<Timestamp> {
        Some(self.ts)
    }

    fn is_use_by(&self, harness: Harness) -> Option<bool> {
        // It goes by the user agent, so a name that is neither agent's may still be one of them.
        let client = self.client.as_deref()?;
        Harness::VARIANTS.iter().find(|it| use_log::names(client, **it)).map(|it| *it == harness)
    }
}

impl Experimental for Headroom {
    fn candidate(&self) -> Candidate {
        Candidate::Headroom
    }

    fn witness(&self, question: Question<'_>) -> Result<Witness> {
        let host = question.ledger.host();
        let dir = host.path_var("HEADROOM_WORKSPACE_DIR").unwrap_or(host.home().join(".headroom"));
        let log = host.path_var("HEADROOM_SAVINGS_EVENTS_PATH");
        Ok(use_log::read::<Saving>(&log.unwrap_or(dir.join("savings_events.jsonl")), question))
    }
}
