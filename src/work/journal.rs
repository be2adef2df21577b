//! A worktree's events: the ledger, or the spool where the ledger cannot be written.

use std::cell::{Cell, OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::time::Duration;

use projections::event::Header;
use projections::ids::{Digest, Origin, SaltedId, Seq};
use projections::log::{Fault, Log, Visit};
use projections::work::files::SpoolDrained;
use projections::work::imported::{self, Carried};
use projections::work::{Fact, Facts, WorkEvent};

use super::spool::{self, Spooled};
use super::text::warning;
use crate::error::{Error, Result};
use crate::host::Host;
use crate::ledger::{Ledger, NameKind};
use crate::sys::repo;

/// Spooled events come after all of the ledger's.
const FIRST_SPOOLED: Seq = 1 << 62;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Writing {
    Ledger,
    Spool,
}

/// A fact inside an import's event, which reads as if it stood in that event's place.
struct Imported {
    seq: Seq,
    worktree: String,
    event: Spooled,
}

pub struct Journal {
    host: Host,
    root: PathBuf,
    worktree: String,
    project: SaltedId,
    /// `None` where it cannot even be read.
    ledger: Option<Ledger>,
    /// What waits in the spool, and what the running transaction will add to it.
    waiting: RefCell<Vec<Spooled>>,
    writing: Cell<Option<Writing>>,
    /// What applied imports carry, read on first use.
    imported: OnceCell<Vec<Imported>>,
    /// False for hooks, which leave no spool in a project that does not use the workflow.
    may_create: bool,
}

fn is_out_of_reach(error: &Error) -> bool {
    matches!(
        error.code(),
        "ledger-unwritable" | "ledger-busy" | "no-permission" | "not-found" | "io"
    )
}

impl Journal {
    /// With `patience`, a busy ledger is waited for only that long before events are spooled.
    pub fn open(host: &Host, root: &Path, patience: Option<Duration>) -> Result<Self> {
        let ledger = match Ledger::open(host) {
            Err(error) if is_out_of_reach(&error) => Ledger::open_frozen(host).ok(),
            opened => Some(opened?),
        };
        if let Some((ledger, limit)) = ledger.as_ref().zip(patience) {
            ledger.wait_at_most(limit)?;
        }
        let name = repo::project_of(root).to_string_lossy().into_owned();
        let project = ledger.as_ref().map_or("".into(), |it| it.salted(NameKind::Project, &name));
        let (host, worktree) = (host.clone(), root.to_string_lossy().into_owned());
        let (waiting, writing) = Default::default();
        let journal = Self {
            host,
            root: root.to_owned(),
            worktree,
            project,
            ledger,
            waiting,
            writing,
            imported: OnceCell::new(),
            may_create: patience.is_none(),
        };
        if !spool::read(&journal.host, None, root)?.is_empty() {
            journal.transaction(|| Ok(()))?;
        }
        Ok(journal)
    }

    pub fn ledger(&self) -> Option<&Ledger> {
        self.ledger.as_ref()
    }

    pub fn facts(&self) -> Facts<'_> {
        Facts { log: self, project: &self.project, worktree: &self.worktree }
    }

    /// Runs `work` as the only writer, and stores all that it records or none. Calls may nest.
    pub fn transaction<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.writing.get().is_some() {
            return work();
        }
        let writable = match self.ledger.as_ref().map(|ledger| self.drain(ledger).map(|()| ledger))
        {
            Some(Err(error)) if is_out_of_reach(&error) => None,
            drained => drained.transpose()?,
        };
        self.writing.set(Some(if writable.is_some() { Writing::Ledger } else { Writing::Spool }));
        let result = match writable {
            Some(ledger) => ledger.write(work),
            None => self.spooling(work),
        };
        self.writing.set(None);
        result
    }

    /// Appends what waits in the spool. It fails if the ledger cannot be written, even with nothing
    /// to append.
    fn drain(&self, ledger: &Ledger) -> Result<()> {
        let batches = ledger.write(|| {
            ledger.require_writable()?;
            let batches = spool::read(&self.host, Some(ledger), &self.root)?;
            if !batches.is_empty() {
                let drained = Facts { log: ledger, ..self.facts() }.all::<SpoolDrained>()?;
                for (_, batch) in &batches {
                    if drained.iter().all(|done| done.batch != batch.id) {
                        let append =
                            |it: &Spooled| it.append(ledger, &self.project, &self.worktree);
                        batch.events.iter().try_for_each(append)?;
                        ledger.append(&self.event(SpoolDrained { batch: batch.id.clone() }))?;
                    }
                }
            }
            Ok(batches)
        })?;
        for (path, _) in batches {
            // A file that stays is recognised by its id next time.
            let _ = std::fs::remove_file(path);
        }
        self.waiting.take();
        Ok(())
    }

    fn spooling<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let drained = self.facts().all::<SpoolDrained>()?;
        let batches = spool::read(&self.host, self.ledger(), &self.root)?.into_iter();
        let batches =
            batches.filter(|(_, batch)| drained.iter().all(|done| done.batch != batch.id));
        self.waiting.replace(batches.flat_map(|(_, batch)| batch.events).collect());
        let before = self.waiting.borrow().len();
        let value = work()?;
        let added = self.waiting.borrow()[before..].to_vec();
        if self.ledger.is_none() && added.iter().any(Spooled::needs_seal) {
            self.host.report(warning!("evidence-not-kept"));
        }
        if !added.is_empty() && (self.may_create || self.root.join(super::DIR).is_dir()) {
            spool::write(self.ledger(), &self.root, added)?;
        }
        Ok(value)
    }

    fn event<F>(&self, fact: F) -> WorkEvent<F> {
        let (project, worktree) = (self.project.clone(), self.worktree.clone());
        WorkEvent { project, worktree, at: self.host.now(), fact }
    }

    pub fn record<F: Fact>(&self, fact: F) -> Result<()> {
        self.transaction(|| match (&self.ledger, self.writing.get()) {
            (Some(ledger), Some(Writing::Ledger)) => ledger.append(&self.event(fact)).map(drop),
            _ => {
                self.waiting.borrow_mut().push(Spooled::of(self.host.now(), &fact));
                Ok(())
            }
        })
    }
}

