//! The stored form of reductions, and of the facts that decide whether one is credited.

use std::collections::BTreeSet;

use chrono::NaiveDate;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use crate::event::{Event, Privacy};
use crate::ids::{Harness, Millis, Provider, SaltedId, Timestamp};
use crate::store::Bulk;

/// New records of one optimizer and one UTC day.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ReductionsImported {
    pub provider: Provider,
    pub day: NaiveDate,
    pub runs: Vec<ReductionRun>,
}

impl Bulk for ReductionsImported {
    fn records(&self) -> usize {
        self.runs.iter().map(|run| run.rows.len()).sum()
    }
}

impl Event for ReductionsImported {
    const KIND: &'static str = "reductions.imported";
    const PRIVACY: Privacy = Privacy::Shareable;

    fn summary(&self) -> String {
        format!("{} on {}, records: {}", self.provider.title(), self.day, self.records())
    }

    fn subject(&self) -> Option<String> {
        Some(self.provider.to_string())
    }

    fn day(&self) -> Option<NaiveDate> {
        Some(self.day)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Unit {
    /// Bytes divided by four, not a tokenizer's count.
    Tokens,
    Characters,
}

/// How the shorter output gets to the model.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Delivery {
    /// The command itself prints less.
    Printed,
    /// A hook offers a replacement, which the agent may discard.
    Replaced,
}

/// What an operation's `before` measures.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Baseline {
    /// What the command printed.
    Output,
    /// A whole file, of which the command may have printed a few lines.
    WholeFile,
    /// What the command printed; the reducer failed and let it through.
    Failed,
}

/// Operations that differ only in their id, time and sizes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ReductionRun {
    pub project: Option<SaltedId>,
    /// The agent that the optimizer's own record names.
    pub harness: Option<Harness>,
    pub unit: Unit,
    pub delivery: Delivery,
    pub baseline: Baseline,
    pub rows: Vec<Reduction>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(from = "ReductionRow")]
pub struct Reduction {
    pub id: SmolStr,
    pub at: Millis,
    pub before: u64,
    pub after: u64,
    /// What the optimizer says that it saved.
    pub claimed: i64,
}

/// `[id, time, before, after, claimed]`
#[derive(Serialize, Deserialize, JsonSchema)]
struct ReductionRow(#[schemars(with = "String")] SmolStr, Millis, u64, u64, i64);

impl From<ReductionRow> for Reduction {
    fn from(ReductionRow(id, at, before, after, claimed): ReductionRow) -> Self {
        Self { id, at, before, after, claimed }
    }
}

impl From<&Reduction> for ReductionRow {
    fn from(it: &Reduction) -> Self {
        Self(it.id.clone(), it.at, it.before, it.after, it.claimed)
    }
}

crate::stored_as!(Reduction, ReductionRow);

/// The version of an optimizer that is installed. Its records do not say which version wrote them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct VersionObserved {
    pub provider: Provider,
    #[schemars(with = "String")]
    pub version: semver::Version,
    /// When its executable was put in place.
    pub since: Timestamp,
}

impl Event for VersionObserved {
    const KIND: &'static str = "version.observed";
    const PRIVACY: Privacy = Privacy::Shareable;

    fn summary(&self) -> String {
        format!("{} {}", self.provider.title(), self.version)
    }

    fn subject(&self) -> Option<String> {
        Some(self.provider.to_string())
    }
}

/// The agents that an optimizer is wired into from now on. Appended whenever that changes, it lets
/// a record that names no agent be attributed when only one was wired.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct WiringObserved {
    pub provider: Provider,
    pub harnesses: BTreeSet<Harness>,
}

impl Event for WiringObserved {
    const KIND: &'static str = "wiring.observed";
    const PRIVACY: Privacy = Privacy::Shareable;

    fn summary(&self) -> String {
        let agents: Vec<_> = self.harnesses.iter().map(|harness| harness.title()).collect();
        let agents = if agents.is_empty() { "no agent".to_owned() } else { agents.join(" and ") };
        format!("{} is wired into {agents}", self.provider.title())
    }

    fn subject(&self) -> Option<String> {
        Some(self.provider.to_string())
    }
}
