//! What a task cost, from the usage that agents logged while it was active.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use projections::ids::{Provider, SessionId};
use projections::period::Period;
use projections::store::QUARTER_HOUR;
use projections::usage::{Filter, Slice, Usage};
use projections::work::closing::{TaskClosed, TaskTokens, Unmeasured};
use projections::work::focus::{Span, Spans};
use projections::work::session::Sessions;
use projections::work::task::TaskId;

use super::Workspace;
use crate::agents::AGENTS;
use crate::agents::hooks::{Hook, HookState};
use crate::books::Books;
use crate::error::Result;
use crate::host::Host;
use crate::import;
use crate::ledger::Scope;
use crate::optimizers::OPTIMIZERS;

/// Where the agents' logs cannot be imported, as in a sandbox, nothing is measured: a part of the
/// usage would pass for the whole.
pub fn can_measure(workspace: &Workspace) -> bool {
    workspace.journal.can_append()
}

/// `None` if no request was measured.
pub fn tokens(workspace: &Workspace, task: &TaskId) -> Result<Option<TaskTokens>> {
    Ok(by_task(workspace, workspace.fold::<Spans>()?.of(task), None)?.remove(task))
}

/// A session's requests, by the task that was active.
pub fn of_session(
    workspace: &Workspace,
    session: &SessionId,
) -> Result<BTreeMap<TaskId, TaskTokens>> {
    by_task(workspace, workspace.fold::<Spans>()?.all().collect(), Some(session))
}

/// Adds their tokens to the records of the tasks that were closed inside a sandbox.
pub fn catch_up(workspace: &Workspace) -> Result<()> {
    let unmeasured = workspace.fold::<Unmeasured>()?;
    if unmeasured.0.is_empty() || !can_measure(workspace) {
        return Ok(());
    }
    let spans = workspace.fold::<Spans>()?;
    let is_due =
        |span: &&Span| unmeasured.0.get(&span.task).is_some_and(|it| span.since <= it.closed_at);
    let mut tokens = by_task(workspace, spans.all().filter(is_due).collect(), None)?;
    workspace.locked(|| {
        // Another command may have done it meanwhile.
        let still = workspace.fold::<Unmeasured>()?;
        for record in unmeasured.0.values().filter(|it| still.0.get(&it.task) == Some(it)) {
            let tokens = tokens.remove(&record.task);
            workspace.journal.record(TaskClosed {
                tokens,
                tokens_pending: false,
                ..record.clone()
            })?;
        }
        Ok(())
    })
}

fn by_task(
    workspace: &Workspace,
    mut spans: Vec<&Span>,
    session: Option<&SessionId>,
) -> Result<BTreeMap<TaskId, TaskTokens>> {
    let mut tasks = BTreeMap::<_, TaskTokens>::new();
    if spans.is_empty() || !can_measure(workspace) {
        return Ok(tasks);
    }
    let books = Books::open(&workspace.host)?;
    books.import_usage(&import::progress())?;
    let (sessions, facts) = (workspace.fold::<Sessions>()?, workspace.facts());
    let all = Filter {
        project: Some(facts.project.clone()),
        session: session.cloned(),
        ..Filter::default()
    };
    books.with_usage(&Scope::default(), |_, usage| {
        if session.is_some() {
            keep_overlapping(&mut spans, usage, &all)?;
        }
        for span in &spans {
            let period = Period { since: Some(span.since), until: span.until };
            usage.sums(&Filter { period, ..all.clone() }, |slice| {
                let worktree = sessions.worktree_of(&slice.context.setting.session, facts.worktree);
                if worktree.is_none_or(|it| it == span.worktree) {
                    add(tasks.entry(span.task.clone()).or_default(), slice);
                }
            })?;
        }
        Ok(())
    })?;
    tasks.retain(|_, tokens| tokens.requests > 0);
    Ok(tasks)
}

/// Drops the spans that lie before or after all of some requests.
fn keep_overlapping(spans: &mut Vec<&Span>, usage: &Usage<'_>, requests: &Filter) -> Result<()> {
    let mut quarters = Vec::new();
    usage.sums(requests, |slice| quarters.push(slice.at))?;
    let (first, last) = (quarters.iter().min(), quarters.iter().max());
    let end = last.map(|at| *at + TimeDelta::milliseconds(QUARTER_HOUR));
    spans.retain(|span| Some(span.since) < end && span.until.is_none_or(|it| Some(&it) >= first));
    Ok(())
}

fn add(total: &mut TaskTokens, slice: Slice<'_>) {
    let tokens = slice.tally.tokens;
    total.requests += slice.tally.requests;
    total.input += tokens.input;
    total.cache_read += tokens.cache_read;
    total.cache_write += tokens.cache_write();
    total.output += tokens.output;
    total.harnesses.insert(slice.context.harness);
}

/// The optimizers that an agent would run here now, whoever wired them.
pub fn optimizers(host: &Host) -> Vec<Provider> {
    let hooks = AGENTS.into_iter().flat_map(|agent| agent.hooks(host).hooks);
    let active: Vec<Hook> = hooks.filter(|hook| hook.state == HookState::Active).collect();
    let is_wired =
        |program| active.iter().any(|hook| hook.words().iter().any(|word| names(word, program)));
    OPTIMIZERS.into_iter().filter(|it| is_wired(it.program())).map(|it| it.provider()).collect()
}

/// Whether a word is the path of a program, or of a script such as `rtk-rewrite.sh`.
fn names(word: &str, program: &str) -> bool {
    word.rsplit(['/', '\\']).next().and_then(|name| name.split(['-', '.']).next()) == Some(program)
}
