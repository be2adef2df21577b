//! `doctor` beside the slowest program that it has to ask.

use std::os::unix::fs::PermissionsExt;

use crate::bench::{Bench, peers, row, time};

pub fn run(bench: &Bench) {
    let home = bench.home("doctor", |_| {});
    let versions =
        ["claude", "codex", "ccusage"].map(|it| (it, time(21, || home.peer(it, &["--version"]))));
    let (name, slowest) = versions.into_iter().max_by_key(|(_, timing)| timing.time).unwrap();
    let peer = format!("`{name} --version`");
    row("`doctor`", time(21, || home.ours(&["doctor"])), Some((&peer, slowest)));

    // Headroom takes about this long to start.
    let slow = home.0.join("headroom");
    std::fs::write(&slow, "#!/bin/sh\nsleep 0.6; echo 0.42.0\n").unwrap();
    std::fs::set_permissions(&slow, PermissionsExt::from_mode(0o755)).unwrap();
    let path =
        format!("{}:{}:{}", home.0.display(), peers().display(), std::env::var("PATH").unwrap());
    let doctor = || {
        let mut command = home.ours(&["doctor"]);
        command.env("PATH", &path);
        command
    };
    let alone = || {
        let mut command = std::process::Command::new(&slow);
        command.stdout(std::process::Stdio::null());
        command
    };
    row(
        "`doctor`, with a tool that takes 0.6 s",
        time(5, doctor),
        Some(("that tool", time(5, alone))),
    );
}
