//! Running an agent once, unattended and apart from the user's own setup.

use std::io;
use std::path::Path;
use std::process::Command;
use std::time::SystemTime;

use projections::ids::Digest;
use projections::live::cost::Vendor;
use projections::usage::Tokens;
use serde_json::{Map, Value, json};

use super::hooks::HookEvent;
use crate::error::{Error, Exit, Result};
use crate::host::Host;
use crate::scripted::Api;

/// The file of an attempt that holds the client's standard output.
pub const EVENTS: &str = "client.jsonl";

pub trait Drive {
    fn vendor(&self) -> Vendor;

    fn api(&self) -> Api;

    /// What follows the host in the base URL that the client is given.
    fn base_path(&self) -> &'static str;

    /// Fails if the user's traffic normally goes to another host, which their credential may be for.
    fn check_routing(&self, host: &Host) -> Result<()>;

    /// Where the user's kind of sign-in is good.
    fn provider_url(&self, host: &Host, client: &Path) -> Result<&'static str>;

    /// The one of the configured model's possible ids that the client would use.
    fn usual_model<'a>(&self, _host: &Host, ids: &'a [String]) -> Option<&'a String> {
        ids.first()
    }

    /// The hash of the user's instructions, if they reach the model even in an isolated run.
    fn leaked_instructions(&self, _host: &Host) -> Option<Digest> {
        None
    }

    /// Adds the flags of one run. The prompt arrives on standard input.
    fn configure(&self, command: &mut Command, launch: &Launch<'_>) -> Result<()>;

    /// Copies into `attempt` what [`Drive::account`] needs of the client's own logs.
    fn keep_logs(&self, _host: &Host, _attempt: &Path, _since: SystemTime) -> io::Result<()> {
        Ok(())
    }

    fn account(&self, attempt: &Path) -> io::Result<Account>;
}

pub struct Launch<'a> {
    /// The recorder, without a path.
    pub url: &'a str,
    pub model: &'a str,
    pub effort: Option<&'a str>,
    pub guidance: Option<&'a str>,
    pub hooks: Vec<LaunchHook>,
    /// Each MCP server's name, program and arguments.
    pub servers: Vec<(&'a str, String, Vec<String>)>,
    /// A folder beside the workspace that the arm's programs write in.
    pub data: &'a Path,
    /// A folder for settings, which is deleted after the run.
    pub private: &'a Path,
}

pub struct LaunchHook {
    pub event: HookEvent,
    pub matcher: Option<String>,
    pub command: String,
}

impl Launch<'_> {
    /// The `hooks` table, in the shape that both agents read.
    pub(super) fn hook_table(&self) -> Map<String, Value> {
        let group = |hook: &LaunchHook| {
            let mut group = json!({ "hooks": [{ "type": "command", "command": hook.command }] });
            if let Some(matcher) = &hook.matcher {
                group["matcher"] = matcher.as_str().into();
            }
            group
        };
        let groups = |event| self.hooks.iter().filter(|it| it.event == event).map(group).collect();
        self.hooks.iter().map(|hook| (hook.event.to_string(), groups(hook.event))).collect()
    }
}

/// A run as the client tells it.
#[derive(Debug, Default)]
pub struct Account {
    /// Over all models and subagents. Cache writes are not told apart by lifetime.
    pub tokens: Option<Tokens>,
    pub error: Option<String>,
}

pub(super) fn routed_elsewhere(setting: &str) -> Error {
    let message = format!(
        "{setting} sends this agent's traffic elsewhere, so your credential may not be the \
         provider's."
    );
    Error::new(Exit::Unsupported, "custom-provider", message)
        .hint("Unset it, or name the endpoint with --upstream (the result is then no evidence).")
}
