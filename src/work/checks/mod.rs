//! Running a task's checks and recording the evidence. Nothing else can create any.

use std::path::PathBuf;

use projections::work::check::{
    Cause, Check, CheckKind, CheckStatus, Evidence, Platform, Standing, TreeId,
};
use projections::work::closing::{Obstacle, Outcome};
use projections::work::focus::TaskStarted;
use projections::work::task::{Task, TaskId};
use schemars::JsonSchema;
use serde::Serialize;

use super::secrets::refuse_secrets;
use super::tasks::{self, TaskRow, close, view};
use super::text::{refuse, t};
use super::tree::{Snapshot, differences};
use super::words::{one_line, quoted};
use super::{Workspace, git};
use crate::error::{Error, Result};
use crate::sys::random;

pub mod approval;
mod command;

const PLATFORM: Platform = if cfg!(windows) {
    Platform::Windows
} else if cfg!(target_os = "macos") {
    Platform::Macos
} else {
    Platform::Linux
};
/// How many of the paths that changed during a run its evidence names.
const NAMED_PATHS: usize = 20;

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Checked {
    #[serde(flatten)]
    pub row: TaskRow,
    /// Whether every required check among those asked for passed. False if there were none.
    pub passed: bool,
    pub checks: Vec<CheckStatus>,
    /// What `task done` would refuse for.
    pub obstacles: Vec<Obstacle>,
    pub next: String,
}

/// What a person or an agent saw of a manual check.
#[derive(Debug)]
pub struct Attestation {
    pub name: String,
    pub observed: String,
    pub passed: bool,
}

pub fn unknown(name: &str) -> Error {
    refuse!(Usage, "unknown-check", name = name)
}

pub fn dir_of(workspace: &Workspace, check: &Check) -> PathBuf {
    check.cwd.as_ref().map_or_else(|| workspace.root.clone(), |dir| workspace.root.join(dir))
}

/// The evidence of a check that has not run yet.
fn blank(
    workspace: &Workspace,
    task: &TaskId,
    check: &Check,
    attempt: &str,
    tree: &TreeId,
) -> Evidence {
    Evidence::new(task, check, attempt, tree, workspace.host.now(), PLATFORM)
}

/// Runs a check's command if it can and may run, and records nothing.
fn execute(
    workspace: &Workspace,
    check: &Check,
    approved: bool,
    evidence: &mut Evidence,
) -> Result<()> {
    if !check.platforms.is_empty() && !check.platforms.contains(&PLATFORM) {
        evidence.cause = Some(Cause::OtherPlatform);
    } else if let Some((cause, why)) = approval::objection(workspace, check, approved)? {
        (evidence.cause, evidence.digest) = (Some(cause), why);
    } else if !dir_of(workspace, check).is_dir() {
        evidence.cause = Some(Cause::MissingDirectory);
    } else if let Some(line) = &check.run {
        command::run(workspace, check, line, evidence)?;
    }
    Ok(())
}

/// Runs a command of the project that belongs to no task, and so is no evidence.
pub fn run_alone(workspace: &Workspace, check: &Check, approved: bool) -> Result<CheckStatus> {
    let mut evidence = blank(workspace, &"project".into(), check, "", &"".into());
    execute(workspace, check, approved, &mut evidence)?;
    Ok(CheckStatus::new(check, evidence.result, Some(evidence)))
}

/// Runs checks one by one, outside the lock. Returns how each stands on the final tree, and that
/// tree.
pub fn run_all(
    workspace: &Workspace,
    task: &Task,
    checks: &[Check],
    approved: bool,
) -> Result<(Vec<CheckStatus>, Snapshot)> {
    let take = || Snapshot::take(&workspace.host, &workspace.root);
    let (attempt, mut tree, mut refused) = (random::hex::<6>(), take()?, Vec::new());
    for check in checks.iter().filter(|check| check.kind() != CheckKind::Manual) {
        let mut evidence = blank(workspace, &task.id, check, &attempt, &tree.id);
        if let (None, Some(pattern)) = (&check.run, &check.touches) {
            let baseline = TaskStarted::baseline(workspace.facts(), &task.id)?;
            (evidence.result, evidence.cause) =
                match view::changed_matching(workspace, baseline.as_ref(), pattern, &tree)?[..] {
                    [] => (Standing::Fail, Some(Cause::Untouched)),
                    _ => (Standing::Pass, None),
                };
        } else {
            execute(workspace, check, approved, &mut evidence)?;
            let after = take()?;
            evidence.changed_during = differences(&tree.files, &after.files);
            evidence.changed_during.truncate(NAMED_PATHS);
            tree = after;
        }
        workspace.locked(|| workspace.journal.record(evidence.clone()))?;
        if !evidence.ran() || !evidence.changed_during.is_empty() {
            let result =
                if evidence.result == Standing::Pass { Standing::Stale } else { evidence.result };
            refused.push(CheckStatus::new(check, result, Some(evidence)));
        }
    }
    let mut statuses = view::statuses(workspace, task, &tree.id)?;
    statuses.retain(|status| checks.iter().any(|check| check.name == status.name));
    for status in &mut statuses {
        if let Some(this_time) = refused.iter().find(|it| it.name == status.name) {
            *status = this_time.clone();
        }
    }
    Ok((statuses, tree))
}

