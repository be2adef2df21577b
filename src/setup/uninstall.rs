//! Taking our own items out again, and nothing else.

use projections::ids::Harness;
use projections::setup::{Feature, Item, ItemState, Owner};

use super::Draft;
use super::apply::Applied;
use super::disk::{self, Snapshot};
use super::hooks::is_hook;
use crate::agents::agent;
use crate::error::{Error, Exit, Result};
use crate::host::Host;
use crate::ledger::Ledger;
use crate::settings::current_project;

/// Which owned items to remove. The default is all of them.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    pub harness: Option<Harness>,
    pub feature: Option<Feature>,
}

/// Removes the selected items that are as we wrote them; with `--project`, only that project's.
/// Without approval it stores the plan, which [`super::apply`] can carry out later.
pub fn uninstall(host: &Host, selection: &Selection, approved: bool) -> Result<Applied> {
    let ledger = Ledger::open(host)?;
    let mut draft = Draft::new(&ledger, "Remove what token-harness added")?;
    let project = host.project.as_ref().map(|_| current_project(host));
    let mut items = draft.owned();
    items.retain(|item| {
        selection.harness.is_none_or(|harness| item.owner.harness == Some(harness))
            && selection
                .feature
                .as_ref()
                .is_none_or(|it| [&item.owner.feature, &item.owner.feature.base()].contains(&it))
            && (project.is_none() || item.project == project)
    });
    draft.withdraw(&items)?;
    draft.apply(approved)
}

impl Draft<'_> {
    /// Removes what `owner` has in the user's settings or this project and did not propose again,
    /// such as a hook whose command has changed. Says whether there was any.
    pub fn withdraw_rest(&mut self, owner: &Owner) -> Result<bool> {
        let project = current_project(self.host());
        let mut items = self.owned();
        items.retain(|item| {
            item.owner == *owner
                && item.project.as_ref().is_none_or(|it| *it == project)
                && !self.proposed.contains(&(item.path.clone(), item.place.clone()))
        });
        self.withdraw(&items)?;
        Ok(!items.is_empty())
    }

    /// Removes owned items and puts back what they replaced. Edited ones are named and left.
    pub fn withdraw(&mut self, items: &[Item]) -> Result<()> {
        let mut left = Vec::new();
        for (item, state) in items.iter().zip(self.states(items)?).rev() {
            if state == ItemState::OwnedModified {
                self.refuse(edited(item));
                left.push(item);
            }
        }
        // A hook that stays still needs the rules that came with it.
        let hook_stays = |item: &Item| {
            left.iter().any(|it| it.owner == item.owner && is_hook(&it.place))
                && item.owner.feature.provider().is_some()
        };
        let mut items = items.to_vec();
        items.retain(|item| !left.contains(&item) && !hook_stays(item));
        self.restore_untouched(&items)?;
        let states = items.iter().zip(self.states(&items)?).rev();
        let present = states.filter(|it| it.1 == ItemState::OwnedUnchanged).map(|it| it.0);
        // A hook may leave a filler, so it goes by itself.
        let together = |one: &&Item, other: &&Item| one.is_beside(other) && !is_hook(&one.place);
        for group in Vec::from_iter(present).chunk_by(together) {
            self.take_out(group)?;
        }
        for item in items.into_iter().rev() {
            self.file(&item.path, item.owner.harness)?.releases.push(item);
        }
        Ok(())
    }

    /// Where a file is still as a transaction left it, and all that it wrote there is going, its
    /// snapshot comes back: byte for byte, whatever the layout.
    fn restore_untouched(&mut self, items: &[Item]) -> Result<()> {
        let (ledger, history) = (self.ledger, self.history.clone());
        for transaction in history.standing().into_iter().rev() {
            let step = &transaction.intent.step;
            for change in step.files.iter().filter(|it| disk::target(&it.path) == it.target) {
                let here = |item: &&Item| disk::target(&item.path) == change.target;
                let claims: Vec<_> = step.claims.iter().filter(here).collect();
                let only_added = !step.releases.iter().any(|it| here(&it))
                    && !step.owned.iter().any(|old| claims.iter().any(|it| it.same_place(old)))
                    && !step.handed_over.contains(&change.target);
                if claims.is_empty() || !only_added || !claims.iter().all(|it| items.contains(it)) {
                    continue;
                }
                let file = self.file(&change.path, step.harness)?;
                let digest = file.now.as_ref().map(|now| now.content().digest);
                if digest == change.after.map(|after| after.digest) {
                    file.replace(Snapshot::load(ledger, change.before)?.map(|it| it.bytes));
                }
            }
        }
        Ok(())
    }

    /// Removes one item, or several elements of one array.
    fn take_out(&mut self, items: &[&Item]) -> Result<()> {
        let item = items[0];
        let mut replacement = item.replaced.map(|digest| self.value(digest)).transpose()?;
        let filler = item.owner.harness.and_then(|it| agent(it).hook_filler(self.host(), item));
        if let Some(filler) = filler {
            replacement = Some(filler.to_owned());
            self.note(
                "An empty entry takes our hook's place: the agent trusts hooks by position, and \
                 would otherwise stop running yours that come after it.",
            );
        }
        let file = self.file(&item.path, item.owner.harness)?;
        let places: Vec<_> = items.iter().map(|item| &item.place).collect();
        let kept = items.iter().map(|item| item.found_containers).min().flatten();
        let bytes = file.edit(|document| match &replacement {
            Some(value) => document.put_back(&item.place, value).map(Some),
            None => document.remove(&places, kept),
        })?;
        file.replace(bytes);
        Ok(())
    }
}

fn edited(item: &Item) -> Error {
    let Item { owner, place, path, .. } = item;
    let message = format!("{owner}: {place} was edited, or the file is unreadable, so it stays.");
    Error::new(Exit::Stale, "owned-modified", message)
        .subject(owner)
        .path(path)
        .hint("Remove it by hand if you no longer want it, then run this again.")
}
