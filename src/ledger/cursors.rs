//! How far each source has been read. A cursor only saves time: without it the source is read
//! again, and nothing new is found.

use rusqlite::OptionalExtension;
use rustc_hash::FxHashSet;

use super::Ledger;
use crate::error::Result;

pub struct Cursor {
    /// A hash of the importer and the source's path.
    pub id: i64,
    /// A hash of the source's path, size and times when it was read to its end.
    pub stamp: i64,
    /// The importer's own note of where it stopped.
    pub position: Vec<u8>,
}

impl Ledger {
    /// The stamps of all sources that an importer has read to their end.
    pub fn stamps(&self, importer: &str) -> Result<FxHashSet<i64>> {
        let mut select = self.db.prepare_cached("SELECT stamp FROM cursors WHERE importer = ?")?;
        Ok(select.query_map([importer], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    pub fn position(&self, id: i64) -> Result<Vec<u8>> {
        let mut select = self.db.prepare_cached("SELECT position FROM cursors WHERE id = ?")?;
        Ok(select.query_row([id], |row| row.get(0)).optional()?.unwrap_or_default())
    }

    pub fn save_cursor(&self, importer: &str, cursor: &Cursor) -> Result<()> {
        let mut replace = self.db.prepare_cached("REPLACE INTO cursors VALUES (?, ?, ?, ?)")?;
        replace.execute((cursor.id, importer, cursor.stamp, &cursor.position))?;
        Ok(())
    }

    pub fn drop_cursors(&self) -> Result<()> {
        self.write(|| Ok(self.db.execute_batch("DELETE FROM cursors")?))
    }
}
