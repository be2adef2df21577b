//! Shell command lines.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::host::Host;

/// What the shell exits with when it cannot find a program. `cmd` may also exit with a plain 1.
pub const NOT_FOUND: i32 = if cfg!(windows) { 9009 } else { 127 };

/// A command line in the platform's shell.
pub fn shell(host: &Host, line: &str, dir: &Path) -> Command {
    #[cfg(windows)]
    let mut command = {
        let mut command = host.command("cmd");
        std::os::windows::process::CommandExt::raw_arg(&mut command, format!("/S /C \"{line}\""));
        command
    };
    #[cfg(not(windows))]
    let mut command = {
        let mut command = host.command("/bin/sh");
        command.args(["-c", line]);
        command
    };
    command.current_dir(dir).stdin(Stdio::null());
    command
}

/// A path as one word of a POSIX shell's command. Bytes that are no text are spelled for `printf`.
pub fn shell_word(path: &Path) -> String {
    let quoted = |text: &str| {
        let text = if cfg!(windows) { text.replace('\\', "/") } else { text.to_owned() };
        shlex::try_quote(&text).expect("paths hold no NUL").into_owned()
    };
    let part = |chunk: std::str::Utf8Chunk<'_>| {
        let bytes = chunk.invalid().iter().map(|byte| format!("\"$(printf '\\{byte:o}')\""));
        quoted(chunk.valid()) + &bytes.collect::<String>()
    };
    match path.to_str() {
        Some(text) => quoted(text),
        None => path.as_os_str().as_encoded_bytes().utf8_chunks().map(part).collect(),
    }
}
