//! Finding the git repository around a directory, without running git.

use std::path::{Component, Path, PathBuf};

/// One checkout of a repository.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Checkout {
    /// The top of this working tree.
    pub root: PathBuf,
    /// This working tree's own git directory, which holds its `HEAD`.
    pub git_dir: PathBuf,
    /// The git directory that all worktrees share.
    pub common_dir: PathBuf,
}

impl Checkout {
    pub fn around(dir: &Path) -> Option<Self> {
        let root = dir.ancestors().find(|dir| is_top(dir))?.to_owned();
        let follow = |base: &Path, file: &str, prefix: &str| {
            let text = std::fs::read_to_string(base.join(file)).ok()?;
            Some(normalize(&base.join(text.strip_prefix(prefix)?.trim())))
        };
        let git_dir = follow(&root, ".git", "gitdir:").unwrap_or_else(|| root.join(".git"));
        // A pruned worktree has lost its `commondir`, but its path still shows the repository.
        let pruned = || git_dir.parent().filter(|dir| dir.ends_with("worktrees"))?.parent();
        let common_dir = follow(&git_dir, "commondir", "")
            .unwrap_or_else(|| pruned().unwrap_or(&git_dir).to_owned());
        Some(Self { root, git_dir, common_dir })
    }

    /// The main working tree, or the bare repository, that this checkout belongs to.
    pub fn repository(&self) -> &Path {
        match self.common_dir.parent() {
            _ if self.common_dir == self.git_dir => &self.root,
            Some(main) if self.common_dir.ends_with(".git") => main,
            _ => &self.common_dir,
        }
    }
}

/// Whether a directory is the top of a working tree. An empty `.git` folder does not make it one:
/// Codex's sandbox puts one in each writable directory while a command runs.
pub fn is_top(dir: &Path) -> bool {
    dir.join(".git/HEAD").exists() || dir.join(".git").is_file()
}

/// The project that a directory belongs to: its repository, with worktrees folded in, or else the
/// directory itself. The directory may be gone.
pub fn project_of(dir: &Path) -> PathBuf {
    match Some(dir).filter(|dir| dir.is_absolute()).and_then(Checkout::around) {
        Some(checkout) => checkout.repository().to_owned(),
        None => {
            let holds_worktrees = dir.ancestors().find(|dir| dir.ends_with(".claude/worktrees"));
            holds_worktrees.and_then(|dir| dir.parent()?.parent()).unwrap_or(dir).to_owned()
        }
    }
}

/// Resolves `.` and `..` without touching the disk.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.pop() => {}
            other => normal.push(other),
        }
    }
    normal
}
