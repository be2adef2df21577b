//! `mcp`.

use std::time::Duration;

use projections::ids::Harness;
use projections::mcp::{Inventory, Server, Status};

use crate::cli::args::one_of;
use crate::cli::screen::{Column, Screen};
use crate::cli::{Command, Output, Render};
use crate::context::mcp::{self, McpReport};
use crate::error::Result;
use crate::host::Host;
use crate::wording::format::{count, duration, number};

pub(super) fn totals(mcp: &Inventory) -> String {
    let mut parts = match mcp.enabled().count() {
        0 => return "no servers in use".to_owned(),
        servers => vec![count(servers, "server")],
    };
    let bound = if mcp.tools_are_lower_bound { "at least " } else { "" };
    parts.push(
        mcp.tools.map_or("tools not counted".into(), |it| format!("{bound}{}", count(it, "tool"))),
    );
    parts.extend(Some(mcp.broken().count()).filter(|it| *it > 0).map(|it| format!("{it} failing")));
    parts.join(", ")
}

/// Show whether each MCP server works, and how many tools it exposes
#[derive(clap::Args)]
pub struct Mcp {
    /// Only this agent
    #[arg(long, value_parser = one_of::<Harness>(), ignore_case = true)]
    harness: Option<Harness>,
    /// Start the local servers that the agent would start, and ask them for their tools
    #[arg(long)]
    probe: bool,
    /// How long each server has to answer
    #[arg(long, value_name = "SECONDS", default_value_t = 10, requires = "probe")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=600))]
    timeout: u64,
}

impl Command for Mcp {
    type Report = McpReport;
    const EXAMPLE: &'static str = "mcp --probe";
    const READ_ONLY: bool = true;

    fn run(self, host: &Host, _: Output) -> Result<McpReport> {
        mcp::report(host, self.harness, self.probe.then_some(Duration::from_secs(self.timeout)))
    }
}

impl Render for McpReport {
    fn render(&self, screen: &mut Screen) {
        use Column::{Figure, Fixed, Text};
        let now = screen.host.now();
        let row = |server: &Server| {
            let seen = server.seen_by.zip(server.seen_at);
            let seen = seen.map(|(by, at)| format!(" ({by}, {} ago)", duration(now - at)));
            let lazy = if server.lazy { ", lazy" } else { "" };
            vec![
                format!("  {}", server.name),
                server.layer.to_string(),
                server.usability.to_string(),
                server.tools.map_or("?".to_owned(), number),
                format!("{}{lazy}", server.exposure),
                format!("{}{}", server.status, seen.unwrap_or_default()),
            ]
        };
        if self.harnesses.is_empty() {
            screen.line("Neither Claude Code nor Codex is installed.");
        }
        for it in &self.harnesses {
            screen.heading(format!("{}: {}", it.harness.title(), totals(&it.inventory)));
            let columns = [
                Text("  Server"),
                Fixed("From"),
                Fixed("State"),
                Figure("Tools"),
                Fixed("Exposure"),
                Text("Evidence"),
            ];
            if !it.inventory.servers.is_empty() {
                screen.table(&columns, it.inventory.servers.iter().map(row));
            }
        }
        let mut servers = self.harnesses.iter().flat_map(|it| it.inventory.enabled());
        screen.blank();
        if servers.clone().any(|server| server.lazy) {
            screen.note("Lazy tools load on demand, so they cost little until used.");
        }
        if servers.clone().any(|server| server.remote == Some(true) && self.probed) {
            screen.note("Remote servers are not probed: the agent holds their sign-in.");
        }
        let unprobed = servers.any(|server| {
            server.remote == Some(false)
                && server.tools.is_none()
                && server.status != Status::Unapproved
        });
        screen.next(if unprobed && !self.probed { "mcp --probe" } else { "context" });
    }
}
