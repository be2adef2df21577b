//! Whether continuing a task on the other agent, from a handoff, went well.

use std::cmp::Ordering;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::demand::TaskClass;
use crate::event::{Event, Privacy};
use crate::ids::{Digest, Harness, SaltedId};
use crate::paired::Outcome;
use crate::words::words;

words! {
    /// `neutral` is enough, since the point of switching is the other allowance.
    TransferVerdict { Beneficial, Neutral, Harmful, Unknown }
}
words! {
    TransferReason {
        HandoffOverBudget, OnlySwitchedFailed, OnlyStayedFailed, BothFailed, FewerFailedAttempts,
        MoreFailedAttempts, SameResult,
    }
}

impl TransferReason {
    pub fn of(stayed: Outcome, switched: Outcome, handoff_fits: bool) -> Self {
        match (stayed.passed, switched.passed) {
            _ if !handoff_fits => Self::HandoffOverBudget,
            (true, false) => Self::OnlySwitchedFailed,
            (false, true) => Self::OnlyStayedFailed,
            (false, false) => Self::BothFailed,
            (true, true) => match switched.failed_attempts.cmp(&stayed.failed_attempts) {
                Ordering::Less => Self::FewerFailedAttempts,
                Ordering::Greater => Self::MoreFailedAttempts,
                Ordering::Equal => Self::SameResult,
            },
        }
    }

    pub fn verdict(self) -> TransferVerdict {
        match self {
            Self::HandoffOverBudget | Self::OnlySwitchedFailed | Self::MoreFailedAttempts => {
                TransferVerdict::Harmful
            }
            Self::OnlyStayedFailed | Self::FewerFailedAttempts => TransferVerdict::Beneficial,
            Self::BothFailed => TransferVerdict::Unknown,
            Self::SameResult => TransferVerdict::Neutral,
        }
    }

    pub fn explanation(self) -> &'static str {
        match self {
            Self::HandoffOverBudget => "the handoff is over its budget",
            Self::OnlySwitchedFailed => "only the run that switched failed",
            Self::OnlyStayedFailed => "only the run that stayed failed",
            Self::BothFailed => "both runs failed",
            Self::FewerFailedAttempts => "the run that switched had fewer failed attempts",
            Self::MoreFailedAttempts => "the run that switched had more failed attempts",
            Self::SameResult => "both runs passed, with as many failed attempts",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Route {
    pub from: Harness,
    pub to: Harness,
    pub task: TaskClass,
}

/// Private, since the hash of a short handoff could confirm a guess at its text.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TransferRecorded {
    pub benchmark: SaltedId,
    pub route: Route,
    pub verdict: TransferVerdict,
    pub reason: TransferReason,
    pub handoff_bytes: u64,
    pub max_handoff_bytes: u64,
    pub handoff_hash: Digest,
}

impl Event for TransferRecorded {
    const KIND: &'static str = "transfer.recorded";
    const PRIVACY: Privacy = Privacy::Private;

    fn summary(&self) -> String {
        format!("{} to {}: {}", self.route.from.title(), self.route.to.title(), self.verdict)
    }

    fn subject(&self) -> Option<String> {
        Some(self.benchmark.to_string())
    }
}

impl Route {
    /// Whether its harmful records outnumber its beneficial and neutral ones.
    pub fn is_harmful<'a>(self, records: impl Iterator<Item = &'a TransferRecorded>) -> bool {
        let harm = records.filter(|record| record.route == self).map(|it| match it.verdict {
            TransferVerdict::Harmful => 1,
            TransferVerdict::Beneficial | TransferVerdict::Neutral => -1,
            TransferVerdict::Unknown => 0,
        });
        harm.sum::<i64>() > 0
    }
}