impl Journal {
    fn imported(&self, ledger: &Ledger) -> Result<&[Imported], Fault> {
        if let Some(imported) = self.imported.get() {
            return Ok(imported);
        }
        let mut found = Vec::new();
        for import in imported::standing(Facts { log: ledger, ..self.facts() })? {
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
                found.push(Imported {
                    seq: import.seq,
                    worktree: import.body.worktree.clone(),
                    event,
                });
            }
        }
        Ok(self.imported.get_or_init(|| found))
    }

    /// Visits an event that has no row of its own.
    fn visit_loose(
        &self,
        seq: Seq,
        worktree: &str,
        event: &Spooled,
        visit: Visit<'_>,
    ) -> Result<(), Fault> {
        let header = Header {
            origin: Origin::new("spool"),
            seq,
            at: event.at,
            kind: event.kind.clone(),
            version: 1,
            subject: Some(self.project.to_string()),
            day: None,
            body_hash: Digest::default(),
            hash: Digest::default(),
        };
        visit(&header, &event.body(&self.project, worktree))
    }
}

impl Log for Journal {
    fn scan(&self, kind: &str, subject: Option<&str>, visit: Visit<'_>) -> Result<(), Fault> {
        if let Some(ledger) = &self.ledger {
            let mut imported =
                self.imported(ledger)?.iter().filter(|it| it.event.kind == kind).peekable();
            ledger.scan(kind, subject, &mut |header, body| {
                while let Some(it) = imported.next_if(|it| it.seq < header.seq) {
                    self.visit_loose(it.seq, &it.worktree, &it.event, visit)?;
                }
                visit(header, body)
            })?;
            imported.try_for_each(|it| self.visit_loose(it.seq, &it.worktree, &it.event, visit))?;
        }
        let waiting = self.waiting.borrow();
        let mut waiting = (FIRST_SPOOLED..).zip(waiting.iter()).filter(|(_, it)| it.kind == kind);
        waiting.try_for_each(|(seq, event)| self.visit_loose(seq, &self.worktree, event, visit))
    }
}
