//! What a session's transcript shows. Without one, nothing is estimated.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use projections::ids::{Harness, ModelId, SessionId, Timestamp};
use projections::work::closing::TaskTokens;
use projections::work::session::{Session, SessionUsage, Sessions};
use projections::work::task::TaskId;
use schemars::JsonSchema;
use serde::Serialize;

use super::shown_path;
use crate::agents::workflow::Transcript;
use crate::agents::{AGENTS, Agent, agent};
use crate::error::Result;

use crate::work::text::refuse;
use crate::work::{Workspace, cost, tasks};

/// A file that the agent itself writes is modified a moment after its transcript says so.
const WRITE_DELAY_MS: i64 = 2_000;

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionReport {
    pub id: Option<SessionId>,
    pub harness: Option<Harness>,
    pub model: Option<ModelId>,
    pub task: Option<TaskId>,
    /// The full input of the latest main-thread request, cached tokens included.
    pub context_used: Option<u64>,
    /// `context.budget`, else the model's window.
    pub context_limit: Option<u64>,
    pub context_remaining: Option<u64>,
    pub context_percent: Option<u64>,
    pub compactions: Option<u32>,
    pub files_read: Option<u32>,
    pub files_edited: Option<u32>,
    pub commands: Option<u32>,
    /// Null unless it was asked for.
    pub detail: Option<Detail>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Detail {
    /// This session's requests, by the task that was active.
    pub tasks: BTreeMap<TaskId, TaskTokens>,
    pub files: Vec<TouchedFile>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct TouchedFile {
    pub path: String,
    pub category: Category,
    pub read: bool,
    pub edited: bool,
    /// Whether it has changed since the agent last read or wrote it.
    pub stale: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Category {
    Source,
    Test,
    Docs,
    Config,
}

impl Category {
    pub fn of(path: &str) -> Self {
        let path = path.to_lowercase();
        let mut words = path.split(['/', '\\', '.', '_', '-']);
        let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
        match name.rsplit('.').next().unwrap_or_default() {
            "md" | "mdx" | "rst" | "txt" | "adoc" => Self::Docs,
            _ if words.any(|word| ["test", "tests", "spec", "e2e"].contains(&word)) => Self::Test,
            "toml" | "json" | "yaml" | "yml" | "ini" | "cfg" | "lock" | "dockerfile" => {
                Self::Config
            }
            _ if name.starts_with('.') => Self::Config,
            _ => Self::Source,
        }
    }
}

pub(super) fn transcript_of(session: &Session) -> Option<Transcript> {
    agent(session.harness?).read_transcript(Path::new(session.transcript.as_ref()?)).ok()
}

pub(super) fn usage(transcript: &Transcript) -> SessionUsage {
    SessionUsage {
        model: transcript.model.clone(),
        context_used: transcript.context_used,
        compactions: transcript.compactions,
        files_read: transcript.read.len() as u32,
        files_edited: transcript.edited.len() as u32,
        commands: transcript.commands.len() as u32,
    }
}

/// The session named, else the caller's, else the one whose transcript was written last.
fn choose(workspace: &Workspace, query: Option<&str>) -> Result<Option<Session>> {
    let (host, sessions) = (&workspace.host, workspace.fold::<Sessions>()?);
    let mut known = sessions.all();
    let discover = |agent: &dyn Agent, id: Option<&SessionId>| {
        let (id, path) = agent.find_transcript(host, &workspace.root, id)?;
        let (harness, transcript) =
            (Some(agent.harness()), Some(path.to_string_lossy().into_owned()));
        Some(Session { harness, transcript, ..Session::new(id, host.now()) })
    };
    let wanted = query.map(SessionId::new).or(super::calling(host).map(|(_, id)| id));
    if let Some(id) = &wanted {
        let recorded = known.iter().rfind(|it| it.id.as_str().starts_with(id.as_str()));
        match recorded
            .copied()
            .cloned()
            .or_else(|| AGENTS.into_iter().find_map(|agent| discover(agent, Some(id))))
        {
            None if query.is_some() => {
                return Err(refuse!(Usage, "unknown-session", id = id));
            }
            None => {}
            found => return Ok(found),
        }
    }
    known.retain(|session| session.harness.is_some());
    // Hooks know the session. Without them, the agents' folders are searched.
    if let Some(open) = known.last().filter(|session| session.is_open()) {
        return Ok(Some((*open).clone()));
    }
    let found = AGENTS.into_iter().filter_map(|agent| discover(agent, None));
    let found: Vec<_> = found.filter(|session| sessions.get(&session.id).is_none()).collect();
    let written = |session: &&Session| modified(Path::new(session.transcript.as_ref()?));
    Ok(known.into_iter().chain(&found).max_by_key(written).cloned())
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|file| file.modified()).ok()
}

pub fn show(workspace: &Workspace, query: Option<&str>, full: bool) -> Result<SessionReport> {
    let task = tasks::active_or_warn(workspace).map(|task| task.id);
    let Some(session) = choose(workspace, query)? else {
        return Ok(SessionReport { task, ..SessionReport::default() });
    };
    let transcript = transcript_of(&session);
    let mut report = SessionReport { task, ..figures(workspace, &session, transcript.as_ref()) };
    if full {
        let tasks = cost::of_session(workspace, &session.id)?;
        report.detail =
            Some(Detail { tasks, files: touched(workspace, &transcript.unwrap_or_default()) });
    }
    Ok(report)
}

/// The figures of one session, as they are now.
pub fn measure(workspace: &Workspace, session: &Session) -> SessionReport {
    figures(workspace, session, transcript_of(session).as_ref())
}

/// Once an agent has deleted a transcript, the figures last saved from it stand.
fn figures(
    workspace: &Workspace,
    session: &Session,
    transcript: Option<&Transcript>,
) -> SessionReport {
    let usage = transcript.map(usage).or(session.usage.clone());
    let window = session.window.or(transcript.and_then(|it| it.window)).filter(|it| *it > 0);
    let limit = workspace.config.context.budget.map(u64::from).or(window);
    let used = usage.as_ref().and_then(|usage| usage.context_used);
    let count = |field: fn(&SessionUsage) -> u32| usage.as_ref().map(field);
    SessionReport {
        id: Some(session.id.clone()),
        harness: session.harness,
        model: usage.as_ref().and_then(|usage| usage.model.clone()),
        context_used: used,
        context_limit: limit,
        context_remaining: used.zip(limit).map(|(used, limit)| limit.saturating_sub(used)),
        context_percent: used.zip(limit).map(|(used, limit)| used.saturating_mul(100) / limit),
        compactions: count(|it| it.compactions),
        files_read: count(|it| it.files_read),
        files_edited: count(|it| it.files_edited),
        commands: count(|it| it.commands),
        ..SessionReport::default()
    }
}

fn touched(workspace: &Workspace, transcript: &Transcript) -> Vec<TouchedFile> {
    let file = |path: &PathBuf| {
        let (read, edited) = (transcript.read.get(path), transcript.edited.get(path));
        let millis = |at: Option<&Option<projections::ids::Millis>>| {
            at.copied().flatten().map(|it| it.get())
        };
        let seen = millis(read).max(millis(edited).map(|at| at + WRITE_DELAY_MS));
        let changed = modified(path).map(|at| Timestamp::from(at).timestamp_millis());
        let shown = shown_path(workspace, path);
        TouchedFile {
            category: Category::of(&shown),
            path: shown,
            read: read.is_some(),
            edited: edited.is_some(),
            stale: read.is_some() && seen.is_some() && changed > seen,
        }
    };
    let paths: BTreeSet<_> = transcript.read.keys().chain(transcript.edited.keys()).collect();
    paths.into_iter().map(file).collect()
}
