//! The stored form of usage. Bulk rows are JSON arrays, which halves the ledger's size.

use std::borrow::Cow;

use chrono::NaiveDate;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::{Buckets, Tier, Tokens};
use crate::event::{Event, Privacy};
use crate::ids::{Harness, Millis, ModelId, SaltedId, SessionId};
use crate::store::Bulk;

/// New usage records of one agent and one UTC day.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UsageImported {
    pub harness: Harness,
    pub day: NaiveDate,
    pub runs: Vec<Run>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub forks: Vec<Fork>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub client_totals: Vec<ClientTotal>,
}

impl Bulk for UsageImported {
    fn records(&self) -> usize {
        let rows: usize = self.runs.iter().map(|run| run.requests.len() + run.counts.len()).sum();
        rows + self.forks.len() + self.client_totals.len()
    }
}

impl Event for UsageImported {
    const KIND: &'static str = "usage.imported";
    const PRIVACY: Privacy = Privacy::Shareable;

    fn summary(&self) -> String {
        format!("{} on {}, records: {}", self.harness.title(), self.day, self.records())
    }

    fn subject(&self) -> Option<String> {
        Some(self.harness.to_string())
    }

    fn day(&self) -> Option<NaiveDate> {
        Some(self.day)
    }
}

/// What neighbouring requests have in common.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Setting {
    /// The session that paid. A subagent's requests belong to its parent's.
    pub session: SessionId,
    pub project: Option<SaltedId>,
    pub branch: Option<SaltedId>,
    pub model: Option<ModelId>,
    pub tier: Tier,
    pub us_only: bool,
}

/// Records with one setting.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Run {
    #[serde(flatten)]
    pub setting: Setting,
    /// Whether a fork copied these records from the session that made them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub copied: bool,
    pub requests: Vec<Request>,
    /// The thread whose running total `counts` follow, if that is not the session itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub thread: Option<SessionId>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub counts: Vec<Count>,
}

impl Run {
    pub fn new(setting: Setting, copied: bool, thread: Option<SessionId>) -> Self {
        Self { setting, copied, thread, requests: Vec::new(), counts: Vec::new() }
    }

    pub fn thread(&self) -> &SessionId {
        self.thread.as_ref().unwrap_or(&self.setting.session)
    }
}

/// One request that has an id.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(from = "RequestRow<'_>")]
pub struct Request {
    pub id: SmolStr,
    pub at: Millis,
    pub tokens: Tokens,
}

/// `[id, time, input, cacheRead, cacheWrite5m, cacheWrite1h, output, webSearches]`
#[derive(Serialize, Deserialize, JsonSchema)]
struct RequestRow<'a>(Cow<'a, str>, Millis, u64, u64, u64, u64, u64, u64);

impl From<RequestRow<'_>> for Request {
    fn from(row: RequestRow<'_>) -> Self {
        let RequestRow(
            id,
            at,
            input,
            cache_read,
            cache_write_5m,
            cache_write_1h,
            output,
            web_searches,
        ) = row;
        Self {
            id: id.into(),
            at,
            tokens: Tokens {
                input,
                cache_read,
                cache_write_5m,
                cache_write_1h,
                output,
                web_searches,
            },
        }
    }
}

impl<'a> From<&'a Request> for RequestRow<'a> {
    fn from(Request { id, at, tokens }: &'a Request) -> Self {
        let Tokens { input, cache_read, cache_write_5m, cache_write_1h, output, web_searches } =
            *tokens;
        Self(
            id.as_str().into(),
            *at,
            input,
            cache_read,
            cache_write_5m,
            cache_write_1h,
            output,
            web_searches,
        )
    }
}

crate::stored_as!(Request, RequestRow);

/// One step of a thread's running total. In older Codex logs this is all that identifies a request.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(from = "CountRow")]
pub struct Count {
    /// The thread's input, cached and output tokens so far.
    pub total: [u64; 3],
    pub at: Millis,
    /// A hash of the turn's id, or 0 where the log has none.
    pub turn: u32,
    /// The request's own tokens; `None` if a [`Request`] holds them.
    pub tokens: Option<Tokens>,
}

/// `[[totalInput, totalCached, totalOutput], time, turn, [input, cacheRead, cacheWrite, output] or null]`
#[derive(Serialize, Deserialize, JsonSchema)]
struct CountRow([u64; 3], Millis, u32, Option<[u64; 4]>);

impl From<CountRow> for Count {
    fn from(CountRow(total, at, turn, tokens): CountRow) -> Self {
        let tokens = tokens.map(|[input, cache_read, cache_write_5m, output]| Tokens {
            input,
            cache_read,
            cache_write_5m,
            output,
            ..Tokens::default()
        });
        Self { total, at, turn, tokens }
    }
}

impl From<&Count> for CountRow {
    fn from(count: &Count) -> Self {
        Self(count.total, count.at, count.turn, count.tokens.map(|it| Buckets::from(it).to_array()))
    }
}

crate::stored_as!(Count, CountRow);

/// A thread that began from another, and may repeat that one's counts.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Fork {
    pub thread: SessionId,
    pub parent: SessionId,
    pub at: Millis,
}

/// The client's own running total for a session, over all models.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClientTotal {
    pub session: SessionId,
    /// When the total began. Forks inherit this with the total.
    pub started: Millis,
    /// The session's last request before the total was written.
    pub at: Millis,
    /// The session's first request of its own.
    pub first_request: Option<Millis>,
    /// The sessions whose requests this one copied.
    pub ancestors: Vec<SessionId>,
    pub project: Option<SaltedId>,
    pub tokens: Buckets,
}
