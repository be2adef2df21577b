//! The optimizer stack on this machine: finding it, wiring it, proving that it works, updating it.
//!
//! Each check is appended before it is judged, so [`last_view`] gives the same verdict later
//! without a probe.

use projections::ids::{Digest, Harness, Provider};
use projections::log::LogExt;
use projections::paired::Pairs;
use projections::setup::{Item, ItemState, Place};
use projections::stack::{
    Check, CheckedBy, Evidence, Pair, ReviewState, StackChecked, StackReviewed, StackView, Verdict,
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::agents::hooks::Hook;
use crate::error::{Error, Exit, Result};
use crate::host::Host;
use crate::ledger::Ledger;
use crate::optimizers::{OPTIMIZERS, Optimizer};
use crate::setup::Draft;

mod answers;
mod guards;
mod installation;
mod probes;
mod rivals;
mod situation;
mod survey;
pub mod update;
mod verify;
mod wire;

pub use installation::Installation;
pub(crate) use situation::failure;
pub use wire::Wire;

/// `--harness` and `--provider`.
#[derive(Debug, Clone, Copy, Default)]
pub struct Only {
    pub harness: Option<Harness>,
    pub provider: Option<Provider>,
}

impl Only {
    pub(crate) fn narrow(self, mut view: StackView) -> StackView {
        view.check.pairs.retain(|pair| {
            self.harness.is_none_or(|it| it == pair.harness)
                && self.provider.is_none_or(|it| it == pair.provider)
        });
        view
    }
}

/// Probes the machine and records the result.
pub fn check(host: &Host, by: CheckedBy, only: Only) -> Result<StackView> {
    Ok(only.narrow(checked(host, by, Vec::new)?.1))
}

/// `further` gives checks of other things, to record with the stack's.
pub(crate) fn checked(
    host: &Host,
    by: CheckedBy,
    further: impl FnOnce() -> Vec<Check>,
) -> Result<(Ledger, StackView)> {
    let ledger = survey::record(host, by, further)?;
    let view = view_of(&ledger, Some(by.into()))?.expect("a check was just appended");
    Ok((ledger, view))
}

/// The stack as the last check found it, from the ledger alone. `None` before the first check.
pub fn last_view(ledger: &Ledger) -> Result<Option<StackView>> {
    view_of(ledger, None)
}

fn view_of(ledger: &Ledger, by: Option<&str>) -> Result<Option<StackView>> {
    let verified = ledger.latest::<StackChecked>(Some(CheckedBy::Verify.into()))?;
    let (reviews, now) = (ledger.all::<StackReviewed>()?, ledger.host().now());
    Ok(ledger.latest(by)?.map(|check| StackView::of(check, verified.as_ref(), &reviews, now)))
}

/// What `stack-review` shows.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Reviewed {
    #[serde(flatten)]
    pub stack: StackView,
    /// A verdict that would be recorded with approval.
    pub awaiting_approval: Option<Verdict>,
}

/// Shows the stack's review, and records the user's verdict on exactly this stack if given one.
pub fn review(host: &Host, record: Option<Verdict>, approved: bool) -> Result<Reviewed> {
    let (ledger, stack) = checked(host, CheckedBy::StackReview, Vec::new)?;
    let Some(verdict) = record else { return Ok(Reviewed { stack, awaiting_approval: None }) };
    let refusal = |code, message: String| Error::new(Exit::Unsupported, code, message);
    if stack.review.state == ReviewState::NotApplicable {
        let message = "A review is about two or more optimizers together.".to_owned();
        return Err(refusal("nothing-to-review", message).hint("Run `token-harness verify`."));
    }
    let benchmarks = Pairs::read(&ledger)?;
    let is_seen = |pair: &Pair| {
        pair.evidence == Evidence::Observed || benchmarks.ran_with(&stack.fingerprint, pair.harness)
    };
    let unseen = stack.check.pairs.iter().find(|pair| pair.is_wired() && !is_seen(pair));
    if let (Verdict::Reviewed, Some(pair)) = (verdict, unseen) {
        let message = format!("{} has not been seen working yet.", pair.title());
        let hint = "Use the agent for a task, then run `token-harness verify`.";
        return Err(refusal("evidence-missing", message).hint(hint));
    }
    if !approved {
        return Ok(Reviewed { stack, awaiting_approval: Some(verdict) });
    }
    ledger.append(&StackReviewed { fingerprint: stack.fingerprint.clone(), verdict })?;
    Ok(Reviewed { stack: last_view(&ledger)?.unwrap_or(stack), awaiting_approval: None })
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct OwnedItem {
    #[serde(flatten)]
    pub item: Item,
    pub state: ItemState,
}

/// Everything that we own, as it is now. Items in a project that was deleted are left out.
pub fn owned_items(ledger: &Ledger) -> Result<Vec<OwnedItem>> {
    owned_now(&mut Draft::new(ledger, "")?)
}

fn owned_now(world: &mut Draft<'_>) -> Result<Vec<OwnedItem>> {
    let mut items = world.owned();
    items.retain(|item| item.project.as_ref().is_none_or(|project| project.exists()));
    let states = world.states(&items)?;
    Ok(items.into_iter().zip(states).map(|(item, state)| OwnedItem { item, state }).collect())
}

fn is_item(item: &Item, hook: &Hook) -> bool {
    let Place::JsonElement { at, holding } = &item.place else { return false };
    item.path == hook.path
        && at.last() == Some(&hook.event)
        && *holding == Digest::of(&hook.command)
}

pub(crate) fn chosen_optimizers(provider: Option<Provider>) -> Vec<&'static dyn Optimizer> {
    OPTIMIZERS.into_iter().filter(|it| provider.is_none_or(|one| one == it.provider())).collect()
}
