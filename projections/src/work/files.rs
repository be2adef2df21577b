//! The history of the files in `.token-harness/`, and of the spool.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Fact, Facts};
use crate::log::Fault;

/// The command behind a change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Change {
    Added,
    Edited,
    Stepped,
    Blocked,
    Unblocked,
    Dropped,
    Closed,
    Removed,
}

/// A command changed a task's or a note's file.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct FileWritten {
    /// Relative to `.token-harness/`.
    pub file: String,
    pub change: Change,
    /// The whole file; null once it is removed.
    pub text: Option<String>,
}

impl Fact for FileWritten {
    const KIND: &'static str = "work.written";

    fn summary(&self) -> String {
        format!("{} {}", self.change, self.file)
    }
}

/// A file was changed by something else: an editor, a pull or a checkout.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct FileObserved {
    pub file: String,
    /// Null if it is gone.
    pub text: Option<String>,
}

impl Fact for FileObserved {
    const KIND: &'static str = "work.observed";

    fn summary(&self) -> String {
        format!("{} {}", if self.text.is_some() { "observed" } else { "missing" }, self.file)
    }
}

/// The text of each file, as the log last saw it in this worktree.
pub fn last_seen(facts: Facts<'_>) -> Result<BTreeMap<String, String>, Fault> {
    let written = facts.here::<FileWritten>()?.into_iter();
    let observed = facts.here::<FileObserved>()?.into_iter();
    let mut changes: Vec<_> = written
        .map(|it| (it.seq, it.body.fact.file, it.body.fact.text))
        .chain(observed.map(|it| (it.seq, it.body.fact.file, it.body.fact.text)))
        .collect();
    changes.sort_by_key(|(seq, ..)| *seq);
    let mut seen = BTreeMap::new();
    for (_, file, text) in changes {
        match text {
            Some(text) => seen.insert(file, text),
            None => seen.remove(&file),
        };
    }
    Ok(seen)
}

/// A batch of spooled events was appended, and must not be again.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SpoolDrained {
    pub batch: String,
}

impl Fact for SpoolDrained {
    const KIND: &'static str = "work.drained";

    fn summary(&self) -> String {
        format!("appended spooled batch {}", self.batch)
    }
}
