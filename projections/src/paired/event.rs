//! The stored form of captures. All are shareable: ids that the user chose are salted.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::allowance::Reading;
use crate::demand::TaskClass;
use crate::event::{Event, Privacy};
use crate::ids::{Harness, ModelId, Provider, SaltedId, SessionId, Timestamp};
use crate::stack::{Fingerprint, KNOWN};
use crate::usage::Buckets;
use crate::words::words;

words! {
    Variant { Baseline, Optimized }
}
words! {
    /// What a pair tests: an experimental tool or a managed optimizer, by its program's name.
    Candidate { Headroom, Mcptoon, Gitnexus, Rtk, Harnesstrim }
}

impl Candidate {
    pub fn program(self) -> &'static str {
        self.into()
    }

    pub fn title(self) -> &'static str {
        &KNOWN.tool(self.program()).title
    }

    /// `None` for an experimental tool.
    pub fn provider(self) -> Option<Provider> {
        self.program().parse().ok()
    }
}

/// Which run an event is about.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RunId {
    pub benchmark: SaltedId,
    pub campaign: Option<SaltedId>,
    pub variant: Variant,
    pub harness: Harness,
}

impl RunId {
    /// The campaign, or the pair itself if it stands alone.
    pub fn series(&self) -> &SaltedId {
        self.campaign.as_ref().unwrap_or(&self.benchmark)
    }

    /// Both parts are in the header, so that a bundle can select by either.
    fn subject(&self) -> Option<String> {
        Some(format!("{}/{}", self.harness, self.series()))
    }
}

/// What must stay the same for runs to be compared. Null is unknown.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Conditions {
    pub harness_version: Option<String>,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub verbosity: Option<String>,
    /// The managed optimizers that this agent runs.
    pub stack: Fingerprint,
}

words! {
    /// What a candidate's own records, or the agent's, show.
    Sign { Used, Unused, Available, Unavailable, Unknown }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Witness {
    pub sign: Sign,
    /// The newest entry of the candidate's log. If it is gone later, the log was reset.
    pub last_entry: Option<Timestamp>,
    /// Where the sign is only of availability: whether the agent's log shows a call to it.
    pub called: Option<bool>,
}

impl From<Sign> for Witness {
    fn from(sign: Sign) -> Self {
        Self { sign, last_entry: None, called: None }
    }
}

/// What was observed at one end of a run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Snapshot {
    pub at: Timestamp,
    pub conditions: Conditions,
    /// Each source's live reading of the five-hour and weekly windows.
    pub readings: Vec<Reading>,
    pub witness: Witness,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RunStarted {
    pub run: RunId,
    /// Which pair of its class it is in its campaign.
    pub number: Option<u8>,
    pub task: TaskClass,
    pub candidate: Option<Candidate>,
    pub project: SaltedId,
    /// The user said that the candidate is on. No rule reads this.
    pub acknowledged: bool,
    pub snapshot: Snapshot,
}

impl Event for RunStarted {
    const KIND: &'static str = "benchmark.started";
    const PRIVACY: Privacy = Privacy::Shareable;

    fn summary(&self) -> String {
        format!("{} run of a {} task on {}", self.run.variant, self.task, self.run.harness.title())
    }

    fn subject(&self) -> Option<String> {
        self.run.subject()
    }
}

words! {
    /// Who or what says that a run passed or failed.
    Basis { User, CheckCommand, Task }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    pub passed: bool,
    pub attempts: u32,
    pub failed_attempts: u32,
    pub basis: Basis,
}

impl Outcome {
    /// A run that passed has an attempt that did not fail.
    pub fn is_possible(&self) -> bool {
        self.attempts >= 1 && self.failed_attempts <= self.attempts - u32::from(self.passed)
    }
}

/// What one session, with its subagents, used during a run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionUse {
    pub session: SessionId,
    /// Whether it had requests before the run.
    pub resumed: bool,
    pub requests: u64,
    pub tokens: Buckets,
    /// The models of the first and last request. Subagents, on any model, come between.
    pub first_model: Option<ModelId>,
    pub last_model: Option<ModelId>,
    pub first_at: Timestamp,
    pub last_at: Timestamp,
    /// In uncached input tokens. It is stored, so that new prices never change a verdict.
    pub local_cost: u64,
    /// Null unless every request has a price.
    pub list_price_micro_usd: Option<u64>,
    /// The date of the prices.
    pub price_table: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RunFinished {
    pub run: RunId,
    pub snapshot: Snapshot,
    /// How many of this agent's sessions grew during the run.
    pub sessions: u32,
    /// Null unless exactly one did.
    pub usage: Option<SessionUse>,
    /// Whether the vendor charged for the tokens, rather than a subscription covering them.
    pub billed: bool,
    pub outcome: Outcome,
}

impl Event for RunFinished {
    const KIND: &'static str = "benchmark.finished";
    const PRIVACY: Privacy = Privacy::Shareable;

    fn summary(&self) -> String {
        let result = if self.outcome.passed { "passed" } else { "failed" };
        format!("{} run {result} on {}", self.run.variant, self.run.harness.title())
    }

    fn subject(&self) -> Option<String> {
        self.run.subject()
    }
}

/// An open capture was abandoned, so its step can be redone.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RunDiscarded {
    pub run: RunId,
}

impl Event for RunDiscarded {
    const KIND: &'static str = "benchmark.discarded";
    const PRIVACY: Privacy = Privacy::Shareable;

    fn summary(&self) -> String {
        format!("{} run on {}", self.run.variant, self.run.harness.title())
    }

    fn subject(&self) -> Option<String> {
        self.run.subject()
    }
}

/// Whether a candidate is installed. Appended when that changes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CandidateObserved {
    pub candidate: Candidate,
    pub installed: bool,
    #[schemars(with = "Option<String>")]
    pub version: Option<semver::Version>,
}

impl Event for CandidateObserved {
    const KIND: &'static str = "candidate.observed";
    const PRIVACY: Privacy = Privacy::Shareable;

    fn summary(&self) -> String {
        let state = if self.installed { "installed" } else { "not installed" };
        format!("{} is {state}", self.candidate.title())
    }

    fn subject(&self) -> Option<String> {
        Some(self.candidate.to_string())
    }
}
