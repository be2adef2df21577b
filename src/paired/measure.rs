//! What is observed at the two ends of a run.

use std::collections::BTreeMap;

use projections::allowance::{Reading, Scope};
use projections::ids::Timestamp;
use projections::paired::cost::{Spent, session_use};
use projections::paired::{Candidate, Conditions, Run, SessionUse, Sign, Snapshot};
use projections::stack::{Fingerprint, Member};
use projections::usage::Filter;

use crate::agents::Agent;
use crate::agents::context::Reader;
use crate::agents::hooks::HookState;
use crate::books::Books;
use crate::budget::{self, Reach};
use crate::candidates::witness::{Question, witness};
use crate::error::{Diagnostic, Result};
use crate::host::Host;
use crate::ledger::{self, Ledger};
use crate::optimizers::OPTIMIZERS;
use crate::sys::parallel::both;
use crate::sys::version;

/// `start` is the run's first snapshot, if this is its last.
pub(super) fn snapshot(
    ledger: &Ledger,
    agent: &dyn Agent,
    candidate: Option<Candidate>,
    start: Option<&Snapshot>,
    reach: Reach,
) -> Result<Snapshot> {
    let host = ledger.host();
    crate::optimizers::wired::observe(ledger)?;
    let reach = if reach == Reach::Disk { reach } else { Reach::Always };
    let (observed, conditions) =
        both(|| budget::observe(ledger, agent, reach), || conditions(host, agent));
    // Witnesses are searched by time, which shows nothing once the clock has gone back.
    let witness = match start.is_some_and(|start| host.now() < start.at) {
        true => {
            let message = "The clock went back during the run, so activation is not measured.";
            host.report(Diagnostic::warning("clock-went-back", message));
            Sign::Unknown.into()
        }
        false => witness(candidate, Question { ledger, agent, start })?,
    };
    let at = host.now();
    Ok(Snapshot { at, conditions, readings: newest_live(observed?.readings, at), witness })
}

fn conditions(host: &Host, agent: &dyn Agent) -> Conditions {
    let version_of = |program| Some(version::probe(host, program).version?.to_string());
    let hooks = agent.hooks(host).hooks;
    let active = || hooks.iter().filter(|hook| hook.state == HookState::Active);
    let wired = OPTIMIZERS.iter().filter(|it| active().any(|hook| it.recognizes(hook)));
    let members = wired.map(|optimizer| Member {
        provider: optimizer.provider(),
        version: version_of(optimizer.program()),
        harnesses: [agent.harness()].into(),
    });
    let preferences = agent.inspect(&Reader::new(host)).preferences;
    Conditions {
        harness_version: version_of(agent.program()),
        model: preferences.model.value,
        effort: preferences.effort.value,
        verbosity: preferences.verbosity.and_then(|setting| setting.value),
        stack: Fingerprint(members.collect()),
    }
}

/// One for each source and main window.
fn newest_live(mut readings: Vec<Reading>, now: Timestamp) -> Vec<Reading> {
    readings.retain(|it| it.is_live(now) && Scope::MAIN.contains(&it.gauge.scope()));
    readings.sort_by_key(|reading| reading.observed_at);
    let newest: BTreeMap<_, _> =
        readings.into_iter().map(|it| ((it.source, it.gauge.scope()), it)).collect();
    newest.into_values().collect()
}

/// How many of the agent's sessions grew, and what the only one used. A start imports first, so
/// the events after it are what grew during the run, whatever any clock says.
pub(super) fn growth(books: &Books, run: &Run) -> Result<(u32, Option<SessionUse>)> {
    books.import_usage(&crate::import::progress())?;
    let filter = Filter { harness: Some(run.harness()), ..Filter::default() };
    let local = ledger::Scope { machine: Some("local".to_owned()), as_of: None };
    books.with_usage(&local, |_, usage| {
        let mut sessions = BTreeMap::<_, Vec<_>>::new();
        usage.trace(&books.ledger.after(run.seq), &filter, |counted| {
            let spent = Spent::of(counted.slice, &books.prices);
            sessions.entry(spent.session.clone()).or_default().push(spent);
        })?;
        let count = sessions.len() as u32;
        let Some((session, requests)) = sessions.pop_first().filter(|_| count == 1) else {
            return Ok((count, None));
        };
        let ever = usage.total(&Filter { session: Some(session), ..filter.clone() })?;
        let resumed = ever.requests > requests.len() as u64;
        Ok((count, session_use(requests, resumed, &books.prices)))
    })
}
