//! Sessions: opening and closing them, and the progress notes that carry over.

use std::path::Path;

use projections::ids::SessionId;
use projections::work::note::{Jotted, Note};
use projections::work::session::{Ending, Mark, Session, SessionMarked, Sessions};
use projections::work::task::TaskId;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::notes::Notes;
use super::tasks::Board;
use super::words::one_line;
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

/// The caller's session if that is open, else the latest that is.
pub fn open(workspace: &Workspace) -> Result<Option<Session>> {
    let sessions = workspace.fold::<Sessions>()?;
    let caller = calling(&workspace.host).and_then(|(_, id)| sessions.get(&id));
    Ok(sessions.all().into_iter().chain(caller).rfind(|session| session.is_open()).cloned())
}

pub fn open_id(workspace: &Workspace) -> Result<Option<SessionId>> {
    Ok(open(workspace)?.map(|session| session.id))
}

pub fn mark(workspace: &Workspace, session: &SessionId, mark: Mark) -> Result<()> {
    workspace.journal.record(SessionMarked { session: session.clone(), mark })
}

/// The progress notes of the current period, with those carried into it.
pub fn progress(workspace: &Workspace, board: &Board) -> Result<Vec<Note>> {
    let last_close = workspace.fold::<Sessions>()?.last_ended().map_or(0, |(seq, _)| seq);
    let is_closed = |id: &TaskId| board.get(id).is_some_and(|task| task.state.is_closed());
    Ok(workspace.fold::<Jotted>()?.progress(last_close, is_closed))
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
    workspace.locked(|| {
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
    workspace.locked(|| mark(workspace, &id, Mark::Opened { harness: None, transcript: None }))?;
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
        closed: workspace.fold::<Sessions>()?.get(&session.id).cloned(),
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

/// The latest `limit` sessions.
pub fn list(workspace: &Workspace, limit: usize) -> Result<SessionList> {
    let (notes, sessions) = (Notes::read(workspace)?, workspace.fold::<Sessions>()?);
    let (notes, sessions) = (notes.those(|_| true), sessions.all());
    let (mut by_session, mut loose) = (FxHashMap::<_, Vec<_>>::default(), Vec::new());
    for note in notes {
        note.session.as_ref().map_or(&mut loose, |id| by_session.entry(id).or_default()).push(note);
    }
    let (earlier, latest) = sessions.split_at(sessions.len().saturating_sub(limit));
    let mut previous_end = earlier.iter().filter_map(|session| session.ended_at).max();
    let row = |&session: &&Session| {
        // A note written outside any session belongs to the period that was closed next.
        let up_to = |end| loose.partition_point(|note| note.about.created <= end);
        let within =
            up_to(previous_end)..session.ended_at.map_or(loose.len(), |end| up_to(Some(end)));
        let mut notes = by_session.remove(&session.id).unwrap_or_default();
        notes.extend(loose.get(within).unwrap_or_default());
        notes.sort_by_key(|note| note.about.created);
        previous_end = previous_end.max(session.ended_at);
        SessionRow { session: session.clone(), notes: notes.into_iter().cloned().collect() }
    };
    let mut sessions: Vec<_> = latest.iter().map(row).collect();
    sessions.reverse();
    Ok(SessionList { sessions })
}

fn shown_path(workspace: &Workspace, path: &Path) -> String {
    relative(&workspace.root, path).unwrap_or_else(|| workspace.host.tilde(path))
}
