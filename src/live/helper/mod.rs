//! The small processes that a campaign starts from our own binary, as `live-helper -- ROLE`.

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::Command;

use super::recorder::{Recorder, Upstream};
use super::{processes, stage};
use crate::error::{Error, Result};
use crate::host::Host;

mod client;
pub mod taps;

const PROGRAM: &str = "token-harness";

/// Our own binary. A test or a benchmark that links the library finds it on `PATH`.
pub(super) fn program(host: &Host) -> PathBuf {
    let running = std::env::current_exe().ok();
    let ours = running.clone().filter(|path| path.file_stem() == Some(PROGRAM.as_ref()));
    ours.or_else(|| host.which(PROGRAM)).or(running).unwrap_or_else(|| PROGRAM.into())
}

pub(super) fn words(host: &Host, arguments: &[&str]) -> Vec<String> {
    let program = program(host).to_string_lossy().into_owned();
    [&[program.as_str(), "live-helper", "--"], arguments]
        .concat()
        .into_iter()
        .map(From::from)
        .collect()
}

pub(super) fn command(host: &Host, arguments: &[&str]) -> Command {
    let mut command = stage::command(host, &words(host, arguments));
    command.current_dir(std::env::temp_dir());
    command
}

/// Plays a role, and gives the status to exit with.
pub fn play(host: &Host, arguments: &[String]) -> Result<i32> {
    let status = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["hook", file] => taps::hook(host, file.as_ref()),
        ["mcp", file] => taps::server(host, file.as_ref()),
        ["client", ref flags @ ..] => client::run(host, flags),
        ["trim"] => client::trim().map(|()| 0),
        // Standard input closes when the runner ends, however it ends.
        ["watch", mark] if mark.len() == 32 => {
            let _ = io::stdin().read_to_end(&mut Vec::new());
            processes::sweep(mark);
            Ok(0)
        }
        ["record", port, upstream, dir] if let Ok(port) = port.parse() => {
            let _recorder =
                Recorder::start_at(host, &Upstream::parse(upstream, "")?, dir.as_ref(), port)?;
            loop {
                std::thread::park();
            }
        }
        _ => Err(Error::usage("usage", "This command is for `benchmark-live` to call.")),
    }?;
    io::stdout().flush()?;
    Ok(status)
}
