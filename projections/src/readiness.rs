//! Whether a setup is ready, and the one thing to do next.

use schemars::JsonSchema;
use serde::Serialize;

use crate::allowance::budget::{BudgetState, Standing};
use crate::paired::Candidate;
use crate::paired::claims::Effect;
use crate::stack::{Evidence, Level, Pair, ReviewState, Role, StackView, ToolState};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Readiness {
    SetupNeeded,
    ActionNeeded,
    /// It works, but an allowance is short or a part is not connected.
    Limited,
    Ready,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum StepCode {
    InstallAgent,
    InstallOptimizer,
    Repair,
    ReviewSetup,
    ReviewStack,
    ReviewQuality,
    Verify,
    SpareAllowance,
    UseAgent,
    Measure,
    SeeResults,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct NextStep {
    pub code: StepCode,
    pub title: &'static str,
    pub reason: String,
    /// The same step on the command line, without the program's name.
    pub command: &'static str,
}

impl StepCode {
    fn because(self, reason: impl Into<String>) -> NextStep {
        let (title, command) = match self {
            Self::InstallAgent => ("Install a coding agent", "doctor"),
            Self::InstallOptimizer => ("Choose an optimizer", "doctor"),
            Self::Repair => ("Fix a broken integration", "doctor"),
            Self::ReviewSetup => ("Connect your optimizer", "plan"),
            Self::ReviewStack => ("Review your optimizers together", "stack-review"),
            Self::ReviewQuality => ("Look into a drop in quality", "benchmark-matrix"),
            Self::Verify => ("Verify your setup", "verify"),
            Self::SpareAllowance => ("Go easy on your allowance", "optimize"),
            Self::UseAgent => ("Use your agent for a task", "verify"),
            Self::Measure => ("Measure what it really saves", "benchmark-matrix"),
            Self::SeeResults => ("See what was measured", "savings"),
        };
        NextStep { code: self, title, reason: reason.into(), command }
    }
}

/// The most urgent finding decides.
pub fn judge(
    stack: &StackView,
    allowances: &[Standing],
    effects: &[Effect],
) -> (Readiness, NextStep) {
    let effects: Vec<_> = effects.iter().filter(|effect| is_in_use(stack, effect)).collect();
    if let Some(step) = broken(stack, &effects) {
        return (Readiness::ActionNeeded, step);
    }
    if let Some(step) = missing(stack) {
        return (Readiness::SetupNeeded, step);
    }
    if let Some(reason) = stack.reevaluate.first() {
        return (Readiness::ActionNeeded, StepCode::Verify.because(reason));
    }
    if let Some(step) = limit(stack, allowances) {
        return (Readiness::Limited, step);
    }
    let is_seen = stack.check.pairs.iter().any(|pair| pair.evidence == Evidence::Observed);
    let step = if effects.iter().any(|effect| effect.quality.pairs > 0) {
        StepCode::SeeResults.because("Paired runs have been recorded.")
    } else if is_seen {
        let reason = "Shorter output is not a smaller bill. Run a task with and without it.";
        StepCode::Measure.because(reason)
    } else {
        let reason = "The optimizer is connected, but no command has passed through it yet.";
        StepCode::UseAgent.because(reason)
    };
    (Readiness::Ready, step)
}

/// Whether paired runs tested an optimizer that is wired to their agent now.
fn is_in_use(stack: &StackView, effect: &Effect) -> bool {
    let provider = effect.candidate.and_then(Candidate::provider);
    provider.and_then(|it| stack.check.pair(it, effect.harness)).is_some_and(Pair::is_wired)
}

fn broken(stack: &StackView, effects: &[&Effect]) -> Option<NextStep> {
    if let Some(failure) = stack.check.problems().iter().find(|it| it.status == Level::Fail) {
        return Some(StepCode::Repair.because(&failure.message));
    }
    if stack.review.state == ReviewState::Incompatible {
        return Some(StepCode::ReviewStack.because("They are recorded as incompatible."));
    }
    effects.iter().any(|effect| effect.quality.is_regressed()).then(|| {
        StepCode::ReviewQuality.because("More tasks passed without the optimizer than with it.")
    })
}

fn missing(stack: &StackView) -> Option<NextStep> {
    let has = |role| {
        stack.check.tools.iter().any(|tool| tool.role == role && tool.state != ToolState::Absent)
    };
    if !has(Role::Harness) {
        Some(StepCode::InstallAgent.because("Neither Claude Code nor Codex was found."))
    } else if !has(Role::Provider) {
        let reason = "None is installed. Insights shows the most that each could save you.";
        Some(StepCode::InstallOptimizer.because(reason))
    } else if stack.fingerprint.0.is_empty() {
        let reason = "It is installed, but no agent uses it. You see the exact change first.";
        Some(StepCode::ReviewSetup.because(reason))
    } else {
        None
    }
}

fn limit(stack: &StackView, allowances: &[Standing]) -> Option<NextStep> {
    let short = allowances.iter().find_map(|it| match it.state {
        BudgetState::WaitForReset => Some((it.harness, "is used up until its reset")),
        BudgetState::Conserve => Some((it.harness, "is going faster than it renews")),
        _ => None,
    });
    if let Some((harness, state)) = short {
        let reason = format!("{}'s allowance {state}.", harness.title());
        return Some(StepCode::SpareAllowance.because(reason));
    }
    // One optimizer is enough for an agent.
    let pairs = &stack.check.pairs;
    let has_one = |harness| pairs.iter().any(|pair| pair.harness == harness && pair.is_wired());
    if let Some(pair) = pairs.iter().find(|pair| pair.can_be_wired() && !has_one(pair.harness)) {
        return Some(StepCode::ReviewSetup.because(format!("{} is not connected.", pair.title())));
    }
    (stack.review.state == ReviewState::NotRecorded)
        .then(|| StepCode::ReviewStack.because("Nobody has reviewed this exact combination."))
}
