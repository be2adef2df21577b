//! Codex's latest sessions, for questions about the present. History comes from the importer.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::Codex;
use crate::agents::Agent;
use crate::host::Host;
use crate::sys::tail;

/// Last written first. Packed logs are days old, and left out.
pub(super) fn logs(host: &Host) -> Vec<PathBuf> {
    let dirs = ["sessions", "archived_sessions"].map(|dir| Codex.config_dir(host).join(dir));
    tail::newest_logs(dirs, 4)
}

/// What a log's first line says of it.
#[derive(Deserialize)]
pub(super) struct Session {
    pub id: String,
    pub cwd: Option<PathBuf>,
    forked_from_id: Option<String>,
    pub parent_thread_id: Option<String>,
}

impl Session {
    pub fn of(log: &Path) -> Option<Self> {
        #[derive(Deserialize)]
        struct Line {
            payload: Session,
        }
        serde_json::from_slice::<Line>(&tail::first_line(log)?).ok().map(|line| line.payload)
    }

    /// Whether the log may start with a copy of another's lines.
    pub fn inherits(&self) -> bool {
        self.forked_from_id.is_some() || self.parent_thread_id.is_some()
    }

    /// Ids sort by time, so a copied turn is older than the session.
    pub fn made(&self, turn_id: &str) -> bool {
        !self.inherits() || turn_id > self.id.as_str()
    }
}
