//! Snapshots and plan contents, stored under their hash. They can hold secrets, so nothing lists
//! or exports them.

use projections::ids::Digest;
use rusqlite::OptionalExtension;

use super::{Ledger, damage};
use crate::error::Result;

impl Ledger {
    pub fn put_blob(&self, bytes: &[u8]) -> Result<Digest> {
        let digest = Digest::of(bytes);
        self.write(|| {
            self.db.execute(
                "INSERT OR IGNORE INTO blobs VALUES (?, ?)",
                (digest.to_string(), bytes),
            )?;
            Ok(digest)
        })
    }

    /// A blob that an event refers to. Its absence is damage.
    pub fn blob(&self, digest: Digest) -> Result<Vec<u8>> {
        self.sound_blob(digest)?.ok_or_else(|| {
            self.located(damage::error(format!("Blob {} is missing or damaged.", digest.short())))
        })
    }

    pub(super) fn sound_blob(&self, digest: Digest) -> Result<Option<Vec<u8>>> {
        let mut select =
            self.db.prepare_cached("SELECT CAST(bytes AS BLOB) FROM blobs WHERE digest = ?")?;
        let bytes: Option<Vec<u8>> =
            select.query_row([digest.to_string()], |row| row.get(0)).optional()?;
        Ok(bytes.filter(|bytes| Digest::of(bytes) == digest))
    }
}
