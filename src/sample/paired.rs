//! The sample's campaigns: a finished one of Headroom and a running one of RTK.

use chrono::TimeDelta;
use projections::allowance::{FIVE_HOURS, Gauge, Reading, Source, WEEK};
use projections::ids::{Harness, Timestamp};
use projections::paired::gates::REVIEWS;
use projections::paired::{
    Basis, Candidate, CandidateObserved, Conditions, Outcome, RunFinished, RunId, RunStarted,
    SessionUse, Sign, Slot, Snapshot, Variant,
};
use projections::prices::Prices;
use projections::usage::Buckets;

use crate::agents::agent;
use crate::agents::context::Reader;
use crate::error::Result;
use crate::host::Host;
use crate::ledger::{Ledger, NameKind, Namer};

const HARNESS: Harness = Harness::Claude;
/// Local costs in thousands: the baseline's, then the optimized run's.
const HEADROOM: [[u64; 2]; 8] = [
    [120, 108],
    [136, 112],
    [240, 204],
    [208, 216],
    [440, 352],
    [384, 320],
    [600, 516],
    [680, 544],
];
const RTK: [[u64; 2]; 3] = [[124, 121], [131, 135], [226, 214]];
/// The local cost that one five-hour point stands for in the sample.
const POINT: u64 = 40_000;

pub(super) fn write(host: &Host) -> Result<()> {
    let ledger = Ledger::open(host)?;
    let sample = Sample::new(&ledger);
    ledger.write(|| {
        let version = REVIEWS.of(Candidate::Headroom).map(|it| it.reviewed_version.clone());
        let candidate = Candidate::Headroom;
        ledger.append(&CandidateObserved { candidate, installed: true, version })?;
        sample.campaign("headroom-trial", Candidate::Headroom, &HEADROOM, 9)?;
        sample.campaign("rtk-trial", Candidate::Rtk, &RTK, 2)
    })
}

/// Finished campaigns `trial0`, `trial1` and so on, of 32 captures each. The last is the newest.
pub(super) fn many(ledger: &Ledger, count: usize) -> Result<()> {
    let sample = Sample::new(ledger);
    (0..count).try_for_each(|number| {
        let days_ago = 5 * (count - number) as i64;
        sample.campaign(&format!("trial{number}"), Candidate::Headroom, &HEADROOM, days_ago)
    })
}

struct Sample<'a> {
    ledger: &'a Ledger,
    conditions: Conditions,
    prices: String,
}

impl<'a> Sample<'a> {
    fn new(ledger: &'a Ledger) -> Self {
        let preferences = agent(HARNESS).inspect(&Reader::new(ledger.host())).preferences;
        let (model, effort) = (preferences.model.value, preferences.effort.value);
        let conditions = Conditions { model, effort, ..Conditions::default() };
        Self { ledger, conditions, prices: Prices::listed().table().version.clone() }
    }

    fn campaign(
        &self,
        name: &str,
        candidate: Candidate,
        costs: &[[u64; 2]],
        days_ago: i64,
    ) -> Result<()> {
        let (host, mut namer) = (self.ledger.host(), Namer::new(self.ledger)?);
        let mut at = host.now() - TimeDelta::days(days_ago);
        for (slot, costs) in Slot::all().zip(costs) {
            for variant in slot.order() {
                let run = RunId {
                    benchmark: namer.id(NameKind::Label, &slot.id_in(name)),
                    campaign: Some(namer.id(NameKind::Label, name)),
                    variant,
                    harness: HARNESS,
                };
                let started = RunStarted {
                    run,
                    number: Some(slot.number),
                    task: slot.task,
                    candidate: Some(candidate),
                    project: namer.project(host.project_dir()),
                    acknowledged: false,
                    snapshot: self.snapshot(at, at, 0, Sign::Unknown),
                };
                self.ledger.append(&started)?;
                self.ledger.append(&self.finished(started, 1000 * costs[variant as usize]))?;
                at += TimeDelta::hours(6);
            }
        }
        namer.record()
    }

    fn finished(&self, RunStarted { run, snapshot, .. }: RunStarted, cost: u64) -> RunFinished {
        let (began, ended) = (snapshot.at, snapshot.at + TimeDelta::seconds(cost.isqrt() as i64));
        let sign = if run.variant == Variant::Optimized { Sign::Used } else { Sign::Unused };
        let usage = SessionUse {
            session: format!("sample-{}", began.timestamp()).as_str().into(),
            resumed: false,
            requests: cost / 12_000,
            // These add up to `cost` under the default weights.
            tokens: Buckets {
                input: cost / 20,
                cache_read: cost * 4,
                cache_write: cost / 5,
                output: cost * 3 / 50,
            },
            first_model: None,
            last_model: None,
            first_at: began,
            last_at: ended,
            local_cost: cost,
            list_price_micro_usd: None,
            price_table: self.prices.clone(),
        };
        RunFinished {
            run,
            snapshot: self.snapshot(began, ended, cost, sign),
            sessions: 1,
            usage: Some(usage),
            billed: false,
            outcome: Outcome {
                passed: true,
                attempts: 1,
                failed_attempts: 0,
                basis: Basis::CheckCommand,
            },
        }
    }

    fn snapshot(&self, began: Timestamp, at: Timestamp, spent: u64, sign: Sign) -> Snapshot {
        let reading = |(minutes, points): (u32, u64)| {
            let resets_at = began + TimeDelta::minutes(i64::from(minutes) / 2);
            let gauge = Gauge::main(Some(minutes), (10 + points) as f64, Some(resets_at))?;
            Some(Reading { harness: HARNESS, source: Source::StatusLine, observed_at: at, gauge })
        };
        let windows = [(FIVE_HOURS, spent / POINT), (WEEK, spent / (7 * POINT))];
        let readings = windows.into_iter().filter_map(reading).collect();
        Snapshot { at, conditions: self.conditions.clone(), readings, witness: sign.into() }
    }
}
