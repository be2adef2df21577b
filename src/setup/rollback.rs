//! Undoing the latest apply, or recovering an interrupted one, from the ledger's snapshots.

use std::collections::BTreeMap;
use std::path::PathBuf;

use projections::setup::{Action, FileChange, History, Step, Transaction, TransactionId};
use schemars::JsonSchema;
use serde::Serialize;

use super::disk;
use super::preview::{FileDiff, diffs};
use super::transaction::{Mutation, Transacted, exit_of};
use crate::error::{Error, Exit, Result};
use crate::host::Host;
use crate::ledger::Ledger;

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RolledBack {
    /// The title of the change that is undone; null if there is none.
    pub title: Option<String>,
    pub undoes: Vec<TransactionId>,
    /// Whether that change was interrupted or left dirty.
    pub recovery: bool,
    pub files: Vec<FileDiff>,
    /// Files edited since. Those edits are reverted too, after a snapshot.
    pub edited_since: Vec<PathBuf>,
    /// Null until approved.
    pub transaction: Option<Transacted>,
}

impl RolledBack {
    pub fn exit(&self) -> Exit {
        match &self.transaction {
            None if !self.undoes.is_empty() => Exit::NeedsApproval,
            transaction => exit_of(transaction.as_slice()).unwrap_or(Exit::Ok),
        }
    }
}

/// Restores whole files. With `expected`, it refuses unless that transaction is the one to undo.
pub fn rollback(
    host: &Host,
    expected: Option<&TransactionId>,
    approved: bool,
) -> Result<RolledBack> {
    let ledger = Ledger::open(host)?;
    let mutation = approved.then(|| Mutation::for_recovery(&ledger)).transpose()?;
    let history = History::read(&ledger)?;
    let undone = history.next_to_undo();
    let undoes: Vec<_> = undone.iter().map(|it| it.intent.id.clone()).collect();
    if let Some(id) = expected.filter(|id| !undoes.contains(id)) {
        return Err(not_latest(&history, id));
    }
    let Some(first) = undone.first() else { return Ok(RolledBack::default()) };
    let recovery = !history.unfinished().is_empty();
    let (files, edited_since) = ledger.write(|| reversal(&ledger, &undone))?;
    let steps: Vec<_> = undone.iter().map(|it| &it.intent.step).collect();
    let mut report = RolledBack {
        title: Some(first.intent.title.clone()),
        undoes: undoes.clone(),
        recovery,
        files: diffs(&ledger, &files, &steps)?,
        edited_since,
        transaction: None,
    };
    if let Some(mutation) = mutation {
        if recovery {
            files.iter().for_each(|file| disk::sweep_drafts(&file.target));
        }
        let title = format!("Undo: {}", first.intent.title);
        let step = Step { files, ..Step::default() };
        report.transaction = Some(mutation.transact(&title, Action::Rollback { undoes }, step)?);
    }
    Ok(report)
}

/// The change from each file as it is now to its oldest snapshot, and the files edited since.
fn reversal(ledger: &Ledger, undone: &[&Transaction]) -> Result<(Vec<FileChange>, Vec<PathBuf>)> {
    let changes = || undone.iter().flat_map(|it| &it.intent.step.files);
    let oldest: BTreeMap<_, _> = changes().rev().map(|file| (&file.target, file)).collect();
    let (mut files, mut edited_since) = (Vec::new(), Vec::new());
    for file in changes().rev().filter(|file| std::ptr::eq(oldest[&file.target], *file)) {
        let mut known = changes().filter(|it| it.target == file.target);
        if !known.any(|it| disk::holds(&it.target, it.after) || disk::holds(&it.target, it.before))
        {
            edited_since.push(file.path.clone());
        }
        // A program that saves by renaming may have put a file where the link was.
        let target = disk::target(&file.path);
        let before = disk::read(&target)?.map(|now| now.store(ledger)).transpose()?;
        files.push(FileChange { path: file.path.clone(), target, before, after: file.before });
    }
    Ok((files, edited_since))
}

fn not_latest(history: &History, id: &TransactionId) -> Error {
    let error = if history.all().iter().any(|it| it.intent.id == *id) {
        let message = format!("Transaction {id} is already undone, or a newer change exists.");
        Error::new(Exit::Stale, "not-latest-transaction", message)
    } else {
        Error::usage("unknown-transaction", format!("No transaction has the id `{id}`."))
    };
    error.subject(id).hint("Run `token-harness rollback` to see what can be undone.")
}
