//! The sample's tools, and the apply that wired RTK into Claude Code.

use chrono::TimeDelta;
use projections::ids::{Harness, Provider};
use projections::stack::{KNOWN, KnownTool};

use crate::error::Result;
use crate::host::Host;
use crate::ledger::Ledger;
use crate::setup::version::Found;
use crate::setup::{Draft, Owner, Scope};
use crate::{agents, optimizers};

/// Stands in for a probe: the agents and optimizers are at their newest reviewed versions.
pub fn found(tool: &KnownTool) -> Found {
    let version = KNOWN.range(&tool.program).map(|[_, newest]| newest.clone());
    let path = version.as_ref().map(|_| format!("/usr/local/bin/{}", tool.program).into());
    Found { path, version, failure: None }
}

pub fn fill(host: &Host) -> Result<()> {
    let host = host.at(host.now() - TimeDelta::days(60));
    let ledger = Ledger::open(&host)?;
    let (agent, optimizer) = (agents::agent(Harness::Claude), optimizers::optimizer(Provider::Rtk));
    let mut draft = Draft::new(&ledger, "Wire RTK")?;
    let owner = Owner::wiring(optimizer.provider(), agent.harness());
    draft.add_hook(&owner, agent, Scope::User, &optimizer.hook(&host, agent))?;
    draft.apply(true).map(drop)
}
