//! Each task's history with playbooks, from structured events alone. Prose is never read.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::check::{Cause, Evidence, Standing};
use super::closing::{Outcome, TaskClosed};
use super::imported::{self, Carried};
use super::playbook::{self, PlaybooksChosen};
use super::task::TaskId;
use super::{Fact, Facts, WorkEvent};
use crate::event::Recorded;
use crate::ids::{Seq, Timestamp};
use crate::log::Fault;

/// An event, for `log show SEQ`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Citation {
    pub seq: Seq,
    pub kind: &'static str,
    pub task: Option<TaskId>,
}

impl Citation {
    pub fn of<F: Fact>(event: &Recorded<WorkEvent<F>>, task: Option<&TaskId>) -> Self {
        Self { seq: event.seq, kind: F::KIND, task: task.cloned() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Ending {
    Verified,
    Attested,
    Claimed,
    Unverified,
    Dropped,
    Open,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    pub task: TaskId,
    /// Null once its file is gone.
    pub title: Option<String>,
    /// When it closed, or else started.
    pub at: Timestamp,
    pub ending: Ending,
    pub playbooks: Vec<String>,
    pub suggested: Vec<String>,
    pub tokens: Option<u64>,
    /// The first time that each required check failed or was blocked.
    pub failures: BTreeMap<String, Citation>,
    pub event: Citation,
    /// The event that holds `suggested`.
    #[serde(skip)]
    pub chosen: Option<Citation>,
}

impl Run {
    fn new(task: &TaskId, at: Timestamp, event: Citation) -> Self {
        let (title, playbooks, suggested, tokens, failures, chosen) = Default::default();
        Self {
            task: task.clone(),
            title,
            at,
            ending: Ending::Open,
            playbooks,
            suggested,
            tokens,
            failures,
            event,
            chosen,
        }
    }

    pub fn uses(&self, playbook: &str) -> bool {
        self.playbooks.iter().any(|name| name == playbook)
    }

    pub fn went_badly(&self) -> bool {
        matches!(self.ending, Ending::Unverified | Ending::Dropped)
    }
}

fn ending(record: &TaskClosed) -> Ending {
    match record.outcome {
        Some(Outcome::Verified) => Ending::Verified,
        Some(Outcome::Attested) => Ending::Attested,
        Some(Outcome::Claimed) => Ending::Claimed,
        Some(Outcome::Unverified) => Ending::Unverified,
        None => Ending::Dropped,
    }
}

fn imported_runs(facts: Facts<'_>) -> Result<BTreeMap<TaskId, Run>, Fault> {
    let mut runs = BTreeMap::<TaskId, Run>::new();
    for import in imported::standing(facts)? {
        for (at, carried) in &import.body.fact.carried {
            match carried {
                Carried::Run { task, playbooks, done } => {
                    let ending = done.map_or(Ending::Open, |done| {
                        if done { Ending::Claimed } else { Ending::Dropped }
                    });
                    let run = Run::new(task, *at, Citation::of(&import, Some(task)));
                    runs.insert(task.clone(), Run { ending, playbooks: playbooks.clone(), ..run });
                }
                Carried::Failure { task, check } => {
                    if let Some(run) = runs.get_mut(task) {
                        run.failures.insert(check.clone(), Citation::of(&import, Some(task)));
                    }
                }
                _ => {}
            }
        }
    }
    Ok(runs)
}

/// One run for each task that was started or closed, in any worktree, oldest first.
pub fn read(facts: Facts<'_>) -> Result<Vec<Run>, Fault> {
    let mut runs = imported_runs(facts)?;
    for event in facts.recorded::<PlaybooksChosen>()? {
        let PlaybooksChosen { task, used, suggested } = event.body.fact.clone();
        let cited = Citation::of(&event, Some(&task));
        let run = runs
            .entry(task.clone())
            .or_insert_with(|| Run::new(&task, event.body.at, cited.clone()));
        (run.playbooks, run.suggested, run.chosen) = (used, suggested, Some(cited));
    }
    for event in facts.recorded::<TaskClosed>()?.iter().filter(|it| !it.body.fact.reproduced) {
        let record = &event.body.fact;
        let (task, cited) = (&record.task, Citation::of(event, Some(&record.task)));
        let run = runs
            .entry(task.clone())
            .or_insert_with(|| Run::new(task, record.closed_at, cited.clone()));
        (run.at, run.ending, run.event) = (record.closed_at, ending(record), cited);
        run.playbooks = playbook::names(record.playbook.as_deref());
        run.tokens = record.tokens.as_ref().map(|tokens| tokens.total());
    }
    for event in facts.recorded::<Evidence>()? {
        let Evidence { task, name, required, result, cause, .. } = &event.body.fact;
        // Waiting for approval says nothing about the work.
        let is_trouble = matches!(result, Standing::Fail | Standing::Blocked)
            && *cause != Some(Cause::NotApproved);
        if let Some(run) = runs.get_mut(task).filter(|_| *required && is_trouble) {
            run.failures.entry(name.clone()).or_insert_with(|| Citation::of(&event, Some(task)));
        }
    }
    let mut runs: Vec<_> = runs.into_values().collect();
    runs.sort_by_key(|run| (run.at, run.event.seq));
    Ok(runs)
}
