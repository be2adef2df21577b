//! Adding a hook to an agent's settings.

use projections::setup::{Owner, Place};

use super::{Draft, Scope};
use crate::agents::Agent;
use crate::agents::hooks::HookSpec;
use crate::error::Result;
use crate::host::Host;
use crate::sys::shell::shell_word;

const PROGRAM: &str = env!("CARGO_PKG_NAME");

impl Draft<'_> {
    /// Appends a hook after the user's own, and says whether that changes anything. It fails if
    /// the agent would ignore the file.
    pub fn add_hook(
        &mut self,
        owner: &Owner,
        agent: &dyn Agent,
        scope: Scope,
        hook: &HookSpec,
    ) -> Result<bool> {
        let path = agent.hooks_file(self.host(), scope);
        agent.check_hooks_file(&path)?;
        let changed = self.add(owner, hook.effect(path).scope(scope))?;
        if let Some(step) = agent.trust_step().filter(|_| changed) {
            self.note(step);
        }
        Ok(changed)
    }
}

pub(super) fn is_hook(place: &Place) -> bool {
    matches!(place, Place::JsonElement { at, .. } if at.first().is_some_and(|key| key == "hooks"))
}

/// The shell command that runs this program with `arguments`. A project's settings are shared with
/// other machines, so they get the bare name. The user's get a path, since an agent started from a
/// desktop has a short `PATH`.
pub fn own_command(host: &Host, scope: Scope, arguments: &str) -> String {
    if scope == Scope::Project {
        return format!("{PROGRAM} {arguments}");
    }
    let running =
        std::env::current_exe().ok().filter(|it| it.file_stem() == Some(PROGRAM.as_ref()));
    // A package manager's link outlives the versioned directory that it points into.
    let linked =
        host.which(PROGRAM).filter(|it| running.is_none() || it.canonicalize().ok() == running);
    format!("{} {arguments}", shell_word(&linked.or(running).unwrap_or_else(|| PROGRAM.into())))
}
