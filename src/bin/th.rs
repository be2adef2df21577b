//! `th`, the short name: runs the `token-harness` that is installed beside it.

use std::process::{Command, ExitCode};

fn run() -> std::io::Result<ExitCode> {
    let program = format!("token-harness{}", std::env::consts::EXE_SUFFIX);
    let own = std::env::current_exe()?;
    // Windows would answer with a `\\?\` path, which would end up in the hooks that we write.
    let own = if cfg!(windows) { own } else { own.canonicalize()? };
    let mut command = Command::new(own.with_file_name(program));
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
