//! Usage in Codex's rollouts. `docs/usage.md` has the counting rules.

use std::io;
use std::path::PathBuf;

use projections::ids::Millis;
use projections::store::hash64;
use projections::usage::{Count, Fork, Request, Tier, Tokens};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::Codex;
use crate::agents::Agent;
use crate::agents::steps::FoundSteps;
use crate::agents::usage::{FoundUsage, Seen, UsageLogs, remember};
use crate::host::Host;
use crate::sources::json::{Number, Text};
use crate::sources::lines::{self, Format, Unreadable, marks, mentions, opens_with};
use crate::sources::{Source, Stop};

impl UsageLogs for Codex {
    fn log_dirs(&self, host: &Host) -> Vec<PathBuf> {
        ["sessions", "archived_sessions"].map(|name| self.config_dir(host).join(name)).into()
    }

    fn log_endings(&self) -> &'static [&'static str] {
        &[".jsonl", ".jsonl.zst"]
    }

    fn read_usage(
        &self,
        source: &Source,
        position: &[u8],
        found: &mut FoundUsage,
    ) -> io::Result<Stop> {
        lines::read::<Rollout>(source, position, found)
    }
}

/// A line of a rollout. `P` is how much of its payload to read.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a, P: Deserialize<'de> + Default"))]
pub(super) struct Line<'a, P> {
    pub timestamp: Text<'a>,
    #[serde(rename = "type")]
    pub kind: Text<'a>,
    pub payload: P,
}

/// What a line meant to the usage reader.
pub(super) enum Taken {
    Nothing,
    /// The circumstances of the requests to come, or a repeat.
    Context,
    Request(Request),
    Count(Count),
}

/// The fields that we read, of all kinds of line together.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Payload<'a> {
    #[serde(rename = "type")]
    kind: Text<'a>,
    id: Text<'a>,
    session_id: Text<'a>,
    thread_id: Text<'a>,
    forked_from_id: Text<'a>,
    parent_thread_id: Text<'a>,
    source: Option<Origin>,
    cwd: Text<'a>,
    git: Option<Git<'a>>,
    turn_id: Text<'a>,
    effort: Text<'a>,
    agent_role: Text<'a>,
    model: Text<'a>,
    response_id: Text<'a>,
    usage: Option<Box<Usage>>,
    info: Option<Box<Info>>,
    thread_settings: Option<Settings<'a>>,
}

/// What started a thread.
#[derive(Deserialize)]
#[serde(untagged)]
enum Origin {
    Spawned { subagent: Subagent },
    Other(IgnoredAny),
}

#[derive(Deserialize)]
struct Subagent {
    thread_spawn: Spawn,
}

#[derive(Deserialize)]
struct Spawn {
    parent_thread_id: String,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Git<'a> {
    branch: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Settings<'a> {
    service_tier: Text<'a>,
}

#[derive(Deserialize)]
struct Info {
    total_token_usage: Option<Usage>,
    last_token_usage: Option<Usage>,
}

/// Cached and written tokens are parts of the input, and reasoning is part of the output.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub(super) struct Usage {
    input_tokens: Number,
    cached_input_tokens: Number,
    cache_write_input_tokens: Number,
    output_tokens: Number,
}

