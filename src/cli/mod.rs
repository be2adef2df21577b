//! The command line. A command parses its flags, calls one library function and renders the
//! report; it decides nothing itself.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::ArgMatches;
use clap::error::ErrorKind;
use schemars::JsonSchema;
use serde::Serialize;

use self::parser::Line;
use self::registry::{Entry, Finished};
use self::screen::Screen;
use crate::envelope::Envelope;
use crate::error::{CLOSED_PIPE, Error, Exit, Result};
use crate::host::Host;

pub mod args;
pub mod commands;
mod help;
mod mistakes;
pub mod parser;
pub mod registry;
pub mod schemas;
pub mod screen;
pub mod spreadsheet;

const PROGRAM: &str = "token-harness";

/// One command: its flags are the type's fields, and its doc comment is its help.
pub trait Command: clap::Args + clap::FromArgMatches {
    type Report: Render + Serialize + JsonSchema + 'static;

    /// A command line for `--help`, without the program's name.
    const EXAMPLE: &'static str;
    /// Whether it changes nothing but our own state, and so takes `--demo`.
    const READ_ONLY: bool = false;
    const PROJECT: Project = Project::Directory;
    /// Whether an agent runs it. Such a command exits 0 on any error, since other statuses block
    /// the agent.
    const HOOK: bool = false;

    fn run(self, host: &Host, output: Output) -> Result<Self::Report>;
}

/// What `--project` means to a command.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Project {
    /// The directory to work in.
    Directory,
    /// A project in the ledger, which outlives its directory; with the flag's help.
    Recorded(&'static str),
    /// Nothing, so it is a usage error.
    Refused,
}

impl Project {
    /// For a command that covers all projects unless it is given one.
    pub const FILTER: Self = Self::Recorded("Only this project [default: all]");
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
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    let flags = || arguments.iter().take_while(|argument| *argument != "--");
    let has = |name: &str| flags().any(|argument| argument == name);
    let output = Output { json: has("--json"), verbose: has("--verbose") || has("-v") };
    let line = Line::new(&arguments);
    let mut host = Host::from_process();
    // Holds the sample home until the report is printed.
    let mut sample = None;

    let result = match line.parse() {
        Err(error) if is_help(&error, output) => {
            let _ = error.print();
            return ExitCode::from(if error.use_stderr() { Exit::Usage } else { Exit::Ok }.code());
        }
        Err(error) => Err(mistakes::explain(&error, &line)),
        Ok((entry, matches)) => host.as_mut().map_err(|error| error.clone()).and_then(|host| {
            if entry.read_only && matches.get_flag("demo") {
                sample = Some(crate::sample::enter(host)?);
            }
            host.project = project(host, entry, &matches)?;
            crate::work::text::Language::follow(host);
            (entry.run)(&matches, host, output)
        }),
    };
    let exit = finish(line.entry(), host.ok(), output, result);
    drop(sample);
    ExitCode::from(if line.entry().is_some_and(|entry| entry.hook) { 0 } else { exit.code() })
}

/// A bare family shows its commands, unless a script waits for an envelope.
fn is_help(error: &clap::Error, output: Output) -> bool {
    match error.kind() {
        ErrorKind::DisplayHelp | ErrorKind::DisplayVersion => true,
        ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => !output.json,
        _ => false,
    }
}

fn project(host: &Host, entry: &Entry, matches: &ArgMatches) -> Result<Option<PathBuf>> {
    let Ok(Some(dir)) = matches.try_get_one::<PathBuf>("project") else { return Ok(None) };
    let dir = crate::sys::repo::normalize(&host.cwd.join(dir));
    if dir.is_file() || entry.project == Project::Directory && !dir.is_dir() {
        let error = Error::usage("bad-project", "--project names no directory.");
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
            // Output for a program has no room for the label, so it stands beside it.
            if host.demo && screen.is_raw() {
                let _ = writeln!(std::io::stderr(), "{}", screen::SAMPLE_LABEL);
            }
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
