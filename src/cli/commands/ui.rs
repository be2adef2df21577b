//! `ui`.

use std::io::Write;

use schemars::JsonSchema;
use serde::Serialize;

use crate::cli::screen::Screen;
use crate::cli::{Command, Output, Render};
use crate::dashboard::{self, Dashboard};
use crate::error::{Error, Result};
use crate::host::Host;
use crate::web::{Options, Server};

/// Open the app in your browser (the default)
#[derive(clap::Args)]
pub struct Args {
    /// Print the address, and launch no browser
    #[arg(long)]
    no_open: bool,
    /// Show everything, and allow no change
    #[arg(long)]
    read_only: bool,
    /// The port on 127.0.0.1 [default: any free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
}

/// With `--json`, the dashboard. Otherwise nothing: the server has stopped.
#[derive(Serialize, JsonSchema)]
#[serde(transparent)]
pub struct Shown(Option<Dashboard>);

impl Command for Args {
    type Report = Shown;
    const EXAMPLE: &'static str = "ui --no-open --port 7411";
    const READ_ONLY: bool = true;

    fn run(self, host: &Host, output: Output) -> Result<Shown> {
        if output.json && self.port.is_some() {
            let error = Error::usage("usage", "--json starts no server, so it takes no --port.");
            return Err(error.hint("Give one of them."));
        }
        if output.json {
            dashboard::probe(host)?;
            return Ok(Shown(Some(dashboard::report(host, Some(&dashboard::advise(host)?))?)));
        }
        let port = self.port.unwrap_or_default();
        let options = Options { port, read_only: self.read_only, ..Options::default() };
        let server = Server::bind(host, options)?;
        writeln!(std::io::stdout(), "{}", server.url())?;
        let opened = !self.no_open && open::that_detached(server.url()).is_ok();
        let lead = if opened { "If no browser opens, use" } else { "In a browser, open" };
        writeln!(std::io::stderr(), "{lead} this address. Ctrl+C stops the app.")?;
        server.run_until_interrupted().map(|()| Shown(None))
    }
}

impl Render for Shown {
    fn render(&self, _: &mut Screen) {}
}
