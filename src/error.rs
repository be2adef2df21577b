//! Diagnostics, exit statuses, and the one error type that carries both.

use std::fmt;
use std::path::Path;

use projections::log::Fault;
use schemars::JsonSchema;
use serde::Serialize;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// How a command ended. Scripts rely on these numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Ok,
    /// Our own fault, or the machine's.
    Failed,
    /// A bad command, flag, value or id.
    Usage,
    /// A check found something broken.
    Problems,
    /// Something that we do not own is in the way, or another change is running.
    Conflict,
    /// The world changed since the plan or step.
    Stale,
    /// A change failed, and everything was restored.
    Restored,
    /// A change failed, and restoring is incomplete.
    Dirty,
    NeedsApproval,
    Unsupported,
    /// A gate has no current evidence, which is never a pass.
    Unknown,
}

/// An [`Exit`] in one word.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Error,
    Problems,
    Blocked,
}

impl Exit {
    pub fn code(self) -> u8 {
        self as u8
    }

    pub fn status(self) -> Status {
        match self {
            Self::Ok => Status::Ok,
            Self::Failed | Self::Usage | Self::Restored | Self::Dirty => Status::Error,
            Self::Problems => Status::Problems,
            Self::Unknown => Status::Blocked,
            Self::Conflict | Self::Stale | Self::NeedsApproval | Self::Unsupported => {
                Status::Blocked
            }
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Info,
}

/// Something that the user should know, beside a report or in place of one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Diagnostic {
    pub severity: Severity,
    /// A kebab-case name that never changes.
    pub code: &'static str,
    pub message: String,
    /// The harness, provider or id concerned.
    pub subject: Option<String>,
    pub path: Option<String>,
    /// The next thing to do.
    pub remediation: Option<String>,
}

impl Diagnostic {
    pub fn new(severity: Severity, code: &'static str, message: impl Into<String>) -> Self {
        Self {
            severity,
            code,
            message: message.into(),
            subject: None,
            path: None,
            remediation: None,
        }
    }

    pub fn error(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, message)
    }

    pub fn warning(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, message)
    }

    pub fn info(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Severity::Info, code, message)
    }

    pub fn subject(self, subject: impl ToString) -> Self {
        Self { subject: Some(subject.to_string()), ..self }
    }

    pub fn path(self, path: impl AsRef<Path>) -> Self {
        Self { path: Some(path.as_ref().display().to_string()), ..self }
    }

    pub fn hint(self, remediation: impl Into<String>) -> Self {
        Self { remediation: Some(remediation.into()), ..self }
    }
}

/// A diagnostic that ends the command.
#[derive(Debug, Clone, thiserror::Error)]
pub struct Error {
    pub exit: Exit,
    pub diagnostic: Box<Diagnostic>,
}

impl Error {
    pub fn new(exit: Exit, code: &'static str, message: impl Into<String>) -> Self {
        Self { exit, diagnostic: Box::new(Diagnostic::error(code, message)) }
    }

    pub fn usage(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Exit::Usage, code, message)
    }

    pub fn failed(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Exit::Failed, code, message)
    }

    pub fn code(&self) -> &'static str {
        self.diagnostic.code
    }

    pub fn subject(self, subject: impl ToString) -> Self {
        Self { diagnostic: Box::new(self.diagnostic.subject(subject)), ..self }
    }

    pub fn path(self, path: impl AsRef<Path>) -> Self {
        Self { diagnostic: Box::new(self.diagnostic.path(path)), ..self }
    }

    pub fn hint(self, remediation: impl Into<String>) -> Self {
        Self { diagnostic: Box::new(self.diagnostic.hint(remediation)), ..self }
    }

    /// For a failure that the command goes on from.
    pub fn into_warning(self) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, ..*self.diagnostic }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.diagnostic.message)
    }
}

/// The code of the error that a closed stdout gives. It ends the program quietly.
pub const CLOSED_PIPE: &str = "closed-pipe";

/// File errors come from `fs_err`, whose messages name the path.
impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        use std::io::ErrorKind::*;
        let (code, hint) = match error.kind() {
            BrokenPipe => (CLOSED_PIPE, "Keep the reading program open."),
            NotFound => ("not-found", "Check the path."),
            PermissionDenied | ReadOnlyFilesystem => ("no-permission", "Check the permissions."),
            StorageFull | QuotaExceeded => ("disk-full", "Free some space, then run this again."),
            _ => ("io", "Fix the cause, then run this again."),
        };
        Self::failed(code, error.to_string()).hint(hint)
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        if error.is_io() {
            return std::io::Error::from(error).into();
        }
        Self::failed("json", error.to_string())
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        let message = fault.to_string();
        match fault {
            Fault::Newer { .. } => {
                Self::new(Exit::Unsupported, "newer-format", message).hint("Update token-harness.")
            }
            Fault::Malformed { .. } => Self::new(Exit::Problems, "malformed-event", message)
                .hint("Run `token-harness log verify`."),
            Fault::Cache(_) => Self::failed("cache-unreadable", message)
                .hint("Run `token-harness log rebuild`. Nothing is lost."),
            Fault::Source(source) => {
                source.downcast().map_or_else(|_| Self::failed("io", message), |error| *error)
            }
        }
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Source(Box::new(error))
    }
}
