//! Closing a capture.

use projections::allowance::AllowanceObserved;
use projections::event::Event;
use projections::paired::steps::Step;
use projections::paired::{BenchmarkId, Run, RunDiscarded, RunFinished, Variant};
use projections::schedule::record::RECENT;

use super::report::{Captured, captured};
use super::{Bench, Judge, measure};
use crate::agents::{Agent, agent};
use crate::books::Books;
use crate::budget::Reach;
use crate::error::Result;
use crate::host::Host;
use crate::ledger::Ledger;

/// The step that the caller takes to be due.
#[derive(Debug, Clone)]
pub struct Finish {
    pub id: BenchmarkId,
    pub variant: Variant,
    pub judge: Judge,
    /// The user says that the run was billed by the token.
    pub billed: bool,
    pub reach: Reach,
}

pub fn finish(host: &Host, request: &Finish) -> Result<Captured> {
    let Finish { id, variant, judge, reach, .. } = request;
    judge.validate()?;
    let bench = Bench::read(host)?;
    let run = open_run(&bench, id, *variant)?;
    if run.start.project != bench.project {
        let due = bench.next(Step::finishing(run, &bench.names), &run.start.project);
        let message = format!("`{id}` was started in another project.");
        return Err(bench.refusal("other-project", message, Some(due)));
    }
    let (books, agent) = (Books::open(host)?, agent(run.harness()));
    // Before any check runs: readings go stale, and a check may run the candidate too.
    let began = Some(&run.start.snapshot);
    let snapshot = measure::snapshot(&books.ledger, agent, run.start.candidate, began, *reach)?;
    let (sessions, usage) = measure::growth(&books, run)?;
    let outcome = judge.outcome(host, run)?;
    let billed = request.billed || is_billed(&books.ledger, agent)?;
    let event =
        RunFinished { run: run.start.run.clone(), snapshot, sessions, usage, billed, outcome };
    close(&books.ledger, id, run, &event)
}

/// An agent with an API key may still be using a subscription, which its readings give away.
fn is_billed(ledger: &Ledger, agent: &dyn Agent) -> Result<bool> {
    let host = ledger.host();
    let reading = ledger.latest::<AllowanceObserved>(Some(agent.harness().into()))?;
    let is_subscribed = reading.is_some_and(|it| host.now() - it.body.observed_at <= RECENT);
    Ok(host.var(agent.api_key_variable()).is_some() && !is_subscribed)
}

/// Abandons an open capture, on the record, so that its step can be redone.
pub fn discard(host: &Host, id: &BenchmarkId, variant: Variant) -> Result<Captured> {
    let bench = Bench::read(host)?;
    let run = open_run(&bench, id, variant)?;
    close(&Ledger::open(host)?, id, run, &RunDiscarded { run: run.start.run.clone() })
}

fn close(ledger: &Ledger, id: &BenchmarkId, run: &Run, event: &impl Event) -> Result<Captured> {
    let variant = run.start.run.variant;
    ledger.write(|| {
        // No other process can append now, so what this reads is current.
        let bench = Bench::read(ledger.host())?;
        if open_run(&bench, id, variant)?.seq != run.seq {
            let message = format!("The {variant} run of `{id}` was started again meanwhile.");
            return Err(bench.refusal("restarted", message, bench.next_after(bench.pair(id)?)));
        }
        ledger.append(event)
    })?;
    captured(ledger.host(), id, variant)
}

fn open_run<'a>(bench: &'a Bench, id: &BenchmarkId, variant: Variant) -> Result<&'a Run> {
    let campaign = id.in_campaign().and_then(|(name, _)| bench.pairs.campaign(&bench.salted(name)));
    // A later pair of a known campaign is a step out of order, not an unknown id.
    let (run, relative) = match (bench.pair(id), campaign.and_then(|it| it.pairs.first().copied()))
    {
        (Ok(pair), _) => (pair.run(variant), pair),
        (Err(_), Some(opener)) => (None, opener),
        (Err(error), None) => return Err(error),
    };
    let (code, state) = match run {
        Some(run) if run.finish.is_none() => return Ok(run),
        Some(_) => ("already-finished", "is already finished, and cannot be replaced"),
        None => ("not-started", "has not been started"),
    };
    let message = format!("The {variant} run of `{id}` {state}.");
    Err(bench.refusal(code, message, bench.next_after(relative)))
}
