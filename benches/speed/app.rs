//! The app beside 1 GB of imported history. `app.js` does the timing, in Chromium.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::bench::Bench;

pub fn run(bench: &Bench) {
    let home = bench.history(1_000);
    assert!(home.ours(&["sync"]).status().unwrap().success());
    let mut server = home.ours(&["ui", "--no-open"]).stdout(Stdio::piped()).spawn().unwrap();
    let url = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/speed/app.js");
    let timed = Command::new("node").args([script, &url]).status();
    server.kill().and_then(|()| server.wait()).unwrap();
    assert!(timed.is_ok_and(|status| status.success()), "app.js failed: run .ci/install");
}
