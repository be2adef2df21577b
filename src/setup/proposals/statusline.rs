//! `plan --statusline`: installs our status line, around the user's own if there is one.

use crate::agents::Agent;
use crate::error::{Error, Exit, Result};
use crate::setup::{Draft, Owner, Proposal, Scope, own_command};

pub struct StatusLine;

impl Proposal for StatusLine {
    fn title(&self) -> String {
        "Install the status line".to_owned()
    }

    fn propose(&self, draft: &mut Draft<'_>, agent: &dyn Agent) -> Result<()> {
        let (host, name) = (draft.host(), agent.harness().title());
        let Some(slot) = agent.status_line(host)? else {
            draft.unchanged(format!("{name} needs no status line: its logs hold its allowance."));
            return Ok(());
        };
        let theirs = slot.command.as_deref().and_then(users_own);
        let mut command = own_command(host, Scope::User, "statusline");
        if let Some(theirs) = &theirs {
            let quoted = shlex::try_quote(theirs).map_err(|_| {
                Error::new(
                    Exit::Conflict,
                    "bad-status-line",
                    "The status line's command has a NUL.",
                )
                .hint("Remove it from `statusLine` in the settings.")
            })?;
            command += &format!(" --wrap {quoted}");
        }
        if draft.add(&Owner::new("statusline", agent.harness()), (slot.set)(&command))? {
            draft.note(format!(
                "{name} shows its model, context, allowance and today's usage, and each reading is \
                 recorded for `budget`. At most once a minute it starts `sync` in the background."
            ));
            if theirs.is_some() {
                draft.note("Your own status line still runs, above ours. `uninstall` restores it.");
            }
        } else {
            draft.unchanged(format!("{name} already has the status line."));
        }
        if let Some(path) = slot.hidden_by {
            let text =
                format!("In this project, the status line in {} shows instead.", host.tilde(path));
            draft.note(&text);
            draft.unchanged(text);
        }
        Ok(())
    }
}

/// The command itself, or what it wraps if it is ours already.
fn users_own(command: &str) -> Option<String> {
    let words = shlex::split(command).unwrap_or_default();
    let is_ours = |program: &str| {
        let name = program.trim_end_matches(".exe");
        name.ends_with(env!("CARGO_PKG_NAME")) || name.rsplit('/').next() == Some("th")
    };
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [program, "statusline"] if is_ours(program) => None,
        [program, "statusline", "--wrap", wrapped] if is_ours(program) => Some(wrapped.to_owned()),
        _ => Some(command.to_owned()).filter(|command| !command.trim().is_empty()),
    }
}
