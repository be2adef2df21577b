//! What Claude Code gives its status line.

use std::path::PathBuf;

use chrono::DateTime;
use projections::allowance::{AllowanceObserved, FIVE_HOURS, Gauge, Source, WEEK};
use projections::ids::{Digest, Harness, Timestamp};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::sys::tail;

/// How far back in a transcript the last response is looked for.
const LOOK_BACK: u64 = 32 << 20;

/// A part in an unknown form is left out, and the others still show.
fn or_none<'de, D: Deserializer<'de>, T: DeserializeOwned>(part: D) -> Result<Option<T>, D::Error> {
    Ok(serde_json::from_str(<&RawValue>::deserialize(part)?.get()).ok())
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct StatusInput {
    #[serde(deserialize_with = "or_none")]
    session_id: Option<String>,
    #[serde(deserialize_with = "or_none")]
    pub transcript_path: Option<PathBuf>,
    #[serde(deserialize_with = "or_none")]
    model: Option<Model>,
    #[serde(deserialize_with = "or_none")]
    effort: Option<Effort>,
    #[serde(deserialize_with = "or_none")]
    context_window: Option<ContextWindow>,
    #[serde(deserialize_with = "or_none")]
    cost: Option<Cost>,
    #[serde(deserialize_with = "or_none")]
    rate_limits: Option<RateLimits>,
}

#[derive(Deserialize)]
struct Model {
    id: Option<String>,
    display_name: Option<String>,
}

#[derive(Deserialize)]
struct Effort {
    level: String,
}

#[derive(Deserialize)]
struct ContextWindow {
    used_percentage: f64,
}

#[derive(Deserialize)]
struct Cost {
    /// It grows with each response, and only then.
    total_api_duration_ms: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RateLimits {
    #[serde(deserialize_with = "or_none")]
    five_hour: Option<RateLimit>,
    #[serde(deserialize_with = "or_none")]
    seven_day: Option<RateLimit>,
}

#[derive(Deserialize)]
struct RateLimit {
    used_percentage: f64,
    resets_at: Option<f64>,
}

#[derive(Deserialize)]
struct Row {
    r#type: String,
    timestamp: Timestamp,
    message: Message,
    /// Set on the client's note of a refusal, whose headers it reads like a response's.
    error: Option<String>,
}

#[derive(Deserialize)]
struct Message {
    model: Option<String>,
}

impl Row {
    fn is_response(&self) -> bool {
        let made_up = self.message.model.as_deref() == Some("<synthetic>");
        self.r#type == "assistant" && (!made_up || self.error.as_deref() == Some("rate_limit"))
    }
}

impl StatusInput {
    /// Whatever is not understood is absent.
    pub fn read(text: &str) -> Self {
        serde_json::from_str(text).unwrap_or_default()
    }

    pub fn model(&self) -> Option<&str> {
        let model = self.model.as_ref()?;
        model.display_name.as_deref().or(model.id.as_deref())
    }

    pub fn effort(&self) -> Option<&str> {
        self.effort.as_ref().map(|effort| effort.level.as_str())
    }

    pub fn context_percent(&self) -> Option<f64> {
        self.context_window.as_ref().map(|window| window.used_percentage)
    }

    /// The figures mirror the session's last response, so that dates them. Where no transcript
    /// shows it, they are as old as our first sight of that response.
    pub fn allowance(&self, now: Timestamp) -> Option<AllowanceObserved> {
        let RateLimits { five_hour, seven_day } = self.rate_limits.as_ref()?;
        let gauges = [(FIVE_HOURS, five_hour), (WEEK, seven_day)].map(|(minutes, limit)| {
            let limit = limit.as_ref()?;
            let reset = limit.resets_at.and_then(|at| DateTime::from_timestamp(at as i64, 0));
            Gauge::main(Some(minutes), limit.used_percentage, reset)
        });
        let logged = self.last_response();
        Some(AllowanceObserved {
            harness: Harness::Claude,
            source: Source::StatusLine,
            observed_at: logged.unwrap_or(now),
            gauges: gauges.into_iter().flatten().collect(),
            response: logged.is_none().then(|| self.response_mark()),
        })
    }

    fn last_response(&self) -> Option<Timestamp> {
        tail::search(self.transcript_path.as_deref()?, LOOK_BACK, |bytes| {
            let lines = tail::lines_with(bytes, &["\"assistant\""]).rev();
            let mut rows = lines.filter_map(|line| serde_json::from_slice::<Row>(line).ok());
            rows.find(Row::is_response).map(|row| row.timestamp)
        })
    }

    fn response_mark(&self) -> String {
        let session = self.session_id.as_deref().unwrap_or_default();
        let waited = self.cost.as_ref().map_or(0, |cost| cost.total_api_duration_ms);
        Digest::of_parts(&[session.as_bytes(), &waited.to_le_bytes()]).short()
    }
}
