//! How an optimizer hooks into an agent, and how we can tell that it works.

use std::path::{Path, PathBuf};
use std::process::Command;

use projections::ids::Timestamp;
use projections::stack::{Check, Receipt};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::agents::Agent;
use crate::agents::hooks::{Hook, HookSpec};
use crate::host::Host;
use crate::ledger::Ledger;
use crate::sys::{process, version};

/// What went wrong with a probe, as a sentence.
pub type Probed<T> = Result<T, String>;

/// How an optimizer gets between a command and the model, in the order of happening.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Capability {
    RewritesCommands,
    ReplacesOutput,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ImporterMode {
    Native,
    /// The records are in an older form, which proves less.
    Legacy,
    Unavailable,
}

pub trait Wiring {
    fn capability(&self) -> Capability;

    /// The arguments with which it shrinks its standard input, the output of `command`.
    fn reducer_arguments(&self, command: Option<&str>) -> Vec<&'static str>;

    fn hook(&self, host: &Host, agent: &dyn Agent) -> HookSpec;

    /// Whether a hook is this optimizer's, in any form that it has had.
    fn recognizes(&self, hook: &Hook) -> bool;

    /// What is wrong with one of its hooks as written.
    fn hook_fault(&self, _hook: &Hook) -> Option<Check> {
        None
    }

    /// The file of its own settings, which may change what its hook does.
    fn settings_file(&self, _: &Host) -> Option<PathBuf> {
        None
    }

    /// One sample hook exchange, which changes nothing. This is what identifies the program.
    fn probe(&self, host: &Host, program: &Path, agent: &dyn Agent) -> Probed<()>;

    /// Commands of each kind that it rewrites. `ARGUMENT` stands for any argument.
    fn rewritten_samples(&self) -> &'static str {
        ""
    }

    /// What its hook makes of a command, with the user's real settings.
    fn rewrite(&self, _: &Host, _: &Path, _: &dyn Agent, _command: &str) -> Probed<Option<String>> {
        Ok(None)
    }

    /// The newest proof after `since` that it worked for an agent. `alone_since` says from when no
    /// other agent was wired.
    fn receipt(
        &self,
        ledger: &Ledger,
        agent: &dyn Agent,
        since: Timestamp,
        alone_since: Option<Timestamp>,
    ) -> Option<Receipt>;

    fn importer_mode(&self, ledger: &Ledger) -> ImporterMode;

    /// The name of the release archive that replaces `program` with the same edition of `version`.
    fn release_archive(&self, _: &Host, _program: &Path, _: &semver::Version) -> Option<String> {
        None
    }
}

/// Runs a program that answers in JSON. No answer is `Value::Null`.
pub(super) fn ask(host: &Host, command: Command, input: &[u8]) -> Probed<Value> {
    let words = command.get_args().map(|word| word.to_string_lossy());
    let program =
        Path::new(command.get_program()).file_stem().unwrap_or_default().to_string_lossy();
    let shown = words.fold(program.into_owned(), |line, word| line + " " + &word);
    match process::run(command, input, version::time_limit(host)) {
        Ok(ran) if ran.succeeded() => Ok(serde_json::from_str(&ran.stdout).unwrap_or_default()),
        Ok(ran) if ran.status.is_none() => Err(format!("`{shown}` did not answer in time.")),
        _ => Err(format!("`{shown}` failed.")),
    }
}

/// Whether a hook runs `PROGRAM hook`, by any path and behind any launcher.
pub(super) fn runs_hook_of(hook: &Hook, program: &str) -> bool {
    let is_program = |word: &str| {
        let name = word.rsplit('/').next().unwrap_or_default();
        name.split(['.', '@']).next() == Some(program)
    };
    hook.words().windows(2).any(|pair| is_program(&pair[0]) && pair[1] == "hook")
}
