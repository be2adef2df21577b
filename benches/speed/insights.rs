//! `insights` beside one `ccusage daily`.

use crate::bench::{Bench, row, time};
use crate::history::{CCUSAGE, ccusage};

pub fn run(bench: &Bench) {
    for (megabytes, size, runs) in [(1_000, "1 GB", 5), (10_000, "10 GB", 1)] {
        if megabytes > 1_000 && !bench.large {
            continue;
        }
        let home = bench.history(megabytes);
        let peer = Some((CCUSAGE, ccusage(&home, runs)));
        let insights = || home.ours(&["insights", "--json"]);
        let first = time(runs, || {
            home.forget();
            insights()
        });
        row(&format!("First `insights`, {size}"), first, peer);
        row(&format!("`insights` again, {size}"), time(11, insights), peer);
    }
}
