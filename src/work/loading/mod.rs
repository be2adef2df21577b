//! `files`: what an agent should read now, later or never.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use projections::work::focus::TaskStarted;
use projections::work::note::{NoteId, NoteKind};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

pub use self::filters::{Filters, Rules};
use super::notes::{self, NoteView};
use super::sessions::report::Category;

use super::text::refuse;
use super::words::{keywords, paths_in, tokens_in};
use super::{Workspace, git, is_ours, real_path, relative, tasks};
use crate::error::Result;
use crate::host::Host;
use crate::sys::repo::Checkout;

mod filters;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum When {
    ReadNow,
    Later,
    Skip,
}

/// In the order of rank.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Why {
    /// Given on the command line.
    Named,
    /// The task names it.
    Task,
    Changed,
    /// A test of one of those, or what such a test is for.
    Paired,
    /// Its name has a word of the task's title.
    Related,
    OverBudget,
    /// A fresh map describes it.
    Mapped,
    Other,
    Ignored,
    Vendored,
    Generated,
    Lockfile,
    Binary,
    Huge,
    /// By `files.skip`.
    Filtered,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Entry {
    /// An ignored folder stands for all that is in it, and ends with `/`.
    pub path: String,
    pub category: Category,
    /// An estimate from its size; null for a folder or a binary file.
    pub tokens: Option<u64>,
    pub action: When,
    pub reason: Why,
    pub map: Option<NoteId>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    pub files: Vec<Entry>,
    /// The fresh maps that stand in for some of them.
    pub maps: Vec<NoteView>,
    pub tokens_now: u64,
    pub budget: u64,
}

/// The project's files, and what git ignores there.
fn listing(host: &Host, root: &Path) -> Result<(Vec<String>, Vec<String>)> {
    if Checkout::around(root).is_none() {
        let mut walk = ignore::WalkBuilder::new(root);
        walk.hidden(false).require_git(false).git_global(false).parents(false);
        let files =
            walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|it| it.is_file()));
        return Ok((files.filter_map(|entry| relative(root, entry.path())).collect(), Vec::new()));
    }
    let list = |options: &str| -> Result<Vec<String>> {
        let mut command = git::command(host, root);
        command.args(["ls-files", "-z", "--exclude-standard", "--others"]).args(options.split(' '));
        let listed = git::output(command, b"")?;
        Ok(git::entries(&listed).map(|path| String::from_utf8_lossy(path).into_owned()).collect())
    };
    let (files, ignored) =
        rayon::join(|| list("--cached --deduplicate"), || list("--ignored --directory"));
    Ok((files?, ignored?))
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// What a source file and its test have in common: `cart` for `tests/test_cart.py`.
fn subject(path: &str) -> &str {
    let stem = file_name(path).split('.').next().unwrap_or_default();
    let stem = stem.strip_prefix("test_").unwrap_or(stem);
    ["_test", "_spec", "Test"].into_iter().find_map(|end| stem.strip_suffix(end)).unwrap_or(stem)
}

/// What makes a file matter.
#[derive(Default)]
struct Interest {
    named: BTreeSet<String>,
    mentioned: BTreeSet<String>,
    changed: BTreeSet<String>,
    words: BTreeSet<String>,
}

impl Interest {
    fn add_task(&mut self, workspace: &Workspace) -> Result<Option<String>> {
        let file = tasks::find(workspace, None)?;
        let (task, plan) = (&file.task, file.plan());
        let texts = task.steps.iter().map(|step| &step.text).chain(&task.front.done_when);
        self.mentioned
            .extend(texts.chain([&task.front.title, &plan]).flat_map(|text| paths_in(text)));
        let about_it = notes::Filter { task: Some(task.id.clone()), ..notes::Filter::default() };
        let notes = notes::matching(workspace, &about_it)?;
        self.mentioned.extend(notes.into_iter().flat_map(|view| view.note.about.paths.into_keys()));
        self.words = keywords(&task.front.title);
        Ok(TaskStarted::baseline(workspace.facts(), &task.id)?.and_then(|it| it.commit))
    }

    fn direct(&self, path: &str) -> Option<Why> {
        let is_mentioned = |it: &String| {
            path == it || file_name(path) == it || (it.ends_with('/') && path.starts_with(it))
        };
        let reasons = [
            (Why::Named, self.named.contains(path)),
            (Why::Task, self.mentioned.iter().any(is_mentioned)),
            (Why::Changed, self.changed.contains(path)),
        ];
        reasons.into_iter().find(|(_, holds)| *holds).map(|(why, _)| why)
    }

