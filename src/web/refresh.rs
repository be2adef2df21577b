//! The slow part of reading (imports, probes, the chain's check), away from the pages' requests.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use indicatif::ProgressBar;
use schemars::JsonSchema;
use serde::Serialize;
use strum::VariantArray;

use crate::advice::optimize::Optimized;
use crate::books::Books;
use crate::error::{Diagnostic, Error, Result, Severity};
use crate::host::Host;
use crate::ledger::Ledger;
use crate::ledger::verify::Verification;
use crate::paired::cards;
use crate::{dashboard, import};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema, VariantArray)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    Usage,
    Tools,
    Chain,
    Probes,
    Allowance,
    Candidates,
}

/// Each lane runs its stages in order, beside the other. The chain is checked after both, so that
/// the check covers what they appended.
const LANES: [&[Stage]; 2] =
    [&[Stage::Usage, Stage::Tools], &[Stage::Probes, Stage::Allowance, Stage::Candidates]];

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Activity {
    /// The stages that have not ended yet.
    pub pending: Vec<Stage>,
    /// Grows whenever a stage ends, and so whenever a page may be out of date.
    pub revision: u64,
    pub imported_bytes: u64,
    pub total_bytes: Option<u64>,
    /// What went wrong in the latest refresh.
    pub problems: Vec<Diagnostic>,
}

#[derive(Default)]
pub(super) struct Findings {
    pub advice: Option<Optimized>,
    pub chain: Option<Verification>,
    pending: Vec<Stage>,
    /// Whether a refresh was asked for while one ran, which may have missed a change.
    again: bool,
    revision: u64,
    problems: Vec<Diagnostic>,
    import: Option<ProgressBar>,
}

#[derive(Default)]
pub(super) struct Refresher(Mutex<Findings>);

impl Refresher {
    pub fn findings(&self) -> MutexGuard<'_, Findings> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn activity(&self) -> Activity {
        let found = self.findings();
        Activity {
            pending: if found.again { Stage::VARIANTS.to_vec() } else { found.pending.clone() },
            revision: found.revision,
            imported_bytes: found.import.as_ref().map_or(0, ProgressBar::position),
            total_bytes: found.import.as_ref().and_then(ProgressBar::length),
            problems: found.problems.clone(),
        }
    }

    /// Starts a refresh, or has one more follow the one that is running.
    pub fn start(self: &Arc<Self>, host: &Host) {
        let mut found = self.findings();
        found.again = !found.pending.is_empty();
        if !found.again {
            self.launch(&mut found, host);
        }
    }

    fn launch(self: &Arc<Self>, found: &mut Findings, host: &Host) {
        found.pending = Stage::VARIANTS.to_vec();
        found.problems.clear();
        for lane in LANES {
            let (this, host) = (self.clone(), host.for_request());
            thread::spawn(move || lane.iter().for_each(|stage| this.complete(*stage, &host)));
        }
    }

    fn complete(self: &Arc<Self>, stage: Stage, host: &Host) {
        // On a thread of its own, so that a panic cannot leave the stage pending for ever.
        let ended = thread::scope(|scope| scope.spawn(|| self.run(stage, host)).join());
        let crashed = |_| Error::failed("internal", "A refresh failed.").hint("See the terminal.");
        if let Err(error) = ended.map_err(crashed).flatten() {
            host.report(*error.diagnostic);
        }
        let mut found = self.findings();
        for problem in host.take_diagnostics() {
            if problem.severity != Severity::Info && !found.problems.contains(&problem) {
                found.problems.push(problem);
            }
        }
        found.pending.retain(|it| *it != stage);
        found.revision += 1;
        if found.pending == [Stage::Chain] {
            drop(found);
            self.complete(Stage::Chain, host);
        } else if found.pending.is_empty() && std::mem::take(&mut found.again) {
            self.launch(&mut found, host);
        }
    }

    fn run(&self, stage: Stage, host: &Host) -> Result<()> {
        let progress = || self.findings().import.insert(import::progress()).clone();
        match stage {
            Stage::Usage => Books::open(host)?.import(&progress()).map(drop),
            Stage::Tools => Books::open(host)?.import_tools(&progress()).map(drop),
            Stage::Probes => dashboard::probe(host),
            Stage::Candidates => cards::cards(host, None).map(drop),
            Stage::Chain => Ledger::open(host)?.verify().map(|it| self.findings().chain = Some(it)),
            Stage::Allowance => dashboard::advise(host).map(|it| self.findings().advice = Some(it)),
        }
    }
}
