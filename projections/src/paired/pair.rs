//! Whether two runs can be compared, and which did better. One pair proves nothing by itself.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::delta::{Delta, Void};
use super::{Candidate, Conditions, Outcome, Pair, Run, SessionUse, Sign, Variant};
use crate::allowance::Scope;
use crate::demand::TaskClass;
use crate::ids::{Harness, Timestamp};
use crate::names::Names;
use crate::stack::Member;
use crate::stats::rounded;
use crate::words::words;

/// Each delta can be off by almost one step, so a difference needs two.
const DECIDING_STEPS: f64 = 2.0;
/// The percent by which local costs must differ.
const DECIDING_PERCENT: f64 = 5.0;

words! {
    /// Why a pair is incomparable.
    Mismatch {
        ProjectDiffers, TaskDiffers, CandidateDiffers, HarnessDiffers, HarnessVersionChanged,
        StackChanged, ModelChanged, EffortChanged, VerbosityChanged, ActiveInBaseline,
    }
}
words! {
    PairVerdict { OptimizedBetter, BaselineBetter, Equivalent, Inconclusive, Incomparable }
}
words! {
    DecidedBy { Quality, FiveHourAllowance, WeeklyAllowance, LocalCost, FailedAttempts }
}
words! {
    Activation { Verified, Blocked, Unknown }
}
words! {
    /// What a reader of a run's figures must know.
    Mark { NoSession, OtherSession, ResumedSession }
}

impl Mismatch {
    pub fn explanation(self) -> &'static str {
        match self {
            Self::ProjectDiffers => "the runs are of different projects",
            Self::TaskDiffers => "the runs are of different task classes",
            Self::CandidateDiffers => "the runs name different candidates",
            Self::HarnessDiffers => "the runs used different agents",
            Self::HarnessVersionChanged => "the agent's version changed",
            Self::StackChanged => "another optimizer was added, removed or updated",
            Self::ModelChanged => "the model changed",
            Self::EffortChanged => "the effort changed",
            Self::VerbosityChanged => "the verbosity changed",
            Self::ActiveInBaseline => "the candidate was active in the baseline",
        }
    }
}

impl DecidedBy {
    pub fn title(self) -> &'static str {
        match self {
            Self::Quality => "quality",
            Self::FiveHourAllowance => "5-hour allowance",
            Self::WeeklyAllowance => "weekly allowance",
            Self::LocalCost => "local cost",
            Self::FailedAttempts => "failed attempts",
        }
    }
}

impl Mark {
    pub fn explanation(self) -> &'static str {
        match self {
            Self::NoSession => "no session of this agent grew, so its cost is not measured",
            Self::OtherSession => "several sessions grew, so its cost is not measured",
            Self::ResumedSession => "its session began before the run, with that context",
        }
    }
}

impl Run {
    fn conditions(&self) -> impl Iterator<Item = &Conditions> {
        let finish = self.finish.iter().map(|finish| &finish.snapshot.conditions);
        [&self.start.snapshot.conditions].into_iter().chain(finish)
    }

    fn signs(&self) -> [Sign; 2] {
        let last = self.finish.as_ref().map_or(Sign::Unknown, |it| it.snapshot.witness.sign);
        [self.start.snapshot.witness.sign, last]
    }

    /// Only a witness counts here, never what the user acknowledged.
    pub fn activation(&self) -> Activation {
        match self.signs() {
            [_, Sign::Used] | [Sign::Available, Sign::Available] => Activation::Verified,
            [_, Sign::Unused | Sign::Unavailable] | [Sign::Unavailable, _] => Activation::Blocked,
            _ => Activation::Unknown,
        }
    }

    /// The settings that changed within this run.
    pub fn changes(&self) -> BTreeSet<Mismatch> {
        settings_changed(&[self])
    }

    fn marks(&self) -> Vec<Mark> {
        let sessions = self.finish.as_ref().map(|finish| finish.sessions);
        let marks = [
            (sessions == Some(0), Mark::NoSession),
            (sessions > Some(1), Mark::OtherSession),
            (self.usage().is_some_and(|usage| usage.resumed), Mark::ResumedSession),
        ];
        holding(marks).collect()
    }
}

fn holding<T>(facts: impl IntoIterator<Item = (bool, T)>) -> impl Iterator<Item = T> {
    facts.into_iter().filter_map(|(holds, fact)| holds.then_some(fact))
}

