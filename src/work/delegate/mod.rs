//! Handing steps to an agent's own subagents. Nothing here starts one.

use projections::work::delegation::{
    AgentType, DelegationChanged, DelegationId, Delegations, Item, Job, Limit, Queue, Rule, Stage,
};
use projections::work::note::NoteKind;
use projections::work::session::{Mark, Session, Sessions};
use projections::work::task::Task;
use regex::RegexSet;
use schemars::JsonSchema;
use serde::Serialize;

use super::notes::{self, NewNote};
use super::tasks::{self, Board, TaskFile};
use super::text::{refuse, t, warning};
use super::words::{one_line, paths_in};

use super::{Workspace, ids, sessions};
use crate::error::{Error, Result};

mod tokens;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Overview {
    pub enabled: bool,
    pub items: Vec<Item>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Briefed {
    #[serde(flatten)]
    pub item: Item,
    /// All that the subagent needs to be told.
    pub brief: String,
}

fn read_queue(workspace: &Workspace) -> Result<Queue> {
    Ok(Queue::of(&*workspace.fold::<Delegations>()?))
}

pub fn overview(workspace: &Workspace) -> Result<Overview> {
    Ok(Overview { enabled: workspace.config.delegate.enabled, items: read_queue(workspace)?.items })
}

fn require_enabled(workspace: &Workspace) -> Result<()> {
    workspace.require_settings()?;
    if workspace.config.delegate.enabled {
        Ok(())
    } else {
        Err(refuse!(Conflict, "delegation-off"))
    }
}

/// The enabled rules, each with its compiled patterns. One that does not compile is reported.
fn matchers(workspace: &Workspace) -> Vec<(Rule, RegexSet)> {
    let compile = |rule: Rule| {
        // A word starts after anything but a Latin letter, which suits unspaced scripts too.
        let patterns =
            rule.patterns.iter().map(|pattern| format!("(?i)(?:^|[^a-z0-9])(?:{pattern})"));
        let set = RegexSet::new(patterns)
            .inspect_err(|_| workspace.host.report(warning!("bad-rule", name = rule.name)));
        Some((rule, set.ok()?))
    };
    workspace
        .config
        .delegate
        .all_rules()
        .into_iter()
        .filter(|rule| rule.enabled)
        .filter_map(compile)
        .collect()
}

/// Queues the open steps that a rule matches, as far as the task's limit allows.
fn fill(workspace: &Workspace, task: &Task) -> Result<()> {
    let (queue, matchers) = (read_queue(workspace)?, matchers(workspace));
    let is_known = |step: &str| {
        queue
            .items
            .iter()
            .any(|it| it.job.task == task.id && it.job.step == step && it.state != Stage::Failed)
    };
    let steps = task.open_steps().map(|(_, step)| &step.text).filter(|step| !is_known(step));
    let matched = |step| Some((step, &matchers.iter().find(|(_, set)| set.is_match(step))?.0));
    let mut matched: Vec<_> = steps.map(String::as_str).filter_map(matched).collect();
    matched.sort_by_key(|(_, rule)| std::cmp::Reverse(rule.priority));
    let room = queue.room(&task.id, &workspace.config.delegate);
    if matched.len() > room {
        workspace.host.report(limit_error(workspace, Limit::PerTask).into_warning());
    }
    let mut taken: Vec<_> = queue.items.iter().map(|item| item.job.id.to_string()).collect();
    for (step, rule) in matched.into_iter().take(room) {
        let id = ids::fresh(&workspace.host, 'D', |id| taken.iter().any(|it| it == id));
        workspace.journal.record(DelegationChanged::Queued(Job {
            id: DelegationId::new(&id),
            task: task.id.clone(),
            step: step.to_owned(),
            rule: rule.name.clone(),
            agent: rule.agent,
            priority: rule.priority,
            paths: paths_in(step),
        }))?;
        taken.push(id);
    }
    Ok(())
}

pub fn plan(workspace: &Workspace, query: Option<&str>) -> Result<Overview> {
    require_enabled(workspace)?;
    workspace.write(|| fill(workspace, &tasks::find_unclosed(workspace, query)?.task))?;
    overview(workspace)
}

/// The prompt hook's line, once a session, when the context is filling and there is work to hand on.
pub(super) fn offer(workspace: &Workspace, session: &Session) -> Result<Option<String>> {
    let settings = &workspace.config.delegate;
    let is_full = || {
        sessions::report::measure(workspace, session).context_percent
            >= Some(settings.threshold.into())
    };
    if !(settings.enabled && settings.auto) || session.told.contains(&Mark::Offered) || !is_full() {
        return Ok(None);
    }
    let Some(TaskFile { task, .. }) = tasks::active(workspace)? else { return Ok(None) };
    workspace.journal.transaction(|| {
        fill(workspace, &task)?;
        let queued = read_queue(workspace)?
            .in_state(Stage::Queued)
            .filter(|it| it.job.task == task.id)
            .count();
        if queued == 0 {
            return Ok(None);
        }
        sessions::mark(workspace, &session.id, Mark::Offered)?;
        Ok(Some(t!("hook-delegate", steps = queued)))
    })
}

fn limit_error(workspace: &Workspace, limit: Limit) -> Error {
    let settings = &workspace.config.delegate;
    let reached =
        |key: &str, most: usize| refuse!(Conflict, "delegation-limit", key = key, limit = most);
    match limit {
        Limit::Parallel => reached("parallel", settings.parallel),
        Limit::PerTask => reached("per_task", settings.per_task),
        Limit::PerSession => reached("per_session", settings.per_session),
        Limit::SamePath { path, other } => {
            refuse!(Conflict, "delegation-same-path", path = path, other = other)
        }
    }
}

/// The items in a state: the one that a query names, or all of them.
fn select<'a>(queue: &'a Queue, state: Stage, query: Option<&str>) -> Result<Vec<&'a Item>> {
    let items: Vec<_> = queue.in_state(state).collect();
    let named =
        |query| ids::find(query, items.iter().copied(), &[], |it| (it.job.id.as_str(), &[]));
    let found = query.map(named).transpose()?.map_or(items.clone(), Vec::from_iter);
    if found.is_empty() { Err(refuse!(Usage, "no-delegation", state = state)) } else { Ok(found) }
}

