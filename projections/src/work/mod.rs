//! Tasks, their evidence, notes and sessions: the events, and the rules that judge them.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::event::{Event, Privacy, Recorded};
use crate::ids::{SaltedId, Seq, Timestamp};
use crate::log::{Fault, Log, Visit, decode};
use crate::period::{Moment, start_of};

pub mod check;
pub mod closing;
pub mod costs;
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
    pub log: &'a dyn FactLog,
    pub project: &'a SaltedId,
    pub worktree: &'a str,
    /// The last event to leave out, for a [`Fold`] that has seen those.
    pub after: Seq,
}

impl Facts<'_> {
    /// Visits the picked events of every worktree, oldest first.
    fn each<F: Fact>(
        &self,
        pick: Pick<'_>,
        mut visit: impl FnMut(Recorded<WorkEvent<F>>),
    ) -> Result<(), Fault> {
        self.log.pick(F::KIND, self.project.as_str(), pick, &mut |header, body| {
            decode(header, body).map(&mut visit)
        })
    }

    /// Visits the events of every worktree, oldest first.
    fn visit<F: Fact>(&self, mut visit: impl FnMut(Seq, WorkEvent<F>)) -> Result<(), Fault> {
        self.each(Pick::After(self.after), |event| visit(event.seq, event.body))
    }

    /// The events of every worktree, oldest first.
    pub fn recorded<F: Fact>(&self) -> Result<Vec<Recorded<WorkEvent<F>>>, Fault> {
        let mut events = Vec::new();
        self.each(Pick::After(self.after), |event| events.push(event)).map(|()| events)
    }

    /// The facts that fit, oldest first. `pick` says where they all are.
    fn find<F: Fact>(&self, pick: Pick<'_>, fits: impl Fn(&F) -> bool) -> Result<Vec<F>, Fault> {
        let mut facts = Vec::new();
        self.each(pick, |event| facts.extend(Some(event.body.fact).filter(&fits))).map(|()| facts)
    }
}

/// State that follows from a project's events, and can be kept between commands.
pub trait Fold: Default + Clone + Serialize + DeserializeOwned + 'static {
    /// It changes whenever the state's layout or meaning does.
    const NAME: &'static str;

    /// Takes later events in. The result must not depend on how they were split between calls.
    fn absorb(&mut self, facts: Facts<'_>) -> Result<(), Fault>;
}

/// Reads a time as text or in TOML's own form, with or without its time of day.
fn any_time<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<Timestamp>, D::Error> {
    if !from.is_human_readable() {
        return Option::deserialize(from);
    }
    let Some(value) = Option::<toml::Value>::deserialize(from)? else { return Ok(None) };
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let expected = || serde::de::Error::custom("expected a time such as 2027-01-31T12:00:00Z");
    parse_time(&text).map(Some).ok_or_else(expected)
}

/// A time as people and other tools spell it. Without a zone it is UTC.
pub fn parse_time(text: &str) -> Option<Timestamp> {
    let text = text.trim().trim_end_matches(" UTC");
    match text.parse() {
        Ok(Moment::Instant(at)) => return Some(at),
        Ok(Moment::Date(day)) => return Some(start_of(day, chrono_tz::UTC)),
        _ => {}
    }
    let formats = ["%FT%T%.f", "%F %T%.f", "%FT%R", "%F %R", "%F-%H%M"];
    let naive = |format| chrono::NaiveDateTime::parse_from_str(text, format).ok();
    text.parse().ok().or_else(|| Some(formats.into_iter().find_map(naive)?.and_utc()))
}
