//! Changing other programs' files safely: plan, apply, roll back, uninstall.
//!
//! A feature describes what it wants as [`Effect`]s on a [`Draft`]. Everything else follows: the
//! diff, staleness, snapshots, ownership, drift and removal.
//!
//! ```ignore
//! let mut draft = Draft::new(&ledger, "Set the test command")?;
//! let owner = Owner::new("config", None);
//! let effect = Effect::toml_key(path, &["checks", "test"], "cargo test");
//! draft.add(&owner, effect.scope(Scope::Project).unowned())?;
//! draft.note("`task done` runs this command.");
//! draft.apply(yes) // or `draft.store()`, for `apply --plan`
//! ```
//!
//! A new kind of `plan` is one [`Proposal`], and one flag in `cli/commands/plan.rs`.

use projections::ids::Harness;
use projections::setup::{FileChange, Item};

use crate::agents::{Agent, chosen_agents};
use crate::error::Result;
use crate::host::Host;
use crate::ledger::Ledger;

mod add;
mod apply;
mod disk;
mod draft;
mod hooks;
mod mask;
mod preview;
pub mod proposals;
mod refresh;
mod rollback;
mod transaction;
mod uninstall;

pub use apply::{Applied, Progress, apply};
pub use draft::Draft;
pub use hooks::own_command;
pub use mask::mask_secrets;
pub use preview::{FileAction, FileDiff, Preview, Refusal};
pub use projections::setup::Owner;
pub use refresh::Kept;
pub use rollback::{RolledBack, rollback};
pub(crate) use transaction::Mutation;
pub use transaction::{Transacted, interruption};
pub use uninstall::{Selection, uninstall};

pub use crate::settings::{Effect, Scope};

/// One kind of plan.
pub trait Proposal {
    /// A short imperative, such as "Install the status line".
    fn title(&self) -> String;

    /// Adds what this means for one agent. An error with exit status 4 or 9 leaves that agent out
    /// of the plan, with the reason; the others still plan.
    fn propose(&self, draft: &mut Draft<'_>, agent: &dyn Agent) -> Result<()>;
}

/// Plans proposals for one harness, or for each that is on this machine, and stores the plan.
pub fn plan(host: &Host, harness: Option<Harness>, proposals: &[&dyn Proposal]) -> Result<Preview> {
    let ledger = Ledger::open(host)?;
    let titles: Vec<_> = proposals.iter().map(|proposal| proposal.title()).collect();
    let mut draft = Draft::new(&ledger, titles.join("; "))?;
    let agents = chosen_agents(host, harness);
    if agents.is_empty() {
        draft.unchanged("Neither Claude Code nor Codex is installed.");
    }
    for agent in agents {
        for proposal in proposals {
            draft.attempt(agent.harness().title(), |draft| proposal.propose(draft, agent))?;
        }
    }
    draft.store()
}

fn owned_in(owned: &[Item], files: &[FileChange]) -> Vec<Item> {
    let inside = |item: &&Item| files.iter().any(|file| file.target == disk::target(&item.path));
    owned.iter().filter(inside).cloned().collect()
}
