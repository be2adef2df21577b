//! The events of live benchmarks. They hold counts and hashes, and never a request's text.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::confirm::Claim;
use super::{ArmLabel, ArmName, LiveId, ReadMode, Run, Stage};
use crate::event::{Event, Privacy};
use crate::ids::{Digest, Harness, ModelId};

/// A campaign's manifest was written, before its first run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CampaignStarted {
    pub campaign: LiveId,
    pub harness: Harness,
    pub synthetic: bool,
    pub manifest: Digest,
    pub provenance: Digest,
    pub protocol: Option<Digest>,
    pub seed_offset: u32,
    pub reps: u32,
}

impl Event for CampaignStarted {
    const KIND: &'static str = "live.started";
    const PRIVACY: Privacy = Privacy::Shareable;

    fn summary(&self) -> String {
        let kind = if self.synthetic { "synthetic" } else { "live" };
        format!("{kind} campaign {} with {}", self.campaign, self.harness.title())
    }

    fn subject(&self) -> Option<String> {
        Some(self.harness.to_string())
    }
}

/// One attempt ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct AttemptRecorded {
    pub campaign: LiveId,
    pub run: Run,
    /// The hash of each file and folder that the attempt left.
    pub artifacts: BTreeMap<String, Digest>,
    /// Whether the runner was stopped during it, so that its slot is still open.
    #[serde(default)]
    pub interrupted: bool,
}

impl Event for AttemptRecorded {
    const KIND: &'static str = "live.attempted";
    const PRIVACY: Privacy = Privacy::Shareable;

    fn summary(&self) -> String {
        let end =
            if self.interrupted { "interrupted".into() } else { self.run.verdict.to_string() };
        format!("run {} of {}: {end}", self.run.slot.number, self.campaign)
    }

    fn subject(&self) -> Option<String> {
        Some(self.campaign.to_string())
    }
}

/// What an audit found. A campaign's latest one stands.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CampaignAudited {
    pub campaign: LiveId,
    pub harness: Harness,
    pub model: ModelId,
    /// Whether a stand-in took the place of the provider or the client. That is never evidence.
    pub synthetic: bool,
    pub stage: Stage,
    pub read_mode: ReadMode,
    pub balanced: bool,
    pub passed: bool,
    pub arms: Vec<ArmLabel>,
    pub runs: Vec<Run>,
    pub claim: Option<Claim>,
}

impl Event for CampaignAudited {
    const KIND: &'static str = "live.audited";
    const PRIVACY: Privacy = Privacy::Shareable;

    fn summary(&self) -> String {
        format!("{} {} its audit", self.campaign, if self.passed { "passed" } else { "failed" })
    }

    fn subject(&self) -> Option<String> {
        Some(self.harness.to_string())
    }
}

/// A confirmation's rules were fixed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProtocolFrozen {
    pub protocol: Digest,
    pub harness: Harness,
    pub model: ModelId,
    pub arm: ArmName,
    pub comparator: ArmName,
    pub seed_offset: u32,
    pub reps: u32,
}

impl Event for ProtocolFrozen {
    const KIND: &'static str = "live.frozen";
    const PRIVACY: Privacy = Privacy::Shareable;

    fn summary(&self) -> String {
        format!("protocol {}: {} against {}", self.protocol.short(), self.arm, self.comparator)
    }

    fn subject(&self) -> Option<String> {
        Some(self.harness.to_string())
    }
}
