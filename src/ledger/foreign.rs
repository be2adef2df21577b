//! Other machines' chains. They are stored under their own origin, and only reports read them.

use projections::chain::Head;
use projections::event::Header;
use projections::ids::{Digest, Origin, Seq};
use projections::machines::{Change, MachineChanged, PublicKey};
use rusqlite::OptionalExtension;

use super::{Identity, Ledger, rows};
use crate::error::{Error, Exit, Result};

/// What storing a chain added.
#[derive(Debug, Clone, Copy, Default)]
pub struct Added {
    pub events: u64,
    pub bodies: u64,
}

impl Ledger {
    pub(super) fn hash_at(&self, origin: &Origin, seq: Seq) -> Result<Option<Digest>> {
        let sql = "SELECT hash FROM events WHERE origin = ? AND seq = ?";
        let hash = self
            .db
            .query_row(sql, (origin.as_str(), seq), |row| row.get::<_, String>(0))
            .optional()?;
        Ok(hash.and_then(|hash| hash.parse().ok()))
    }

    /// Visits this machine's chain from its first event, checking each link.
    pub fn each_local(&self, mut visit: impl FnMut(Header, Option<&str>)) -> Result<Head> {
        let mut head = Head::default();
        self.select("origin = ? ORDER BY seq", &[&self.origin.as_str()], &mut |header, body| {
            let damaged =
                |cause| super::damage::error(format!("Event {} is damaged: {cause}.", header.seq));
            head.advance(&header, None).map_err(damaged)?;
            visit(header, body);
            Ok(())
        })?;
        Ok(head)
    }

    /// Stores what is new of a verified chain that starts at event 1, or nothing at all.
    pub fn store_chain(
        &self,
        origin: &Origin,
        key: &PublicKey,
        chain: &[(&Header, Option<&str>)],
    ) -> Result<Added> {
        self.write(|| {
            let (known, stored) = (self.machines()?.latest.remove(origin), self.head(origin)?.seq);
            let (overlap, fresh) = chain.split_at(chain.len().min(stored as usize));
            let forks = match overlap.last() {
                Some((header, _)) => self.hash_at(origin, header.seq)? != Some(header.hash),
                None => false,
            };
            let is_local = *origin == self.origin;
            if forks
                || known.as_ref().is_some_and(|known| known.key != *key)
                || is_local && !fresh.is_empty()
            {
                return Err(two_histories(origin));
            }
            if is_local {
                return Ok(Added::default());
            }
            let mut fill = self.db.prepare(
                "UPDATE events SET body = ? WHERE origin = ? AND seq = ? AND body IS NULL",
            )?;
            let mut filled = Vec::new();
            for (header, body) in overlap.iter().filter(|(_, body)| body.is_some()) {
                filled.extend(
                    (fill.execute((body, origin.as_str(), header.seq))? > 0).then_some(header.seq),
                );
            }
            fresh.iter().try_for_each(|(header, body)| rows::insert(&self.db, header, *body))?;
            let added = Added { events: fresh.len() as u64, bodies: filled.len() as u64 };
            if added.events + added.bodies > 0
                || known.is_none_or(|known| known.change == Change::Forgotten)
            {
                self.change_machine(Change::Imported, origin, key.clone(), filled)?;
            }
            Ok(added)
        })
    }

    /// Leaves a machine out of reports. Its events stay. Returns whether it was in them.
    pub fn forget(&self, origin: &Origin) -> Result<bool> {
        self.write(|| {
            match self.machines()?.latest.remove(origin).filter(|it| it.change != Change::Forgotten)
            {
                Some(machine) => self
                    .change_machine(Change::Forgotten, origin, machine.key, Vec::new())
                    .map(|()| true),
                None => Ok(false),
            }
        })
    }

    fn change_machine(
        &self,
        change: Change,
        origin: &Origin,
        key: PublicKey,
        filled: Vec<Seq>,
    ) -> Result<()> {
        let Head { seq: head_seq, hash: head } = self.head(origin)?;
        // Filled bodies lie behind the caches' marks, and other sets of machines are of no more use.
        self.drop_shared_caches()?;
        self.append(&MachineChanged {
            change,
            machine: origin.clone(),
            key,
            head_seq,
            head,
            filled,
        })
        .map(drop)
    }

    /// Starts a chain under a new origin and key. The old one stays in reports as another machine's.
    pub fn take_new_origin(mut self) -> Result<Self> {
        let (machines, key) = (self.machines()?, self.public_key()?);
        let identity = Identity { salt: self.salt, ..Identity::random() };
        let old = std::mem::replace(&mut self.origin, identity.origin.clone());
        self.write(|| {
            identity.store(&self.db)?;
            self.drop_cursors()?;
            self.change_machine(Change::Inherited, &old, key, Vec::new())?;
            machines.latest.into_values().try_for_each(|it| {
                self.append(&MachineChanged { filled: Vec::new(), ..it }).map(drop)
            })
        })?;
        Ok(self)
    }
}

fn two_histories(origin: &Origin) -> Error {
    let message = format!(
        "The ledger already holds a different history of machine {origin}. Nothing was imported."
    );
    Error::new(Exit::Conflict, "two-histories", message).subject(origin).hint(
        "A state directory was copied or recovered. On that machine run `token-harness log new-origin --yes`, then export again.",
    )
}
