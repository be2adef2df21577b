//! Signed evidence: reports with the events that they follow from. `docs/bundles.md` has the format.

use projections::event::{Entry, Header};
use projections::evidence::{Inputs, Reports};
use projections::ids::{Digest, Origin, Seq};
use projections::log::{Fault, Log, Visit};
use projections::machines::PublicKey;
use projections::store::{Memory, Pages, Projection, Source};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde::{Deserialize, Serialize};

pub mod export;
pub mod import;
pub mod page;
mod read;
mod schema;
pub mod verify;

/// The value of `format`, and what a bundle's signature is a signature of.
const FORMAT: &str = "token-harness/bundle/1";

#[derive(Debug, Serialize, JsonSchema)]
pub struct Bundle {
    #[serde(flatten)]
    pub statement: Statement,
    /// Ed25519, over the format's name and all fields but this one and `events`.
    #[schemars(regex(pattern = "^[0-9a-f]{128}$"))]
    pub signature: String,
    /// The whole chain, from its first event.
    pub events: Events,
}

/// What the signer says. `head` binds the events to it.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Statement {
    #[schemars(extend("const" = FORMAT))]
    pub format: String,
    pub rule_version: u32,
    pub tool_version: String,
    /// Whether it is of the made-up sample of `--demo`.
    pub sample: bool,
    #[schemars(regex(pattern = "^[0-9a-f]{16}$"))]
    pub origin: Origin,
    #[schemars(regex(pattern = "^[0-9a-f]{64}$"))]
    pub key: PublicKey,
    pub head_seq: Seq,
    pub head: Digest,
    /// How many events have their body.
    pub bodies: u64,
    pub inputs: Inputs,
    pub reports: Reports,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
#[serde(transparent)]
pub struct Events(pub Vec<Entry>);

impl Events {
    fn bodies(&self) -> u64 {
        self.0.iter().filter(|entry| entry.body.is_some()).count() as u64
    }
}

impl Log for Events {
    fn scan(&self, kind: &str, subject: Option<&str>, visit: Visit<'_>) -> Result<(), Fault> {
        let is_about = |header: &Header| subject.is_none() || header.subject.as_deref() == subject;
        let selected =
            self.0.iter().filter(|entry| entry.header.kind == kind && is_about(&entry.header));
        selected
            .filter_map(|entry| Some((&entry.header, entry.body.as_deref()?)))
            .try_for_each(|(header, body)| visit(header, body))
    }
}

impl Source for Events {
    fn folded(&self, projection: &dyn Projection) -> Result<Box<dyn Pages + '_>, Fault> {
        Ok(Box::new(Memory::folded(self, projection)?))
    }
}

/// The settings of every schema that we publish or validate with.
pub fn schema_generator() -> SchemaGenerator {
    SchemaSettings::draft2020_12().for_serialize().into_generator()
}
