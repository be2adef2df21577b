//! The sample's apply that wired RTK into Claude Code.

use chrono::TimeDelta;
use projections::ids::{Harness, Provider};

use crate::error::Result;
use crate::host::Host;
use crate::ledger::Ledger;
use crate::setup::{Draft, Owner, Scope};
use crate::{agents, optimizers};

pub fn fill(host: &Host) -> Result<()> {
    let host = host.at(host.now() - TimeDelta::days(60));
    let ledger = Ledger::open(&host)?;
    let (agent, optimizer) = (agents::agent(Harness::Claude), optimizers::optimizer(Provider::Rtk));
    let mut draft = Draft::new(&ledger, "Wire RTK")?;
    let owner = Owner::wiring(optimizer.provider(), agent.harness());
    draft.add_hook(&owner, agent, Scope::User, &optimizer.hook(&host, agent))?;
    draft.apply(true).map(drop)
}
