//! Moving old closed tasks out of the way. Their history stays in the ledger.

use chrono::TimeDelta;
use projections::work::runs::{Run, Runs};
use projections::work::task::{Summary, TaskId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Board;
use crate::error::Result;
use crate::setup::{Draft, Effect, Preview};
use crate::work::records::Folder;
use crate::work::text::t;
use crate::work::{Workspace, inherited};

pub const DEFAULT_DAYS: u32 = 30;

/// The tasks that closed at least `days` ago, and that no remaining task refers to.
pub fn due(workspace: &Workspace, board: &Board, runs: &[Run], days: u32) -> Vec<TaskId> {
    let closed: FxHashMap<_, _> = runs.iter().map(|run| (&run.task, run.at)).collect();
    let (now, age) = (workspace.host.now(), TimeDelta::days(days.into()));
    let is_old = |task: &&Summary| {
        let at = closed.get(&task.id).copied().or(task.created);
        task.state.is_closed() && at.is_some_and(|at| now - at >= age)
    };
    let (mut old, mut needed): (Vec<_>, Vec<_>) = board.tasks().partition(is_old);
    let mut staying = FxHashSet::default();
    while let Some(task) = needed.pop() {
        let referred =
            task.after.iter().chain(&task.superseded_by).filter_map(|id| board.referred(id));
        needed.extend(referred.filter(|other| staying.insert(&other.id)));
    }
    old.retain(|task| !staying.contains(&task.id));
    old.into_iter().map(|task| task.id.clone()).collect()
}

pub fn plan(workspace: &Workspace, days: u32) -> Result<Preview> {
    let due = due(workspace, &Board::read(workspace)?, &workspace.fold::<Runs>()?.all, days);
    let mut draft = Draft::new(workspace.ledger()?, t!("archive-title"))?;
    if due.is_empty() {
        draft.unchanged(t!("archive-none", days = days));
    }
    for id in due {
        let path = workspace.path(Folder::Tasks, id.as_str());
        let text = crate::sys::files::decode(&fs_err::read(&path)?);
        inherited::plan(
            &mut draft,
            Effect::write(workspace.path(Folder::Archive, id.as_str()), text),
        )?;
        inherited::plan(&mut draft, Effect::delete(path))?;
    }
    draft.store()
}
