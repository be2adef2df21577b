//! The `insights` report.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Advice, Ceiling, Extension, Load};
use crate::ids::{Harness, SessionId, Timestamp};
use crate::period::Period;
use crate::usage::history::{Figures, Row};

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Insights {
    pub period: Period,
    /// What the vendors reported: the same figures as `history`'s.
    pub totals: Figures,
    /// Always true: how `totals` is split below is an estimate.
    pub estimated: bool,
    /// Parts that add up to `totals`.
    pub breakdown: Vec<Part>,
    /// Rows that add up to the breakdown's tool results, costliest first.
    pub tools: Vec<ToolRow>,
    pub programs: Vec<ToolRow>,
    pub subcommands: Vec<ToolRow>,
    pub mcp_servers: Vec<ToolRow>,
    pub skills: Vec<ToolRow>,
    /// What subagents' answers cost their parents.
    pub subagents: Vec<ToolRow>,
    /// What subagents' own requests cost; `calls` counts those. They are spread over the breakdown.
    pub subagent_requests: Vec<ToolRow>,
    pub cache_misses: Waste<CacheMiss>,
    pub rereads: Waste<Reread>,
    pub oversized_results: Waste<Oversized>,
    /// Announced to the model and never used in the period. The agents' built-in skills are left out.
    pub unused: Vec<Unused>,
    pub costliest_sessions: Vec<Row>,
    /// Counterfactual upper bounds. They are never savings.
    pub ceilings: Vec<Ceiling>,
    pub coverage: Vec<Coverage>,
    /// The largest first.
    pub advice: Vec<Advice>,
    /// For one session: its requests, in order.
    pub timeline: Option<Vec<Point>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum PartKind {
    #[strum(to_string = "Tool results")]
    ToolResults,
    /// The system prompt, tool definitions and instruction files.
    #[strum(to_string = "Fixed context")]
    FixedContext,
    /// Prompts, earlier replies and summaries, as input.
    Conversation,
    Output,
    /// Growth that no logged text accounts for, and requests outside any conversation.
    Unexplained,
}

#[derive(Debug, Clone, Copy, Serialize, JsonSchema)]
pub struct Part {
    pub part: PartKind,
    #[serde(flatten)]
    pub cost: Cost,
}

/// What something cost over all the requests that carried it.
#[derive(Debug, Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Cost {
    pub carried_tokens: u64,
    /// At list prices; null if no model in the period has one.
    pub cost_usd: Option<f64>,
    /// Of the total price, or of all tokens if nothing has a price.
    pub percent: f64,
}

impl Cost {
    pub(super) fn of(load: Load, whole: Load) -> Self {
        let priced = whole.usd > 0.0;
        let share = if priced { load.usd / whole.usd } else { load.tokens / whole.tokens.max(1.0) };
        Self {
            carried_tokens: load.tokens.round() as u64,
            cost_usd: priced.then_some(load.usd),
            percent: share * 100.0,
        }
    }
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ToolRow {
    pub name: String,
    pub calls: u64,
    /// The UTF-8 bytes of text that the model received.
    pub result_bytes: u64,
    #[serde(flatten)]
    pub cost: Cost,
}

/// All cases of one kind of waste, with the costliest few.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Waste<T> {
    pub count: u64,
    #[serde(flatten)]
    pub cost: Cost,
    pub worst: Vec<T>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum MissCause {
    #[strum(to_string = "idle past the cache's lifetime")]
    Idle,
    #[strum(to_string = "change of model")]
    ModelChange,
    #[strum(to_string = "change of effort or speed")]
    SettingsChange,
    #[strum(to_string = "compaction")]
    Compaction,
    #[strum(to_string = "unknown")]
    Unknown,
}

/// A request that paid again for a context that the one before had sent. Its cost is the extra.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CacheMiss {
    pub at: Timestamp,
    pub session: SessionId,
    /// The likely cause.
    pub cause: MissCause,
    pub missed_tokens: u64,
    #[serde(flatten)]
    pub cost: Cost,
}

/// A file that was read while the context still held it unchanged.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Reread {
    /// Null where a shell command read it, since arguments are never kept.
    pub file: Option<String>,
    pub session: SessionId,
    pub repeats: u64,
    pub result_bytes: u64,
    #[serde(flatten)]
    pub cost: Cost,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Oversized {
    pub at: Timestamp,
    pub session: SessionId,
    pub tool: String,
    pub result_bytes: u64,
    #[serde(flatten)]
    pub cost: Cost,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Unused {
    pub kind: Extension,
    pub name: String,
    pub harness: Harness,
    /// The conversations that it was announced in.
    pub threads: u64,
    /// The size of that announcement.
    pub bytes: u64,
    #[serde(flatten)]
    pub cost: Cost,
}

/// How many shell commands an optimizer rewrote, in conversations where one was wired.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Coverage {
    pub harness: Harness,
    pub shell_calls: u64,
    pub while_wired: u64,
    pub rewritten: u64,
    /// Null if no command ran while an optimizer was wired.
    pub percent: Option<f64>,
}

/// One request of a session.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Point {
    pub at: Timestamp,
    /// The subagent that made it; null for the main thread.
    pub subagent: Option<String>,
    pub context_tokens: u64,
    pub cache_read: u64,
    pub output: u64,
    pub cost_usd: Option<f64>,
    pub after_compaction: bool,
    pub cache_miss: Option<MissCause>,
}
