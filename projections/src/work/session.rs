//! Agent conversations in a worktree, and what the hooks have told each of them.

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::check::TreeId;
use super::{Fact, Facts, Fold, WorkEvent};
use crate::ids::{Harness, ModelId, Seq, SessionId, Timestamp};
use crate::log::Fault;

/// What a transcript showed at one moment.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionUsage {
    pub model: Option<ModelId>,
    /// The full input of the latest main-thread request, cached tokens included.
    pub context_used: Option<u64>,
    pub compactions: u32,
    pub files_read: u32,
    pub files_edited: u32,
    pub commands: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    Closed,
    /// Another session started before this one had ended.
    Interrupted,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Mark {
    /// Started or resumed. A period opened by hand has no harness.
    Opened {
        harness: Option<Harness>,
        transcript: Option<String>,
    },
    /// The size of the context window, as the agent reported it.
    Window(u64),
    /// The agent was told that its context had passed this percentage.
    Warned(u32),
    /// A hook added this many bytes to the prompt.
    Added(u64),
    /// The agent was told about the `work` skill.
    Hinted,
    /// The agent was told about the delegation queue.
    Offered,
    /// The agent was kept from stopping on this tree.
    SentBack(TreeId),
    Saved {
        usage: Option<SessionUsage>,
        handoff: Option<String>,
    },
    /// `handoff --save` wrote this file.
    HandedOff(String),
    Ended(Ending),
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SessionMarked {
    pub session: SessionId,
    pub mark: Mark,
}

impl Fact for SessionMarked {
    const KIND: &'static str = "session.marked";

    fn summary(&self) -> String {
        format!("session {}: {}", self.session, <&str>::from(&self.mark))
    }
}

/// A hook met an error, and let the agent go on.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct HookFailed {
    pub event: String,
    pub code: String,
    pub message: String,
}

impl Fact for HookFailed {
    const KIND: &'static str = "hook.failed";

    fn summary(&self) -> String {
        format!("{} hook failed: {}", self.event, self.code)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Session {
    pub id: SessionId,
    pub harness: Option<Harness>,
    pub transcript: Option<String>,
    pub opened_at: Timestamp,
    /// Null while it is open.
    pub ended_at: Option<Timestamp>,
    pub ending: Option<Ending>,
    /// As last saved.
    pub usage: Option<SessionUsage>,
    /// The automatic one, relative to the project.
    pub handoff: Option<String>,
    /// The one from `handoff --save`.
    pub saved_handoff: Option<String>,
    /// The size of its context window, if the agent reported that.
    pub window: Option<u64>,
    /// The warnings, hints and send-backs that it has had.
    pub told: Vec<Mark>,
}

impl Session {
    pub fn new(id: SessionId, opened_at: Timestamp) -> Self {
        Self {
            id,
            harness: None,
            transcript: None,
            opened_at,
            ended_at: None,
            ending: None,
            usage: None,
            handoff: None,
            saved_handoff: None,
            window: None,
            told: Vec::new(),
        }
    }

    pub fn is_open(&self) -> bool {
        self.ended_at.is_none()
    }

    fn apply(&mut self, mark: Mark, at: Timestamp) {
        match mark {
            Mark::Opened { harness, transcript } => {
                self.harness = harness.or(self.harness);
                self.transcript = transcript.or(self.transcript.take());
                (self.ended_at, self.ending) = (None, None);
            }
            Mark::HandedOff(path) => self.saved_handoff = Some(path),
            Mark::Added(_) => {}
            Mark::Window(tokens) => self.window = Some(tokens),
            Mark::Saved { usage, handoff } => {
                self.usage = usage.or(self.usage.take());
                self.handoff = handoff.or(self.handoff.take());
            }
            Mark::Ended(ending) => (self.ended_at, self.ending) = (Some(at), Some(ending)),
            Mark::Warned(_) | Mark::Hinted | Mark::Offered | Mark::SentBack(_) => {
                self.told.push(mark)
            }
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Entry {
    session: Session,
    /// The higher, the later it was opened or resumed.
    turn: u64,
    ended: Option<Seq>,
}

/// This worktree's sessions, and where the project's others are.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Sessions {
    here: FxHashMap<SessionId, Entry>,
    /// The sessions that were last seen in another worktree.
    elsewhere: FxHashMap<SessionId, String>,
    turns: u64,
}

impl Fold for Sessions {
    const NAME: &'static str = "sessions 1";

    fn absorb(&mut self, facts: Facts<'_>) -> Result<(), Fault> {
        facts.visit(|seq, event: WorkEvent<SessionMarked>| {
            let SessionMarked { session: id, mark } = event.fact;
            if event.worktree != facts.worktree {
                self.elsewhere.insert(id, event.worktree);
                return;
            }
            self.elsewhere.remove(&id);
            self.turns += 1;
            let turn = self.turns;
            let new = || Entry { session: Session::new(id.clone(), event.at), turn, ended: None };
            let entry = self.here.entry(id.clone()).or_insert_with(new);
            match mark {
                Mark::Opened { .. } => (entry.turn, entry.ended) = (turn, None),
                Mark::Ended(_) => entry.ended = Some(seq),
                _ => {}
            }
            entry.session.apply(mark, event.at);
        })
    }
}

impl Sessions {
    pub fn get(&self, id: &SessionId) -> Option<&Session> {
        self.here.get(id).map(|entry| &entry.session)
    }

    /// The one opened or resumed last comes last.
    pub fn all(&self) -> Vec<&Session> {
        let mut entries: Vec<_> = self.here.values().collect();
        entries.sort_unstable_by_key(|entry| entry.turn);
        entries.into_iter().map(|entry| &entry.session).collect()
    }

    /// The session that ended last, and the event that ended it.
    pub fn last_ended(&self) -> Option<(Seq, &Session)> {
        let last = self.here.values().max_by_key(|entry| (entry.ended, entry.turn))?;
        Some((last.ended?, &last.session))
    }

    /// The worktree in which the hooks last saw a session. `here` is this one.
    pub fn worktree_of<'a>(&'a self, id: &SessionId, here: &'a str) -> Option<&'a str> {
        self.elsewhere.get(id).map(String::as_str).or(self.get(id).map(|_| here))
    }
}
