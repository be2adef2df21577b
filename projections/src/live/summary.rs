//! Runs, by arm, task and position. There is no composite score.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Activation, ArmLabel, CONTROL, Run, TaskName, Verdict, pairs};
use crate::stats::{Sample, rounded};

/// One value for each thing that is measured.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Measures_{T}")]
pub struct Measures<T> {
    /// Uncached.
    pub input: T,
    pub cache_read: T,
    pub cache_write: T,
    pub total_input: T,
    pub output: T,
    /// Input and output.
    pub total: T,
    pub requests: T,
    pub agent_seconds: T,
    pub seconds: T,
}

type Reading = fn(&Run) -> f64;

impl<T> Measures<T> {
    fn each(value: impl Fn(Reading) -> Option<T>) -> Option<Self> {
        Some(Self {
            input: value(|run| run.tokens().unwrap_or_default().input as f64)?,
            cache_read: value(|run| run.tokens().unwrap_or_default().cache_read as f64)?,
            cache_write: value(|run| run.tokens().unwrap_or_default().cache_write() as f64)?,
            total_input: value(|run| run.tokens().unwrap_or_default().prompt() as f64)?,
            output: value(|run| run.tokens().unwrap_or_default().output as f64)?,
            total: value(|run| run.tokens().unwrap_or_default().total() as f64)?,
            requests: value(|run| run.requests.into())?,
            agent_seconds: value(|run| run.agent_millis as f64 / 1000.0)?,
            seconds: value(|run| run.millis as f64 / 1000.0)?,
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Spread {
    pub mean: f64,
    /// The sample's standard deviation; null for one value.
    pub sd: Option<f64>,
    pub min: f64,
    pub max: f64,
}

impl Spread {
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let values: Vec<_> = values.into_iter().collect();
        let sample = Sample::of(&values);
        Some(Self {
            mean: rounded(sample.map_or(*values.first()?, |sample| sample.mean)),
            sd: sample.map(|sample| rounded(sample.deviation)),
            min: values.iter().copied().reduce(f64::min)?,
            max: values.iter().copied().reduce(f64::max)?,
        })
    }
}

/// One case, passed by both the arm and the control.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "LivePair")]
pub struct Pair {
    pub task: TaskName,
    pub seed: u32,
    pub control: Measures<f64>,
    pub arm: Measures<f64>,
    /// The arm less the control: above zero is a loss.
    pub difference: Measures<f64>,
}

/// Some runs of one arm.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "LiveGroup")]
pub struct Group {
    pub attempts: u32,
    pub passes: u32,
    pub not_exercised: u32,
    /// The mean of the runs that passed; null without any.
    pub mean: Option<Measures<f64>>,
    /// The tokens of the runs that did not pass, as far as they are known.
    pub failed_tokens: u64,
    pub pair_count: u32,
    /// The arm less the control, pair by pair; null without pairs.
    pub difference: Option<Measures<Spread>>,
    /// The change in total tokens over all pairs: above zero is a loss.
    pub percent: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TaskGroup {
    pub task: TaskName,
    #[serde(flatten)]
    pub group: Group,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PositionGroup {
    pub position: u32,
    #[serde(flatten)]
    pub group: Group,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ArmSummary {
    #[serde(flatten)]
    pub label: ArmLabel,
    #[serde(flatten)]
    pub overall: Group,
    pub tasks: Vec<TaskGroup>,
    pub positions: Vec<PositionGroup>,
    /// Empty for the control, and in an unbalanced campaign.
    pub pairs: Vec<Pair>,
}

/// An unbalanced campaign supports no comparison, so it gets no pairs.
pub fn summarize(arms: &[ArmLabel], runs: &[Run], balanced: bool) -> Vec<ArmSummary> {
    let summary = |label: &ArmLabel| {
        let own: Vec<_> = runs.iter().filter(|run| run.slot.arm == label.name).collect();
        let compared = balanced && label.name.as_str() != CONTROL;
        let pairs = if compared { pairs(runs, &CONTROL.into(), &label.name) } else { Vec::new() };
        let tasks: BTreeSet<_> = own.iter().map(|run| &run.slot.task).collect();
        let positions: BTreeSet<_> = own.iter().map(|run| run.slot.position).collect();
        let of_task = |task: &TaskName| TaskGroup {
            task: task.clone(),
            group: group(&own, &pairs, |run| run.slot.task == *task),
        };
        let at_position = |position| PositionGroup {
            position,
            group: group(&own, &pairs, |run| run.slot.position == position),
        };
        ArmSummary {
            label: label.clone(),
            overall: group(&own, &pairs, |_| true),
            tasks: tasks.into_iter().map(of_task).collect(),
            positions: positions.into_iter().map(at_position).collect(),
            pairs: pairs.iter().filter_map(|(control, arm)| pair(control, arm)).collect(),
        }
    };
    arms.iter().map(summary).collect()
}

fn pair(control: &Run, arm: &Run) -> Option<Pair> {
    Some(Pair {
        task: arm.slot.task.clone(),
        seed: arm.slot.seed,
        control: Measures::each(|read| Some(read(control)))?,
        arm: Measures::each(|read| Some(read(arm)))?,
        difference: Measures::each(|read| Some(rounded(read(arm) - read(control))))?,
    })
}

fn group(runs: &[&Run], pairs: &[(&Run, &Run)], keep: impl Fn(&Run) -> bool) -> Group {
    let attempts = runs.iter().copied().filter(|run| keep(run) && run.verdict != Verdict::NotRun);
    let (passed, failed): (Vec<_>, Vec<_>) = attempts.partition(|run| run.is_sound());
    let pairs: Vec<_> = pairs.iter().filter(|(_, arm)| keep(arm)).collect();
    let difference = Measures::each(|read| {
        Spread::of(pairs.iter().map(|(control, arm)| read(arm) - read(control)))
    });
    let total = |run: &Run| run.tokens().unwrap_or_default().total();
    let base = Spread::of(pairs.iter().map(|(control, _)| total(control) as f64));
    let unused = passed.iter().filter(|run| run.activation == Some(Activation::NotExercised));
    Group {
        attempts: (passed.len() + failed.len()) as u32,
        passes: passed.len() as u32,
        not_exercised: unused.count() as u32,
        mean: Measures::each(|read| Some(Spread::of(passed.iter().map(|run| read(run)))?.mean)),
        failed_tokens: failed.into_iter().map(total).fold(0, u64::saturating_add),
        pair_count: pairs.len() as u32,
        percent: difference
            .zip(base.filter(|base| base.mean > 0.0))
            .map(|(difference, base)| rounded(100.0 * difference.total.mean / base.mean)),
        difference,
    }
}
