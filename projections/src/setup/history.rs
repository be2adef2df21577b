//! Ownership and the undo stack, folded from transactions.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rustc_hash::FxHashSet;

use super::{Action, Item, Outcome, TransactionBegun, TransactionEnded, TransactionId};
use crate::ids::Timestamp;
use crate::log::{Fault, Log, LogExt};

#[derive(Debug, Clone)]
pub struct Transaction {
    pub at: Timestamp,
    pub intent: TransactionBegun,
    /// `None` while it runs, and after it was interrupted.
    pub outcome: Option<Outcome>,
}

/// Every transaction of this machine, oldest first.
#[derive(Debug, Clone, Default)]
pub struct History(Vec<Transaction>);

impl History {
    pub fn read(log: &dyn Log) -> Result<Self, Fault> {
        let begun = log.all::<TransactionBegun>()?;
        let ended = log.all::<TransactionEnded>()?.into_iter();
        let outcomes: BTreeMap<_, _> = ended.map(|end| (end.body.id, end.body.outcome)).collect();
        let transactions = begun.into_iter().map(|event| Transaction {
            at: event.at,
            outcome: outcomes.get(&event.body.id).copied(),
            intent: event.body,
        });
        Ok(Self(transactions.collect()))
    }

    pub fn all(&self) -> &[Transaction] {
        &self.0
    }

    fn not_undone(&self) -> impl Iterator<Item = &Transaction> {
        let mut undone = BTreeSet::<&TransactionId>::new();
        for transaction in self.0.iter().filter(|it| it.outcome == Some(Outcome::Committed)) {
            if let Action::Rollback { undoes } = &transaction.intent.action {
                undone.extend(undoes);
            }
        }
        self.0.iter().filter(move |it| !undone.contains(&it.intent.id))
    }

    /// Committed applies that no rollback has undone.
    pub fn standing(&self) -> Vec<&Transaction> {
        let committed = self.not_undone().filter(|it| it.outcome == Some(Outcome::Committed));
        committed.filter(|it| matches!(it.intent.action, Action::Apply { .. })).collect()
    }

    pub fn has_applied(&self, plan: &super::PlanId) -> bool {
        let action = Action::Apply { plan: plan.clone() };
        self.standing().iter().any(|transaction| transaction.intent.action == action)
    }

    /// Interrupted or dirty transactions. They block every change but a rollback.
    pub fn unfinished(&self) -> Vec<&Transaction> {
        self.not_undone().filter(|it| matches!(it.outcome, None | Some(Outcome::Dirty))).collect()
    }

    /// What a rollback would undo: whatever is unfinished, else all of the latest apply.
    pub fn next_to_undo(&self) -> Vec<&Transaction> {
        let unfinished = self.unfinished();
        if !unfinished.is_empty() {
            return unfinished;
        }
        let standing = self.standing();
        let mut applies = standing.chunk_by(|a, b| a.intent.action == b.intent.action);
        applies.next_back().unwrap_or_default().to_vec()
    }

    /// In the order that they were written.
    pub fn owned(&self) -> Vec<Item> {
        let (mut settled, mut items) = (FxHashSet::default(), Vec::new());
        // The latest word on a place stands.
        for step in self.standing().into_iter().rev().map(|it| &it.intent.step) {
            let claims = step.claims.iter().rev();
            items.extend(claims.filter(|it| settled.insert((&it.path, &it.place))).cloned());
            settled.extend(step.releases.iter().map(|it| (&it.path, &it.place)));
        }
        items.reverse();
        items
    }

    /// When a committed transaction last wrote, removed or restored one of the chosen items.
    pub fn last_change(&self, chosen: impl Fn(&Item) -> bool) -> Option<Timestamp> {
        let touches = |it: &Transaction| {
            it.intent.step.claims.iter().chain(&it.intent.step.releases).any(&chosen)
        };
        let touching: BTreeSet<_> =
            self.0.iter().filter(|it| touches(it)).map(|it| &it.intent.id).collect();
        let changes = |transaction: &&Transaction| match &transaction.intent.action {
            Action::Apply { .. } => touching.contains(&transaction.intent.id),
            Action::Rollback { undoes } => undoes.iter().any(|id| touching.contains(id)),
        };
        let mut committed = self.0.iter().filter(|it| it.outcome == Some(Outcome::Committed));
        committed.rfind(changes).map(|transaction| transaction.at)
    }

    pub fn created_dir(&self, dir: &Path) -> bool {
        self.0.iter().any(|it| it.intent.new_dirs.iter().any(|created| created == dir))
    }
}
