//! What to change before the next task, and on what evidence. The model is never changed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use crate::allowance::budget::{BudgetState, Standing, Window};
use crate::context::{Instructions, Level, Load, Setting};
use crate::mcp::Inventory;
use crate::schedule::capacity::Capacity;

pub mod effort;

use effort::Choice;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[derive(Serialize, Deserialize, JsonSchema, Display, EnumString, IntoStaticStr, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Profile {
    Economy,
    Balanced,
    Quality,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Rank {
    First,
    Next,
    Optional,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Advice {
    pub rank: Rank,
    /// A kebab-case name that never changes.
    pub code: &'static str,
    pub action: String,
    pub evidence: Vec<String>,
}

/// What is known of one agent.
pub struct Situation<'a> {
    pub standing: &'a Standing,
    pub windows: &'a [Window],
    pub capacity: &'a Capacity,
    pub load: &'a Load,
    pub instructions: &'a Instructions,
    pub mcp: &'a Inventory,
    pub effort: &'a Setting,
    pub verbosity: Option<&'a Setting>,
}

fn advice(rank: Rank, code: &'static str, action: &str, evidence: Vec<String>) -> Option<Advice> {
    (!evidence.is_empty()).then(|| Advice { rank, code, action: action.to_owned(), evidence })
}

impl Situation<'_> {
    /// Most urgent first: an exhausted allowance, then broken servers and heavy context, then
    /// effort. Size alone never leads to advice to remove a server.
    pub fn advice(&self, choice: &Choice) -> Vec<Advice> {
        let broken = self.mcp.broken().map(|server| format!("{}: {}", server.name, server.status));
        let cut = self.instructions.files.iter().filter(|file| file.truncated);
        let cut = cut.map(|file| {
            format!("{}: {} of {} bytes load", file.path.display(), file.loaded_bytes, file.bytes)
        });
        let heavy = if self.load.pressure() == Level::High { Rank::Next } else { Rank::Optional };
        let all = [
            self.on_allowance(),
            self.on_backlog(),
            advice(Rank::Next, "mcp-broken", "Repair the MCP servers that fail.", broken.collect()),
            advice(
                Rank::Next,
                "instructions-cut",
                "Shorten the instructions: the agent does not read all of them.",
                cut.collect(),
            ),
            advice(
                heavy,
                "heavy-context",
                "Review what every request carries, with `token-harness context`.",
                self.load.causes(),
            ),
            self.on_setting("effort", Some(self.effort), choice.effort.map(Into::into), choice),
            self.on_setting("verbosity", self.verbosity, choice.verbosity, choice),
        ];
        let mut all: Vec<_> = all.into_iter().flatten().collect();
        all.sort_by_key(|advice| advice.rank);
        all
    }

    fn on_allowance(&self) -> Option<Advice> {
        let (rank, code, action) = match self.standing.state {
            BudgetState::WaitForReset => (Rank::First, "wait-for-reset", "Wait for the reset."),
            BudgetState::Conserve => {
                (Rank::Next, "conserve", "Put off what can wait: the allowance is running low.")
            }
            BudgetState::UseHeadroom => {
                (Rank::Optional, "use-headroom", "Start now: unused allowance is about to lapse.")
            }
            BudgetState::Unknown | BudgetState::Balanced => return None,
        };
        let deciding = self.windows.iter().filter(|window| {
            let Standing { harness, decided_by, .. } = *self.standing;
            window.live && window.harness == harness && Some(window.scope) == decided_by
        });
        let evidence = deciding.filter_map(|window| {
            let reset = window.resets_at.map(|at| at.format(", until %a %H:%M UTC").to_string());
            let (used, reset) = (window.used_percent?, reset.unwrap_or_default());
            Some(format!("{} window: {used}% used, {}{reset}", window.scope, window.pace))
        });
        advice(rank, code, action, evidence.collect())
    }

    fn on_backlog(&self) -> Option<Advice> {
        let backlog = self.capacity.backlog?;
        let uncovered = backlog.uncovered.filter(|uncovered| *uncovered > 0)?;
        let evidence = format!("{uncovered} of {} tasks do not fit", backlog.tasks_left);
        let action = "Put some tasks off until the reset, or see `token-harness schedule`.";
        advice(Rank::Next, "backlog-short", action, vec![evidence])
    }

    fn on_setting(
        &self,
        name: &'static str,
        setting: Option<&Setting>,
        wanted: Option<&str>,
        choice: &Choice,
    ) -> Option<Advice> {
        let (Setting { value, layer, .. }, wanted) = (setting?, wanted?);
        if value.as_deref() == Some(wanted) {
            return None;
        }
        let mut evidence = vec![format!("now {} ({layer})", value.as_deref().unwrap_or("unknown"))];
        if name == "effort" {
            evidence.extend(choice.reasons.iter().map(|reason| reason.message.clone()));
        }
        advice(Rank::Optional, name, &format!("Set {name} to {wanted}."), evidence)
    }
}
