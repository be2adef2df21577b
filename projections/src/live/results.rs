//! Audited campaigns, as evidence of a class of their own. They enter no savings total.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::confirm::Claim;
use super::summary::{ArmSummary, summarize};
use super::{ArmName, CampaignAudited, LiveId, Stage, TaskName};
use crate::event::Recorded;
use crate::ids::{Harness, ModelId, Provider, Timestamp};
use crate::log::{Fault, Log, LogExt};
use crate::names::Names;
use crate::period::Period;
use crate::savings::Class;

/// One campaign. Campaigns are never pooled.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LiveResult {
    pub campaign: LiveId,
    pub class: Class,
    pub audited_at: Timestamp,
    pub harness: Harness,
    pub model: ModelId,
    /// Only a confirmation can support a claim.
    pub stage: Stage,
    /// A failed audit is listed too, since it may hold an arm's wrong answers.
    pub audit_passed: bool,
    /// The control first.
    pub arms: Vec<ArmSummary>,
    pub claim: Option<Claim>,
}

/// The latest audit of each campaign that is evidence, newest first. Synthetic, unbalanced and
/// diagnostic campaigns are none.
pub fn results(
    log: &dyn Log,
    period: Period,
    harness: Option<Harness>,
    provider: Option<Provider>,
) -> Result<Vec<LiveResult>, Fault> {
    let latest: BTreeMap<_, _> = (log.all::<CampaignAudited>()?.into_iter())
        .map(|event| ((event.body.campaign.clone(), event.origin.clone()), event))
        .collect();
    let is_wanted = |Recorded { at, body, .. }: &Recorded<CampaignAudited>| {
        let has = |provider| body.arms.iter().any(|arm| arm.providers.contains(&provider));
        let is_evidence = !body.synthetic && body.balanced && body.stage != Stage::Diagnostic;
        is_evidence
            && period.contains(*at)
            && harness.is_none_or(|harness| harness == body.harness)
            && provider.is_none_or(has)
    };
    let wanted: Vec<_> = latest.into_values().rev().filter(is_wanted).collect();
    let names = if wanted.is_empty() { Names::default() } else { Names::read(log)? };
    let result = |Recorded { at, mut body, .. }: Recorded<CampaignAudited>| {
        body.rename(&mut |id| names.label(&id.into()).to_owned());
        LiveResult {
            arms: summarize(&body.arms, &body.runs, body.balanced),
            campaign: body.campaign,
            class: Class::EndToEndBilled,
            audited_at: at,
            harness: body.harness,
            model: body.model,
            stage: body.stage,
            audit_passed: body.passed,
            claim: body.claim,
        }
    };
    Ok(wanted.into_iter().map(result).collect())
}

/// Gives another name for an arm or a task.
pub type Rename<'a> = &'a mut dyn FnMut(&str) -> String;

impl super::Slot {
    pub fn rename(&mut self, rename: Rename<'_>) {
        self.arm = ArmName::new(rename(self.arm.as_str()));
        self.task = TaskName::new(rename(self.task.as_str()));
    }
}

impl CampaignAudited {
    pub fn rename(&mut self, rename: Rename<'_>) {
        self.runs.iter_mut().for_each(|run| run.slot.rename(rename));
        let claimed = self.claim.iter_mut().flat_map(|it| [&mut it.arm, &mut it.comparator]);
        for name in self.arms.iter_mut().map(|arm| &mut arm.name).chain(claimed) {
            *name = ArmName::new(rename(name.as_str()));
        }
    }
}
