//! Shell command lines.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::host::Host;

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

/// A path as one word of a POSIX shell's command.
pub fn shell_word(path: &Path) -> String {
    let text = path.to_string_lossy();
    let text = if cfg!(windows) { text.replace('\\', "/") } else { text.into_owned() };
    shlex::try_quote(&text).expect("paths hold no NUL").into_owned()
}
