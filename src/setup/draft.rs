//! Building a plan. Effects are tried on copies of the files, so nothing is written but the plan.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use projections::ids::{Digest, Harness};
use projections::setup::{
    Admitted, FileChange, History, Item, ItemState, PLAN_SCHEMA, Place, Plan, PlanId, PlanStored,
    Step, ToolVersion,
};

use super::apply::{Applied, apply_stored};
use super::disk::{self, Snapshot};
use super::preview::{Preview, Refusal};
use crate::error::{Error, Exit, Result};
use crate::host::Host;
use crate::ledger::Ledger;
use crate::settings::edit::{self, Document};

/// One file as the plan would leave it.
#[derive(Clone, Default)]
pub(super) struct Working {
    path: PathBuf,
    harness: Option<Harness>,
    pub before: Option<Snapshot>,
    pub now: Option<Snapshot>,
    pub claims: Vec<Item>,
    pub releases: Vec<Item>,
    pub handed_over: bool,
    pub given: Vec<Digest>,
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
    pub history: Rc<History>,
    pub(super) owned: Rc<[Item]>,
    pub(super) plan: Plan,
    /// By the path that gets written, since two names can lead to one file.
    files: BTreeMap<PathBuf, Working>,
    values: BTreeMap<Digest, String>,
    /// Every place that an effect asked for, whether or not it had to change.
    pub(super) proposed: HashSet<(PathBuf, Place)>,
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
        let history = History::read(ledger)?;
        Ok(Self {
            ledger,
            owned: history.owned().into(),
            history: history.into(),
            plan,
            files: BTreeMap::new(),
            values: BTreeMap::new(),
            proposed: HashSet::new(),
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
        self.owned.to_vec()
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
        let unread = match self.files.entry(disk::target(path)) {
            Entry::Occupied(known) => return Ok(known.into_mut()),
            Entry::Vacant(unread) => unread,
        };
        if path.to_str().and(unread.key().to_str()).is_none() {
            let message = "This path is not valid Unicode, so a plan cannot record it.";
            let error = Error::new(Exit::Unsupported, "path-not-unicode", message);
            return Err(error.path(path).hint("Rename the folder, then run this again."));
        }
        let before = disk::read(unread.key())?;
        Ok(unread.insert(Working {
            path: path.to_owned(),
            harness,
            now: before.clone(),
            before,
            ..Working::default()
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

    pub(super) fn keep(&mut self, value: String) -> Digest {
        let digest = Digest::of(&value);
        self.values.insert(digest, value);
        digest
    }

    /// Each item's state in the draft's copy of its file.
    pub fn states(&mut self, items: &[Item]) -> Result<Vec<ItemState>> {
        let mut states = Vec::new();
        for group in items.chunk_by(Item::is_beside) {
            let places: Vec<_> = group.iter().map(|item| &item.place).collect();
            let file = self.file(&group[0].path, group[0].owner.harness);
            let found = file.and_then(|file| file.edit(|document| document.get_all(&places))).ok();
            for (index, item) in group.iter().enumerate() {
                let written = self.value(item.value)?;
                states.push(match found.as_ref().map(|values| &values[index]) {
                    Some(None) => ItemState::Missing,
                    Some(Some(value)) if edit::same(&item.place, value, &written) => {
                        ItemState::OwnedUnchanged
                    }
                    _ => ItemState::OwnedModified,
                });
            }
        }
        Ok(states)
    }

    pub(super) fn state(&mut self, item: &Item) -> Result<ItemState> {
        Ok(self.states(std::slice::from_ref(item))?[0])
    }

    fn steps(&self) -> Result<Vec<Step>> {
        let mut steps = BTreeMap::<_, Step>::new();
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
            step.given.extend(&file.given);
            step.releases.extend(file.releases.iter().cloned());
        }
        for step in steps.values_mut() {
            step.owned = super::owned_in(&self.owned, &step.files);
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
