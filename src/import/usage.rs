//! Importing token usage from the agents' logs.

use std::io;

use projections::ids::Harness;
use projections::usage::{Run, UsageFold, UsageImported};

use super::Importer;
use super::bins::Bins;
use crate::agents::usage::FoundUsage;
use crate::agents::{AGENTS, agent};
use crate::error::Result;
use crate::host::Host;
use crate::ledger::{Ledger, NameKind, Namer};
use crate::sources::{Source, Stop, Tree, Writer, walk};

pub struct UsageImporter(pub UsageFold);

/// The folders that hold every agent's logs.
pub fn trees(host: &Host) -> Vec<Tree> {
    let trees = AGENTS.into_iter().flat_map(|agent| {
        let (writer, endings) = (Writer::Agent(agent.harness()), agent.log_endings());
        agent.log_dirs(host).into_iter().map(move |root| Tree { root, writer, endings })
    });
    trees.collect()
}

pub fn searched(host: &Host) -> Vec<String> {
    trees(host).iter().map(|tree| tree.root.display().to_string()).collect()
}

/// The agent that wrote one of the logs under [`trees`].
pub fn harness_of(source: &Source) -> Harness {
    match source.writer {
        Writer::Agent(harness) => harness,
        Writer::Optimizer(_) => unreachable!("only agents write logs"),
    }
}

impl Importer for UsageImporter {
    type Found = Option<(Harness, FoundUsage)>;
    const NAME: &'static str = "usage 1";

    fn sources(&self, ledger: &Ledger) -> Result<Vec<Source>> {
        Ok(walk(ledger.host(), &trees(ledger.host())))
    }

    fn read(&self, source: &Source, position: &[u8], found: &mut Self::Found) -> io::Result<Stop> {
        let (harness, found) = found.insert((harness_of(source), FoundUsage::default()));
        let stop = agent(*harness).read_usage(source, position, found);
        found.shrink();
        stop.map(|stop| Stop { records: found.records(), ..stop })
    }

    fn store(
        &self,
        ledger: &Ledger,
        namer: &mut Namer<'_>,
        found: Vec<Self::Found>,
    ) -> Result<usize> {
        let mut bins = Bins::new(|harness, day| UsageImported {
            harness,
            day,
            runs: Vec::new(),
            forks: Vec::new(),
            client_totals: Vec::new(),
        });
        for (harness, found) in found.into_iter().flatten() {
            for (place, mut run) in found.runs {
                run.setting.project = place.dir.map(|dir| namer.project(dir));
                run.setting.branch = place.branch.map(|branch| namer.id(NameKind::Branch, &branch));
                let (requests, counts) =
                    (std::mem::take(&mut run.requests), std::mem::take(&mut run.counts));
                bins.spread(
                    harness,
                    requests,
                    |it| it.at,
                    |event, requests| event.runs.push(Run { requests, ..run.clone() }),
                );
                bins.spread(
                    harness,
                    counts,
                    |it| it.at,
                    |event, counts| event.runs.push(Run { counts, ..run.clone() }),
                );
            }
            for fork in found.forks {
                bins.event(harness, fork.at, 1).forks.push(fork);
            }
            for (dir, mut total) in found.client_totals {
                total.project = dir.map(|dir| namer.project(dir));
                bins.event(harness, total.at, 1).client_totals.push(total);
            }
        }
        namer.record()?;
        ledger.absorb(&self.0, bins.into_events())
    }
}
