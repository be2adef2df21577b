//! The events that a report covers: some machines, up to some moment.

use std::collections::BTreeSet;

use projections::ids::{Origin, Seq};
use projections::log::{Fault, Log, LogExt, Visit};
use projections::machines::Machines;
use projections::store::{Memory, Pages, Projection, Source};
use rusqlite::OptionalExtension;

use super::Ledger;
use crate::error::{Error, Result};

/// What a user can narrow a report to.
#[derive(Debug, Clone, Default)]
pub struct Scope {
    /// An origin, the start of one, or `local`.
    pub machine: Option<String>,
    /// The last local event to include.
    pub as_of: Option<Seq>,
}

#[derive(Clone)]
pub struct View<'a> {
    pub(super) ledger: &'a Ledger,
    pub(super) origins: BTreeSet<Origin>,
    /// Row ids: the last one left out, and the last one included, if there is a limit.
    pub(super) after: i64,
    pub(super) up_to: Option<i64>,
    unfilled: BTreeSet<(Origin, Seq)>,
}

impl Ledger {
    /// This machine's events.
    pub fn local_view(&self) -> View<'_> {
        let origins = BTreeSet::from([self.origin.clone()]);
        View { ledger: self, origins, after: 0, up_to: None, unfilled: BTreeSet::new() }
    }

    pub fn machines(&self) -> Result<Machines> {
        Ok(Machines::fold(self.all()?, Seq::MAX))
    }

    pub fn view(&self, scope: &Scope) -> Result<View<'_>> {
        let machines = Machines::fold(self.all()?, scope.as_of.unwrap_or(Seq::MAX));
        let mut view = self.local_view();
        view.origins.extend(machines.covered().cloned());
        if let Some(machine) = &scope.machine {
            view.origins = BTreeSet::from([self.origin_named(machine, &view.origins)?]);
        }
        view.up_to = scope.as_of.map(|seq| self.row_id(seq)).transpose()?;
        view.unfilled = machines.unfilled;
        Ok(view)
    }

    /// The one origin of `known` that a user's word names.
    pub fn origin_named(&self, word: &str, known: &BTreeSet<Origin>) -> Result<Origin> {
        let word = word.trim().to_lowercase();
        let matches: Vec<_> =
            known.iter().filter(|origin| origin.as_str().starts_with(&word)).collect();
        match matches[..] {
            _ if word == "local" && known.contains(&self.origin) => Ok(self.origin.clone()),
            [origin] => Ok(origin.clone()),
            _ => Err(Error::usage(
                "unknown-machine",
                format!("`{word}` does not name exactly one machine."),
            )
            .hint("Run `token-harness history --by machine` to list them.")),
        }
    }

    /// Where a local event stands in the order of arrival. Event 0 is before all.
    pub(super) fn row_id(&self, seq: Seq) -> Result<i64> {
        let sql = "SELECT id FROM events WHERE origin = ? AND seq = ?";
        let key = (self.origin.as_str(), i64::try_from(seq).unwrap_or(-1));
        let id = self.db.query_row(sql, key, |row| row.get(0)).optional()?;
        id.or((seq == 0).then_some(0)).ok_or_else(|| unknown_event(seq))
    }
}

pub(super) fn unknown_event(seq: Seq) -> Error {
    Error::usage("unknown-event", format!("There is no event {seq}."))
        .hint("Run `token-harness log` to see the latest events.")
}

impl View<'_> {
    pub fn ledger(&self) -> &Ledger {
        self.ledger
    }

    pub fn origins(&self) -> &BTreeSet<Origin> {
        &self.origins
    }

    /// Brings the projections' caches up to date. A view of the past has none.
    pub fn catch_up(&self, projections: &[&dyn Projection]) -> Result<()> {
        let mut cached = projections.iter().filter(|_| self.up_to.is_none());
        cached.try_for_each(|projection| self.refresh(*projection).map(drop))
    }

    /// Catches up, then runs `report` on one state of the ledger.
    pub fn read<T>(
        &self,
        projections: &[&dyn Projection],
        report: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        self.catch_up(projections)?;
        self.ledger.snapshot(report)
    }
}

impl Log for View<'_> {
    fn scan(&self, kind: &str, subject: Option<&str>, visit: Visit<'_>) -> Result<(), Fault> {
        // Only a plain comparison lets SQLite use the index of subjects.
        let about = if subject.is_some() { "subject = ?4" } else { "?4 IS NULL" };
        let clause = &format!(
            "kind = ?1 AND id > ?2 AND id <= ?3 AND {about}
             AND +origin IN (SELECT value FROM json_each(?5)) ORDER BY id"
        );
        let origins = serde_json::to_string(&self.origins).map_err(Error::from)?;
        let parameters =
            rusqlite::params![kind, self.after, self.up_to.unwrap_or(i64::MAX), subject, origins];
        Ok(self.ledger.select(clause, parameters, &mut |header, body| {
            let arrived = !self.unfilled.contains(&(header.origin.clone(), header.seq));
            Ok(body.filter(|_| arrived).map_or(Ok(()), |body| visit(&header, body))?)
        })?)
    }
}

impl Source for View<'_> {
    fn folded(&self, projection: &dyn Projection) -> Result<Box<dyn Pages + '_>, Fault> {
        match self.cached(projection)? {
            Some(pages) => Ok(pages),
            None => Ok(Box::new(Memory::folded(self, projection)?)),
        }
    }
}
