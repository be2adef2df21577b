//! What the scripted model says, in terms that fit either API.

use std::iter::Sum;

use projections::ids::Timestamp;
use serde_json::Value;

use super::Request;

/// One piece of a reply.
#[derive(Debug, Clone, PartialEq)]
pub enum Part {
    Text(String),
    /// A command, for whichever shell tool the client offers.
    Shell(String),
    /// Any other tool, by the client's name for it. For Codex, a JSON string is the input of a
    /// freeform tool such as `exec` or `apply_patch`.
    Call {
        tool: String,
        input: Value,
    },
}

/// Tokens in four separate classes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage {
    /// Input that the cache had no part in.
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub output: u64,
}

pub(super) fn tokens_in(bytes: usize) -> u64 {
    bytes.div_ceil(4) as u64
}

impl Usage {
    /// One token for four bytes, with nothing cached.
    pub fn by_size(request: &Request, parts: &[Part]) -> Self {
        let said = parts.iter().map(|part| match part {
            Part::Text(text) | Part::Shell(text) => text.len(),
            Part::Call { tool, input } => tool.len() + input.to_string().len(),
        });
        Self { input: tokens_in(request.bytes), output: tokens_in(said.sum()), ..Self::default() }
    }
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(usages: I) -> Self {
        usages.fold(Self::default(), |total, one| Self {
            input: total.input + one.input,
            cache_read: total.cache_read + one.cache_read,
            cache_write: total.cache_write + one.cache_write,
            output: total.output + one.output,
        })
    }
}

/// A subscription's two windows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Allowance {
    pub five_hour: Window,
    pub weekly: Window,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Window {
    pub used_percent: f64,
    pub resets_at: Timestamp,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reply {
    pub(super) parts: Vec<Part>,
    pub(super) usage: Option<Usage>,
    pub(super) allowance: Option<Allowance>,
    pub(super) headers: Vec<(String, String)>,
    pub(super) failure: Option<(u16, String)>,
}

impl Reply {
    /// An answer that ends the turn.
    pub fn text(text: impl Into<String>) -> Self {
        Self::default().and(Part::Text(text.into()))
    }

    pub fn shell(command: impl Into<String>) -> Self {
        Self::default().and(Part::Shell(command.into()))
    }

    pub fn call(tool: impl Into<String>, input: Value) -> Self {
        Self::default().and(Part::Call { tool: tool.into(), input })
    }

    /// An HTTP error. Status 429 is an exhausted allowance.
    pub fn error(status: u16, message: impl Into<String>) -> Self {
        Self { failure: Some((status, message.into())), ..Self::default() }
    }

    pub fn and(mut self, part: Part) -> Self {
        self.parts.push(part);
        self
    }

    /// Reports this usage instead of [`Usage::by_size`].
    pub fn usage(self, usage: Usage) -> Self {
        Self { usage: Some(usage), ..self }
    }

    /// Sends the rate-limit headers for this allowance.
    pub fn allowance(self, allowance: Allowance) -> Self {
        Self { allowance: Some(allowance), ..self }
    }

    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.push((name.to_owned(), value.to_string()));
        self
    }
}
