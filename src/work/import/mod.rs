//! Taking over a project from claude-harness or Tink. Their files are only read, nothing that they
//! say counts as proof, and their token estimates are dropped.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use projections::ids::Timestamp;

use projections::setup::PlanId;
use projections::work::focus::TaskFocused;
use projections::work::imported::{self, Carried, ImportPlanned};
use projections::work::note::{About, Family, Note, NoteChanged, NoteId};
use projections::work::task::TaskId;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::config::Config;
use super::inherited;
use super::records::{Folder, MAX_RECORD};
use super::secrets::masked;
use super::tasks::{self, TaskFile};
use super::text::t;
use super::words::{one_line, unix_lines};
use super::{LOCAL, Workspace, ids, notes};
use crate::error::Result;
use crate::setup::{Draft, Effect};
use crate::sys::files;

mod claude_harness;
mod leftovers;
mod tink;
mod tink_library;

/// The largest source file, in bytes.
const MAX_SOURCE: u64 = 16 << 20;

type Reader = fn(&mut Import<'_>);
const SOURCES: [(&str, Reader); 2] =
    [(".claude-harness", claude_harness::read), (".tink", tink::read)];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Tasks,
    Findings,
    Progress,
    Sessions,
    Delegations,
    Playbooks,
    Memories,
    Candidates,
    Rejections,
    History,
    Settings,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Omission {
    /// Relative to the source.
    pub file: String,
    pub reason: String,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub source: &'static str,
    /// Only what is new.
    pub counts: BTreeMap<Kind, usize>,
    pub not_imported: Vec<Omission>,
}

pub struct Import<'a> {
    workspace: &'a Workspace,
    /// The source being read is the last.
    summaries: Vec<Summary>,
    /// The keys of earlier imports, and of this one.
    known: BTreeSet<String>,
    keys: BTreeSet<String>,
    files: BTreeMap<PathBuf, String>,
    carried: Vec<(Timestamp, Carried)>,
    /// The project's own `config.toml`, whose keys an import never changes.
    config: toml::Value,
    has_active_task: bool,
    /// By dotted key.
    pub settings: BTreeMap<&'static str, toml_edit::Value>,
}

fn filled(text: &str) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

/// Each list item of a Markdown text, without its bullet or box, with the heading above it.
fn items(text: &str) -> Vec<(String, String)> {
    let (mut heading, mut items) = (String::new(), Vec::new());
    for line in text.lines().map(one_line) {
        let bare = line.trim_start_matches(|it: char| it.is_ascii_digit());
        if line.starts_with('#') {
            heading = line.trim_start_matches('#').trim().to_lowercase();
        } else if let Some(item) =
            ["- ", "* ", ". "].into_iter().find_map(|it| bare.strip_prefix(it))
        {
            let item = ["[ ]", "[x]", "[X]"]
                .into_iter()
                .find_map(|it| item.strip_prefix(it))
                .unwrap_or(item);
            items.extend(filled(item).map(|item| (heading.clone(), item)));
        }
    }
    items
}

fn one_table_a_line(mut value: toml_edit::Value) -> toml_edit::Value {
    if let Some(list) =
        value.as_array_mut().filter(|it| it.iter().any(|item| item.is_inline_table()))
    {
        list.iter_mut().for_each(|table| table.decor_mut().set_prefix("\n  "));
        list.set_trailing("\n");
    }
    value
}

