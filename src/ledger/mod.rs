//! The append-only log, in one SQLite file. `docs/ledger.md` describes the format.

use std::path::{Path, PathBuf};
use std::time::Duration;

use projections::ids::{Origin, SaltedId};
use rusqlite::{Connection, OpenFlags};

use self::create::{Identity, create};
use self::errors::in_state_dir;
use crate::error::{Error, Exit, Result};
use crate::host::Host;
use crate::sys::files::{self, Lock};

mod append;
mod blobs;
mod cache;
pub mod checkpoint;
mod create;
mod cursors;
mod damage;
mod errors;
mod facts;
mod foreign;
mod frozen;
pub mod listing;
mod memos;
pub mod naming;
mod read;
pub mod recover;
mod rows;
pub mod signing;
pub mod verify;
mod view;

pub use cursors::Cursor;
pub use errors::UNWRITABLE;
pub use naming::{NameKind, Namer};
pub use view::{Scope, View};

const FILE: &str = "ledger.db";
/// The lock that is held while that file is made or replaced.
const CREATING: &str = "create.lock";
/// The layout of the tables, kept in SQLite's `user_version`.
const FORMAT: u32 = 1;
/// How long a writer waits for another.
const PATIENCE: Duration = Duration::from_secs(60);
/// Enough for another process to open or close the file, which shuts readers out for an instant.
const BLINK: Duration = Duration::from_millis(20);

/// An open ledger. As a [`projections::log::Log`] it yields this machine's events only, so another
/// machine's can never decide anything here.
pub struct Ledger {
    db: Connection,
    host: Host,
    path: PathBuf,
    origin: Origin,
    salt: [u8; 32],
    /// Why it could be opened only for reading.
    frozen: Option<Error>,
}

impl Ledger {
    /// Opens the host's ledger, creating it on first use.
    pub fn open(host: &Host) -> Result<Self> {
        Self::open_file(host, &Self::created(host, |lock| Ok(Lock::wait(lock)?))?)
    }

    /// Like [`Ledger::open`], but it and every write fail with `ledger-busy` rather than wait.
    pub fn open_without_waiting(host: &Host) -> Result<Self> {
        let busy = || Error::new(Exit::Conflict, "ledger-busy", "The ledger is being created.");
        let path = Self::created(host, |lock| Lock::attempt(lock)?.ok_or_else(busy))?;
        let ledger = Self::open_within(host, &path, BLINK)?;
        ledger.wait_at_most(Duration::ZERO)?;
        Ok(ledger)
    }

    fn created(host: &Host, lock: impl FnOnce(&Path) -> Result<Lock>) -> Result<PathBuf> {
        let path = Self::path_for(host);
        if !exists(&path) {
            files::create_private_dir(&host.state_dir()).map_err(in_state_dir)?;
            let _creating = lock(&host.state_dir().join(CREATING)).map_err(in_state_dir)?;
            if !exists(&path) {
                create(&path, &Identity::random())
                    .map_err(|error| in_state_dir(error).path(&path))?;
            }
        }
        Ok(path)
    }

    /// Waits for a lock in the state directory, for work that is about to write.
    pub fn lock(&self, name: &str) -> Result<Lock> {
        self.refuse_if_frozen()?;
        Lock::wait(&self.host.state_dir().join(name)).map_err(in_state_dir)
    }

    /// Opens the host's ledger if there is one, and creates nothing.
    pub fn open_existing(host: &Host) -> Result<Option<Self>> {
        let path = Self::path_for(host);
        exists(&path).then(|| Self::open_file(host, &path)).transpose()
    }

    pub fn path_for(host: &Host) -> PathBuf {
        host.state_dir().join(FILE)
    }

    fn open_file(host: &Host, path: &Path) -> Result<Self> {
        Self::open_within(host, path, PATIENCE)
    }

    fn open_within(host: &Host, path: &Path, patience: Duration) -> Result<Self> {
        let open = || -> Result<Self> {
            let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
            let db = Connection::open_with_flags(path, flags)?;
            db.busy_timeout(patience)?;
            Self::over(db, host, path)
        };
        open().map_err(|error| error.path(path)).or_else(|error| Self::open_instead(host, error))
    }

    fn over(db: Connection, host: &Host, path: &Path) -> Result<Self> {
        let format: u32 = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
        if format > FORMAT {
            let message = format!("The ledger has format {format}, from a newer release.");
            return Err(Error::new(Exit::Unsupported, "newer-format", message)
                .hint("Update token-harness. The ledger was left untouched."));
        }
        // Early checkpoints keep the log short, and leave an import little to do when it ends.
        db.execute_batch("PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 128")?;
        // Otherwise each statement copies the pages that it changes to the system's temporary folder.
        db.pragma_update(None, "temp_store", "MEMORY")?;
        let Identity { origin, salt, .. } = Identity::read(&db)?;
        Ok(Self { db, host: host.clone(), path: path.to_owned(), origin, salt, frozen: None })
    }

    pub fn host(&self) -> &Host {
        &self.host
    }

    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// Makes writes fail with `ledger-busy` after `limit`, for callers that must never wait.
    pub fn wait_at_most(&self, limit: Duration) -> Result<()> {
        Ok(self.db.busy_timeout(limit)?)
    }

    /// Runs `work` as the only writer: what it reads stays true, and all of its appends are stored
    /// or none. Calls may nest.
    pub fn write<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.refuse_if_frozen()?;
        self.transaction("BEGIN IMMEDIATE", work)
    }

    /// Runs `work` on one unchanging state of the ledger, without holding writers up.
    pub fn snapshot<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.transaction("BEGIN", work)
    }

    fn transaction<T>(&self, begin: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if !self.db.is_autocommit() {
            return work();
        }
        let attempt = || {
            self.db.execute_batch(begin)?;
            let value = work()?;
            self.db.execute_batch("COMMIT")?;
            Ok(value)
        };
        attempt().map_err(|error| {
            // After some errors SQLite has rolled back already.
            let _ = self.db.execute_batch("ROLLBACK");
            self.located(error)
        })
    }

    /// The id that stands for a name in shareable events. [`Namer`] also records the name.
    pub fn salted(&self, kind: NameKind, name: &str) -> SaltedId {
        naming::salted(&self.salt, kind, name)
    }
}

fn exists(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.len() > 0)
}
