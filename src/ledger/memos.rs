//! Small derived values, kept whole. A memo only saves time, so one that is missing, unreadable or
//! made under other rules counts as none, and keeping one never waits or fails.

use std::time::Duration;

use projections::store::fast_hash;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Ledger;
use crate::error::Result;

/// Worktrees come and go, so only the memos that were written last stay.
const KEPT: u32 = 200;

impl Ledger {
    pub fn memo<T: DeserializeOwned>(&self, name: &str, rules: &str) -> Option<T> {
        let sql = "SELECT hash, bytes FROM memos WHERE name = ? AND rules = ?";
        let read = |row: &rusqlite::Row<'_>| {
            let bytes = row.get_ref(1)?.as_blob()?;
            let is_sound = row.get::<_, i64>(0)? == fast_hash(bytes) as i64;
            Ok(is_sound.then(|| postcard::from_bytes(bytes).ok()).flatten())
        };
        self.db.prepare_cached(sql).ok()?.query_row([name, rules], read).ok()?
    }

    pub fn keep_memo(&self, name: &str, rules: &str, value: &impl Serialize) {
        let store = || -> Result<()> {
            self.require_writable()?;
            let bytes = postcard::to_stdvec(value).expect("a memo's lists have known lengths");
            let row = (name, rules, fast_hash(&bytes) as i64, bytes);
            self.db.execute("REPLACE INTO memos VALUES (?, ?, ?, ?)", row)?;
            let old = "SELECT rowid FROM memos ORDER BY rowid DESC LIMIT -1 OFFSET ?";
            self.db.execute(&format!("DELETE FROM memos WHERE rowid IN ({old})"), [KEPT])?;
            Ok(())
        };
        let without_waiting = || -> Result<()> {
            let patience = self.db.pragma_query_value(None, "busy_timeout", |row| row.get(0))?;
            self.wait_at_most(Duration::ZERO)?;
            let stored = self.write(store);
            self.wait_at_most(Duration::from_millis(patience)).and(stored)
        };
        // A write that failed inside another's transaction could end that too.
        if self.db.is_autocommit() {
            let _ = without_waiting();
        }
    }
}
