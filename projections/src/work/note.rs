//! Notes. Knowledge is shared through files; progress and memory candidates stay in the ledger.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::focus::Hashes;
use super::runs::Citation;
use super::task::TaskId;
use super::{Fact, Facts};
use crate::ids::{SessionId, Timestamp};
use crate::log::Fault;

crate::text_id! {
    /// Random, such as `N-9x2cd`.
    NoteId
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[derive(Serialize, Deserialize, JsonSchema, Display, EnumString, IntoStaticStr, VariantArray)]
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
    #[serde(deserialize_with = "super::any_case")]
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

/// This worktree's progress notes and the project's memory candidates, oldest first.
pub fn recorded(facts: Facts<'_>) -> Result<Vec<Note>, Fault> {
    let mut notes = Vec::new();
    for event in facts.events::<NoteChanged>()? {
        let here = event.worktree == facts.worktree;
        match event.fact {
            NoteChanged::Added(note) if here || note.about.kind.family() == Family::Memory => {
                notes.push(*note);
            }
            NoteChanged::Added(_) => {}
            NoteChanged::Removed(id) => notes.retain(|note| note.id != id),
            NoteChanged::Rejected(rejected) => notes.retain(|note| {
                note.about.kind.family() != Family::Memory || note.gist() != rejected.gist()
            }),
        }
    }
    Ok(notes)
}

/// A memory candidate, and the event that added it.
pub struct Candidate {
    pub note: Note,
    pub event: Citation,
}

/// The candidates that say something which is neither rejected nor in `memory` already.
pub fn undecided(facts: Facts<'_>, memory: &[Note]) -> Result<Vec<Candidate>, Fault> {
    let mut settled: std::collections::BTreeSet<_> = memory.iter().map(Note::gist).collect();
    let mut candidates = Vec::<Candidate>::new();
    for event in facts.recorded::<NoteChanged>()? {
        match &event.body.fact {
            NoteChanged::Added(note) if note.about.kind.family() == Family::Memory => {
                let event = Citation::of(&event, note.about.task.as_ref());
                candidates.push(Candidate { note: (**note).clone(), event });
            }
            NoteChanged::Added(_) => {}
            NoteChanged::Removed(id) => candidates.retain(|it| it.note.id != *id),
            NoteChanged::Rejected(note) => settled.extend([note.gist()]),
        }
    }
    candidates.retain(|it| !settled.contains(&it.note.gist()));
    Ok(candidates)
}

/// The progress that still matters: the notes since the last session closed, and from before that
/// the blockers and the last `doing` and `next` of tasks that are not closed.
pub fn progress(
    notes: &[Note],
    last_close: Option<Timestamp>,
    is_closed: impl Fn(&TaskId) -> bool,
) -> Vec<Note> {
    let is_last = |note: &Note| {
        notes.iter().rfind(|it| it.about.kind == note.about.kind).is_some_and(|it| it.id == note.id)
    };
    let matters = |note: &&Note| match note.about.kind {
        kind if kind.family() != Family::Progress => false,
        NoteKind::Did => note.about.created > last_close,
        _ if note.about.task.as_ref().is_some_and(&is_closed) => false,
        NoteKind::Blocker => true,
        _ => note.about.created > last_close || is_last(note),
    };
    notes.iter().filter(matters).cloned().collect()
}
