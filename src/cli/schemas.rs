//! The JSON Schema of everything that we write, generated from the types. `schemas/` holds a copy.

use projections::catalog::KINDS;
use schemars::generate::SchemaSettings;
use schemars::{Schema, SchemaGenerator};

use super::commands::COMMANDS;
use super::envelope::Envelope;

pub struct Named {
    /// The file is `schemas/<name>.schema.json`.
    pub name: String,
    generate: fn(SchemaGenerator) -> Schema,
}

impl Named {
    pub fn schema(&self) -> Schema {
        (self.generate)(SchemaSettings::draft2020_12().for_serialize().into_generator())
    }
}

pub fn all() -> Vec<Named> {
    let named = |name: &str, generate| Named { name: name.replace(' ', "-"), generate };
    let mut all = vec![named(
        "envelope",
        SchemaGenerator::into_root_schema_for::<Envelope<serde_json::Value>>,
    )];
    all.extend(KINDS.iter().map(|kind| named(&format!("events/{}", kind.name), kind.schema)));
    all.extend(COMMANDS.iter().map(|it| named(&format!("reports/{}", it.name), it.schema)));
    all.sort_by(|a, b| a.name.cmp(&b.name));
    all
}
