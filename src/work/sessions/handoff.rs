//! A handoff that fills itself from the task, the notes and the working tree.

use projections::handoff::{DEFAULT_MAX_BYTES, Draft, Handoff};
use projections::work::focus::TaskStarted;
use projections::work::note::{Note, NoteKind};
use projections::work::session::Mark;
use projections::work::task::{State, Task};
use schemars::JsonSchema;
use serde::Serialize;

use super::brief;
use crate::error::Result;
use crate::host::Host;
use crate::work::init::stack::Stack;
use crate::work::notes::Notes;
use crate::work::tasks::{Board, view};
use crate::work::text::t;
use crate::work::tree::Snapshot;
use crate::work::{DIR, Workspace, root_of};

const READY_TASKS: usize = 3;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Written {
    #[serde(flatten)]
    pub handoff: Handoff,
    /// Where it was saved, relative to the project.
    pub saved: Option<String>,
}

/// With an objective and a next action, and nothing to save, the note is only its arguments.
pub fn write(host: &Host, given: Draft, max_bytes: usize, save: bool) -> Result<Written> {
    let is_whole = !given.objective.is_empty() && !given.next_action.is_empty();
    if !save && (is_whole || !root_of(host, host.project_dir()).join(DIR).is_dir()) {
        return Ok(Written { handoff: given.render(max_bytes)?, saved: None });
    }
    let workspace = Workspace::open(host)?;
    let handoff = filled(&workspace, given)?.render(max_bytes)?;
    let mut saved = None;
    if save {
        let session = super::open_or_begin(&workspace)?;
        // Its own folder, so that the automatic one at exit does not replace what was written by hand.
        saved = super::keep(&workspace, "handoffs/saved", &session, &handoff.markdown)?;
        let mark = Mark::HandedOff(saved.clone().unwrap_or_default());
        workspace.locked(|| super::mark(&workspace, &session.id, mark))?;
    }
    Ok(Written { handoff, saved })
}

pub(super) fn automatic(workspace: &Workspace) -> Result<Handoff> {
    Ok(filled(workspace, Draft::default())?.render(DEFAULT_MAX_BYTES)?)
}

/// What was given comes first in each list, and so is the last to be left out.
fn filled(workspace: &Workspace, mut draft: Draft) -> Result<Draft> {
    let board = Board::read(workspace)?;
    let active = board.active_task()?;
    let task = active.as_ref();
    let progress = super::progress(workspace, &board)?;
    let noted = |kind| {
        progress.iter().rev().filter(move |it| it.about.kind == kind).map(|it| it.text.clone())
    };

    if draft.objective.is_empty() {
        let aim = task.map(|task| format!("{} {}", task.id, task.front.title));
        let aim = aim.or(noted(NoteKind::Doing).next()).unwrap_or_else(|| t!("handoff-no-task"));
        let stack = Stack::detect(&workspace.host, &workspace.root).summary();
        draft.objective = if stack.is_empty() { aim } else { format!("{aim} ({stack})") };
    }
    if draft.next_action.is_empty() {
        let command = if task.is_some() { "task done" } else { "task list" };
        let action = noted(NoteKind::Next).next().or(task.and_then(brief::next_step));
        draft.next_action = action.unwrap_or_else(|| t!("handoff-run", command = command));
    }
    let is_knowledge = |note: &Note| {
        matches!(note.about.kind, NoteKind::Decision | NoteKind::Finding)
            && task.is_none_or(|task| note.about.task.as_ref() == Some(&task.id))
    };
    let notes = Notes::read(workspace)?;
    draft.decisions.extend(notes.those(is_knowledge).iter().rev().map(|note| note.text.clone()));

    let baseline =
        task.map(|task| TaskStarted::baseline(workspace.facts(), &task.id)).transpose()?;
    let mut changed = view::changed_files(workspace, baseline.flatten().as_ref())?;
    // Tools' own folders are the first to be left out.
    changed.sort_by_key(|path| path.starts_with('.'));
    draft.changed_files.append(&mut changed);
    draft
        .unresolved
        .extend(noted(NoteKind::Blocker).map(|text| t!("handoff-blocker", text = text)));
    draft.unresolved.extend(noted(NoteKind::Doing).map(|text| t!("handoff-doing", text = text)));
    if let Some(task) = task {
        add_task(workspace, task, &mut draft)?;
    }
    draft.validation.extend(noted(NoteKind::Did).map(|text| t!("handoff-did", text = text)));
    let blocked = board.in_state(State::Blocked).into_iter();
    draft.unresolved.extend(blocked.map(|it| {
        t!("handoff-blocked", id = it.id, reason = it.reason.as_deref().unwrap_or_default())
    }));
    let ready = board.ready().take(READY_TASKS);
    draft.unresolved.extend(ready.map(|it| t!("handoff-ready", id = it.id, title = it.title)));
    Ok(draft)
}

fn add_task(workspace: &Workspace, task: &Task, draft: &mut Draft) -> Result<()> {
    let tree = Snapshot::take(&workspace.host, &workspace.root)?;
    let checks = view::statuses(workspace, task, &tree.id)?;
    draft.validation.extend(checks.chunks(1).map(brief::standings));
    draft.unresolved.extend(
        task.open_steps()
            .map(|(number, step)| t!("handoff-step", number = number, text = step.text)),
    );
    Ok(())
}
