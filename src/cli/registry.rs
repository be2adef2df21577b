//! A [`Command`] as a value, so that parsing, help and schemas come from one table.

use clap::ArgMatches;
use schemars::{Schema, SchemaGenerator};
use serde::Serialize;
use serde_json::value::RawValue;

use super::{Command, Output, Project, Render};
use crate::envelope::Envelope;
use crate::error::{Error, Result};
use crate::host::Host;

/// The headings of `--help`, in order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::VariantArray)]
pub enum Group {
    Everyday,
    #[strum(to_string = "Set up optimizers, and undo that")]
    Setup,
    #[strum(to_string = "Tune an agent")]
    Advice,
    #[strum(to_string = "Test a tool on whole tasks")]
    Compare,
    #[strum(to_string = "Keep an agent's work verifiable")]
    Work,
    #[strum(to_string = "Audit and share")]
    Evidence,
    #[strum(to_string = "For shells and agents")]
    Plumbing,
}

pub struct Entry {
    /// The words that select it, such as `log verify`.
    pub name: &'static str,
    pub group: Group,
    pub example: &'static str,
    pub read_only: bool,
    pub project: Project,
    pub hook: bool,
    pub flags: fn(clap::Command) -> clap::Command,
    pub run: fn(&ArgMatches, &Host, Output) -> Result<Box<dyn Finished>>,
    /// The schema of its `--json` output.
    pub schema: fn(SchemaGenerator) -> Schema,
}

impl Entry {
    pub const fn of<C: Command>(name: &'static str, group: Group) -> Self {
        Self {
            name,
            group,
            example: C::EXAMPLE,
            read_only: C::READ_ONLY,
            project: C::PROJECT,
            hook: C::HOOK,
            flags: C::augment_args,
            run: |matches, host, output| {
                let command = C::from_arg_matches(matches)
                    .map_err(|error| Error::usage("usage", error.to_string()))?;
                Ok(Box::new(command.run(host, output)?))
            },
            schema: SchemaGenerator::into_root_schema_for::<Envelope<C::Report>>,
        }
    }

    /// Whether `name` is this command, or a family that holds it.
    pub fn is_under(&self, name: &str) -> bool {
        self.name.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
    }
}

/// A report of any type.
pub trait Finished: Render {
    fn to_json(&self) -> Box<RawValue>;
}

impl<R: Render + Serialize> Finished for R {
    fn to_json(&self) -> Box<RawValue> {
        serde_json::value::to_raw_value(self).expect("reports have text keys")
    }
}
