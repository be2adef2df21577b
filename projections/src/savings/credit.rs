//! Which operations are credited, and to which agent.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fold::{Outcome, Source};
use super::{Delivery, VersionObserved, WiringObserved};
use crate::event::Recorded;
use crate::ids::{Harness, Origin, Timestamp};
use crate::log::{Fault, Log, LogExt};
use crate::period::Period;
use crate::usage::{Filter, Usage};

/// The first version whose replacement Claude Code accepts.
const FIRST_ACCEPTED: semver::Version = semver::Version::new(0, 3, 0);
/// Codex models that call the shell directly. Later ones run in code mode, which ignores a
/// replacement.
const DIRECT_TOOL_MODELS: [&str; 6] =
    ["gpt-5", "gpt-5.1", "gpt-5.2", "gpt-5.3", "gpt-5.4", "gpt-5.5"];

/// Why an operation is left out of the credited figure, whatever its sign.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize, JsonSchema, strum::IntoStaticStr, strum::VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Exclusion {
    OverOutputLimit,
    FalseBaseline,
    Discarded,
    DeliveryUnproven,
}

impl Exclusion {
    pub fn explanation(self) -> &'static str {
        match self {
            Self::OverOutputLimit => "so long that the agent would have cut it anyway",
            Self::FalseBaseline => "measured against a whole file, not what was printed",
            Self::Discarded => "the agent discarded the shorter output",
            Self::DeliveryUnproven => "nothing shows that the agent used the shorter output",
        }
    }
}

/// How an operation is known to be an agent's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Attribution {
    /// The record names the agent.
    Native,
    /// No other agent was wired at the time.
    ByExclusion,
}

/// Whether a Codex model is known to run commands outside code mode, where a hook can replace
/// their output.
pub fn calls_tools_directly(model: &str) -> bool {
    let of_family =
        |family| model.strip_prefix(family).is_some_and(|it| it.is_empty() || it.starts_with('-'));
    DIRECT_TOOL_MODELS.into_iter().any(of_family)
}

/// What was installed and wired, and when.
pub struct Timeline {
    versions: Vec<Recorded<VersionObserved>>,
    wirings: Vec<Recorded<WiringObserved>>,
    /// For each machine and quarter hour with Codex requests: whether all used direct tools.
    direct: FxHashMap<(Origin, i64), bool>,
}

impl Timeline {
    pub fn read(log: &dyn Log) -> Result<Self, Fault> {
        Ok(Self { versions: log.all()?, wirings: log.all()?, direct: FxHashMap::default() })
    }

    /// From when on an optimizer that rewrites commands was wired into which agents.
    pub fn rewriters(&self) -> impl DoubleEndedIterator<Item = (Timestamp, &BTreeSet<Harness>)> {
        let rewriting = self.wirings.iter().filter(|it| it.body.provider.rewrites_commands());
        rewriting.map(|it| (it.at, &it.body.harnesses))
    }

    pub fn had_rewriter(&self, harness: Harness, at: Timestamp) -> bool {
        self.rewriters().rfind(|it| it.0 <= at).is_some_and(|it| it.1.contains(&harness))
    }

    /// Learns which tool mode Codex ran in during a period.
    pub(super) fn add_tool_modes(
        &mut self,
        usage: &Usage<'_>,
        period: Period,
    ) -> Result<(), Fault> {
        usage.sums(&Filter { harness: Some(Harness::Codex), ..Filter::during(period) }, |slice| {
            let model = slice.context.setting.model.as_ref().map_or("", |model| model.as_str());
            let key = (slice.context.machine.clone(), slice.at.timestamp_millis());
            *self.direct.entry(key).or_insert(true) &= calls_tools_directly(model);
        })
    }

    /// Cuts a period wherever a version or the wiring changed.
    pub(super) fn spans(&self, period: Period) -> Vec<Period> {
        let changes =
            self.versions.iter().map(|it| it.body.since).chain(self.wirings.iter().map(|it| it.at));
        let cuts: BTreeSet<_> = changes.filter(|at| period.contains(*at)).collect();
        let starts = [period.since].into_iter().chain(cuts.iter().copied().map(Some));
        let ends = cuts.iter().copied().map(Some).chain([period.until]);
        starts.zip(ends).map(|(since, until)| Period { since, until }).collect()
    }

    pub(super) fn attribute(
        &self,
        source: &Source,
        at: Timestamp,
    ) -> Option<(Harness, Attribution)> {
        if let Some(harness) = source.harness {
            return Some((harness, Attribution::Native));
        }
        let applies = |it: &&Recorded<WiringObserved>| {
            it.origin == source.machine && it.body.provider == source.provider && it.at <= at
        };
        let wired = &self.wirings.iter().rfind(applies)?.body.harnesses;
        wired
            .first()
            .filter(|_| wired.len() == 1)
            .map(|harness| (*harness, Attribution::ByExclusion))
    }

    /// `at` is any instant of the operation's span, and `quarter` the start of its quarter hour.
    pub(super) fn exclusion(
        &self,
        source: &Source,
        outcome: Outcome,
        at: Timestamp,
        quarter: i64,
    ) -> Option<Exclusion> {
        match outcome {
            Outcome::Oversized => Some(Exclusion::OverOutputLimit),
            Outcome::WholeFile => Some(Exclusion::FalseBaseline),
            Outcome::Shrank | Outcome::Grew if source.delivery == Delivery::Replaced => {
                match self.is_delivered(source, at, quarter) {
                    Some(true) => None,
                    Some(false) => Some(Exclusion::Discarded),
                    None => Some(Exclusion::DeliveryUnproven),
                }
            }
            _ => None,
        }
    }

    fn is_delivered(&self, source: &Source, at: Timestamp, quarter: i64) -> Option<bool> {
        match source.harness? {
            Harness::Claude => {
                let applies = |it: &&Recorded<VersionObserved>| {
                    it.origin == source.machine
                        && it.body.provider == source.provider
                        && it.body.since <= at
                };
                Some(self.versions.iter().rfind(applies)?.body.version >= FIRST_ACCEPTED)
            }
            Harness::Codex => self.direct.get(&(source.machine.clone(), quarter)).copied(),
        }
    }
}
