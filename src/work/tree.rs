//! The state of the working tree, which evidence is tied to.

use std::collections::BTreeSet;
use std::path::Path;

use projections::ids::Digest;
use projections::work::check::TreeId;
use projections::work::focus::Hashes;

use super::{DIR, git, is_ours, relative};
use crate::error::{Error, Result};
use crate::host::Host;
use crate::sys::files::{hash_file, is_masked};
use crate::sys::pattern::Pattern;
use crate::sys::repo::Checkout;

const SUBMODULE_MODE: &str = "160000";

/// Every file that is not ignored, but for ours.
#[derive(Debug, Clone)]
pub struct Snapshot {
    pub id: TreeId,
    /// By path from the project. Files elsewhere in its repository begin with `:/`.
    pub files: Hashes,
}

impl Snapshot {
    pub fn take(host: &Host, root: &Path) -> Result<Self> {
        let Some(checkout) = Checkout::around(root) else { return Self::of_files(host, root) };
        let Self { id, files } = Self::of_checkout(host, &checkout)?;
        let prefix = git::prefix_of(root);
        let from_root = |path: String| {
            path.strip_prefix(&prefix).map_or_else(|| format!(":/{path}"), str::to_owned)
        };
        Ok(Self {
            id,
            files: files.into_iter().map(|(path, hash)| (from_root(path), hash)).collect(),
        })
    }

    /// Stages everything in a copy of the index. Files are hashed but not stored, and the trees go
    /// to a scratch directory, so nothing in `.git` changes.
    fn of_checkout(host: &Host, checkout: &Checkout) -> Result<Self> {
        let scratch = tempfile::tempdir()?;
        let index = scratch.path().join("index");
        copy_index(&checkout.git_dir.join("index"), &index)?;
        let command = |arguments: &str| {
            let mut command = git::command(host, &checkout.root);
            command.env("GIT_INDEX_FILE", &index).args(arguments.split(' '));
            command
        };
        let update = |options: &str, paths: &[&[u8]]| match paths {
            [] => Ok(Vec::new()),
            _ => {
                git::output(command(&format!("update-index {options} -z --stdin")), &paths.join(&0))
            }
        };

        let listed =
            git::output(command("ls-files -z -v --cached --others --exclude-standard"), b"")?;
        let state = relative(&checkout.root, &host.state_dir()).map(|dir| dir + "/");
        let (mut ours, mut hidden, mut staged, mut nested) = (vec![], vec![], vec![], vec![]);
        for entry in git::entries(&listed) {
            let (tag, path) = (entry[0], &entry["H ".len()..]);
            let name = String::from_utf8_lossy(path);
            if is_ours(&name) || state.as_ref().is_some_and(|dir| name.starts_with(dir)) {
                ours.push(path);
            } else if let Some(repository) = name.strip_suffix('/') {
                nested.push(repository.to_owned());
            } else if !tag.eq_ignore_ascii_case(&b'S') || checkout.root.join(&*name).exists() {
                // `assume-unchanged` and `skip-worktree` must not hide an edit.
                hidden.extend((tag == b'S' || tag.is_ascii_lowercase()).then_some(path));
                staged.push(path);
            }
        }
        // Tracked files come last in the list; a file that became a directory must go first.
        staged.reverse();
        update("--force-remove", &ours)?;
        update("--no-assume-unchanged", &hidden)?;
        update("--no-skip-worktree", &hidden)?;
        let stage = |paths: &[&[u8]]| update("--add --remove --replace --info-only", paths);
        // Git refuses a masked file, which then stays as the index has it. Looking for those first
        // would cost every snapshot a second look at each file.
        if stage(&staged).is_err() {
            staged.retain(|path| !is_masked(&checkout.root.join(&*String::from_utf8_lossy(path))));
            stage(&staged)?;
        }

        let mut files = Hashes::new();
        for entry in git::entries(&git::output(command("ls-files -z --stage"), b"")?) {
            let entry = String::from_utf8_lossy(entry);
            let Some((stage, path)) = entry.split_once('\t') else { continue };
            if stage.starts_with(SUBMODULE_MODE) {
                nested.push(path.to_owned());
            }
            files.insert(path.to_owned(), Digest::of(stage).short());
        }
        let mut write_tree = command("write-tree --missing-ok");
        write_tree.env("GIT_OBJECT_DIRECTORY", scratch.path());
        let id = TreeId::new(String::from_utf8_lossy(&git::output(write_tree, b"")?).trim());
        nested
            .iter()
            .try_fold(Self { id, files }, |tree, path| tree.including(host, checkout, path))
    }

    /// Git's tree knows a repository inside it only by its commit, which an edit does not change.
    fn including(mut self, host: &Host, outer: &Checkout, path: &str) -> Result<Self> {
        let dir = outer.root.join(path);
        let is_own = |inner: &Checkout| inner.root == dir && inner.common_dir != outer.common_dir;
        if let Some(checkout) = Checkout::around(&dir).filter(is_own) {
            let inner = Self::of_checkout(host, &checkout)?;
            let parts = [self.id.as_str(), path, inner.id.as_str()].map(str::as_bytes);
            self.id = TreeId::new(Digest::of_parts(&parts).to_string());
            self.files.extend(
                inner.files.into_iter().map(|(file, hash)| (format!("{path}/{file}"), hash)),
            );
        }
        Ok(self)
    }

    fn of_files(host: &Host, root: &Path) -> Result<Self> {
        let state = host.state_dir();
        let mut walk = ignore::WalkBuilder::new(root);
        walk.standard_filters(false).git_ignore(true).require_git(false).filter_entry(
            move |entry| {
                entry.file_name() != DIR && entry.file_name() != ".git" && entry.path() != state
            },
        );
        let mut files = Hashes::new();
        for entry in walk.build() {
            let entry = entry.map_err(|error| Error::from(std::io::Error::other(error)))?;
            let hash = match entry.file_type() {
                Some(kind) if kind.is_file() && !is_masked(entry.path()) => {
                    hash_file(entry.path())?
                }
                Some(kind) if kind.is_symlink() => {
                    Digest::of(fs_err::read_link(entry.path())?.as_os_str().as_encoded_bytes())
                }
                _ => continue,
            };
            files.extend(relative(root, entry.path()).map(|path| (path, hash.to_string())));
        }
        Ok(Self { id: TreeId::new(Digest::of(serde_json::to_vec(&files)?).to_string()), files })
    }

    /// The files that a pattern in gitignore syntax matches.
    pub fn matching(&self, pattern: &str) -> Hashes {
        let pattern = Pattern::new(pattern);
        let files = self.files.iter().filter(|(path, _)| pattern.matches(path));
        files.map(|(path, hash)| (path.clone(), hash.clone())).collect()
    }
}

/// Git trusts an entry only if it is older than the index, so the copy keeps the index's time.
fn copy_index(from: &Path, to: &Path) -> std::io::Result<()> {
    if let Ok(index) = from.metadata() {
        fs_err::write(to, fs_err::read(from)?)?;
        std::fs::File::options().write(true).open(to)?.set_modified(index.modified()?)?;
    }
    Ok(())
}

/// The paths that were added, removed or changed.
pub fn differences(before: &Hashes, after: &Hashes) -> Vec<String> {
    let paths: BTreeSet<_> = before.keys().chain(after.keys()).collect();
    paths.into_iter().filter(|path| before.get(*path) != after.get(*path)).cloned().collect()
}
