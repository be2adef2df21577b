//! Checking a bundle against `schemas/bundle.schema.json`, one event at a time.

use std::sync::LazyLock;

use jsonschema::Validator;
use schemars::JsonSchema;
use serde_json::Value;

use super::verify::Flaw;
use super::{Bundle, Entry, schema_generator};

static BUNDLE: LazyLock<Validator> = LazyLock::new(validator::<Bundle>);
static ENTRY: LazyLock<Validator> = LazyLock::new(validator::<Entry>);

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

/// `document` is the bundle with an empty list of events.
pub(super) fn check_frame(document: &Value) -> Result<(), Flaw> {
    check(&BUNDLE, "", document)
}

pub(super) fn check_entry(index: usize, entry: &Value) -> Result<(), Flaw> {
    check(&ENTRY, &format!("/events/{index}"), entry)
}
