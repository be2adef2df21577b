//! The history of the files in `.token-harness/`, and of the spool.

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::{Fact, Facts, Fold, Pick, WorkEvent};
use crate::log::Fault;
use crate::store::fast_hash;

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

/// The [`fast_hash`] of each file's text, as the log last saw it in this worktree.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Seen(pub FxHashMap<SmolStr, u64>);

impl Fold for Seen {
    const NAME: &'static str = "seen 1";

    fn absorb(&mut self, facts: Facts<'_>) -> Result<(), Fault> {
        let mut changes = Vec::new();
        let mut note = |seq, worktree: &str, file: &str, text: Option<String>| {
            if worktree == facts.worktree {
                changes.push((seq, SmolStr::new(file), text.map(|it| fast_hash(it.as_bytes()))));
            }
        };
        facts.visit(|seq, it: WorkEvent<FileWritten>| {
            note(seq, &it.worktree, &it.fact.file, it.fact.text)
        })?;
        facts.visit(|seq, it: WorkEvent<FileObserved>| {
            note(seq, &it.worktree, &it.fact.file, it.fact.text)
        })?;
        changes.sort_by_key(|(seq, ..)| *seq);
        for (_, file, hash) in changes {
            match hash {
                Some(hash) => self.0.insert(file, hash),
                None => self.0.remove(&file),
            };
        }
        Ok(())
    }
}

/// A batch of spooled events was appended, and must not be again.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SpoolDrained {
    pub batch: String,
}

impl SpoolDrained {
    pub fn covers(facts: Facts<'_>, batch: &str) -> Result<bool, Fault> {
        Ok(!facts.find(Pick::Key(batch), |it: &Self| it.batch == batch)?.is_empty())
    }
}

impl Fact for SpoolDrained {
    const KIND: &'static str = "work.drained";

    fn summary(&self) -> String {
        format!("appended spooled batch {}", self.batch)
    }
}
