//! Dividing queued tasks of several classes between two agents.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::Serialize;
use strum::VariantArray;

use super::record::{ClassQuality, PerClass};
use super::{Decision, Ruling, Side};
use crate::demand::TaskClass;
use crate::stats::rounded;

/// Bounds the search for the best split.
pub const MOST_TASKS: u32 = 100;

type Counts = PerClass<u32>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Workload(Counts);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadWorkload {
    #[error("expected classes with positive counts, such as mechanical=2,standard=3,hard=1")]
    Form,
    #[error("{0} is given twice")]
    Repeated(TaskClass),
    #[error("expected at most {MOST_TASKS} tasks")]
    TooMany,
}

impl FromStr for Workload {
    type Err = BadWorkload;

    fn from_str(text: &str) -> Result<Self, BadWorkload> {
        let entry = |item: &str| -> Option<(TaskClass, u32)> {
            let (class, count) = item.split_once('=')?;
            let count = count.trim().parse().ok().filter(|count| *count > 0)?;
            Some((class.trim().to_lowercase().parse().ok()?, count))
        };
        let mut counts = Counts::default();
        for item in text.trim().trim_end_matches(',').split(',') {
            let (task, count) = entry(item).ok_or(BadWorkload::Form)?;
            if std::mem::replace(&mut counts[task as usize], count) > 0 {
                return Err(BadWorkload::Repeated(task));
            }
        }
        let total = counts.into_iter().fold(0, u32::saturating_add);
        (total <= MOST_TASKS).then_some(Self(counts)).ok_or(BadWorkload::TooMany)
    }
}

/// Where the tasks of one class go.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Share {
    pub task: TaskClass,
    pub current: u32,
    pub candidate: u32,
    /// Those that fit nowhere.
    pub left: u32,
}

/// What one agent can take. All classes draw on the same two windows, so their costs add up.
struct Room {
    spendable: Option<[f64; 2]>,
    /// `None` for a class that may not go there.
    costs: PerClass<Option<[f64; 2]>>,
}

fn known([five_hour, weekly]: [Option<f64>; 2]) -> Option<[f64; 2]> {
    Some([five_hour?, weekly?])
}

impl Room {
    fn of(side: &Side, admits: impl Fn(ClassQuality) -> bool) -> Self {
        Self {
            spendable: known(side.spendable).filter(|_| side.present),
            costs: side.classes.map(|class| known(class.cost).filter(|_| admits(class.quality))),
        }
    }

    /// The largest share of a window's spendable points that the tasks take, if they fit.
    fn peak(&self, counts: Counts) -> Option<f64> {
        let mut shares = [0.0, 0.0];
        for (count, cost) in counts.into_iter().zip(self.costs).filter(|(count, _)| *count > 0) {
            let (cost, spendable) = (cost?, self.spendable?);
            for window in 0..shares.len() {
                shares[window] += f64::from(count) * cost[window] / spendable[window];
            }
        }
        Some(rounded(shares[0].max(shares[1]))).filter(|peak| *peak <= 1.0)
    }

    /// Takes as many of `left` as fit, the hardest first.
    fn fill(&self, left: &mut Counts) -> Counts {
        let mut taken = Counts::default();
        for class in (0..taken.len()).rev() {
            taken[class] = left[class];
            while self.peak(taken).is_none() {
                taken[class] -= 1;
            }
            left[class] -= taken[class];
        }
        taken
    }
}

fn less(all: Counts, part: Counts) -> Counts {
    std::array::from_fn(|class| all[class] - part[class])
}

