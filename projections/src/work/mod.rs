//! Tasks, their evidence, notes and sessions: the events, and the rules that judge them.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::event::{Event, Privacy, Recorded};
use crate::ids::{SaltedId, Seq, Timestamp};
use crate::log::{Fault, Log, LogExt, Visit};
use crate::period::{Moment, start_of};

pub mod check;
pub mod closing;
pub mod delegation;
pub mod files;
pub mod focus;
pub mod guard;
pub mod imported;
pub mod note;
pub mod playbook;
pub mod review;
pub mod runs;
pub mod session;
pub mod task;

/// Something that happened in a project. [`WorkEvent`] says where and when.
pub trait Fact: Serialize + DeserializeOwned + JsonSchema {
    const KIND: &'static str;

    fn summary(&self) -> String;
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct WorkEvent<F> {
    pub project: SaltedId,
    /// The directory that holds `.token-harness/`.
    pub worktree: String,
    /// When it happened. An event that waited in the spool is appended later than this.
    pub at: Timestamp,
    pub fact: F,
}

impl<F: Fact> Event for WorkEvent<F> {
    const KIND: &'static str = F::KIND;
    const PRIVACY: Privacy = Privacy::Private;

    fn summary(&self) -> String {
        self.fact.summary()
    }

    fn subject(&self) -> Option<String> {
        Some(self.project.to_string())
    }
}

/// Some of a project's events of one kind.
#[derive(Debug, Clone, Copy)]
pub enum Pick<'a> {
    After(Seq),
    /// The starts, evidence or closings of a task, or the draining of a batch.
    Key(&'a str),
    /// The evidence on a tree.
    Tree(&'a check::TreeId),
}

/// A log in which a few events can be found without reading the others.
pub trait FactLog: Log {
    /// Visits the picked events, oldest first. With a key or a tree, it may visit others too.
    fn pick(
        &self,
        kind: &str,
        project: &str,
        pick: Pick<'_>,
        visit: Visit<'_>,
    ) -> Result<(), Fault>;
}

/// One project's part of a log, as one of its worktrees sees it.
#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub log: &'a dyn Log,
    pub project: &'a SaltedId,
    pub worktree: &'a str,
}

impl Facts<'_> {
    pub fn recorded<F: Fact>(&self) -> Result<Vec<Recorded<WorkEvent<F>>>, Fault> {
        self.log.about(self.project.as_str())
    }

    /// The events of every worktree, oldest first.
    pub fn events<F: Fact>(&self) -> Result<Vec<WorkEvent<F>>, Fault> {
        Ok(self.recorded()?.into_iter().map(|event| event.body).collect())
    }

    /// The facts of every worktree, oldest first.
    pub fn all<F: Fact>(&self) -> Result<Vec<F>, Fault> {
        Ok(self.recorded()?.into_iter().map(|event| event.body.fact).collect())
    }

    /// This worktree's events, oldest first.
    pub fn here<F: Fact>(&self) -> Result<Vec<Recorded<WorkEvent<F>>>, Fault> {
        let mut events = self.recorded()?;
        events.retain(|event| event.body.worktree == self.worktree);
        Ok(events)
    }
}

/// Reads a name in any letter case, as people type it into a file.
fn any_case<'de, D: serde::Deserializer<'de>, T>(from: D) -> Result<T, D::Error>
where
    T: strum::VariantArray + Copy + Into<&'static str>,
{
    let text = String::deserialize(from)?;
    let name = |variant: &T| -> &'static str { (*variant).into() };
    let found = T::VARIANTS.iter().find(|it| name(it).eq_ignore_ascii_case(text.trim()));
    found.copied().ok_or_else(|| {
        let names: Vec<_> = T::VARIANTS.iter().map(name).collect();
        serde::de::Error::custom(format!("`{text}` is not one of {}", names.join(", ")))
    })
}

/// Reads a time as text or in TOML's own form, with or without its time of day.
fn any_time<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<Timestamp>, D::Error> {
    let Some(value) = Option::<toml::Value>::deserialize(from)? else { return Ok(None) };
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    match text.parse() {
        Ok(Moment::Instant(at)) => Ok(Some(at)),
        Ok(Moment::Date(day)) => Ok(Some(start_of(day, chrono_tz::UTC))),
        _ => Err(serde::de::Error::custom("expected a time such as 2027-01-31T12:00:00Z")),
    }
}
