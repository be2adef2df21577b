//! A plan: exact effects and the state of the world that they were made for.

use std::path::PathBuf;

use chrono::TimeDelta;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{FileChange, Item};
use crate::event::{Event, Privacy};
use crate::ids::{Digest, Harness, Provider};

pub const PLAN_SCHEMA: u32 = 1;
pub const PLAN_LIFETIME: TimeDelta = TimeDelta::days(7);

crate::text_id! {
    /// The first 12 hex digits of a plan's digest.
    PlanId
}

/// Stored as a blob. It holds no time, so equal inputs give equal ids.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    pub schema: u32,
    pub title: String,
    /// Set only if the plan writes a project's files.
    pub project: Option<PathBuf>,
    pub steps: Vec<Step>,
    pub tools: Vec<ToolVersion>,
    pub admissions: Vec<Admitted>,
    /// What will behave differently.
    pub notes: Vec<String>,
}

/// The part of a plan that one transaction carries out.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    pub harness: Option<Harness>,
    pub files: Vec<FileChange>,
    /// Items that become ours.
    pub claims: Vec<Item>,
    /// Items that stop being ours.
    pub releases: Vec<Item>,
    /// What we owned in these files when the step was planned.
    pub owned: Vec<Item>,
    /// The targets in which it also writes something that stays the user's.
    pub handed_over: Vec<PathBuf>,
    /// The blobs of the single values among that, which a preview need not mask.
    #[serde(default)]
    pub given: Vec<Digest>,
}

impl Step {
    pub fn blobs(&self) -> Vec<Digest> {
        let contents = self.files.iter().flat_map(|file| [file.before, file.after]).flatten();
        let items = self.claims.iter().chain(&self.releases).flat_map(Item::blobs);
        contents
            .map(|content| content.digest)
            .chain(items)
            .chain(self.given.iter().copied())
            .collect()
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ToolVersion {
    pub program: String,
    pub version: Option<String>,
}

/// On what grounds a provider may be wired to a harness.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Admission {
    /// A compatibility row covers both versions and the system.
    Reviewed,
    /// A version is newer than its row, and the offline probe passed.
    Probed,
    Refused,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Admitted {
    pub provider: Provider,
    pub harness: Harness,
    pub admission: Admission,
    pub reason: String,
}

/// A plan was made. Making it again renews it.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct PlanStored {
    pub id: PlanId,
    pub title: String,
    /// The blob of the plan.
    pub plan: Digest,
    /// The blobs that the plan refers to.
    pub contents: Vec<Digest>,
}

impl Event for PlanStored {
    const KIND: &'static str = "plan.stored";
    const PRIVACY: Privacy = Privacy::Private;

    fn summary(&self) -> String {
        format!("{}: {}", self.id, self.title)
    }

    fn blobs(&self) -> Vec<Digest> {
        self.contents.iter().copied().chain([self.plan]).collect()
    }
}
