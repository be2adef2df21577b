//! Asking git about a checkout. Nothing here writes to `.git`.

use std::io::{Read, Seek, Write};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::text::refuse;
use crate::error::Result;
use crate::host::Host;
use crate::sys::process::{self, Tree};
use crate::sys::repo::Checkout;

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
pub fn output(mut command: Command, input: &[u8]) -> Result<Vec<u8>> {
    let (mut stdin, stdout, stderr) =
        (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(input)?;
    stdin.rewind()?;
    command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let failed = |cause: &str| refuse!(Failed, "git-failed", cause = cause.trim());
    let mut tree = Tree::spawn(command).map_err(|error| failed(&error.to_string()))?;
    let succeeded = tree.wait(PATIENT)?.is_some_and(|status| status.success());
    let (mut file, mut bytes) = (if succeeded { stdout } else { stderr }, Vec::new());
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    if succeeded { Ok(bytes) } else { Err(failed(&String::from_utf8_lossy(&bytes))) }
}

/// The entries of a list that `-z` printed.
pub fn entries(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    list.split(|byte| *byte == 0).filter(|entry| !entry.is_empty())
}

/// The branch that is checked out; `None` for a detached head.
pub fn branch(host: &Host, checkout: &Checkout) -> Option<String> {
    let head = std::fs::read_to_string(checkout.git_dir.join("HEAD")).ok()?;
    match head.trim().strip_prefix("ref: refs/heads/")? {
        // A repository in the reftable format keeps the real head elsewhere.
        ".invalid" => ask(host, &checkout.root, &["branch", "--show-current"]),
        branch => Some(branch.to_owned()),
    }
}

/// The paths under `dir` that differ from a commit (`HEAD` if none), with untracked ones.
pub fn changed_since(host: &Host, dir: &Path, commit: Option<&str>) -> Result<Vec<String>> {
    let list = |arguments: &[&str]| {
        let mut command = command(host, dir);
        command.args(arguments);
        output(command, b"")
    };
    // `status` neither refreshes the index, as `diff` does, nor needs a first commit.
    let status =
        list(&["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "."])?;
    let committed =
        commit.map(|commit| list(&["diff-tree", "-r", "--name-only", "-z", commit, "HEAD", "--"]));
    let committed = committed.and_then(Result::ok).unwrap_or_default();
    let paths =
        entries(&status).filter_map(|entry| entry.get("XY ".len()..)).chain(entries(&committed));
    let prefix = prefix_of(dir);
    let paths = paths
        .filter_map(|path| Some(String::from_utf8_lossy(path).strip_prefix(&prefix)?.to_owned()));
    let paths: std::collections::BTreeSet<_> = paths.filter(|path| !super::is_ours(path)).collect();
    Ok(paths.into_iter().collect())
}

/// What git's paths for the files in `dir` begin with: empty at the top of a checkout.
pub fn prefix_of(dir: &Path) -> String {
    let inside = Checkout::around(dir).and_then(|checkout| super::relative(&checkout.root, dir));
    inside.filter(|path| !path.is_empty()).map(|path| path + "/").unwrap_or_default()
}
