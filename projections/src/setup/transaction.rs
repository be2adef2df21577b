//! The two events around every change to other programs' files.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{PlanId, Step};
use crate::event::{Event, Privacy};
use crate::ids::Digest;

crate::text_id! {
    /// Names one transaction.
    TransactionId
}

/// A file's bytes, as a blob.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Content {
    pub digest: Digest,
    /// Unix permissions; null for the system's default.
    pub mode: Option<u32>,
}

/// One file, before and after. Null means that it does not exist.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FileChange {
    /// The path that its program opens.
    pub path: PathBuf,
    /// Where that leads through symbolic links. This is what gets written.
    pub target: PathBuf,
    pub before: Option<Content>,
    pub after: Option<Content>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Action {
    Apply { plan: PlanId },
    Rollback { undoes: Vec<TransactionId> },
}

/// The intent and the snapshots, on disk before the first file is touched.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TransactionBegun {
    pub id: TransactionId,
    pub title: String,
    pub action: Action,
    pub step: Step,
    /// Directories that it has to create.
    pub new_dirs: Vec<PathBuf>,
}

impl Event for TransactionBegun {
    const KIND: &'static str = "transaction.begun";
    const PRIVACY: Privacy = Privacy::Private;

    fn summary(&self) -> String {
        format!("{}: {} (files: {})", self.id, self.title, self.step.files.len())
    }

    fn blobs(&self) -> Vec<Digest> {
        self.step.blobs()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Outcome {
    Committed,
    /// It failed, and everything was verified to be as before.
    RolledBack,
    /// It failed, and so did restoring.
    Dirty,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct TransactionEnded {
    pub id: TransactionId,
    pub outcome: Outcome,
}

impl Event for TransactionEnded {
    const KIND: &'static str = "transaction.ended";
    const PRIVACY: Privacy = Privacy::Shareable;

    fn summary(&self) -> String {
        format!("{}: {}", self.id, self.outcome)
    }
}
