//! The health of MCP servers. No type here can hold an argument, a variable, a header or a URL.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::context::{Layer, Level};
use crate::event::{Event, Privacy};
use crate::ids::{Harness, SaltedId, Timestamp};

/// The tool counts where `moderate` and `high` exposure start.
const EXPOSURE: [u64; 2] = [10, 20];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Usability {
    Usable,
    Attention,
    Disabled,
    Unknown,
}

/// What is known of a server.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    Connected,
    Failed,
    #[strum(to_string = "needs sign-in")]
    NeedsSignIn,
    #[strum(to_string = "program not found")]
    ProgramMissing,
    #[strum(to_string = "no answer in time")]
    TimedOut,
    #[strum(to_string = "entry is invalid")]
    Invalid,
    #[strum(to_string = "switched off")]
    Disabled,
    #[strum(to_string = "awaits your approval")]
    Unapproved,
    /// Being configured is not being usable.
    #[strum(to_string = "not seen running")]
    Unseen,
}

impl Status {
    pub fn usability(self) -> Usability {
        match self {
            Self::Connected => Usability::Usable,
            Self::Disabled => Usability::Disabled,
            Self::Unapproved | Self::Unseen => Usability::Unknown,
            _ => Usability::Attention,
        }
    }
}

/// How a server did when it was started.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Outcome {
    pub status: Status,
    pub tools: Option<u64>,
}

impl From<Status> for Outcome {
    fn from(status: Status) -> Self {
        Self { status, tools: None }
    }
}

/// The servers of one agent in one project were started and asked for their tools.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct McpProbed {
    pub harness: Harness,
    pub project: SaltedId,
    pub servers: BTreeMap<SaltedId, Outcome>,
}

impl Event for McpProbed {
    const KIND: &'static str = "mcp.probed";
    const PRIVACY: Privacy = Privacy::Shareable;

    fn summary(&self) -> String {
        let answered = self.servers.values().filter(|it| it.status == Status::Connected).count();
        format!("{answered} of {} servers answered", self.servers.len())
    }

    fn subject(&self) -> Option<String> {
        Some(self.harness.to_string())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Witness {
    Session,
    Probe,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Server {
    pub name: String,
    pub layer: Layer,
    pub path: Option<PathBuf>,
    /// Whether it is reached over the network. Null if only a log tells of it.
    pub remote: Option<bool>,
    pub status: Status,
    pub usability: Usability,
    pub tools: Option<u64>,
    pub exposure: Level,
    /// Whether a session proved that its tools' schemas load only on demand.
    pub lazy: bool,
    pub seen_by: Option<Witness>,
    pub seen_at: Option<Timestamp>,
}

pub fn exposure(tools: Option<u64>) -> Level {
    Level::of(tools, EXPOSURE)
}

/// One agent's servers.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Inventory {
    pub servers: Vec<Server>,
    /// Null if there are servers and no count is known.
    pub tools: Option<u64>,
    pub tools_are_lower_bound: bool,
}

impl Inventory {
    pub fn of(servers: Vec<Server>) -> Self {
        let mut inventory = Self { servers, tools: None, tools_are_lower_bound: false };
        inventory.tools = inventory.count(|_| true);
        let uncounted = inventory.enabled().any(|server| server.tools.is_none());
        Self { tools_are_lower_bound: uncounted, ..inventory }
    }

    pub fn enabled(&self) -> impl Iterator<Item = &Server> + Clone {
        self.servers.iter().filter(|server| server.status != Status::Disabled)
    }

    pub fn broken(&self) -> impl Iterator<Item = &Server> {
        self.servers.iter().filter(|server| server.usability == Usability::Attention)
    }

    /// The tools that may be in every request.
    pub fn eager_tools(&self) -> Option<u64> {
        self.count(|server| !server.lazy)
    }

    fn count(&self, counts: fn(&Server) -> bool) -> Option<u64> {
        let tools: Vec<_> = self.enabled().filter(|it| counts(it)).map(|it| it.tools).collect();
        (tools.is_empty() || tools.iter().any(Option::is_some))
            .then(|| tools.iter().flatten().sum())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exposure_rises_at_ten_and_twenty_tools() {
        let levels = [None, Some(9), Some(10), Some(19), Some(20)].map(exposure);
        assert_eq!(
            levels,
            [Level::Unknown, Level::Low, Level::Moderate, Level::Moderate, Level::High]
        );
    }
}
