//! The workflow at a glance, for `status`, `doctor` and the app.

use projections::work::check::CheckStatus;
use schemars::JsonSchema;
use serde::Serialize;

use super::init::agent::is_ours;
use super::notes::{self, NoteView, Notes};
use super::playbooks::review::{Review, review};
use super::sessions::report::{self, SessionReport};
use super::sessions::{self, SessionRow};
use super::tasks::view::{self, TaskView};
use super::tasks::{self, Board, TaskRow};
use super::tree::Snapshot;
use super::{DIR, Workspace, root_of};
use crate::agents::Agent;
use crate::agents::context::front_matter;
use crate::error::Result;
use crate::host::Host;
use crate::setup::proposals::agent_skill::SKILL;

/// How many of the latest notes and sessions an [`Overview`] has.
const LATEST: usize = 200;

/// The workspace of a project that uses the workflow.
pub(super) fn in_use(host: &Host) -> Result<Option<Workspace>> {
    root_of(host, host.project_dir()).join(DIR).is_dir().then(|| Workspace::open(host)).transpose()
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ActiveTask {
    #[serde(flatten)]
    pub row: TaskRow,
    pub checks: Vec<CheckStatus>,
    pub session: SessionReport,
}

pub fn active_task(host: &Host) -> Result<Option<ActiveTask>> {
    let Some(workspace) = in_use(host)? else { return Ok(None) };
    let Some(task) = &tasks::active_or_warn(&workspace) else { return Ok(None) };
    let checks = view::statuses(&workspace, task, &Snapshot::take(host, &workspace.root)?.id)?;
    Ok(Some(ActiveTask {
        row: tasks::row(&workspace, task)?,
        checks,
        session: report::show(&workspace, None, false)?,
    }))
}

/// Everything about a project's work. One task in full comes from [`view::show`].
#[derive(Debug, Serialize, JsonSchema)]
pub struct Overview {
    pub tasks: Vec<TaskRow>,
    pub damaged: Vec<String>,
    /// Without its tokens, for which the logs would have to be imported.
    pub active: Option<TaskView>,
    /// The latest 200, oldest first.
    pub notes: Vec<NoteView>,
    pub session: SessionReport,
    /// The latest 200, newest first.
    pub sessions: Vec<SessionRow>,
    pub health: Review,
}

/// `None` if the project does not use the workflow.
pub fn overview(host: &Host) -> Result<Option<Overview>> {
    let Some(workspace) = in_use(host)? else { return Ok(None) };
    let list = tasks::list(&workspace, &tasks::Filter::default())?;
    let board = Board::read(&workspace)?;
    let tree = || Snapshot::take(host, &workspace.root);
    let active = board.active().map(|task| view::of(&workspace, &board.load(task)?, tree));
    let notes = Notes::read(&workspace)?;
    let notes = notes.those(|_| true);
    Ok(Some(Overview {
        tasks: list.tasks,
        damaged: list.damaged,
        active: active.transpose()?,
        notes: notes::views(
            &workspace,
            notes[notes.len().saturating_sub(LATEST)..].iter().copied(),
        ),
        session: report::show(&workspace, None, false)?,
        sessions: sessions::list(&workspace, LATEST)?.sessions,
        health: review(&workspace)?,
    }))
}

/// What the workflow itself puts into an agent's prompt, in bytes.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Overhead {
    /// The name and description of the one skill that the model sees. An agent may send less.
    pub always_on_bytes: usize,
    /// The brief that a session would get now.
    pub brief_bytes: usize,
}

/// `None` if the agent has none of our hooks here.
pub fn overhead(host: &Host, agent: &dyn Agent) -> Result<Option<Overhead>> {
    if !agent.hooks(host).hooks.iter().any(is_ours) {
        return Ok(None);
    }
    let listed = ["name", "description"].into_iter().filter_map(|key| front_matter(SKILL, key));
    let brief = in_use(host)?.map(|workspace| sessions::brief::brief(&workspace)).transpose()?;
    Ok(Some(Overhead {
        always_on_bytes: listed.map(str::len).sum(),
        brief_bytes: brief.unwrap_or_default().len(),
    }))
}
