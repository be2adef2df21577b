//! Tasks with proof of done, notes, sessions, the git guard and the hooks that tie them to an
//! agent. `docs/workflow.md` has the rules.

use std::path::{Path, PathBuf};

use self::text::refuse;
use crate::error::Result;
use crate::host::Host;
use crate::sys::files;
use crate::sys::repo::{self, Checkout};

pub mod checks;
pub mod config;
pub mod cost;
pub mod delegate;
pub mod digest;
mod document;
pub mod e2e;
pub mod git;
pub mod guard;
pub mod health;
pub mod hook;
mod ids;
pub mod import;
mod index;
mod inherited;
pub mod init;
mod journal;
pub mod loading;
pub mod memory;
mod memos;
pub mod notes;
pub mod overview;
pub mod playbooks;
mod records;
mod secrets;
pub mod sessions;
pub mod settings;
pub mod shrink;
mod spool;
mod stored;
pub mod tasks;
pub mod text;
pub mod tree;
pub mod up;
pub mod words;
mod workspace;

pub use workspace::Workspace;

pub const DIR: &str = ".token-harness";
/// What git never sees.
pub const LOCAL: &str = ".token-harness/local";

/// The nearest directory with a `.token-harness/` in the same checkout, else the checkout's top,
/// else `dir` itself.
pub fn root_of(host: &Host, dir: &Path) -> PathBuf {
    let dir = real_path(dir);
    let top = Checkout::around(&dir).map(|checkout| checkout.root);
    let mut candidates =
        dir.ancestors().take_while(|it| top.as_ref().is_none_or(|top| it.starts_with(top)));
    let in_use = candidates.find(|it| it.join(DIR).is_dir() && it.join(DIR) != host.state_dir());
    in_use.map(Path::to_owned).or(top).unwrap_or(dir)
}

/// A path with the links in its existing part resolved, so that one file has one name.
pub fn real_path(path: &Path) -> PathBuf {
    let path = repo::normalize(path);
    let resolved =
        |part: &Path| Some(part.canonicalize().ok()?.join(path.strip_prefix(part).ok()?));
    // Windows would answer with `\\?\` paths, which git and cmd do not take.
    let real = path.ancestors().filter(|_| cfg!(unix)).find_map(resolved);
    real.map_or_else(|| path.clone(), |real| repo::normalize(&real))
}

/// A path from `root`, with forward slashes; `None` if it lies outside.
pub fn relative(root: &Path, path: &Path) -> Option<String> {
    let parts = path.strip_prefix(root).ok()?.iter().map(|part| part.to_string_lossy());
    Some(parts.collect::<Vec<_>>().join("/"))
}

fn is_ours(path: &str) -> bool {
    path.split('/').any(|part| part == DIR)
}

/// Creates a directory of the project. A clone can bring links, which must not lead a write away.
fn own_dir(root: &Path, inside: &Path) -> Result<PathBuf> {
    let dir = root.join(inside);
    if let Some(link) = dir.ancestors().take_while(|it| *it != root).find(|it| it.is_symlink()) {
        let error = refuse!(Conflict, "linked-directory");
        return Err(error.path(link));
    }
    fs_err::create_dir_all(&dir)?;
    Ok(dir)
}

/// Creates a folder under [`LOCAL`], which ignores itself whatever the project's rules are.
fn local_dir(root: &Path, folder: &str) -> Result<PathBuf> {
    let dir = own_dir(root, &repo::normalize(&Path::new(LOCAL).join(folder)))?;
    let rules = root.join(LOCAL).join(".gitignore");
    if !rules.exists() {
        files::write_atomic(&rules, b"*\n")?;
    }
    Ok(dir)
}
