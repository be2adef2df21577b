//! Adding a task, and changing its contract.

use std::collections::BTreeSet;
use std::path::Path;

use projections::work::check::{Check, Platform};
use projections::work::files::Change;
use projections::work::focus::TaskStarted;
use projections::work::task::{Front, State, Step, Task, TaskId};
use serde::Deserialize;

use super::lifecycle::StartOptions;
use super::{Board, TaskFile, TaskRow, find, find_unclosed, lifecycle, row, save};
use crate::error::Result;
use crate::host::Host;
use crate::sys::files;
use crate::work::checks::approval;
use crate::work::document::{Flaw, parse_toml};
use crate::work::records::Folder;
use crate::work::secrets::refuse_secrets;
use crate::work::text::refuse;
use crate::work::tree::Snapshot;
use crate::work::words::one_line;
use crate::work::{Workspace, git, ids, playbooks};

/// What to put into a task. Lists are added to; a check replaces the one of its name.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Draft {
    pub title: Option<String>,
    pub plan: Option<String>,
    pub steps: Vec<String>,
    #[serde(alias = "doneWhen", alias = "done-when")]
    pub done_when: Vec<String>,
    pub checks: Vec<Check>,
    /// The names of manual checks.
    pub manual: Vec<String>,
    pub forbid: Vec<String>,
    pub risk: Vec<String>,
    /// Playbooks by name, or a file with a draft of one, with commas between them.
    pub playbook: Option<String>,
    pub priority: Option<u32>,
    pub phase: Option<String>,
    pub tags: Vec<String>,
    pub after: Vec<String>,
    /// The commands that the user wrote, as opposed to those of a file that came with the project.
    #[serde(skip)]
    pub typed: Vec<Check>,
}

/// Changes to checks that a task has, or gets from the same draft. Each names its check.
#[derive(Debug, Default)]
pub struct CheckOptions {
    pub optional: Vec<String>,
    pub needs_approval: Vec<String>,
    pub timeouts: Vec<(String, u64)>,
    pub dirs: Vec<(String, String)>,
    pub platforms: Vec<(String, Platform)>,
}

/// What only `task edit` can do.
#[derive(Debug, Default)]
pub struct Removals {
    /// A check's name, or the whole text of a step, statement, path, risk, tag or dependency.
    pub items: Vec<String>,
    pub reopen: bool,
}

impl Draft {
    /// Reads TOML or JSON from a file, or from standard input for `-`.
    pub fn read(host: &Host, source: &Path) -> Result<Self> {
        let path = host.cwd.join(source);
        let from_stdin = source == Path::new("-");
        let text =
            if from_stdin { files::read_stdin()? } else { files::decode(&fs_err::read(&path)?) };
        let parsed: Result<Self, Flaw> = if text.trim_start().starts_with('{') {
            serde_json::from_str(&text)
                .map_err(|it| Flaw { line: it.line(), cause: it.to_string() })
        } else {
            parse_toml(&text, 1)
        };
        let mut draft = parsed.map_err(|Flaw { line, cause }| {
            refuse!(Usage, "bad-draft", line = line, cause = cause).path(source)
        })?;
        let tracked = || {
            let name = path.file_name()?.to_str()?;
            git::ask(host, path.parent()?, &["ls-files", "--", name])
        };
        if from_stdin || tracked().is_none() {
            draft.typed = draft.checks.clone();
        }
        Ok(draft)
    }

    /// This draft with another's values on top.
    pub fn with(self, other: Self) -> Self {
        Self {
            title: other.title.or(self.title),
            plan: other.plan.or(self.plan),
            steps: [self.steps, other.steps].concat(),
            done_when: [self.done_when, other.done_when].concat(),
            checks: [self.checks, other.checks].concat(),
            manual: [self.manual, other.manual].concat(),
            forbid: [self.forbid, other.forbid].concat(),
            risk: [self.risk, other.risk].concat(),
            playbook: other.playbook.or(self.playbook),
            priority: other.priority.or(self.priority),
            phase: other.phase.or(self.phase),
            tags: [self.tags, other.tags].concat(),
            after: [self.after, other.after].concat(),
            typed: [self.typed, other.typed].concat(),
        }
    }

    fn apply(self, workspace: &Workspace, file: &mut TaskFile) -> Result<()> {
        let commands = self.checks.iter().filter_map(|check| check.run.as_ref());
        let prose = self.title.iter().chain(&self.plan).chain(&self.steps).chain(&self.done_when);
        refuse_secrets(prose.chain(commands))?;
        let (playbook, draft) = playbooks::for_task(workspace, self.playbook.as_deref())?;
        if self.plan.is_some() || draft.is_some() {
            let plan = self.plan.unwrap_or_else(|| file.plan());
            file.set_plan(&format!("{plan}\n\n{}", draft.unwrap_or_default()));
        }
        file.add_steps(cleaned(self.steps).map(|text| Step { text, done: false, check: None }));

        let Task { id, front, .. } = &mut file.task;
        front.title = self.title.as_deref().map_or(front.title.clone(), one_line);
        front.priority = self.priority.unwrap_or(front.priority);
        front.phase = self.phase.or(front.phase.take()).filter(|phase| !phase.is_empty());
        front.playbook = playbook.or(front.playbook.take());
        add_new(&mut front.done_when, cleaned(self.done_when));
        add_new(&mut front.forbid, cleaned(self.forbid));
        add_new(&mut front.risk, cleaned(self.risk));
        add_new(&mut front.tags, cleaned(self.tags));
        for query in &self.after {
            add_new(&mut front.after, [dependency(&Board::read(workspace)?, id, query)?]);
        }
        let manual = cleaned(self.manual).map(Check::manual);
        self.checks.into_iter().chain(manual).for_each(|check| put_check(front, check));
        if front.title.is_empty() {
            return Err(refuse!(Usage, "no-title"));
        }
        Ok(())
    }
}

