//! How each playbook has fared, and what to do about it. Age or missing data proposes nothing.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::note::Candidate;
use super::playbook::{DRAFT, Triggers};
use super::runs::{Citation, Ending, Run};
use crate::ids::Timestamp;

/// In how many tasks something must happen to be a pattern.
const RECURRING: usize = 2;
const PASSED_OVER: usize = 5;
/// A playbook's own text is costly from this many tokens.
const LONG: u64 = 1000;

/// A playbook that is in force.
pub struct Subject<'a> {
    pub name: &'a str,
    pub built_in: bool,
    pub triggers: &'a Triggers,
    pub tokens: u64,
    /// When it was last saved. Only what happened later can speak against it.
    pub saved: Option<Timestamp>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Action {
    Improve,
    Promote,
    Merge,
    Retire,
    /// There is too little to go on.
    Observe,
    Keep,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "code", rename_all = "kebab-case")]
pub enum Ground {
    CheckFailed { check: String },
    DraftRecurred,
    MemoryRecurred { text: String },
    Overlap { triggers: Vec<String> },
    AlwaysTogether,
    CostlyTrouble,
    PassedOver,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Proposal {
    pub action: Action,
    /// Playbooks, a draft or a note.
    pub subjects: Vec<String>,
    pub ground: Ground,
    /// One for each task. An overlap rests on the triggers alone.
    pub events: Vec<Citation>,
}

/// A hint, not a measure: tasks differ in more than their playbook.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Value {
    Unknown,
    Helpful,
    Mixed,
    Doubtful,
}

/// Points, which add up to the attention score.
#[derive(Debug, Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Factors {
    /// 2 for each task in which a check failed.
    pub failed_checks: usize,
    /// 3 for each task that was dropped or closed unverified.
    pub bad_endings: usize,
    /// 1 for each task since its last use that it was suggested for.
    pub passed_over: usize,
    /// 2 if its text is long.
    pub length: usize,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Health {
    pub uses: usize,
    pub outcomes: BTreeMap<Ending, usize>,
    /// In how many tasks each check failed or was blocked.
    pub failed_checks: BTreeMap<String, usize>,
    pub last_used: Option<Timestamp>,
    /// The mean of its measured tasks.
    pub tokens_per_task: Option<u64>,
    pub used_with: BTreeMap<String, usize>,
    pub attention: usize,
    pub factors: Factors,
    pub value: Value,
    pub verdict: Action,
}

fn tally<T: Ord>(items: impl Iterator<Item = T>) -> BTreeMap<T, usize> {
    let mut counts = BTreeMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}

fn mean_tokens<'a>(runs: impl IntoIterator<Item = &'a Run>) -> Option<u64> {
    let measured: Vec<_> = runs.into_iter().filter_map(|run| run.tokens).collect();
    measured.iter().sum::<u64>().checked_div(measured.len() as u64)
}

fn propose(action: Action, subjects: &[&str], ground: Ground, events: Vec<Citation>) -> Proposal {
    Proposal {
        action,
        subjects: subjects.iter().map(|&it| it.to_owned()).collect(),
        ground,
        events,
    }
}

fn cited<'a>(runs: impl IntoIterator<Item = &'a Run>) -> Vec<Citation> {
    runs.into_iter().map(|run| run.event.clone()).collect()
}