impl Usage {
    pub(super) fn tokens(self) -> Tokens {
        let (cache_read, written) = (self.cached_input_tokens.0, self.cache_write_input_tokens.0);
        let input = self.input_tokens.0.saturating_sub(cache_read + written);
        Tokens {
            input,
            cache_read,
            cache_write_5m: written,
            output: self.output_tokens.0,
            ..Tokens::default()
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Rollout {
    /// From the first `session_meta`; later ones are copies of ancestors'.
    thread: Option<String>,
    /// The root of the thread's tree of agents.
    session: Option<String>,
    dir: Option<String>,
    branch: Option<String>,
    model: Option<String>,
    pub effort: Option<String>,
    /// The role of a thread that another started.
    subagent: Option<String>,
    parent: Option<String>,
    tier: Tier,
    turn: u32,
    /// Whether this turn has request records, which then cover its counts.
    recorded: bool,
    total: Tokens,
    pub last_time: Option<Millis>,
}

impl Format for Rollout {
    type Found = FoundUsage;
    const OPENINGS: &'static [&'static str] = &[r#"{"timestamp""#];

    fn wants(line: &[u8]) -> bool {
        // Conversation items are most of the bytes. Only a crash could have put a record after one.
        mentions(line, marks!["\"token_"])
            || !opens_with(line, marks![r#""type":"response_item""#])
                && mentions(
                    line,
                    marks![
                        "\"turn_context\"",
                        "\"task_started\"",
                        "\"thread_settings",
                        "\"session_meta\""
                    ],
                )
    }

    fn read(
        &mut self,
        line: &[u8],
        source: &Source,
        found: &mut FoundUsage,
    ) -> Result<(), Unreadable> {
        self.take(line, source, found).map(drop)
    }
}

impl Rollout {
    pub(super) fn take(
        &mut self,
        line: &[u8],
        source: &Source,
        found: &mut FoundUsage,
    ) -> Result<Taken, Unreadable> {
        let is_ours = |kind: &str| {
            matches!(kind, "token_usage_record" | "session_meta" | "turn_context" | "event_msg")
        };
        let line = lines::parse::<Line<'_, Box<Payload<'_>>>>(line, is_ours)?;
        let Some(Line { timestamp, kind, payload }) = line else { return Ok(Taken::Nothing) };
        self.last_time = timestamp.time().or(self.last_time);
        let kind = if kind.is("event_msg") { &payload.kind } else { &kind };
        match kind.get().unwrap_or_default() {
            "token_usage_record" => return self.record(&payload, source, found),
            "token_count" => return self.count(payload.info.as_deref(), source, found),
            "session_meta" if self.thread.is_none() => self.begin(&payload, found),
            "task_started" => {
                self.enter_turn(&payload);
                self.recorded = false;
            }
            "turn_context" => {
                self.enter_turn(&payload);
                remember(&mut self.model, payload.model.id());
                remember(&mut self.effort, payload.effort.id());
                remember(&mut self.dir, payload.cwd.get());
            }
            "thread_settings_applied" => {
                self.tier = match payload.thread_settings.unwrap_or_default().service_tier.get() {
                    Some("priority" | "fast") => Tier::Fast,
                    Some("flex") => Tier::Flex,
                    _ => Tier::Standard,
                };
            }
            _ => return Ok(Taken::Nothing),
        }
        Ok(Taken::Context)
    }

    fn begin(&mut self, meta: &Payload<'_>, found: &mut FoundUsage) {
        let spawner = match &meta.source {
            Some(Origin::Spawned { subagent }) => {
                Some(subagent.thread_spawn.parent_thread_id.as_str())
            }
            _ => None,
        };
        let spawner = meta.parent_thread_id.id().or(spawner);
        self.subagent = spawner.map(|_| meta.agent_role.id().unwrap_or("subagent").to_owned());
        remember(&mut self.parent, meta.forked_from_id.id().or(spawner));
        remember(&mut self.thread, meta.id.id());
        remember(&mut self.session, meta.session_id.id().or(spawner));
        remember(&mut self.dir, meta.cwd.get());
        remember(&mut self.branch, meta.git.as_ref().and_then(|git| git.branch.id()));
        if let (Some(thread), Some(parent), Some(at)) =
            (meta.id.id(), self.parent.as_deref(), self.last_time)
        {
            found.forks.push(Fork { thread: thread.into(), parent: parent.into(), at });
        }
    }

    /// What a running total is unique within, and what a fork's copy of it shares.
    pub(super) fn turn_or_thread(&self) -> [u8; 8] {
        let thread = || {
            hash64(&[self.parent.as_ref().or(self.thread.as_ref()).map_or(&[], String::as_bytes)])
        };
        if self.turn == 0 { thread() } else { self.turn.into() }.to_le_bytes()
    }

    pub(super) fn describe(&self, found: &mut FoundSteps) {
        found.session = self.session.as_deref().or(self.thread.as_deref()).map(Into::into);
        (found.dir, found.subagent, found.forked) =
            (self.dir.clone(), self.subagent.clone(), self.parent.is_some());
        found.redated = found.forked;
    }

    fn enter_turn(&mut self, payload: &Payload<'_>) {
        if let Some(id) = payload.turn_id.get() {
            let turn = hash64(&[id.as_bytes()]) as u32;
            self.recorded &= self.turn == turn;
            self.turn = turn;
        }
    }

    fn seen(&mut self, source: &Source) -> Seen<'_> {
        let thread = self.thread.get_or_insert_with(|| source.identity());
        let session = self.session.as_deref().unwrap_or(thread);
        Seen {
            session,
            thread: Some(thread.as_str()).filter(|thread| *thread != session),
            dir: self.dir.as_deref(),
            branch: self.branch.as_deref(),
            model: self.model.as_deref(),
            tier: self.tier,
            ..Seen::default()
        }
    }

    fn record(
        &mut self,
        record: &Payload<'_>,
        source: &Source,
        found: &mut FoundUsage,
    ) -> Result<Taken, Unreadable> {
        // Without an id, the count that follows is all that identifies the request.
        let (Some(id), Some(usage)) = (record.response_id.id(), record.usage.as_deref()) else {
            return Ok(Taken::Context);
        };
        let at = self.last_time.ok_or(Unreadable::Nonsense)?;
        self.enter_turn(record);
        self.recorded = true;
        let mut seen = self.seen(source);
        // Before a change of model Codex compacts with the old one, but records the new one's name.
        seen.model = seen.model.or(record.model.id());
        if let Some(maker) =
            record.thread_id.id().filter(|maker| *maker != seen.thread.unwrap_or(seen.session))
        {
            seen = Seen {
                session: record.session_id.id().unwrap_or(maker),
                thread: None,
                copied: true,
                ..seen
            };
        }
        let request = Request { id: id.into(), at, tokens: usage.tokens() };
        if request.tokens == Tokens::default() {
            return Ok(Taken::Context);
        }
        found.request(seen, request.clone());
        Ok(Taken::Request(request))
    }

    fn count(
        &mut self,
        info: Option<&Info>,
        source: &Source,
        found: &mut FoundUsage,
    ) -> Result<Taken, Unreadable> {
        let Some(&Info { total_token_usage: Some(total), last_token_usage: last }) = info else {
            return Ok(Taken::Context);
        };
        let before = std::mem::replace(&mut self.total, total.tokens());
        // The oldest logs have only the total.
        let tokens = last.map_or(self.total.zip(before, u64::saturating_sub), Usage::tokens);
        if self.total == before || tokens == Tokens::default() {
            return Ok(Taken::Context);
        }
        let count = Count {
            total: [total.input_tokens.0, total.cached_input_tokens.0, total.output_tokens.0],
            at: self.last_time.ok_or(Unreadable::Nonsense)?,
            turn: self.turn,
            tokens: Some(tokens).filter(|_| !self.recorded),
        };
        found.run(self.seen(source)).counts.push(count.clone());
        Ok(Taken::Count(count))
    }
}
