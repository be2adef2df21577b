//! Reading the ledger from inside a sandbox, where SQLite cannot create its side files.

use rusqlite::{Connection, OpenFlags};

use super::Ledger;
use crate::error::Result;
use crate::host::Host;

impl Ledger {
    /// Opens the ledger without locks. It cannot be written, and appends that are still in the
    /// write-ahead log are not seen.
    pub fn open_frozen(host: &Host) -> Result<Self> {
        let path = Self::path_for(host);
        let escaped =
            path.to_string_lossy().replace('%', "%25").replace('?', "%3f").replace('#', "%23");
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let db = Connection::open_with_flags(format!("file:{escaped}?immutable=1"), flags)?;
        Self::over(db, host, &path)
    }

    /// Fails as a write would. SQLite begins a write transaction on a read-only file without
    /// complaint.
    pub fn require_writable(&self) -> Result<()> {
        Ok(self.db.execute_batch("DELETE FROM meta WHERE 0")?)
    }
}
