//! Adding, finding and removing notes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::rc::Rc;

use projections::work::files::Change;
use projections::work::focus::Hashes;
use projections::work::note::{About, Family, Jotted, Note, NoteChanged, NoteId, NoteKind, Packed};
use projections::work::task::{Task, TaskId};
use schemars::JsonSchema;
use serde::Serialize;

use super::document::{Document, Flaw};
use super::index::{Index, Indexed};
use super::records::{Damaged, Folder, MAX_RECORD};
use super::secrets::refuse_secrets;
use super::tasks::Board;
use super::text::refuse;
use super::words::keywords;

use super::{Workspace, ids, memory, real_path, relative, sessions};
use crate::error::Result;
use crate::setup::Preview;
use crate::sys::files::hash_file;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct NoteView {
    #[serde(flatten)]
    pub note: Note,
    /// Whether it is a map of files that have changed since.
    pub stale: bool,
    /// Whether it is memory that nobody has approved.
    pub candidate: bool,
    /// Whether it is a file of memory that neither a plan nor a commit accounts for.
    pub unreviewed: bool,
}

#[derive(Debug)]
pub struct NewNote {
    pub kind: NoteKind,
    pub text: String,
    pub tags: Vec<String>,
    /// The active task, if none is named.
    pub task: Option<String>,
    pub context: Option<String>,
    pub details: Option<String>,
    pub impact: Option<String>,
    pub paths: Vec<PathBuf>,
}

impl NewNote {
    pub fn new(kind: NoteKind, text: &str) -> Self {
        let (tags, task, context, details, impact, paths) = Default::default();
        Self { kind, text: text.to_owned(), tags, task, context, details, impact, paths }
    }
}

#[derive(Debug, Default)]
pub struct Filter {
    /// Words that must all occur, in any letter case.
    pub query: Option<String>,
    pub kinds: Vec<NoteKind>,
    pub tag: Option<String>,
    pub task: Option<TaskId>,
    pub stale: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NoteList {
    /// Oldest first.
    pub notes: Vec<NoteView>,
    pub by_kind: BTreeMap<NoteKind, usize>,
    pub by_tag: BTreeMap<String, usize>,
}

impl NoteList {
    pub fn of(notes: Vec<NoteView>) -> Self {
        let (mut by_kind, mut by_tag) = (BTreeMap::new(), BTreeMap::new());
        for about in notes.iter().map(|view| &view.note.about) {
            *by_kind.entry(about.kind).or_default() += 1;
            about.tags.iter().for_each(|tag| *by_tag.entry(tag.clone()).or_default() += 1);
        }
        Self { notes, by_kind, by_tag }
    }
}

pub(super) fn parse(id: &str, text: &str) -> Result<Note, Flaw> {
    let (document, about) = Document::parse(text)?;
    Ok(Note::new(id.into(), &document.body, about))
}

impl Indexed for Packed {
    const FOLDER: Folder = Folder::Notes;
    const RULES: &'static str = "1";

    fn parse(id: &str, text: &str) -> Result<Self, Flaw> {
        parse(id, text).map(Self)
    }

    fn id(&self) -> &str {
        self.0.id.as_str()
    }
}

/// The notes of the files and of the ledger.
pub struct Notes {
    files: Index<Packed>,
    jotted: Rc<Jotted>,
    /// In the order of their ids.
    pub memory: Vec<Note>,
    pub damaged: Damaged,
}

impl Notes {
    pub fn read(workspace: &Workspace) -> Result<Self> {
        let (files, memory) = (Index::<Packed>::read(workspace)?, memory::read(workspace)?);
        let damaged = [files.damaged.clone(), memory.damaged].concat();
        Ok(Self { files, jotted: workspace.fold()?, memory: memory.sound, damaged })
    }

    fn iter(&self) -> impl Iterator<Item = &Note> + Clone {
        let is_unkept =
            |note: &&Note| self.memory.binary_search_by_key(&&note.id, |it| &it.id).is_err();
        self.files
            .iter()
            .map(|it| &it.0)
            .chain(self.jotted.all().filter(is_unkept))
            .chain(&self.memory)
    }

