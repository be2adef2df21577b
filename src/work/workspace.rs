//! One worktree of a project: its files in `.token-harness/`, its settings and its events.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use fastrand::Rng;
use projections::work::Facts;
use projections::work::files::{Change, FileObserved, FileWritten, last_seen};
use rayon::prelude::*;

use super::config::Config;
use super::document::Flaw;
use super::journal::Journal;
use super::text::{refuse, t};
use super::{DIR, local_dir, own_dir, root_of};
use crate::error::{Error, Result};
use crate::host::Host;
use crate::ledger::Ledger;
use crate::sys::files::{self, Lock};
use crate::sys::random;
use crate::sys::repo::Checkout;

/// The folders whose files are records, each with its history in the ledger.
pub const TASKS: &str = "tasks";
pub const NOTES: &str = "notes";
/// The largest record, in bytes.
pub const MAX_RECORD: usize = 1 << 20;

pub struct Workspace {
    pub host: Host,
    /// The directory that holds `.token-harness/`.
    pub root: PathBuf,
    /// The defaults, if the file is damaged.
    pub config: Config,
    pub journal: Journal,
    is_writing: Cell<bool>,
}

/// The records of one folder. A damaged file hides no other.
pub struct Records<T> {
    pub sound: Vec<T>,
    /// The id of each damaged file, and what is wrong with it.
    pub damaged: Vec<(String, Error)>,
}

impl Workspace {
    pub fn open(host: &Host) -> Result<Self> {
        Self::open_within(host, None)
    }

    /// For hooks, which wait for the ledger no longer than `patience`.
    pub fn open_within(host: &Host, patience: Option<Duration>) -> Result<Self> {
        let root = root_of(host, host.project_dir());
        if !host.project_dir().is_dir() {
            let error = refuse!(Usage, "no-project");
            return Err(error.path(host.project_dir()));
        }
        let journal = Journal::open(host, &root, patience)?;
        Ok(Self {
            host: host.clone(),
            config: Config::load_or_warn(host, &root),
            root,
            journal,
            is_writing: Cell::new(false),
        })
    }

    /// Whether the project uses the workflow. Hooks leave no files in one that does not.
    pub fn is_in_use(&self) -> bool {
        self.root.join(DIR).is_dir()
    }

    /// For commands that must not go on with the defaults in place of damaged settings.
    pub fn require_settings(&self) -> Result<()> {
        Config::load(&self.root).map(drop)
    }

    /// For plans, which cannot wait in the spool.
    pub fn ledger(&self) -> Result<&Ledger> {
        self.journal.ledger().ok_or_else(|| refuse!(Failed, "ledger-out-of-reach"))
    }

    pub fn checkout(&self) -> Option<Checkout> {
        Checkout::around(&self.root)
    }

