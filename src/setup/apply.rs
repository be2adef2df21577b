//! Carrying out a stored plan, if the world is still the one that it was made for.

use projections::ids::Timestamp;
use projections::setup::{
    Action, History, ItemState, Outcome, PLAN_LIFETIME, PLAN_SCHEMA, Plan, PlanId, PlanStored, Step,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::preview::Preview;
use super::transaction::{Mutation, Transacted, exit_of, interruption};
use super::{Draft, disk, owned_in};
use crate::error::{Diagnostic, Error, Exit, Result};
use crate::host::Host;
use crate::ledger::Ledger;
use crate::settings::current_project;
use crate::sys::parallel::in_parallel;
use crate::sys::version;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Progress {
    NothingToDo,
    AlreadyApplied,
    NeedsApproval,
    Stale,
    /// Each transaction has its own outcome.
    Ran,
    /// Some transactions ran, and the next could not begin.
    Stopped,
}

/// What became of a plan.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Applied {
    #[serde(flatten)]
    pub plan: Preview,
    pub progress: Progress,
    /// Every precondition that no longer holds.
    pub stale: Vec<Diagnostic>,
    /// One for each harness, up to the first that could not be restored.
    pub transactions: Vec<Transacted>,
}

impl Applied {
    pub fn exit(&self) -> Exit {
        match self.progress {
            Progress::NeedsApproval => Exit::NeedsApproval,
            Progress::Stale => Exit::Stale,
            Progress::Stopped => Exit::Restored,
            _ => exit_of(&self.transactions).unwrap_or(self.plan.exit()),
        }
    }
}

/// Applies a plan. Without approval it only previews, and checks that the plan is fresh.
pub fn apply(host: &Host, id: &PlanId, approved: bool) -> Result<Applied> {
    let ledger = Ledger::open(host)?;
    let (plan, _) = load(&ledger, id)?;
    apply_stored(&ledger, Preview::of(&ledger, Some(id.clone()), &plan)?, approved)
}

pub(super) fn apply_stored(ledger: &Ledger, preview: Preview, approved: bool) -> Result<Applied> {
    let mutation = approved.then(|| Mutation::begin(ledger)).transpose()?;
    let (stale, transactions) = (Vec::new(), Vec::new());
    let mut applied =
        Applied { plan: preview, progress: Progress::NothingToDo, stale, transactions };
    let Some(id) = applied.plan.id.clone() else { return Ok(applied) };
    let (plan, made) = load(ledger, &id)?;
    let mut world = Draft::new(ledger, "")?;
    let history = world.history.clone();
    interruption(ledger, &history)?.map_or(Ok(()), Err)?;
    let action = Action::Apply { plan: id };
    let mut steps = plan.steps.clone();
    steps.retain(|step| !is_done(&mut world, &action, step));
    if steps.is_empty() {
        return Ok(Applied { progress: Progress::AlreadyApplied, ..applied });
    }
    let stale = staleness(ledger.host(), &history, &Plan { steps: steps.clone(), ..plan }, made);
    if !stale.is_empty() {
        stale.iter().for_each(|reason| ledger.host().report(reason.clone()));
        return Ok(Applied { progress: Progress::Stale, stale, ..applied });
    }
    let Some(mutation) = mutation else {
        return Ok(Applied { progress: Progress::NeedsApproval, ..applied });
    };
    for step in steps {
        let transacted = match mutation.transact(&applied.plan.title, action.clone(), step) {
            Err(error) if !applied.transactions.is_empty() => {
                ledger.host().report(*error.diagnostic);
                return Ok(Applied { progress: Progress::Stopped, ..applied });
            }
            other => other?,
        };
        let dirty = transacted.outcome == Outcome::Dirty;
        applied.transactions.push(transacted);
        if dirty {
            break;
        }
    }
    Ok(Applied { progress: Progress::Ran, ..applied })
}

const REPLAN: &str = "Make the plan again, and read it before applying it.";

/// A plan, and when it was last made. The ledger checks the blob against its full digest.
fn load(ledger: &Ledger, id: &PlanId) -> Result<(Plan, Timestamp)> {
    #[derive(Deserialize)]
    struct Versioned {
        schema: u32,
    }
    let stored = ledger.latest_with::<PlanStored>(None, "id", id.as_str())?;
    let stored = stored.ok_or_else(|| {
        Error::usage("unknown-plan", format!("No plan has the id `{id}`."))
            .hint("Run `token-harness plan`, which prints one.")
    })?;
    let stale = |code, message| Error::new(Exit::Stale, code, message).subject(id).hint(REPLAN);
    let bytes = ledger.blob(stored.body.plan);
    let bytes = bytes.map_err(|_| stale("plan-altered", "The stored plan was altered."))?;
    if serde_json::from_slice::<Versioned>(&bytes)?.schema != PLAN_SCHEMA {
        return Err(stale("plan-schema", "Another release of token-harness made this plan."));
    }
    Ok((serde_json::from_slice(&bytes)?, stored.at))
}

/// Whether a step was committed and its effects are intact.
fn is_done(world: &mut Draft<'_>, action: &Action, step: &Step) -> bool {
    let committed = (world.history.standing().iter())
        .any(|it| it.intent.action == *action && it.intent.step.harness == step.harness);
    let owned = world.owned();
    let is_unchanged = |state: &ItemState| *state == ItemState::OwnedUnchanged;
    let as_written = || step.files.iter().all(|file| disk::holds(&file.target, file.after));
    committed
        && step.claims.iter().all(|item| owned.contains(item))
        && world.states(&step.claims).is_ok_and(|states| states.iter().all(is_unchanged))
        && !step.releases.iter().any(|item| owned.contains(item))
        && (!step.claims.is_empty() && step.handed_over.is_empty() || as_written())
}

fn staleness(host: &Host, history: &History, plan: &Plan, made: Timestamp) -> Vec<Diagnostic> {
    let mut reasons = Vec::new();
    if host.now() - made > PLAN_LIFETIME {
        reasons.push(Diagnostic::error("plan-expired", "The plan is more than 7 days old."));
    }
    if let Some(project) = plan.project.as_ref().filter(|it| **it != current_project(host)) {
        let message = "The plan was made for another project.";
        reasons.push(Diagnostic::error("plan-other-project", message).path(project));
    }
    let owned = history.owned();
    for step in &plan.steps {
        for file in &step.files {
            if disk::target(&file.path) != file.target || !disk::holds(&file.target, file.before) {
                let message = "This file changed after the plan was made.";
                reasons.push(Diagnostic::error("target-changed", message).path(&file.path));
            }
        }
        if owned_in(&owned, &step.files) != step.owned {
            let message = "What token-harness owns in these files changed after the plan was made.";
            reasons.push(Diagnostic::error("ownership-changed", message));
        }
    }
    let found = in_parallel(&plan.tools, |tool| version::probe(host, &tool.program));
    for (tool, found) in plan.tools.iter().zip(found) {
        let now = found.version.map(|version| version.to_string());
        if now != tool.version {
            let [then, now] = [&tool.version, &now].map(|it| it.as_deref().unwrap_or("unknown"));
            let message = format!("{} was {then} for the plan, and is now {now}.", tool.program);
            reasons.push(Diagnostic::error("version-changed", message).subject(&tool.program));
        }
    }
    reasons.into_iter().map(|reason| reason.hint(REPLAN)).collect()
}
