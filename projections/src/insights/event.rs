//! The stored form of what happened in a conversation: sizes and names, never text.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::event::{Event, Privacy};
use crate::ids::{Harness, Millis, ModelId, Provider, SaltedId, SessionId};
use crate::store::Bulk;
use crate::usage::Tier;

crate::text_id! {
    /// The name of a tool, program, server, skill or setting.
    Name
}

/// New steps of one agent and one UTC day. It is private because it names tools and programs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToolsImported {
    pub harness: Harness,
    pub day: NaiveDate,
    pub threads: Vec<ThreadSteps>,
}

impl Bulk for ToolsImported {
    fn records(&self) -> usize {
        self.threads.iter().map(|thread| thread.steps.len()).sum()
    }
}

impl Event for ToolsImported {
    const KIND: &'static str = "tools.imported";
    const PRIVACY: Privacy = Privacy::Private;

    fn summary(&self) -> String {
        format!("{} on {}, steps: {}", self.harness.title(), self.day, self.records())
    }

    fn subject(&self) -> Option<String> {
        Some(self.harness.to_string())
    }

    fn day(&self) -> Option<NaiveDate> {
        Some(self.day)
    }
}

/// One context window's conversation: a session's main thread, or a subagent's.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct ThreadInfo {
    /// Names the log.
    pub log: SaltedId,
    pub session: SessionId,
    pub project: Option<SaltedId>,
    /// The subagent's type; null for a main thread.
    pub subagent: Option<String>,
    /// Whether it began as a copy of another.
    pub forked: bool,
    /// Whether its copies bear the time of copying, and not their originals' times.
    pub redated: bool,
}

/// Steps of one thread, with the models, tools and files that they refer to by number.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ThreadSteps {
    pub info: ThreadInfo,
    pub models: BTreeMap<u32, Model>,
    pub tools: BTreeMap<u32, Tool>,
    pub files: BTreeMap<u32, String>,
    pub steps: Vec<Entry>,
}

impl ThreadSteps {
    pub fn new(info: ThreadInfo) -> Self {
        let (models, tools, files) = Default::default();
        Self { info, models, tools, files, steps: Vec::new() }
    }
}

/// `[time, position in the log, id, step]`. A copy in a fork has the same id.
#[derive(Debug, Clone, PartialEq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Entry(pub Millis, pub u32, pub u64, pub Step);

#[derive(Debug, Clone, PartialEq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Step {
    /// `[model, [input, cacheRead, cacheWrite5m, cacheWrite1h, output]]`
    Request(u32, [u64; 5]),
    /// A running total whose request has a step of its own. A fork that copies it copies no request.
    Covered,
    /// `[tool, bytes]`: a call's result, as the model received it.
    Result(u32, u64),
    /// `[tool, bytes, file]`: a result that the context already held. The file is null if it is not
    /// known by name.
    Reread(u32, u64, Option<u32>),
    /// `[tool, bytes]`: more text that a call brought in, such as a skill's instructions.
    Extra(u32, u64),
    /// A shell command ran, and the optimizer that rewrote it, if any.
    Shell(Option<Provider>),
    /// The bytes of a message from the user or the client.
    Prompt(u64),
    /// `[extension, name, bytes]`: it was announced to the model.
    Loaded(Extension, Box<str>, u64),
    Compaction,
}

/// What a request ran with. A change to any of it can cost the cache.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Model {
    pub id: Option<ModelId>,
    pub tier: Tier,
    pub us_only: bool,
    pub effort: Option<Name>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Tool {
    /// As the model called it.
    pub name: Name,
    pub kind: ToolKind,
    /// The program, MCP server, skill or type of subagent.
    pub target: Option<Name>,
    pub subcommand: Option<Name>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ToolKind {
    Shell,
    /// A shell program that reads or searches files.
    ShellReading,
    /// The agent's own tools for that.
    Reading,
    Mcp,
    Skill,
    Subagent,
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum Extension {
    #[strum(to_string = "MCP server")]
    McpServer,
    #[strum(to_string = "skill")]
    Skill,
}
