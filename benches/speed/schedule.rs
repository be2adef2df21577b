//! `schedule --workload` at its largest, where every split has to be tried.

use chrono::{TimeDelta, Utc};
use projections::allowance::{AllowanceObserved, FIVE_HOURS, Gauge, Source, WEEK};
use projections::demand::TaskClass;
use projections::ids::Harness;
use strum::VariantArray;
use token_harness::host::Host;
use token_harness::ledger::Ledger;

use crate::bench::{Bench, Home, row, time};

const WORKLOAD: &str = "schedule --current claude --candidate codex --offline --workload mechanical=25,standard=25,hard=25,critical=25";

/// Six passed runs of each class on each agent, of about half a point each.
fn capture_runs(home: &Home) {
    let state = [("TOKEN_HARNESS_HOME".into(), home.state().into())];
    let ledger = Ledger::open(&Host::new(state, home.0.clone(), home.0.clone()).unwrap()).unwrap();
    let reset = Some(Utc::now() + TimeDelta::hours(2));
    let ours = |line: String| {
        assert!(home.ours(&Vec::from_iter(line.split(' '))).status().unwrap().success())
    };
    for &harness in Harness::VARIANTS {
        let read = |runs: u32| {
            let gauge =
                |length| Gauge::main(Some(length), 30.05 + 0.5 * f64::from(runs), reset).unwrap();
            let gauges = vec![gauge(FIVE_HOURS), gauge(WEEK)];
            ledger
                .append(&AllowanceObserved::new(harness, Source::StatusLine, Utc::now(), gauges))
                .unwrap();
        };
        read(0);
        for (number, task) in (1..=24).zip(TaskClass::VARIANTS.iter().cycle()) {
            let run = format!("--benchmark-id {harness}{number} --variant baseline --offline");
            ours(format!("benchmark-start {run} --task {task} --harness {harness}"));
            read(number);
            ours(format!("benchmark-finish {run} --quality passed"));
        }
    }
}

pub fn run(bench: &Bench) {
    let home = bench.home("schedule", capture_runs);
    for (job, reserve) in [("split between the agents", "20"), ("too many for both", "40")] {
        let arguments: Vec<_> = WORKLOAD.split(' ').chain(["--reserve", reserve]).collect();
        row(
            &format!("`schedule --workload`, 100 tasks, {job}"),
            time(21, || home.ours(&arguments)),
            None,
        );
    }
}