    /// Oldest first.
    pub fn those(&self, wanted: impl Fn(&Note) -> bool) -> Vec<&Note> {
        let mut notes: Vec<_> = self.iter().filter(|note| wanted(note)).collect();
        notes.sort_by_key(|note| note.about.created);
        notes
    }

    fn named(&self, query: &str) -> Result<&Note> {
        let found = ids::find(query, self.iter(), &self.damaged, |note| (note.id.as_str(), &[]))?;
        found.ok_or_else(|| refuse!(Usage, "unknown-note", query = query))
    }
}

/// The hash of a file in the project. A note's file may name any path, so others are not read.
fn hash_of(workspace: &Workspace, path: &str) -> Option<String> {
    let path = real_path(&workspace.root.join(path));
    let is_ours = path.starts_with(&workspace.root) && path.is_file();
    is_ours.then(|| hash_file(&path).ok()).flatten().map(|hash| hash.short())
}

/// Each file is hashed once, however many maps name it.
pub(super) fn views<'a>(
    workspace: &Workspace,
    notes: impl IntoIterator<Item = &'a Note>,
) -> Vec<NoteView> {
    let mut hashes = BTreeMap::new();
    let view = |note: &'a Note| {
        let has_changed = |(path, hash): (&'a String, &String)| {
            hashes.entry(path).or_insert_with(|| hash_of(workspace, path)).as_ref() != Some(hash)
        };
        let stale = note.about.kind == NoteKind::Map && note.about.paths.iter().any(has_changed);
        let candidate = note.about.kind.family() == Family::Memory && note.approved.is_none();
        NoteView { stale, candidate, unreviewed: note.approved == Some(false), note: note.clone() }
    };
    notes.into_iter().map(view).collect()
}

pub(super) fn view(workspace: &Workspace, note: &Note) -> NoteView {
    views(workspace, [note]).remove(0)
}

fn hashes(workspace: &Workspace, new: &NewNote) -> Result<Hashes> {
    let is_map = new.kind == NoteKind::Map;
    if is_map && new.paths.is_empty() {
        return Err(refuse!(Usage, "map-without-paths"));
    }
    let host = &workspace.host;
    let base = host.project.as_deref().unwrap_or(&host.cwd);
    let entry = |given: &PathBuf| {
        let path = relative(&workspace.root, &real_path(&base.join(given)));
        let hash = path.as_ref().and_then(|path| hash_of(workspace, path));
        path.zip(hash.or((!is_map).then(String::new)))
            .ok_or_else(|| refuse!(Usage, "bad-note-path").path(given))
    };
    new.paths.iter().map(entry).collect()
}

fn fresh_id(workspace: &Workspace) -> Result<String> {
    let jotted = workspace.fold::<Jotted>()?;
    Ok(ids::fresh(&workspace.host, 'N', |id| {
        jotted.all().any(|note| note.id.as_str() == id)
            || [Folder::Notes, Folder::Memory].iter().any(|it| workspace.path(*it, id).exists())
    }))
}

pub fn add(workspace: &Workspace, new: NewNote) -> Result<NoteView> {
    let texts = || {
        [&new.text]
            .into_iter()
            .chain(&new.tags)
            .chain(&new.context)
            .chain(&new.details)
            .chain(&new.impact)
    };
    refuse_secrets(texts())?;
    if new.text.trim().is_empty() {
        return Err(refuse!(Usage, "empty-text"));
    }
    if texts().map(String::len).sum::<usize>() > MAX_RECORD {
        return Err(refuse!(Usage, "record-too-large"));
    }
    let paths = hashes(workspace, &new)?;
    let NewNote { kind, text, tags, task, context, details, impact, .. } = new;
    workspace.write(|| {
        let board = Board::read(workspace)?;
        let task = task.map(|query| board.named(&query)).transpose()?.or(board.active());
        let (task, created) = (task.map(|task| task.id.clone()), Some(workspace.host.now()));
        let id = fresh_id(workspace)?;
        let about = About { kind, created, tags, task, context, details, impact, paths };
        let mut note = Note::new(NoteId::new(&id), &text, about);
        if kind.family() == Family::Knowledge {
            workspace.put(Folder::Notes, &id, Change::Added, Some(&file_text(&note)?))?;
        } else {
            note.session = sessions::open_id(workspace)?;
            workspace.journal.record(NoteChanged::Added(Box::new(note.clone())))?;
            sessions::render_progress(workspace)?;
        }
        Ok(view(workspace, &note))
    })
}

