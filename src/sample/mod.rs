//! The made-up home that `--demo` runs on. It goes through the same importers and folds as a real
//! one.

use std::path::Path;

use tempfile::TempDir;

use crate::error::{Diagnostic, Result};
use crate::host::Host;

/// The steps that fill the sample home, in order.
#[rustfmt::skip]
const STEPS: &[fn(&Host) -> Result<()>] = &[
];

/// Turns `host` into a fresh sample home, which lasts as long as the returned directory. It has no
/// `PATH`, so no program of the user's is found or run.
pub fn enter(host: &mut Host) -> Result<TempDir> {
    let dir = tempfile::Builder::new().prefix("token-harness-demo-").tempdir()?;
    *host = home_in(dir.path(), host)?;
    for step in STEPS {
        step(host)?;
    }
    host.report(Diagnostic::info("sample-data", "This is a sample (--demo), not your data."));
    Ok(dir)
}

fn home_in(home: &Path, real: &Host) -> Result<Host> {
    let project = home.join("code").join("storefront");
    fs_err::create_dir_all(&project)?;
    let kept = ["TZ", "LANG", "TOKEN_HARNESS_NOW"];
    let vars = kept.into_iter().filter_map(|name| Some((name.into(), real.var(name)?.to_owned())));
    let mut host = Host::new(vars, home.to_owned(), project)?;
    host.demo = true;
    Ok(host)
}
