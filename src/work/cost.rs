//! What a task cost, from the usage that agents logged while it was active.

use std::collections::BTreeMap;

use projections::ids::{Provider, SessionId};
use projections::period::Period;
use projections::usage::{Filter, Slice};
use projections::work::closing::TaskTokens;
use projections::work::focus::{Focus, Span};
use projections::work::session::SessionMarked;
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

/// `None` if no request was measured.
pub fn tokens(workspace: &Workspace, focus: &Focus, task: &TaskId) -> Result<Option<TaskTokens>> {
    let spans: Vec<_> = focus.spans.iter().filter(|span| span.task == *task).cloned().collect();
    Ok(by_task(workspace, &spans, None)?.remove(task))
}

/// Where the agents' logs cannot be imported, as in a sandbox, nothing is measured: a part of the
/// usage would pass for the whole.
pub fn by_task(
    workspace: &Workspace,
    spans: &[Span],
    session: Option<&SessionId>,
) -> Result<BTreeMap<TaskId, TaskTokens>> {
    let mut tasks = BTreeMap::<_, TaskTokens>::new();
    let Some(ledger) = workspace.journal.ledger().filter(|_| !spans.is_empty()) else {
        return Ok(tasks);
    };
    if ledger.require_writable().is_err() {
        return Ok(tasks);
    }
    let books = Books::open(&workspace.host)?;
    books.import_usage(&import::progress())?;
    let marks = workspace.facts().events::<SessionMarked>()?;
    let worktrees: BTreeMap<_, _> =
        marks.into_iter().map(|it| (it.fact.session, it.worktree)).collect();
    for span in spans {
        let filter = Filter {
            period: Period { since: Some(span.since), until: span.until },
            project: Some(workspace.facts().project.clone()),
            session: session.cloned(),
            harness: None,
        };
        let mut add = |slice: Slice<'_>| {
            if worktrees.get(&slice.context.setting.session).is_some_and(|it| *it != span.worktree)
            {
                return;
            }
            let (total, tokens) = (tasks.entry(span.task.clone()).or_default(), slice.tally.tokens);
            total.requests += slice.tally.requests;
            total.input += tokens.input;
            total.cache_read += tokens.cache_read;
            total.cache_write += tokens.cache_write();
            total.output += tokens.output;
            total.harnesses.insert(slice.context.harness);
        };
        books.with_usage(&Scope::default(), |_, usage| Ok(usage.sums(&filter, &mut add)?))?;
    }
    tasks.retain(|_, tokens| tokens.requests > 0);
    Ok(tasks)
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
