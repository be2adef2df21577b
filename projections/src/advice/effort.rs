//! Choosing the effort and verbosity for a task.

use schemars::JsonSchema;
use serde::Serialize;
use strum::VariantArray;

use super::Profile;
use crate::allowance::budget::BudgetState;
use crate::context::Level;
use crate::demand::{Effort, Reason, TaskClass};

impl Effort {
    /// Each class starts one level above the one before, and each profile likewise.
    fn usual(task: TaskClass, profile: Profile) -> Self {
        Self::VARIANTS[task as usize + profile as usize]
    }

    fn step(self, by: isize) -> Self {
        *Self::VARIANTS.get((self as usize).saturating_add_signed(by)).unwrap_or(&self)
    }
}

/// What holds only for now. A lasting preference must not depend on it.
#[derive(Debug, Clone, Copy)]
pub struct Passing {
    pub budget: BudgetState,
    pub pressure: Level,
    /// Whether the allowance is known not to cover the tasks that are left.
    pub backlog_short: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Question<'a> {
    pub task: TaskClass,
    pub profile: Profile,
    /// The levels that the agent can be given.
    pub supported: &'a [Effort],
    pub has_verbosity: bool,
    /// The efforts at which recent runs of this class kept failing.
    pub failing: &'a [Effort],
    /// `None` for a lasting preference.
    pub passing: Option<Passing>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Choice {
    /// Null if the agent has no level at or above the floor.
    pub effort: Option<Effort>,
    /// The least that this class of task should ever get.
    pub floor: Effort,
    /// Null to leave it as it is.
    pub verbosity: Option<&'static str>,
    /// The steps that led to the effort, in order.
    pub reasons: Vec<Reason>,
}

pub fn choose(question: Question<'_>) -> Choice {
    let Question { task, profile, supported, has_verbosity, failing, passing } = question;
    let floor = Effort::usual(task, Profile::Economy);
    let mut wanted = Effort::usual(task, profile);
    let mut reasons = Vec::new();
    let mut because = |code, message: String| reasons.push(Reason { code, message });
    because("usual", format!("{wanted} suits a {task} task under the {profile} profile"));

    match passing {
        Some(Passing { budget, .. }) if budget.is_pressured() => {
            wanted = wanted.step(-1);
            because("allowance-short", format!("one step down, since the budget is {budget}"));
        }
        Some(Passing { budget: BudgetState::UseHeadroom, pressure: Level::High, .. }) => {
            because("context-heavy", "no step up, since context pressure is high".to_owned());
        }
        Some(Passing { budget: BudgetState::UseHeadroom, backlog_short: true, .. }) => {
            because("backlog-short", "no step up, since the backlog does not fit".to_owned());
        }
        Some(Passing { budget: BudgetState::UseHeadroom, .. }) => {
            wanted = wanted.step(1);
            because("headroom", "one step up, since unused allowance is about to lapse".to_owned());
        }
        _ => {}
    }

    let nearest = |wanted: Effort| {
        let allowed = supported.iter().copied().filter(|level| *level >= floor);
        allowed.min_by_key(|level| ((*level as usize).abs_diff(wanted as usize), *level))
    };
    // The level that would be advised is the one whose runs count.
    if let Some(level) = nearest(wanted).filter(|level| failing.contains(level)) {
        wanted = level.step(1);
        because(
            "runs-failed",
            format!("one step up, since 2 of the last 3 runs at {level} failed"),
        );
    }

    let effort = nearest(wanted);
    match effort {
        None => because("unsupported", format!("no level from {floor} up is available")),
        Some(_) if wanted < floor => {
            because("floor", format!("a {task} task needs at least {floor}"))
        }
        Some(level) if level != wanted => {
            because("nearest", format!("{level} is the nearest level that is available"));
        }
        Some(_) => {}
    }

    let conserving = passing.is_some_and(|passing| passing.budget == BudgetState::Conserve);
    let terse = task <= TaskClass::Standard && (profile == Profile::Economy || conserving);
    Choice { effort, floor, verbosity: (has_verbosity && terse).then_some("low"), reasons }
}

#[cfg(test)]
mod tests {
    use super::*;
    use {BudgetState as Budget, Effort::*, Profile::*, TaskClass::*};

