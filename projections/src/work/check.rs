//! Checks, the evidence that running them leaves, and whether that evidence still holds.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::task::TaskId;
use super::{Fact, Facts, Fold, Pick, WorkEvent};
use crate::ids::{Digest, Timestamp};
use crate::log::Fault;
use crate::setup::{History, PlanId};

crate::text_id! {
    /// The git tree id of a working tree, or a hash of its files outside git.
    TreeId
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[derive(Serialize, JsonSchema, strum::Display, strum::EnumString)]
#[derive(strum::IntoStaticStr, strum::VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Platform {
    Linux,
    Macos,
    Windows,
}

crate::any_case!(Platform);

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

/// Every command that was approved in a project.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Approvals {
    typed: FxHashSet<[u8; 32]>,
    planned: Vec<(PlanId, BTreeSet<Digest>)>,
}

impl Approvals {
    pub fn cover(&self, command: &Digest, history: &History) -> bool {
        let mut plans = self.planned.iter().filter(|(_, commands)| commands.contains(command));
        self.typed.contains(&command.0) || plans.any(|(plan, _)| history.has_applied(plan))
    }
}

impl Fold for Approvals {
    const NAME: &'static str = "approvals 1";

    fn absorb(&mut self, facts: Facts<'_>) -> Result<(), Fault> {
        facts.visit(|_, WorkEvent { fact, .. }: WorkEvent<CommandsApproved>| match fact.plan {
            Some(plan) => self.planned.push((plan, fact.commands)),
            None => self.typed.extend(fact.commands.iter().map(|command| command.0)),
        })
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

fn evidence_of(facts: Facts<'_>, task: &TaskId) -> Result<Vec<Evidence>, Fault> {
    facts.find(Pick::Key(task.as_str()), |it: &Evidence| it.task == *task)
}

/// How checks stand on a tree, by the evidence of every worktree. The newest run on that tree
/// decides, and a later failure to run a check does not undo a result.
pub fn statuses(
    facts: Facts<'_>,
    task: &TaskId,
    checks: &[Check],
    tree: &TreeId,
) -> Result<Vec<CheckStatus>, Fault> {
    let on_tree = facts.find(Pick::Tree(tree), |it: &Evidence| it.tree == *tree)?;
    let own = evidence_of(facts, task)?;
    let status = |check: &Check| {
        let fingerprint = check.fingerprint(task);
        let fresh = || on_tree.iter().rev().filter(|it| it.fingerprint == fingerprint);
        let current = fresh().find(|it| it.ran()).or_else(|| fresh().next());
        let earlier = || own.iter().rfind(|it| it.ran() && it.name == check.name);
        let (result, evidence) = match current {
            Some(evidence) if evidence.changed_during.is_empty() => (evidence.result, current),
            _ => match current.or_else(earlier) {
                None => (Standing::Missing, None),
                stale => (Standing::Stale, stale),
            },
        };
        CheckStatus::new(check, result, evidence.cloned())
    };
    Ok(checks.iter().map(status).collect())
}

/// How many times a task's checks were run, and in how many of those a required one failed.
pub fn attempts(facts: Facts<'_>, task: &TaskId) -> Result<(u32, u32), Fault> {
    let evidence = evidence_of(facts, task)?;
    let count = |counts: fn(&&Evidence) -> bool| {
        evidence.iter().filter(counts).map(|it| &it.attempt).collect::<BTreeSet<_>>().len() as u32
    };
    Ok((count(|it| it.ran()), count(|it| it.required && it.result == Standing::Fail)))
}
