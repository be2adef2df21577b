//! Reading events back. Every body is checked against its hash on the way out.

use projections::event::{Event, Header, Recorded};
use projections::log::{Fault, Log, Visit, decode};
use rusqlite::ToSql;

use super::{Ledger, rows};
use crate::error::Result;

impl Ledger {
    /// This machine's newest event of a kind, about `subject` if given.
    pub fn latest<E: Event>(&self, subject: Option<&str>) -> Result<Option<Recorded<E>>> {
        Ok(self.newest(subject, 1)?.pop())
    }

    /// This machine's last `count` events of a kind, newest first.
    pub fn newest<E: Event>(
        &self,
        subject: Option<&str>,
        count: usize,
    ) -> Result<Vec<Recorded<E>>> {
        let mut events = Vec::new();
        self.local(E::KIND, subject, &format!("DESC LIMIT {count}"), &mut |header, body| {
            events.push(decode(header, body)?);
            Ok(())
        })?;
        Ok(events)
    }

    fn local(
        &self,
        kind: &str,
        subject: Option<&str>,
        order: &str,
        visit: Visit<'_>,
    ) -> Result<()> {
        // The `+` keeps SQLite on the index of kinds.
        let about = if subject.is_some() { "subject = ?3" } else { "?3 IS NULL" };
        let clause = format!("+origin = ?1 AND kind = ?2 AND {about} ORDER BY id {order}");
        self.select(&clause, &[&self.origin.as_str(), &kind, &subject], &mut |header, body| {
            Ok(body.map_or(Ok(()), |body| visit(&header, body))?)
        })
    }

    /// Visits the events that an SQL `WHERE` clause picks.
    pub(super) fn select(
        &self,
        clause: &str,
        parameters: &[&dyn ToSql],
        visit: &mut dyn FnMut(Header, Option<&str>) -> Result<()>,
    ) -> Result<()> {
        let mut run = || {
            let sql = format!("SELECT {}, body FROM events WHERE {clause}", rows::HEADER);
            let mut select = self.db.prepare_cached(&sql)?;
            let mut found = select.query(parameters)?;
            while let Some(row) = found.next()? {
                let (header, body) = rows::checked(row, &self.origin)?;
                visit(header, body)?;
            }
            Ok(())
        };
        run().map_err(|error| self.located(error))
    }
}

impl Log for Ledger {
    fn scan(&self, kind: &str, subject: Option<&str>, visit: Visit<'_>) -> Result<(), Fault> {
        Ok(self.local(kind, subject, "", visit)?)
    }
}
