//! Checks, the evidence that running them leaves, and whether that evidence still holds.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::task::TaskId;
use super::{Fact, Facts};
use crate::ids::{Digest, Timestamp};
use crate::log::Fault;
use crate::setup::PlanId;

crate::text_id! {
    /// The git tree id of a working tree, or a hash of its files outside git.
    TreeId
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[derive(Serialize, Deserialize, JsonSchema, strum::Display, strum::EnumString)]
#[derive(strum::IntoStaticStr, strum::VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Platform {
    Linux,
    Macos,
    Windows,
}

/// A check as a task's file states it. With neither `run` nor `touches` it is manual.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Check {
    pub name: String,
    #[serde(alias = "command")]
    pub run: Option<String>,
    /// Passes if a file that matches has changed since the task started.
    pub touches: Option<String>,
    #[serde(default = "yes", skip_serializing_if = "Clone::clone")]
    pub required: bool,
    /// Relative to the project.
    pub cwd: Option<String>,
    /// In seconds.
    pub timeout: Option<u64>,
    /// Empty means all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub platforms: Vec<Platform>,
    #[serde(alias = "needsApproval", alias = "needs-approval")]
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub needs_approval: bool,
    /// The least total percentage that the output must report.
    pub min_percent: Option<u32>,
}

fn yes() -> bool {
    true
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CheckKind {
    Command,
    Touches,
    Manual,
}

impl Check {
    pub fn manual(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            run: None,
            touches: None,
            required: true,
            cwd: None,
            timeout: None,
            platforms: Vec::new(),
            needs_approval: false,
            min_percent: None,
        }
    }

    pub fn command(name: impl Into<String>, run: impl Into<String>) -> Self {
        Self { run: Some(run.into()), ..Self::manual(name) }
    }

    pub fn kind(&self) -> CheckKind {
        match (&self.run, &self.touches) {
            (Some(_), _) => CheckKind::Command,
            (None, Some(_)) => CheckKind::Touches,
            (None, None) => CheckKind::Manual,
        }
    }

    /// Changes with any edit to the check. A command's result holds for any task on the same tree;
    /// the other kinds speak of one task.
    pub fn fingerprint(&self, task: &TaskId) -> Digest {
        let task = (self.kind() != CheckKind::Command).then_some(task);
        let check = Self { required: true, ..self.clone() };
        Digest::of(serde_json::to_vec(&(check, task)).expect("a check has text keys"))
    }

    /// What a user approves: the command and where it runs.
    pub fn approval(&self) -> Option<Digest> {
        let cwd = self.cwd.as_deref().unwrap_or_default();
        Some(Digest::of_parts(&[self.run.as_ref()?.as_bytes(), cwd.as_bytes()]))
    }
}

/// The user typed these commands, or saw them and agreed.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct CommandsApproved {
    pub commands: BTreeSet<Digest>,
    /// If set, the approval counts only once this plan, which shows them, is applied.
    pub plan: Option<PlanId>,
}

impl Fact for CommandsApproved {
    const KIND: &'static str = "commands.approved";

    fn summary(&self) -> String {
        let when = self.plan.as_ref().map(|plan| format!(" once plan {plan} is applied"));
        format!("commands approved{}: {}", when.unwrap_or_default(), self.commands.len())
    }
}

/// How a check stands. Evidence records only the first four.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Standing {
    Pass,
    Fail,
    /// Required, but could not run.
    Blocked,
    /// Optional, and could not run.
    Skipped,
    /// The code or the check has changed since it ran.
    Stale,
    Missing,
}

/// Why a check failed or did not run, beyond its exit code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    TimedOut,
    BelowThreshold,
    Untouched,
    MissingProgram,
    MissingDirectory,
    OtherPlatform,
    NotApproved,
    Guarded,
}

