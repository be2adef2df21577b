//! `history` beside `ccusage daily`.

use std::io::Write;

use crate::bench::{Bench, Home, Timing, row, time};

pub const CCUSAGE: &str = "`ccusage daily`";

pub fn ccusage(home: &Home, runs: usize) -> Timing {
    time(runs, || home.peer("ccusage", &["daily", "--json", "--offline"]))
}

pub fn run(bench: &Bench) {
    for (megabytes, size, runs) in [(10, "10 MB", 15), (1_000, "1 GB", 7), (10_000, "10 GB", 3)] {
        if megabytes > 1_000 && !bench.large {
            continue;
        }
        let home = bench.history(megabytes);
        let peer = Some((CCUSAGE, ccusage(&home, runs)));
        let history = || home.ours(&["history", "--json"]);
        let first = time(runs, || {
            home.forget();
            history()
        });
        row(&format!("First `history`, {size}"), first, peer);
        row(&format!("`history` again, {size}"), time(21, history), peer);
        let mut turn = 0;
        let grown = time(21, || {
            turn += 1;
            grow(&home, turn);
            history()
        });
        row(&format!("`history` after a session grew, {size}"), grown, peer);
    }
}

fn grow(home: &Home, turn: u32) {
    let path = home.0.join(".claude/projects/-home-dev-project0/growing.jsonl");
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    let line = serde_json::json!({
        "type": "assistant", "sessionId": "growing", "cwd": "/home/dev/project0", "timestamp": chrono::Utc::now(),
        "message": {"id": format!("msg_{turn}"), "model": "claude-opus-5-6", "usage": {"input_tokens": 9, "output_tokens": 99}},
    });
    writeln!(std::fs::File::options().create(true).append(true).open(path).unwrap(), "{line}")
        .unwrap();
}
