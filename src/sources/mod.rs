//! Other programs' logs and databases: finding them, telling cheaply whether one has changed, and
//! reading on from where the last read ended. They are never written.

use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use projections::ids::{Harness, Provider};
use projections::store::hash64;
use serde::{Deserialize, Serialize};

use crate::error::Diagnostic;

pub mod content;
pub mod json;
pub mod lines;
pub mod skim;
mod walk;

pub use walk::{Tree, walk};

/// The most records that one read yields, so that a huge source is stored in pieces.
pub const READ_LIMIT: usize = 20_000;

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
        let stamp = stamp(path.as_os_str().as_encoded_bytes(), file);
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
            self.stamp = stamp(&self.stamp.to_le_bytes(), &file);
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

/// Changes with the seed, and with a file's size, times or identity.
pub fn stamp(seed: &[u8], file: &Metadata) -> i64 {
    let nanos = |at: Option<SystemTime>| {
        at.and_then(|at| at.duration_since(SystemTime::UNIX_EPOCH).ok())
            .map_or(0, |it| it.as_nanos())
    };
    let (modified, changed) = (nanos(file.modified().ok()), nanos(changed(file)));
    let facts = [file.len().into(), inode(file).into(), modified, changed].map(u128::to_le_bytes);
    hash64(&[seed, facts.as_flattened()]) as i64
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

/// Where a read ended.
#[derive(Debug, Default)]
pub struct Stop {
    pub position: Vec<u8>,
    /// Whether it reached the source's end.
    pub finished: bool,
    /// Roughly how many records it found.
    pub records: usize,
    /// All that is unreadable in the source so far.
    pub skipped: Skipped,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Skipped {
    pub count: u64,
    /// The number of the first such line or row, and its fault.
    pub first: Option<(u64, lines::Unreadable)>,
}

impl Skipped {
    pub fn add(&mut self, number: u64, cause: lines::Unreadable) {
        self.count += 1;
        self.first.get_or_insert((number, cause));
    }
}

pub fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::warning("source-unreadable", format!("Could not read a source: {error}."))
        .path(path)
        .hint("The rest was imported. This one is tried again on the next run.")
}
