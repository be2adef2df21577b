//! Identifiers that every part of the product shares.

use std::fmt;
use std::str::FromStr;

use chrono::SecondsFormat;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

/// An instant. Stored in UTC; a time zone applies only when reporting.
pub type Timestamp = chrono::DateTime<chrono::Utc>;

/// The one spelling of a header's time: UTC, milliseconds, `Z`.
pub fn time_text(at: Timestamp) -> String {
    at.to_rfc3339_opts(SecondsFormat::Millis, true)
}

pub(crate) fn serialize_time<S: Serializer>(at: &Timestamp, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_str(&time_text(*at))
}

/// An instant in a bulk record: milliseconds since the epoch, up to the year 9999.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "u64")]
pub struct Millis(u64);

impl Millis {
    pub const DAY: i64 = 86_400_000;
    const LAST: u64 = 253_402_300_799_999;

    pub fn get(self) -> i64 {
        self.0 as i64
    }

    pub fn timestamp(self) -> Timestamp {
        Timestamp::from_timestamp_millis(self.get()).unwrap_or_default()
    }

    /// Its day in UTC.
    pub fn day(self) -> chrono::NaiveDate {
        self.timestamp().date_naive()
    }

    /// Its day in UTC, counted from the epoch.
    pub fn day_number(self) -> u32 {
        (self.get() / Self::DAY) as u32
    }

    /// Reads an RFC 3339 time.
    pub fn parse(text: &str) -> Option<Self> {
        let at = chrono::DateTime::parse_from_rfc3339(text).ok()?;
        u64::try_from(at.timestamp_millis()).ok()?.try_into().ok()
    }
}

impl TryFrom<u64> for Millis {
    type Error = &'static str;

    fn try_from(millis: u64) -> Result<Self, Self::Error> {
        (millis <= Self::LAST).then_some(Self(millis)).ok_or("a time after the year 9999")
    }
}

/// Gives a type the JSON form and schema of its row type.
#[macro_export]
macro_rules! stored_as {
    ($name:ident, $row:ident) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                $row::from(self).serialize(to)
            }
        }

        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                $row::json_schema(generator)
            }
        }
    };
}

/// Declares an id that is text in JSON and its own type in Rust.
#[macro_export]
macro_rules! text_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(transparent)]
        pub struct $name(#[schemars(with = "String")] smol_str::SmolStr);

        impl $name {
            pub fn new(text: impl AsRef<str>) -> Self {
                Self(smol_str::SmolStr::new(text))
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self::new(text)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

text_id! {
    /// A ledger's random id. Each origin has its own chain.
    Origin
}
text_id! {
    /// Stands for a project, branch, file or other name in a shareable event.
    SaltedId
}
text_id! {
    /// An agent's own id for a conversation.
    SessionId
}
text_id! {
    /// A model, as the agent logged it.
    ModelId
}

/// An event's position in its origin's chain, from 1.
pub type Seq = u64;

/// A coding agent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize, JsonSchema, Display, EnumString, IntoStaticStr, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Harness {
    Claude,
    Codex,
}

impl Harness {
    /// The name that people know it by.
    pub fn title(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
        }
    }
}

/// A managed optimizer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize, JsonSchema, Display, EnumString, IntoStaticStr, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Provider {
    Rtk,
    HarnessTrim,
}

impl Provider {
    /// The name that people know it by.
    pub fn title(self) -> &'static str {
        match self {
            Self::Rtk => "RTK",
            Self::HarnessTrim => "HarnessTrim",
        }
    }

    /// Whether it changes a command before it runs, and not its output afterwards.
    pub fn rewrites_commands(self) -> bool {
        self == Self::Rtk
    }
}

/// A BLAKE3 hash, written as 64 hex digits.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Digest(
    #[serde(with = "hex")]
    #[schemars(with = "String", regex(pattern = "^[0-9a-f]{64}$"))]
    pub [u8; 32],
);

impl Digest {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(blake3::hash(bytes.as_ref()).into())
    }

    /// Hashes several values, each after its length, so that no two lists collide.
    pub fn of_parts(parts: &[&[u8]]) -> Self {
        let mut bytes = Vec::with_capacity(parts.iter().map(|part| 8 + part.len()).sum());
        for part in parts {
            bytes.extend((part.len() as u64).to_le_bytes());
            bytes.extend_from_slice(part);
        }
        Self::of(bytes)
    }

    /// The first 12 hex digits.
    pub fn short(&self) -> String {
        hex::encode(&self.0[..6])
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&blake3::Hash::from(self.0).to_hex())
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Digest {
    type Err = blake3::HexError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        blake3::Hash::from_hex(text).map(|hash| Self(hash.into()))
    }
}
