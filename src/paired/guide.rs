//! How the user runs one variant.

use std::path::PathBuf;

use projections::paired::gates::REVIEWS;
use projections::paired::steps::{Action, Step};
use projections::paired::{Candidate, Variant};
use schemars::JsonSchema;
use serde::Serialize;

use crate::agents::agent;
use crate::error::Result;
use crate::host::Host;
use crate::sys::files;
use crate::sys::shell::shell_word;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Guide {
    pub advice: String,
    /// For the user to run. We never do.
    pub commands: Vec<String>,
}

impl Guide {
    pub fn of(host: &Host, step: &Step) -> Option<Self> {
        let (candidate, program) = (step.candidate?, agent(step.harness).program());
        let name = candidate.title();
        let when = if step.action == Action::Start { "Once the capture is open," } else { "Now" };
        let (advice, commands) = match (REVIEWS.of(candidate), step.variant) {
            (Some(review), Variant::Baseline) => {
                (format!("{name} must be off. {}", review.deactivation(step.harness)), vec![])
            }
            (Some(review), Variant::Optimized) => {
                (format!("{name} must be on:"), review.activation(step.harness))
            }
            (None, Variant::Baseline) => {
                let advice = format!(
                    "{when} start the agent like this, which leaves {name} out of that session \
                     alone:"
                );
                (advice, vec![launch_without(host, candidate, program)])
            }
            (None, Variant::Optimized) => {
                (format!("{when} start the agent as usual, with {name} wired."), vec![])
            }
        };
        Some(Self { advice, commands })
    }
}

/// A folder that, first on `PATH`, makes an optimizer's hook do nothing. Unlike an edit of the
/// settings, it keeps every other hook and the agent's trust in them, and needs no undoing.
fn bypass_dir(host: &Host, candidate: Candidate) -> PathBuf {
    host.state_dir().join("without").join(candidate.program())
}

fn launch_without(host: &Host, candidate: Candidate, program: &str) -> String {
    let dir = bypass_dir(host, candidate);
    match cfg!(windows) {
        true => format!("cmd /C 'set \"PATH={};%PATH%\" && {program}'", dir.display()),
        false => format!("PATH={}:\"$PATH\" {program}", shell_word(&dir)),
    }
}

/// Fills that folder, if this is a managed optimizer's baseline.
pub(super) fn prepare(host: &Host, candidate: Option<Candidate>, variant: Variant) -> Result<()> {
    let managed = candidate.filter(|it| it.provider().is_some() && variant == Variant::Baseline);
    let Some(candidate) = managed else { return Ok(()) };
    let (dir, program) = (bypass_dir(host, candidate), candidate.program());
    let Some(real) = host.which(program).filter(|real| !real.starts_with(&dir)) else {
        return Ok(());
    };
    files::create_private_dir(&dir)?;
    let script = format!(
        "#!/bin/sh\n[ \"$1\" = hook ] && exec cat >/dev/null\nexec {} \"$@\"\n",
        shell_word(&real)
    );
    files::write_atomic(&dir.join(program), script.as_bytes())?;
    #[cfg(unix)]
    fs_err::set_permissions(
        dir.join(program),
        std::os::unix::fs::PermissionsExt::from_mode(0o700),
    )?;
    if cfg!(windows) {
        let script = format!("@if \"%1\"==\"hook\" exit /b 0\r\n@\"{}\" %*\r\n", real.display());
        files::write_atomic(&dir.join(format!("{program}.cmd")), script.as_bytes())?;
    }
    Ok(())
}
