//! The user's own tasks. Their repository is only ever fetched from.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use projections::ids::Digest;
use projections::live::TaskName;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Flaw, Shop, Task, built_in};
use crate::error::{Error, Result};
use crate::host::Host;
use crate::live::arms::is_name;
use crate::live::files::{copy_tree, hash_tree, read_settings};
use crate::sys::git;
use crate::sys::pattern::Pattern;
use crate::sys::shell::shell;

const DEFAULT_SECONDS: u32 = 600;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OwnTask {
    #[serde(alias = "repo")]
    pub repository: PathBuf,
    pub commit: String,
    pub prompt: String,
    /// A shell command that runs in each fresh copy, before the agent.
    pub setup: Option<String>,
    /// A shell command that exits 0 if the work is right.
    pub check: String,
    /// Paths, in gitignore syntax, where nothing may be changed, added or removed.
    #[serde(default)]
    pub protected: Vec<String>,
    /// The time limit of `setup` and of `check`.
    pub seconds: Option<u32>,
    /// The hash of the protected files at the commit, which we fill in.
    #[serde(default)]
    pub pristine: Digest,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TasksFile {
    tasks: BTreeMap<TaskName, OwnTask>,
}

/// The tasks of a file, each pinned to its commit's full id.
pub fn load(host: &Host, file: &Path) -> Result<Vec<Task>> {
    let TasksFile { tasks } = read_settings(file, "tasks file")?;
    let pin = |(name, mut own): (TaskName, OwnTask)| {
        let refuse = |cause: &str| {
            Error::usage("bad-task", format!("The task `{name}` {cause}."))
                .path(file)
                .hint("Correct it in the tasks file.")
        };
        if !is_name(name.as_str()) || built_in().any(|it| it.0 == name.as_str()) {
            return Err(refuse("needs a name of its own, of lower-case letters, digits and `-`"));
        }
        if own.prompt.trim().is_empty() || own.check.trim().is_empty() {
            return Err(refuse("has an empty prompt or check"));
        }
        let dir = file.with_file_name("").join(host.untilde(&own.repository));
        let top = git::ask(host, &dir, &["rev-parse", "--show-toplevel"]);
        own.repository = top.ok_or_else(|| refuse("names no git checkout"))?.into();
        let wanted = format!("{}^{{commit}}", own.commit.trim());
        let commit = git::ask(host, &dir, &["rev-parse", "--verify", "--end-of-options", &wanted]);
        own.commit = commit.ok_or_else(|| refuse("names a commit that its repository lacks"))?;

        let copy = tempfile::tempdir()?;
        own.check_out(host, copy.path())?;
        let nothing = hash_tree(copy.path(), |_| false)?;
        for pattern in &own.protected {
            if hash_matching(copy.path(), std::slice::from_ref(pattern))? == nothing {
                return Err(refuse(&format!("protects `{pattern}`, which matches no file")));
            }
        }
        own.pristine = hash_matching(copy.path(), &own.protected)?;
        Ok(Task { name, own: Some(own) })
    };
    tasks.into_iter().map(pin).collect()
}

/// Files that the repository ignores, such as compiled tests, are not counted.
fn hash_matching(dir: &Path, patterns: &[String]) -> Result<Digest> {
    let patterns: Vec<_> = patterns.iter().map(|pattern| Pattern::new(pattern)).collect();
    let mut walk = ignore::WalkBuilder::new(dir);
    walk.standard_filters(false).git_ignore(true).require_git(false);
    let visible: BTreeSet<_> = walk.build().flatten().map(ignore::DirEntry::into_path).collect();
    Ok(hash_tree(dir, |path| {
        !path.starts_with(".git")
            && visible.contains(&dir.join(path))
            && patterns.iter().any(|pattern| pattern.matches(&path.to_string_lossy()))
    })?)
}

impl OwnTask {
    /// The copy has that one commit and no remote, so the agent can neither see a later solution
    /// nor push.
    fn check_out(&self, host: &Host, dir: &Path) -> Result<()> {
        let source = self.repository.to_string_lossy();
        let steps: [&[&str]; 3] = [
            &["init", "--quiet", "--template="],
            &["fetch", "--quiet", "--depth=1", "--no-write-fetch-head", &source, &self.commit],
            &["checkout", "--quiet", "-b", "benchmark", &self.commit],
        ];
        for step in steps {
            let mut command = git::command(host, dir);
            command.args(["-c", "protocol.version=2", "-c", "core.hooksPath=.git/none"]).args(step);
            git::output(command, b"")?;
        }
        Ok(())
    }

    fn run(&self, shop: &Shop<'_>, line: &str, dir: &Path) -> Result<Flaw> {
        let limit = Duration::from_secs(self.seconds.unwrap_or(DEFAULT_SECONDS).into());
        shop.attempt(shell(shop.host, line, dir), limit)
    }

    pub(super) fn prepare(&self, shop: &Shop<'_>, dir: &Path) -> Result<String> {
        self.check_out(shop.host, dir)?;
        let flaw = self.setup.as_ref().map(|setup| self.run(shop, setup, dir)).transpose()?;
        let changed = hash_matching(dir, &self.protected)? != self.pristine;
        match flaw.flatten().or(changed.then(|| "changed a protected path".to_owned())) {
            Some(flaw) => Err(Error::failed("setup-failed", format!("The task's setup {flaw}."))
                .hint("Correct `setup` in the tasks file.")),
            None => Ok(self.prompt.clone()),
        }
    }

    pub(super) fn evaluate(&self, shop: &Shop<'_>, workspace: &Path) -> Result<Flaw> {
        if hash_matching(workspace, &self.protected)? != self.pristine {
            return Ok(Some("a protected path was changed".to_owned()));
        }
        let copy = tempfile::tempdir()?;
        copy_tree(workspace, copy.path())?;
        Ok(self.run(shop, &self.check, copy.path())?.map(|flaw| format!("the check {flaw}")))
    }
}