    pub fn facts(&self) -> Facts<'_> {
        self.journal.facts()
    }

    /// Runs `work` as the only writer of this worktree, after recording what has changed by hand.
    /// Calls may nest.
    pub fn write<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.is_writing.get() {
            return work();
        }
        let _only_writer = Lock::wait(&local_dir(&self.root, "")?.join("lock"))?;
        self.is_writing.set(true);
        let result = self.journal.transaction(|| {
            self.observe()?;
            work()
        });
        self.is_writing.set(false);
        result
    }

    fn observe(&self) -> Result<()> {
        let mut seen = last_seen(self.facts())?;
        let mut present = BTreeMap::new();
        for folder in [TASKS, NOTES] {
            let texts =
                self.read(folder, |id, text| Ok((file_name(folder, id), text.to_owned())))?;
            present.extend(texts.sound);
        }
        for (file, text) in present {
            if seen.remove(&file).as_ref() != Some(&text) {
                self.journal.record(FileObserved { file, text: Some(text) })?;
            }
        }
        seen.into_keys().try_for_each(|file| self.journal.record(FileObserved { file, text: None }))
    }

    pub fn path(&self, folder: &str, id: &str) -> PathBuf {
        self.root.join(DIR).join(folder).join(format!("{id}.md"))
    }

    /// Records a change and renders it, inside [`Workspace::write`]. No text removes the file.
    pub fn put(&self, folder: &str, id: &str, change: Change, text: Option<String>) -> Result<()> {
        if text.as_ref().is_some_and(|text| text.len() > MAX_RECORD) {
            return Err(refuse!(Usage, "record-too-large"));
        }
        own_dir(&self.root, &Path::new(DIR).join(folder))?;
        self.journal.record(FileWritten {
            file: file_name(folder, id),
            change,
            text: text.clone(),
        })?;
        let path = self.path(folder, id);
        Ok(text.map_or_else(
            || fs_err::remove_file(&path),
            |it| files::write_atomic(&path, it.as_bytes()),
        )?)
    }

    /// Parses each record of a folder from its id and text, in the order of their ids.
    pub fn read<T: Send>(
        &self,
        folder: &str,
        parse: impl Fn(&str, &str) -> Result<T, Flaw> + Sync,
    ) -> Result<Records<T>> {
        let dir = self.root.join(DIR).join(folder);
        let mut ids = Vec::new();
        for entry in dir.is_dir().then(|| fs_err::read_dir(&dir)).transpose()?.into_iter().flatten()
        {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            let id = name.strip_suffix(".md").filter(|id| !id.starts_with('.'));
            // A link could lead a cloned project's reader to any file.
            ids.extend(
                id.filter(|_| entry.file_type().is_ok_and(|it| it.is_file())).map(str::to_owned),
            );
        }
        ids.sort();
        let parsed = |id: &String| {
            let path = dir.join(format!("{id}.md"));
            let bytes = files::read_optional(&path)?;
            let record = bytes.map(|bytes| match bytes.len() {
                0..=MAX_RECORD => parse(id, &files::decode(&bytes)),
                _ => Err(Flaw { line: 1, cause: t!("flaw-size") }),
            });
            record.transpose().map_err(|flaw| flaw.in_file(&path))
        };
        let results: Vec<Result<Option<T>>> = ids.par_iter().with_min_len(64).map(parsed).collect();
        let mut records = Records { sound: Vec::new(), damaged: Vec::new() };
        for (id, result) in ids.into_iter().zip(results) {
            match result {
                Ok(record) => records.sound.extend(record),
                Err(error) => {
                    self.host.report(error.clone().subject(&id).into_warning());
                    records.damaged.push((id, error));
                }
            }
        }
        Ok(records)
    }

    /// A new id such as `T-4k7m2`, without letters that read as digits.
    pub fn new_id(&self, prefix: char, is_taken: impl Fn(&str) -> bool) -> String {
        // The sample is made anew for each command, and its ids must stay the same.
        let mut random = if self.host.demo {
            Rng::with_seed(prefix.into())
        } else {
            Rng::with_seed(u64::from_le_bytes(random::bytes()))
        };
        loop {
            let id = spell_id(prefix, [(); 5].map(|()| random.usize(..LETTERS.len())));
            if !is_taken(&id) {
                return id;
            }
        }
    }
}

const LETTERS: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";

fn spell_id(prefix: char, numbers: [usize; 5]) -> String {
    let letters = numbers.map(|number| LETTERS[number % LETTERS.len()]);
    format!("{prefix}-{}", String::from_utf8_lossy(&letters))
}

/// An id that is the same on every machine, for a record that comes from elsewhere.
pub fn derived_id(prefix: char, key: &str) -> String {
    let hash = blake3::hash(key.as_bytes());
    spell_id(prefix, std::array::from_fn(|index| hash.as_bytes()[index].into()))
}

fn file_name(folder: &str, id: &str) -> String {
    format!("{folder}/{id}.md")
}

impl<T> Records<T> {
    /// The record that `query` names: by one of its names, or by a unique start of its id, in any
    /// letter case and with or without the `T-`. `names` gives the id first.
    pub fn find<'a>(
        &'a self,
        query: &str,
        names: impl Fn(&'a T) -> Vec<&'a str>,
    ) -> Result<Option<&'a T>> {
        let query = query.trim().to_lowercase();
        let is = |name: &str| name.to_lowercase() == query;
        let begins = |id: &str| {
            let id = id.to_lowercase();
            let bare = id.split_once('-').map_or("", |(_, bare)| bare);
            !query.is_empty() && (id.starts_with(&query) || bare.starts_with(&query))
        };
        let mut found: Vec<_> =
            self.sound.iter().filter(|it| names(it).into_iter().any(is)).collect();
        if found.is_empty() {
            if let Some((_, error)) = self.damaged.iter().find(|(id, _)| begins(id)) {
                return Err(error.clone());
            }
            found.extend(self.sound.iter().filter(|it| begins(names(it)[0])));
        }
        if found.len() > 1 {
            let ids = super::text::some_of(found.iter().map(|it| names(it)[0]));
            return Err(refuse!(Usage, "ambiguous-id", query = query, ids = ids));
        }
        Ok(found.pop())
    }
}
