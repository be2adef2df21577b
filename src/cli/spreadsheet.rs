//! CSV whose text cells stay text in a spreadsheet.

use std::borrow::Cow;
use std::io::Write;

use serde::Serialize;

use crate::error::{Error, Result};

/// A sample's rows end with a column that says so, since a file outlives the command that made it.
pub struct Sheet<W: Write> {
    writer: csv::Writer<W>,
    is_sample: bool,
}

impl<W: Write> Sheet<W> {
    pub fn new(to: W, columns: &[&str], is_sample: bool) -> Result<Self> {
        let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(to);
        writer.write_record(columns.iter().chain(is_sample.then_some(&"sample")))?;
        Ok(Self { writer, is_sample })
    }

    pub fn row(&mut self, row: impl Serialize) -> Result<()> {
        Ok(if self.is_sample {
            self.writer.serialize((row, true))
        } else {
            self.writer.serialize(row)
        }?)
    }

    pub fn finish(mut self) -> Result<()> {
        Ok(self.writer.flush()?)
    }
}

/// Puts an apostrophe before text that a spreadsheet would run as a formula.
pub fn text(cell: &str) -> Cow<'_, str> {
    let is_formula =
        cell.starts_with(['\t', '\r', '\n']) || cell.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula { format!("'{cell}").into() } else { cell.into() }
}

impl From<csv::Error> for Error {
    fn from(error: csv::Error) -> Self {
        match error.into_kind() {
            csv::ErrorKind::Io(error) => error.into(),
            other => Self::failed("csv", format!("{other:?}")),
        }
    }
}