fn varies<T: PartialEq>(mut values: impl Iterator<Item = T>) -> bool {
    values.next().is_some_and(|first| values.any(|value| value != first))
}

fn settings_changed(runs: &[&Run]) -> BTreeSet<Mismatch> {
    let conditions = || runs.iter().flat_map(|run| run.conditions());
    let usage = runs.iter().filter_map(|run| run.usage());
    let logged_models = usage.flat_map(|it| [&it.first_model, &it.last_model]).flatten();
    let changes = [
        (varies(conditions().map(|it| &it.model)) || varies(logged_models), Mismatch::ModelChanged),
        (varies(conditions().map(|it| &it.effort)), Mismatch::EffortChanged),
        (varies(conditions().map(|it| &it.verbosity)), Mismatch::VerbosityChanged),
    ];
    holding(changes).collect()
}

impl Pair {
    /// What is known so far to keep the runs from being compared.
    pub fn mismatches(&self) -> BTreeSet<Mismatch> {
        let runs: Vec<_> = self.runs().collect();
        let starts = || runs.iter().map(|run| &run.start);
        if varies(starts().map(|it| it.run.harness)) {
            return [Mismatch::HarnessDiffers].into();
        }
        let conditions = || runs.iter().flat_map(|run| run.conditions());
        let candidate = self.first.candidate;
        let tested = candidate.and_then(Candidate::provider);
        let rest_of_stack = |it: &Conditions| -> Vec<Member> {
            it.stack.0.iter().filter(|member| Some(member.provider) != tested).cloned().collect()
        };
        // Without a candidate, the stack or a setting may be the very thing that is tested.
        let stack_changed = match candidate {
            Some(_) => varies(conditions().map(rest_of_stack)),
            None => runs.iter().any(|run| varies(run.conditions().map(|it| &it.stack))),
        };
        let mut found = match candidate {
            Some(_) => settings_changed(&runs),
            None => runs.iter().flat_map(|run| run.changes()).collect(),
        };
        let signs = self.run(Variant::Baseline).into_iter().flat_map(Run::signs);
        let was_active = signs.into_iter().any(|it| matches!(it, Sign::Used | Sign::Available));
        let versions = conditions().filter_map(|it| it.harness_version.as_ref());
        found.extend(holding([
            (varies(starts().map(|it| &it.project)), Mismatch::ProjectDiffers),
            (varies(starts().map(|it| it.task)), Mismatch::TaskDiffers),
            (varies(starts().map(|it| it.candidate)), Mismatch::CandidateDiffers),
            (varies(versions), Mismatch::HarnessVersionChanged),
            (stack_changed, Mismatch::StackChanged),
            (was_active, Mismatch::ActiveInBaseline),
        ]));
        found
    }

    /// Whether each run passed, if the pair is finished and comparable.
    pub fn passes(&self) -> Option<[bool; 2]> {
        self.both(|run| Some(run.outcome()?.passed)).filter(|_| self.mismatches().is_empty())
    }

    pub fn deltas(&self, scope: Scope) -> Option<[Delta; 2]> {
        self.both(|run| run.delta(scope).ok())
    }

    fn percent_saved(&self) -> Option<f64> {
        let [baseline, optimized] = self.both(Run::local_cost)?;
        Some(rounded(100.0 * (1.0 - optimized as f64 / baseline as f64)))
    }

