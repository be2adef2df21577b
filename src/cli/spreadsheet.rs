//! CSV whose text cells stay text in a spreadsheet.

use std::borrow::Cow;

/// Puts an apostrophe before text that a spreadsheet would run as a formula.
pub fn text(cell: &str) -> Cow<'_, str> {
    let is_formula =
        cell.starts_with(['\t', '\r', '\n']) || cell.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula { format!("'{cell}").into() } else { cell.into() }
}

impl From<csv::Error> for crate::error::Error {
    fn from(error: csv::Error) -> Self {
        match error.into_kind() {
            csv::ErrorKind::Io(error) => error.into(),
            other => Self::failed("csv", format!("{other:?}")),
        }
    }
}
