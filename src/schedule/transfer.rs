//! Judging a pair whose optimized run continued on the other agent.

use std::path::{Path, PathBuf};

use projections::ids::Digest;
use projections::paired::{BenchmarkId, Outcome, Run};
use projections::schedule::transfer::{Route, TransferReason, TransferRecorded, TransferVerdict};
use schemars::JsonSchema;
use serde::Serialize;

use crate::error::{Error, Exit, Result};
use crate::host::Host;
use crate::ledger::Ledger;
use crate::paired::Bench;
use crate::sys::files::hash_file;

#[derive(Debug, Clone)]
pub struct Request {
    pub id: BenchmarkId,
    pub handoff: PathBuf,
    pub max_handoff_bytes: u64,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Transfer {
    pub benchmark_id: String,
    #[serde(flatten)]
    pub route: Route,
    pub verdict: TransferVerdict,
    pub reason: TransferReason,
    pub stayed: Outcome,
    pub switched: Outcome,
    pub handoff_file: PathBuf,
    pub handoff_bytes: u64,
    pub max_handoff_bytes: u64,
    pub handoff_hash: Digest,
    /// Whether a verdict on this pair is in the ledger.
    pub recorded: bool,
}

/// A handoff's size and hash. Its text is never kept.
pub(super) fn read_handoff(host: &Host, path: &Path) -> Result<(u64, Digest)> {
    let path = host.cwd.join(path);
    let Some(file) = path.metadata().ok().filter(|file| file.is_file() && file.len() > 0) else {
        let error = Error::usage("bad-handoff", "The handoff is missing, empty or not a file.");
        return Err(error.path(path).hint("Write one with `token-harness handoff`."));
    };
    Ok((file.len(), hash_file(&path)?))
}

/// Writes nothing.
pub fn judge(host: &Host, request: &Request) -> Result<Transfer> {
    let (bench, id) = (Bench::read(host)?, &request.id);
    let pair = bench.pair(id)?;
    let (handoff_bytes, handoff_hash) = read_handoff(host, &request.handoff)?;
    let Some(([from, to], [stayed, switched])) = pair.finished().zip(pair.both(Run::outcome))
    else {
        let error =
            Error::new(Exit::Stale, "pair-unfinished", format!("`{id}` lacks a finished run."));
        return Err(error.hint(format!("Run `token-harness benchmark --benchmark-id {id}`.")));
    };
    let is_same_work = (&from.start.project, from.start.task) == (&to.start.project, to.start.task);
    if from.harness() == to.harness() || !is_same_work {
        let message = format!("`{id}` is not one project's task of one class on two agents.");
        let hint = "Capture the baseline on one agent, and the optimized run on the other.";
        return Err(Error::usage("not-a-transfer", message).hint(hint));
    }
    let reason = TransferReason::of(stayed, switched, handoff_bytes <= request.max_handoff_bytes);
    let earlier = Ledger::open(host)?.latest::<TransferRecorded>(Some(pair.id().as_str()))?;
    Ok(Transfer {
        benchmark_id: id.to_string(),
        route: Route { from: from.harness(), to: to.harness(), task: from.start.task },
        verdict: reason.verdict(),
        reason,
        stayed,
        switched,
        handoff_file: request.handoff.clone(),
        handoff_bytes,
        max_handoff_bytes: request.max_handoff_bytes,
        handoff_hash,
        recorded: earlier.is_some(),
    })
}

/// Stores the verdict, once for each pair.
pub fn record(host: &Host, request: &Request) -> Result<Transfer> {
    let (judged, ledger) = (judge(host, request)?, Ledger::open(host)?);
    let benchmark = ledger.salted(crate::ledger::NameKind::Label, request.id.as_str());
    ledger.write(|| {
        if ledger.latest::<TransferRecorded>(Some(benchmark.as_str()))?.is_some() {
            let message = format!("The transfer of `{}` is already recorded.", request.id);
            let error = Error::new(Exit::Stale, "already-recorded", message);
            return Err(error.hint("Capture a new pair for more evidence."));
        }
        let Transfer {
            route, verdict, reason, handoff_bytes, max_handoff_bytes, handoff_hash, ..
        } = judged;
        ledger.append(&TransferRecorded {
            benchmark,
            route,
            verdict,
            reason,
            handoff_bytes,
            max_handoff_bytes,
            handoff_hash,
        })
    })?;
    Ok(Transfer { recorded: true, ..judged })
}
