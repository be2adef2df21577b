//! What a campaign's pairs show together, and whether that is enough to decide on.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Pair, Run, Slot};
use crate::allowance::Scope;
use crate::demand::TaskClass;
use crate::stats::{Interval, Sample, chance_of_at_least};
use crate::words::words;

const LEAST_PAIRS: usize = 6;
const LEAST_CLASSES: usize = 3;
/// A smaller delta is mostly rounding.
const LEAST_STEPS: f64 = 5.0;
const LEAST_DEVIATION: f64 = 0.02;
/// The percent saved that is worth a new tool.
const WORTHWHILE: f64 = 5.0;
/// The percent of extra time that offsets a saving.
const TOO_SLOW: f64 = 15.0;
/// Lost tasks end a campaign once luck explains them this rarely.
const UNLUCKY: f64 = 1.0 / 16.0;

words! {
    Signal { Promising, Mixed, Negative, InsufficientEvidence }
}
words! {
    Metric { LocalCost, FiveHourAllowance }
}
words! {
    QualityState { Preserved, Regressed, NotMeasured }
}
words! {
    /// The rule that gave the signal.
    Rule {
        LosesTasks, RoundUnfinished, TooFewPairs, CostsMore, SavesButRegresses, SavesLittle,
        SavesButSlower, Saves, NoWorthwhileEffect, TooNoisy,
    }
}

impl Rule {
    pub fn explanation(self) -> &'static str {
        match self {
            Self::LosesTasks => "it fails tasks that the baseline passes, too often for luck",
            Self::RoundUnfinished => "the first round of 8 pairs is not finished",
            Self::TooFewPairs => "under 6 pairs, or under 3 task classes, bear evidence",
            Self::CostsMore => "it costs more than the baseline",
            Self::SavesButRegresses => "it saves, but fails more tasks than the baseline",
            Self::SavesLittle => "it saves, but less than 5%",
            Self::SavesButSlower => "it saves, but makes the agent at least 15% slower",
            Self::Saves => "it saves at least 5%, with no regression seen",
            Self::NoWorthwhileEffect => "any saving is below 5%",
            Self::TooNoisy => "the pairs differ too much to tell",
        }
    }
}

impl Metric {
    pub fn title(self) -> &'static str {
        match self {
            Self::LocalCost => "local cost",
            Self::FiveHourAllowance => "5-hour allowance",
        }
    }
}

/// All that the assessment needs of a finished pair. Each array has the baseline first.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Score {
    pub task: TaskClass,
    /// `None` if the pair is incomparable.
    pub passed: Option<[bool; 2]>,
    pub local_cost: Option<[f64; 2]>,
    pub five_hour: Option<[f64; 2]>,
    pub seconds: Option<[f64; 2]>,
}

impl Score {
    pub fn of(pair: &Pair) -> Option<Self> {
        pair.finished()?;
        let five_hour = |run: &Run| {
            let delta = run.delta(Scope::FiveHour).ok()?;
            (delta.points >= LEAST_STEPS * delta.resolution).then_some(delta.points)
        };
        Some(Self {
            task: pair.first.task,
            passed: pair.passes(),
            local_cost: pair.both(|run| Some(run.local_cost()? as f64)),
            five_hour: pair.both(five_hour),
            seconds: pair.both(|run| Some(run.active_seconds().filter(|it| *it > 0)? as f64)),
        })
    }

