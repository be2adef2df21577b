//! Captures, folded into runs and pairs.

use rustc_hash::FxHashMap;

use super::{
    CandidateObserved, Outcome, RunDiscarded, RunFinished, RunId, RunStarted, SessionUse, Slot,
    Variant,
};
use crate::event::Recorded;
use crate::ids::{Harness, Origin, SaltedId, Seq};
use crate::log::{Fault, Log, LogExt};
use crate::stack::{Fingerprint, Member};

#[derive(Debug, Clone, PartialEq)]
pub struct Run {
    /// The event that started it.
    pub seq: Seq,
    pub start: RunStarted,
    /// `None` while its capture is open.
    pub finish: Option<RunFinished>,
}

impl Run {
    pub fn harness(&self) -> Harness {
        self.start.run.harness
    }

    pub fn outcome(&self) -> Option<Outcome> {
        Some(self.finish.as_ref()?.outcome)
    }

    pub fn usage(&self) -> Option<&SessionUse> {
        self.finish.as_ref()?.usage.as_ref()
    }

    pub fn local_cost(&self) -> Option<u64> {
        Some(self.usage()?.local_cost).filter(|cost| *cost > 0)
    }

    /// From the session's first request to its last, which leaves out the user's pauses around it.
    pub fn active_seconds(&self) -> Option<i64> {
        self.usage().map(|usage| (usage.last_at - usage.first_at).num_seconds())
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Pair {
    pub origin: Origin,
    /// What says which task, agent and candidate the pair is about: its earliest standing start.
    pub first: RunStarted,
    /// By [`Variant`].
    runs: [Option<Run>; 2],
    pub discarded: u32,
}

impl Pair {
    pub fn id(&self) -> &SaltedId {
        &self.first.run.benchmark
    }

    pub fn slot(&self) -> Option<Slot> {
        Some(Slot { task: self.first.task, number: self.first.number? })
    }

    pub fn run(&self, variant: Variant) -> Option<&Run> {
        self.runs[variant as usize].as_ref()
    }

    pub fn runs(&self) -> impl Iterator<Item = &Run> {
        self.runs.iter().flatten()
    }

    /// The baseline and the optimized run, once both are finished.
    pub fn finished(&self) -> Option<[&Run; 2]> {
        let finished = |variant| self.run(variant).filter(|run| run.finish.is_some());
        Some([finished(Variant::Baseline)?, finished(Variant::Optimized)?])
    }

    /// One figure of each run, baseline first, if both are finished and have it.
    pub fn both<T>(&self, figure: impl Fn(&Run) -> Option<T>) -> Option<[T; 2]> {
        let [baseline, optimized] = self.finished()?;
        Some([figure(baseline)?, figure(optimized)?])
    }

    fn apply(&mut self, seq: Seq, change: Change) {
        let is_alone = self.runs().next().is_none();
        let place = &mut self.runs[change.run().variant as usize];
        match (change, place.as_mut()) {
            (Change::Start(start), None) => {
                if is_alone {
                    self.first = start.clone();
                }
                *place = Some(Run { seq, start, finish: None });
            }
            (Change::Finish(finish), Some(run @ Run { finish: None, .. })) => {
                run.finish = Some(finish);
            }
            (Change::Discard(_), Some(Run { finish: None, .. })) => {
                *place = None;
                self.discarded += 1;
            }
            // Nothing replaces a finished run, whatever another machine's chain holds.
            _ => {}
        }
    }
}

enum Change {
    Start(RunStarted),
    Finish(RunFinished),
    Discard(RunDiscarded),
}

impl Change {
    fn run(&self) -> &RunId {
        match self {
            Self::Start(RunStarted { run, .. })
            | Self::Finish(RunFinished { run, .. })
            | Self::Discard(RunDiscarded { run }) => run,
        }
    }
}

/// Every pair of a log, by machine and then oldest first.
#[derive(Debug, Clone, Default)]
pub struct Pairs {
    pairs: Vec<Pair>,
    pub(super) observed: Vec<Recorded<CandidateObserved>>,
}

impl Pairs {
    pub fn read(log: &dyn Log) -> Result<Self, Fault> {
        fn placed<E>(event: Recorded<E>, change: fn(E) -> Change) -> ((Origin, Seq), Change) {
            ((event.origin, event.seq), change(event.body))
        }
        let mut changes = Vec::new();
        changes.extend(log.all()?.into_iter().map(|event| placed(event, Change::Start)));
        changes.extend(log.all()?.into_iter().map(|event| placed(event, Change::Finish)));
        changes.extend(log.all()?.into_iter().map(|event| placed(event, Change::Discard)));
        changes.sort_by(|(one, _), (other, _)| one.cmp(other));

        let (mut pairs, mut places) = (Vec::<Pair>::new(), FxHashMap::default());
        for ((origin, seq), change) in changes {
            let key = (origin.clone(), change.run().benchmark.clone());
            if let (Change::Start(start), false) = (&change, places.contains_key(&key)) {
                places.insert(key.clone(), pairs.len());
                pairs.push(Pair { origin, first: start.clone(), runs: [None, None], discarded: 0 });
            }
            if let Some(&place) = places.get(&key) {
                pairs[place].apply(seq, change);
            }
        }
        Ok(Self { pairs, observed: log.all()? })
    }

    pub fn iter(&self) -> impl Iterator<Item = &Pair> + Clone {
        self.pairs.iter()
    }

    pub fn get(&self, id: &SaltedId) -> Option<&Pair> {
        self.iter().find(|pair| pair.id() == id)
    }

    pub fn runs(&self) -> impl Iterator<Item = &Run> {
        self.iter().flat_map(Pair::runs)
    }

    /// Whether a finished pair has a run of this agent with exactly its part of `stack`.
    pub fn ran_with(&self, stack: &Fingerprint, harness: Harness) -> bool {
        let own = stack.0.iter().filter(|member| member.harnesses.contains(&harness));
        let own = Fingerprint(
            own.map(|it| Member { harnesses: [harness].into(), ..it.clone() }).collect(),
        );
        let mut runs = self.iter().filter_map(Pair::finished).flatten();
        runs.any(|run| run.harness() == harness && run.start.snapshot.conditions.stack == own)
    }

    /// An agent has at most one open capture.
    pub fn open(&self, harness: Harness) -> Option<&Run> {
        self.runs().find(|run| run.harness() == harness && run.finish.is_none())
    }
}
