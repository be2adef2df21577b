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

#[test]
fn a_task_file_of_any_markdown_survives_edits() {
    let lines =
        "- [ ] a,  * [x] b,1. [ ] c,- d,## Steps,## Run record,```,```md,````,~~~,Prose,,+++";
    let lines = Vec::from_iter(lines.split(','));
    let (mut rng, edit) = (fastrand::Rng::with_seed(1), targets::TARGETS[3].1);
    for _ in 0..2_000 {
        let body = Vec::from_iter((0..rng.u8(..12)).map(|_| lines[rng.usize(..lines.len())]));
        println!("{body:?}");
        edit("".as_ref(), format!("+++\ntitle = 'a'\n+++\n{}", body.join("\n")).as_bytes());
    }
}
