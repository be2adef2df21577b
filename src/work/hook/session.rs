//! The hooks around a conversation: its start, each prompt, each stop, compaction and its end.

use projections::work::check::CheckStatus;
use projections::work::session::{Ending, Mark, Session, Sessions};

use super::Reply;
use crate::agents::Agent;
use crate::agents::hooks::HookEvent;
use crate::agents::workflow::Payload;
use crate::error::Result;
use crate::work::sessions::{self, brief, mark, report};
use crate::work::tasks::{self, view};
use crate::work::text::t;
use crate::work::tree::Snapshot;
use crate::work::words::clip;
use crate::work::{Workspace, cost, delegate};

/// A request of this many bytes counts as large.
const LARGE_REQUEST: usize = 400;

pub(super) fn answer(
    workspace: &Workspace,
    agent: &dyn Agent,
    event: HookEvent,
    payload: &Payload,
) -> Result<Reply> {
    let session = opened(workspace, agent, payload)?;
    if matches!(event, HookEvent::SessionStart | HookEvent::Stop) {
        cost::catch_up(workspace).unwrap_or_else(|it| workspace.host.report(it.into_warning()));
    }
    let tell = |text: String| {
        if !text.is_empty() {
            mark(workspace, &session.id, Mark::Added(text.len() as u64))?;
        }
        Ok(Reply::context(event, text))
    };
    match event {
        HookEvent::SessionStart => {
            if payload.source.as_deref() != Some("compact") {
                catch_up(workspace, &session)
                    .unwrap_or_else(|it| workspace.host.report(it.into_warning()));
            }
            tell(brief::brief(workspace)?)
        }
        HookEvent::UserPromptSubmit => {
            let lines = [
                context_warning(workspace, &session)?,
                hint(workspace, agent, &session, payload)?,
                delegate::offer(workspace, &session)?,
            ];
            tell(lines.into_iter().flatten().collect::<Vec<_>>().join("\n"))
        }
        HookEvent::Stop if workspace.config.strict && !payload.stop_hook_active => {
            Ok(unproven(workspace, &session)?.map(Reply::send_back).unwrap_or_default())
        }
        HookEvent::PreCompact => sessions::save(workspace, &session).map(|()| Reply::default()),
        HookEvent::SessionEnd => {
            sessions::end(workspace, &session, Ending::Closed).map(|()| Reply::default())
        }
        _ => Ok(Reply::default()),
    }
}

/// The payload's session, opened if it was not.
fn opened(workspace: &Workspace, agent: &dyn Agent, payload: &Payload) -> Result<Session> {
    let id = payload.session_id.clone().unwrap_or_else(|| "unknown".into());
    let known = workspace.fold::<Sessions>()?.get(&id).cloned();
    let transcript =
        payload.transcript_path.as_ref().map(|path| path.to_string_lossy().into_owned());
    let harness = Some(agent.harness());
    if !known
        .as_ref()
        .is_some_and(|it| it.is_open() && (transcript.is_none() || it.transcript == transcript))
    {
        mark(workspace, &id, Mark::Opened { harness, transcript: transcript.clone() })?;
    }
    let session = known.unwrap_or_else(|| Session::new(id, workspace.host.now()));
    let window = payload.context_window.as_ref().and_then(|it| it.context_window_size);
    if let Some(tokens) = window.filter(|_| window != session.window) {
        mark(workspace, &session.id, Mark::Window(tokens))?;
    }
    let (transcript, window) =
        (transcript.or(session.transcript.clone()), window.or(session.window));
    Ok(Session { harness, transcript, window, ..session })
}

/// Ends the sessions that never said goodbye. One that is in fact alive opens again at its next hook.
fn catch_up(workspace: &Workspace, current: &Session) -> Result<()> {
    let sessions = workspace.fold::<Sessions>()?;
    for session in sessions.all().into_iter().filter(|it| it.is_open() && it.id != current.id) {
        let ending = if session.harness.is_some() { Ending::Interrupted } else { Ending::Closed };
        sessions::end(workspace, session, ending)?;
    }
    Ok(())
}

fn context_warning(workspace: &Workspace, session: &Session) -> Result<Option<String>> {
    let Some(percent) = report::measure(workspace, session).context_percent else {
        return Ok(None);
    };
    let context = &workspace.config.context;
    let passed =
        [context.warn, context.critical].into_iter().filter(|it| percent >= u64::from(*it)).max();
    let is_told = |level: &u32| {
        session.told.iter().any(|mark| matches!(mark, Mark::Warned(told) if told >= level))
    };
    let Some(level) = passed.filter(|level| !is_told(level)) else { return Ok(None) };
    mark(workspace, &session.id, Mark::Warned(level))?;
    Ok(Some(t!("hook-context", percent = percent)))
}

fn hint(
    workspace: &Workspace,
    agent: &dyn Agent,
    session: &Session,
    payload: &Payload,
) -> Result<Option<String>> {
    let is_large = payload
        .prompt
        .as_ref()
        .is_some_and(|it| it.len() >= LARGE_REQUEST && !it.starts_with(['/', '$']));
    let is_due = workspace.config.suggest_work && is_large && !session.told.contains(&Mark::Hinted);
    if !is_due || tasks::active(workspace)?.is_some() {
        return Ok(None);
    }
    mark(workspace, &session.id, Mark::Hinted)?;
    Ok(Some(t!("hook-hint", skill = agent.skill_invocation("work"))))
}

/// Why the agent should not stop yet. It is told once for each state of the tree.
fn unproven(workspace: &Workspace, session: &Session) -> Result<Option<String>> {
    let task = tasks::active(workspace)?
        .map(|file| file.task)
        .filter(|task| task.open_steps().next().is_none());
    let Some(task) = task else { return Ok(None) };
    let tree = Snapshot::take(&workspace.host, &workspace.root)?.id;
    let mut unmet = view::statuses(workspace, &task, &tree)?;
    unmet.retain(CheckStatus::is_unmet);
    let sent_back = Mark::SentBack(tree);
    if unmet.is_empty() || session.told.contains(&sent_back) {
        return Ok(None);
    }
    mark(workspace, &session.id, sent_back)?;
    Ok(Some(t!("hook-unproven", id = task.id, checks = clip(&brief::standings(&unmet), 300))))
}
