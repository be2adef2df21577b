//! Tool calls and their results in Claude Code's transcripts.

use std::collections::BTreeMap;
use std::io;

use bstr::ByteSlice;
use projections::insights::{Extension, Step, ToolKind};
use projections::store::fast_hash;
use serde::{Deserialize, Serialize};

use super::Claude;
use super::usage::{Attachment, Row, Transcript, session_of};
use crate::agents::steps::command::rewriter;
use crate::agents::steps::{Call, FoundSteps, Recorder, StepLogs, mcp_server};
use crate::sources::content::{Content, Prose, Written};
use crate::sources::json::Text;
use crate::sources::lines::{self, Format, Unreadable, marks, opens_with};
use crate::sources::{Source, Stop};

/// The skills that ship inside Claude Code 2.1.358. Nobody chose to load them.
const BUILT_IN_SKILLS: [&str; 13] = [
    "claude-api",
    "code-review",
    "dataviz",
    "fewer-permission-prompts",
    "init",
    "keybindings-help",
    "loop",
    "plugin-authoring",
    "run",
    "security-review",
    "simplify",
    "update-config",
    "workflow-authoring",
];
const SKILL_TEXT: &[u8] = b"Base directory for this skill: ";

impl StepLogs for Claude {
    fn read_steps(
        &self,
        source: &Source,
        position: &[u8],
        found: &mut FoundSteps,
    ) -> io::Result<Stop> {
        let stop = lines::read::<Steps>(source, position, found)?;
        found.session.get_or_insert_with(|| session_of(source).as_str().into());
        if source.path.extension().is_some_and(|extension| extension == "record") {
            // These requests belong to no conversation.
            found.steps.clear();
        } else if source.identity().contains('/') {
            found.subagent = Some(subagent_type(source).unwrap_or_else(|| "subagent".to_owned()));
        }
        Ok(stop)
    }
}

fn subagent_type(source: &Source) -> Option<String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Meta {
        agent_type: String,
    }
    let meta = std::fs::read(source.path.with_extension("meta.json")).ok()?;
    Some(serde_json::from_slice::<Meta>(&meta).ok()?.agent_type)
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Block<'a> {
    #[serde(rename = "type")]
    kind: Text<'a>,
    id: Text<'a>,
    name: Text<'a>,
    input: Option<Box<Input<'a>>>,
    tool_use_id: Text<'a>,
    content: Option<Prose<'a>>,
    text: Option<Prose<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Input<'a> {
    command: Text<'a>,
    file_path: Text<'a>,
    skill: Text<'a>,
    subagent_type: Text<'a>,
}

/// The attachments that matter here, read from the few lines that have one.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Details {
    names: Vec<String>,
    added_names: Vec<String>,
    content: String,
    stdout: String,
    #[serde(rename = "toolUseID")]
    tool_use_id: String,
}

/// The bytes of each `- name: description` in a listing of skills. A plugin's have `:` in the name.
fn listed_sizes(listing: &str) -> BTreeMap<&[u8], usize> {
    let entries = listing.strip_prefix("- ").unwrap_or(listing).as_bytes().split_str("\n- ");
    entries.filter_map(|it| Some((it.split_once_str(": ")?.0, "- ".len() + it.len()))).collect()
}

#[derive(Default, Serialize, Deserialize)]
struct Steps {
    usage: Transcript,
    recorder: Recorder,
    /// The skill last asked for, whose text comes in a later row.
    skill: Option<String>,
}

impl Format for Steps {
    type Found = FoundSteps;
    const OPENINGS: &'static [&'static str] = Transcript::OPENINGS;

    fn wants(line: &[u8]) -> bool {
        // Snapshots of the prompt are large, and hold nothing that the requests do not show.
        !line.is_empty()
            && !opens_with(line, marks![r#""type":"api-request"#, r#""type":"prompt_snapshot""#])
    }

    fn read(
        &mut self,
        line: &[u8],
        source: &Source,
        found: &mut FoundSteps,
    ) -> Result<(), Unreadable> {
        let Ok(row) = lines::from_line::<Row<'_, Content<'_, Block<'_>>>>(line) else {
            return self.usage.read(line, source, &mut found.usage);
        };
        self.usage.take(line, &row, source, &mut found.usage)?;
        self.recorder.now = row.timestamp.time().unwrap_or(self.recorder.now);
        if found.session.is_none() {
            found.session = row.session_id.id().map(Into::into);
        }
        if found.dir.is_none() {
            found.dir = row.cwd.get().map(str::to_owned);
        }
        let content = row.message.as_ref().and_then(|message| message.content.as_ref());
        match (row.kind.get().unwrap_or_default(), content) {
            ("assistant", _) => self.reply(&row, content, found),
            ("user", Some(Content::Text(text))) => self.prompt(text, found),
            ("user", Some(Content::Blocks(blocks))) => {
                blocks.iter().for_each(|block| self.input(block, found))
            }
            ("system", _) if row.subtype.is("compact_boundary") => {
                self.recorder.event(found, Step::Compaction)
            }
            ("attachment", _) => row
                .attachment
                .iter()
                .for_each(|attachment| self.attachment(attachment, line, found)),
            _ => {}
        }
        Ok(())
    }
}

