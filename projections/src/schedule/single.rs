//! Whether the next tasks of one class should stay or go to the other agent.

use super::record::ClassQuality;
use super::{Decision, Ruling, Side};
use crate::allowance::budget::BudgetState;
use crate::demand::TaskClass;
use crate::handoff::DEFAULT_MAX_BYTES;

#[derive(Debug, Clone, Copy)]
pub struct Question {
    pub task: TaskClass,
    pub tasks_left: Option<u32>,
    pub handoff_bytes: Option<u64>,
    /// Whether recorded transfers on this route and class did more harm than not.
    pub route_is_harmful: bool,
}

impl Question {
    fn is_pressured(&self, side: &Side) -> bool {
        side.budget.is_pressured() || side.capacity(self.task, self.tasks_left).falls_short()
    }

    /// What is missing to tell that an agent has room.
    fn unknown(&self, side: &Side) -> Option<Ruling> {
        let (name, task) = (side.harness.title(), self.task);
        let (code, message) = if side.budget == BudgetState::Unknown {
            ("budget-unknown", format!("{name} has no live reading of both windows."))
        } else if side.capacity(task, self.tasks_left).is_open_question() {
            ("capacity-unknown", format!("What a {task} task costs on {name} is not measured."))
        } else {
            return None;
        };
        Some(Ruling::new(Decision::InsufficientEvidence, code, message))
    }
}

pub fn decide(current: &Side, other: &Side, question: Question) -> Ruling {
    let (here, there, task) = (current.harness.title(), other.harness.title(), question.task);
    let stay = |code, message| Ruling::new(Decision::Stay, code, message);
    let quality = other.classes[task as usize].quality;
    if !other.present {
        return stay("candidate-absent", format!("{there} is not installed."));
    }
    if quality == ClassQuality::Failed {
        return stay("quality-failed", format!("{there} failed too many recent {task} tasks."));
    }
    if !question.is_pressured(current) {
        let has_room = || stay("not-pressured", format!("{here} has room."));
        return question.unknown(current).unwrap_or_else(has_room);
    }
    if question.is_pressured(other) {
        let reset = current.resets_at.into_iter().chain(other.resets_at).min();
        let reset =
            reset.map(|at| at.format(" The earliest reset is on %a at %H:%M UTC.").to_string());
        let message = format!("Both agents are short of allowance.{}", reset.unwrap_or_default());
        return stay("both-pressured", message);
    }
    if let Some(ruling) = question.unknown(other) {
        return ruling;
    }
    if question.handoff_bytes > Some(DEFAULT_MAX_BYTES as u64) {
        return stay(
            "handoff-too-large",
            format!("The handoff is over {DEFAULT_MAX_BYTES} bytes."),
        );
    }
    if question.route_is_harmful {
        return stay(
            "transfer-harmful",
            format!("Moving {task} tasks to {there} did harm before."),
        );
    }
    let message = format!("{here} is short of allowance, and {there} has room.");
    let switch = Ruling::new(Decision::Switch, "current-pressured", message);
    let unproven = format!("{there} has under 3 recent {task} runs in this project.");
    match (quality, current.budget) {
        (ClassQuality::Unknown, BudgetState::WaitForReset) => {
            switch.warning("quality-unproven", unproven)
        }
        (ClassQuality::Unknown, _) => {
            Ruling::new(Decision::InsufficientEvidence, "quality-unknown", unproven)
        }
        _ => switch,
    }
}
