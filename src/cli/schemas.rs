//! The JSON Schema of everything that we write, generated from the types. `schemas/` holds a copy.

use projections::catalog::KINDS;
use schemars::{Schema, SchemaGenerator};

use super::commands::COMMANDS;
use crate::envelope::Envelope;

pub struct Named {
    /// The file is `schemas/<name>.schema.json`.
    pub name: String,
    generate: fn(SchemaGenerator) -> Schema,
}

impl Named {
    pub fn schema(&self) -> Schema {
        (self.generate)(crate::bundle::schema_generator())
    }
}

pub fn all() -> Vec<Named> {
    let named = |name: &str, generate| Named { name: name.replace(' ', "-"), generate };
    let mut all = vec![named(
        "envelope",
        SchemaGenerator::into_root_schema_for::<Envelope<serde_json::Value>>,
    )];
    all.push(named("app", SchemaGenerator::into_root_schema_for::<crate::web::Api>));
    all.push(named("bundle", SchemaGenerator::into_root_schema_for::<crate::bundle::Bundle>));
    all.push(named("event", SchemaGenerator::into_root_schema_for::<projections::event::Entry>));
    all.extend(KINDS.iter().map(|kind| named(&format!("events/{}", kind.name), kind.schema)));
    all.extend(COMMANDS.iter().map(|it| named(&format!("reports/{}", it.name), it.schema)));
    all.sort_by(|a, b| a.name.cmp(&b.name));
    all
}
