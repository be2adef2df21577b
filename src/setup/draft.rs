//! Building a plan. Effects are tried on copies of the files, so nothing is written but the plan.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use projections::ids::{Digest, Harness};
use projections::setup::{
    Admitted, FileChange, History, Item, ItemState, Owner, PLAN_SCHEMA, Place, Plan, PlanId,
    PlanStored, Step, ToolVersion,
};

use super::apply::{Applied, apply_stored};
use super::disk::{self, Snapshot};
use super::preview::{Preview, Refusal};
use super::{Effect, Scope};
use crate::error::{Error, Exit, Result};
use crate::host::Host;
use crate::ledger::Ledger;
use crate::settings::current_project;
use crate::settings::edit::{self, Document};

/// One file as the plan would leave it.
#[derive(Clone)]
pub(super) struct Working {
    path: PathBuf,
    harness: Option<Harness>,
    before: Option<Snapshot>,
    pub now: Option<Snapshot>,
    claims: Vec<Item>,
    pub releases: Vec<Item>,
    handed_over: bool,
}

impl Working {
    pub fn edit<T>(&self, read: impl FnOnce(Document) -> Result<T, edit::Unfit>) -> Result<T> {
        let bytes = self.now.as_ref().map(|now| now.bytes.as_slice());
        Document::new(bytes).and_then(read).map_err(|unfit| unfit.at(&self.path))
    }

    pub fn replace(&mut self, bytes: Option<Vec<u8>>) {
        let mode = self.now.as_ref().or(self.before.as_ref()).and_then(|it| it.mode);
        self.now = bytes.map(|bytes| Snapshot { bytes, mode });
    }
}

/// A plan in the making. See the [module's example](super).
#[derive(Clone)]
pub struct Draft<'a> {
    pub(super) ledger: &'a Ledger,
    pub(super) history: History,
    plan: Plan,
    /// By the path that gets written, since two names can lead to one file.
    files: BTreeMap<PathBuf, Working>,
    values: BTreeMap<Digest, String>,
    /// Every place that an effect asked for, whether or not it had to change.
    pub(super) proposed: Vec<(PathBuf, Place)>,
    unchanged: Vec<String>,
    refused: Vec<Refusal>,
}

impl<'a> Draft<'a> {
    /// `title` is a short imperative, such as "Install the status line". It shows in `log`.
    pub fn new(ledger: &'a Ledger, title: impl Into<String>) -> Result<Self> {
        let plan = Plan {
            schema: PLAN_SCHEMA,
            title: title.into(),
            project: None,
            steps: Vec::new(),
            tools: Vec::new(),
            admissions: Vec::new(),
            notes: Vec::new(),
        };
        Ok(Self {
            ledger,
            history: History::read(ledger)?,
            plan,
            files: BTreeMap::new(),
            values: BTreeMap::new(),
            proposed: Vec::new(),
            unchanged: Vec::new(),
            refused: Vec::new(),
        })
    }

