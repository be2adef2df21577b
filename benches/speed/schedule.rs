//! `schedule --workload` at its largest, where every split has to be tried.

use chrono::{TimeDelta, Utc};
use projections::allowance::{AllowanceObserved, FIVE_HOURS, Gauge, Source, WEEK};
use projections::demand::TaskClass;
use projections::ids::Harness;
use strum::VariantArray;
use token_harness::ledger::Ledger;

use crate::bench::{Bench, Home, row};

const WORKLOAD: &str = "schedule --current claude --candidate codex --offline --workload mechanical=25,standard=25,hard=25,critical=25";

/// Six passed runs of each class on each agent, of about half a point each.
fn capture_runs(home: &Home) {
    let ledger = Ledger::open(&home.host()).unwrap();
    let reset = Some(Utc::now() + TimeDelta::hours(2));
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
            home.run(&format!("benchmark-start {run} --task {task} --harness {harness}"));
            read(number);
            home.run(&format!("benchmark-finish {run} --quality passed"));
        }
    }
}

pub fn run(bench: &Bench) {
    let home = bench.home("schedule", capture_runs);
    for (job, reserve) in [("split between the agents", "20"), ("too many for both", "40")] {
        let timing = home.time_line(21, &format!("{WORKLOAD} --reserve {reserve}"), &[]);
        row(&format!("`schedule --workload`, 100 tasks, {job}"), timing, None);
    }
}
