//! `statusline` beside ccusage's, with 1 GB of history.

use std::process::Command;

use chrono::{TimeDelta, Utc};
use serde_json::{Value, json};

use crate::bench::{Bench, row, time};

pub const INPUT: &str = include_str!("../../fixtures/allowance/statusline-subscription.json");

pub fn run(bench: &Bench) {
    let home = bench.history(1_000);
    let logs = walkdir::WalkDir::new(home.0.join(".claude/projects")).sort_by_file_name();
    let transcript = logs.into_iter().flatten().find(|it| it.file_type().is_file()).unwrap();
    let mut input: Value = serde_json::from_str(INPUT).unwrap();
    input["transcript_path"] = json!(transcript.path());
    let resets_at = (Utc::now() + TimeDelta::hours(2)).timestamp();
    let fed = |command: Command, used: f64| {
        let mut input = input.clone();
        input["rate_limits"]["five_hour"] =
            json!({"used_percentage": used, "resets_at": resets_at});
        home.fed(command, input)
    };
    home.run("sync");

    let flags = ["statusline", "--offline", "--no-cache"];
    let peer = time(5, || fed(home.peer("ccusage", &flags), 1.0));
    let peer = Some(("`ccusage statusline --no-cache`", peer));
    row("`statusline`, 1 GB", time(101, || fed(home.ours(&["statusline"]), 1.0)), peer);
    let mut used = 1.0;
    let recording = time(101, || {
        used += 0.5;
        fed(home.ours(&["statusline"]), used)
    });
    row("`statusline` that records a reading, 1 GB", recording, peer);
}