    fn lasting(task: TaskClass, profile: Profile) -> Question<'static> {
        Question {
            task,
            profile,
            supported: Effort::VARIANTS,
            has_verbosity: true,
            failing: &[],
            passing: None,
        }
    }

    fn during(task: TaskClass, profile: Profile, budget: Budget, pressure: Level) -> Choice {
        choose(Question {
            passing: Some(Passing { budget, pressure, backlog_short: false }),
            ..lasting(task, profile)
        })
    }

    #[test]
    fn each_class_and_profile_has_its_usual_effort() {
        let row =
            |task| [Economy, Balanced, Quality].map(|it| choose(lasting(task, it)).effort.unwrap());
        let table = [
            [Minimal, Low, Medium],
            [Low, Medium, High],
            [Medium, High, XHigh],
            [High, XHigh, Max],
        ];
        assert_eq!([Mechanical, Standard, Hard, Critical].map(row), table);
    }

    #[test]
    fn the_budget_moves_effort_one_step_but_never_below_the_floor() {
        for (task, profile, budget, pressure, expected) in [
            (Hard, Balanced, Budget::Conserve, Level::Low, Medium),
            (Hard, Balanced, Budget::WaitForReset, Level::Low, Medium),
            (Hard, Economy, Budget::Conserve, Level::Low, Medium),
            (Hard, Balanced, Budget::Unknown, Level::Low, High),
            (Hard, Balanced, Budget::UseHeadroom, Level::Moderate, XHigh),
            (Hard, Balanced, Budget::UseHeadroom, Level::High, High),
            (Critical, Quality, Budget::UseHeadroom, Level::Low, Max),
        ] {
            assert_eq!(during(task, profile, budget, pressure).effort, Some(expected));
        }
    }

    #[test]
    fn a_backlog_that_does_not_fit_forgoes_the_headroom() {
        let passing =
            Passing { budget: Budget::UseHeadroom, pressure: Level::Low, backlog_short: true };
        let question = Question { passing: Some(passing), ..lasting(Hard, Balanced) };
        assert_eq!(choose(question).effort, Some(High));
    }

    #[test]
    fn failing_runs_raise_only_the_effort_that_they_ran_at() {
        let given = |failing| choose(Question { failing, ..lasting(Standard, Balanced) }).effort;
        assert_eq!([given(&[Medium]), given(&[Low, High])], [Some(High), Some(Medium)]);
    }

    #[test]
    fn the_nearest_supported_level_wins_and_the_lower_on_a_tie() {
        let among =
            |task, supported| choose(Question { supported, ..lasting(task, Balanced) }).effort;
        assert_eq!(among(Standard, &[High, Low]), Some(Low));
        assert_eq!(among(Hard, &[Low, Max]), Some(Max));
        assert_eq!(among(Critical, &[Low, Medium]), None);
    }

    #[test]
    fn verbosity_is_low_only_for_easy_tasks_that_should_be_cheap() {
        let verbosity = |task, profile, budget| during(task, profile, budget, Level::Low).verbosity;
        assert_eq!(verbosity(Standard, Economy, Budget::Balanced), Some("low"));
        assert_eq!(verbosity(Standard, Quality, Budget::Conserve), Some("low"));
        assert_eq!(verbosity(Standard, Balanced, Budget::Balanced), None);
        assert_eq!(verbosity(Hard, Economy, Budget::Conserve), None);
        let without = Question { has_verbosity: false, ..lasting(Standard, Economy) };
        assert_eq!(choose(without).verbosity, None);
    }
}
