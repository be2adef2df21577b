//! Usage in Claude Code's transcripts. `docs/usage.md` has the counting rules.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::PathBuf;

use projections::ids::{Digest, Millis, SessionId};
use projections::usage::{Buckets, ClientTotal, Request, Tier, Tokens};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::Claude;
use crate::agents::Agent;
use crate::agents::usage::{FoundUsage, Seen, UsageLogs, remember};
use crate::host::Host;
use crate::sources::json::{Number, Text};
use crate::sources::lines::{self, Format, Unreadable, marks, mentions, opens_with};
use crate::sources::{Source, Stop};

impl UsageLogs for Claude {
    fn log_dirs(&self, host: &Host) -> Vec<PathBuf> {
        vec![self.config_dir(host).join("projects")]
    }

    fn log_endings(&self) -> &'static [&'static str] {
        &[".jsonl", ".jsonl.record", ".jsonl.zst"]
    }

    fn read_usage(
        &self,
        source: &Source,
        position: &[u8],
        found: &mut FoundUsage,
    ) -> io::Result<Stop> {
        lines::read::<Transcript>(source, position, found)
    }
}

/// The session that a log belongs to by its place, for rows that do not say.
pub(super) fn session_of(source: &Source) -> String {
    let identity = source.identity();
    identity.split(['/', '.']).next().unwrap_or_default().to_owned()
}

/// `C` is how much of a message's content to read.
#[derive(Default, Deserialize)]
#[serde(
    default,
    rename_all = "camelCase",
    bound(deserialize = "'de: 'a, C: Deserialize<'de> + Default")
)]
pub(super) struct Row<'a, C> {
    #[serde(rename = "type")]
    pub kind: Text<'a>,
    pub message: Option<Box<Message<'a, C>>>,
    pub attachment: Option<Attachment<'a, C>>,
    pub subtype: Text<'a>,
    pub effort: Text<'a>,
    uuid: Text<'a>,
    request_id: Text<'a>,
    pub timestamp: Text<'a>,
    pub session_id: Text<'a>,
    /// In a fork's copy of a row: the session that paid.
    request_session_id: Text<'a>,
    pub cwd: Text<'a>,
    git_branch: Text<'a>,
    start_time: Option<Millis>,
    model_usage: Option<BTreeMap<String, ModelTotal>>,
}

#[derive(Default, Deserialize)]
#[serde(
    default,
    rename_all = "camelCase",
    bound(deserialize = "'de: 'a, C: Deserialize<'de> + Default")
)]
pub(super) struct Message<'a, C> {
    pub id: Text<'a>,
    request_id: Text<'a>,
    model: Text<'a>,
    usage: Option<Box<Usage<'a>>>,
    pub content: Option<C>,
}

