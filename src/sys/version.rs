//! Asking a program for its version.

use std::path::{Path, PathBuf};
use std::time::Duration;

use semver::Version;

use super::process;
use crate::host::Host;

const DEFAULT_LIMIT: Duration = Duration::from_secs(5);

/// How long one probe may take. `TOKEN_HARNESS_PROBE_MS` overrides it, for slow machines.
pub fn time_limit(host: &Host) -> Duration {
    let millis = host.var("TOKEN_HARNESS_PROBE_MS").and_then(|it| it.to_str()?.parse().ok());
    millis.map_or(DEFAULT_LIMIT, Duration::from_millis)
}

/// What `PROGRAM --version` showed.
#[derive(Debug, Clone, Default)]
pub struct Found {
    /// `None` if it is not on `PATH`.
    pub path: Option<PathBuf>,
    pub version: Option<Version>,
    /// Why it gave no answer, worded to follow its name.
    pub failure: Option<String>,
}

pub fn probe(host: &Host, program: &str) -> Found {
    host.which(program).map(|path| probe_at(host, &path)).unwrap_or_default()
}

pub fn probe_at(host: &Host, path: &Path) -> Found {
    let mut command = host.command(path);
    // Without these, two of the candidates install skills or go online when they start.
    command.arg("--version").envs([("MCPTOON_SKIP_SELF_HEAL", "1"), ("HEADROOM_OFFLINE", "1")]);
    command.current_dir(std::env::temp_dir());
    let (version, failure) = match process::run(command, b"", time_limit(host)) {
        Ok(ran) if ran.succeeded() => (first_in(&ran.stdout), None),
        Ok(ran) if ran.status.is_none() => {
            (None, Some(format!("did not answer within {:?}", time_limit(host))))
        }
        Ok(_) => (None, Some("failed when asked for its version".to_owned())),
        Err(error) => (None, Some(format!("could not be started ({})", error.kind()))),
    };
    Found { path: Some(path.to_owned()), version, failure }
}

/// The words of a text that are versions.
pub fn all_in(text: &str) -> impl Iterator<Item = Version> {
    let words = text.split([' ', '\t', '\r', '\n', ',', '"']);
    words.filter_map(|word| word.trim_start_matches('v').parse().ok())
}

pub fn first_in(text: &str) -> Option<Version> {
    all_in(text).next()
}
