//! One worktree of a project: its files in `.token-harness/`, its settings and its events.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use projections::work::files::{Change, FileObserved, FileWritten, Seen};
use projections::work::{Facts, Fold};

use super::config::Config;
use super::index::Listing;
use super::journal::Journal;
use super::records::{Folder, MAX_RECORD};
use super::text::refuse;
use super::{DIR, local_dir, own_dir, root_of};
use crate::error::Result;
use crate::host::Host;
use crate::ledger::Ledger;
use crate::sys::files::{self, Lock};
use crate::sys::repo::Checkout;

/// It serves one command: it sees the files as they were at its first read, or at its last write.
pub struct Workspace {
    pub host: Host,
    /// The directory that holds `.token-harness/`.
    pub root: PathBuf,
    /// The defaults, if the file is damaged.
    pub config: Config,
    pub journal: Journal,
    is_locked: Cell<bool>,
    listings: RefCell<BTreeMap<Folder, Listing>>,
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
            is_locked: Cell::new(false),
            listings: RefCell::default(),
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

    pub fn fold<T: Fold>(&self) -> Result<Rc<T>> {
        self.journal.fold()
    }

    /// Runs `work` as the only writer of this worktree. It must change no record's file. Calls may nest.
    pub fn locked<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.is_locked.get() {
            return work();
        }
        let _only_writer = Lock::wait(&local_dir(&self.root, "")?.join("lock"))?;
        self.is_locked.set(true);
        let result = self.journal.transaction(work);
        self.is_locked.set(false);
        result
    }

    /// The same for any change, after recording what has changed by hand.
    pub fn write<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let is_nested = self.is_locked.get();
        self.locked(|| {
            if !is_nested {
                self.listings.take();
                self.observe()?;
            }
            work()
        })
    }

    pub(super) fn listing(&self, folder: Folder) -> Result<Listing> {
        if let Some(listing) = self.listings.borrow().get(&folder) {
            return Ok(listing.clone());
        }
        let listing = Listing::scan(self, folder)?;
        self.listings.borrow_mut().insert(folder, listing.clone());
        Ok(listing)
    }

    fn observe(&self) -> Result<()> {
        let mut unmet = Rc::unwrap_or_clone(self.fold::<Seen>()?).0;
        for folder in [Folder::Tasks, Folder::Notes] {
            let listing = self.listing(folder)?;
            for file in listing.files.iter() {
                let name = folder.file(&file.id);
                if unmet.remove(&name) != Some(file.hash) {
                    let text = folder.text(&self.root, &file.id).unwrap_or_default();
                    self.journal.record(FileObserved { file: name.into(), text })?;
                }
            }
            // What cannot be read is not gone.
            for (id, _) in &listing.damaged {
                unmet.remove(&folder.file(id));
            }
        }
        let mut gone: Vec<String> = unmet.into_keys().map(Into::into).collect();
        gone.sort();
        gone.into_iter().try_for_each(|file| self.journal.record(FileObserved { file, text: None }))
    }

    pub fn path(&self, folder: Folder, id: &str) -> PathBuf {
        folder.path(&self.root, id)
    }

    /// Records a change and renders it, inside [`Workspace::write`]. No text removes the file.
    pub fn put(&self, folder: Folder, id: &str, change: Change, text: Option<&str>) -> Result<()> {
        if text.is_some_and(|text| text.len() > MAX_RECORD) {
            return Err(refuse!(Usage, "record-too-large"));
        }
        own_dir(&self.root, &folder.dir("".as_ref()))?;
        let file = folder.file(id).into();
        self.journal.record(FileWritten { file, change, text: text.map(str::to_owned) })?;
        match text {
            Some(text) => files::write_atomic(&self.path(folder, id), text.as_bytes())?,
            None => fs_err::remove_file(self.path(folder, id))?,
        }
        self.listings.borrow_mut().entry(folder).and_modify(|listing| listing.put(id, text));
        Ok(())
    }
}
