//! Checking a bundle against `schemas/bundle.schema.json`, one event at a time.

use jsonschema::Validator;
use schemars::JsonSchema;
use serde_json::Value;

use super::verify::Flaw;
use super::{Bundle, Entry, schema_generator};

pub(super) struct Schemas {
    bundle: Validator,
    entry: Validator,
}

fn validator<T: JsonSchema>() -> Validator {
    let schema = schema_generator().into_root_schema_for::<T>();
    jsonschema::validator_for(schema.as_value()).expect("a generated schema is valid")
}

fn check(validator: &Validator, place: &str, value: &Value) -> Result<(), Flaw> {
    validator.validate(value).map_err(|error| {
        Flaw::new(
            format!("{place}{}", error.instance_path()),
            format!("does not fit the schema: {}", error.masked()),
        )
    })
}

impl Schemas {
    pub fn new() -> Self {
        Self { bundle: validator::<Bundle>(), entry: validator::<Entry>() }
    }

    /// `document` is the bundle with an empty list of events.
    pub fn check_frame(&self, document: &Value) -> Result<(), Flaw> {
        check(&self.bundle, "", document)
    }

    pub fn check_entry(&self, index: usize, entry: &Value) -> Result<(), Flaw> {
        check(&self.entry, &format!("/events/{index}"), entry)
    }
}
