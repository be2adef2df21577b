//! Notes. Knowledge is shared through files; progress and memory candidates stay in the ledger.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::focus::Hashes;
use super::runs::Citation;
use super::task::TaskId;
use super::{Fact, Facts, Fold, WorkEvent};
use crate::ids::{Seq, SessionId, Timestamp};
use crate::log::Fault;

crate::text_id! {
    /// Random, such as `N-9x2cd`.
    NoteId
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[derive(Serialize, JsonSchema, Display, EnumString, IntoStaticStr, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum NoteKind {
    Did,
    Doing,
    Blocker,
    Next,
    Finding,
    Decision,
    Map,
    Lesson,
    Mistake,
    Preference,
}

crate::any_case!(NoteKind);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Family {
    Progress,
    Knowledge,
    /// Candidates, which no agent is shown unasked.
    Memory,
}

impl NoteKind {
    pub fn family(self) -> Family {
        match self {
            Self::Did | Self::Doing | Self::Blocker | Self::Next => Family::Progress,
            Self::Finding | Self::Decision | Self::Map => Family::Knowledge,
            Self::Lesson | Self::Mistake | Self::Preference => Family::Memory,
        }
    }
}

/// All of a note but its id and text: the front matter of its file, if it has one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct About {
    pub kind: NoteKind,
    #[serde(default, deserialize_with = "super::any_time")]
    pub created: Option<Timestamp>,
    #[serde(default)]
    pub tags: Vec<String>,
    pub task: Option<TaskId>,
    pub context: Option<String>,
    pub details: Option<String>,
    pub impact: Option<String>,
    /// The files that it speaks of, and their hashes at the time.
    #[serde(default)]
    pub paths: Hashes,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Note {
    pub id: NoteId,
    pub text: String,
    #[serde(flatten)]
    pub about: About,
    /// Known only for notes that the ledger holds.
    pub session: Option<SessionId>,
    /// Set for a file of memory: whether a plan or a commit accounts for it.
    #[serde(skip)]
    pub approved: Option<bool>,
}

/// A note in a form that a binary format can hold, which a flattened one is not.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Packed(#[serde(with = "Nested")] pub Note);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Note")]
struct Nested {
    id: NoteId,
    text: String,
    about: About,
    session: Option<SessionId>,
    approved: Option<bool>,
}

impl Note {
    pub fn new(id: NoteId, text: &str, about: About) -> Self {
        Self { id, text: text.trim().to_owned(), about, session: None, approved: None }
    }

    /// Its words, without letter case or punctuation. Notes with one gist say the same thing.
    pub fn gist(&self) -> String {
        let words = self.text.split(|letter: char| !letter.is_alphanumeric());
        words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ").to_lowercase()
    }
}

impl About {
    pub fn new(kind: NoteKind, created: Option<Timestamp>) -> Self {
        let (tags, task, context, details, impact, paths) = Default::default();
        Self { kind, created, tags, task, context, details, impact, paths }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum NoteChanged {
    Added(Box<Note>),
    Removed(NoteId),
    /// A candidate was declined, and with it any that says the same.
    Rejected(Box<Note>),
}

impl Fact for NoteChanged {
    const KIND: &'static str = "note.changed";

    fn summary(&self) -> String {
        match self {
            Self::Added(note) => format!("added {} note {}", note.about.kind, note.id),
            Self::Removed(id) => format!("removed note {id}"),
            Self::Rejected(note) => format!("rejected note {}", note.id),
        }
    }
}

/// This worktree's progress notes and the project's memory candidates.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Jotted {
    notes: Vec<(Seq, Packed)>,
    /// The gists that were declined.
    rejected: BTreeSet<String>,
}

impl Fold for Jotted {
    const NAME: &'static str = "jotted 1";

    fn absorb(&mut self, facts: Facts<'_>) -> Result<(), Fault> {
        let is_memory = |note: &Note| note.about.kind.family() == Family::Memory;
        facts.visit(|seq, event: WorkEvent<NoteChanged>| match event.fact {
            NoteChanged::Added(note) if event.worktree == facts.worktree || is_memory(&note) => {
                self.notes.push((seq, Packed(*note)));
            }
            NoteChanged::Added(_) => {}
            NoteChanged::Removed(id) => self.notes.retain(|(_, Packed(note))| note.id != id),
            NoteChanged::Rejected(rejected) => {
                let gist = rejected.gist();
                self.notes.retain(|(_, Packed(note))| !is_memory(note) || note.gist() != gist);
                self.rejected.insert(gist);
            }
        })
    }
}

/// A memory candidate, and the event that added it.
pub struct Candidate {
    pub note: Note,
    pub event: Citation,
}

impl Jotted {
    /// In the order that they were written.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = &Note> + Clone {
        self.notes.iter().map(|(_, Packed(note))| note)
    }

    /// The candidates that say something which is neither rejected nor in `memory` already.
    pub fn undecided(&self, memory: &[Note]) -> Vec<Candidate> {
        let kept: BTreeSet<_> = memory.iter().map(Note::gist).collect();
        let is_new = |gist: String| !kept.contains(&gist) && !self.rejected.contains(&gist);
        let candidate = |(seq, Packed(note)): &(Seq, Packed)| {
            (note.about.kind.family() == Family::Memory && is_new(note.gist())).then(|| Candidate {
                note: note.clone(),
                event: Citation::of::<NoteChanged>(*seq, note.about.task.as_ref()),
            })
        };
        self.notes.iter().filter_map(candidate).collect()
    }

    /// The progress that still matters: the notes since the last session closed, and from before
    /// that the blockers and the last `doing` and `next` of tasks that are not closed. The order of
    /// events decides, since a clock can go back.
    pub fn progress(&self, last_close: Seq, is_closed: impl Fn(&TaskId) -> bool) -> Vec<Note> {
        let last = [NoteKind::Doing, NoteKind::Next]
            .map(|kind| self.all().rfind(|note| note.about.kind == kind).map(|note| &note.id));
        let matters = |(seq, Packed(note)): &&(Seq, Packed)| {
            // An import is one event, whose notes are current unless they name a past session.
            let is_current = *seq > last_close || (*seq == last_close && note.session.is_none());
            match note.about.kind {
                kind if kind.family() != Family::Progress => false,
                NoteKind::Did => is_current,
                kind => {
                    (is_current || kind == NoteKind::Blocker || last.contains(&Some(&note.id)))
                        && !note.about.task.as_ref().is_some_and(&is_closed)
                }
            }
        };
        self.notes.iter().filter(matters).map(|(_, Packed(note))| note.clone()).collect()
    }
}
