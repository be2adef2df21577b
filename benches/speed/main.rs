//! Times token-harness beside its peers, in one run and on the same made-up data.
//!
//! `cargo bench` runs every job; `cargo bench -- history savings` runs those. `--large` adds the
//! inputs of ten times the usual size, which need 13 GB of disk, and `--keep` leaves the homes for a
//! profiler. `.ci/install` provides the peers.

mod bench;
#[cfg(unix)]
mod doctor;
mod evidence;
mod history;
mod insights;
mod reading;
mod recorder;
mod savings;
mod schedule;
mod statusline;
mod sweep;
mod work;

use bench::Bench;

type Job = fn(&Bench);

#[rustfmt::skip]
const JOBS: &[(&str, Job)] = &[
    ("history", history::run),
    ("savings", savings::run),
    ("insights", insights::run),
    ("statusline", statusline::run),
    #[cfg(unix)]
    ("doctor", doctor::run),
    ("evidence", evidence::run),
    ("work", work::run),
    ("recorder", recorder::run),
    ("digest", reading::digest),
    ("files", reading::files),
    ("schedule", schedule::run),
    // Last, since it adds to the homes of the jobs above.
    ("sweep", sweep::run),
];

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let has = |flag| arguments.iter().any(|argument| argument == flag);
    // `cargo test --all-targets` runs this too, without the flag.
    if !has("--bench") {
        return;
    }
    let named: Vec<_> = arguments.iter().filter(|argument| !argument.starts_with('-')).collect();
    let bench = Bench::new(has("--large"), has("--keep"));
    println!("| Job | token-harness | Peak memory | Compared with | Its time | Ratio |");
    println!("|---|--:|--:|---|--:|--:|");
    for (name, job) in JOBS {
        if named.is_empty() || named.iter().any(|wanted| wanted == name) {
            job(&bench);
        }
    }
}
