//! The ledger's workflow events, with those that applied imports carry put in their places.

use std::cell::Cell;

use projections::ids::{SaltedId, Seq};
use projections::log::{Fault, Log, Visit};
use projections::work::imported::{self, Carried};
use projections::work::{FactLog, Facts, Pick};

use super::spool::Spooled;
use crate::ledger::Ledger;

/// A fact inside an import's event, which reads as if it stood in that event's place.
struct Imported {
    seq: Seq,
    worktree: String,
    event: Spooled,
}

#[derive(Default)]
pub struct Imports {
    facts: Vec<Imported>,
    /// Names the imports in force. A fold made under others is of no use.
    pub rules: String,
}

impl Imports {
    pub fn read(facts: Facts<'_>) -> Result<Self, Fault> {
        let mut imports = Self::default();
        for import in imported::standing(facts)? {
            imports.rules += &format!("{},", import.seq);
            for (at, carried) in &import.body.fact.carried {
                let event = match carried {
                    Carried::Note(fact) => Spooled::of(*at, fact),
                    Carried::Session(fact) => Spooled::of(*at, fact),
                    Carried::Focus(fact) => Spooled::of(import.body.at, fact),
                    Carried::Delegation(fact) => Spooled::of(*at, fact),
                    Carried::Run { .. } | Carried::Failure { .. } | Carried::Approval { .. } => {
                        continue;
                    }
                };
                let worktree = import.body.worktree.clone();
                imports.facts.push(Imported { seq: import.seq, worktree, event });
            }
        }
        Ok(imports)
    }
}

pub struct Stored<'a> {
    pub ledger: &'a Ledger,
    pub imports: &'a Imports,
    /// How many of the ledger's events have been picked.
    pub picked: Cell<usize>,
}

/// Whether an event that has no row of its own may be among those picked.
pub fn is_within(pick: Pick<'_>, seq: Seq) -> bool {
    !matches!(pick, Pick::After(last) if seq <= last)
}

impl Log for Stored<'_> {
    fn scan(&self, kind: &str, subject: Option<&str>, visit: Visit<'_>) -> Result<(), Fault> {
        self.ledger.scan(kind, subject, visit)
    }
}

impl FactLog for Stored<'_> {
    fn pick(
        &self,
        kind: &str,
        project: &str,
        pick: Pick<'_>,
        visit: Visit<'_>,
    ) -> Result<(), Fault> {
        let (id, imported) = (SaltedId::new(project), self.imports.facts.iter());
        let mut imported =
            imported.filter(|it| it.event.kind == kind && is_within(pick, it.seq)).peekable();
        self.ledger.pick(kind, project, pick, &mut |header, body| {
            while let Some(it) = imported.next_if(|it| it.seq < header.seq) {
                it.event.visit(it.seq, &id, &it.worktree, visit)?;
            }
            self.picked.update(|count| count + 1);
            visit(header, body)
        })?;
        imported.try_for_each(|it| it.event.visit(it.seq, &id, &it.worktree, visit))
    }
}
