//! Moving old closed tasks out of the way. Their history stays in the ledger.

use std::collections::{BTreeMap, BTreeSet};

use chrono::TimeDelta;
use projections::work::runs::{self, Run};
use projections::work::task::TaskId;

use super::{Board, TASKS};
use crate::error::Result;
use crate::setup::{Draft, Effect, Preview};
use crate::work::text::t;
use crate::work::{Workspace, inherited};

pub const DEFAULT_DAYS: u32 = 30;

/// The tasks that closed at least `days` ago, and that no remaining task refers to.
pub fn due(workspace: &Workspace, board: &Board, runs: &[Run], days: u32) -> Vec<TaskId> {
    let closed: BTreeMap<_, _> = runs.iter().map(|run| (&run.task, run.at)).collect();
    let is_old = |at| workspace.host.now() - at >= TimeDelta::days(days.into());
    let old = board.tasks().filter(|task| {
        task.front.state.is_closed()
            && closed.get(&task.id).copied().or(task.front.created).is_some_and(is_old)
    });
    let mut due: BTreeSet<_> = old.map(|task| &task.id).collect();
    let staying: Vec<_> = board.tasks().filter(|task| !due.contains(&task.id)).collect();
    let mut needed: Vec<_> = staying.iter().map(|task| &task.front).collect();
    while let Some(front) = needed.pop() {
        let referred = front.after.iter().chain(&front.superseded_by).filter(|id| due.remove(id));
        needed.extend(referred.filter_map(|id| board.get(id)).map(|file| &file.task.front));
    }
    due.into_iter().cloned().collect()
}

pub fn plan(workspace: &Workspace, days: u32) -> Result<Preview> {
    let due = due(workspace, &Board::read(workspace)?, &runs::read(workspace.facts())?, days);
    let mut draft = Draft::new(workspace.ledger()?, t!("archive-title"))?;
    if due.is_empty() {
        draft.unchanged(t!("archive-none", days = days));
    }
    for id in due {
        let path = workspace.path(TASKS, id.as_str());
        let text = crate::sys::files::decode(&fs_err::read(&path)?);
        inherited::plan(&mut draft, Effect::write(workspace.path("archive", id.as_str()), text))?;
        inherited::plan(&mut draft, Effect::delete(path))?;
    }
    draft.store()
}
