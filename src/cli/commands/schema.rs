//! `schema list` and `schema show`.

use schemars::{JsonSchema, Schema};
use serde::Serialize;

use crate::cli::screen::Screen;
use crate::cli::{Command, Output, Project, Render, schemas};
use crate::error::{Error, Result};
use crate::host::Host;

/// List the schemas
#[derive(clap::Args)]
pub struct List {}

#[derive(Serialize, JsonSchema)]
pub struct SchemaList {
    schemas: Vec<String>,
}

impl Command for List {
    type Report = SchemaList;
    const EXAMPLE: &'static str = "schema list";
    const PROJECT: Project = Project::Refused;

    fn run(self, _: &Host, _: Output) -> Result<SchemaList> {
        Ok(SchemaList { schemas: schemas::all().into_iter().map(|schema| schema.name).collect() })
    }
}

impl Render for SchemaList {
    fn render(&self, screen: &mut Screen) {
        screen.raw(self.schemas.join("\n") + "\n");
    }
}

/// Print one schema
#[derive(clap::Args)]
pub struct Show {
    /// A name from `schema list`; its folder may be left out
    name: String,
}

#[derive(Serialize, JsonSchema)]
pub struct SchemaShown {
    name: String,
    schema: Schema,
}

impl Command for Show {
    type Report = SchemaShown;
    const EXAMPLE: &'static str = "schema show reports/history";
    const PROJECT: Project = Project::Refused;

    fn run(self, _: &Host, _: Output) -> Result<SchemaShown> {
        let wanted = self.name.trim_end_matches(".schema.json");
        let is_wanted = |name: &str| name == wanted || name.rsplit('/').next() == Some(wanted);
        let found = schemas::all().into_iter().find(|schema| is_wanted(&schema.name));
        let found = found.ok_or_else(|| {
            Error::usage("unknown-schema", format!("No schema is named `{}`.", self.name))
                .hint("Run `token-harness schema list`.")
        })?;
        Ok(SchemaShown { schema: found.schema(), name: found.name })
    }
}

impl Render for SchemaShown {
    fn render(&self, screen: &mut Screen) {
        screen.raw(format!("{:#}\n", self.schema.as_value()));
    }
}
