//! Importing each conversation's steps. This reads far more of a log than the usage importer, so it
//! has its own cursors, and only `insights` and `sync` run it.

use std::collections::BTreeMap;
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};

use projections::ids::Harness;
use projections::insights::{Entry, Step, ThreadInfo, ThreadSteps, ToolFold, ToolsImported};
use projections::usage::UsageFold;

use super::Importer;
use super::bins::Bins;
use super::usage::{UsageImporter, harness_of};
use crate::agents::agent;
use crate::agents::steps::FoundSteps;
use crate::error::Result;
use crate::ledger::{Ledger, NameKind, Namer};
use crate::sources::{Source, Stop};

/// It stores the usage that it passes too, so that the logs are read once.
pub struct ToolImporter {
    usage: UsageImporter,
    usage_records: AtomicUsize,
}

impl ToolImporter {
    pub fn new(fold: UsageFold) -> Self {
        Self { usage: UsageImporter(fold), usage_records: AtomicUsize::new(0) }
    }

    /// How many records of usage were new.
    pub fn usage_records(self) -> usize {
        self.usage_records.into_inner()
    }
}

impl Importer for ToolImporter {
    type Found = Option<(Harness, String, FoundSteps)>;
    const NAME: &'static str = "tools 1";
    const COVERS: Option<&'static str> = Some(UsageImporter::NAME);

    fn sources(&self, ledger: &Ledger) -> Result<Vec<Source>> {
        self.usage.sources(ledger)
    }

    fn read(&self, source: &Source, position: &[u8], found: &mut Self::Found) -> io::Result<Stop> {
        let (harness, _, found) =
            found.insert((harness_of(source), source.identity(), FoundSteps::default()));
        let stop = agent(*harness).read_steps(source, position, found);
        found.usage.shrink();
        found.steps.shrink_to_fit();
        stop.map(|stop| Stop { records: found.usage.records() + found.steps.len() / 2, ..stop })
    }

    fn store(
        &self,
        ledger: &Ledger,
        namer: &mut Namer<'_>,
        found: Vec<Self::Found>,
    ) -> Result<usize> {
        let (mut bins, mut usage) = (
            Bins::new(|harness, day| ToolsImported { harness, day, threads: Vec::new() }),
            Vec::new(),
        );
        for (harness, log, found) in found.into_iter().flatten() {
            let FoundSteps {
                session,
                dir,
                subagent,
                forked,
                redated,
                models,
                tools,
                files,
                steps,
                ..
            } = found;
            usage.push(Some((harness, found.usage)));
            let (project, session) =
                (dir.map(|dir| namer.project(dir)), session.unwrap_or_else(|| log.as_str().into()));
            let log = ledger.salted(NameKind::File, &log);
            let info = ThreadInfo { log, session, project, subagent, forked, redated };
            let add = |event: &mut ToolsImported, steps: Vec<Entry>| {
                let (info, models, tools) = (info.clone(), models.clone(), tools.clone());
                let files = files_named_in(&steps, &files);
                event.threads.push(ThreadSteps { info, models, tools, files, steps });
            };
            bins.spread(harness, steps, |entry| entry.0, add);
        }
        self.usage_records.fetch_add(self.usage.store(ledger, namer, usage)?, Ordering::Relaxed);
        ledger.absorb(&ToolFold, bins.into_events())
    }
}

fn files_named_in(steps: &[Entry], files: &BTreeMap<u32, String>) -> BTreeMap<u32, String> {
    let named = steps.iter().filter_map(|entry| match entry.3 {
        Step::Reread(.., file) => files.get_key_value(&file?),
        _ => None,
    });
    named.map(|(number, file)| (*number, file.clone())).collect()
}
