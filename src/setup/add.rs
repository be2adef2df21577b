//! Trying effects on a draft's copies of the files, and deciding what becomes ours.

use std::collections::HashSet;
use std::path::PathBuf;

use projections::ids::Digest;
use projections::setup::{Item, ItemState, Owner, Place};

use super::draft::{Draft, in_the_way};
use crate::error::Result;
use crate::settings::{Effect, Scope, current_project, edit};

impl Draft<'_> {
    /// Adds an effect, and says whether it changes anything. What is already as wanted is left
    /// alone, and stays the user's if it was theirs.
    pub fn add(&mut self, owner: &Owner, effect: Effect) -> Result<bool> {
        self.add_all(owner, &[effect])
    }

    /// Like [`Self::add`] for each. The elements of one array cost one edit together.
    pub fn add_all(&mut self, owner: &Owner, effects: &[Effect]) -> Result<bool> {
        let mut changed = false;
        for group in effects.chunk_by(|a, b| a.path == b.path && a.place.is_beside(&b.place)) {
            let places: Vec<_> = group.iter().map(|effect| &effect.place).collect();
            let path = &group[0].path;
            self.proposed.extend(places.iter().map(|place| (path.clone(), (*place).clone())));
            if group[0].value.is_none() {
                changed |= self.delete(owner, &group[0])?;
                continue;
            }
            let found = self.file(path, owner.harness)?.edit(|it| it.get_all(&places))?;
            let (mut missing, mut seen) = (Vec::new(), HashSet::new());
            for (effect, current) in group.iter().zip(found) {
                match current {
                    Some(current) => changed |= self.replace(owner, effect, current)?,
                    None => missing.extend(seen.insert(&effect.place).then_some(effect)),
                }
            }
            if !missing.is_empty() {
                self.write(owner, &missing, None)?;
                changed = true;
            }
        }
        Ok(changed)
    }

    /// Whether adding any of the effects would change a file. It leaves the draft as it is.
    pub fn would_change(&self, owner: &Owner, effects: &[Effect]) -> bool {
        self.clone().add_all(owner, effects).unwrap_or(true)
    }

    /// Our items in an effect's file: those of this draft, then the earlier ones.
    fn neighbours(&mut self, owner: &Owner, effect: &Effect) -> Result<Vec<Item>> {
        let mut items = self.file(&effect.path, owner.harness)?.claims.clone();
        items.extend(self.owned.iter().filter(|item| item.path == effect.path).cloned());
        Ok(items)
    }

    fn replace(&mut self, owner: &Owner, effect: &Effect, current: String) -> Result<bool> {
        let Effect { path, place, value, .. } = effect;
        if value.as_ref().is_some_and(|value| edit::same(place, &current, value)) {
            return Ok(false);
        }
        let mut neighbours = self.neighbours(owner, effect)?.into_iter();
        let prior = neighbours.find(|item| item.path == *path && item.place == *place);
        let is_element = matches!(place, Place::JsonElement { .. });
        let replaced = match prior {
            Some(prior) if self.state(&prior)? == ItemState::OwnedUnchanged => prior.replaced,
            Some(_) if is_element => None,
            None if is_element => return Ok(false),
            None if effect.owned && *place == Place::File => return Err(in_the_way(path)),
            _ => Some(self.keep(current)),
        };
        self.write(owner, &[effect], replaced).map(|()| true)
    }

    /// Writes one effect, or several elements that their array lacks.
    fn write(
        &mut self,
        owner: &Owner,
        effects: &[&Effect],
        replaced: Option<Digest>,
    ) -> Result<()> {
        let (first, neighbours) = (effects[0], self.neighbours(owner, effects[0])?);
        let values: Vec<_> = effects.iter().filter_map(|effect| effect.value.as_deref()).collect();
        let file = self.file(&first.path, owner.harness)?;
        let (mut found_containers, bytes) = file.edit(|document| {
            Ok((document.containers(&first.place)?, document.set(&first.place, &values.join(","))?))
        })?;
        file.replace(Some(bytes));
        if let (Some(now), None, true) = (&mut file.now, &file.before, first.executable) {
            now.mode = cfg!(unix).then_some(0o755);
        }
        let places: HashSet<_> = effects.iter().map(|effect| &effect.place).collect();
        file.claims.retain(|claim| claim.path != first.path || !places.contains(&claim.place));

        let mut items = Vec::new();
        for (effect, value) in effects.iter().zip(values) {
            let mut item = Item {
                owner: owner.clone(),
                path: effect.path.clone(),
                project: self.bind(effect),
                place: effect.place.clone(),
                value: self.keep(value.to_owned()),
                replaced,
                found_containers,
            };
            if items.is_empty() {
                neighbours.iter().for_each(|earlier| item.share_containers(earlier));
                found_containers = item.found_containers;
            }
            items.push((item, effect.owned));
        }
        let file = self.file(&first.path, owner.harness)?;
        for (item, is_owned) in items {
            file.handed_over |= !is_owned;
            match is_owned {
                true => file.claims.push(item),
                // A whole file may carry the user's own text along.
                false => file.given.extend((item.place != Place::File).then_some(item.value)),
            }
        }
        Ok(())
    }

    fn delete(&mut self, owner: &Owner, effect: &Effect) -> Result<bool> {
        if effect.path.is_symlink() {
            return Err(in_the_way(&effect.path));
        }
        self.bind(effect);
        let owned = self.owned().into_iter().filter(|item| item.path == effect.path);
        let file = self.file(&effect.path, owner.harness)?;
        file.releases.extend(owned);
        Ok(file.now.take().is_some())
    }

    /// The project of an effect's file. The current one also binds the plan.
    fn bind(&mut self, effect: &Effect) -> Option<PathBuf> {
        if effect.scope == Scope::User && effect.project.is_none() {
            return None;
        }
        let current = current_project(self.host());
        let project = effect.project.clone().unwrap_or_else(|| current.clone());
        if project == current {
            self.plan.project = Some(current);
        }
        Some(project)
    }
}
