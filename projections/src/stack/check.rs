//! What one look at the machine found.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use semver::Version;
use serde::{Deserialize, Serialize};

use super::{Role, VersionState};
use crate::event::{Event, Privacy};
use crate::ids::{Digest, Harness, Provider, Timestamp};
use crate::savings::Attribution;
use crate::words::words;

words! {
    /// `detected` is a harness's word, and `installed` any other tool's.
    ToolState { Absent, Detected, Installed, Configured, Broken }
}
words! {
    Level { Fail, Warn, NotExercised, Info, Skip, Pass }
}
words! {
    /// How much is proven about a pair.
    Tier {
        /// The executable runs.
        Presence,
        /// The hook is there and enabled.
        ConfigOnly,
        /// A real operation left a receipt.
        Canary,
    }
}
words! {
    PairState { Failed, Degraded, Healthy, NotApplicable }
}
words! {
    Evidence { Observed, NotExercised, Failed, Unavailable }
}
words! {
    WiredBy { TokenHarness, User }
}
words! {
    CheckedBy { Doctor, Verify, Status, StackReview }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Tool {
    /// The name of its executable.
    pub id: String,
    pub title: String,
    pub role: Role,
    pub state: ToolState,
    pub path: Option<PathBuf>,
    #[schemars(with = "Option<String>")]
    pub version: Option<Version>,
    pub version_state: Option<VersionState>,
    /// How to install it, if it is missing.
    pub install: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Check {
    pub status: Level,
    /// A kebab-case name that never changes.
    pub code: String,
    pub message: String,
    pub path: Option<PathBuf>,
    pub remediation: Option<String>,
}

impl Check {
    pub fn new(status: Level, code: &str, message: impl Into<String>) -> Self {
        Self {
            status,
            code: code.to_owned(),
            message: message.into(),
            path: None,
            remediation: None,
        }
    }

    /// The path is for people, and JSON holds only text.
    pub fn path(self, path: impl AsRef<Path>) -> Self {
        Self { path: Some(path.as_ref().display().to_string().into()), ..self }
    }

    pub fn fix(self, remediation: impl Into<String>) -> Self {
        Self { remediation: Some(remediation.into()), ..self }
    }

    pub fn is_problem(&self) -> bool {
        self.status <= Level::Warn
    }
}

/// Proof that a real operation went through a provider.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Receipt {
    pub at: Timestamp,
    pub attribution: Attribution,
}

/// One provider with one harness.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Pair {
    pub provider: Provider,
    pub harness: Harness,
    pub state: PairState,
    pub evidence: Evidence,
    pub tier: Option<Tier>,
    /// Null if it is not wired.
    pub wired_by: Option<WiredBy>,
    /// Changes when the hook does.
    pub wiring: Option<Digest>,
    /// The last known change to the wiring. Only a later receipt counts.
    pub since: Option<Timestamp>,
    pub receipt: Option<Receipt>,
    pub checks: Vec<Check>,
}

impl Pair {
    pub fn unjudged(provider: Provider, harness: Harness) -> Self {
        Self {
            provider,
            harness,
            state: PairState::NotApplicable,
            evidence: Evidence::Unavailable,
            tier: None,
            wired_by: None,
            wiring: None,
            since: None,
            receipt: None,
            checks: Vec::new(),
        }
    }

    /// Derives the state and the evidence from the checks.
    pub fn judged(mut self) -> Self {
        self.checks.sort_by_key(|check| check.status);
        (self.state, self.evidence) = match self.checks.first().map(|check| check.status) {
            Some(Level::Fail) => (PairState::Failed, Evidence::Failed),
            _ if !self.is_wired() => (PairState::NotApplicable, Evidence::Unavailable),
            worst => (
                if worst == Some(Level::Warn) { PairState::Degraded } else { PairState::Healthy },
                self.receipt.map_or(Evidence::NotExercised, |_| Evidence::Observed),
            ),
        };
        self
    }

    pub fn is_wired(&self) -> bool {
        self.wired_by.is_some()
    }

    /// Whether it is not wired, and nothing stands in the way.
    pub fn can_be_wired(&self) -> bool {
        self.checks.iter().any(|check| check.code == "not-wired")
    }

    pub fn title(&self) -> String {
        format!("{} for {}", self.provider.title(), self.harness.title())
    }
}

/// The tools, the pairs and their receipts, as one command found them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StackChecked {
    pub by: CheckedBy,
    pub tools: Vec<Tool>,
    /// Each pair that is wired, or whose two tools are both here.
    pub pairs: Vec<Pair>,
    /// Findings that concern no single pair.
    pub checks: Vec<Check>,
}

impl StackChecked {
    pub fn tool(&self, id: &str) -> Option<&Tool> {
        self.tools.iter().find(|tool| tool.id == id)
    }

    pub fn pair(&self, provider: Provider, harness: Harness) -> Option<&Pair> {
        self.pairs.iter().find(|pair| pair.provider == provider && pair.harness == harness)
    }

    /// Failures, then warnings, each once.
    pub fn problems(&self) -> Vec<Check> {
        let mut problems = Vec::<Check>::new();
        for check in self.checks.iter().chain(self.pairs.iter().flat_map(|pair| &pair.checks)) {
            if check.is_problem() && !problems.contains(check) {
                problems.push(check.clone());
            }
        }
        problems.sort_by_key(|check| check.status);
        problems
    }

    pub fn has_failure(&self) -> bool {
        self.problems().iter().any(|check| check.status == Level::Fail)
    }
}

impl Event for StackChecked {
    const KIND: &'static str = "stack.checked";
    const PRIVACY: Privacy = Privacy::Private;

    fn summary(&self) -> String {
        let wired = self.pairs.iter().filter(|pair| pair.is_wired()).count();
        let receipts = self.pairs.iter().filter(|pair| pair.receipt.is_some()).count();
        let problems = self.problems().len();
        format!("{}: wired: {wired}, receipts: {receipts}, problems: {problems}", self.by)
    }

    fn subject(&self) -> Option<String> {
        Some(self.by.to_string())
    }
}
