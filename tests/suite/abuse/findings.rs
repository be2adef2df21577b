//! Inputs on which the fuzzer once found a fault, and a sound one for each target.

use crate::support::fixture;

#[path = "../../fuzz/targets.rs"]
mod targets;

#[test]
fn what_the_fuzzer_found_stays_mended() {
    for (name, target) in targets::TARGETS {
        for input in std::fs::read_dir(fixture("fuzz").join(name)).unwrap() {
            let (path, scratch) = (input.unwrap().path(), tempfile::tempdir().unwrap());
            println!("{}", path.display());
            target(scratch.path(), &std::fs::read(path).unwrap());
        }
    }
}
