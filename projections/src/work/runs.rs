//! Each task's history with playbooks, from structured events alone. Prose is never read.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::check::{Cause, Evidence, Standing};
use super::closing::{Outcome, TaskClosed};
use super::imported::{self, Carried, ImportPlanned};
use super::playbook::{self, PlaybooksChosen};
use super::task::TaskId;
use super::{Fact, Facts, Fold, WorkEvent};
use crate::ids::{Seq, Timestamp};
use crate::log::Fault;

/// An event, for `log show SEQ`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Citation {
    pub seq: Seq,
    #[schemars(with = "String")]
    pub kind: SmolStr,
    pub task: Option<TaskId>,
}

impl Citation {
    pub fn of<F: Fact>(seq: Seq, task: Option<&TaskId>) -> Self {
        Self { seq, kind: F::KIND.into(), task: task.cloned() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[derive(Serialize, Deserialize, JsonSchema, strum::Display)]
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

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    pub task: TaskId,
    /// Filled in for a report, unless its file is gone.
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

/// One run for each task that was started or closed, in any worktree.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Runs {
    /// Oldest first.
    pub all: Vec<Run>,
    /// The failures of tasks that have no run yet.
    early: BTreeMap<TaskId, BTreeMap<String, Citation>>,
}

enum Turn {
    Chosen { used: Vec<String>, suggested: Vec<String> },
    Closed { ending: Ending, playbooks: Vec<String>, tokens: Option<u64> },
    Failed { check: String },
}

/// What befell which task, when, and the event that says so.
type Turns = Vec<(Citation, TaskId, Timestamp, Turn)>;

fn imported_turns(facts: Facts<'_>) -> Result<Turns, Fault> {
    let mut turns = Turns::new();
    for import in imported::standing(facts)? {
        for (at, carried) in import.body.fact.carried {
            let (task, turn) = match carried {
                Carried::Run { task, playbooks, done } => {
                    let ending = match done {
                        Some(true) => Ending::Claimed,
                        Some(false) => Ending::Dropped,
                        None => Ending::Open,
                    };
                    (task, Turn::Closed { ending, playbooks, tokens: None })
                }
                Carried::Failure { task, check } => (task, Turn::Failed { check }),
                _ => continue,
            };
            turns.push((Citation::of::<ImportPlanned>(import.seq, Some(&task)), task, at, turn));
        }
    }
    Ok(turns)
}

fn turns(facts: Facts<'_>) -> Result<Turns, Fault> {
    let mut turns = imported_turns(facts)?;
    facts.visit(|seq, event: WorkEvent<PlaybooksChosen>| {
        let PlaybooksChosen { task, used, suggested } = event.fact;
        let cited = Citation::of::<PlaybooksChosen>(seq, Some(&task));
        turns.push((cited, task, event.at, Turn::Chosen { used, suggested }));
    })?;
    facts.visit(|seq, WorkEvent { fact, .. }: WorkEvent<TaskClosed>| {
        let turn = Turn::Closed {
            ending: ending(&fact),
            playbooks: playbook::names(fact.playbook.as_deref()),
            tokens: fact.tokens.map(|tokens| tokens.total()),
        };
        let cited = Citation::of::<TaskClosed>(seq, Some(&fact.task));
        turns.extend((!fact.reproduced).then_some((cited, fact.task, fact.closed_at, turn)));
    })?;
    facts.visit(|seq, WorkEvent { fact, .. }: WorkEvent<Evidence>| {
        // Waiting for approval says nothing about the work.
        let is_trouble = matches!(fact.result, Standing::Fail | Standing::Blocked)
            && fact.cause != Some(Cause::NotApproved);
        if fact.required && is_trouble {
            let cited = Citation::of::<Evidence>(seq, Some(&fact.task));
            turns.push((cited, fact.task, fact.at, Turn::Failed { check: fact.name }));
        }
    })?;
    turns.sort_by_key(|(event, ..)| event.seq);
    Ok(turns)
}

impl Fold for Runs {
    const NAME: &'static str = "runs 1";

    fn absorb(&mut self, facts: Facts<'_>) -> Result<(), Fault> {
        let mut places: FxHashMap<_, usize> =
            self.all.iter().map(|run| run.task.clone()).zip(0..).collect();
        for (event, task, at, turn) in turns(facts)? {
            if let Turn::Failed { check } = turn {
                let failures = match places.get(&task) {
                    Some(&place) => &mut self.all[place].failures,
                    None => self.early.entry(task).or_default(),
                };
                failures.entry(check).or_insert(event);
                continue;
            }
            let place = *places.entry(task.clone()).or_insert_with(|| {
                let failures = self.early.remove(&task).unwrap_or_default();
                self.all.push(Run { failures, ..Run::new(&task, at, event.clone()) });
                self.all.len() - 1
            });
            let run = &mut self.all[place];
            match turn {
                Turn::Chosen { used, suggested } => {
                    (run.playbooks, run.suggested, run.chosen) = (used, suggested, Some(event));
                }
                Turn::Closed { ending, playbooks, tokens } => {
                    (run.at, run.ending, run.event) = (at, ending, event);
                    (run.playbooks, run.tokens) = (playbooks, tokens);
                }
                Turn::Failed { .. } => {}
            }
        }
        self.all.sort_by(|a, b| (a.at, a.event.seq, &a.task).cmp(&(b.at, b.event.seq, &b.task)));
        Ok(())
    }
}
