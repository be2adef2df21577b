//! Importing what the optimizers recorded.

use std::collections::BTreeSet;
use std::io;

use projections::ids::{Provider, Timestamp};
use projections::savings::{
    Delivery, ReductionFold, ReductionRun, ReductionsImported, VersionObserved,
};

use super::Importer;
use super::bins::Bins;
use crate::error::Result;
use crate::ledger::{Ledger, Namer};
use crate::optimizers::records::FoundReductions;
use crate::optimizers::{OPTIMIZERS, optimizer};
use crate::sources::{self, Source, Stop, Writer};

pub struct ReductionImporter(pub ReductionFold);

impl Importer for ReductionImporter {
    type Found = Option<(Provider, FoundReductions)>;
    const NAME: &'static str = "reductions 1";

    fn sources(&self, ledger: &Ledger) -> Result<Vec<Source>> {
        let found = OPTIMIZERS.into_iter().map(|optimizer| optimizer.record_sources(ledger));
        Ok(found.collect::<Result<Vec<_>>>()?.concat())
    }

    fn read(&self, source: &Source, position: &[u8], found: &mut Self::Found) -> io::Result<Stop> {
        let Writer::Optimizer(provider) = source.writer else {
            unreachable!("only optimizers keep records")
        };
        optimizer(provider).read_records(
            source,
            position,
            &mut found.insert((provider, FoundReductions::default())).1,
        )
    }

    fn store(
        &self,
        ledger: &Ledger,
        namer: &mut Namer<'_>,
        found: Vec<Self::Found>,
    ) -> Result<usize> {
        let mut bins =
            Bins::new(|provider, day| ReductionsImported { provider, day, runs: Vec::new() });
        let mut replacing = BTreeSet::new();
        for (provider, found) in found.into_iter().flatten() {
            for (kind, rows) in found.runs {
                replacing.extend((kind.delivery == Delivery::Replaced).then_some(provider));
                let project = kind.dir.as_deref().map(|dir| namer.project(dir));
                bins.spread(
                    provider,
                    rows,
                    |row| row.at,
                    |event, rows| {
                        let (project, harness, unit) = (project.clone(), kind.harness, kind.unit);
                        event.runs.push(ReductionRun {
                            project,
                            harness,
                            unit,
                            delivery: kind.delivery,
                            baseline: kind.baseline,
                            rows,
                        });
                    },
                );
            }
        }
        replacing.into_iter().try_for_each(|provider| observe_version(ledger, provider))?;
        crate::optimizers::wired::observe(ledger)?;
        namer.record()?;
        ledger.absorb(&self.0, bins.into_events())
    }
}

/// Whether an agent accepts a hook's replacement depends on the version that offered it.
fn observe_version(ledger: &Ledger, provider: Provider) -> Result<()> {
    let host = ledger.host();
    let observe = || {
        let program = host.which(optimizer(provider).program())?;
        let since = Timestamp::from(sources::changed(&program.metadata().ok()?)?);
        let version = crate::sys::version::probe_at(host, &program).version?;
        Some(VersionObserved { provider, version, since })
    };
    let known =
        ledger.latest::<VersionObserved>(Some(provider.into()))?.map(|event| event.body.version);
    match observe().filter(|seen| known.as_ref() != Some(&seen.version)) {
        Some(seen) => ledger.append(&seen).map(drop),
        None => Ok(()),
    }
}
