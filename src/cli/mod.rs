//! The command line. A command parses its flags, calls one library function and renders the
//! report; it decides nothing itself.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::error::ErrorKind;
use schemars::JsonSchema;
use serde::Serialize;

use self::registry::{Entry, Finished};
use self::screen::Screen;
use crate::envelope::Envelope;
use crate::error::{CLOSED_PIPE, Error, Exit, Result};
use crate::host::Host;

pub mod args;
pub mod commands;
mod parser;
pub mod registry;
pub mod schemas;
pub mod screen;
pub mod spreadsheet;

/// One command: its flags are the type's fields, and its doc comment is its help.
pub trait Command: clap::Args + clap::FromArgMatches {
    type Report: Render + Serialize + JsonSchema + 'static;

    /// A command line for `--help`, without the program's name.
    const EXAMPLE: &'static str;
    /// Whether it changes nothing but our own state, and so takes `--demo`.
    const READ_ONLY: bool = false;
    /// Whether an agent runs it. Such a command exits 0 on any error, since other statuses block
    /// the agent.
    const HOOK: bool = false;

    fn run(self, host: &Host, output: Output) -> Result<Self::Report>;
}

/// A report as text. `--json` prints the same value.
pub trait Render {
    fn render(&self, screen: &mut Screen);

    fn exit(&self) -> Exit {
        Exit::Ok
    }
}

/// How the user asked to see the result.
#[derive(Debug, Clone, Copy, Default)]
pub struct Output {
    pub json: bool,
    pub verbose: bool,
}

pub fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().collect();
    let flags = || arguments.iter().take_while(|argument| *argument != "--");
    let has = |name: &str| flags().any(|argument| argument == name);
    let output = Output { json: has("--json"), verbose: has("--verbose") || has("-v") };
    let mut entry = parser::named_in(&arguments);
    let mut host = Host::from_process();
    // Holds the sample home until the report is printed.
    let mut sample = None;

    let result = match parser::parse(&arguments) {
        Err(error)
            if matches!(error.kind(), ErrorKind::DisplayHelp | ErrorKind::DisplayVersion) =>
        {
            let _ = error.print();
            return ExitCode::SUCCESS;
        }
        Err(error) => Err(parser::usage_error(&error, entry)),
        Ok((parsed, matches)) => {
            entry = Some(parsed);
            host.as_mut().map_err(|error| error.clone()).and_then(|host| {
                if parsed.read_only && matches.get_flag("demo") {
                    sample = Some(crate::sample::enter(host)?);
                }
                host.project = project(host, matches.get_one("project"))?;
                crate::work::text::Language::follow(host);
                (parsed.run)(&matches, host, output)
            })
        }
    };
    let exit = finish(entry, host.ok(), output, result);
    drop(sample);
    ExitCode::from(if entry.is_some_and(|entry| entry.hook) { 0 } else { exit.code() })
}

/// A project that was deleted still has a history, so the directory need not exist.
fn project(host: &Host, dir: Option<&PathBuf>) -> Result<Option<PathBuf>> {
    let Some(dir) = dir else { return Ok(None) };
    let dir = crate::sys::repo::normalize(&host.cwd.join(dir));
    if dir.is_file() {
        let error = Error::usage("bad-project", "--project names a file.");
        return Err(error.path(dir).hint("Give the project's directory."));
    }
    Ok(Some(dir))
}

fn finish(
    entry: Option<&Entry>,
    host: Option<Host>,
    output: Output,
    result: Result<Box<dyn Finished>>,
) -> Exit {
    let mut diagnostics = host.as_ref().map(Host::take_diagnostics).unwrap_or_default();
    let (exit, report) = match result {
        Ok(report) => (report.exit(), Some(report)),
        Err(error) if error.code() == CLOSED_PIPE => return Exit::Ok,
        Err(error) => {
            diagnostics.push(*error.diagnostic);
            (error.exit, None)
        }
    };
    let written = if output.json {
        let data = report.map(|report| report.to_json());
        Envelope::new(entry.map_or("", |entry| entry.name), exit, data, diagnostics).print()
    } else {
        let mut written = Ok(());
        if let (Some(report), Some(host)) = (report, &host) {
            let mut screen = Screen::new(host, output.verbose);
            report.render(&mut screen);
            written = screen.print();
        }
        let _ = screen::print_diagnostics(&diagnostics, output.verbose);
        written
    };
    match written {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            let _ = writeln!(std::io::stderr(), "error: Cannot write the report: {error}");
            Exit::Failed
        }
        _ => exit,
    }
}
