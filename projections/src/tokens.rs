//! Counts of tokens, in the classes that are priced and in those that are shown.

use std::ops::{AddAssign, SubAssign};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The speed that a request was priced at.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    #[default]
    Standard,
    /// Claude's fast mode, and Codex's priority tier.
    Fast,
    Flex,
}

/// Tokens by price class. No class includes another.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Tokens {
    pub input: u64,
    pub cache_read: u64,
    /// Written to a cache of the default lifetime.
    pub cache_write_5m: u64,
    pub cache_write_1h: u64,
    pub output: u64,
    pub web_searches: u64,
}

impl Tokens {
    pub fn cache_write(&self) -> u64 {
        self.cache_write_5m.saturating_add(self.cache_write_1h)
    }

    /// Input that the model had not seen before.
    pub fn new_input(&self) -> u64 {
        self.input.saturating_add(self.cache_write())
    }

    /// The whole prompt, cached or not.
    pub fn prompt(&self) -> u64 {
        self.new_input().saturating_add(self.cache_read)
    }

    pub fn total(&self) -> u64 {
        self.prompt().saturating_add(self.output)
    }

    /// Combines the two, class by class.
    pub fn zip(self, other: Self, combine: fn(u64, u64) -> u64) -> Self {
        Self {
            input: combine(self.input, other.input),
            cache_read: combine(self.cache_read, other.cache_read),
            cache_write_5m: combine(self.cache_write_5m, other.cache_write_5m),
            cache_write_1h: combine(self.cache_write_1h, other.cache_write_1h),
            output: combine(self.output, other.output),
            web_searches: combine(self.web_searches, other.web_searches),
        }
    }
}

// Sums wrap, so that taking a record out always undoes putting it in.
impl AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        *self = self.zip(other, u64::wrapping_add);
    }
}

impl SubAssign for Tokens {
    fn sub_assign(&mut self, other: Self) {
        *self = self.zip(other, u64::wrapping_sub);
    }
}

/// Some requests, summed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub requests: u64,
    pub tokens: Tokens,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.requests += other.requests;
        self.tokens += other.tokens;
    }
}

impl SubAssign for Tally {
    fn sub_assign(&mut self, other: Self) {
        self.requests -= other.requests;
        self.tokens -= other.tokens;
    }
}

/// The four token counts that reports show.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Buckets {
    /// Input that was neither read from a cache nor written to one.
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub output: u64,
}

impl Buckets {
    pub fn to_array(self) -> [u64; 4] {
        [self.input, self.cache_read, self.cache_write, self.output]
    }

    pub fn total(self) -> u64 {
        self.to_array().into_iter().fold(0, u64::saturating_add)
    }

    /// Combines the two, count by count.
    pub fn zip(self, other: Self, combine: fn(u64, u64) -> u64) -> Self {
        Self {
            input: combine(self.input, other.input),
            cache_read: combine(self.cache_read, other.cache_read),
            cache_write: combine(self.cache_write, other.cache_write),
            output: combine(self.output, other.output),
        }
    }
}

impl AddAssign for Buckets {
    fn add_assign(&mut self, other: Self) {
        *self = self.zip(other, u64::saturating_add);
    }
}

impl From<Tokens> for Buckets {
    fn from(tokens: Tokens) -> Self {
        let Tokens { input, cache_read, output, .. } = tokens;
        Self { input, cache_read, cache_write: tokens.cache_write(), output }
    }
}