/// One result of one check, on one state of the working tree.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Evidence {
    pub task: TaskId,
    /// Shared by the checks that one command ran.
    pub attempt: String,
    pub at: Timestamp,
    pub name: String,
    pub fingerprint: Digest,
    pub required: bool,
    pub command: Option<String>,
    pub result: Standing,
    pub cause: Option<Cause>,
    pub exit_code: Option<i32>,
    pub duration_ms: Option<u64>,
    pub platform: Platform,
    pub output_hash: Option<Digest>,
    /// The failures in the output, or what was observed by hand.
    pub digest: Option<String>,
    /// The file with the full output, relative to the project.
    pub log: Option<String>,
    pub tree: TreeId,
    /// Paths that changed while it ran, which make it stale at once.
    pub changed_during: Vec<String>,
    pub attested_by: Option<String>,
}

impl Evidence {
    /// That of a check which has not run: blocked, or skipped if it is optional.
    pub fn new(
        task: &TaskId,
        check: &Check,
        attempt: &str,
        tree: &TreeId,
        at: Timestamp,
        platform: Platform,
    ) -> Self {
        Self {
            task: task.clone(),
            attempt: attempt.to_owned(),
            at,
            name: check.name.clone(),
            fingerprint: check.fingerprint(task),
            required: check.required,
            command: check.run.clone(),
            result: if check.required { Standing::Blocked } else { Standing::Skipped },
            cause: None,
            exit_code: None,
            duration_ms: None,
            platform,
            output_hash: None,
            digest: None,
            log: None,
            tree: tree.clone(),
            changed_during: Vec::new(),
            attested_by: None,
        }
    }

    pub fn ran(&self) -> bool {
        matches!(self.result, Standing::Pass | Standing::Fail)
    }
}

impl Fact for Evidence {
    const KIND: &'static str = "check.ran";

    fn summary(&self) -> String {
        format!("{} {}: {}", self.task, self.name, self.result)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CheckStatus {
    pub name: String,
    pub kind: CheckKind,
    pub required: bool,
    pub command: Option<String>,
    pub cwd: Option<String>,
    pub result: Standing,
    pub evidence: Option<Evidence>,
}

impl CheckStatus {
    pub fn new(check: &Check, result: Standing, evidence: Option<Evidence>) -> Self {
        let Check { name, run: command, cwd, required, .. } = check.clone();
        Self { name, kind: check.kind(), required, command, cwd, result, evidence }
    }

    /// Whether it keeps the task from closing.
    pub fn is_unmet(&self) -> bool {
        self.required && self.result != Standing::Pass
    }
}

/// All the evidence of a project, from every worktree.
pub struct Record(Vec<Evidence>);

impl Record {
    pub fn read(facts: Facts<'_>) -> Result<Self, Fault> {
        facts.all().map(Self)
    }

    /// The newest run on this tree decides. A later failure to run it does not undo a result.
    pub fn status(&self, task: &TaskId, check: &Check, tree: &TreeId) -> CheckStatus {
        let fingerprint = check.fingerprint(task);
        let newest = || self.0.iter().rev();
        let fresh = || newest().filter(|it| it.fingerprint == fingerprint && it.tree == *tree);
        let current = fresh().find(|it| it.ran()).or_else(|| fresh().next());
        let earlier = || newest().find(|it| it.ran() && it.task == *task && it.name == check.name);
        let (result, evidence) = match current {
            Some(evidence) if evidence.changed_during.is_empty() => (evidence.result, current),
            _ => match current.or_else(earlier) {
                None => (Standing::Missing, None),
                stale => (Standing::Stale, stale),
            },
        };
        CheckStatus::new(check, result, evidence.cloned())
    }

    /// How many times a task's checks were run, and in how many of those a required one failed.
    pub fn attempts(&self, task: &TaskId) -> (u32, u32) {
        let runs = || self.0.iter().filter(|it| it.task == *task && it.ran());
        let failures = runs().filter(|it| it.required && it.result == Standing::Fail);
        let count = |attempts: BTreeSet<&String>| attempts.len() as u32;
        (
            count(runs().map(|it| &it.attempt).collect()),
            count(failures.map(|it| &it.attempt).collect()),
        )
    }
}
