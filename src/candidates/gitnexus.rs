//! GitNexus keeps no log of its use, so the agent's MCP inventory can only show that it was there.

use projections::mcp::Usability;
use projections::paired::{Candidate, Sign, Witness};

use super::witness::{Experimental, Question};
use crate::context::mcp;
use crate::error::Result;

pub struct GitNexus;

impl Experimental for GitNexus {
    fn candidate(&self) -> Candidate {
        Candidate::Gitnexus
    }

    fn witness(&self, Question { ledger, agent, .. }: Question<'_>) -> Result<Witness> {
        let report = mcp::report(ledger.host(), Some(agent.harness()), None)?;
        let mut servers = report.harnesses.iter().flat_map(|it| &it.inventory.servers);
        let server = servers.find(|it| it.name.eq_ignore_ascii_case(self.candidate().program()));
        Ok(Witness::from(match server.map(|server| server.usability) {
            Some(Usability::Usable) => Sign::Available,
            Some(Usability::Unknown) => Sign::Unknown,
            None | Some(Usability::Attention | Usability::Disabled) => Sign::Unavailable,
        }))
    }
}
