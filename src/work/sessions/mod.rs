//! Sessions: opening and closing them, and the progress notes that carry over.

use std::path::Path;

use projections::ids::SessionId;
use projections::work::note::{self, Note};
use projections::work::session::{self, Ending, Mark, Session, SessionMarked};
use projections::work::task::TaskId;
use schemars::JsonSchema;
use serde::Serialize;

use super::tasks::Board;
use super::text::one_line;
use super::{Workspace, local_dir, relative};
use crate::agents::{AGENTS, Agent};
use crate::error::Result;
use crate::host::Host;
use crate::sys::{files, random};

pub mod brief;
pub mod handoff;
pub mod report;

/// The agent whose shell runs this command, and its session.
pub fn calling(host: &Host) -> Option<(&'static dyn Agent, SessionId)> {
    AGENTS
        .into_iter()
        .find_map(|agent| Some((agent, host.var(agent.session_variable())?.to_str()?.into())))
}

/// This worktree's sessions, the latest last.
pub fn all(workspace: &Workspace) -> Result<Vec<Session>> {
    Ok(session::sessions(workspace.facts())?)
}

/// The caller's session if that is open, else the latest that is.
pub fn open(workspace: &Workspace) -> Result<Option<Session>> {
    let mut open: Vec<_> = all(workspace)?.into_iter().filter(Session::is_open).collect();
    let caller = calling(&workspace.host).map(|(_, id)| id);
    open.sort_by_key(|session| Some(&session.id) == caller.as_ref());
    Ok(open.pop())
}

pub fn open_id(workspace: &Workspace) -> Result<Option<SessionId>> {
    Ok(open(workspace)?.map(|session| session.id))
}

pub fn mark(workspace: &Workspace, session: &SessionId, mark: Mark) -> Result<()> {
    workspace.journal.record(SessionMarked { session: session.clone(), mark })
}

/// The progress notes of the current period, with those carried into it.
pub fn progress(workspace: &Workspace, board: &Board) -> Result<Vec<Note>> {
    let last_close = all(workspace)?.iter().filter_map(|session| session.ended_at).max();
    let is_closed =
        |id: &TaskId| board.get(id).is_some_and(|file| file.task.front.state.is_closed());
    Ok(note::progress(&note::recorded(workspace.facts())?, last_close, is_closed))
}

fn progress_text(workspace: &Workspace) -> Result<String> {
    let line = |note: &Note| format!("- {}: {}\n", note.about.kind, one_line(&note.text));
    Ok(progress(workspace, &Board::read(workspace)?)?.iter().map(line).collect())
}

/// Rewrites `local/progress.md`, which is for reading only.
pub fn render_progress(workspace: &Workspace) -> Result<()> {
    let text = format!("# Progress\n\n{}", progress_text(workspace)?);
    Ok(files::write_atomic(&local_dir(&workspace.root, "")?.join("progress.md"), text.as_bytes())?)
}

/// Writes a session's file under `local/`, and returns its path from the project.
fn keep(
    workspace: &Workspace,
    folder: &str,
    session: &Session,
    text: &str,
) -> Result<Option<String>> {
    let id: String =
        session.id.as_str().chars().filter(char::is_ascii_alphanumeric).take(32).collect();
    let name = format!("{}-{id}.md", session.opened_at.format("%Y%m%d-%H%M%S"));
    let path = local_dir(&workspace.root, folder)?.join(name);
    files::write_atomic(&path, text.as_bytes())?;
    Ok(relative(&workspace.root, &path))
}

/// Records a session's usage and, in a project that uses the workflow, saves its handoff.
pub fn save(workspace: &Workspace, session: &Session) -> Result<()> {
    let usage = report::transcript_of(session).map(|transcript| report::usage(&transcript));
    let mut handoff = None;
    if workspace.is_in_use() {
        handoff = keep(workspace, "handoffs", session, &handoff::automatic(workspace)?.markdown)?;
    }
    mark(workspace, &session.id, Mark::Saved { usage, handoff })
}

/// Saves a session, archives its progress and ends it.
pub fn end(workspace: &Workspace, session: &Session, ending: Ending) -> Result<()> {
    save(workspace, session)?;
    if !workspace.is_in_use() {
        return mark(workspace, &session.id, Mark::Ended(ending));
    }
    workspace.write(|| {
        let progress = progress_text(workspace)?;
        if !progress.is_empty() {
            keep(workspace, "progress", session, &progress)?;
        }
        mark(workspace, &session.id, Mark::Ended(ending))?;
        render_progress(workspace)
    })
}

/// The open session, or a period opened by hand in its place.
fn open_or_begin(workspace: &Workspace) -> Result<Session> {
    open(workspace)?.map_or_else(|| begin(workspace), Ok)
}

fn begin(workspace: &Workspace) -> Result<Session> {
    let id = SessionId::new(format!("manual-{}", random::hex::<4>()));
    workspace.write(|| mark(workspace, &id, Mark::Opened { harness: None, transcript: None }))?;
    Ok(Session::new(id, workspace.host.now()))
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Turned {
    pub closed: Option<Session>,
    pub opened: Option<Session>,
    /// The `doing`, `blocker` and `next` notes that go on into the next period.
    pub carried: Vec<Note>,
}

/// Closes the current period, and with `again` opens a fresh one.
pub fn close(workspace: &Workspace, again: bool) -> Result<Turned> {
    local_dir(&workspace.root, "")?;
    let session = open_or_begin(workspace)?;
    end(workspace, &session, Ending::Closed)?;
    Ok(Turned {
        closed: all(workspace)?.into_iter().find(|it| it.id == session.id),
        opened: again.then(|| begin(workspace)).transpose()?,
        carried: progress(workspace, &Board::read(workspace)?)?,
    })
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct SessionRow {
    #[serde(flatten)]
    pub session: Session,
    pub notes: Vec<Note>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct SessionList {
    /// Newest first.
    pub sessions: Vec<SessionRow>,
}

pub fn list(workspace: &Workspace) -> Result<SessionList> {
    let notes = super::notes::all(workspace)?.sound;
    let mut previous_end = None;
    let mut row = |session: Session| {
        // A note written outside any session belongs to the period that was closed next.
        let is_within = |note: &Note| {
            note.about.created > previous_end
                && session.ended_at.is_none_or(|end| note.about.created <= Some(end))
        };
        let is_its = |note: &&Note| {
            note.session.as_ref().map_or_else(|| is_within(note), |id| *id == session.id)
        };
        let notes = notes.iter().filter(is_its).cloned().collect();
        previous_end = previous_end.max(session.ended_at);
        SessionRow { session, notes }
    };
    let mut sessions: Vec<_> = all(workspace)?.into_iter().map(&mut row).collect();
    sessions.reverse();
    Ok(SessionList { sessions })
}

fn shown_path(workspace: &Workspace, path: &Path) -> String {
    relative(&workspace.root, path).unwrap_or_else(|| workspace.host.tilde(path))
}