impl Steps {
    fn reply<C>(
        &mut self,
        row: &Row<'_, C>,
        content: Option<&Content<'_, Block<'_>>>,
        found: &mut FoundSteps,
    ) {
        // The usage reader has just added this row's request, if it has one.
        let latest = found.usage.runs.last().and_then(|(_, run)| run.requests.last());
        let id = row.message.as_ref().and_then(|message| message.id.get());
        if let Some(it) = latest.filter(|request| id.is_none_or(|id| request.id == id)).cloned() {
            self.recorder.request(found, &[it.id.as_bytes()], it.tokens, row.effort.id());
        }
        if let Some(Content::Blocks(blocks)) = content {
            blocks
                .iter()
                .filter(|block| block.kind.is("tool_use"))
                .for_each(|block| self.call(block));
        }
    }

    fn call(&mut self, block: &Block<'_>) {
        let (Some(id), Some(name)) = (block.id.get(), block.name.id()) else { return };
        let none = Input::default();
        let input = block.input.as_deref().unwrap_or(&none);
        let call = match name {
            "Bash" | "PowerShell" => Call::shell(name, input.command.get().unwrap_or_default()),
            "Read" => {
                let read = input
                    .file_path
                    .get()
                    .map(|file| (fast_hash(file.as_bytes()), Some(file.to_owned())));
                Call { read, ..Call::new(name, ToolKind::Reading, None) }
            }
            "Grep" | "Glob" | "LS" => Call::new(name, ToolKind::Reading, None),
            "Skill" => {
                self.skill = input.skill.id().map(str::to_owned);
                Call::new(name, ToolKind::Skill, input.skill.id())
            }
            "Agent" | "Task" => Call::new(
                name,
                ToolKind::Subagent,
                input.subagent_type.id().or(Some("general-purpose")),
            ),
            _ => Call::new(
                name,
                mcp_server(name).map_or(ToolKind::Other, |_| ToolKind::Mcp),
                mcp_server(name),
            ),
        };
        self.recorder.call(id, call);
    }

    fn input(&mut self, block: &Block<'_>, found: &mut FoundSteps) {
        let Some(id) = block.tool_use_id.get() else {
            return block
                .text
                .iter()
                .for_each(|text| text.pieces().for_each(|text| self.prompt(text, found)));
        };
        let pieces = || block.content.iter().flat_map(Prose::pieces);
        let kind = self.recorder.result(
            found,
            id,
            pieces().map(Written::size).sum(),
            pieces().next().map_or(&[], Written::raw),
        );
        if matches!(kind, ToolKind::Shell | ToolKind::ShellReading) {
            // A hook's rewrite came earlier under the same id, and the fold keeps the first.
            self.recorder.step(found, &[b"shell", id.as_bytes()], Step::Shell(None));
        }
    }

    fn prompt(&mut self, written: &Written<'_>, found: &mut FoundSteps) {
        let text = written.raw();
        if let Some(skill) = self.skill.take_if(|_| text.starts_with(SKILL_TEXT)) {
            return self.recorder.skill(found, &skill, written.size());
        }
        if text.starts_with(b"<command-") {
            let name = text
                .split_once_str("<command-name>/")
                .and_then(|(_, rest)| rest.split_once_str("<"));
            self.skill = name.map(|(name, _)| name.to_str_lossy().into_owned());
        }
        self.recorder.event(found, Step::Prompt(written.size() as u64));
    }

    fn attachment<C>(
        &mut self,
        attachment: &Attachment<'_, C>,
        line: &[u8],
        found: &mut FoundSteps,
    ) {
        #[derive(Deserialize)]
        struct Attached {
            attachment: Details,
        }
        let details =
            || lines::from_line::<Attached>(line).map(|row| row.attachment).unwrap_or_default();
        match attachment.kind.get().unwrap_or_default() {
            "skill_listing" => {
                let Details { names, content, .. } = details();
                let sizes = listed_sizes(&content);
                for name in names.iter().filter(|name| !BUILT_IN_SKILLS.contains(&name.as_str())) {
                    let size = sizes.get(name.as_bytes()).copied().unwrap_or(name.len());
                    self.recorder.announce(found, Extension::Skill, name, size);
                }
            }
            "deferred_tools_delta" => {
                let (names, mut servers) = (details().added_names, BTreeMap::<_, usize>::new());
                for (server, name) in
                    names.iter().filter_map(|name| Some((mcp_server(name)?, name)))
                {
                    *servers.entry(server).or_default() += name.len() + 1;
                }
                servers.into_iter().for_each(|(server, bytes)| {
                    self.recorder.announce(found, Extension::McpServer, server, bytes)
                });
            }
            "hook_success" => {
                let Details { stdout, tool_use_id: id, .. } = details();
                let rewritten =
                    stdout.split_once("\"updatedInput\"").and_then(|(_, input)| rewriter(input));
                if rewritten.is_some() && self.recorder.pending(&id).is_some() {
                    self.recorder.step(found, &[b"shell", id.as_bytes()], Step::Shell(rewritten));
                }
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_skill_is_not_taken_for_a_plugin_of_its_name() {
        let sizes = listed_sizes("- docs:search: Finds a page\n- docs: Writes: one\nor two");
        assert_eq!(sizes, [(&b"docs:search"[..], 27), (b"docs", 26)].into());
    }
}
