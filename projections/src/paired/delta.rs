//! How much of a window one run used.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Run, RunFinished};
use crate::allowance::{Confidence, Points, RECORD_EVERY, Reading, Scope};
use crate::words::words;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Delta {
    pub points: f64,
    /// The smallest step that the readings show.
    pub resolution: f64,
    /// Whether the agent itself gave the readings, rather than a companion.
    pub authoritative: bool,
}

words! {
    /// Why a run has no delta.
    Void { NoReading, SourcesDiffer, WindowReset, UsageFell, Exhausted, OtherSession, NotReadAgain }
}

impl Void {
    pub fn explanation(self) -> &'static str {
        match self {
            Self::NoReading => "no live reading at both ends",
            Self::SourcesDiffer => "the readings came from different sources",
            Self::WindowReset => "the window reset during the run",
            Self::UsageFell => "usage fell during the run",
            Self::Exhausted => "the window was used up",
            Self::OtherSession => "another session ran at the same time",
            Self::NotReadAgain => "the last reading is older than the run's end",
        }
    }
}

impl Run {
    /// The best source's delta, or why that source has none.
    pub fn delta(&self, scope: Scope) -> Result<Delta, Void> {
        let finish = self.finish.as_ref().ok_or(Void::NoReading)?;
        let in_scope = |reading: &&Reading| reading.gauge.scope() == scope;
        let before = self.start.snapshot.readings.iter().filter(in_scope);
        let after = finish.snapshot.readings.iter().filter(in_scope);
        let was_reset =
            |it: &Reading| it.gauge.resets_at.is_some_and(|at| at <= finish.snapshot.at);
        if before.clone().any(was_reset) {
            return Err(Void::WindowReset);
        }
        if before.clone().next().is_none() || after.clone().next().is_none() {
            return Err(Void::NoReading);
        }
        let deltas = before.filter_map(|before| {
            let after = after.clone().find(|after| after.source == before.source)?;
            Some(between(before, after, finish))
        });
        let best =
            deltas.min_by_key(|delta| (delta.is_err(), delta.is_ok_and(|it| !it.authoritative)));
        best.unwrap_or(Err(Void::SourcesDiffer))
    }
}

fn between(before: &Reading, after: &Reading, finish: &RunFinished) -> Result<Delta, Void> {
    let (from, to) = (&before.gauge, &after.gauge);
    let is_shorter_than_window =
        from.duration().is_some_and(|duration| after.observed_at - before.observed_at < duration);
    let opened_in_run =
        from.used == Points(0) && from.resets_at.is_none() && is_shorter_than_window;
    // An unchanged figure is recorded once a minute, so that much lag is normal.
    let lags =
        finish.usage.as_ref().is_some_and(|it| it.last_at - after.observed_at > RECORD_EVERY);
    let voids = [
        (!before.same_cycle(after) && !opened_in_run, Void::WindowReset),
        (to.used < from.used, Void::UsageFell),
        (to.used >= Points::FULL, Void::Exhausted),
        (finish.sessions > 1, Void::OtherSession),
        (lags || before == after, Void::NotReadAgain),
    ];
    match voids.into_iter().find(|(applies, _)| *applies) {
        Some((_, void)) => Err(void),
        None => Ok(Delta {
            points: Points(to.used.0 - from.used.0).percent(),
            resolution: from.resolution().min(to.resolution()).percent(),
            authoritative: after.source.confidence() == Confidence::Authoritative,
        }),
    }
}
