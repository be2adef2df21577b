//! How many accepted tasks fit before the next reset.

use schemars::JsonSchema;
use serde::Serialize;

use super::Side;
use crate::allowance::Scope;
use crate::demand::TaskClass;
use crate::paired::delta::Delta;
use crate::stats::{Sample, rounded};
use crate::words::words;

pub const LEAST_PASSED: usize = 3;
/// The deviation, in steps, that rounding two readings causes by itself.
const ROUNDING_DEVIATION: f64 = 0.41;

words! {
    Coverage { Covered, Shortfall, Exhausted, Unknown }
}

/// A cautious figure for the points that one accepted task takes, from each run's delta and whether
/// it passed. Failed runs are paid for by those that passed.
pub fn cost_per_accepted(runs: &[(Delta, bool)]) -> Option<f64> {
    let passed = runs.iter().filter(|(_, passed)| *passed).count();
    let points: Vec<_> = runs.iter().map(|(delta, _)| delta.points).collect();
    let step = runs.iter().map(|(delta, _)| delta.resolution).fold(0.0, f64::max);
    let sample = Sample::of(&points).filter(|_| passed >= LEAST_PASSED)?;
    let per_run =
        sample.mean + sample.with_deviation_at_least(ROUNDING_DEVIATION * step).standard_error();
    Some(rounded(per_run * runs.len() as f64 / passed as f64))
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Capacity {
    /// Null unless both windows have a live reading and a known cost.
    pub tasks: Option<u64>,
    pub limited_by: Option<Scope>,
    /// The five-hour and weekly points that one accepted task takes.
    pub cost: [Option<f64>; 2],
    pub backlog: Option<Backlog>,
}

/// The capacity against `--tasks-left`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Backlog {
    pub tasks_left: u32,
    pub state: Coverage,
    pub uncovered: Option<u64>,
}

impl Side {
    pub fn capacity(&self, task: TaskClass, tasks_left: Option<u32>) -> Capacity {
        let cost = self.classes[task as usize].cost;
        let fitting = |window: usize| {
            let tasks = rounded(self.spendable[window]? / cost[window]?).floor() as u64;
            Some((tasks, Scope::MAIN[window]))
        };
        let (tasks, limited_by) = fitting(0).zip(fitting(1)).map(|(a, b)| a.min(b)).unzip();
        let backlog = tasks_left.map(|tasks_left| {
            // With nothing to spend, the cost does not matter.
            let fits = if self.spendable.contains(&Some(0.0)) { Some(0) } else { tasks };
            let uncovered = fits.map(|fits| u64::from(tasks_left).saturating_sub(fits));
            let state = match (fits, uncovered) {
                (None, _) => Coverage::Unknown,
                (Some(0), _) => Coverage::Exhausted,
                (_, Some(0)) => Coverage::Covered,
                _ => Coverage::Shortfall,
            };
            Backlog { tasks_left, state, uncovered }
        });
        Capacity { tasks, limited_by, cost, backlog }
    }
}

impl Capacity {
    pub fn falls_short(&self) -> bool {
        self.backlog.is_some_and(|backlog| backlog.uncovered > Some(0))
    }

    pub(super) fn is_open_question(&self) -> bool {
        self.backlog.is_some_and(|backlog| backlog.state == Coverage::Unknown)
    }
}
