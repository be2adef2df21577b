//! Reading the ledger where SQLite cannot create its side files: in a sandbox, a read-only
//! directory or on a full disk.

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, OpenFlags};

use super::Ledger;
use super::errors::UNWRITABLE;
use crate::error::{Error, Result};
use crate::host::Host;

impl Ledger {
    /// Opens the ledger without locks. It cannot be written, and appends that are still in the
    /// write-ahead log are not seen.
    pub fn open_frozen(host: &Host) -> Result<Self> {
        let path = Self::path_for(host);
        let escaped = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let db = Connection::open_with_flags(format!("file:{escaped}?immutable=1"), flags)?;
        Self::over(db, host, &path)
    }

    /// Opens a ledger that `error` kept from being written, provided that nothing would go unseen.
    pub(super) fn open_instead(host: &Host, error: Error) -> Result<Self> {
        match Self::open_frozen(host) {
            Ok(ledger) if error.code() == UNWRITABLE && !has_pending_writes(host) => {
                Ok(Self { frozen: Some(error), ..ledger })
            }
            _ => Err(error),
        }
    }

    pub(super) fn refuse_if_frozen(&self) -> Result<()> {
        self.frozen.clone().map_or(Ok(()), Err)
    }

    /// Fails as a write would. SQLite begins a write transaction on a read-only file without
    /// complaint.
    pub fn require_writable(&self) -> Result<()> {
        Ok(self.db.execute_batch("DELETE FROM meta WHERE 0")?)
    }
}

/// Whether the write-ahead log holds anything.
pub(super) fn has_pending_writes(host: &Host) -> bool {
    super::exists(&Ledger::path_for(host).with_extension("db-wal"))
}
