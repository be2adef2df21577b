//! `e2e install`, `new`, `run` and `mcp`.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::offer::Offered;
use crate::cli::screen::{Screen, Tone};
use crate::cli::{Command, Output, Render};
use crate::error::{Exit, Result};
use crate::host::Host;
use crate::setup::Preview;
use crate::work::Workspace;
use crate::work::checks::Checked;
use crate::work::e2e::{self, Skeleton};
use crate::work::text::t;
use crate::work::words::quoted;

/// Plan Playwright as a dependency of this project
#[derive(clap::Args)]
pub struct Install {}

impl Command for Install {
    type Report = Offered<Preview>;
    const EXAMPLE: &'static str = "e2e install";

    fn run(self, host: &Host, output: Output) -> Result<Self::Report> {
        Offered::new(host, output, e2e::install(&Workspace::open(host)?)?)
    }
}

/// Write a browser test from a task's done-when list, and require it
#[derive(clap::Args)]
pub struct New {
    /// The task [default: the active one]
    id: Option<String>,
}

impl Command for New {
    type Report = Skeleton;
    const EXAMPLE: &'static str = "e2e new T-4k7m2";

    fn run(self, host: &Host, _: Output) -> Result<Skeleton> {
        e2e::new(&Workspace::open(host)?, self.id.as_deref())
    }
}

impl Render for Skeleton {
    fn render(&self, screen: &mut Screen) {
        screen.line(if self.written {
            t!("e2e-written", file = self.file)
        } else {
            t!("e2e-kept", file = self.file)
        });
        screen.line(t!("e2e-check", id = self.row.id));
        screen.verbatim(Tone::Quiet, format!("  $ {}", self.command));
        screen.next(format!("e2e run {}", quoted(&self.row.id)));
    }
}

/// Run a task's browser test and record the evidence
#[derive(clap::Args)]
pub struct Run {
    /// The task [default: the active one]
    id: Option<String>,
    /// Show the browser's window
    #[arg(long)]
    headed: bool,
    /// Approve a command that came by clone, pull or import
    #[arg(long)]
    yes: bool,
}

impl Command for Run {
    type Report = Checked;
    const EXAMPLE: &'static str = "e2e run --headed";

    fn run(self, host: &Host, _: Output) -> Result<Checked> {
        e2e::run(host, self.id.as_deref(), self.headed, self.yes)
    }
}

/// Run Playwright's MCP server on standard input and output
#[derive(clap::Args)]
pub struct Mcp {
    /// Only print its entry for claude_desktop_config.json
    #[arg(long)]
    print: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Served {
    Entry { command: &'static str, args: Vec<String> },
    Ended { succeeded: bool },
}

impl Command for Mcp {
    type Report = Served;
    const EXAMPLE: &'static str = "e2e mcp --print";

    fn run(self, host: &Host, _: Output) -> Result<Served> {
        if self.print {
            return Ok(Served::Entry { command: "npx", args: e2e::server_arguments(host) });
        }
        // It stays in our process group, and ends when the agent closes its input.
        Ok(Served::Ended { succeeded: e2e::server(host)?.status()?.success() })
    }
}

impl Render for Served {
    fn render(&self, screen: &mut Screen) {
        if let Self::Entry { .. } = self {
            screen.raw(format!("{:#}\n", json!({ "mcpServers": { "playwright": self } })));
        }
    }

    fn exit(&self) -> Exit {
        if matches!(self, Self::Ended { succeeded: false }) { Exit::Failed } else { Exit::Ok }
    }
}
