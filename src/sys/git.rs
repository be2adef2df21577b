//! Running git.

use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::process::{self, Tree};
use crate::host::Host;

const QUICK: Duration = Duration::from_secs(5);
/// Hashing a large tree for the first time is slow.
const PATIENT: Duration = Duration::from_secs(600);

pub fn command(host: &Host, dir: &Path) -> Command {
    let mut command = host.command("git");
    // A git hook that runs us has these set for its own commit.
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        command.env_remove(name);
    }
    command.current_dir(dir).env("GIT_OPTIONAL_LOCKS", "0").env("GIT_NO_LAZY_FETCH", "1");
    command.args(["-c", "core.fsmonitor=false", "-c", "core.splitIndex=false"]);
    command
}

/// A short answer, or `None` if git has none.
pub fn ask(host: &Host, dir: &Path, arguments: &[&str]) -> Option<String> {
    let mut command = command(host, dir);
    command.args(arguments);
    let ran = process::run(command, b"", QUICK).ok().filter(process::Ran::succeeded)?;
    Some(ran.stdout.trim().to_owned()).filter(|answer| !answer.is_empty())
}

/// The exact bytes that git prints, however many. They pass through files, since lists of paths can
/// be long and need not be UTF-8.
pub fn output(mut command: Command, input: &[u8]) -> io::Result<Vec<u8>> {
    let (mut stdin, stdout, stderr) =
        (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(input)?;
    stdin.rewind()?;
    command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let succeeded = Tree::spawn(command)?.wait(PATIENT)?.is_some_and(|status| status.success());
    let (mut file, mut bytes) = (if succeeded { stdout } else { stderr }, Vec::new());
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    if succeeded {
        Ok(bytes)
    } else {
        Err(io::Error::other(String::from_utf8_lossy(&bytes).trim()))
    }
}

/// The entries of a list that `-z` printed.
pub fn entries(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    list.split(|byte| *byte == 0).filter(|entry| !entry.is_empty())
}
