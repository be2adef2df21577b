//! Paired benchmarks that the user runs by hand: capturing each run, and reporting on them.
//!
//! We never launch the agent here. A step is checked again inside the append that records it, so of
//! two processes, or a page and a terminal, only one can take it.

use std::path::Path;

use projections::ids::{Harness, Origin, SaltedId};
use projections::names::Names;
use projections::paired::campaign::CampaignView;
use projections::paired::gates::REVIEWS;
use projections::paired::steps::Step;
use projections::paired::{BenchmarkId, Candidate, Pair, Pairs};
use schemars::JsonSchema;
use serde::Serialize;

use crate::agents::chosen_agents;
use crate::error::{Error, Exit, Result};
use crate::host::Host;
use crate::ledger::{Ledger, NameKind, Namer};
use crate::sys::shell::shell_word;

pub mod cards;
mod finish;
mod guide;
mod measure;
mod outcome;
pub mod report;
mod start;

pub use finish::{Finish, discard, finish};
pub use guide::Guide;
pub use outcome::{Attempts, Judge};
pub use start::{Start, start};

/// This machine's pairs, as seen from the current project.
pub struct Bench {
    pub pairs: Pairs,
    pub names: Names,
    pub origin: Origin,
    pub project: SaltedId,
    ledger: Option<Ledger>,
    host: Host,
}

/// A step with what it takes to do it.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Next {
    #[serde(flatten)]
    pub step: Step,
    /// The command line, without the program's name.
    pub command: String,
}

impl Bench {
    /// Creates no ledger.
    pub fn read(host: &Host) -> Result<Self> {
        let mut bench = Self {
            pairs: Pairs::default(),
            names: Names::default(),
            origin: Origin::new(""),
            project: SaltedId::new(""),
            ledger: Ledger::open_existing(host)?,
            host: host.clone(),
        };
        if let Some(ledger) = &bench.ledger {
            (bench.pairs, bench.origin) =
                (ledger.snapshot(|| Ok(Pairs::read(ledger)?))?, ledger.origin().clone());
            // A home has many names, and without a pair none is needed.
            if bench.pairs.iter().next().is_some() {
                bench.names = Names::read(ledger)?;
                bench.project = Namer::new(ledger)?.project(host.project_dir());
            }
        }
        Ok(bench)
    }

    /// What stands for a campaign's or a pair's id in events.
    pub fn salted(&self, id: &str) -> SaltedId {
        self.ledger.as_ref().map_or(id.into(), |ledger| ledger.salted(NameKind::Label, id))
    }

    pub fn pair(&self, id: &BenchmarkId) -> Result<&Pair> {
        let salted = self.salted(id.as_str());
        self.pairs.get(&salted).ok_or_else(|| match self.pairs.campaign(&salted) {
            Some(_) => Error::usage("is-campaign", format!("`{id}` is a campaign, not a pair."))
                .hint(format!("Run `token-harness benchmark-matrix --benchmark-id {id}`.")),
            None => unknown(id),
        })
    }

    pub fn campaigns(&self, only: Option<Harness>) -> Vec<CampaignView> {
        let begun = self.pairs.campaigns().filter(|campaign| campaign.has_begun());
        let wanted = begun.filter(|it| only.is_none_or(|only| only == it.binding.harness));
        wanted.map(|campaign| campaign.named_view(&self.names, &REVIEWS)).collect()
    }

    /// A step in `project`, as a command that works from here.
    pub fn next(&self, step: Step, project: &SaltedId) -> Next {
        let dir = match *project == self.project {
            true => self.host.project.as_deref(),
            false => self.names.get(project).map(Path::new),
        };
        let flag = dir.map(|dir| format!(" --project {}", shell_word(dir))).unwrap_or_default();
        Next { command: step.command() + &flag, step }
    }

    pub fn next_after(&self, pair: &Pair) -> Option<Next> {
        Some(self.next(self.pairs.next_after(pair, &self.names)?, &pair.first.project))
    }

    /// Refuses a step that is not the one due, and names that one.
    fn refusal(&self, code: &'static str, message: String, due: Option<Next>) -> Error {
        let command = due.map_or("benchmark-matrix".to_owned(), |due| due.command);
        Error::new(Exit::Stale, code, message).hint(format!("Run `token-harness {command}`."))
    }
}

/// The agent that was asked for, else the first that is here.
pub(crate) fn usual_harness(host: &Host, asked: Option<Harness>) -> Harness {
    chosen_agents(host, asked).first().map_or(Harness::Claude, |agent| agent.harness())
}

/// The command that begins a campaign, by default of RTK.
pub fn first_campaign(
    host: &Host,
    candidate: Option<Candidate>,
    harness: Option<Harness>,
) -> String {
    let (candidate, harness) = (candidate.unwrap_or(Candidate::Rtk), usual_harness(host, harness));
    format!(
        "benchmark-matrix --benchmark-id {candidate}-{harness} --candidate {candidate} \
         --harness {harness}"
    )
}

pub(crate) fn unknown(id: &BenchmarkId) -> Error {
    Error::usage("unknown-benchmark", format!("Nothing was captured as `{id}`."))
        .subject(id)
        .hint("Run `token-harness benchmark-matrix` to list the pairs and campaigns.")
}
