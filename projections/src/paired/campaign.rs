//! The standard campaign: its progress, its assessment and its one next step.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::assessment::{Assessment, Score, assess};
use super::gates::{ActivationSummary, Gates, Reviews};
use super::pair::PairView;
use super::steps::{Action, Step};
use super::{Candidate, CandidateObserved, Pair, Pairs, Slot, Variant};
use crate::ids::{Harness, Origin, SaltedId};
use crate::names::Names;

/// What a campaign is bound to by its first capture.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Binding {
    pub id: SaltedId,
    pub project: SaltedId,
    pub candidate: Candidate,
    pub harness: Harness,
}

pub struct Campaign<'a> {
    pub binding: Binding,
    pub origin: Origin,
    /// In the order that they were run.
    pub pairs: Vec<&'a Pair>,
    observed: Option<&'a CandidateObserved>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CampaignView {
    pub benchmark_id: String,
    pub project: String,
    pub candidate: Candidate,
    pub harness: Harness,
    pub finished_pairs: usize,
    /// The pairs up to the end of the present round.
    pub planned_pairs: usize,
    #[serde(flatten)]
    pub assessment: Assessment,
    pub activation: ActivationSummary,
    /// Null for a managed optimizer, which is past promotion.
    pub gates: Option<Gates>,
    /// Null once the campaign has ended.
    pub next: Option<Step>,
    pub pairs: Vec<PairView>,
}

impl Binding {
    fn of(pair: &Pair) -> Option<Self> {
        let first = &pair.first;
        Some(Self {
            id: first.run.campaign.clone()?,
            project: first.project.clone(),
            candidate: first.candidate?,
            harness: first.run.harness,
        })
    }
}

impl Pairs {
    /// Every campaign, oldest first.
    pub fn campaigns(&self) -> impl Iterator<Item = Campaign<'_>> {
        let openers = self.iter().filter(|pair| pair.slot() == Slot::all().next());
        openers.filter_map(|pair| Some(self.campaign_for(Binding::of(pair)?, &pair.origin)))
    }

    pub fn campaign(&self, id: &SaltedId) -> Option<Campaign<'_>> {
        let pair = self.iter().find(|pair| pair.first.run.campaign.as_ref() == Some(id))?;
        Some(self.campaign_for(Binding::of(pair)?, &pair.origin))
    }

    /// The campaign with this binding, which may have no pair yet.
    pub fn campaign_for(&self, binding: Binding, origin: &Origin) -> Campaign<'_> {
        let belongs = |pair: &&Pair| {
            pair.first.run.campaign.as_ref() == Some(&binding.id)
                && pair.origin == *origin
                && Binding::of(pair).as_ref() == Some(&binding)
        };
        let members: Vec<_> = self.iter().filter(belongs).collect();
        let at = |slot| members.iter().copied().find(|pair| pair.slot() == Some(slot));
        Campaign {
            pairs: Slot::all().map_while(at).collect(),
            observed: self.observed(binding.candidate, origin),
            origin: origin.clone(),
            binding,
        }
    }

    /// What was last seen of a candidate's installation on one machine.
    pub fn observed(&self, candidate: Candidate, origin: &Origin) -> Option<&CandidateObserved> {
        let mut newest_first = self.observed.iter().rev().filter(|it| it.origin == *origin);
        newest_first.find(|it| it.body.candidate == candidate).map(|it| &it.body)
    }
}

impl Campaign<'_> {
    fn scores(&self) -> Vec<Score> {
        self.pairs.iter().map_while(|pair| Score::of(pair)).collect()
    }

    /// A campaign that has captured nothing but discards may still be bound anew.
    pub fn has_begun(&self) -> bool {
        self.pairs.iter().any(|pair| pair.runs().next().is_some())
    }

    /// `name` is the campaign's id as the user typed it.
    pub fn next(&self, name: &str) -> Option<Step> {
        let scores = self.scores();
        let slot = Slot::all().nth(scores.len()).filter(|_| !assess(&scores).decision_ready)?;
        let pair = self.pairs.get(scores.len());
        let (action, variant) = slot.order().into_iter().find_map(|it| Action::due(pair, it))?;
        let Binding { candidate, harness, .. } = self.binding;
        Some(Step {
            action,
            benchmark_id: slot.id_in(name),
            variant,
            task: slot.task,
            harness,
            candidate: Some(candidate),
        })
    }

    pub fn view(&self, name: &str, names: &Names, reviews: &Reviews) -> CampaignView {
        let Binding { candidate, harness, ref project, .. } = self.binding;
        let scores = self.scores();
        let (assessment, next) = (assess(&scores), self.next(name));
        let optimized = self.pairs.iter().filter_map(|pair| pair.run(Variant::Optimized));
        let finished = optimized.filter(|run| run.finish.is_some());
        let review = reviews.of(candidate);
        let calls = finished.clone().map(|run| run.finish.as_ref()?.snapshot.witness.called);
        let activation = ActivationSummary {
            never_called: calls.collect::<BTreeSet<_>>() == [Some(false)].into(),
            ..ActivationSummary::of(finished.map(|run| run.activation()), review)
        };
        CampaignView {
            benchmark_id: name.to_owned(),
            project: names.label(project).to_owned(),
            candidate,
            harness,
            finished_pairs: scores.len(),
            planned_pairs: match next {
                Some(_) => (assessment.rounds + 1) * Slot::PER_ROUND,
                None => scores.len(),
            },
            assessment,
            activation,
            gates: review.map(|it| it.gates(self.observed, Some((&assessment, &activation)))),
            next,
            pairs: self.pairs.iter().map(|pair| pair.view(names)).collect(),
        }
    }

    /// The view under the name that the log knows.
    pub fn named_view(&self, names: &Names, reviews: &Reviews) -> CampaignView {
        self.view(names.label(&self.binding.id), names, reviews)
    }
}
