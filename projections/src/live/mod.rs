//! Live benchmarks: the schedule, what a run measured, and the rules that turn runs into a
//! comparison, a cost and a claim.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use crate::ids::{ModelId, Provider};
use crate::text_id;
use crate::usage::Tokens;

pub mod confirm;
pub mod cost;
pub mod draws;
mod event;
pub mod results;
pub mod summary;
#[cfg(test)]
mod tests;

pub use event::{AttemptRecorded, CampaignAudited, CampaignStarted, ProtocolFrozen};

text_id! {
    /// A campaign's start time and some random digits.
    LiveId
}
text_id! {
    /// An arm. In events, a name that the user chose is replaced by its salted id.
    ArmName
}
text_id! {
    /// A task family. In events, a name that the user chose is replaced by its salted id.
    TaskName
}

/// The arm that has the recorder and nothing else.
pub const CONTROL: &str = "control";

/// What holds for every report.
pub const LIMITS: [&str; 3] = [
    "The built-in tasks are small synthetic repositories. Sessions are short, with one model and \
     one client version.",
    "Rotation balances position, but cannot isolate the provider's caches.",
    "Proxy-only arms do not exercise MCP caches.",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Verdict {
    Pass,
    /// Wrong, or out of time.
    Fail,
    /// The measurement cannot be used.
    Invalid,
    /// The provider, the client or a proxy failed.
    Error,
    NotRun,
}

/// How the agent must read a task's large file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[derive(Serialize, Deserialize, JsonSchema, Display, EnumString, IntoStaticStr, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ReadMode {
    Complete,
    Natural,
    Truncated,
    Mcp,
}

impl ReadMode {
    pub fn is_diagnostic(self) -> bool {
        matches!(self, Self::Truncated | Self::Mcp)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Activation {
    /// It was in effect, and did something.
    Observed,
    /// It was loaded, and changed nothing.
    NotExercised,
    Inactive,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display)]
#[serde(rename_all = "kebab-case")]
pub enum ArmKind {
    #[strum(to_string = "the recorder alone")]
    Control,
    /// Hooks, guidance or environment.
    #[strum(to_string = "client setup")]
    Setup,
    #[strum(to_string = "proxy only")]
    ProxyOnly,
    /// MCP tools change the prompt and the tool list, and say nothing of tools that they omit.
    #[strum(to_string = "product configuration")]
    Product,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ArmLabel {
    pub name: ArmName,
    pub kind: ArmKind,
    /// The managed optimizers in it.
    pub providers: Vec<Provider>,
}

/// What a campaign can support.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Stage {
    /// One repetition, or a diagnostic read mode.
    Diagnostic,
    Screen,
    Confirmation,
}

/// One place in the schedule.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Slot {
    /// From 1, in running order.
    pub number: u32,
    pub task: TaskName,
    pub arm: ArmName,
    pub repetition: u32,
    pub position: u32,
    pub seed: u32,
}

/// Repetition r puts arm (p + r) mod n at position p, since a later arm can read a cache that an
/// earlier one paid for.
pub fn schedule(tasks: &[TaskName], arms: &[ArmName], reps: u32, seed_offset: u32) -> Vec<Slot> {
    let mut slots = Vec::new();
    for task in tasks {
        for repetition in 0..reps {
            let rotated = arms.iter().cycle().skip(repetition as usize).take(arms.len());
            for (position, arm) in (0..).zip(rotated) {
                slots.push(Slot {
                    number: slots.len() as u32 + 1,
                    task: task.clone(),
                    arm: arm.clone(),
                    repetition,
                    position,
                    seed: seed_offset + repetition,
                });
            }
        }
    }
    slots
}

/// Whether each arm stands at each position equally often.
pub fn is_balanced(arms: usize, reps: u32) -> bool {
    (reps as usize).is_multiple_of(arms)
}

/// The provider's tokens, by model.
pub type ByModel = BTreeMap<ModelId, Tokens>;

pub fn sum<'a>(parts: impl IntoIterator<Item = &'a Tokens>) -> Tokens {
    parts.into_iter().fold(Tokens::default(), |sum, part| sum.zip(*part, u64::saturating_add))
}

/// One slot's outcome.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    #[serde(flatten)]
    pub slot: Slot,
    pub verdict: Verdict,
    /// Null for the control, and where the client never ran.
    pub activation: Option<Activation>,
    /// Null unless every answered request reported its usage.
    pub usage: Option<ByModel>,
    pub requests: u32,
    /// The client alone.
    pub agent_millis: u64,
    /// With the proxy's start and the validation.
    pub millis: u64,
}

impl Run {
    pub fn without_result(slot: Slot, verdict: Verdict) -> Self {
        let (activation, usage) = (None, None);
        Self { slot, verdict, activation, usage, requests: 0, agent_millis: 0, millis: 0 }
    }

    pub fn tokens(&self) -> Option<Tokens> {
        self.usage.as_ref().map(|usage| sum(usage.values()))
    }

    fn is_sound(&self) -> bool {
        self.verdict == Verdict::Pass && self.usage.is_some()
    }
}

/// Each passed run of `arm` after the passed run of `comparator` on the same case. A failed run is
/// in no pair, so that giving up early never looks cheap.
pub fn pairs<'a>(runs: &'a [Run], comparator: &ArmName, arm: &ArmName) -> Vec<(&'a Run, &'a Run)> {
    let case = |run: &'a Run| (&run.slot.task, run.slot.seed);
    let sound = || runs.iter().filter(|run| run.is_sound());
    let bases: BTreeMap<_, _> =
        sound().filter(|run| run.slot.arm == *comparator).map(|run| (case(run), run)).collect();
    let own = sound().filter(|run| run.slot.arm == *arm);
    own.filter_map(|run| Some((*bases.get(&case(run))?, run))).collect()
}