/// `words` are a task's id, the names of checks, or both. With no name every check runs.
pub fn check(workspace: &Workspace, words: &[String], approved: bool) -> Result<Checked> {
    workspace.require_settings()?;
    let (task, names) = select(workspace, words)?;
    let mut checks = task.checks(&workspace.config.inherited_checks());
    if let Some(name) = names.iter().find(|name| checks.iter().all(|it| it.name != **name)) {
        return Err(unknown(name));
    }
    checks.retain(|check| names.is_empty() || names.contains(&check.name));
    let (statuses, tree) = run_all(workspace, &task, &checks, approved)?;
    conclude(workspace, &task, statuses, &tree)
}

fn select<'a>(workspace: &Workspace, words: &'a [String]) -> Result<(Task, &'a [String])> {
    let (inherited, active) =
        (workspace.config.inherited_checks(), tasks::active_or_warn(workspace));
    let is_check = |word: &String| {
        active
            .as_ref()
            .is_some_and(|task| task.checks(&inherited).iter().any(|it| it.name == *word))
    };
    match words.split_first().filter(|(first, _)| !is_check(first)) {
        Some((first, names)) => match tasks::find(workspace, Some(first)) {
            Err(error) if error.code() == "unknown-task" && active.is_some() => Err(unknown(first)),
            found => Ok((found?.task, names)),
        },
        None => Ok((tasks::find(workspace, None)?.task, words)),
    }
}

pub fn attest(
    workspace: &Workspace,
    query: Option<&str>,
    attestation: &Attestation,
) -> Result<Checked> {
    workspace.require_settings()?;
    let Attestation { name, observed, passed } = attestation;
    refuse_secrets([observed])?;
    let task = tasks::find(workspace, query)?.task;
    let checks = task.checks(&workspace.config.inherited_checks());
    let check = checks.iter().find(|check| check.name == *name).ok_or_else(|| unknown(name))?;
    if check.kind() != CheckKind::Manual {
        return Err(refuse!(Usage, "not-manual", name = name, id = task.id));
    }
    if observed.trim().is_empty() {
        return Err(refuse!(Usage, "empty-text"));
    }
    let tree = Snapshot::take(&workspace.host, &workspace.root)?;
    let evidence = Evidence {
        result: if *passed { Standing::Pass } else { Standing::Fail },
        digest: Some(one_line(observed)),
        attested_by: Some(attester(workspace)),
        ..blank(workspace, &task.id, check, &random::hex::<6>(), &tree.id)
    };
    workspace.locked(|| workspace.journal.record(evidence.clone()))?;
    conclude(
        workspace,
        &task,
        vec![CheckStatus::new(check, evidence.result, Some(evidence))],
        &tree,
    )
}

/// The agent whose shell this is, else the user as git knows them.
fn attester(workspace: &Workspace) -> String {
    let host = &workspace.host;
    let agent = super::sessions::calling(host).map(|(agent, _)| agent.harness().title().to_owned());
    let login = || Some(host.var("USER").or(host.var("USERNAME"))?.to_string_lossy().into_owned());
    let person = || git::ask(host, &workspace.root, &["config", "user.name"]).or_else(login);
    one_line(&agent.or_else(person).unwrap_or_else(|| t!("attester-unknown")))
}

fn conclude(
    workspace: &Workspace,
    task: &Task,
    checks: Vec<CheckStatus>,
    tree: &Snapshot,
) -> Result<Checked> {
    // The evidence may rest on a hand edit, which the write records.
    let mut row = workspace.write(|| tasks::row(workspace, task))?;
    if row.outcome == Some(Outcome::Claimed) {
        close::reproduce(workspace, task, tree)?;
        row = tasks::row(workspace, task)?;
    }
    let assessment = view::assess(workspace, task, tree)?;
    let obstacles = assessment.verdict.err().unwrap_or_default();
    let next = match obstacles.iter().find(|it| matches!(it, Obstacle::ChecksUnmet { .. })) {
        _ if row.state.is_closed() => format!("task show {}", quoted(&row.id)),
        unmet => view::way_past(&row, &assessment.checks, unmet.or(obstacles.first())),
    };
    let passed = !checks.is_empty() && !checks.iter().any(CheckStatus::is_unmet);
    Ok(Checked { row, passed, checks, obstacles, next })
}
