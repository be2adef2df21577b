//! GitNexus keeps no log of its use, so the witnesses are the agent's MCP inventory and its log.

use projections::ids::{Harness, Timestamp};
use projections::mcp::Usability;
use projections::paired::{Candidate, Sign, Witness};
use projections::period::Period;
use projections::usage::Filter;

use super::witness::{Experimental, Question};
use crate::books::Books;
use crate::context::mcp;
use crate::error::Result;
use crate::host::Host;
use crate::insights;

pub struct GitNexus;

impl Experimental for GitNexus {
    fn candidate(&self) -> Candidate {
        Candidate::Gitnexus
    }

    fn witness(&self, Question { ledger, agent, start }: Question<'_>) -> Result<Witness> {
        let (host, harness) = (ledger.host(), agent.harness());
        let report = mcp::report(host, Some(harness), None)?;
        let mut servers = report.harnesses.iter().flat_map(|it| &it.inventory.servers);
        let sign = match servers.find(|it| is_it(&it.name)).map(|server| server.usability) {
            Some(Usability::Usable) => Sign::Available,
            Some(Usability::Unknown) => Sign::Unknown,
            None | Some(Usability::Attention | Usability::Disabled) => Sign::Unavailable,
        };
        let called = start.map(|start| was_called(host, harness, start.at)).transpose()?.flatten();
        Ok(Witness { called, ..sign.into() })
    }
}

fn is_it(name: &str) -> bool {
    name.eq_ignore_ascii_case(Candidate::Gitnexus.program())
}

/// As a server or as a command. `None` if the agent logged no request.
fn was_called(host: &Host, harness: Harness, since: Timestamp) -> Result<Option<bool>> {
    let books = Books::open(host)?;
    books.import_tools(&crate::import::progress())?;
    let period = Period { since: Some(since), until: None };
    let seen =
        insights::report(&books, &Filter { harness: Some(harness), ..Filter::during(period) })?;
    let mut called = seen.mcp_servers.iter().chain(&seen.programs);
    Ok((seen.totals.requests > 0).then(|| called.any(|row| is_it(&row.name))))
}
