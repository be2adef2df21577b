//! Bringing installed files up to date without losing what the user has made of them.

use std::path::PathBuf;

use projections::setup::{Item, ItemState, Owner, Place};
use schemars::JsonSchema;
use serde::Serialize;
use similar::TextDiff;

use super::{Draft, Effect, mask_secrets};
use crate::error::Result;
use crate::settings::edit;

/// Something that differs from what we would write, and is left as it is.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Kept {
    pub path: PathBuf,
    /// From what is there to what we would write.
    pub diff: String,
}

impl Draft<'_> {
    /// Keeps [`Draft::withdraw_rest`] away from an item.
    pub fn leave(&mut self, item: &Item) {
        self.proposed.insert((item.path.clone(), item.place.clone()));
    }

    /// Like [`Draft::add`], but what the user edited or wrote is replaced only with `force`.
    pub fn refresh(&mut self, owner: &Owner, effect: Effect, force: bool) -> Result<Option<Kept>> {
        let Effect { path, place, value, .. } = &effect;
        let current = self.file(path, owner.harness)?.edit(|document| document.get(place))?;
        let differing =
            current.zip(value.clone()).filter(|(now, new)| !edit::same(place, now, new));
        let owned =
            self.owned().into_iter().find(|item| item.path == *path && item.place == *place);
        let is_theirs = match &owned {
            Some(item) => self.state(item)? == ItemState::OwnedModified,
            None => *place == Place::File,
        };
        match differing.filter(|_| is_theirs) {
            Some((now, new)) if !force => {
                owned.iter().for_each(|item| self.leave(item));
                let diff =
                    mask_secrets(&TextDiff::from_lines(&now, &new).unified_diff().to_string());
                Ok(Some(Kept { path: path.clone(), diff }))
            }
            Some(_) if owned.is_none() => self.add(owner, effect.unowned()).map(|_| None),
            _ => self.add(owner, effect).map(|_| None),
        }
    }
}
