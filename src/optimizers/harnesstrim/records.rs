//! HarnessTrim's metrics: one JSON line for each output that it saw.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use projections::ids::{Digest, Provider};
use projections::names::Names;
use projections::savings::{Baseline, Delivery, Reduction, Unit};
use serde::{Deserialize, Serialize};

use super::HarnessTrim;
use crate::error::Result;
use crate::host::Host;
use crate::ledger::Ledger;
use crate::optimizers::records::{FoundReductions, Operation, Records};
use crate::sources::Writer;
use crate::sources::json::{Number, Text};
use crate::sources::lines::{self, Format, Unreadable};
use crate::sources::{Source, Stop};
use crate::sys::repo;

const FILE: &str = "metrics.jsonl";
/// Where HarnessTrim's own installer points its hook, inside each project.
const PROJECT_FOLDER: &str = ".harnesstrim";

impl Records for HarnessTrim {
    /// The file that the hooks we install write to.
    fn record_path(&self, host: &Host) -> PathBuf {
        host.state_dir().join("harnesstrim").join(FILE)
    }

    fn record_caveat(&self) -> &'static str {
        "Records from our own hook name no project, so only all-project reports have them."
    }

    fn record_sources(&self, ledger: &Ledger) -> Result<Vec<Source>> {
        let (host, names) = (ledger.host(), Names::read(ledger)?);
        let (here, project) = (host.project_dir(), repo::project_of(host.project_dir()));
        let known = names.values().map(Path::new).filter(|name| name.is_absolute());
        let projects: BTreeSet<_> = known.chain([here, &project]).collect();
        let paths = projects
            .into_iter()
            .map(|dir| dir.join(PROJECT_FOLDER).join(FILE))
            .chain([self.record_path(host)]);
        Ok(paths
            .filter_map(|path| Source::at(path, Writer::Optimizer(Provider::HarnessTrim)))
            .collect())
    }

    fn read_records(
        &self,
        source: &Source,
        position: &[u8],
        found: &mut FoundReductions,
    ) -> io::Result<Stop> {
        lines::read::<Metrics>(source, position, found)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Line<'a> {
    #[serde(default)]
    event_id: Text<'a>,
    ts: Text<'a>,
    #[serde(default)]
    harness: Text<'a>,
    before_chars: Number,
    after_chars: Number,
    changed: Option<bool>,
    reduction_failed: Option<bool>,
}

/// Whether an id stands in for one that its line lacks.
pub(super) fn is_made_up(id: &str) -> bool {
    id.contains('@')
}

/// Old lines have no id, so equal ones in a row are numbered.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Metrics {
    last: String,
    repeats: u32,
}

impl Format for Metrics {
    type Found = FoundReductions;
    const OPENINGS: &'static [&'static str] = &[r#"{"schemaVersion""#, r#"{"ts""#];

    fn wants(line: &[u8]) -> bool {
        !line.is_empty()
    }

    fn read(
        &mut self,
        text: &[u8],
        source: &Source,
        found: &mut FoundReductions,
    ) -> Result<(), Unreadable> {
        let line: Line<'_> = lines::parse(text, |_| true)?.ok_or(Unreadable::Nonsense)?;
        let at = line.ts.time().ok_or(Unreadable::Nonsense)?;
        let id = line.event_id.id().map(Into::into).unwrap_or_else(|| {
            let hash = Digest::of(text).short();
            self.repeats = if hash == self.last { self.repeats + 1 } else { 0 };
            self.last = hash;
            smol_str::format_smolstr!("{}@{}.{}", self.last, at.get(), self.repeats)
        });
        let failed = line.reduction_failed == Some(true);
        let before = line.before_chars.0;
        let after = if failed || line.changed == Some(false) { before } else { line.after_chars.0 };
        let folder = source.path.parent().filter(|folder| folder.ends_with(PROJECT_FOLDER));
        let operation = Operation {
            dir: folder.and_then(Path::parent).map(|dir| dir.to_string_lossy().into()),
            harness: line.harness.get().and_then(|name| name.parse().ok()),
            unit: Unit::Characters,
            delivery: if line.harness.is("pipe") || line.harness.is("mcp") {
                Delivery::Printed
            } else {
                Delivery::Replaced
            },
            baseline: if failed { Baseline::Failed } else { Baseline::Output },
        };
        let claimed = before as i64 - line.after_chars.0 as i64;
        found.push(operation, Reduction { id, at, before, after, claimed });
        Ok(())
    }
}
