//! What the recorder adds to a request, beside Headroom's proxy in the same `overhead` run.

use std::process::Stdio;
use std::time::Duration;

use serde_json::Value;

use crate::bench::{Bench, Timing, peers, row};

pub fn run(bench: &Bench) {
    let home = bench.home("recorder", |_| {});
    let (arms, folder) = (home.0.join("project/arms.toml"), peers().join("../headroom/bin"));
    std::fs::write(arms, format!("[arms.headroom]\nincludes = ['headroom']\npath = [{folder:?}]"))
        .unwrap();
    let words = "benchmark-live overhead --arms headroom --arms-file arms.toml --json";
    let mut command = home.ours(&words.split(' ').collect::<Vec<_>>());
    let output = command.stdout(Stdio::piped()).output().unwrap();
    let envelope: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(output.status.success(), "{envelope:#}");
    for (job, key) in [("a request", "addedMillis"), ("its first byte", "addedFirstByteMillis")] {
        let [ours, theirs] = [0, 1].map(|arm| &envelope["data"]["arms"][arm]).map(|arm| Timing {
            time: Duration::from_secs_f64(arm[key]["median"].as_f64().unwrap().max(0.0) / 1000.0),
            peak_bytes: arm["peakBytes"].as_u64().unwrap(),
        });
        row(&format!("The recorder's delay to {job}"), ours, Some(("Headroom's proxy", theirs)));
    }
}
