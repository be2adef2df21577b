//! Codex's part in the workflow.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use memchr::memmem;
use projections::ids::{ModelId, SessionId};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::{Codex, recent};
use crate::agents::Agent;
use crate::agents::hooks::Hooks;
use crate::agents::workflow::{Payload, ToolCall, ToolInput, Transcript, Workflow};
use crate::host::Host;
use crate::settings::{Effect, Scope, current_project};
use crate::sources::Source;
use crate::sources::json::{Number, Text};
use crate::sources::lines::{self, Format, Unreadable};

const PATCH_HEADERS: [&str; 4] =
    ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];

impl Workflow for Codex {
    fn session_variable(&self) -> &'static str {
        "CODEX_THREAD_ID"
    }

    fn find_transcript(
        &self,
        host: &Host,
        root: &Path,
        id: Option<&SessionId>,
    ) -> Option<(SessionId, PathBuf)> {
        let may_be =
            |log: &PathBuf| id.is_none_or(|id| log.to_string_lossy().contains(id.as_str()));
        recent::logs(host).into_iter().filter(may_be).find_map(|log| {
            let recent::Session { id: found, cwd, parent_thread_id, .. } =
                recent::Session::of(&log)?;
            let ran_in_root = parent_thread_id.is_none() && cwd?.starts_with(root);
            id.map_or(ran_in_root, |id| id.as_str() == found).then(|| (SessionId::new(found), log))
        })
    }

    fn read_transcript(&self, path: &Path) -> io::Result<Transcript> {
        Transcript::read::<Conversation>(path, self.harness())
    }

    fn subagent_logs(&self, host: &Host, session: &SessionId, _: &Path) -> Vec<PathBuf> {
        let parent = |log: &PathBuf| recent::Session::of(log)?.parent_thread_id;
        let logs = recent::logs(host).into_iter();
        logs.filter(|log| parent(log).as_deref() == Some(session.as_str())).collect()
    }

    fn mcp_server(&self, host: &Host, name: &str, arguments: &[&str]) -> Effect {
        let mut server = toml_edit::InlineTable::new();
        server.insert("command", "token-harness".into());
        server.insert("args", arguments.iter().copied().collect());
        // The first start downloads the server, which outlasts Codex's ten seconds.
        server.insert("startup_timeout_sec", 60.into());
        Effect::toml_key(
            current_project(host).join(".codex/config.toml"),
            &["mcp_servers", name],
            server,
        )
    }

    fn sent(&self, payload: &Payload) -> bool {
        let name = payload.transcript_path.as_ref().and_then(|path| path.file_name()?.to_str());
        payload.turn_id.is_some() || name.is_some_and(|name| name.starts_with("rollout-"))
    }

    /// It takes `ask` for no answer, and runs the command.
    fn can_ask(&self) -> bool {
        false
    }

    fn guarded_tools(&self) -> &'static str {
        "Bash|apply_patch"
    }

    fn tool_call(&self, tool: &str, input: &ToolInput) -> Option<ToolCall> {
        let text = input.command.as_ref()?;
        let path = |line: &str| {
            PATCH_HEADERS.iter().find_map(|it| Some(line.strip_prefix(it)?.trim().into()))
        };
        match tool {
            "Bash" => Some(ToolCall::Shell(text.clone())),
            "apply_patch" => Some(ToolCall::Edit(text.lines().filter_map(path).collect())),
            _ => None,
        }
    }

    fn personal_hooks_file(&self, host: &Host, scope: Scope) -> PathBuf {
        self.hooks_file(host, scope)
    }

    fn instructions_file(&self, host: &Host, scope: Scope) -> PathBuf {
        let dir = if scope == Scope::User { self.config_dir(host) } else { current_project(host) };
        Some(dir.join("AGENTS.override.md"))
            .filter(|path| path.exists())
            .unwrap_or(dir.join("AGENTS.md"))
    }

    fn skill_invocation(&self, name: &str) -> String {
        format!("${name}")
    }

    fn user_only_marker(&self) -> Option<(&'static str, &'static str)> {
        Some(("agents/openai.yaml", "policy:\n  allow_implicit_invocation: false\n"))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Row<'a> {
    #[serde(rename = "type")]
    kind: Text<'a>,
    timestamp: Text<'a>,
    payload: Body<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Body<'a> {
    model: Text<'a>,
    cwd: Text<'a>,
    usage: Option<Input>,
    info: Option<Box<Self>>,
    last_token_usage: Option<Input>,
    model_context_window: Number,
    item: Option<Item<'a>>,
}

/// It includes the cached tokens.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Input {
    input_tokens: Number,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Item<'a> {
    #[serde(rename = "type")]
    kind: Text<'a>,
    id: Text<'a>,
    parsed_cmd: Vec<Parsed<'a>>,
    changes: BTreeMap<PathBuf, IgnoredAny>,
}

/// What Codex made of a command.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Parsed<'a> {
    #[serde(rename = "type")]
    kind: Text<'a>,
    path: Text<'a>,
}

#[derive(Default, Serialize, Deserialize)]
struct Conversation {
    cwd: PathBuf,
}

impl Format for Conversation {
    type Found = Transcript;
    const OPENINGS: &'static [&'static str] = &["{\"timestamp\""];

    fn wants(line: &[u8]) -> bool {
        let kinds = [
            "token_",
            "turn_context",
            "task_started",
            "compacted",
            "CommandExecution",
            "FileChange",
        ];
        kinds.iter().any(|kind| memmem::find(line, kind.as_bytes()).is_some())
    }

    fn read(&mut self, line: &[u8], _: &Source, found: &mut Transcript) -> Result<(), Unreadable> {
        let Some(Row { kind, timestamp, payload }) = lines::parse(line, |_| false)? else {
            return Ok(());
        };
        found.compactions += u32::from(kind.is("compacted"));
        if kind.is("turn_context") {
            found.model = payload.model.id().map(ModelId::new);
            self.cwd = payload.cwd.get().unwrap_or_default().into();
        }
        let counted = payload.info.as_deref().unwrap_or(&payload);
        let input = payload.usage.as_ref().filter(|_| kind.is("token_usage_record"));
        let input = input.or(counted.last_token_usage.as_ref()).map(|it| it.input_tokens.0);
        found.context_used = input.filter(|tokens| *tokens > 0).or(found.context_used);
        found.window = Some(counted.model_context_window.0).filter(|it| *it > 0).or(found.window);

        let item = payload.item.unwrap_or_default();
        found
            .commands
            .extend(item.id.id().filter(|_| item.kind.is("CommandExecution")).map(str::to_owned));
        let read =
            item.parsed_cmd.iter().filter(|it| it.kind.is("read")).filter_map(|it| it.path.get());
        found.read.extend(read.map(|path| (self.cwd.join(path), timestamp.time())));
        found
            .edited
            .extend(item.changes.into_keys().map(|path| (self.cwd.join(path), timestamp.time())));
        Ok(())
    }
}
