//! `doctor` and `status`: the optimizer stack and the project's workflow together.

use projections::ids::{Harness, Provider};
use projections::stack::{Check, CheckedBy, Level, StackView, Tier};
use schemars::JsonSchema;
use serde::Serialize;

use crate::agents::AGENTS;
use crate::error::Result;
use crate::host::Host;
use crate::optimizers::optimizer;
use crate::optimizers::wiring::ImporterMode;
use crate::stack::{Only, OwnedItem, checked, chosen_optimizers, failure, owned_items};
use crate::work::health;
use crate::work::overview::{ActiveTask, active_task};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Status {
    #[serde(flatten)]
    pub stack: StackView,
    pub pipelines: Vec<Pipeline>,
    pub owned: Vec<OwnedItem>,
    /// The failed checks. Only a new plan repairs them.
    pub drift: Vec<Check>,
    pub importers: Vec<Importer>,
    /// This worktree's active task, with its evidence and context use.
    pub task: Option<ActiveTask>,
}

/// The optimizers that an agent's shell commands really pass through, in order.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Pipeline {
    pub harness: Harness,
    pub stages: Vec<Provider>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Importer {
    pub provider: Provider,
    pub mode: ImporterMode,
}

/// Probes everything, candidates and companions too, and records the result.
pub fn doctor(host: &Host, only: Only) -> Result<StackView> {
    let workflow = || health::checks(host).unwrap_or_else(|error| vec![failure(&error)]);
    Ok(only.narrow(checked(host, CheckedBy::Doctor, workflow)?.1))
}

/// What is in effect now, and what has drifted.
pub fn status(host: &Host, only: Only) -> Result<Status> {
    let (ledger, stack) = checked(host, CheckedBy::Status, Vec::new)?;
    let stack = only.narrow(stack);
    let pipeline = |harness| {
        let active = stack.check.pairs.iter().filter(|it| it.tier >= Some(Tier::ConfigOnly));
        let mut stages: Vec<_> =
            active.filter(|it| it.harness == harness).map(|it| it.provider).collect();
        stages.sort_by_key(|provider| optimizer(*provider).capability());
        (!stages.is_empty()).then_some(Pipeline { harness, stages })
    };
    let mut owned = owned_items(&ledger)?;
    owned.retain(|OwnedItem { item, .. }| {
        only.harness.is_none_or(|it| item.owner.harness == Some(it))
            && only.provider.is_none_or(|it| item.owner.feature.base().provider() == Some(it))
    });
    let importers = (chosen_optimizers(only.provider).into_iter())
        .map(|it| Importer { provider: it.provider(), mode: it.importer_mode(&ledger) });
    Ok(Status {
        pipelines: AGENTS.iter().filter_map(|agent| pipeline(agent.harness())).collect(),
        owned,
        drift: stack.check.problems().into_iter().filter(|it| it.status == Level::Fail).collect(),
        importers: importers.collect(),
        task: active_task(host).map_err(|error| host.report(error.into_warning())).ok().flatten(),
        stack,
    })
}