    fn figures(&self, metric: Metric) -> Option<[f64; 2]> {
        let figures = match metric {
            Metric::LocalCost => self.local_cost,
            Metric::FiveHourAllowance => self.five_hour,
        };
        figures.filter(|_| self.passed == Some([true, true]))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Quality {
    pub state: QualityState,
    /// The comparable pairs.
    pub pairs: u64,
    pub only_baseline_passed: u64,
    pub only_optimized_passed: u64,
}

impl Quality {
    /// From whether each pair's baseline and optimized run passed.
    pub fn of(passes: impl Iterator<Item = [bool; 2]> + Clone) -> Self {
        let count = |wanted| passes.clone().filter(|passed| *passed == wanted).count() as u64;
        let (lost, won, pairs) =
            (count([true, false]), count([false, true]), passes.count() as u64);
        let state = match pairs {
            0 => QualityState::NotMeasured,
            _ if lost > won => QualityState::Regressed,
            _ => QualityState::Preserved,
        };
        Self { state, pairs, only_baseline_passed: lost, only_optimized_passed: won }
    }

    pub fn is_regressed(&self) -> bool {
        self.state == QualityState::Regressed
    }

    fn is_beyond_luck(&self) -> bool {
        let (lost, won) = (self.only_baseline_passed, self.only_optimized_passed);
        lost > won && chance_of_at_least(lost, lost + won) <= UNLUCKY
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Assessment {
    pub signal: Signal,
    pub decision_ready: bool,
    pub rule: Rule,
    /// Null until the first round has ended.
    pub metric: Option<Metric>,
    /// The rounds that have ended. Only their pairs count, except for quality.
    pub rounds: usize,
    /// The pairs that are comparable, passed twice and have the metric.
    pub evidence_pairs: usize,
    /// In percent; negative for a loss.
    pub saving: Option<Interval>,
    /// The percent of the agent's time that was saved.
    pub time_saving: Option<Interval>,
    pub quality: Quality,
}

/// The percent saved, from each pair's baseline and optimized figure.
pub fn percent_saved(figures: impl Iterator<Item = [f64; 2]>) -> Option<Interval> {
    let ratios: Vec<_> = figures.map(|[baseline, optimized]| (optimized / baseline).ln()).collect();
    Some(Sample::of(&ratios)?.with_deviation_at_least(LEAST_DEVIATION).interval().percent_saved())
}

/// Judges a campaign's finished pairs, in their order. Savings are looked at only when a round ends,
/// so that stopping at a lucky moment gains nothing.
pub fn assess(scores: &[Score]) -> Assessment {
    let rounds = scores.len() / Slot::PER_ROUND;
    let judged = &scores[..rounds * Slot::PER_ROUND];
    let metric = judged.get(..Slot::PER_ROUND).map(|first_round| {
        match first_round.iter().filter(|score| score.local_cost.is_some()).count() {
            LEAST_PAIRS.. => Metric::LocalCost,
            _ => Metric::FiveHourAllowance,
        }
    });
    let figures = |score: &Score| score.figures(metric?);
    let bearing: Vec<_> = judged.iter().filter(|score| figures(score).is_some()).collect();
    let classes: BTreeSet<_> = bearing.iter().map(|score| score.task).collect();
    let is_enough = bearing.len() >= LEAST_PAIRS && classes.len() >= LEAST_CLASSES;
    let saving = percent_saved(judged.iter().filter_map(figures)).filter(|_| is_enough);
    let timed: Vec<_> = bearing.iter().filter_map(|score| score.seconds).collect();
    let time_saving = percent_saved(timed.iter().copied()).filter(|_| timed.len() >= LEAST_PAIRS);

    let quality_of = |scores: &[Score]| Quality::of(scores.iter().filter_map(|it| it.passed));
    let quality = quality_of(scores);
    let rule = match saving {
        _ if quality.is_beyond_luck() => Rule::LosesTasks,
        _ if rounds == 0 => Rule::RoundUnfinished,
        None => Rule::TooFewPairs,
        Some(saving) => rule_on(saving, time_saving, quality_of(judged)),
    };
    let is_last = rounds >= Slot::ROUNDS;
    let (signal, decision_ready) = match rule {
        Rule::LosesTasks | Rule::CostsMore => (Signal::Negative, true),
        Rule::Saves => (Signal::Promising, true),
        Rule::SavesLittle | Rule::SavesButSlower | Rule::NoWorthwhileEffect => {
            (Signal::Mixed, true)
        }
        Rule::SavesButRegresses => (Signal::Mixed, is_last),
        Rule::TooNoisy if is_last => (Signal::Mixed, true),
        Rule::TooNoisy | Rule::RoundUnfinished | Rule::TooFewPairs => {
            (Signal::InsufficientEvidence, false)
        }
    };
    let evidence_pairs = bearing.len();
    Assessment {
        signal,
        decision_ready,
        rule,
        metric,
        rounds,
        evidence_pairs,
        saving,
        time_saving,
        quality,
    }
}

fn rule_on(saving: Interval, time_saving: Option<Interval>, quality: Quality) -> Rule {
    let is_slower = time_saving.is_some_and(|time| time.estimate <= -TOO_SLOW && time.high < 0.0);
    match saving.low > 0.0 {
        false if saving.high < 0.0 => Rule::CostsMore,
        true if quality.is_regressed() => Rule::SavesButRegresses,
        true if saving.estimate < WORTHWHILE => Rule::SavesLittle,
        true if is_slower => Rule::SavesButSlower,
        true => Rule::Saves,
        false if saving.high < WORTHWHILE => Rule::NoWorthwhileEffect,
        false => Rule::TooNoisy,
    }
}
