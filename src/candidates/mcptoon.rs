//! mcptoon logs each call that it routes.

use std::path::PathBuf;

use projections::ids::{Harness, Timestamp};
use projections::paired::{Candidate, Witness};
use serde::Deserialize;

use super::use_log::{self, Entry};
use super::witness::{Experimental, Question};
use crate::error::Result;
use crate::host::Host;

pub struct Mcptoon;

#[derive(Deserialize)]
struct Call {
    /// Seconds since the epoch.
    ts: f64,
    ok: bool,
    /// Null when it is run as a command, as Codex does.
    host: Option<String>,
}

impl Entry for Call {
    fn at(&self) -> Option<Timestamp> {
        Timestamp::from_timestamp_millis((self.ts * 1000.0).round() as i64)
    }

    fn is_use_by(&self, harness: Harness) -> Option<bool> {
        Some(self.ok && self.host.as_deref().is_none_or(|host| use_log::names(host, harness)))
    }
}

/// It keeps to its old folder while that exists and the XDG one does not.
fn cache_dir(host: &Host) -> PathBuf {
    let old = host.home().join(".cache").join("mcptoon");
    let xdg = host.path_var("XDG_CACHE_HOME").map(|dir| dir.join("mcptoon"));
    let own = host.path_var("MCPTOON_HOME").map(|dir| dir.join("cache"));
    own.or(xdg.filter(|dir| dir.exists() || !old.exists())).unwrap_or(old)
}

impl Experimental for Mcptoon {
    fn candidate(&self) -> Candidate {
        Candidate::Mcptoon
    }

    fn witness(&self, question: Question<'_>) -> Result<Witness> {
        let host = question.ledger.host();
        let log = host.path_var("MCPTOON_ACTIVITY_FILE");
        Ok(use_log::read::<Call>(&log.unwrap_or(cache_dir(host).join("activity.jsonl")), question))
    }
}
