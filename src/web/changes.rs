//! The changes that a page can ask for. Each is previewed, and applied only as previewed.

use projections::advice::Profile;
use projections::demand::TaskClass;
use projections::ids::{Harness, Provider};
use projections::setup::{Feature, PlanId};
use projections::stack::{Fingerprint, Verdict};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::advice::native_policy::NativePolicy;
use crate::error::{Error, Exit, Result};
use crate::host::Host;
use crate::setup::proposals::agent_skill::AgentSkill;
use crate::setup::proposals::keep_history::KeepHistory;
use crate::setup::proposals::statusline::StatusLine;
use crate::setup::{self, Applied, Preview, Proposal, RolledBack, Selection};
use crate::stack::update::{Updates, update};
use crate::stack::{self, Reviewed, Wire};

/// Variants without fields have braces, so that unknown fields are refused there too.
#[derive(Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase")]
#[serde(deny_unknown_fields)]
pub(super) enum Change {
    Wire {
        provider: Option<Provider>,
        harness: Option<Harness>,
        #[serde(default)]
        allow_rewritten: bool,
        #[serde(default)]
        record_in_sandbox: bool,
    },
    AgentSkill {},
    Statusline {},
    KeepHistory {},
    NativePolicy {
        task: TaskClass,
        profile: Profile,
    },
    /// The name only selects among what we own.
    Remove {
        feature: Option<Feature>,
    },
    Undo {},
    Update {},
    StackReview {
        verdict: Verdict,
    },
}

/// What a ticket stands for.
pub(super) enum Approval {
    Plan(PlanId),
    Undo(RolledBack),
    Update(Updates),
    StackReview(Fingerprint, Verdict),
}

/// A change before or after it was approved.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(tag = "kind", content = "report", rename_all = "kebab-case")]
pub enum ChangeReport {
    Plan(Preview),
    Applied(Applied),
    Undo(RolledBack),
    Update(Updates),
    StackReview(Reviewed),
}

impl Change {
    pub fn preview(self, host: &Host) -> Result<ChangeReport> {
        let plan = |harness, proposal: &dyn Proposal| {
            setup::plan(host, harness, &[proposal]).map(ChangeReport::Plan)
        };
        match self {
            Self::Wire { provider, harness, allow_rewritten, record_in_sandbox } => {
                plan(harness, &Wire { provider, allow_rewritten, record_in_sandbox })
            }
            Self::AgentSkill {} => plan(None, &AgentSkill),
            Self::Statusline {} => plan(None, &StatusLine),
            Self::KeepHistory {} => plan(None, &KeepHistory),
            Self::NativePolicy { task, profile } => plan(None, &NativePolicy { task, profile }),
            Self::Remove { feature } => {
                let selection = Selection { harness: None, feature };
                Ok(ChangeReport::Plan(setup::uninstall(host, &selection, false)?.plan))
            }
            Self::Undo {} => setup::rollback(host, None, false).map(ChangeReport::Undo),
            Self::Update {} => update(host, None, false).map(ChangeReport::Update),
            Self::StackReview { verdict } => {
                stack::review(host, Some(verdict), false).map(ChangeReport::StackReview)
            }
        }
    }
}

impl ChangeReport {
    /// `None` if there is nothing to do.
    pub(super) fn approval(&self) -> Option<Approval> {
        let waits = |exit| exit == Exit::NeedsApproval;
        match self {
            Self::Plan(plan) => plan.id.clone().map(Approval::Plan),
            Self::Applied(_) => None,
            Self::Undo(undo) => waits(undo.exit()).then(|| Approval::Undo(undo.clone())),
            Self::Update(offer) => waits(offer.exit()).then(|| Approval::Update(offer.clone())),
            Self::StackReview(review) => (review.awaiting_approval)
                .map(|verdict| Approval::StackReview(review.stack.fingerprint.clone(), verdict)),
        }
    }
}

impl Approval {
    /// A plan checks its own preconditions. The others are previewed again, and compared.
    pub fn apply(self, host: &Host) -> Result<ChangeReport> {
        match self {
            Self::Plan(id) => setup::apply(host, &id, true).map(ChangeReport::Applied),
            Self::Undo(seen) => {
                unchanged(&seen, &setup::rollback(host, None, false)?)?;
                setup::rollback(host, seen.undoes.first(), true).map(ChangeReport::Undo)
            }
            Self::Update(seen) => {
                unchanged(&seen, &update(host, None, false)?)?;
                update(host, None, true).map(ChangeReport::Update)
            }
            Self::StackReview(seen, verdict) => {
                unchanged(&seen, &stack::review(host, None, false)?.stack.fingerprint)?;
                stack::review(host, Some(verdict), true).map(ChangeReport::StackReview)
            }
        }
    }
}

fn unchanged<T: Serialize>(seen: &T, now: &T) -> Result<()> {
    if serde_json::to_vec(seen)? == serde_json::to_vec(now)? {
        return Ok(());
    }
    let message = "Something changed after the preview, so nothing was done.";
    Err(Error::new(Exit::Stale, "preview-stale", message).hint("Review the change again."))
}
