//! Keeps each thread's steps in order, each once.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

use super::{Entry, Step, ThreadInfo, ThreadSteps, ToolsImported};
use crate::ids::{Harness, Millis};
use crate::log::Fault;
use crate::store::{Batch, BulkFold, Map, Pages, hash64};

pub(super) const THREADS: Map<ThreadSteps> = Map::new(0, 32);
pub(super) const SPANS: Map<Span> = Map::new(1, 6);

/// What is needed to pick and order threads without reading their steps.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Span {
    pub first: Millis,
    pub last: Millis,
    pub harness: Harness,
    pub info: ThreadInfo,
    pub steps: usize,
    /// A digest of its steps on each day that has any.
    pub days: Vec<(u32, u64)>,
}

impl Span {
    fn of(harness: Harness, thread: &ThreadSteps) -> Option<Self> {
        let ThreadSteps { info, steps, .. } = thread;
        let days = steps.chunk_by(|a, b| a.0.day_number() == b.0.day_number());
        Some(Self {
            first: steps.first()?.0,
            last: steps.last()?.0,
            harness,
            info: info.clone(),
            steps: steps.len(),
            days: days
                .map(|day| (day[0].0.day_number(), FxBuildHasher.hash_one((info, day))))
                .collect(),
        })
    }
}

/// The projection of conversations' steps.
#[derive(Debug, Clone, Copy)]
pub struct ToolFold;

impl BulkFold for ToolFold {
    type Event = ToolsImported;
    const NAME: &'static str = "tools";

    fn rules(&self) -> String {
        "3".to_owned()
    }

    fn apply(&self, pages: &mut dyn Pages, batch: &mut Batch<ToolsImported>) -> Result<(), Fault> {
        let mut arrivals: BTreeMap<u64, (Harness, Vec<&mut ThreadSteps>)> = BTreeMap::new();
        for (_, event) in batch.iter_mut() {
            for piece in &mut event.threads {
                let id = hash64(&[piece.info.log.as_str().as_bytes()]);
                arrivals.entry(id).or_insert((event.harness, Vec::new())).1.push(piece);
            }
        }
        let mut spans = BTreeMap::new();
        for (id, (harness, pieces)) in arrivals {
            let mut thread =
                THREADS.get(pages, id)?.unwrap_or_else(|| ThreadSteps::new(pieces[0].info.clone()));
            let mut places = thread.steps.iter().map(|entry| entry.2).zip(0..).collect();
            let changes: usize =
                pieces.into_iter().map(|piece| merge(&mut thread, &mut places, piece)).sum();
            thread.steps.sort_by_key(|entry| (entry.0, entry.1));
            if let Some(span) = Span::of(harness, &thread).filter(|_| changes > 0) {
                spans.insert(id, span);
                THREADS.set(pages, id, &thread)?;
            }
        }
        batch
            .iter_mut()
            .for_each(|(_, event)| event.threads.retain(|piece| !piece.steps.is_empty()));
        SPANS.set_all(pages, spans)
    }
}

/// Adds a piece's new steps to its thread, leaves only those in the piece, and counts them.
fn merge(
    thread: &mut ThreadSteps,
    places: &mut FxHashMap<u64, usize>,
    piece: &mut ThreadSteps,
) -> usize {
    piece.steps.retain(|entry| {
        let place = *places.entry(entry.2).or_insert(thread.steps.len());
        match (thread.steps.get_mut(place), &entry.3) {
            (None, _) => thread.steps.push(entry.clone()),
            // A reply that was still growing keeps its place.
            (Some(Entry(.., Step::Request(_, known))), Step::Request(_, tokens))
                if tokens > known =>
            {
                *known = *tokens
            }
            _ => return false,
        }
        true
    });
    if !piece.steps.is_empty() {
        thread.info.forked |= piece.info.forked;
        thread.info.project = thread.info.project.take().or_else(|| piece.info.project.clone());
        thread.models.extend(piece.models.clone());
        thread.tools.extend(piece.tools.clone());
        thread.files.extend(piece.files.clone());
    }
    piece.steps.len()
}