/// A `model_call` attachment: a request outside the conversation, such as a compaction.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a, C: Deserialize<'de> + Default"))]
pub(super) struct Attachment<'a, C> {
    #[serde(rename = "type")]
    pub kind: Text<'a>,
    sent: Option<Box<Message<'a, C>>>,
    came: Option<Box<Message<'a, C>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Usage<'a> {
    input_tokens: Number,
    output_tokens: Number,
    cache_read_input_tokens: Number,
    cache_creation_input_tokens: Option<Number>,
    cache_creation: Option<Lifetimes>,
    server_tool_use: Option<ServerTools>,
    speed: Text<'a>,
    inference_geo: Text<'a>,
    iterations: Option<Vec<Usage<'a>>>,
    /// Of an iteration.
    #[serde(rename = "type")]
    kind: Text<'a>,
    model: Text<'a>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
struct Lifetimes {
    ephemeral_5m_input_tokens: Number,
    ephemeral_1h_input_tokens: Number,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
struct ServerTools {
    web_search_requests: Number,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ModelTotal {
    input_tokens: Number,
    output_tokens: Number,
    cache_read_input_tokens: Number,
    cache_creation_input_tokens: Number,
}

impl Usage<'_> {
    pub(super) fn tokens(&self) -> Tokens {
        let Lifetimes { ephemeral_5m_input_tokens: short, ephemeral_1h_input_tokens: long } =
            self.cache_creation.unwrap_or_default();
        // A fork can zero the total and leave its split, so the total decides.
        let written = self.cache_creation_input_tokens.map_or(short.0 + long.0, |total| total.0);
        Tokens {
            input: self.input_tokens.0,
            cache_read: self.cache_read_input_tokens.0,
            cache_write_5m: written.saturating_sub(long.0),
            cache_write_1h: written.min(long.0),
            output: self.output_tokens.0,
            web_searches: self.server_tool_use.unwrap_or_default().web_search_requests.0,
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Transcript {
    dir: Option<String>,
    /// The model of the `model_call` that awaits its answer.
    calling: Option<String>,
    first_own_request: Option<Millis>,
    last_request: Option<Millis>,
    ancestors: BTreeSet<SessionId>,
}

impl Format for Transcript {
    type Found = FoundUsage;
    const OPENINGS: &'static [&'static str] = &[r#"{"parentUuid""#, r#"{"type""#];

    /// Every row that matters has a key that ends so. Inside a string the quote would be escaped.
    fn wants(line: &[u8]) -> bool {
        mentions(line, marks![r#"okens""#]) || opens_with(line, marks![r#""model_call""#])
    }

    fn read(
        &mut self,
        line: &[u8],
        source: &Source,
        found: &mut FoundUsage,
    ) -> Result<(), Unreadable> {
        let is_ours = |kind: &str| matches!(kind, "assistant" | "cost-state");
        let row = lines::parse::<Row<'_, IgnoredAny>>(line, is_ours)?;
        row.map_or(Ok(()), |row| self.take(line, &row, source, found))
    }
}

impl Transcript {
    pub(super) fn take<C>(
        &mut self,
        line: &[u8],
        row: &Row<'_, C>,
        source: &Source,
        found: &mut FoundUsage,
    ) -> Result<(), Unreadable> {
        remember(&mut self.dir, row.cwd.get());
        let placed;
        let session = match row.session_id.id() {
            Some(session) => session,
            None => {
                placed = session_of(source);
                &placed
            }
        };
        let call = row.attachment.as_ref().filter(|attachment| attachment.kind.is("model_call"));
        match (row.kind.get(), &row.message, call) {
            (Some("assistant") | None, Some(message), _) => {
                self.reply(line, row, session, message, found)?
            }
            (Some("cost-state"), ..) => self.client_total(row, session, found),
            (_, _, Some(call)) => {
                remember(&mut self.calling, call.sent.as_ref().and_then(|sent| sent.model.id()));
                call.came
                    .as_ref()
                    .map_or(Ok(()), |came| self.reply(line, row, session, came, found))?;
            }
            _ => {}
        }
        Ok(())
    }

    fn reply<C>(
        &mut self,
        line: &[u8],
        row: &Row<'_, C>,
        session: &str,
        message: &Message<'_, C>,
        found: &mut FoundUsage,
    ) -> Result<(), Unreadable> {
        let Some(usage) = message.usage.as_ref().filter(|_| !message.model.is("<synthetic>"))
        else {
            return Ok(());
        };
        let at = row.timestamp.time().or(self.last_request).ok_or(Unreadable::Nonsense)?;
        let payer = row.request_session_id.id().unwrap_or(session);
        self.last_request = self.last_request.max(Some(at));
        if payer == session {
            self.first_own_request.get_or_insert(at);
        } else {
            self.ancestors.insert(payer.into());
        }
        let id = [&message.id, &message.request_id, &row.request_id, &row.uuid]
            .into_iter()
            .find_map(Text::id);
        let id: smol_str::SmolStr =
            id.map_or_else(|| Digest::of(line).to_string().into(), Into::into);
        let seen = Seen {
            session: payer,
            thread: None,
            copied: payer != session,
            dir: self.dir.as_deref(),
            branch: row.git_branch.id(),
            model: message.model.id().or(self.calling.as_deref()),
            tier: if usage.speed.is("fast") { Tier::Fast } else { Tier::Standard },
            us_only: usage.inference_geo.is("us"),
        };
        // These iterations are billed on top of the reply. `message` ones are already in it.
        let extras = usage
            .iterations
            .iter()
            .flatten()
            .filter(|it| it.kind.is("advisor_message") || it.kind.is("compaction"));
        for (number, extra) in (1..).zip(extras) {
            let seen = extra.model.id().map_or(seen, |model| Seen {
                model: Some(model),
                tier: Tier::Standard,
                ..seen
            });
            found.request(
                seen,
                Request { id: format!("{id}+{number}").into(), at, tokens: extra.tokens() },
            );
        }
        found.request(seen, Request { id, at, tokens: usage.tokens() });
        Ok(())
    }

    fn client_total<C>(&self, row: &Row<'_, C>, session: &str, found: &mut FoundUsage) {
        let mut tokens = Buckets::default();
        for model in row.model_usage.iter().flat_map(BTreeMap::values) {
            tokens += Buckets {
                input: model.input_tokens.0,
                cache_read: model.cache_read_input_tokens.0,
                cache_write: model.cache_creation_input_tokens.0,
                output: model.output_tokens.0,
            };
        }
        let Some(started) =
            row.start_time.or(self.first_own_request).filter(|_| tokens.total() > 0)
        else {
            return;
        };
        let total = ClientTotal {
            session: session.into(),
            started,
            at: self.last_request.unwrap_or(started),
            first_request: self.first_own_request,
            ancestors: self.ancestors.iter().cloned().collect(),
            project: None,
            tokens,
        };
        found.client_totals.push((self.dir.clone(), total));
    }
}
