//! What one agent's recent runs in a project say about each class of task.

use chrono::TimeDelta;
use schemars::JsonSchema;
use serde::Serialize;
use strum::VariantArray;

use super::capacity::cost_per_accepted;
use crate::allowance::Scope;
use crate::demand::{Effort, TaskClass};
use crate::ids::{Harness, SaltedId, Timestamp};
use crate::paired::{Pairs, Run};
use crate::words::words;

/// An older run says nothing about today's models and limits.
pub const RECENT: TimeDelta = TimeDelta::days(14);
const QUALITY_RUNS: usize = 5;
const LEAST_QUALITY_RUNS: usize = 3;
const PASSING_PERCENT: usize = 80;
/// An effort is failing when this many of its last runs failed.
const FAILING: (usize, usize) = (2, 3);

/// Indexed by [`TaskClass`].
pub type PerClass<T> = [T; 4];

words! {
    ClassQuality { Passed, Failed, Unknown }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, JsonSchema)]
pub struct ClassRecord {
    pub task: TaskClass,
    /// The five-hour and weekly points that one accepted task takes.
    pub cost: [Option<f64>; 2],
    pub quality: ClassQuality,
}

/// Finished runs, newest first.
pub struct Recent<'a>(Vec<&'a Run>);

impl<'a> Recent<'a> {
    pub fn of(pairs: &'a Pairs, project: &SaltedId, harness: Harness, now: Timestamp) -> Self {
        let is_recent =
            |run: &Run| run.finish.as_ref().is_some_and(|it| now - it.snapshot.at <= RECENT);
        let here =
            pairs.runs().filter(|run| run.start.project == *project && run.harness() == harness);
        let mut runs: Vec<_> = here.filter(|run| is_recent(run)).collect();
        runs.sort_by_key(|run| std::cmp::Reverse(run.seq));
        Self(runs)
    }

    fn of_class(&self, task: TaskClass) -> impl Iterator<Item = &'a Run> {
        self.0.iter().copied().filter(move |run| run.start.task == task)
    }

    /// Costs come only from runs with the model and effort that are set now.
    pub fn classes(&self, model: Option<&str>, effort: Option<&str>) -> PerClass<ClassRecord> {
        let is_like_now = |run: &&Run| {
            let then = &run.start.snapshot.conditions;
            (then.model.as_deref(), then.effort.as_deref()) == (model, effort)
                && run.changes().is_empty()
        };
        std::array::from_fn(|class| {
            let task = TaskClass::VARIANTS[class];
            let cost = Scope::MAIN.map(|scope| {
                let runs = self.of_class(task).filter(is_like_now);
                let runs = runs.filter_map(|run| Some((run.delta(scope).ok()?, passed(run))));
                cost_per_accepted(&runs.collect::<Vec<_>>())
            });
            ClassRecord { task, cost, quality: self.quality(task) }
        })
    }

    fn quality(&self, task: TaskClass) -> ClassQuality {
        let last: Vec<_> = self.of_class(task).take(QUALITY_RUNS).collect();
        let passes = last.iter().filter(|run| passed(run)).count();
        match last.len() {
            ..LEAST_QUALITY_RUNS => ClassQuality::Unknown,
            runs if 100 * passes >= PASSING_PERCENT * runs => ClassQuality::Passed,
            _ => ClassQuality::Failed,
        }
    }

    /// The efforts at which this class has lately been failing.
    pub fn failing_efforts(&self, task: TaskClass) -> Vec<Effort> {
        let (failures, of_last) = FAILING;
        let is_failing = |effort: &Effort| {
            let at_effort =
                |run: &&Run| run.start.snapshot.conditions.effort.as_deref() == Some(effort.into());
            let last = self.of_class(task).filter(at_effort).take(of_last);
            last.filter(|run| !passed(run)).count() >= failures
        };
        Effort::VARIANTS.iter().copied().filter(is_failing).collect()
    }
}

fn passed(run: &Run) -> bool {
    run.outcome().is_some_and(|outcome| outcome.passed)
}
