//! The one document that `--json` prints, and that the app's routes answer with.

use std::io::{self, BufWriter, Write};

use schemars::JsonSchema;
use serde::Serialize;

use crate::error::{Diagnostic, Exit, Status};

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Envelope<T> {
    pub schema_version: u32,
    pub command: &'static str,
    pub tool_version: &'static str,
    pub status: Status,
    pub exit_code: u8,
    /// The report; null when the command failed before it had one.
    pub data: Option<T>,
    pub diagnostics: Vec<Diagnostic>,
}

impl<T: Serialize> Envelope<T> {
    pub fn new(
        command: &'static str,
        exit: Exit,
        data: Option<T>,
        diagnostics: Vec<Diagnostic>,
    ) -> Self {
        Self {
            schema_version: 1,
            command,
            tool_version: env!("CARGO_PKG_VERSION"),
            status: exit.status(),
            exit_code: exit.code(),
            data,
            diagnostics,
        }
    }

    pub fn print(&self) -> io::Result<()> {
        let mut stdout = BufWriter::new(io::stdout().lock());
        serde_json::to_writer(&mut stdout, self)?;
        writeln!(stdout)?;
        stdout.flush()
    }
}
