//! Finding sources, and telling cheaply whether one has changed.

use std::fs::Metadata;
use std::hash::{Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use projections::ids::{Harness, Provider};
use rayon::prelude::*;
use walkdir::WalkDir;

use crate::error::Diagnostic;
use crate::host::Host;

/// The program that wrote a source.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Writer {
    Agent(Harness),
    Optimizer(Provider),
}

impl Writer {
    pub fn name(self) -> &'static str {
        match self {
            Self::Agent(harness) => harness.into(),
            Self::Optimizer(provider) => provider.into(),
        }
    }
}

/// A file to import from.
#[derive(Debug, Clone)]
pub struct Source {
    pub path: PathBuf,
    pub writer: Writer,
    pub size: u64,
    pub modified: Option<SystemTime>,
    /// Changes whenever the file does.
    pub stamp: i64,
}

impl Source {
    fn new(path: PathBuf, writer: Writer, file: &Metadata) -> Self {
        let stamp = stamp(path.as_os_str(), file);
        Self { path, writer, size: file.len(), modified: file.modified().ok(), stamp }
    }

    /// `None` if there is no such file.
    pub fn at(path: PathBuf, writer: Writer) -> Option<Self> {
        let file = path.metadata().ok().filter(Metadata::is_file)?;
        Some(Self::new(path, writer, &file))
    }

    /// Also watches a file beside it, such as a database's write-ahead log.
    pub fn with_companion(mut self, suffix: &str) -> Self {
        let mut companion = self.path.clone().into_os_string();
        companion.push(suffix);
        if let Some(file) = std::fs::metadata(companion).ok().filter(|file| file.len() > 0) {
            self.stamp = stamp(self.stamp, &file);
        }
        self
    }

    pub fn is_packed(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == "zst")
    }

    /// A name that survives archiving and packing. An agent's logs are named by unique ids, except
    /// in a session's own folder.
    pub fn identity(&self) -> String {
        let parts: Vec<_> = self.path.iter().map(|part| part.to_string_lossy()).collect();
        let start = match self.writer {
            Writer::Optimizer(_) => return self.path.display().to_string(),
            Writer::Agent(_) => {
                parts.iter().rposition(|part| part == "subagents").unwrap_or(parts.len())
            }
        };
        parts[start.saturating_sub(1)..].join("/").trim_end_matches(".zst").to_owned()
    }
}

fn stamp(seed: impl Hash, file: &Metadata) -> i64 {
    // The hash may differ between releases, which costs one more reading and nothing else.
    let mut hasher = std::hash::DefaultHasher::new();
    (seed, file.len(), file.modified().ok(), changed(file), inode(file)).hash(&mut hasher);
    hasher.finish() as i64
}

/// When the file was last written or put in place. Unlike its modification time, no tool sets this.
pub fn changed(file: &Metadata) -> Option<SystemTime> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let since_epoch =
            std::time::Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec() as u32);
        SystemTime::UNIX_EPOCH.checked_add(since_epoch)
    }
    #[cfg(not(unix))]
    file.created().ok()
}

/// Tells a file from one that replaced it, where the platform can.
pub fn inode(file: &Metadata) -> u64 {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::ino(file);
    #[cfg(not(unix))]
    file.created()
        .ok()
        .and_then(|at| at.duration_since(SystemTime::UNIX_EPOCH).ok())
        .map_or(0, |it| it.as_secs())
}

/// A folder, and the endings of the names of the sources anywhere under it.
pub struct Tree {
    pub root: PathBuf,
    pub writer: Writer,
    pub endings: &'static [&'static str],
}

pub fn walk(host: &Host, trees: &[Tree]) -> Vec<Source> {
    let entries = |walk: WalkDir| {
        walk.follow_links(true).into_iter().filter_map(|entry| {
            let worth_saying = |error: &&io::Error| error.kind() != io::ErrorKind::NotFound;
            if let Some((path, error)) = entry
                .as_ref()
                .err()
                .and_then(|it| it.path().zip(it.io_error().filter(worth_saying)))
            {
                host.report(unreadable(path, error));
            }
            entry.ok()
        })
    };
    let children = |tree: &Tree| entries(WalkDir::new(&tree.root).min_depth(1).max_depth(1));
    let branches: Vec<_> =
        trees.iter().flat_map(|tree| children(tree).map(move |it| (tree, it))).collect();
    let files = branches.into_par_iter().flat_map_iter(|(tree, branch)| {
        let is_source = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().as_encoded_bytes();
            entry.file_type().is_file()
                && tree.endings.iter().any(|ending| name.ends_with(ending.as_bytes()))
        };
        let files = entries(WalkDir::new(branch.into_path())).filter(is_source);
        files.filter_map(|entry| Source::at(entry.into_path(), tree.writer))
    });
    files.collect()
}

pub(super) fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::warning("source-unreadable", format!("Could not read a source: {error}."))
        .path(path)
        .hint("The rest was imported. This one is tried again on the next run.")
}
