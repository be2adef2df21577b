//! Asking git about a checkout. Nothing here writes to `.git`.

use std::path::Path;
use std::process::Command;

use super::text::refuse;
use crate::error::Result;
use crate::host::Host;
use crate::sys::files::is_masked;
pub use crate::sys::git::{ask, command, entries};
use crate::sys::repo::Checkout;

pub fn output(command: Command, input: &[u8]) -> Result<Vec<u8>> {
    crate::sys::git::output(command, input)
        .map_err(|cause| refuse!(Failed, "git-failed", cause = cause.to_string()))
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
    let paths = paths.filter(|path| !super::is_ours(path) && !is_masked(&dir.join(path)));
    Ok(std::collections::BTreeSet::from_iter(paths).into_iter().collect())
}

/// What git's paths for the files in `dir` begin with: empty at the top of a checkout.
pub fn prefix_of(dir: &Path) -> String {
    let inside = Checkout::around(dir).and_then(|checkout| super::relative(&checkout.root, dir));
    inside.filter(|path| !path.is_empty()).map(|path| path + "/").unwrap_or_default()
}
