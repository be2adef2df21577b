//! What an agent is told at the start of a session, and after compaction.

use projections::work::check::CheckStatus;
use projections::work::note::NoteKind;
use projections::work::session::Sessions;
use projections::work::task::{State, Task};

use crate::error::Result;
use crate::work::tasks::{Board, view};
use crate::work::text::t;
use crate::work::tree::Snapshot;
use crate::work::words::clip;
use crate::work::{Workspace, memory, playbooks};

/// About 300 tokens.
pub const MAX_BYTES: usize = 1200;
/// The most that one line takes, so that a long title cannot crowd out the rest.
const LINE_BYTES: usize = 180;

const MEMORIES: usize = 3;

/// Empty when there is nothing to say.
pub fn brief(workspace: &Workspace) -> Result<String> {
    let board = Board::read(workspace)?;
    let task = board.active().or_else(|| board.ready().next()).map(|it| board.load(it));
    let task = task.transpose()?.map(|file| file.task);
    let (mut lines, advice) = match &task {
        Some(task) if board.active().is_some() => {
            (active_lines(workspace, task)?, t!("brief-active-advice"))
        }
        Some(next) => (
            vec![t!("brief-next-task", id = next.id, title = next.front.title)],
            t!("brief-start-advice"),
        ),
        None => Default::default(),
    };
    let progress = super::progress(workspace, &board)?;
    let of_kind = |kind| {
        progress.iter().rev().filter(move |note| note.about.kind == kind).map(|it| it.text.clone())
    };
    let blocked = board.in_state(State::Blocked).into_iter();
    let blocked =
        blocked.map(|it| format!("{} {}", it.id, it.reason.as_ref().unwrap_or(&it.title)));
    let blockers: Vec<_> = of_kind(NoteKind::Blocker).chain(blocked).collect();
    lines.extend((!blockers.is_empty()).then(|| t!("brief-blockers", list = blockers.join("; "))));
    lines.extend(of_kind(NoteKind::Next).next().map(|text| t!("brief-next-note", text = text)));
    let sessions = workspace.fold::<Sessions>()?;
    // The current session and the one before it.
    let saved = sessions.all().into_iter().rev().take(2).find_map(|it| it.saved_handoff.as_ref());
    lines.extend(saved.map(|path| t!("brief-handoff", path = path)));

    let remembered = memory::matching(workspace, task.as_ref())?.into_iter().take(MEMORIES);
    lines.extend(remembered.map(|it| t!("brief-memory", id = it.note.id, text = it.note.text)));
    if lines.is_empty() {
        return Ok(String::new());
    }
    let heading = "[token-harness]";
    let room = (MAX_BYTES - heading.len() - advice.len() - 1) / lines.len() - 1;
    let lines: String = lines.iter().map(|line| clip(line, room.min(LINE_BYTES)) + "\n").collect();
    Ok(format!("{heading} {lines}{advice}").trim_end().to_owned())
}

fn active_lines(workspace: &Workspace, task: &Task) -> Result<Vec<String>> {
    let tree = Snapshot::take(&workspace.host, &workspace.root)?;
    let checks = view::statuses(workspace, task, &tree.id)?;
    let forbid = &task.front.forbid;
    let playbooks = playbooks::to_follow(workspace, task)?;
    let lines = [
        Some(t!("brief-active", id = task.id, title = task.front.title)),
        next_step(task),
        (!playbooks.is_empty()).then(|| t!("brief-playbook", list = playbooks.join(", "))),
        (!checks.is_empty()).then(|| t!("brief-evidence", list = standings(&checks))),
        (!forbid.is_empty()).then(|| t!("brief-forbidden", list = forbid.join("; "))),
    ];
    Ok(lines.into_iter().flatten().collect())
}

pub fn next_step(task: &Task) -> Option<String> {
    let (number, step) = task.open_steps().next()?;
    Some(t!("brief-step", number = number, total = task.steps.len(), text = step.text))
}

/// `unit pass, lint stale`
pub fn standings(checks: &[CheckStatus]) -> String {
    checks.iter().map(|it| format!("{} {}", it.name, it.result)).collect::<Vec<_>>().join(", ")
}
