//! The append-only log, in one SQLite file. `docs/ledger.md` describes the format.

use std::path::{Path, PathBuf};
use std::time::Duration;

use projections::ids::{Origin, SaltedId};
use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::error::{Error, Exit, Result};
use crate::host::Host;
use crate::sys::files::{self, Lock};
use crate::sys::random;

mod append;
mod blobs;
mod cache;
pub mod checkpoint;
mod cursors;
mod damage;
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
pub use naming::{NameKind, Namer};
pub use view::{Scope, View};

const FILE: &str = "ledger.db";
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
}

impl Ledger {
    /// Opens the host's ledger, creating it on first use.
    pub fn open(host: &Host) -> Result<Self> {
        let path = Self::path_for(host);
        if !exists(&path) {
            files::create_private_dir(&host.state_dir())?;
            let _creating = Lock::wait(&host.state_dir().join("create.lock"))?;
            if !exists(&path) {
                create(&path, &Identity::random())?;
            }
        }
        Self::open_file(host, &path)
    }

    /// Like [`Ledger::open`], but it and every write fail with `ledger-busy` rather than wait.
    pub fn open_without_waiting(host: &Host) -> Result<Self> {
        let path = Self::path_for(host);
        if !exists(&path) {
            files::create_private_dir(&host.state_dir())?;
            let busy = || Error::new(Exit::Conflict, "ledger-busy", "The ledger is being created.");
            let _creating =
                Lock::attempt(&host.state_dir().join("create.lock"))?.ok_or_else(busy)?;
            if !exists(&path) {
                create(&path, &Identity::random())?;
            }
        }
        let ledger = Self::open_within(host, &path, BLINK)?;
        ledger.wait_at_most(Duration::ZERO)?;
        Ok(ledger)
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
        open().map_err(|error| error.path(path))
    }

    fn over(db: Connection, host: &Host, path: &Path) -> Result<Self> {
        let format: u32 = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
        if format > FORMAT {
            let message = format!("The ledger has format {format}, from a newer release.");
            return Err(Error::new(Exit::Unsupported, "newer-format", message)
                .hint("Update token-harness. The ledger was left untouched."));
        }
        db.pragma_update(None, "synchronous", "FULL")?;
        let Identity { origin, salt, .. } = Identity::read(&db)?;
        Ok(Self { db, host: host.clone(), path: path.to_owned(), origin, salt })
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

/// What makes a ledger itself. Only the origin ever leaves it.
struct Identity {
    origin: Origin,
    salt: [u8; 32],
    signing_key: [u8; 32],
}

impl Identity {
    fn random() -> Self {
        let origin = Origin::new(random::hex::<8>());
        Self { origin, salt: random::bytes(), signing_key: random::bytes() }
    }

    fn read(db: &Connection) -> Result<Self> {
        let unreadable = || damage::error("The ledger's identity is unreadable.");
        let mut select =
            db.prepare("SELECT value FROM meta WHERE key = ?").map_err(|_| unreadable())?;
        let mut text = |key| select.query_row([key], |row| row.get::<_, String>(0));
        let origin = Origin::new(text("origin").map_err(|_| unreadable())?);
        let mut secret = |key| {
            text(key).ok().and_then(|text| hex::FromHex::from_hex(text).ok()).ok_or_else(unreadable)
        };
        Ok(Self { origin, salt: secret("salt")?, signing_key: secret("signing_key")? })
    }

    fn store(&self, db: &Connection) -> Result<()> {
        db.execute(
            "REPLACE INTO meta VALUES ('origin', ?), ('salt', ?), ('signing_key', ?)",
            (self.origin.as_str(), hex::encode(self.salt), hex::encode(self.signing_key)),
        )?;
        Ok(())
    }
}

/// Builds the file aside and moves it into place, so that nobody sees half a ledger.
fn create(path: &Path, identity: &Identity) -> Result<()> {
    let draft = tempfile::Builder::new().prefix("ledger.new").tempfile_in(path.with_file_name(""));
    let draft = draft.map_err(|error| files::naming(path, error))?;
    let db = Connection::open(draft.path())?;
    db.execute_batch(&format!(
        "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
         PRAGMA user_version = {FORMAT}; BEGIN; {} COMMIT;",
        include_str!("schema.sql")
    ))?;
    identity.store(&db)?;
    db.pragma_update(None, "journal_mode", "WAL")?;
    db.close().map_err(|(_, error)| error)?;
    draft.as_file().sync_all()?;
    draft.persist(path).map_err(|failure| files::naming(path, failure.error))?;
    Ok(())
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        let cannot = |verb| format!("Cannot {verb} the ledger: {error}.");
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                damage::error(cannot("read"))
            }
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
                Self::new(Exit::Conflict, "ledger-busy", cannot("write to"))
                    .hint("Another program is writing to it. Try again when that has ended.")
            }
            Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
                Self::failed("ledger-unwritable", cannot("write to")).hint(
                    "Check that its disk has free space, then run this again. Nothing was lost.",
                )
            }
            Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => {
                Self::failed("ledger-unwritable", cannot("write to"))
                    .hint("Make its directory writable, or set TOKEN_HARNESS_HOME to one that is.")
            }
            _ => {
                Self::failed("ledger-error", cannot("use")).hint("Run `token-harness log verify`.")
            }
        }
    }
}
