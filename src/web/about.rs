//! What the scripts need to know once: the machine, the mode, and the library's own wording.

use std::collections::BTreeMap;
use std::path::PathBuf;

use projections::catalog::KINDS;
use projections::ids::{Harness, Timestamp};
use projections::paired::Candidate;
use projections::paired::assessment::Rule;
use projections::paired::gates::GateId;
use projections::paired::pair::{DecidedBy, Mark, Mismatch};
use projections::savings::Exclusion;
use schemars::JsonSchema;
use serde::Serialize;
use strum::VariantArray;

use crate::host::Host;
use crate::settings::current_project;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct About {
    now: Timestamp,
    timezone: &'static str,
    home: PathBuf,
    project: PathBuf,
    demo: bool,
    read_only: bool,
    harnesses: &'static [Harness],
    event_kinds: Vec<&'static str>,
    /// What the words in reports are called on screen, as the commands print them.
    titles: BTreeMap<&'static str, String>,
}

impl About {
    pub(super) fn of(host: &Host, read_only: bool) -> Self {
        let titles = [
            worded(Harness::title),
            worded(Candidate::title),
            worded(Exclusion::explanation),
            worded(Rule::explanation),
            worded(GateId::title),
            worded(DecidedBy::title),
            worded(Mismatch::explanation),
            worded(Mark::explanation),
        ];
        Self {
            now: host.now(),
            timezone: host.timezone().name(),
            home: host.home().to_owned(),
            project: current_project(host),
            demo: host.demo,
            read_only,
            harnesses: Harness::VARIANTS,
            event_kinds: KINDS.iter().map(|kind| kind.name).collect(),
            titles: titles.into_iter().flatten().collect(),
        }
    }
}

fn worded<Word, Text>(text: fn(Word) -> Text) -> Vec<(&'static str, String)>
where
    Word: VariantArray + Copy + Into<&'static str>,
    Text: ToString,
{
    Word::VARIANTS.iter().map(|word| ((*word).into(), text(*word).to_string())).collect()
}
