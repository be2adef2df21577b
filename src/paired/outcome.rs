//! Whether a run passed.

use std::process::Stdio;

use projections::paired::{Basis, Outcome, Run};

use crate::error::{Error, Exit, Result};
use crate::host::Host;
use crate::sys::shell::{NOT_FOUND, shell};
use crate::work::Workspace;
use crate::work::tasks::close;

/// What a shell exits with when it cannot find or execute a program.
const COULD_NOT_RUN: [i32; 2] = [NOT_FOUND, 126];

/// Left out, there was one attempt, and all failed but one that passed.
#[derive(Debug, Clone, Copy, Default)]
pub struct Attempts {
    pub all: Option<u32>,
    pub failed: Option<u32>,
}

#[derive(Debug, Clone)]
pub enum Judge {
    User {
        passed: bool,
        attempts: Attempts,
    },
    /// A shell line whose exit status decides.
    Command {
        line: String,
        attempts: Attempts,
    },
    /// A task that was closed during the run, by its id.
    Task(String),
}

impl Attempts {
    fn outcome(self, passed: bool, basis: Basis) -> Result<Outcome> {
        let passes = u32::from(passed);
        let implied = self.failed.map_or(1, |failed| failed.saturating_add(passes).max(1));
        let attempts = self.all.unwrap_or(implied);
        let failed_attempts = self.failed.unwrap_or(attempts.saturating_sub(passes));
        let outcome = Outcome { passed, attempts, failed_attempts, basis };
        outcome.is_possible().then_some(outcome).ok_or_else(|| {
            let result = if passed { "passed" } else { "failed" };
            let message = format!(
                "A run that {result} cannot have {failed_attempts} failed attempts of {attempts}."
            );
            Error::usage("bad-attempts", message)
                .hint("Give at least one attempt, and count the one that passed as not failed.")
        })
    }
}

impl Judge {
    /// Refuses what can be refused before anything is measured or run.
    pub(super) fn validate(&self) -> Result<()> {
        match self {
            Self::User { passed, attempts } => attempts.outcome(*passed, Basis::User).map(drop),
            Self::Command { line, .. } if line.trim().is_empty() => {
                Err(Error::usage("empty-check", "The check command is empty.")
                    .hint("Give a command that exits 0 when the task is done."))
            }
            Self::Command { attempts, .. } => {
                attempts.outcome(false, Basis::CheckCommand).map(drop)
            }
            Self::Task(_) => Ok(()),
        }
    }

    pub(super) fn outcome(&self, host: &Host, run: &Run) -> Result<Outcome> {
        match self {
            Self::User { passed, attempts } => attempts.outcome(*passed, Basis::User),
            Self::Command { line, attempts } => {
                attempts.outcome(passes(host, line)?, Basis::CheckCommand)
            }
            Self::Task(id) => of_task(host, id, run),
        }
    }
}

/// Its output goes to stderr, which keeps stdout for the report. A finished run cannot be replaced,
/// so a check that never ran or was interrupted records nothing.
fn passes(host: &Host, line: &str) -> Result<bool> {
    let mut command = shell(host, line, host.project_dir());
    let status = command.stdout(Stdio::from(std::io::stderr())).status()?;
    match status.code() {
        Some(code) if !COULD_NOT_RUN.contains(&code) => Ok(code == 0),
        _ => Err(Error::usage(
            "check-did-not-run",
            format!("The check command could not run to its end ({status})."),
        )
        .hint("The capture is still open. Correct the command, or give --quality.")),
    }
}

/// Only a verified task with its original contract has passed.
fn of_task(host: &Host, id: &str, run: &Run) -> Result<Outcome> {
    let refusal = |code, message: String, hint: &str| {
        Error::new(Exit::Stale, code, message).hint(format!("{hint} The capture is still open."))
    };
    let Some(record) = close::record(&Workspace::open(host)?, id)? else {
        let message = format!("This ledger has no record of closing task {id}.");
        return Err(refusal(
            "task-not-closed",
            message,
            "Close it with `task done` or `task drop`.",
        ));
    };
    if record.closed_at < run.start.snapshot.at || record.reproduced {
        let message = format!("Task {id} was not done during this run.");
        return Err(refusal("task-outside-run", message, "Name the task that this run worked on."));
    }
    let passed = record.is_proof();
    let attempts = record.attempts.max(record.failed_attempts + u32::from(passed)).max(1);
    Ok(Outcome { passed, attempts, failed_attempts: record.failed_attempts, basis: Basis::Task })
}
