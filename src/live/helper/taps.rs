//! Taps stand between a client and an arm's hook or MCP server, and note what passes.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::agents::workflow::{Payload, ToolInput};
use crate::error::Result;
use crate::host::Host;
use crate::live::arms::Variables;
use crate::live::files::read_json;
use crate::live::stage;
use crate::sys::documents::append_line;
use crate::sys::{files, process};

pub const HOOK_LOG: &str = "hooks.jsonl";
/// Both agents' own limit for a hook.
const HOOK_LIMIT: Duration = Duration::from_secs(600);

pub fn server_log(name: &str) -> String {
    format!("mcp-{name}.jsonl")
}

#[derive(Serialize, Deserialize)]
pub struct Tap {
    pub command: Vec<String>,
    pub variables: Variables,
    pub log: PathBuf,
    /// A hook's place in its arm's list.
    pub place: usize,
    /// The only tools that a server may advertise.
    pub tools: Option<Vec<String>>,
}

impl Tap {
    fn command(&self, host: &Host) -> Command {
        let variables = self.variables.iter().map(|(name, value)| (name.into(), value.into()));
        stage::command(&host.with_variables(|_| true, variables), &self.command)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct HookCall {
    pub place: usize,
    pub input: String,
    pub output: String,
    pub status: Option<i32>,
}

#[derive(Default, Deserialize)]
struct ToolUse {
    tool_use_id: Option<String>,
    tool_response: Option<Value>,
}

impl HookCall {
    /// Agents read status 2 as a refusal, and ignore a hook that ends with any other error.
    pub fn was_heeded(&self) -> bool {
        matches!(self.status, Some(0 | 2))
    }

    pub fn did_something(&self) -> bool {
        self.status == Some(2) || self.was_heeded() && !["", "{}"].contains(&self.output.trim())
    }

    /// The shell command that it was called about.
    pub fn command(&self) -> Option<String> {
        let input = serde_json::from_str::<Payload>(&self.input).ok()?.tool_input?;
        Some(serde_json::from_str::<ToolInput>(input.get()).ok()?.command?.trim().to_owned())
    }

    pub fn tool_use(&self) -> Option<String> {
        serde_json::from_str::<ToolUse>(&self.input).ok()?.tool_use_id
    }

    /// The tool's output that it was given, as JSON.
    pub fn tool_response(&self) -> Option<String> {
        Some(serde_json::from_str::<ToolUse>(&self.input).ok()?.tool_response?.to_string())
    }
}

pub(super) fn hook(host: &Host, file: &Path) -> Result<i32> {
    let (tap, input): (Tap, _) = (read_json(file)?.0, files::read_stdin()?);
    let ran = process::run(tap.command(host), input.as_bytes(), HOOK_LIMIT)?;
    io::stdout().write_all(ran.stdout.as_bytes())?;
    io::stderr().write_all(ran.stderr.as_bytes())?;
    let status = ran.status.and_then(|status| status.code());
    append_line(&tap.log, &HookCall { place: tap.place, input, output: ran.stdout, status })?;
    Ok(status.unwrap_or(1))
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum ServerCall {
    Listed,
    /// `result` is null if the call failed.
    Called {
        tool: String,
        arguments: String,
        result: Option<String>,
    },
}

/// Relays an MCP server's standard streams, a message a line.
pub(super) fn server(host: &Host, file: &Path) -> Result<i32> {
    let tap: Tap = read_json(file)?.0;
    let mut child = tap.command(host).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
    let (note, noted) = mpsc::channel();
    std::thread::spawn(move || -> io::Result<()> {
        for line in io::stdin().lines() {
            let line = line?;
            let request: Value = serde_json::from_str(&line).unwrap_or_default();
            if request["method"] == "tools/call" {
                let _ = note.send((request["id"].to_string(), request["params"].clone()));
            }
            stdin.write_all((line + "\n").as_bytes())?;
        }
        Ok(())
    });
    let mut open_calls = BTreeMap::new();
    for line in BufReader::new(stdout).lines() {
        let mut line = line?;
        let mut reply: Value = serde_json::from_str(&line).unwrap_or_default();
        open_calls.extend(noted.try_iter());
        let answered = reply.get("id").filter(|_| reply.get("method").is_none());
        if let Some(call) = answered.and_then(|id| open_calls.remove(&id.to_string())) {
            let result = reply.get("result").filter(|result| result["isError"] != true);
            let called = ServerCall::Called {
                tool: call["name"].as_str().unwrap_or_default().to_owned(),
                arguments: call["arguments"].to_string(),
                result: result.map(Value::to_string),
            };
            append_line(&tap.log, &called)?;
        } else if let Some(Value::Array(tools)) = reply.pointer_mut("/result/tools") {
            if let Some(wanted) = &tap.tools {
                tools.retain(|tool| wanted.iter().any(|name| tool["name"] == name.as_str()));
            }
            if !tools.is_empty() {
                append_line(&tap.log, &ServerCall::Listed)?;
            }
            line = reply.to_string();
        }
        writeln!(io::stdout(), "{line}")?;
    }
    Ok(child.wait()?.code().unwrap_or(1))
}
