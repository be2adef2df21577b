//! Our own JSON documents, and logs of JSON lines.

use std::io::{self, Write};
use std::path::Path;

use bstr::ByteSlice;
use projections::ids::Digest;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::files;
use crate::error::Result;

/// Writes a document, and gives the hash of its bytes.
pub fn write_json(path: &Path, value: &impl Serialize) -> Result<Digest> {
    let text = serde_json::to_string_pretty(value)? + "\n";
    files::write_atomic(path, text.as_bytes())?;
    Ok(Digest::of(text))
}

/// The lines of a log that are a `T`. A missing log is empty.
pub fn read_lines<T: DeserializeOwned>(path: &Path) -> io::Result<Vec<T>> {
    let bytes = files::read_optional(path)?.unwrap_or_default();
    Ok(bytes.lines().filter_map(|line| serde_json::from_slice(line).ok()).collect())
}

/// Adds a line in one write, so that several processes can share the log.
pub fn append_line(path: &Path, value: &impl Serialize) -> io::Result<()> {
    let line = serde_json::to_string(value)? + "\n";
    fs_err::File::options().create(true).append(true).open(path)?.write_all(line.as_bytes())
}
