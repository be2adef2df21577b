//! Claude Code's part in the workflow.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use memchr::memmem;
use projections::ids::SessionId;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::Claude;
use crate::agents::Agent;
use crate::agents::hooks::Hooks;
use crate::agents::workflow::{ToolCall, ToolInput, Transcript, Workflow};
use crate::host::Host;
use crate::settings::{Effect, Scope, current_project};
use crate::sources::Source;
use crate::sources::json::{Number, Text};
use crate::sources::lines::{self, Format, Unreadable};
use crate::sys::tail;

const EDITORS: [&str; 4] = ["Edit", "Write", "MultiEdit", "NotebookEdit"];
/// A row within this many bytes of a transcript's start holds its directory.
const OPENING: u64 = 1 << 20;

impl Workflow for Claude {
    fn session_variable(&self) -> &'static str {
        "CLAUDE_CODE_SESSION_ID"
    }

    fn find_transcript(
        &self,
        host: &Host,
        root: &Path,
        id: Option<&SessionId>,
    ) -> Option<(SessionId, PathBuf)> {
        let slug = &super::slug(root);
        let folders = self.config_dir(host).join("projects").read_dir().ok()?.flatten();
        let folders =
            folders.filter(|it| id.is_some() || it.file_name().to_string_lossy().starts_with(slug));
        let logs = tail::newest_logs(folders.map(|folder| folder.path()), 1).into_iter();
        let mut logs =
            logs.filter_map(|path| Some((SessionId::new(path.file_stem()?.to_str()?), path)));
        // A folder's name is lossy: `shop-api` and `shop/api` share one.
        let cwd =
            |row: &[u8]| serde_json::from_slice::<Row<'_>>(row).ok()?.cwd.get().map(PathBuf::from);
        let ran_in_root = |path: &Path| {
            let opening = tail::head(path, OPENING);
            tail::lines_with(&opening, &["\"cwd\""])
                .find_map(cwd)
                .is_some_and(|it| it.starts_with(root))
        };
        logs.find(|(found, path)| id.map_or_else(|| ran_in_root(path), |id| id == found))
    }

    fn read_transcript(&self, path: &Path) -> io::Result<Transcript> {
        let transcript = Transcript::read::<Conversation>(path, self.harness())?;
        let windows: BTreeMap<String, u64> =
            toml::from_str(include_str!("windows.toml")).expect("it is valid");
        let window = transcript.model.as_ref().and_then(|model| windows.get(model.as_str()));
        Ok(Transcript { window: window.copied(), ..transcript })
    }

    fn subagent_logs(&self, _: &Host, _: &SessionId, transcript: &Path) -> Vec<PathBuf> {
        tail::newest_logs([transcript.with_extension("").join("subagents")], 1)
    }

    fn mcp_server(&self, host: &Host, name: &str, arguments: &[&str]) -> Effect {
        let server = serde_json::json!({ "command": "token-harness", "args": arguments });
        Effect::json_entry(current_project(host).join(".mcp.json"), &["mcpServers", name], &server)
    }

    fn can_ask(&self) -> bool {
        true
    }

    fn guarded_tools(&self) -> &'static str {
        "Bash|Edit|Write|MultiEdit|NotebookEdit"
    }

    fn tool_call(&self, tool: &str, input: &ToolInput) -> Option<ToolCall> {
        match tool {
            "Bash" => input.command.clone().map(ToolCall::Shell),
            _ if EDITORS.contains(&tool) => Some(ToolCall::Edit(vec![input.file_path.clone()?])),
            _ => None,
        }
    }

    fn personal_hooks_file(&self, host: &Host, scope: Scope) -> PathBuf {
        let shared = self.hooks_file(host, scope);
        if scope == Scope::Project { shared.with_file_name("settings.local.json") } else { shared }
    }

    fn instructions_file(&self, host: &Host, scope: Scope) -> PathBuf {
        let project = current_project(host);
        match scope {
            Scope::User => self.config_dir(host).join("CLAUDE.md"),
            // Creating a CLAUDE.md would stop Claude Code from reading AGENTS.md.
            Scope::Project => {
                let own = ["CLAUDE.md", ".claude/CLAUDE.md"].map(|name| project.join(name));
                own.into_iter().find(|path| path.exists()).unwrap_or(project.join("AGENTS.md"))
            }
        }
    }

    fn skill_invocation(&self, name: &str) -> String {
        format!("/{name}")
    }

    /// The skill's own front matter does it.
    fn user_only_marker(&self) -> Option<(&'static str, &'static str)> {
        None
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Row<'a> {
    #[serde(rename = "type")]
    kind: Text<'a>,
    subtype: Text<'a>,
    cwd: Text<'a>,
    timestamp: Text<'a>,
    is_sidechain: Option<bool>,
    message: Option<Message<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Message<'a> {
    model: Text<'a>,
    usage: Option<Input>,
    /// Text in a user's row, blocks in the assistant's.
    content: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Input {
    input_tokens: Number,
    cache_read_input_tokens: Number,
    cache_creation_input_tokens: Number,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Block<'a> {
    id: Text<'a>,
    name: Text<'a>,
    input: Option<Arguments<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Arguments<'a> {
    #[serde(alias = "notebook_path")]
    file_path: Text<'a>,
}

#[derive(Default, Serialize, Deserialize)]
struct Conversation;

impl Format for Conversation {
    type Found = Transcript;
    const OPENINGS: &'static [&'static str] = &["{\"parentUuid\""];

    fn wants(line: &[u8]) -> bool {
        ["\"assistant\"", "\"compact_boundary\""]
            .iter()
            .any(|it| memmem::find(line, it.as_bytes()).is_some())
    }

    fn read(&mut self, line: &[u8], _: &Source, found: &mut Transcript) -> Result<(), Unreadable> {
        let row = lines::parse::<Row<'_>>(line, |_| false)?;
        let Some(row) = row.filter(|row| row.is_sidechain != Some(true)) else { return Ok(()) };
        found.compactions += u32::from(row.subtype.is("compact_boundary"));
        let Some(message) = row.message.filter(|_| row.kind.is("assistant")) else { return Ok(()) };
        let input = message.usage.unwrap_or_default();
        let used = input.input_tokens.0
            + input.cache_read_input_tokens.0
            + input.cache_creation_input_tokens.0;
        // Errors and a fork's copies have no usage.
        if used > 0 {
            (found.context_used, found.model) = (Some(used), message.model.id().map(Into::into));
        }
        let blocks =
            message.content.and_then(|it| serde_json::from_str::<Vec<Block<'_>>>(it.get()).ok());
        for block in blocks.unwrap_or_default() {
            let path = block.input.and_then(|input| input.file_path.get().map(PathBuf::from));
            let touched = path.map(|path| (path, row.timestamp.time()));
            match block.name.get().unwrap_or_default() {
                "Bash" => found.commands.extend(block.id.id().map(str::to_owned)),
                "Read" => found.read.extend(touched),
                tool if EDITORS.contains(&tool) => found.edited.extend(touched),
                _ => {}
            }
        }
        Ok(())
    }
}
