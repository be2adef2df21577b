//! What stands between an experimental tool and a maintainer's decision to manage it.

use std::sync::LazyLock;

use chrono::NaiveDate;
use schemars::JsonSchema;
use semver::Version;
use serde::{Deserialize, Serialize};

use super::assessment::{Assessment, Signal};
use super::pair::Activation;
use super::{Candidate, CandidateObserved};
use crate::ids::Harness;
use crate::words::words;

const AGENT: &str = "{agent}";

pub static REVIEWS: LazyLock<Reviews> = LazyLock::new(|| {
    toml::from_str(include_str!("../../data/candidates.toml")).expect("the shipped data is valid")
});

words! {
    /// In the order that they are shown.
    GateId {
        BenchmarkCapability, CategoryFit, SelectionEvidence, Activation, ManagedLifecycle,
        CompatibilityAndReversibility, ProjectMaturity, CombinedStackValidation,
        ContextOwnerAdmission,
    }
}
words! {
    GateState { Passed, Blocked, Unreviewed, NotApplicable }
}
words! {
    /// What a candidate's witness can show.
    Shows { Use, Availability }
}
words! {
    ActivationState { Verified, Blocked, Unreviewed }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Gate {
    pub gate: GateId,
    pub state: GateState,
    pub reason: String,
}

/// The shipped, dated reviews. No benchmark can pass a gate that is in here.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Reviews {
    pub as_of: NaiveDate,
    pub candidates: Vec<Review>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    pub candidate: Candidate,
    pub purpose: String,
    pub licence: String,
    #[schemars(with = "String")]
    pub reviewed_version: Version,
    pub witness: Shows,
    /// Commands for the user to run, in which `{agent}` stands for the agent. We never run them.
    pub install: String,
    pub activate: Vec<String>,
    /// How to keep it out of a baseline.
    pub deactivate: String,
    pub gates: Vec<Gate>,
}

/// There is no score: passing all only makes a candidate eligible for a decision.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Gates {
    pub passed: usize,
    pub applicable: usize,
    pub first_not_passed: Option<Gate>,
    pub all: Vec<Gate>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ActivationSummary {
    pub state: ActivationState,
    pub verified: usize,
    pub blocked: usize,
    pub unknown: usize,
    pub shows: Shows,
    /// Whether the agent's log of every run shows that it was not called.
    pub never_called: bool,
}

impl ActivationSummary {
    /// From each finished optimized run. A managed optimizer has no review, and records its use.
    pub fn of(runs: impl Iterator<Item = Activation> + Clone, review: Option<&Review>) -> Self {
        let [verified, blocked, unknown] =
            [Activation::Verified, Activation::Blocked, Activation::Unknown]
                .map(|wanted| runs.clone().filter(|run| *run == wanted).count());
        let state = match (verified, blocked, unknown) {
            (_, 1.., _) => ActivationState::Blocked,
            (1.., 0, 0) => ActivationState::Verified,
            _ => ActivationState::Unreviewed,
        };
        let shows = review.map_or(Shows::Use, |review| review.witness);
        Self { state, verified, blocked, unknown, shows, never_called: false }
    }
}

impl GateId {
    pub fn title(self) -> String {
        self.to_string().replace('-', " ")
    }
}

impl Reviews {
    pub fn of(&self, candidate: Candidate) -> Option<&Review> {
        self.candidates.iter().find(|review| review.candidate == candidate)
    }
}

impl Review {
    pub fn activation(&self, harness: Harness) -> Vec<String> {
        self.activate.iter().map(|command| command.replace(AGENT, harness.into())).collect()
    }

    pub fn deactivation(&self, harness: Harness) -> String {
        self.deactivate.replace(AGENT, harness.into())
    }

    /// The gates, given what is installed and one campaign's evidence.
    pub fn gates(
        &self,
        observed: Option<&CandidateObserved>,
        evidence: Option<(&Assessment, &ActivationSummary)>,
    ) -> Gates {
        let (assessment, activation) = evidence.unzip();
        let measured = [
            (GateId::BenchmarkCapability, self.capability(observed)),
            (GateId::SelectionEvidence, selection(assessment)),
            (GateId::Activation, activated(activation)),
        ];
        let measured = measured.map(|(gate, (state, reason))| Gate { gate, state, reason });
        let mut all = [&self.gates[..], &measured].concat();
        all.sort_by_key(|gate| gate.gate);
        let applicable = || all.iter().filter(|gate| gate.state != GateState::NotApplicable);
        Gates {
            passed: applicable().filter(|gate| gate.state == GateState::Passed).count(),
            applicable: applicable().count(),
            first_not_passed: applicable().find(|gate| gate.state != GateState::Passed).cloned(),
            all,
        }
    }

    /// Its version stands for its commands, since asking for more changes the user's files.
    fn capability(&self, observed: Option<&CandidateObserved>) -> (GateState, String) {
        let reviewed = &self.reviewed_version;
        match observed.map(|it| (it.installed, it.version.as_ref())) {
            None => (GateState::Unreviewed, "it has not been looked for".into()),
            Some((false, _)) => (GateState::Blocked, "it is not installed".into()),
            Some((true, None)) => (GateState::Blocked, "it does not report its version".into()),
            Some((true, Some(version))) if version < reviewed => {
                (GateState::Unreviewed, format!("{version} is older than the reviewed {reviewed}"))
            }
            Some((true, Some(version))) => (GateState::Passed, format!("{version} is installed")),
        }
    }
}

fn selection(assessment: Option<&Assessment>) -> (GateState, String) {
    let Some(assessment) = assessment else {
        return (GateState::Unreviewed, "no campaign has been run".into());
    };
    let state = match (assessment.decision_ready, assessment.signal) {
        (true, Signal::Promising) => GateState::Passed,
        (true, _) => GateState::Blocked,
        (false, _) => GateState::Unreviewed,
    };
    (state, assessment.rule.explanation().into())
}

fn activated(summary: Option<&ActivationSummary>) -> (GateState, String) {
    let (state, reason) = match summary.map(|it| (it.state, it.shows)) {
        _ if summary.is_some_and(|it| it.never_called) => {
            (GateState::Blocked, "the agent never called it")
        }
        Some((ActivationState::Verified, Shows::Use)) => {
            (GateState::Passed, "its own log shows use in every optimized run")
        }
        Some((ActivationState::Verified, Shows::Availability)) => {
            (GateState::Passed, "it was available in every optimized run")
        }
        Some((ActivationState::Blocked, _)) => {
            (GateState::Blocked, "it was not active in at least one optimized run")
        }
        _ => (GateState::Unreviewed, "no witness covers every optimized run"),
    };
    (state, reason.into())
}
