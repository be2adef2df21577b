//! Reading events back. Every body is checked against its hash on the way out.

use projections::event::{Event, Header, Recorded};
use projections::ids::Seq;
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
        self.local(
            E::KIND,
            subject,
            &format!("ORDER BY id DESC LIMIT {count}"),
            &mut |header, body| {
                events.push(decode(header, body)?);
                Ok(())
            },
        )?;
        Ok(events)
    }

    /// Like [`Self::latest`], among the events whose body has the text `value` under `field`.
    pub fn latest_with<E: Event>(
        &self,
        subject: Option<&str>,
        field: &'static str,
        value: &str,
    ) -> Result<Option<Recorded<E>>> {
        let mut found = None;
        let clause = format!(
            "+origin = ?1 AND kind = ?2 AND (?3 IS NULL OR subject = ?3) AND body ->> '{field}' = ?4
             ORDER BY id DESC LIMIT 1"
        );
        self.select(
            &clause,
            &[&self.origin.as_str(), &E::KIND, &subject, &value],
            &mut |header, body| {
                found = body.map(|body| decode(&header, body)).transpose()?;
                Ok(())
            },
        )?;
        Ok(found)
    }

    /// This machine's events after one. The bodies of the earlier ones are never read.
    pub fn after(&self, seq: Seq) -> impl Log {
        After(self, seq)
    }

    fn local(&self, kind: &str, subject: Option<&str>, rest: &str, visit: Visit<'_>) -> Result<()> {
        // The `+` keeps SQLite on the index of kinds.
        let about = if subject.is_some() { "subject = ?3" } else { "?3 IS NULL" };
        let clause = format!("+origin = ?1 AND kind = ?2 AND {about} {rest}");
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
        Ok(self.local(kind, subject, "ORDER BY id", visit)?)
    }
}

struct After<'a>(&'a Ledger, Seq);

impl Log for After<'_> {
    fn scan(&self, kind: &str, subject: Option<&str>, visit: Visit<'_>) -> Result<(), Fault> {
        Ok(self.0.local(kind, subject, &format!("AND +seq > {} ORDER BY id", self.1), visit)?)
    }
}