    /// `None` until both runs are finished.
    pub fn verdict(&self) -> Option<(PairVerdict, Option<DecidedBy>)> {
        let [baseline, optimized] = self.both(Run::outcome)?;
        if !self.mismatches().is_empty() {
            return Some((PairVerdict::Incomparable, None));
        }
        if !baseline.passed && !optimized.passed {
            return Some((PairVerdict::Inconclusive, None));
        }
        // Each of these is `Greater` where the optimized run did better.
        let beyond = |gain: f64, least: f64| match gain.abs() >= least {
            true => gain.total_cmp(&0.0),
            false => Ordering::Equal,
        };
        let by_allowance = |scope| {
            let [baseline, optimized] = self.deltas(scope)?;
            let step = baseline.resolution.max(optimized.resolution);
            Some(beyond(rounded(baseline.points - optimized.points), DECIDING_STEPS * step))
        };
        let by_cost = self.percent_saved().map(|saved| beyond(saved, DECIDING_PERCENT));
        let costs = [
            (by_allowance(Scope::FiveHour), DecidedBy::FiveHourAllowance),
            (by_allowance(Scope::Weekly), DecidedBy::WeeklyAllowance),
            (by_cost, DecidedBy::LocalCost),
        ];
        let by_quality = (Some(optimized.passed.cmp(&baseline.passed)), DecidedBy::Quality);
        let by_attempts = baseline.failed_attempts.cmp(&optimized.failed_attempts);
        let tests = [by_quality].into_iter().chain(costs);
        let mut tests = tests.chain([(Some(by_attempts), DecidedBy::FailedAttempts)]);
        Some(match tests.find(|(order, _)| order.is_some_and(Ordering::is_ne)) {
            Some((Some(Ordering::Greater), by)) => (PairVerdict::OptimizedBetter, Some(by)),
            Some((_, by)) => (PairVerdict::BaselineBetter, Some(by)),
            None if costs.iter().any(|(order, _)| order.is_some()) => {
                (PairVerdict::Equivalent, None)
            }
            None => (PairVerdict::Inconclusive, None),
        })
    }

    pub fn view(&self, names: &Names) -> PairView {
        let (verdict, decided_by) = self.verdict().unzip();
        let first = &self.first;
        PairView {
            benchmark_id: names.label(self.id()).to_owned(),
            campaign: first.run.campaign.as_ref().map(|id| names.label(id).to_owned()),
            project: names.label(&first.project).to_owned(),
            harness: first.run.harness,
            task: first.task,
            candidate: first.candidate,
            verdict,
            decided_by: decided_by.flatten(),
            reasons: self.mismatches(),
            percent_saved: self.passes().and(self.percent_saved()),
            baseline: self.run(Variant::Baseline).map(RunView::of),
            optimized: self.run(Variant::Optimized).map(RunView::of),
            discarded: self.discarded,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PairView {
    pub benchmark_id: String,
    pub campaign: Option<String>,
    pub project: String,
    pub harness: Harness,
    pub task: TaskClass,
    pub candidate: Option<Candidate>,
    /// Null until both runs are finished.
    pub verdict: Option<PairVerdict>,
    pub decided_by: Option<DecidedBy>,
    /// Why it is incomparable.
    pub reasons: BTreeSet<Mismatch>,
    /// Of local cost; negative for a loss.
    pub percent_saved: Option<f64>,
    pub baseline: Option<RunView>,
    pub optimized: Option<RunView>,
    /// How many of its captures were abandoned.
    pub discarded: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunView {
    pub harness: Harness,
    pub started_at: Timestamp,
    /// Null while the capture is open.
    pub finished_at: Option<Timestamp>,
    pub conditions: Conditions,
    pub outcome: Option<Outcome>,
    pub usage: Option<SessionUse>,
    pub billed: bool,
    pub active_seconds: Option<i64>,
    pub allowance: [WindowUse; 2],
    /// Null unless it is a candidate's finished optimized run.
    pub activation: Option<Activation>,
    pub acknowledged: bool,
    pub marks: Vec<Mark>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WindowUse {
    pub scope: Scope,
    pub delta: Option<Delta>,
    /// Why there is no delta.
    pub reason: Option<Void>,
}

impl RunView {
    fn of(run: &Run) -> Self {
        let (start, finish) = (&run.start, run.finish.as_ref());
        let is_witnessed = start.run.variant == Variant::Optimized
            && start.candidate.is_some()
            && finish.is_some();
        let window = |scope| {
            let delta = run.delta(scope);
            WindowUse { scope, delta: delta.ok(), reason: finish.and(delta.err()) }
        };
        Self {
            harness: run.harness(),
            started_at: start.snapshot.at,
            finished_at: finish.map(|it| it.snapshot.at),
            conditions: start.snapshot.conditions.clone(),
            outcome: run.outcome(),
            usage: run.usage().cloned(),
            billed: finish.is_some_and(|it| it.billed),
            active_seconds: run.active_seconds(),
            allowance: Scope::MAIN.map(window),
            activation: is_witnessed.then(|| run.activation()),
            acknowledged: start.acknowledged,
            marks: run.marks(),
        }
    }
}

impl PairView {
    pub fn run(&self, variant: Variant) -> Option<&RunView> {
        [&self.baseline, &self.optimized][variant as usize].as_ref()
    }
}
