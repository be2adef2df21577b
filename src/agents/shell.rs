//! How an agent runs shell commands, as far as an optimizer in the way is affected.

use std::path::{Path, PathBuf};

use projections::ids::Timestamp;
use serde_json::{Value, json};

use super::hooks::HookEvent;
use crate::error::Result;
use crate::host::Host;
use crate::settings::Effect;

/// Both agents give their shell tool this name in hooks.
pub const SHELL_TOOL: &str = "Bash";

pub trait Shell {
    /// The tools whose output a shell hook never sees.
    fn other_tools(&self) -> &'static str;

    /// A command's output as a `PostToolUse` hook receives it.
    fn tool_response(&self, output: &str) -> Value;

    /// The output that a `PostToolUse` reply puts in place, if this agent honours its shape.
    fn replacement<'a>(&self, reply: &'a Value) -> Option<&'a str>;

    /// Why, as it is configured now, the agent ignores any replacement.
    fn discards_replacements(&self, _host: &Host) -> Option<String> {
        None
    }

    /// Whether commands run in a login shell, which may have another `PATH`.
    fn uses_login_shell(&self, _host: &Host) -> bool {
        false
    }

    /// The change that lets commands write in `dir`, if the agent's sandbox prevents it.
    fn sandbox_opening(&self, _host: &Host, _dir: &Path) -> Option<Effect> {
        None
    }

    /// The user's rules about shell commands, in every project that the agent knows, since a hook
    /// in the user's settings runs in all of them. It fails if some cannot be understood.
    fn rules(&self, host: &Host) -> Result<Vec<Rule>>;

    /// The changes that add `rules`, under `name` if they go in files of their own.
    fn add_rules(&self, host: &Host, name: &str, rules: &[Rule]) -> Result<Vec<Effect>>;

    /// The rules that would spare the user the prompts that come from `program` rewriting commands.
    fn approvals(&self, host: &Host, program: &str) -> Result<Vec<Rule>>;

    /// Whether optimizers can tell from their own records that this agent called them.
    fn is_named_in_records(&self) -> bool;

    /// When, after `since`, the agent's logs last show a command rewritten to run `program`.
    fn last_rewrite(&self, _host: &Host, _program: &str, _since: Timestamp) -> Option<Timestamp> {
        None
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Decision {
    Allow,
    Ask,
    Forbid,
}

/// A permission rule for the commands that start with some words.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Rule {
    pub decision: Decision,
    /// Empty for a rule about a file, whichever command names it.
    pub words: Vec<String>,
    /// The pattern for the rest of the command, in the agent's syntax; empty if there is no rest.
    pub rest: String,
    /// The project that it holds in; `None` for everywhere.
    pub project: Option<PathBuf>,
    /// Whether a rewriting hook is expected to obey it unaided, which a probe confirms.
    pub obeyed_by_hooks: bool,
}

/// A hook's input for a shell call. It has no `tool_use_id`, so it is never taken for real use.
pub fn sample_call(event: HookEvent, command: &str, response: Option<Value>) -> Vec<u8> {
    let mut call = json!({
        "hook_event_name": event.to_string(),
        "permission_mode": "default",
        "tool_name": SHELL_TOOL,
        "tool_input": { "command": command },
    });
    if let Some(response) = response {
        call["tool_response"] = response;
    }
    call.to_string().into_bytes()
}
