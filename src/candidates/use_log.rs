//! A candidate's own log of its use, one JSON object a line.

use std::io::{BufRead, BufReader};
use std::path::Path;

use projections::ids::{Harness, Timestamp};
use projections::paired::{Sign, Witness};
use serde::de::DeserializeOwned;

use super::witness::Question;

pub(super) trait Entry: DeserializeOwned {
    fn at(&self) -> Option<Timestamp>;

    /// Whether it shows use by this agent. `None` if it cannot tell.
    fn is_use_by(&self, harness: Harness) -> Option<bool>;
}

/// Whether a client's name for itself, such as `claude-code`, is this agent's.
pub(super) fn names(client: &str, harness: Harness) -> bool {
    client.to_lowercase().contains(<&str>::from(harness))
}

/// A log that is missing, damaged or was reset can show use, but never the lack of it.
pub(super) fn read<E: Entry>(path: &Path, question: Question<'_>) -> Witness {
    let Ok(file) = std::fs::File::open(path) else { return Sign::Unknown.into() };
    let (now, harness) = (question.ledger.host().now(), question.agent.harness());
    let mut anchor = question.start.and_then(|start| start.witness.last_entry);
    let (mut last_entry, mut used, mut is_ambiguous) = (None, false, false);
    for line in BufReader::new(file).split(b'\n') {
        let Ok(line) = line else { return Sign::Unknown.into() };
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        let entry = serde_json::from_slice::<E>(line).ok();
        let Some((at, entry)) = entry.and_then(|entry| Some((entry.at()?, entry))) else {
            // Damage before the anchor is older than the run.
            is_ambiguous |= !line.is_empty() && anchor.is_none();
            continue;
        };
        last_entry = Some(at);
        anchor = anchor.filter(|anchor| *anchor != at);
        let millis = at.timestamp_millis();
        if question
            .start
            .is_some_and(|it| (it.at.timestamp_millis()..=now.timestamp_millis()).contains(&millis))
        {
            used |= entry.is_use_by(harness) == Some(true);
            is_ambiguous |= entry.is_use_by(harness).is_none();
        }
    }
    let sign = match question.start {
        Some(_) if used => Sign::Used,
        Some(_) if !is_ambiguous && anchor.is_none() => Sign::Unused,
        _ => Sign::Unknown,
    };
    Witness { last_entry, ..sign.into() }
}
