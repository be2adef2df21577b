//! Tool calls and their results in Codex's rollouts.
//!
//! In code mode the model calls one tool, `exec`, with a script, and receives only what the script
//! prints. That result is labelled by the first thing that the script ran.

use std::io;

use bstr::ByteSlice;
use projections::insights::{Extension, Step, ToolKind};
use serde::{Deserialize, Serialize};

use super::Codex;
use super::usage::{Line, Rollout, Taken};
use crate::agents::steps::command::rewriter;
use crate::agents::steps::{Call, FoundSteps, Recorder, StepLogs, mcp_server};
use crate::sources::content::{Prose, Written};
use crate::sources::json::Text;
use crate::sources::lines::{self, Format, Unreadable, marks, opens_with};
use crate::sources::{Source, Stop};

impl StepLogs for Codex {
    fn read_steps(
        &self,
        source: &Source,
        position: &[u8],
        found: &mut FoundSteps,
    ) -> io::Result<Stop> {
        lines::read::<Steps>(source, position, found)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Payload<'a> {
    #[serde(rename = "type")]
    kind: Text<'a>,
    name: Text<'a>,
    namespace: Text<'a>,
    call_id: Text<'a>,
    arguments: Text<'a>,
    input: Text<'a>,
    output: Option<Prose<'a>>,
    role: Text<'a>,
    content: Option<Prose<'a>>,
    item: Option<Item>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Item {
    #[serde(rename = "type")]
    kind: String,
    id: String,
    command: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments {
    cmd: Option<String>,
    command: Option<Command>,
    agent_type: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Command {
    Line(String),
    Words(Vec<String>),
}

/// The script of `bash -lc SCRIPT`, or else the words themselves.
fn script(words: &[String]) -> String {
    match words {
        [_, flag, script] if flag.starts_with('-') && flag.ends_with('c') => script.clone(),
        _ => words.join(" "),
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Steps {
    usage: Rollout,
    recorder: Recorder,
    /// Whether the model itself asked for an optimizer in a call that is still running.
    asked_for_optimizer: bool,
}

impl Format for Steps {
    type Found = FoundSteps;
    const OPENINGS: &'static [&'static str] = Rollout::OPENINGS;

    fn wants(line: &[u8]) -> bool {
        !line.is_empty() && !opens_with(line, marks![r#""payload":{"type":"reasoning""#])
    }

    fn read(
        &mut self,
        line: &[u8],
        source: &Source,
        found: &mut FoundSteps,
    ) -> Result<(), Unreadable> {
        if Rollout::wants(line) && self.take_usage(line, source, found)? {
            return Ok(());
        }
        let line = lines::parse::<Line<'_, Payload<'_>>>(line, |_| false)?;
        let Some(Line { timestamp, kind, payload }) = line else {
            return Ok(());
        };
        self.recorder.now = timestamp.time().unwrap_or(self.recorder.now);
        match (kind.get().unwrap_or_default(), payload.kind.get().unwrap_or_default()) {
            ("compacted", _) => self.recorder.event(found, Step::Compaction),
            ("response_item", "function_call" | "custom_tool_call") => self.call(&payload),
            ("response_item", "function_call_output" | "custom_tool_call_output") => {
                self.result(&payload, found)
            }
            ("response_item", "message") if !payload.role.is("assistant") => {
                let from_user = payload.role.is("user");
                payload
                    .content
                    .iter()
                    .flat_map(Prose::pieces)
                    .for_each(|text| self.message(&text.decoded(), from_user, found));
            }
            ("event_msg", "item_completed") => {
                payload.item.iter().for_each(|item| self.completed(item, found))
            }
            _ => {}
        }
        Ok(())
    }

    fn finish(&self, found: &mut FoundSteps) {
        self.usage.describe(found);
    }
}

impl Steps {
    /// Makes a step of what the usage reader finds in the line, and says whether the line was its.
    fn take_usage(
        &mut self,
        line: &[u8],
        source: &Source,
        found: &mut FoundSteps,
    ) -> Result<bool, Unreadable> {
        let taken = self.usage.take(line, source, &mut found.usage)?;
        let (recorder, effort) = (&mut self.recorder, self.usage.effort.as_deref());
        recorder.now = self.usage.last_time.unwrap_or(recorder.now);
        match taken {
            Taken::Nothing => return Ok(false),
            Taken::Context => {}
            Taken::Request(it) => recorder.request(found, &[it.id.as_bytes()], it.tokens, effort),
            Taken::Count(count) => {
                let (turn, total) =
                    (self.usage.turn_or_thread(), count.total.map(u64::to_le_bytes));
                let id = [&turn, total.as_flattened()];
                match count.tokens {
                    Some(tokens) => recorder.request(found, &id, tokens, effort),
                    None => recorder.step(found, &id, Step::Covered),
                }
            }
        }
        Ok(true)
    }

    fn call(&mut self, payload: &Payload<'_>) {
        let (Some(id), Some(name)) = (payload.call_id.get(), payload.name.id()) else { return };
        let text = payload.arguments.get().or(payload.input.get()).unwrap_or_default();
        let arguments: Arguments = serde_json::from_str(text).unwrap_or_default();
        let command = arguments.cmd.or_else(|| match arguments.command? {
            Command::Line(line) => Some(line),
            Command::Words(words) => Some(script(&words)),
        });
        let server = payload.namespace.id().and_then(mcp_server).or(mcp_server(name));
        let call = match (name, server, command) {
            (_, Some(server), _) if name.starts_with("mcp__") => {
                Call::new(name, ToolKind::Mcp, Some(server))
            }
            (_, Some(server), _) => {
                Call::new(&format!("mcp__{server}__{name}"), ToolKind::Mcp, Some(server))
            }
            ("exec_command" | "shell" | "shell_command" | "local_shell", _, Some(command)) => {
                shell(name, &command)
            }
            ("write_stdin", ..) => Call::new(name, ToolKind::Shell, None),
            ("exec", ..) => scripted(text),
            ("spawn_agent" | "wait_agent", ..) => Call::new(
                name,
                ToolKind::Subagent,
                arguments.agent_type.as_deref().or(Some("subagent")),
            ),
            _ => Call::new(name, ToolKind::Other, None),
        };
        self.asked_for_optimizer = rewriter(text).is_some();
        self.recorder.call(id, call);
    }

    fn result(&mut self, payload: &Payload<'_>, found: &mut FoundSteps) {
        let Some(id) = payload.call_id.get() else { return };
        let pieces = || payload.output.iter().flat_map(Prose::pieces);
        // The header before the output has an id and a duration.
        let last = pieces().last().map_or(&[][..], Written::raw);
        let body = last[..last.len().min(200)].find("Output:").map_or(last, |start| &last[start..]);
        self.recorder.result(found, id, pieces().map(Written::size).sum(), body);
    }

    /// Only these items show a command as it ran, after any rewrite.
    fn completed(&mut self, item: &Item, found: &mut FoundSteps) {
        if item.kind == "CommandExecution" {
            let rewritten = rewriter(&script(&item.command)).filter(|_| !self.asked_for_optimizer);
            self.recorder.step(found, &[b"shell", item.id.as_bytes()], Step::Shell(rewritten));
        }
    }

    fn message(&mut self, text: &[u8], from_user: bool, found: &mut FoundSteps) {
        let entries = || text.lines().filter_map(|line| line.strip_prefix(b"- ")?.to_str().ok());
        if text.starts_with(b"<skills_instructions>") {
            // Codex's own skills lie under a root that ends in `.system`.
            let system = entries()
                .find(|entry| entry.ends_with(".system`"))
                .and_then(|entry| entry.split('`').nth(1));
            let is_own = |entry: &str| {
                entry.contains(".system/")
                    || system.is_some_and(|root| entry.contains(&format!("(file: {root}/")))
            };
            for entry in entries().filter(|entry| entry.contains("(file: ") && !is_own(entry)) {
                self.recorder.announce(
                    found,
                    Extension::Skill,
                    entry.split(": ").next().unwrap_or(entry),
                    entry.len() + 3,
                );
            }
        } else if text.starts_with(b"<tools>") {
            for (server, entry) in
                entries().filter_map(|entry| Some((mcp_server(entry.split(':').next()?)?, entry)))
            {
                self.recorder.announce(found, Extension::McpServer, server, entry.len() + 3);
            }
        } else if let Some((name, _)) =
            text.strip_prefix(b"<skill>\n<name>").and_then(|rest| rest.split_once_str("<"))
        {
            self.recorder.skill(found, &name.to_str_lossy(), text.len());
        } else if from_user && !text.starts_with(b"<") && !text.starts_with(b"# AGENTS.md") {
            self.recorder.event(found, Step::Prompt(text.len() as u64));
        }
    }
}

/// Codex uses a skill by reading its file.
fn shell(name: &str, command: &str) -> Call {
    let call = Call::shell(name, command);
    let skill = command
        .split_once("/SKILL.md")
        .and_then(|(path, _)| path.rsplit(['/', ' ', '\'', '"']).next());
    skill
        .filter(|_| call.read.is_some())
        .map_or(call, |skill| Call::new(name, ToolKind::Skill, Some(skill)))
}

fn scripted(source: &str) -> Call {
    let first_tool = source.split_once("tools.").map_or("", |(_, rest)| rest);
    let tool = first_tool
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .next()
        .unwrap_or_default();
    if tool != "exec_command" {
        return Call::new(
            "exec",
            mcp_server(tool).map_or(ToolKind::Other, |_| ToolKind::Mcp),
            mcp_server(tool),
        );
    }
    let literal = first_tool
        .split_once("cmd")
        .map_or("", |(_, rest)| rest)
        .trim_start_matches(['"', '\''])
        .trim_start_matches([':', ' ']);
    let as_json = serde_json::Deserializer::from_str(literal)
        .into_iter::<String>()
        .next()
        .and_then(Result::ok);
    let quoted =
        || literal.strip_prefix(['\'', '`'])?.split(&literal[..1]).next().map(str::to_owned);
    shell("exec", &as_json.or_else(quoted).unwrap_or_default())
}
