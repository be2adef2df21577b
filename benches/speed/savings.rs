//! `savings` beside `rtk gain`.

use token_harness::sample;

use crate::bench::{Bench, row, spec, time};

pub fn run(bench: &Bench) {
    for (rows, size) in [(200_000, "200,000"), (2_000_000, "2,000,000")] {
        if rows > 200_000 && !bench.large {
            continue;
        }
        let home = bench
            .home(size, |home| sample::rtk::write(&home.rtk_database(), &spec(), rows).unwrap());
        let peer = Some(("`rtk gain`", time(5, || home.peer("rtk", &["gain"]))));
        let savings = || home.ours(&["savings", "--json"]);
        let first = time(3, || {
            home.forget();
            savings()
        });
        row(&format!("First `savings`, {size} RTK rows"), first, peer);
        row(&format!("`savings` again, {size} RTK rows"), time(21, savings), peer);
    }
}