impl Subject<'_> {
    fn since_saved<'r>(&self, runs: &'r [Run]) -> impl DoubleEndedIterator<Item = &'r Run> {
        let saved = self.saved;
        runs.iter().filter(move |run| Some(run.at) >= saved)
    }

    fn passed_over(&self, runs: &[Run]) -> Vec<Citation> {
        let since_used = self.since_saved(runs).rev().take_while(|run| !run.uses(self.name));
        let suggested = since_used.filter(|run| run.suggested.iter().any(|it| it == self.name));
        suggested.filter_map(|run| run.chosen.clone()).collect()
    }

    fn proposals(&self, runs: &[Run]) -> Vec<Proposal> {
        let own: Vec<_> = self.since_saved(runs).filter(|run| run.uses(self.name)).collect();
        let mut failures = BTreeMap::<_, Vec<_>>::new();
        for (check, event) in own.iter().flat_map(|run| &run.failures) {
            failures.entry(check.clone()).or_default().push(event.clone());
        }
        let recurring = failures.into_iter().filter(|(_, events)| events.len() >= RECURRING);
        let improve = |(check, events)| {
            propose(Action::Improve, &[self.name], Ground::CheckFailed { check }, events)
        };
        let mut proposals: Vec<_> = recurring.map(improve).collect();

        let bad = cited(own.iter().copied().filter(|run| run.went_badly()));
        let others = mean_tokens(runs.iter().filter(|run| !run.uses(self.name)));
        let is_dear = mean_tokens(own.iter().copied())
            .zip(others)
            .is_some_and(|(ours, others)| ours >= 2 * others);
        let passed_over = self.passed_over(runs);
        if bad.len() >= RECURRING && 2 * bad.len() >= own.len() && (is_dear || self.tokens >= LONG)
        {
            proposals.push(propose(Action::Retire, &[self.name], Ground::CostlyTrouble, bad));
        } else if passed_over.len() >= PASSED_OVER {
            proposals.push(propose(Action::Retire, &[self.name], Ground::PassedOver, passed_over));
        }
        proposals
    }

    /// `uses` are the runs of each of the two.
    fn merge_with(&self, other: &Self, uses: [&[&Run]; 2]) -> Option<Proposal> {
        let (ours, theirs) = (self.triggers.all(), other.triggers.all());
        let shared: Vec<_> = ours.intersection(&theirs).cloned().collect();
        let overlaps = shared.len() >= 2 && 2 * shared.len() >= ours.union(&theirs).count();
        let theirs_alone = || uses[1].iter().filter(|run| !run.uses(self.name));
        let ground = if uses[0].len() >= RECURRING
            && uses[0].len() == uses[1].len()
            && theirs_alone().next().is_none()
        {
            Ground::AlwaysTogether
        } else if overlaps && !(self.built_in && other.built_in) {
            Ground::Overlap { triggers: shared }
        } else {
            return None;
        };
        let either = uses[0].iter().chain(theirs_alone()).copied();
        Some(propose(Action::Merge, &[self.name, other.name], ground, cited(either)))
    }

    pub fn health(&self, runs: &[Run], proposals: &[Proposal]) -> Health {
        let own: Vec<_> = runs.iter().filter(|run| run.uses(self.name)).collect();
        let bad = own.iter().filter(|run| run.went_badly()).count();
        let good = own
            .iter()
            .filter(|run| matches!(run.ending, Ending::Verified | Ending::Attested))
            .count();
        let value = match good + bad {
            ..RECURRING => Value::Unknown,
            _ if good >= 2 * bad => Value::Helpful,
            _ if good == 0 => Value::Doubtful,
            _ => Value::Mixed,
        };
        let factors = Factors {
            failed_checks: 2 * own.iter().filter(|run| !run.failures.is_empty()).count(),
            bad_endings: 3 * bad,
            passed_over: self.passed_over(runs).len(),
            length: if self.tokens >= LONG { 2 } else { 0 },
        };
        let proposed = proposals.iter().find(|it| it.subjects.iter().any(|name| name == self.name));
        let otherwise = if value == Value::Helpful { Action::Keep } else { Action::Observe };
        let companions =
            own.iter().flat_map(|run| &run.playbooks).filter(|name| *name != self.name);
        Health {
            uses: own.len(),
            outcomes: tally(own.iter().map(|run| run.ending)),
            failed_checks: tally(own.iter().flat_map(|run| run.failures.keys().cloned())),
            last_used: own.iter().map(|run| run.at).max(),
            tokens_per_task: mean_tokens(own.iter().copied()),
            used_with: tally(companions.cloned()),
            attention: factors.failed_checks
                + factors.bad_endings
                + factors.passed_over
                + factors.length,
            factors,
            value,
            verdict: proposed.map_or(otherwise, |proposal| proposal.action),
        }
    }
}

fn recurring_drafts(playbooks: &[Subject<'_>], runs: &[Run]) -> Vec<Proposal> {
    let is_unsaved = |name: &&String| {
        name.strip_prefix(DRAFT).is_some_and(|name| playbooks.iter().all(|it| it.name != name))
    };
    let mut drafts = BTreeMap::<_, Vec<_>>::new();
    for run in runs {
        let names: BTreeSet<_> = run.playbooks.iter().filter(is_unsaved).collect();
        names.into_iter().for_each(|name| drafts.entry(name).or_default().push(run.event.clone()));
    }
    drafts.retain(|_, events| events.len() >= RECURRING);
    let promote = |(name, events): (&String, _)| {
        propose(Action::Promote, &[name], Ground::DraftRecurred, events)
    };
    drafts.into_iter().map(promote).collect()
}

fn recurring_memory(candidates: &[Candidate]) -> Vec<Proposal> {
    let mut by_text = BTreeMap::<_, BTreeMap<_, &Candidate>>::new();
    for candidate in candidates {
        if let Some(task) = &candidate.note.about.task {
            by_text.entry(candidate.note.gist()).or_default().insert(task, candidate);
        }
    }
    let promote = |tasks: BTreeMap<_, &Candidate>| {
        let newest = &tasks.values().max_by_key(|it| it.event.seq)?.note;
        let events = tasks.values().map(|it| it.event.clone()).collect();
        let ground = Ground::MemoryRecurred { text: newest.text.clone() };
        Some(propose(Action::Promote, &[newest.id.as_str()], ground, events))
    };
    by_text.into_values().filter(|tasks| tasks.len() >= RECURRING).filter_map(promote).collect()
}

/// `candidates` are those that were neither kept nor rejected.
pub fn proposals(
    playbooks: &[Subject<'_>],
    runs: &[Run],
    candidates: &[Candidate],
) -> Vec<Proposal> {
    let mut proposals: Vec<_> = playbooks.iter().flat_map(|it| it.proposals(runs)).collect();
    proposals.extend(recurring_drafts(playbooks, runs));
    proposals.extend(recurring_memory(candidates));
    let uses = |it: &Subject<'_>| runs.iter().filter(|run| run.uses(it.name)).collect::<Vec<_>>();
    let used: Vec<_> = playbooks.iter().map(|it| (it, uses(it))).collect();
    for (index, (playbook, ours)) in used.iter().enumerate() {
        let others = used[index + 1..].iter();
        proposals.extend(
            others.filter_map(|(other, theirs)| playbook.merge_with(other, [ours, theirs])),
        );
    }
    proposals
}
