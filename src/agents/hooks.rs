//! Where an agent keeps hooks and skills, and which hooks are in effect.

use std::path::{Path, PathBuf};

use projections::setup::Item;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::error::{Error, Result};
use crate::host::Host;
use crate::settings::{Effect, Scope};

pub trait Hooks {
    /// The file that we add hooks to.
    fn hooks_file(&self, host: &Host, scope: Scope) -> PathBuf;

    /// Fails if the agent would ignore that file.
    fn check_hooks_file(&self, path: &Path) -> Result<()>;

    /// The hooks of every layer and plugin that apply in the project directory. It reads files only.
    fn hooks(&self, host: &Host) -> HookList;

    /// What the user must do before the agent runs a new hook.
    fn trust_step(&self) -> Option<&'static str> {
        None
    }

    /// What must stand in for a hook of ours, if removing it would disturb the user's.
    fn hook_filler(&self, _host: &Host, _item: &Item) -> Option<&'static str> {
        None
    }

    /// The directory whose subdirectories are skills.
    fn skills_dir(&self, host: &Host, scope: Scope) -> PathBuf;
}

/// The events that both agents have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[derive(strum::Display, strum::IntoStaticStr, Serialize, Deserialize)]
pub enum HookEvent {
    SessionStart,
    UserPromptSubmit,
    PreToolUse,
    PostToolUse,
    PreCompact,
    PostCompact,
    Stop,
    SessionEnd,
}

/// Whether the agent runs a hook.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HookState {
    Active,
    /// It, or its project, awaits the agent's trust step.
    Untrusted,
    /// It was trusted, and has been edited since.
    Modified,
    /// It was trusted at another position in its file.
    Shifted,
    Disabled,
}

#[derive(Debug, Clone)]
pub struct Hook {
    /// As the agent spells it.
    pub event: String,
    pub matcher: Option<String>,
    /// May hold secrets, so it is not for display.
    pub command: String,
    pub path: PathBuf,
    /// The plugin that brings it.
    pub plugin: Option<String>,
    pub state: HookState,
}

impl Hook {
    pub fn is_for(&self, event: HookEvent) -> bool {
        self.event == <&str>::from(event)
    }

    /// Whether its matcher selects a tool: by exact names, or else as a regular expression.
    pub fn matches(&self, tool: &str) -> bool {
        let plain = |c: char| c.is_alphanumeric() || matches!(c, '_' | '|');
        match self.matcher.as_deref() {
            None | Some("" | "*") => true,
            Some(names) if names.chars().all(plain) => names.split('|').any(|name| name == tool),
            Some(pattern) => regex::Regex::new(pattern).is_ok_and(|it| it.is_match(tool)),
        }
    }

    /// The command's words, as a shell would split them.
    pub fn words(&self) -> Vec<String> {
        let command =
            if cfg!(windows) { self.command.replace('\\', "/") } else { self.command.clone() };
        shlex::split(&command).unwrap_or_default()
    }
}

#[derive(Debug, Clone, Default)]
pub struct HookList {
    pub hooks: Vec<Hook>,
    /// Files that the agent cannot use, and so ignores whole.
    pub faults: Vec<Error>,
}

impl HookList {
    /// A file's content, or `None` with its fault noted.
    pub(super) fn readable<T>(&mut self, read: Result<Option<T>>) -> Option<T> {
        read.map_err(|fault| self.faults.push(fault)).ok().flatten()
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Handler {
    pub command: String,
    #[serde(default)]
    pub args: Vec<String>,
    pub timeout: Option<serde_json::Number>,
    #[serde(default)]
    pub r#async: bool,
    pub status_message: Option<String>,
}

/// One handler of a `hooks` table, with its position.
pub(super) struct Entry<'a> {
    pub event: &'a str,
    pub matcher: Option<&'a str>,
    pub group: usize,
    pub index: usize,
    pub handler: Handler,
}

impl Entry<'_> {
    pub fn hook(&self, path: &Path, plugin: Option<&str>, state: HookState) -> Hook {
        let arguments = self.handler.args.iter().filter_map(|it| shlex::try_quote(it).ok());
        Hook {
            event: self.event.to_owned(),
            matcher: self.matcher.map(str::to_owned),
            command: arguments.fold(self.handler.command.clone(), |line, it| line + " " + &it),
            path: path.to_owned(),
            plugin: plugin.map(str::to_owned),
            state,
        }
    }
}

/// The command handlers of a `hooks` table. Like the agents, it skips a malformed one alone.
pub(super) fn entries(table: &Map<String, Value>) -> Vec<Entry<'_>> {
    fn elements(list: &Value) -> impl Iterator<Item = (usize, &Value)> {
        list.as_array().into_iter().flatten().enumerate()
    }
    let mut entries = Vec::new();
    for (event, groups) in table {
        for (group, fields) in elements(groups) {
            let matcher = fields["matcher"].as_str();
            entries.extend(elements(&fields["hooks"]).filter_map(|(index, handler)| {
                let handler = Handler::deserialize(handler).ok()?;
                Some(Entry { event, matcher, group, index, handler })
            }));
        }
    }
    entries
}

/// The newest cached copy of the plugin `name@marketplace`.
pub(super) fn cached_plugin(config_dir: &Path, id: &str) -> Option<PathBuf> {
    let (name, marketplace) = id.split_once('@')?;
    let copies = config_dir.join("plugins/cache").join(marketplace).join(name).read_dir().ok()?;
    let newest = copies.flatten().max_by_key(|it| it.metadata().and_then(|it| it.modified()).ok());
    newest.map(|copy| copy.path())
}

/// A hook to install. Both agents take the same shape.
#[derive(Debug, Clone)]
pub struct HookSpec {
    pub event: HookEvent,
    /// The tools that it is for; `None` for all.
    pub matcher: Option<&'static str>,
    pub command: String,
    /// In seconds; `None` for the agent's default.
    pub timeout: Option<u32>,
}

#[derive(Serialize)]
struct NewGroup<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    matcher: Option<&'a str>,
    hooks: [NewHandler<'a>; 1],
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "command")]
struct NewHandler<'a> {
    command: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    timeout: Option<u32>,
}

impl HookSpec {
    /// The entry that it becomes in a hooks file.
    pub fn effect(&self, path: PathBuf) -> Effect {
        let handler = NewHandler { command: &self.command, timeout: self.timeout };
        let group = NewGroup { matcher: self.matcher, hooks: [handler] };
        Effect::json_element(path, &["hooks", self.event.into()], &self.command, &group)
    }
}
