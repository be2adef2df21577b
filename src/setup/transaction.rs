//! The only code that writes other programs' files.
//!
//! The intent and the snapshots are in the ledger before the first write, and each file is replaced
//! in one step. So whenever the process dies, every file is wholly old or wholly new, and the
//! ledger alone is enough to go back.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;

use projections::ids::Harness;
use projections::setup::{
    Action, FileChange, History, Outcome, Step, TransactionBegun, TransactionEnded, TransactionId,
};
use schemars::JsonSchema;
use serde::Serialize;

use super::disk::{self, Snapshot};
use crate::error::{Diagnostic, Error, Exit, Result};
use crate::host::Host;
use crate::ledger::Ledger;
use crate::sys::files::Lock;
use crate::sys::random;

/// How one transaction ended.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Transacted {
    pub id: TransactionId,
    pub harness: Option<Harness>,
    pub outcome: Outcome,
    pub files: Vec<PathBuf>,
}

pub(super) fn exit_of(transactions: &[Transacted]) -> Option<Exit> {
    let any = |outcome| transactions.iter().any(|it| it.outcome == outcome);
    (any(Outcome::Dirty).then_some(Exit::Dirty))
        .or(any(Outcome::RolledBack).then_some(Exit::Restored))
}

/// The right to change configuration or packages. One process holds it at a time.
pub(crate) struct Mutation<'a> {
    ledger: &'a Ledger,
    /// As of taking the lock.
    pub history: History,
    checkpoints: Cell<u32>,
    _lock: Lock,
}

fn try_lock(host: &Host) -> Result<Option<Lock>> {
    Ok(Lock::attempt(&host.state_dir().join("mutation.lock"))?)
}

/// The problem to report if a transaction was interrupted or left dirty. One that still runs is
/// neither.
pub fn interruption(ledger: &Ledger, history: &History) -> Result<Option<Error>> {
    if unfinished(history).is_none() {
        return Ok(None);
    }
    let Some(_lock) = try_lock(ledger.host())? else { return Ok(None) };
    Ok(unfinished(&History::read(ledger)?))
}

fn unfinished(history: &History) -> Option<Error> {
    let id = &history.unfinished().first()?.intent.id;
    let message = format!("Transaction {id} did not finish, so its change may be incomplete.");
    let error = Error::new(Exit::Conflict, "transaction-interrupted", message).subject(id);
    Some(error.hint("Run `token-harness rollback --yes` to restore its files."))
}

impl<'a> Mutation<'a> {
    pub fn begin(ledger: &'a Ledger) -> Result<Self> {
        let mutation = Self::for_recovery(ledger)?;
        unfinished(&mutation.history).map_or(Ok(mutation), Err)
    }

    pub fn for_recovery(ledger: &'a Ledger) -> Result<Self> {
        let _lock = try_lock(ledger.host())?.ok_or_else(|| {
            Error::new(Exit::Conflict, "mutation-running", "Another change is running.")
                .hint("Wait for it to end, then run this again.")
        })?;
        Ok(Self { ledger, history: History::read(ledger)?, checkpoints: Cell::new(0), _lock })
    }

    pub fn transact(&self, title: &str, action: Action, step: Step) -> Result<Transacted> {
        let written = step.files.iter().filter(|file| file.after.is_some());
        let parents = written.flat_map(|file| file.target.ancestors().skip(1));
        let new_dirs: BTreeSet<_> =
            parents.filter(|dir| !dir.exists()).map(PathBuf::from).collect();
        let intent = TransactionBegun {
            id: TransactionId::new(random::hex::<6>()),
            title: title.to_owned(),
            action,
            new_dirs: new_dirs.into_iter().collect(),
            step,
        };
        self.checkpoint()?;
        self.ledger.append(&intent)?;
        let end = |outcome| {
            // After the end is on record, a kill would leave them for good.
            self.prune_dirs(&intent);
            self.ledger
                .append(&TransactionEnded { id: intent.id.clone(), outcome })
                .map(|_| outcome)
        };
        let outcome = match self.write_all(&intent).and_then(|()| end(Outcome::Committed)) {
            Ok(outcome) => outcome,
            Err(error) => {
                self.ledger.host().report(*error.diagnostic);
                // Without its end on record, the transaction still needs a rollback.
                end(self.restore(&intent)).unwrap_or(Outcome::Dirty)
            }
        };
        if let Err(error) = crate::optimizers::wired::observe(self.ledger) {
            self.ledger.host().report(error.into_warning());
        }
        let files = intent.step.files.into_iter().map(|file| file.path).collect();
        Ok(Transacted { id: intent.id, harness: intent.step.harness, outcome, files })
    }

