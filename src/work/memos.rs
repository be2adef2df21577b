//! Derived values that are brought up to date, not made anew: within a command, and through the
//! ledger between commands. Without them every result is the same.

use std::any::Any;
use std::cell::RefCell;
use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::Result;
use crate::ledger::Ledger;

/// A memo is stored again once it has taken in this many events or files, so a small project has
/// none, and most commands write none.
const WORTH_KEEPING: usize = 64;

/// A clone must be cheap.
pub trait Memo: Default + Clone + Serialize + DeserializeOwned + 'static {}

impl<T: Default + Clone + Serialize + DeserializeOwned + 'static> Memo for T {}

struct Held {
    value: Box<dyn Any>,
    rules: String,
    /// How much it has taken in since the ledger's copy was made.
    news: usize,
    keep: fn(&Self, &Ledger, &str),
}

#[derive(Default)]
pub struct Memos(RefCell<BTreeMap<String, Held>>);

impl Memos {
    /// `update` says how much it took in. It starts from nothing where the rules have changed.
    pub fn refresh<M: Memo>(
        &self,
        ledger: Option<&Ledger>,
        name: String,
        rules: &str,
        update: impl FnOnce(&mut M) -> Result<usize>,
    ) -> Result<M> {
        let rules = format!("{} {rules}", env!("CARGO_PKG_VERSION"));
        let held = self.0.borrow_mut().remove(&name).filter(|held| held.rules == rules);
        let held = held.and_then(|held| Some((*held.value.downcast().ok()?, held.news)));
        let stored = || (ledger.and_then(|it| it.memo(&name, &rules)).unwrap_or_default(), 0);
        let (mut value, news): (M, _) = held.unwrap_or_else(stored);
        let news = news + update(&mut value)?;
        let keep = |held: &Held, ledger: &Ledger, name: &str| {
            held.value
                .downcast_ref::<M>()
                .into_iter()
                .for_each(|it| ledger.keep_memo(name, &held.rules, it));
        };
        self.0
            .borrow_mut()
            .insert(name, Held { value: Box::new(value.clone()), rules, news, keep });
        Ok(value)
    }

    /// For when events that they took in have been rolled back.
    pub fn forget(&self) {
        self.0.take();
    }

    pub fn keep(&self, ledger: &Ledger) {
        for (name, held) in self.0.borrow().iter().filter(|(_, it)| it.news >= WORTH_KEEPING) {
            (held.keep)(held, ledger, name);
        }
    }
}
