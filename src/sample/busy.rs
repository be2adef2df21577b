//! The ledger of someone who has used everything but the workflow for a long time.

use chrono::TimeDelta;
use projections::allowance::{AllowanceObserved, FIVE_HOURS, Gauge, Source, WEEK};
use projections::ids::{Harness, Timestamp};
use projections::log::LogExt;
use projections::setup::{
    Action, Outcome, PlanId, PlanStored, TransactionBegun, TransactionEnded, TransactionId,
};
use projections::stack::{CheckedBy, StackChecked};

use super::{paired, stack};
use crate::error::Result;
use crate::host::Host;
use crate::ledger::Ledger;
use crate::stack::Only;

/// The events of one campaign.
const CAMPAIGN: usize = 33;

/// Wires RTK into Claude Code in a fresh home, and appends about `events` events. Of each hundred,
/// 5 are checks, 2 are plans, 2 are captures in the current project, and 1 belongs to an apply or
/// its rollback. The rest are allowance readings, one a minute up to now. No program is run.
pub fn fill(host: &Host, events: usize) -> Result<()> {
    let mut host = host.with_variables(|name| name != "PATH", []);
    host.demo = true;
    stack::fill(&host)?;
    let check = crate::stack::check(&host, CheckedBy::Doctor, Only::default())?.check;
    let ledger = Ledger::open(&host)?;
    let plan = ledger.all::<PlanStored>()?.remove(0).body;
    let applied = ledger.all::<TransactionBegun>()?.remove(0).body;
    ledger.write(|| {
        paired::many(&ledger, events / 50 / CAMPAIGN)?;
        let now = host.now();
        let (rounds, mut minutes_ago) = (events / 100, events / 100 * 90);
        for round in 0..rounds {
            for by in [
                CheckedBy::Verify,
                CheckedBy::Status,
                CheckedBy::Doctor,
                CheckedBy::Status,
                CheckedBy::Doctor,
            ] {
                ledger.append(&StackChecked { by, ..check.clone() })?;
            }
            for number in [2 * round, 2 * round + 1] {
                let id = PlanId::new(format!("{number:012x}"));
                ledger.append(&PlanStored { id, ..plan.clone() })?;
            }
            if round % 4 == 0 {
                apply_and_undo(&ledger, &applied, round)?;
            }
            for _ in 0..90 {
                minutes_ago -= 1;
                let at = now - TimeDelta::minutes(minutes_ago as i64);
                ledger.append(&reading(at, now, minutes_ago.is_multiple_of(4)))?;
            }
        }
        Ok(())
    })
}

fn apply_and_undo(ledger: &Ledger, like: &TransactionBegun, round: usize) -> Result<()> {
    let [applied, undone] =
        ['a', 'b'].map(|mark| TransactionId::new(format!("{mark}{round:011x}")));
    let apply = Action::Apply { plan: PlanId::new(format!("{:012x}", 2 * round)) };
    let undo = Action::Rollback { undoes: vec![applied.clone()] };
    for (id, action) in [(applied, apply), (undone, undo)] {
        ledger.append(&TransactionBegun { id: id.clone(), action, ..like.clone() })?;
        ledger.append(&TransactionEnded { id, outcome: Outcome::Committed })?;
    }
    Ok(())
}

/// Each window fills evenly, to 70% at its reset, and is half over `now`.
fn reading(at: Timestamp, now: Timestamp, is_codex: bool) -> AllowanceObserved {
    let gauge = |length: u32| {
        let seconds = 60 * i64::from(length);
        let elapsed = (at.timestamp() - now.timestamp() + seconds / 2).rem_euclid(seconds);
        let reset = Timestamp::from_timestamp(at.timestamp() - elapsed + seconds, 0);
        Gauge::main(Some(length), (70 * elapsed / seconds) as f64, reset)
    };
    let (harness, source) = match is_codex {
        true => (Harness::Codex, Source::SessionLog),
        false => (Harness::Claude, Source::StatusLine),
    };
    AllowanceObserved::new(
        harness,
        source,
        at,
        [FIVE_HOURS, WEEK].into_iter().filter_map(gauge).collect(),
    )
}