    fn write_all(&self, intent: &TransactionBegun) -> Result<()> {
        for file in intent.step.files.iter().filter(|file| file.before != file.after) {
            self.checkpoint()?;
            // The agents edit their own settings, and take no lock of ours.
            if !disk::holds(&file.target, file.before) {
                return Err(unexpected(file, "Another program changed the file just now."));
            }
            let after = Snapshot::load(self.ledger, file.after)?;
            disk::put(&file.target, after.as_ref(), || self.checkpoint())?;
            self.checkpoint()?;
            if !disk::holds(&file.target, file.after) {
                return Err(unexpected(file, "The file does not read back as it was written."));
            }
        }
        Ok(self.checkpoint()?)
    }

    /// Removes the directories that we made for files that are gone.
    fn prune_dirs(&self, intent: &TransactionBegun) {
        let ours =
            |dir: &_| self.history.created_dir(dir) || intent.new_dirs.iter().any(|it| it == dir);
        for file in intent.step.files.iter().filter(|file| !file.target.exists()) {
            disk::prune_dirs(&file.target, ours);
        }
    }

    /// Puts back, newest first, the files that hold what we wrote. Any other was not reached, or
    /// is someone else's newer work.
    fn restore(&self, intent: &TransactionBegun) -> Outcome {
        let mut outcome = Outcome::RolledBack;
        let changed = intent.step.files.iter().rev().filter(|file| file.before != file.after);
        for file in changed.filter(|file| disk::holds(&file.target, file.after)) {
            let put_back = Snapshot::load(self.ledger, file.before)
                .and_then(|it| Ok(disk::put(&file.target, it.as_ref(), || self.checkpoint())?));
            if put_back.is_err() || !disk::holds(&file.target, file.before) {
                outcome = Outcome::Dirty;
                let message = format!("Transaction {} could not restore this file.", intent.id);
                let problem = Diagnostic::error("restore-failed", message).path(&file.path);
                let hint = "Fix the cause, then run `token-harness rollback --yes`.";
                self.ledger.host().report(problem.subject(&intent.id).hint(hint));
            }
        }
        outcome
    }

    /// Where tests inject faults, in debug builds only. `TOKEN_HARNESS_FAULT` is `fail:N` or
    /// `fail-from:N`, or `hang:N`, which says so on stderr and waits to be killed.
    fn checkpoint(&self) -> io::Result<()> {
        let count = self.checkpoints.replace(self.checkpoints.get() + 1);
        let fault =
            self.ledger.host().var("TOKEN_HARNESS_FAULT").filter(|_| cfg!(debug_assertions));
        let fault = fault.and_then(|fault| fault.to_str()?.split_once(':'));
        match fault.and_then(|(kind, at)| Some((kind, count.checked_sub(at.parse().ok()?)?))) {
            Some(("fail", 0) | ("fail-from", _)) => Err(io::Error::other("injected fault")),
            Some(("hang", 0)) => loop {
                eprintln!("hanging");
                std::thread::park();
            },
            _ => Ok(()),
        }
    }
}

fn unexpected(file: &FileChange, message: &str) -> Error {
    Error::failed("target-changed", message).path(&file.path).hint("Make a new plan.")
}