pub(super) fn file_text(note: &Note) -> Result<String> {
    let mut document = Document::default();
    document.update(None, &note.about);
    document.body.clone_from(&note.text);
    let text = document.text();
    parse(note.id.as_str(), &text)
        .map_err(|flaw| refuse!(Usage, "record-unwritable", cause = flaw.cause))?;
    Ok(text)
}

impl Filter {
    fn admits(&self, note: &Note) -> bool {
        let About { kind, tags, task, context, details, impact, paths, .. } = &note.about;
        let has_words = |query: &String| {
            let texts =
                [&note.text].into_iter().chain(tags).chain(context).chain(details).chain(impact);
            let text: String =
                texts.chain(paths.keys()).map(|it| it.to_lowercase() + "\n").collect();
            query.to_lowercase().split_whitespace().all(|word| text.contains(word))
        };
        (self.kinds.is_empty() || self.kinds.contains(kind))
            && (self.task.is_none() || self.task == *task)
            && self
                .tag
                .as_ref()
                .is_none_or(|it| tags.iter().any(|tag| tag.to_lowercase() == it.to_lowercase()))
            && self.query.as_ref().filter(|it| !it.is_empty()).is_none_or(has_words)
    }
}

pub fn matching(workspace: &Workspace, filter: &Filter) -> Result<Vec<NoteView>> {
    let mut views = views(workspace, Notes::read(workspace)?.those(|note| filter.admits(note)));
    views.retain(|it| it.stale || !filter.stale);
    Ok(views)
}

pub fn show(workspace: &Workspace, query: &str) -> Result<NoteView> {
    Ok(view(workspace, Notes::read(workspace)?.named(query)?))
}

#[derive(Debug)]
pub struct Removal {
    pub removed: Vec<NoteView>,
    /// Memory goes only when this is applied.
    pub plan: Option<Preview>,
}

/// Removes the notes that `ids` name, or with none those that the filter admits.
pub fn remove(workspace: &Workspace, ids: &[String], filter: &Filter) -> Result<Removal> {
    workspace.write(|| {
        let mut notes = match ids {
            [] => matching(workspace, filter)?,
            _ => {
                let all = Notes::read(workspace)?;
                views(workspace, ids.iter().map(|id| all.named(id)).collect::<Result<Vec<_>>>()?)
            }
        };
        notes.sort_by(|a, b| a.note.id.cmp(&b.note.id));
        notes.dedup_by(|a, b| a.note.id == b.note.id);
        for id in notes.iter().map(|view| &view.note.id) {
            if workspace.path(Folder::Notes, id.as_str()).exists() {
                workspace.put(Folder::Notes, id.as_str(), Change::Removed, None)?;
            } else {
                workspace.journal.record(NoteChanged::Removed(id.clone()))?;
            }
        }
        sessions::render_progress(workspace)?;
        let (kept, removed): (Vec<_>, _) =
            notes.into_iter().partition(|it| it.note.approved.is_some());
        let plan = (!kept.is_empty()).then(|| memory::forget(workspace, &kept)).transpose()?;
        Ok(Removal { removed, plan })
    })
}

/// Says whether a note belongs to a task, or shares a word with its title, tags or playbooks.
pub(super) fn concerning(task: &Task) -> impl Fn(&Note) -> bool {
    let front = &task.front;
    let labels = front.tags.iter().chain(&front.playbook).chain([&front.title]);
    let words: BTreeSet<_> = labels.flat_map(|label| keywords(label)).collect();
    move |note| {
        let mut names = note.about.tags.iter().chain(note.about.paths.keys()).chain([&note.text]);
        note.about.task.as_ref() == Some(&task.id)
            || names.any(|name| !keywords(name).is_disjoint(&words))
    }
}

/// The fresh maps that concern a task.
pub fn maps_for(workspace: &Workspace, task: &Task) -> Result<Vec<NoteView>> {
    let (notes, concerns) = (Notes::read(workspace)?, concerning(task));
    let mut maps =
        views(workspace, notes.those(|it| it.about.kind == NoteKind::Map && concerns(it)));
    maps.retain(|map| !map.stale);
    Ok(maps)
}
