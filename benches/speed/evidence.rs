//! Verifying and bundling a long history, beside one `ccusage daily`.

use crate::bench::{Bench, row, time};
use crate::history::{CCUSAGE, ccusage};

pub fn run(bench: &Bench) {
    for (megabytes, size) in [(1_000, "1 GB"), (10_000, "10 GB")] {
        if megabytes > 1_000 && !bench.large {
            continue;
        }
        let home = bench.history(megabytes);
        let peer = Some((CCUSAGE, ccusage(&home, 3)));
        time(1, || home.ours(&["sync"]));
        for arguments in [
            &["log", "verify"][..],
            &["bundle", "export", "--out", "b.json"],
            &["bundle", "verify", "b.json"],
        ] {
            row(
                &format!("`{}`, {size}", arguments[..2].join(" ")),
                time(3, || home.ours(arguments)),
                peer,
            );
        }
    }
}
