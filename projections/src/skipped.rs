//! Records that an importer could not read. They are counted, never hidden.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::event::{Event, Privacy};
use crate::ids::SaltedId;
use crate::log::{Fault, Log, LogExt};

/// How many lines or rows of one source have been unreadable so far.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LinesSkipped {
    /// The harness or provider that wrote the source.
    pub writer: String,
    /// The source, under a name that survives moving and packing it.
    pub source: SaltedId,
    pub lines: u64,
    pub first_line: u64,
}

impl Event for LinesSkipped {
    const KIND: &'static str = "lines.skipped";
    const PRIVACY: Privacy = Privacy::Shareable;

    fn summary(&self) -> String {
        format!("{}: {} unreadable, from line {}", self.writer, self.lines, self.first_line)
    }

    fn subject(&self) -> Option<String> {
        Some(self.writer.clone())
    }
}

/// The latest count for each source of one writer.
pub fn by_source(log: &dyn Log, writer: &str) -> Result<BTreeMap<SaltedId, LinesSkipped>, Fault> {
    let events = log.about::<LinesSkipped>(writer)?.into_iter();
    Ok(events.map(|event| (event.body.source.clone(), event.body)).collect())
}

/// The unreadable lines of these writers, over all time: such a line has no date to go by.
pub fn total<'a>(log: &dyn Log, writers: impl IntoIterator<Item = &'a str>) -> Result<u64, Fault> {
    let mut total = 0u64;
    for writer in writers {
        total =
            by_source(log, writer)?.values().map(|it| it.lines).fold(total, u64::saturating_add);
    }
    Ok(total)
}
