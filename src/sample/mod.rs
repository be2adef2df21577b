//! The made-up home that `--demo` runs on. It goes through the same importers and folds as a real
//! one.

use std::path::Path;

use tempfile::TempDir;

use crate::books::Books;
use crate::error::{Diagnostic, Result};
use crate::host::Host;
use crate::optimizers::records::Records;
use crate::optimizers::rtk::Rtk;

pub mod busy;
pub mod history;
mod live;
mod paired;
pub mod rtk;
pub mod stack;
pub mod work;

mod allowance;

/// The steps that fill the sample home, in order.
#[rustfmt::skip]
const STEPS: &[fn(&Host) -> Result<()>] = &[
    stack::fill,
    write_records,
    allowance::readings,
    allowance::context,
    work::write,
    paired::write,
    live::write,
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

fn write_records(host: &Host) -> Result<()> {
    let spec = history::Spec {
        bytes: 9_000_000,
        days: 28,
        end: host.now(),
        seed: 7,
        filler: 0.5,
        rtk_hook: true,
        ..history::Spec::default()
    };
    let projects =
        ["storefront", "billing-api", "docs-site"].map(|name| host.home().join("code").join(name));
    let spec = history::Spec {
        projects: projects.iter().map(|dir| dir.display().to_string()).collect(),
        ..spec
    };
    history::write(host.home(), &spec)?;
    rtk::write(&Rtk.record_path(host), &spec, 700)?;
    Books::open(host)?.sync(&indicatif::ProgressBar::hidden()).map(drop)
}