/// The tasks to move: the fewest, then with the lowest peak, then the easiest.
fn best_split(all: Counts, here: &Room, there: &Room) -> Option<Counts> {
    let mut best: Option<((u32, f64, Counts), Counts)> = None;
    let [mechanicals, standards, hards, criticals] = all;
    let choices: Vec<_> = (0..=mechanicals).collect();
    let harder = (0..=standards).flat_map(|standard| (0..=hards).map(move |hard| (standard, hard)));
    let harder = harder.flat_map(|both| (0..=criticals).map(move |critical| (both, critical)));
    for ((standard, hard), critical) in harder {
        // Moving more mechanical tasks than it takes for the rest to fit is never better.
        let moving = |mechanical| [mechanical, standard, hard, critical];
        let overflows = |count: &u32| here.peak(less(all, moving(*count))).is_none();
        let Some(&mechanical) = choices.get(choices.partition_point(overflows)) else { continue };
        let (moved, total) = (moving(mechanical), mechanical + standard + hard + critical);
        let Some((stays, goes)) = here.peak(less(all, moved)).zip(there.peak(moved)) else {
            continue;
        };
        let rank = (total, stays.max(goes), [critical, hard, standard, mechanical]);
        if best.is_none_or(|(best_rank, _)| rank < best_rank) {
            best = Some((rank, moved));
        }
    }
    best.map(|(_, moved)| moved)
}

/// The first thing that is not known of an agent, and could let it take some of the tasks.
fn gap(side: &Side, all: Counts, needs_quality: bool) -> Option<(&'static str, String)> {
    let name = side.harness.title();
    if !side.present || side.spendable.contains(&Some(0.0)) {
        return None;
    }
    if known(side.spendable).is_none() {
        return Some(("budget-unknown", format!("{name} has no live reading of both windows.")));
    }
    side.classes.iter().filter(|class| all[class.task as usize] > 0).find_map(|class| {
        let task = class.task;
        match (class.quality, known(class.cost)) {
            (ClassQuality::Failed, _) if needs_quality => None,
            (_, None) => Some((
                "capacity-unknown",
                format!("What a {task} task costs on {name} is not measured."),
            )),
            (ClassQuality::Unknown, _) if needs_quality => Some((
                "quality-unknown",
                format!("{name} has under 3 recent {task} runs in this project."),
            )),
            _ => None,
        }
    })
}

pub fn divide(current: &Side, other: &Side, Workload(all): Workload) -> (Ruling, Vec<Share>) {
    let here = Room::of(current, |_| true);
    let there = Room::of(other, |quality| quality == ClassQuality::Passed);
    let (ruling, stays, goes) = match best_split(all, &here, &there) {
        Some(moved) => (fitting(current, other, all, moved), less(all, moved), moved),
        None => {
            let mut left = all;
            let (stays, goes) = (here.fill(&mut left), there.fill(&mut left));
            let ruling = match gap(current, all, false).or_else(|| gap(other, all, true)) {
                Some((code, message)) => Ruling::new(Decision::InsufficientEvidence, code, message),
                None => {
                    let message = "The two allowances together do not cover it.".to_owned();
                    Ruling::new(Decision::Shortfall, "shortfall", message)
                }
            };
            (ruling, stays, goes)
        }
    };
    let shares = TaskClass::VARIANTS.iter().zip(0..).filter(|(_, class)| all[*class] > 0);
    let shares = shares.map(|(&task, class): (_, usize)| {
        let (current, candidate) = (stays[class], goes[class]);
        Share { task, current, candidate, left: all[class] - current - candidate }
    });
    (ruling, shares.collect())
}

fn fitting(current: &Side, other: &Side, all: Counts, moved: Counts) -> Ruling {
    let (here, there) = (current.harness.title(), other.harness.title());
    if moved == Counts::default() {
        return Ruling::new(Decision::Stay, "fits", format!("All of it fits on {here}."));
    }
    let ruling = match moved == all {
        true => {
            Ruling::new(Decision::Switch, "fits-elsewhere", format!("All of it fits on {there}."))
        }
        false => Ruling::new(
            Decision::Split,
            "fits-together",
            format!("It fits if {there} takes a part."),
        ),
    };
    match gap(current, moved, false) {
        Some((code, message)) => ruling.warning(code, message),
        None => ruling,
    }
}
