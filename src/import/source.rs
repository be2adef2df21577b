//! Finding sources, and telling cheaply whether one has changed.

use std::fs::{DirEntry, Metadata};
use std::hash::{Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use projections::ids::{Harness, Provider};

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

/// How many symbolic links to folders one path may pass through. This also ends any loop.
const MOST_LINKS: u8 = 2;

pub fn walk(host: &Host, trees: &[Tree]) -> Vec<Source> {
    let found = Mutex::new(Vec::new());
    rayon::scope(|scope| {
        for tree in trees {
            let walk = Walk { host, tree, found: &found, links: 0 };
            scope.spawn(move |scope| walk.visit(scope, tree.root.clone()));
        }
    });
    found.into_inner().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Clone, Copy)]
struct Walk<'a> {
    host: &'a Host,
    tree: &'a Tree,
    found: &'a Mutex<Vec<Source>>,
    links: u8,
}

impl<'a> Walk<'a> {
    fn visit(self, scope: &rayon::Scope<'a>, dir: PathBuf) {
        let mut sources = Vec::new();
        let mut list = || {
            std::fs::read_dir(&dir)?.try_for_each(|entry| {
                let entry = entry?;
                // An agent may delete a log at any moment.
                sources.extend(
                    self.inspect(scope, &entry)
                        .unwrap_or_else(|error| self.complain(&entry.path(), &error)),
                );
                Ok(())
            })
        };
        list().unwrap_or_else(|error| self.complain(&dir, &error));
        self.found.lock().unwrap_or_else(PoisonError::into_inner).append(&mut sources);
    }

    fn inspect(self, scope: &rayon::Scope<'a>, entry: &DirEntry) -> io::Result<Option<Source>> {
        let (kind, path) = (entry.file_type()?, entry.path());
        let target = kind.is_symlink().then(|| path.metadata().ok()).flatten();
        if kind.is_dir() || target.as_ref().is_some_and(Metadata::is_dir) && self.links < MOST_LINKS
        {
            let inner = Self { links: self.links + u8::from(kind.is_symlink()), ..self };
            scope.spawn(move |scope| inner.visit(scope, path));
            return Ok(None);
        }
        if !self
            .tree
            .endings
            .iter()
            .any(|ending| path.as_os_str().as_encoded_bytes().ends_with(ending.as_bytes()))
        {
            return Ok(None);
        }
        // Asking through the open folder spares the system a walk down the path.
        let file = match target {
            Some(file) => file,
            None if kind.is_symlink() => {
                return Err(io::Error::other("it is a link that leads nowhere"));
            }
            None => entry.metadata()?,
        };
        Ok(file.is_file().then(|| Source::new(path, self.tree.writer, &file)))
    }

    fn complain<T: Default>(self, path: &Path, error: &io::Error) -> T {
        if error.kind() != io::ErrorKind::NotFound {
            self.host.report(unreadable(path, error));
        }
        T::default()
    }
}

pub(super) fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::warning("source-unreadable", format!("Could not read a source: {error}."))
        .path(path)
        .hint("The rest was imported. This one is tried again on the next run.")
}