    pub fn host(&self) -> &'a Host {
        self.ledger.host()
    }

    pub fn ledger(&self) -> &'a Ledger {
        self.ledger
    }

    /// What we owned before this draft.
    pub fn owned(&self) -> Vec<Item> {
        self.history.owned()
    }

    /// Tells the approver what will behave differently.
    pub fn note(&mut self, text: impl Into<String>) {
        push_once(&mut self.plan.notes, text.into());
    }

    /// Says why something needs no change.
    pub fn unchanged(&mut self, text: impl Into<String>) {
        push_once(&mut self.unchanged, text.into());
    }

    /// Makes the plan stale once `program --version` says something else.
    pub fn involves(&mut self, program: &str, version: Option<&semver::Version>) {
        let version = version.map(ToString::to_string);
        push_once(&mut self.plan.tools, ToolVersion { program: program.to_owned(), version });
    }

    pub(crate) fn admit(&mut self, admitted: Admitted) {
        self.plan.admissions.push(admitted);
    }

    /// Plans one independent part. If it fails with a conflict or as unsupported, all of that part
    /// is dropped, the preview says why, and the rest goes on.
    pub fn attempt(
        &mut self,
        subject: impl ToString,
        part: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let before = self.clone();
        match part(self) {
            Err(error) if matches!(error.exit, Exit::Conflict | Exit::Unsupported) => {
                *self = before;
                self.refuse(error.subject(subject));
                Ok(())
            }
            other => other,
        }
    }

    pub(crate) fn refuse(&mut self, error: Error) {
        self.host().report(error.clone().into_warning());
        self.refused.push(Refusal { exit: error.exit, diagnostic: error.into_warning() });
    }

    pub(super) fn file(&mut self, path: &Path, harness: Option<Harness>) -> Result<&mut Working> {
        let target = disk::target(path);
        let before = disk::read(&target)?;
        Ok(self.files.entry(target).or_insert_with(|| Working {
            path: path.to_owned(),
            harness,
            now: before.clone(),
            before,
            claims: Vec::new(),
            releases: Vec::new(),
            handed_over: false,
        }))
    }

    /// A file's text as the plan would leave it so far. `None` if it is missing or not UTF-8.
    pub fn text(&self, path: &Path) -> Result<Option<String>> {
        let target = disk::target(path);
        let now =
            self.files.get(&target).map_or_else(|| disk::read(&target), |it| Ok(it.now.clone()))?;
        Ok(now.and_then(|now| String::from_utf8(now.bytes).ok()))
    }

    pub(super) fn value(&self, digest: Digest) -> Result<String> {
        match self.values.get(&digest) {
            Some(value) => Ok(value.clone()),
            None => Ok(String::from_utf8_lossy(&self.ledger.blob(digest)?).into_owned()),
        }
    }

    fn keep(&mut self, value: String) -> Digest {
        let digest = Digest::of(&value);
        self.values.insert(digest, value);
        digest
    }

    /// Adds an effect, and says whether it changes anything. What is already as wanted is left
    /// alone, and stays the user's if it was theirs.
    pub fn add(&mut self, owner: &Owner, effect: Effect) -> Result<bool> {
        let Effect { path, place, .. } = &effect;
        self.proposed.push((path.clone(), place.clone()));
        let file = self.file(path, owner.harness)?;
        let Some(value) = &effect.value else { return self.delete(owner, &effect) };
        let (current, found_containers) =
            file.edit(|document| Ok((document.get(place)?, document.containers(place)?)))?;
        if current.as_ref().is_some_and(|current| edit::same(place, current, value)) {
            return Ok(false);
        }
        let mut neighbours = file.claims.clone();
        neighbours.extend(self.owned());
        let prior = neighbours.iter().find(|item| item.path == *path && item.place == *place);
        let replaced = match (current, prior) {
            (None, _) => None,
            (Some(current), Some(prior)) => match self.state(prior)? {
                ItemState::OwnedUnchanged => prior.replaced,
                _ if matches!(place, Place::JsonElement { .. }) => None,
                _ => Some(self.keep(current)),
            },
            (Some(_), None) if matches!(place, Place::JsonElement { .. }) => return Ok(false),
            (Some(_), None) if effect.owned && *place == Place::File => {
                return Err(in_the_way(path));
            }
            (Some(current), None) => Some(self.keep(current)),
        };
        let mut item = Item {
            owner: owner.clone(),
            path: path.clone(),
            project: self.bind(&effect),
            place: place.clone(),
            value: self.keep(value.clone()),
            replaced,
            found_containers,
        };
        neighbours.iter().for_each(|earlier| item.share_containers(earlier));

        let file = self.file(path, owner.harness)?;
        let bytes = file.edit(|document| document.set(place, value))?;
        file.replace(Some(bytes));
        if let (Some(now), None, true) = (&mut file.now, &file.before, effect.executable) {
            now.mode = cfg!(unix).then_some(0o755);
        }
        file.claims.retain(|claim| !claim.same_place(&item));
        file.handed_over |= !effect.owned;
        file.claims.extend(effect.owned.then_some(item));
        Ok(true)
    }

    /// Whether adding any of the effects would change a file. It leaves the draft as it is.
    pub fn would_change(&self, owner: &Owner, effects: &[Effect]) -> bool {
        let mut trial = self.clone();
        effects.iter().any(|effect| trial.add(owner, effect.clone()).unwrap_or(true))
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
        let current = current_project(self.host());
        let scoped = (effect.scope == Scope::Project).then(|| current.clone());
        let project = effect.project.clone().or(scoped)?;
        if project == current {
            self.plan.project = Some(current);
        }
        Some(project)
    }

    /// An item's state in the draft's copy of its file.
    pub(super) fn state(&mut self, item: &Item) -> Result<ItemState> {
        let written = self.value(item.value)?;
        let file = self.file(&item.path, item.owner.harness);
        let state = file.and_then(|file| file.edit(|it| Ok(it.state(&item.place, &written))));
        Ok(state.unwrap_or(ItemState::OwnedModified))
    }

    fn steps(&self) -> Result<Vec<Step>> {
        let mut steps = BTreeMap::<_, Step>::new();
        let owned = self.owned();
        for (target, file) in &self.files {
            if file.now == file.before && file.releases.is_empty() {
                continue;
            }
            let store = |it: &Option<Snapshot>| it.as_ref().map(|it| it.store(self.ledger));
            let step = steps.entry(file.harness).or_default();
            step.harness = file.harness;
            step.files.push(FileChange {
                path: file.path.clone(),
                target: target.clone(),
                before: store(&file.before).transpose()?,
                after: store(&file.now).transpose()?,
            });
            step.claims.extend(file.claims.iter().cloned());
            step.handed_over.extend(file.handed_over.then(|| target.clone()));
            step.releases.extend(file.releases.iter().cloned());
        }
        for step in steps.values_mut() {
            step.owned = super::owned_in(&owned, &step.files);
            // An agent's hook comes after the rules and scripts that it relies on.
            step.files.sort_by_key(|file| file.path.extension().is_some_and(|it| it == "json"));
        }
        Ok(steps.into_values().collect())
    }

    /// Stores the plan, if it does anything, and returns its preview.
    pub fn store(mut self) -> Result<Preview> {
        let ledger = self.ledger;
        let id = ledger.write(|| {
            self.plan.steps = self.steps()?;
            if self.plan.steps.is_empty() {
                return Ok(None);
            }
            for value in self.values.values() {
                ledger.put_blob(value.as_bytes())?;
            }
            let plan = ledger.put_blob(&serde_json::to_vec(&self.plan)?)?;
            let id = PlanId::new(plan.short());
            let contents = self.plan.steps.iter().flat_map(Step::blobs).collect();
            let title = self.plan.title.clone();
            ledger.append(&PlanStored { id: id.clone(), title, plan, contents })?;
            Ok(Some(id))
        })?;
        let preview = Preview::of(ledger, id, &self.plan)?;
        Ok(Preview { unchanged: self.unchanged, refused: self.refused, ..preview })
    }

    /// Stores the plan and, if `approved`, applies it at once: for commands that take `--yes`.
    pub fn apply(self, approved: bool) -> Result<Applied> {
        let ledger = self.ledger;
        apply_stored(ledger, self.store()?, approved)
    }
}

fn push_once<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

pub(super) fn in_the_way(path: &Path) -> Error {
    Error::new(Exit::Conflict, "not-ours", "Something that token-harness did not write is there.")
        .path(path)
        .hint("Move it aside, then run this again.")
}