fn reread(workspace: &Workspace, id: &DelegationId) -> Result<Item> {
    let items = read_queue(workspace)?.items;
    Ok(items.into_iter().find(|item| item.job.id == *id).expect("it was just recorded"))
}

/// Starts an item, or with no id the first that may start.
pub fn start(workspace: &Workspace, query: Option<&str>) -> Result<Briefed> {
    require_enabled(workspace)?;
    workspace.write(|| {
        let (queue, board) = (read_queue(workspace)?, Board::read(workspace)?);
        let last_end = workspace.fold::<Sessions>()?.last_ended().and_then(|(_, it)| it.ended_at);
        let since = sessions::open(workspace)?.map(|session| session.opened_at).or(last_end);
        let limit = |item: &Item| queue.limit(&item.job, &workspace.config.delegate, since);
        let is_closed =
            |item: &Item| board.get(&item.job.task).is_none_or(|it| it.state.is_closed());
        let mut queued = select(&queue, Stage::Queued, query)?;
        queued.sort_by_cached_key(|item| {
            (is_closed(item), limit(item).is_some(), std::cmp::Reverse(item.job.priority))
        });
        let job = &queued[0].job;
        let task = &tasks::find_unclosed(workspace, Some(job.task.as_str()))?.task;
        if let Some(limit) = limit(queued[0]) {
            return Err(limit_error(workspace, limit));
        }
        workspace.journal.record(DelegationChanged::Started(job.id.clone()))?;
        Ok(Briefed { item: reread(workspace, &job.id)?, brief: brief(workspace, job, task) })
    })
}

fn brief(workspace: &Workspace, job: &Job, task: &Task) -> String {
    let settings = &workspace.config.delegate;
    let (limit, evidence) = match job.agent {
        AgentType::Explore => (t!("delegate-read-only"), t!("delegate-evidence-explore")),
        AgentType::Review => (t!("delegate-read-only"), t!("delegate-evidence-review")),
        AgentType::Test => (t!("delegate-tests-only"), t!("delegate-evidence-change")),
        AgentType::Document => (t!("delegate-docs-only"), t!("delegate-evidence-change")),
        AgentType::General => (t!("delegate-step-only"), t!("delegate-evidence-change")),
    };
    let rule =
        settings.all_rules().into_iter().find(|rule| rule.name == job.rule).unwrap_or_default();
    let limits = [vec![limit], rule.constraints, settings.constraints.clone()].concat();
    let listed = |list: &[String]| (!list.is_empty()).then(|| list.join("; "));
    let lines = [
        Some(format!("{}{}]", tokens::MARK, job.id)),
        Some(t!("delegate-goal", step = job.step, title = task.front.title)),
        listed(&task.front.done_when).map(|list| t!("delegate-done-when", list = list)),
        Some(t!("delegate-inputs", list = listed(&job.paths).unwrap_or_else(|| ".".into()))),
        Some(t!("delegate-limits", list = limits.join(" "))),
        listed(&task.front.forbid).map(|list| t!("brief-forbidden", list = list)),
        Some(t!("delegate-reply", words = settings.reply_words, evidence = evidence)),
    ];
    lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

/// Ends a running item, measures its subagent and keeps the summary as a note. No step is ticked.
pub fn finish(
    workspace: &Workspace,
    query: Option<&str>,
    summary: &str,
    failed: bool,
) -> Result<Item> {
    workspace.write(|| {
        let queue = read_queue(workspace)?;
        let running = select(&queue, Stage::Running, query)?;
        let [item] = &running[..] else {
            return Err(refuse!(
                Usage,
                "which-delegation",
                ids = super::text::some_of(running.iter().map(|it| &it.job.id))
            ));
        };
        let Job { id, task, step, .. } = &item.job;
        let task = Board::read(workspace)?.get(task).map(|_| task.to_string());
        let kind = if failed { NoteKind::Blocker } else { NoteKind::Finding };
        let note = NewNote {
            task,
            tags: vec!["delegated".into()],
            context: Some(format!("{id}: {step}")),
            ..NewNote::new(kind, summary)
        };
        notes::add(workspace, note)?;
        let tokens = tokens::measure(workspace, &queue, item)?;
        workspace.journal.record(DelegationChanged::Ended {
            id: id.clone(),
            failed,
            summary: one_line(summary),
            tokens,
        })?;
        reread(workspace, id)
    })
}

pub fn reset(workspace: &Workspace) -> Result<Overview> {
    workspace.locked(|| workspace.journal.record(DelegationChanged::Reset))?;
    overview(workspace)
}
