//! `context` and `mcp`.

use std::time::Duration;

use projections::context::{InstructionFile, Instructions, Setting};
use projections::ids::Harness;
use projections::mcp::{Inventory, Server, Status};

use crate::cli::args::one_of;
use crate::cli::screen::{Column, Screen, Tone};
use crate::cli::{Command, Output, Render};
use crate::context::mcp::{self, McpReport};
use crate::context::{self, Carried, ContextReport, Coverage, origin};
use crate::error::Result;
use crate::host::Host;
use crate::wording::format::{count, duration, number};

/// Show what each agent loads into a session here: settings, instructions, skills, MCP
#[derive(clap::Args)]
pub struct Show {
    /// Only this agent
    #[arg(long, value_parser = one_of::<Harness>(), ignore_case = true)]
    harness: Option<Harness>,
}

impl Command for Show {
    type Report = ContextReport;
    const EXAMPLE: &'static str = "context --harness claude";
    const READ_ONLY: bool = true;

    fn run(self, host: &Host, _: Output) -> Result<ContextReport> {
        context::report(host, self.harness)
    }
}

impl Render for ContextReport {
    fn render(&self, screen: &mut Screen) {
        for it in &self.harnesses {
            let name = it.harness.title();
            let Some(carried) = &it.carried else {
                screen.heading(format!("{name}: not installed"));
                continue;
            };
            screen.heading(format!("{name}: {} context pressure", it.pressure));
            carried.load.causes().iter().for_each(|cause| screen.bullet(cause));
            if it.state == Coverage::Partial {
                screen.toned(Tone::Warn, "  A file could not be used (see the warning below).");
            }
            summary(screen, carried);
            instructions(screen, &carried.instructions);
        }
        let mut carried = self.harnesses.iter().filter_map(|it| it.carried.as_ref());
        let has_broken = carried.any(|it| it.mcp.broken().next().is_some());
        screen.next(match self.harnesses.iter().all(|it| it.carried.is_none()) {
            true => "context --demo",
            false if has_broken => "mcp",
            false => "optimize",
        });
    }
}

/// A value and what sets it.
pub fn setting(host: &Host, setting: &Setting) -> String {
    let value = setting.value.as_deref().unwrap_or("chosen when a session starts");
    format!("{value} ({})", origin(host, setting))
}

fn summary(screen: &mut Screen, carried: &Carried) {
    let host = screen.host.clone();
    let settings = [("Model", &carried.model), ("Effort", &carried.effort)];
    let settings = settings.into_iter().chain(carried.verbosity.iter().map(|it| ("Verbosity", it)));
    let mut fields: Vec<_> = settings.map(|(name, it)| (name, setting(&host, it))).collect();
    let names: Vec<_> = carried.skills.iter().map(|skill| skill.name.as_str()).collect();
    let listed = screen.verbose || names.len() <= 8;
    fields.push(match names.len() {
        0 => ("Skills", "none of your own".to_owned()),
        _ if listed => ("Skills", names.join(", ")),
        many => ("Skills", format!("{many} (--verbose names them)")),
    });
    fields.push(("MCP", totals(&carried.mcp)));
    let Instructions { files, budget_bytes, .. } = &carried.instructions;
    let share = carried.load.budget_percent.zip(*budget_bytes).filter(|(used, _)| *used > 0);
    let share = share.map(|(used, of)| format!("; {used}% of the {}-byte budget", number(of)));
    let bytes = count(carried.instructions.loaded_bytes(), "byte");
    let loaded = format!("{bytes} in {}{}", count(files.len(), "file"), share.unwrap_or_default());
    fields.push(("Instructions", loaded));
    fields.extend(carried.workflow.as_ref().map(|it| {
        let (always, brief) = (number(it.always_on_bytes as u64), number(it.brief_bytes as u64));
        ("Workflow", format!("{always} bytes always, and a brief of {brief} at each start"))
    }));
    screen.fields(fields);
}

fn instructions(screen: &mut Screen, instructions: &Instructions) {
    let host = screen.host.clone();
    let row = |file: &InstructionFile| {
        let remark = match &file.imported_by {
            _ if file.truncated => format!(" (cut from {})", count(file.bytes, "byte")),
            Some(_) => " (imported)".to_owned(),
            None => String::new(),
        };
        vec![format!("    {}", number(file.loaded_bytes)), host.tilde(&file.path) + &remark]
    };
    if !instructions.files.is_empty() {
        screen.table(&[Column::Figure(""), Column::Text("")], instructions.files.iter().map(row));
    }
    for file in &instructions.ignored {
        screen.note(format!("    Not loaded: {} ({})", host.tilde(&file.path), file.reason));
    }
}

fn totals(mcp: &Inventory) -> String {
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
