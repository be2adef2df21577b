//! The record of which agents each optimizer is wired into. It lets `savings` and `verify`
//! attribute a record that names no agent.

use std::collections::BTreeSet;

use projections::ids::{Harness, Provider, Timestamp};
use projections::savings::WiringObserved;

use super::OPTIMIZERS;
use crate::agents::AGENTS;
use crate::error::Result;
use crate::ledger::Ledger;

/// Reads the agents' settings, and appends what has changed since the last look. A hook counts
/// even while it awaits trust, which can be given at any moment.
pub fn observe(ledger: &Ledger) -> Result<()> {
    let hooks = AGENTS.map(|agent| (agent.harness(), agent.hooks(ledger.host()).hooks));
    for optimizer in OPTIMIZERS {
        let provider = optimizer.provider();
        let wired =
            hooks.iter().filter(|(_, hooks)| hooks.iter().any(|it| optimizer.recognizes(it)));
        let harnesses: BTreeSet<_> = wired.map(|(harness, _)| *harness).collect();
        let known = ledger.latest::<WiringObserved>(Some(provider.into()))?;
        if known.map(|known| known.body.harnesses).unwrap_or_default() != harnesses {
            ledger.append(&WiringObserved { provider, harnesses })?;
        }
    }
    Ok(())
}

pub fn alone_since(
    ledger: &Ledger,
    provider: Provider,
    harness: Harness,
) -> Result<Option<Timestamp>> {
    let latest = ledger.latest::<WiringObserved>(Some(provider.into()))?;
    Ok(latest.filter(|it| it.body.harnesses == [harness].into()).map(|it| it.at))
}
