//! What an import from another workflow tool brings besides files.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::delegation::DelegationChanged;
use super::focus::TaskFocused;
use super::note::NoteChanged;
use super::session::SessionMarked;
use super::task::TaskId;
use super::{Fact, Facts, WorkEvent};
use crate::event::Recorded;
use crate::ids::Timestamp;
use crate::log::Fault;
use crate::setup::{History, PlanId};

/// Another tool's record. None of these is evidence.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Carried {
    Note(NoteChanged),
    Session(SessionMarked),
    Focus(TaskFocused),
    Delegation(DelegationChanged),
    /// `done` is null while the task is open.
    Run {
        task: TaskId,
        playbooks: Vec<String>,
        done: Option<bool>,
    },
    Failure {
        task: TaskId,
        check: String,
    },
    Approval {
        playbook: String,
        action: String,
    },
}

/// It counts only while its plan stands applied, so `rollback` takes all of it back.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ImportPlanned {
    pub plan: PlanId,
    /// The source records that the plan covers, which are never imported again.
    pub keys: BTreeSet<String>,
    pub carried: Vec<(Timestamp, Carried)>,
}

impl Fact for ImportPlanned {
    const KIND: &'static str = "import.planned";

    fn summary(&self) -> String {
        format!("{} records to import once plan {} is applied", self.keys.len(), self.plan)
    }
}

/// The imports in force, oldest first. A plan that was made twice counts once.
pub fn standing(facts: Facts<'_>) -> Result<Vec<Recorded<WorkEvent<ImportPlanned>>>, Fault> {
    let mut imports = facts.recorded::<ImportPlanned>()?;
    if !imports.is_empty() {
        let (history, mut seen) = (History::read(facts.log)?, BTreeSet::new());
        imports.reverse();
        imports.retain(|it| {
            history.has_applied(&it.body.fact.plan) && seen.insert(it.body.fact.plan.clone())
        });
        imports.reverse();
    }
    Ok(imports)
}
