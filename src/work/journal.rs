//! A worktree's events: the ledger, or the spool where the ledger cannot be written.

use std::cell::{Cell, OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use projections::ids::{SaltedId, Seq};
use projections::log::{Fault, Log, Visit};
use projections::work::files::SpoolDrained;
use projections::work::{Fact, FactLog, Facts, Fold, Pick, WorkEvent};

use super::memos::{Memo, Memos};
use super::spool::{self, Spooled};
use super::stored::{Imports, Stored, is_within};
use super::text::warning;
use crate::error::{Error, Result};
use crate::host::Host;
use crate::ledger::{Ledger, NameKind, UNWRITABLE};
use crate::sys::repo;

/// Spooled events come after all of the ledger's.
const FIRST_SPOOLED: Seq = 1 << 62;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Writing {
    Ledger,
    Spool,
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
    imports: OnceCell<Imports>,
    memos: Memos,
    /// False for hooks, which leave no spool in a project that does not use the workflow.
    may_create: bool,
}

fn is_out_of_reach(error: &Error) -> bool {
    matches!(error.code(), UNWRITABLE | "ledger-busy" | "no-permission" | "not-found" | "io")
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
            imports: OnceCell::new(),
            memos: Memos::default(),
            may_create: patience.is_none(),
        };
        if !spool::is_empty(root) {
            journal.transaction(|| Ok(()))?;
        }
        Ok(journal)
    }

    pub fn ledger(&self) -> Option<&Ledger> {
        self.ledger.as_ref()
    }

    /// Whether what is recorded now goes to the ledger, and not to the spool.
    pub fn can_append(&self) -> bool {
        let is_writable = || self.ledger().is_some_and(|it| it.require_writable().is_ok());
        self.writing.get().map_or_else(is_writable, |writing| writing == Writing::Ledger)
    }

    pub fn facts(&self) -> Facts<'_> {
        Facts { log: self, project: &self.project, worktree: &self.worktree, after: 0 }
    }

    fn stored(&self) -> Result<Option<Stored<'_>>, Fault> {
        let Some(ledger) = &self.ledger else { return Ok(None) };
        if self.imports.get().is_none() {
            let _ = self.imports.set(Imports::read(Facts { log: ledger, ..self.facts() })?);
        }
        Ok(self.imports.get().map(|imports| Stored { ledger, imports, picked: Cell::new(0) }))
    }

    /// Brings one of this worktree's memos up to date.
    pub fn memo<M: Memo>(
        &self,
        name: &str,
        rules: &str,
        update: impl FnOnce(&mut M) -> Result<usize>,
    ) -> Result<M> {
        self.memos.refresh(
            self.ledger(),
            format!("{name} {} {}", self.project, self.worktree),
            rules,
            update,
        )
    }

    /// The state after every event so far. Only the events since its memo are read.
    pub fn fold<T: Fold>(&self) -> Result<Rc<T>> {
        let mut state = Rc::<T>::default();
        if let Some(stored) = self.stored()? {
            let catch_up = |(applied, state): &mut (Seq, Rc<T>)| {
                let head = stored.ledger.head(stored.ledger.origin())?.seq;
                let after = std::mem::replace(applied, head);
                if after != head {
                    Rc::make_mut(state).absorb(Facts { log: &stored, after, ..self.facts() })?;
                }
                Ok(stored.picked.get())
            };
            state =
                stored.ledger.snapshot(|| self.memo(T::NAME, &stored.imports.rules, catch_up))?.1;
        }
        if !self.waiting.borrow().is_empty() {
            Rc::make_mut(&mut state).absorb(Facts { after: FIRST_SPOOLED - 1, ..self.facts() })?;
        }
        Ok(state)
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
        result.inspect_err(|_| self.memos.forget())
    }

    /// Appends what waits in the spool. It fails if the ledger cannot be written, even with nothing
    /// to append.
    fn drain(&self, ledger: &Ledger) -> Result<()> {
        let batches = ledger.write(|| {
            ledger.require_writable()?;
            let batches = spool::read(&self.host, Some(ledger), &self.root)?;
            for (_, batch) in &batches {
                if !SpoolDrained::covers(Facts { log: ledger, ..self.facts() }, &batch.id)? {
                    let append = |it: &Spooled| it.append(ledger, &self.project, &self.worktree);
                    batch.events.iter().try_for_each(append)?;
                    ledger.append(&self.event(SpoolDrained { batch: batch.id.clone() }))?;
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
        let mut waiting = Vec::new();
        for (_, batch) in spool::read(&self.host, self.ledger(), &self.root)? {
            if !SpoolDrained::covers(self.facts(), &batch.id)? {
                waiting.extend(batch.events);
            }
        }
        self.waiting.replace(waiting);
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

impl Drop for Journal {
    fn drop(&mut self) {
        self.ledger.iter().for_each(|ledger| self.memos.keep(ledger));
    }
}

/// For the events that are no facts, and never wait in the spool.
impl Log for Journal {
    fn scan(&self, kind: &str, subject: Option<&str>, visit: Visit<'_>) -> Result<(), Fault> {
        self.ledger.as_ref().map_or(Ok(()), |ledger| ledger.scan(kind, subject, visit))
    }
}

impl FactLog for Journal {
    fn pick(
        &self,
        kind: &str,
        project: &str,
        pick: Pick<'_>,
        visit: Visit<'_>,
    ) -> Result<(), Fault> {
        if let Some(stored) = self.stored()?.filter(|_| is_within(pick, FIRST_SPOOLED - 1)) {
            stored.pick(kind, project, pick, visit)?;
        }
        let waiting = self.waiting.borrow();
        let mut waiting = (FIRST_SPOOLED..).zip(waiting.iter()).filter(|(_, it)| it.kind == kind);
        waiting.try_for_each(|(seq, event)| event.visit(seq, &self.project, &self.worktree, visit))
    }
}
