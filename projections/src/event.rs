//! What every event is made of: a hashed header and a typed body.

use chrono::NaiveDate;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::ids::{Digest, Origin, Seq, Timestamp};

/// Whether a kind's bodies may leave the machine.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Privacy {
    /// Counts, ids and times. Names appear only as salted ids.
    Shareable,
    /// May hold paths and text. The ledger adds a nonce, so that the hash reveals nothing.
    Private,
}

/// The body of one kind of event: a JSON object without floats, listed in [`crate::catalog`].
pub trait Event: Serialize + DeserializeOwned + JsonSchema {
    const KIND: &'static str;
    const PRIVACY: Privacy;
    const VERSION: u32 = 1;

    /// One line for `log`.
    fn summary(&self) -> String;

    /// What the event can be looked up by. Bundles disclose every header, so this is a harness,
    /// a provider or an opaque id, never a name.
    fn subject(&self) -> Option<String> {
        None
    }

    /// The UTC day of the records in a bulk import.
    fn day(&self) -> Option<NaiveDate> {
        None
    }

    /// The blobs that the body refers to, which `log verify` checks.
    fn blobs(&self) -> Vec<Digest> {
        Vec::new()
    }
}

/// The part of an event that is never withheld.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Header {
    pub origin: Origin,
    pub seq: Seq,
    /// When it was appended, to the millisecond.
    #[serde(serialize_with = "crate::ids::serialize_time")]
    pub at: Timestamp,
    pub kind: String,
    pub version: u32,
    pub subject: Option<String>,
    pub day: Option<NaiveDate>,
    /// The hash of the body's stored bytes.
    pub body_hash: Digest,
    /// The hash of this header and of the chain before it.
    pub hash: Digest,
}

/// An event, in a bundle or a line of `log export`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Entry {
    #[serde(flatten)]
    pub header: Header,
    /// The stored JSON text, as a string so that its bytes survive editors. Null if withheld.
    pub body: Option<String>,
}

/// A decoded event and where it stands in the log.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Recorded<E> {
    pub origin: Origin,
    pub seq: Seq,
    pub at: Timestamp,
    pub body: E,
}