    /// `pairs` has the subject and category of each file that matters directly.
    fn reason(&self, path: &str, category: Category, pairs: &BTreeSet<(&str, Category)>) -> Why {
        let partner = match category {
            Category::Source => Some(Category::Test),
            Category::Test => Some(Category::Source),
            _ => None,
        };
        match self.direct(path) {
            Some(why) => why,
            None if partner.is_some_and(|it| pairs.contains(&(subject(path), it))) => Why::Paired,
            None if !self.words.is_empty() && !keywords(subject(path)).is_disjoint(&self.words) => {
                Why::Related
            }
            None => Why::Other,
        }
    }
}

fn inside(workspace: &Workspace, given: &PathBuf) -> Result<String> {
    let host = &workspace.host;
    let path = real_path(&host.project.as_deref().unwrap_or(&host.cwd).join(given));
    relative(&workspace.root, &path)
        .filter(|_| path.exists())
        .ok_or_else(|| refuse!(Usage, "path-outside").path(given))
}

/// Plans the given files and folders, or with none the whole project.
pub fn plan(workspace: &Workspace, paths: &[PathBuf], for_task: bool) -> Result<Plan> {
    let (host, root) = (&workspace.host, &workspace.root);
    let named = paths.iter().map(|given| inside(workspace, given)).collect::<Result<_>>()?;
    let mut interest = Interest { named, ..Interest::default() };
    let commit = if for_task { interest.add_task(workspace)? } else { None };
    let changed = || {
        Checkout::around(root)
            .map(|_| git::changed_since(host, root, commit.as_deref()))
            .transpose()
    };
    let (listed, changed) = rayon::join(|| listing(host, root), changed);
    let (files, ignored) = listed?;
    interest.changed.extend(changed?.into_iter().flatten());

    let is_wanted = |path: &&String| {
        let within = |named: &String| {
            Path::new(path).starts_with(named) || Path::new(named).starts_with(path)
        };
        !is_ours(path) && (paths.is_empty() || interest.named.iter().any(within))
    };
    let direct = files.par_iter().filter(|path| interest.direct(path).is_some());
    let pairs: BTreeSet<_> = direct.map(|path| (subject(path), Category::of(path))).collect();
    let filters = Filters::new(&workspace.config.files);
    let entry = |path: &String| {
        let bytes = root.join(path).symlink_metadata().ok().filter(|it| it.is_file())?.len();
        let category = Category::of(path);
        let reason = interest.reason(path, category, &pairs);
        let (action, reason) = match filters.skips(root, path, bytes, reason != Why::Other) {
            Some(why) => (When::Skip, why),
            None => (if reason == Why::Other { When::Later } else { When::ReadNow }, reason),
        };
        let tokens = (reason != Why::Binary).then(|| tokens_in(bytes));
        Some(Entry { path: path.clone(), category, tokens, action, reason, map: None })
    };
    let wanted = files.par_iter().filter(is_wanted);
    let mut entries: Vec<_> = wanted.filter_map(entry).collect();
    entries.extend(ignored.iter().filter(is_wanted).map(|path| {
        let (path, category) = (path.clone(), Category::of(path));
        Entry { path, category, tokens: None, action: When::Skip, reason: Why::Ignored, map: None }
    }));
    let maps = offer_maps(workspace, &mut entries)?;
    let budget = workspace.config.files.budget;
    Ok(Plan { tokens_now: rank(&mut entries, budget), files: entries, maps, budget })
}

/// Puts off the files that a fresh map describes, and returns those maps.
fn offer_maps(workspace: &Workspace, entries: &mut [Entry]) -> Result<Vec<NoteView>> {
    let mut maps = notes::matching(
        workspace,
        &notes::Filter { kinds: vec![NoteKind::Map], ..notes::Filter::default() },
    )?;
    let fresh = maps.iter().filter(|map| !map.stale).map(|map| &map.note);
    let by_path: BTreeMap<_, _> =
        fresh.flat_map(|map| map.about.paths.keys().map(|path| (path, &map.id))).collect();
    let mut used = BTreeSet::new();
    for entry in entries.iter_mut().filter(|entry| entry.action != When::Skip) {
        if let Some(&id) = by_path.get(&entry.path) {
            (entry.action, entry.reason, entry.map) = (When::Later, Why::Mapped, Some(id.clone()));
            used.insert(id.clone());
        }
    }
    maps.retain(|map| used.contains(&map.note.id));
    Ok(maps)
}

/// Sorts the entries, puts off what exceeds the budget, and returns the tokens to read now.
fn rank(entries: &mut [Entry], budget: u64) -> u64 {
    let order =
        |a: &Entry, b: &Entry| (a.action, a.reason, &a.path).cmp(&(b.action, b.reason, &b.path));
    entries.par_sort_by(order);
    let mut total = 0;
    for entry in entries.iter_mut().filter(|entry| entry.action == When::ReadNow) {
        match total + entry.tokens.unwrap_or_default() {
            sum if sum <= budget => total = sum,
            _ => (entry.action, entry.reason) = (When::Later, Why::OverBudget),
        }
    }
    entries.sort_by(order);
    total
}
