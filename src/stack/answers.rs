//! What each optimizer's hook last answered. One exchange costs RTK more time than any agent's
//! `--version`, so `doctor` and `status` ask again only once something has changed.

use std::collections::BTreeMap;
use std::path::Path;

use projections::ids::Digest;
use semver::Version;
use serde::{Deserialize, Serialize};

use super::guards::Rewrites;
use crate::agents::shell::Rule;
use crate::host::Host;
use crate::ledger::Ledger;
use crate::optimizers::Optimizer;

const MEMO: &str = "hook-answers";
const RULES: &str = env!("CARGO_PKG_VERSION");

/// Of the pairs that passed their probe, by [`key`].
pub(crate) type Memory = BTreeMap<String, Answers>;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Answers {
    /// A version manager's launcher stays the same while the program behind it changes.
    pub version: Option<Version>,
    pub rewrites: Rewrites,
}

pub(super) fn recall(ledger: &Ledger) -> Memory {
    ledger.memo(MEMO, RULES).unwrap_or_default()
}

pub(super) fn keep(ledger: &Ledger, memory: &Memory) {
    ledger.keep_memo(MEMO, RULES, memory);
}

/// Changes with the executable, its settings and the user's rules.
pub(super) fn key(
    host: &Host,
    optimizer: &dyn Optimizer,
    program: &Path,
    agent: &str,
    rules: &[Rule],
) -> String {
    let stamp = |path: &Path| Some(crate::sources::stamp(&[], &path.metadata().ok()?));
    let stamps = [stamp(program), optimizer.settings_file(host).and_then(|it| stamp(&it))];
    // A hook obeys the rules of the project that it runs in.
    let here = rules.iter().any(|rule| rule.project.is_some()).then(|| host.project_dir());
    Digest::of(format!("{:?}", (program, stamps, agent, rules, here))).to_string()
}
