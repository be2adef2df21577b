//! The fuzzer. `run` builds and starts it.

#![no_main]

use std::path::PathBuf;
use std::sync::LazyLock;

mod targets;

static CHOSEN: LazyLock<(targets::Target, PathBuf)> = LazyLock::new(|| {
    let variable = |name| std::env::var(name).expect("`run` sets this");
    let target = targets::TARGETS.iter().find(|target| target.0 == variable("FUZZ_TARGET"));
    (target.expect("there is no such target").1, variable("FUZZ_HOME").into())
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| (CHOSEN.0)(&CHOSEN.1, input));
