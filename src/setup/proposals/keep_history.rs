//! `plan --keep-history`: imports usage after each session, before the agent deletes its logs.

use std::process::Stdio;

use crate::agents::Agent;
use crate::agents::hooks::{HookEvent, HookSpec};
use crate::error::Result;
use crate::host::Host;
use crate::setup::{Draft, Owner, Proposal, Scope, own_command};

pub struct KeepHistory;

impl Proposal for KeepHistory {
    fn title(&self) -> String {
        "Keep usage history".to_owned()
    }

    fn propose(&self, draft: &mut Draft<'_>, agent: &dyn Agent) -> Result<()> {
        let (owner, name) = (Owner::new("keep-history", agent.harness()), agent.harness().title());
        let command = own_command(draft.host(), Scope::User, "sync-later");
        let hook = HookSpec { event: HookEvent::SessionEnd, matcher: None, command, timeout: None };
        let added = draft.add_hook(&owner, agent, Scope::User, &hook)?;
        if draft.withdraw_rest(&owner)? || added {
            draft.note(format!(
                "When a {name} session ends, `token-harness sync` starts in the background. The \
                 hook returns at once and cannot block the agent."
            ));
        } else {
            draft.unchanged(format!("{name} already starts a sync when a session ends."));
        }
        Ok(())
    }
}

/// Starts `sync` apart from the caller, which an agent ends within a second or two of a session.
pub fn start_sync(host: &Host) -> Result<()> {
    let mut command = host.command(std::env::current_exe()?);
    command.arg("sync").current_dir(host.home());
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    {
        const DETACHED_IN_NEW_GROUP: u32 = 0x0000_0208;
        std::os::windows::process::CommandExt::creation_flags(&mut command, DETACHED_IN_NEW_GROUP);
    }
    command.spawn()?;
    Ok(())
}