fn cleaned(texts: Vec<String>) -> impl Iterator<Item = String> {
    texts.into_iter().map(|text| one_line(&text)).filter(|text| !text.is_empty())
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
    for item in items {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}

pub(super) fn put_check(front: &mut Front, check: Check) {
    match front.checks.iter_mut().find(|known| known.name == check.name) {
        // A new command for a known check keeps its other settings.
        Some(known)
            if check.run.is_some()
                && check == Check { run: check.run.clone(), ..Check::manual(&check.name) } =>
        {
            known.run = check.run;
        }
        Some(known) => *known = check,
        None => front.checks.push(check),
    }
}

fn dependency(board: &Board, task: &TaskId, query: &str) -> Result<TaskId> {
    let other = &board.named(query)?.id;
    let (mut pending, mut seen) = (vec![other], BTreeSet::new());
    while let Some(id) = pending.pop() {
        if id == task {
            return Err(refuse!(Usage, "circular-dependency", task = task, other = other));
        }
        if seen.insert(id) {
            let after = board.get(id).into_iter().flat_map(|task| &task.after);
            pending.extend(after.filter_map(|id| board.referred(id)).map(|task| &task.id));
        }
    }
    Ok(other.clone())
}

impl CheckOptions {
    fn apply(&self, front: &mut Front) -> Result<()> {
        let mut change = |name: &String, change: &dyn Fn(&mut Check)| {
            let check = front.checks.iter_mut().find(|check| check.name == *name);
            check.map(change).ok_or_else(|| crate::work::checks::unknown(name))
        };
        for name in &self.optional {
            change(name, &|check| check.required = false)?;
        }
        for name in &self.needs_approval {
            change(name, &|check| check.needs_approval = true)?;
        }
        for (name, seconds) in &self.timeouts {
            change(name, &|check| check.timeout = Some(*seconds))?;
        }
        for (name, dir) in &self.dirs {
            change(name, &|check| check.cwd = Some(dir.clone()))?;
        }
        for (name, platform) in &self.platforms {
            change(name, &|check| add_new(&mut check.platforms, [*platform]))?;
        }
        Ok(())
    }
}

impl Removals {
    fn apply(&self, file: &mut TaskFile) -> Result<()> {
        if self.reopen {
            let front = &mut file.task.front;
            (front.state, front.reason, front.superseded_by) = (State::Open, None, None);
            front.amended = false;
            file.set_record(&[]);
        }
        for item in &self.items {
            let before = file.task.clone();
            if let Some(index) = file.task.steps.iter().position(|step| step.text == *item) {
                file.remove_step(index);
            }
            let Front { checks, after, done_when, forbid, risk, tags, .. } = &mut file.task.front;
            checks.retain(|check| check.name != *item);
            after.retain(|id| !id.as_str().eq_ignore_ascii_case(item));
            for list in [done_when, forbid, risk, tags] {
                list.retain(|text| text != item);
            }
            if file.task == before {
                return Err(refuse!(Usage, "nothing-to-remove", item = item, id = before.id));
            }
        }
        Ok(())
    }
}

fn fill(
    workspace: &Workspace,
    file: &mut TaskFile,
    mut draft: Draft,
    options: &CheckOptions,
) -> Result<()> {
    let typed = std::mem::take(&mut draft.typed);
    draft.apply(workspace, file)?;
    options.apply(&mut file.task.front)?;
    let was_typed =
        |check: &&Check| typed.iter().any(|it| it.name == check.name && it.run == check.run);
    approval::grant(workspace, file.task.front.checks.iter().filter(was_typed))
}

/// With `start`, nothing is added unless the task could then start.
pub fn add(
    workspace: &Workspace,
    draft: Draft,
    options: &CheckOptions,
    start: Option<StartOptions>,
) -> Result<TaskRow> {
    workspace.write(|| {
        if start.is_some_and(|it| !it.switch)
            && let Some(active) = Board::read(workspace)?.active()
        {
            return Err(refuse!(Conflict, "cannot-add-and-start", active = active.id));
        }
        let folders = [Folder::Tasks, Folder::Archive];
        let id = ids::fresh(&workspace.host, 'T', |id| {
            folders.iter().any(|it| workspace.path(*it, id).exists())
        });
        let mut file =
            TaskFile::new(TaskId::new(id), Front::new(String::new(), workspace.host.now()));
        fill(workspace, &mut file, draft, options)?;
        row(workspace, &save(workspace, &file, Change::Added)?)
    })
}

pub fn edit(
    workspace: &Workspace,
    query: Option<&str>,
    draft: Draft,
    options: &CheckOptions,
    removals: &Removals,
) -> Result<TaskRow> {
    let tree = (!draft.forbid.is_empty()).then(|| Snapshot::take(&workspace.host, &workspace.root));
    let tree = tree.transpose()?;
    workspace.write(|| {
        let mut file = if removals.reopen { find } else { find_unclosed }(workspace, query)?;
        removals.apply(&mut file)?;
        fill(workspace, &mut file, draft, options)?;
        let task = save(workspace, &file, Change::Edited)?;
        let Some(baseline) = TaskStarted::baseline(workspace.facts(), &task.id)? else {
            return row(workspace, &task);
        };
        lifecycle::record_demands(workspace, &task, tree.as_ref())?;
        let checks = task.checks(&workspace.config.inherited_checks());
        Ok(TaskRow { amended: baseline.is_amended_by(&task, &checks), ..row(workspace, &task)? })
    })
}
