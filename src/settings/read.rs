//! Settings files as their programs read them. Each function gives `None` for a missing file.

use std::path::Path;

use serde::de::DeserializeOwned;

use super::edit::{self, Unfit};
use crate::error::Result;
use crate::sys::files;

/// A repository can hold a link to a pipe or a device, which would never end.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    if files::is_masked(path) {
        return Ok(None);
    }
    if path.metadata().is_ok_and(|file| !file.is_file()) {
        return Err(Unfit("is not an ordinary file".to_owned()).at(path));
    }
    Ok(files::read_text(path)?)
}

/// Strict JSON, with or without a byte-order mark. A blank file counts as missing.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let text = read_text(path)?.filter(|text| !text.trim().is_empty());
    text.map(|text| edit::json::parse(&text).map_err(|unfit| unfit.at(path))).transpose()
}

pub fn read_toml<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let parse = |text: String| {
        toml::from_str(&text).map_err(|error| edit::toml::invalid(&text, error.span()).at(path))
    };
    read_text(path)?.map(parse).transpose()
}
