//! A new ledger's file and identity.

use std::collections::BTreeSet;
use std::path::Path;

use projections::ids::Origin;
use rusqlite::Connection;

use super::{FORMAT, damage};
use crate::error::Result;
use crate::sys::{files, random};

const LAYOUT: &str = include_str!("schema.sql");

/// What makes a ledger itself. Only the origin ever leaves it.
pub(super) struct Identity {
    pub origin: Origin,
    pub salt: [u8; 32],
    pub signing_key: [u8; 32],
}

impl Identity {
    pub fn random() -> Self {
        let origin = Origin::new(random::hex::<8>());
        Self { origin, salt: random::bytes(), signing_key: random::bytes() }
    }

    pub fn read(db: &Connection) -> Result<Self> {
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

    pub fn store(&self, db: &Connection) -> Result<()> {
        db.execute(
            "REPLACE INTO meta VALUES ('origin', ?), ('salt', ?), ('signing_key', ?)",
            (self.origin.as_str(), hex::encode(self.salt), hex::encode(self.signing_key)),
        )?;
        Ok(())
    }
}

/// Builds the file aside and moves it into place, so that nobody sees half a ledger.
pub(super) fn create(path: &Path, identity: &Identity) -> Result<()> {
    // The caller holds a lock, so a draft that is there already was left by a process that died.
    let draft = path.with_added_extension("new");
    let file = files::open_private(&draft)?;
    file.set_len(0)?;
    let db = Connection::open(&draft)?;
    db.execute_batch(&format!(
        "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
         PRAGMA user_version = {FORMAT}; BEGIN; {LAYOUT} COMMIT;"
    ))?;
    identity.store(&db)?;
    db.pragma_update(None, "journal_mode", "WAL")?;
    db.close().map_err(|(_, error)| error)?;
    file.sync_all()?;
    drop(file);
    Ok(fs_err::rename(draft, path)?)
}

/// Whether each of our tables is as it was created. Users may add their own.
pub(super) fn has_its_layout(db: &Connection) -> rusqlite::Result<bool> {
    let tables = |db: &Connection| -> rusqlite::Result<BTreeSet<String>> {
        let sql = "SELECT concat_ws(' ', t.name, c.name, c.type, c.pk)
                   FROM sqlite_schema AS t, pragma_table_info(t.name) AS c WHERE t.type = 'table'";
        db.prepare(sql)?.query_map([], |row| row.get(0))?.collect()
    };
    let fresh = Connection::open_in_memory()?;
    fresh.execute_batch(LAYOUT)?;
    Ok(tables(&fresh)?.is_subset(&tables(db)?))
}
