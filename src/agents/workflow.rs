//! What the workflow needs of an agent: its live transcript, its hook payloads, and how it loads
//! skills and instructions.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use projections::ids::{Harness, Millis, ModelId, SessionId};
use serde::Deserialize;

use crate::host::Host;
use crate::settings::{Effect, Scope};
use crate::sources::lines::{self, Format};
use crate::sources::{Source, Writer};

pub trait Workflow {
    /// The variable in which the agent's shell has the session's id.
    fn session_variable(&self) -> &'static str;

    /// The transcript of the session `id`, or else the one last written in `root`.
    fn find_transcript(
        &self,
        host: &Host,
        root: &Path,
        id: Option<&SessionId>,
    ) -> Option<(SessionId, PathBuf)>;

    fn read_transcript(&self, path: &Path) -> io::Result<Transcript>;

    /// The transcripts of a session's subagents.
    fn subagent_logs(&self, host: &Host, session: &SessionId, transcript: &Path) -> Vec<PathBuf>;

    /// Registers one of our own commands as an MCP server of the current project.
    fn mcp_server(&self, host: &Host, name: &str, arguments: &[&str]) -> Effect;

    /// Whether a hook's payload looks like this agent's, for a hook that was not told. The first
    /// agent stands in where none says so.
    fn sent(&self, _payload: &Payload) -> bool {
        false
    }

    /// Whether a hook can make it ask the user.
    fn can_ask(&self) -> bool;

    /// The matcher for its tools that run commands or edit files.
    fn guarded_tools(&self) -> &'static str;

    fn tool_call(&self, tool: &str, input: &ToolInput) -> Option<ToolCall>;

    /// The file for hooks that the user's teammates do not get.
    fn personal_hooks_file(&self, host: &Host, scope: Scope) -> PathBuf;

    /// The file of instructions that it loads in every session.
    fn instructions_file(&self, host: &Host, scope: Scope) -> PathBuf;

    /// How the user invokes a skill.
    fn skill_invocation(&self, name: &str) -> String;

    /// A file beside `SKILL.md`, and its text, that keeps a skill out of the model's prompt.
    fn user_only_marker(&self) -> Option<(&'static str, &'static str)>;
}

/// The main thread of one conversation.
#[derive(Debug, Default)]
pub struct Transcript {
    pub model: Option<ModelId>,
    /// The full input of the latest request, cached tokens included.
    pub context_used: Option<u64>,
    pub window: Option<u64>,
    pub compactions: u32,
    /// When each file was last read or written through the agent's tools.
    pub read: BTreeMap<PathBuf, Option<Millis>>,
    pub edited: BTreeMap<PathBuf, Option<Millis>>,
    /// The ids of the shell calls.
    pub commands: BTreeSet<String>,
}

impl Transcript {
    pub(super) fn read<F: Format<Found = Self>>(path: &Path, harness: Harness) -> io::Result<Self> {
        let source =
            Source::at(path.to_owned(), Writer::Agent(harness)).ok_or(io::ErrorKind::NotFound)?;
        let (mut transcript, mut position) = (Self::default(), Vec::new());
        loop {
            let stop = lines::read::<F>(&source, &position, &mut transcript)?;
            if stop.finished {
                return Ok(transcript);
            }
            position = stop.position;
        }
    }
}

/// What either agent sends a hook.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Payload {
    pub session_id: Option<SessionId>,
    pub transcript_path: Option<PathBuf>,
    pub cwd: Option<PathBuf>,
    pub turn_id: Option<String>,
    /// Set inside a subagent.
    pub agent_id: Option<String>,
    pub source: Option<String>,
    pub prompt: Option<String>,
    pub tool_name: Option<String>,
    /// Its shape depends on the tool.
    pub tool_input: Option<Box<serde_json::value::RawValue>>,
    pub stop_hook_active: bool,
    pub context_window: Option<ContextWindow>,
}

#[derive(Debug, Deserialize)]
pub struct ContextWindow {
    pub context_window_size: Option<u64>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ToolInput {
    pub command: Option<String>,
    #[serde(alias = "notebook_path")]
    pub file_path: Option<PathBuf>,
    pub workdir: Option<PathBuf>,
}

#[derive(Debug)]
pub enum ToolCall {
    Shell(String),
    Edit(Vec<PathBuf>),
}
