//! What a subagent used, from its own transcript.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use memchr::memmem;
use projections::usage::Request;
use projections::work::delegation::{Item, Queue, SubagentTokens};

use crate::agents::usage::FoundUsage;
use crate::agents::{AGENTS, Agent};
use crate::error::Result;
use crate::sources::Source;
use crate::sources::Writer;
use crate::work::{Workspace, sessions};

/// How a brief starts. The item's id follows.
pub const MARK: &str = "[token-harness delegation ";

/// The subagents' logs of the session that runs this command, or else of the latest one here.
fn logs(workspace: &Workspace) -> Result<Vec<(&'static dyn Agent, PathBuf)>> {
    let (host, open) = (&workspace.host, sessions::open(workspace)?);
    let caller = sessions::calling(host).map(|(_, id)| id);
    let of_agent = |agent: &'static dyn Agent| {
        let hooked = open.clone().filter(|it| it.harness == Some(agent.harness()));
        let hooked = hooked.and_then(|it| Some((it.id, PathBuf::from(it.transcript?))));
        let session =
            hooked.or_else(|| agent.find_transcript(host, &workspace.root, caller.as_ref()));
        let logs = session.map(|(id, transcript)| agent.subagent_logs(host, &id, &transcript));
        logs.into_iter().flatten().map(move |log| (agent, log))
    };
    Ok(AGENTS.into_iter().flat_map(of_agent).collect())
}

/// A log's own requests, oldest first, each as it was last reported.
fn requests(agent: &dyn Agent, log: &Path) -> Option<Vec<Request>> {
    let source = Source::at(log.to_owned(), Writer::Agent(agent.harness()))?;
    let (mut found, mut position) = (FoundUsage::default(), Vec::new());
    loop {
        let stop = agent.read_usage(&source, &position, &mut found).ok()?;
        if stop.finished {
            break;
        }
        position = stop.position;
    }
    let own =
        found.runs.into_iter().filter(|(_, run)| !run.copied).flat_map(|(_, run)| run.requests);
    let by_id: BTreeMap<_, _> = own.map(|request| (request.id.clone(), request)).collect();
    let mut requests: Vec<_> = by_id.into_values().collect();
    requests.sort_by_key(|request| (request.at, request.tokens.prompt()));
    Some(requests)
}

/// Whether the last brief in a log is this item's; `None` if it has none. A subagent may inherit
/// earlier briefs with its parent's history.
fn is_briefed_for(log: &Path, item: &Item) -> Option<bool> {
    let bytes = std::fs::read(log).ok()?;
    let at = memmem::rfind(&bytes, MARK.as_bytes())? + MARK.len();
    Some(bytes[at..].starts_with(item.job.id.as_str().as_bytes()))
}

/// Counts the subagents that began while the item ran and were given its brief. One whose brief was
/// reworded counts only if no other item ran meanwhile.
pub(super) fn measure(
    workspace: &Workspace,
    queue: &Queue,
    item: &Item,
) -> Result<Option<SubagentTokens>> {
    let overlaps = |other: &Item| {
        other.started_at.is_some() && other.ended_at.is_none_or(|end| Some(end) > item.started_at)
    };
    let ran_alone = !queue.items.iter().any(|other| other.job.id != item.job.id && overlaps(other));
    let mut total = None::<SubagentTokens>;
    for (agent, log) in logs(workspace)? {
        let requests = requests(agent, &log).unwrap_or_default();
        let (Some(first), Some(last)) = (requests.first(), requests.last()) else { continue };
        if Some(first.at.timestamp()) >= item.started_at
            && is_briefed_for(&log, item).unwrap_or(ran_alone)
        {
            let total = total.get_or_insert_default();
            total.requests += requests.len() as u64;
            total.kept_out += last.tokens.prompt().saturating_sub(first.tokens.prompt());
            total.spent += requests.iter().map(|request| request.tokens.total()).sum::<u64>();
        }
    }
    Ok(total)
}
