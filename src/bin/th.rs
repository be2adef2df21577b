//! `th`, the short name: runs the `token-harness` that is installed beside it.

use std::process::{Command, ExitCode};

fn run() -> std::io::Result<ExitCode> {
    let program = format!("token-harness{}", std::env::consts::EXE_SUFFIX);
    let mut command =
        Command::new(std::env::current_exe()?.canonicalize()?.with_file_name(program));
    command.args(std::env::args_os().skip(1));
    #[cfg(unix)]
    return Err(std::os::unix::process::CommandExt::exec(&mut command));
    #[cfg(not(unix))]
    Ok(ExitCode::from(command.status()?.code().map_or(1, |code| code as u8)))
}

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        eprintln!("error: Cannot run token-harness from the folder of `th`: {error}");
        ExitCode::FAILURE
    })
}