/// Null and a missing key mean the same to both tools.
fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(entries) => {
            entries.retain(|_, it| !it.is_null());
            entries.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

impl<'a> Import<'a> {
    pub fn read(workspace: &'a Workspace) -> Result<Self> {
        let earlier = imported::standing(workspace.facts())?.into_iter();
        let earlier = earlier.filter(|it| it.body.worktree == workspace.facts().worktree);
        let config = files::read_text(&Config::path(&workspace.root))?.unwrap_or_default();
        let (summaries, keys, files, carried, settings) = Default::default();
        let mut import = Self {
            workspace,
            known: earlier.flat_map(|it| it.body.fact.keys).collect(),
            config: toml::Value::Table(super::document::parse_toml(&config, 1).unwrap_or_default()),
            has_active_task: tasks::active_or_warn(workspace).is_some(),
            summaries,
            keys,
            files,
            carried,
            settings,
        };
        for (source, read) in
            SOURCES.into_iter().filter(|(dir, _)| workspace.root.join(dir).is_dir())
        {
            import.summaries.push(Summary {
                source,
                counts: BTreeMap::new(),
                not_imported: Vec::new(),
            });
            read(&mut import);
        }
        Ok(import)
    }

    pub fn setting<T: std::str::FromStr>(&self, key: &str) -> Option<T> {
        self.settings.get(key)?.as_str()?.parse().ok()
    }

    pub fn add_to(&self, draft: &mut Draft<'_>) -> Result<()> {
        let root = &self.workspace.root;
        for (key, value) in &self.settings {
            inherited::plan(draft, Config::setting(root, key, value.clone())?)?;
        }
        for (path, text) in &self.files {
            inherited::plan(draft, Effect::write(path, text))?;
        }
        if !self.keys.is_empty() {
            // It also gives the plan something to change when all that is new lives in the ledger.
            let listed: String =
                self.known.union(&self.keys).map(|key| format!("{key}\n")).collect();
            inherited::plan(draft, Effect::write(root.join(LOCAL).join("imported.txt"), listed))?;
            draft.note(t!("import-claimed"));
        }
        self.summaries.iter().try_for_each(|it| leftovers::remove(self.workspace, draft, it.source))
    }

    /// Ties what has no file to the stored plan.
    pub fn record(self, plan: Option<&PlanId>) -> Result<Vec<Summary>> {
        if let Some(plan) = plan.filter(|_| !self.keys.is_empty()) {
            self.workspace.journal.record(ImportPlanned {
                plan: plan.clone(),
                keys: self.keys,
                carried: self.carried,
            })?;
        }
        Ok(self.summaries)
    }
}

/// Reading a source. What cannot be read is listed, and hides nothing else.
impl Import<'_> {
    fn summary(&mut self) -> &mut Summary {
        self.summaries.last_mut().expect("a source is being read")
    }

    fn omit(&mut self, file: &str, reason: impl ToString) {
        self.summary()
            .not_imported
            .push(Omission { file: file.to_owned(), reason: masked(&reason.to_string()) });
    }

    /// `None` for a link that leads out of the project.
    fn path(&mut self, file: &str) -> Option<PathBuf> {
        let root = &self.workspace.root;
        Some(super::real_path(&root.join(self.summary().source).join(file)))
            .filter(|path| path.starts_with(root))
    }

    fn text(&mut self, file: &str) -> Option<String> {
        let path = self.path(file).filter(|path| path.is_file())?;
        let bytes =
            files::read_at_most(&path, MAX_SOURCE).map_err(|error| self.omit(file, error)).ok()?;
        Some(unix_lines(&files::decode(&bytes)))
    }

    /// The stem, path and text of each Markdown file of a folder, by name.
    fn folder(&mut self, folder: &str) -> Vec<(String, String, String)> {
        let entries =
            self.path(folder).and_then(|dir| dir.read_dir().ok()).into_iter().flatten().flatten();
        let stem = |entry: std::fs::DirEntry| {
            Some(entry.file_name().to_str()?.strip_suffix(".md")?.to_owned())
        };
        let stems: BTreeSet<_> =
            entries.filter_map(stem).filter(|it| !it.eq_ignore_ascii_case("readme")).collect();
        let read = |stem: String| {
            let file = format!("{folder}/{stem}.md");
            self.text(&file).map(|text| (stem, file, text))
        };
        stems.into_iter().filter_map(read).collect()
    }

    fn typed<T: DeserializeOwned>(&mut self, file: &str, mut value: Value) -> Option<T> {
        drop_nulls(&mut value);
        serde_json::from_value(value).map_err(|error| self.omit(file, error)).ok()
    }

    fn parse<T: DeserializeOwned>(&mut self, file: &str, text: &str) -> Option<T> {
        let value = serde_json::from_str(text).map_err(|error| self.omit(file, error)).ok()?;
        self.typed(file, value)
    }

    fn json<T: DeserializeOwned>(&mut self, file: &str) -> Option<T> {
        let text = self.text(file)?;
        self.parse(file, &text)
    }

    /// The records in a JSON file's lists, each with its list's name. An empty name is the file itself.
    fn records<T: DeserializeOwned>(
        &mut self,
        file: &str,
        lists: &[&'static str],
    ) -> Vec<(&'static str, T)> {
        let (whole, mut records) = (self.json::<Value>(file).unwrap_or_default(), Vec::new());
        for &list in lists {
            let values = if list.is_empty() { &whole } else { &whole[list] };
            for (index, value) in values.as_array().into_iter().flatten().enumerate() {
                records.extend(
                    self.typed(&format!("{file}: {list}[{index}]"), value.clone())
                        .map(|it| (list, it)),
                );
            }
        }
        records
    }

    fn lines<T: DeserializeOwned>(&mut self, file: &str) -> Vec<T> {
        let text = self.text(file).unwrap_or_default();
        let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
        lines.filter_map(|(number, line)| self.parse(&format!("{file}:{number}"), line)).collect()
    }
}

/// Adding records. Each has a key, from which its id follows, so none is ever added twice.
impl Import<'_> {
    fn id(&mut self, prefix: char, key: &str) -> String {
        ids::derived(prefix, &format!("{} {key}", self.summary().source))
    }

    fn task_id(&mut self, key: &str) -> TaskId {
        TaskId::new(self.id('T', key))
    }

    /// Counts a record, and says whether it is new.
    fn admit(&mut self, kind: Kind, key: &str) -> bool {
        let key = format!("{} {kind} {key}", self.summary().source);
        let is_new = !self.known.contains(&key) && self.keys.insert(key);
        if is_new {
            *self.summary().counts.entry(kind).or_default() += 1;
        }
        is_new
    }

    fn carry(&mut self, at: Option<Timestamp>, carried: Carried) {
        self.carried.push((at.unwrap_or_else(|| self.workspace.host.now()), carried));
    }

    fn file(&mut self, kind: Kind, folder: Folder, id: &str, text: &str) -> bool {
        let path = self.workspace.path(folder, id);
        if text.len() > MAX_RECORD {
            self.omit(id, t!("flaw-size"));
            return false;
        }
        let is_new = !path.exists()
            && !self.workspace.path(Folder::Archive, id).exists()
            && self.admit(kind, id);
        self.files.extend(is_new.then(|| (path, masked(text))));
        is_new
    }

    /// Says whether the task is new.
    fn task(&mut self, source: &str, file: &TaskFile, is_active: bool) -> bool {
        let (id, text) = (&file.task.id, file.text());
        if let Err(flaw) = TaskFile::parse(id.as_str(), &masked(&text)) {
            self.omit(source, flaw.cause);
            return false;
        }
        let is_new = self.file(Kind::Tasks, Folder::Tasks, id.as_str(), &text);
        if is_new && is_active && !std::mem::replace(&mut self.has_active_task, true) {
            self.carry(None, Carried::Focus(TaskFocused { task: Some(id.clone()) }));
        }
        is_new
    }

    fn note(&mut self, kind: Kind, key: &str, text: &str, about: About) {
        self.note_in(None, kind, key, text, about);
    }

    fn note_in(&mut self, session: Option<&str>, kind: Kind, key: &str, text: &str, about: About) {
        let id = self.id('N', key);
        let note = Note {
            session: session.map(Into::into),
            ..Note::new(NoteId::new(&id), &masked(text), about)
        };
        if kind == Kind::Memories || note.about.kind.family() == Family::Knowledge {
            let folder = if kind == Kind::Memories { Folder::Memory } else { Folder::Notes };
            match notes::file_text(&note) {
                Ok(text) => drop(self.file(kind, folder, &id, &text)),
                Err(error) => self.omit(&id, error),
            }
        } else if self.admit(kind, &id) {
            let (at, note) = (note.about.created, Box::new(note));
            let change = if kind == Kind::Rejections {
                NoteChanged::Rejected(note)
            } else {
                NoteChanged::Added(note)
            };
            self.carry(at, Carried::Note(change));
        }
    }

    /// Takes a setting that the project has not made itself, if the value suits it.
    fn set(&mut self, key: &'static str, value: Option<impl Serialize>) {
        let value = value.and_then(|it| {
            toml::Value::try_from(it).ok()?.to_string().parse::<toml_edit::Value>().ok()
        });
        let is_set = key.split('.').try_fold(&self.config, |table, name| table.get(name)).is_some();
        let Some(value) = value.filter(|_| !is_set) else { return };
        let line = format!("{key} = {value}");
        if toml::from_str::<Config>(&line).is_err() || masked(&line) != line {
            self.omit("config.json", t!("import-bad-setting", key = key));
        } else if self.admit(Kind::Settings, key) {
            self.settings.insert(key, one_table_a_line(value));
        }
    }
}
