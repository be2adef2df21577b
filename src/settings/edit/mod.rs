//! Reading and changing one [`Place`] in a file's text, leaving every other byte as it is.
//!
//! Values are text in the file's own syntax. No error quotes the file, which may hold secrets.

use std::path::Path;

use projections::setup::{ItemState, Place};

use crate::error::{Error, Exit, Result};

mod block;
mod json;
mod toml;

const BOM: &str = "\u{feff}";

/// Why a text cannot be edited, worded to follow "The file".
#[derive(Debug)]
pub(crate) struct Unfit(pub String);

type Edited<T> = std::result::Result<T, Unfit>;

impl Unfit {
    pub(crate) fn at(self, path: &Path) -> Error {
        let name = path.file_name().unwrap_or_default().display();
        Error::new(Exit::Conflict, "unparsable-file", format!("{name} {}.", self.0))
            .path(path)
            .hint("Correct the file, then run this again. It was left untouched.")
    }
}

/// A file's text, or its absence.
pub(crate) struct Document<'a> {
    bom: &'static str,
    text: Option<&'a str>,
}

impl<'a> Document<'a> {
    pub fn new(bytes: Option<&'a [u8]>) -> Edited<Self> {
        let text = bytes.map(str::from_utf8).transpose();
        let text = text.map_err(|_| Unfit("is not UTF-8 text".to_owned()))?;
        Ok(match text.and_then(|text| text.strip_prefix(BOM)) {
            Some(rest) => Self { bom: BOM, text: Some(rest) },
            None => Self { bom: "", text },
        })
    }

    /// The value at a place.
    pub fn get(&self, place: &Place) -> Edited<Option<String>> {
        let Some(text) = self.text else { return Ok(None) };
        match place {
            Place::File => Ok(Some(text.to_owned())),
            Place::JsonEntry { .. } | Place::JsonElement { .. } => json::get(text, place),
            Place::TomlKey { at } => toml::get(text, at),
            Place::Block { begin, end } => block::get(text, begin, end),
        }
    }

    pub fn state(&self, place: &Place, written: &str) -> ItemState {
        match self.get(place) {
            Ok(None) => ItemState::Missing,
            Ok(Some(value)) if same(place, &value, written) => ItemState::OwnedUnchanged,
            _ => ItemState::OwnedModified,
        }
    }

    /// How many of a place's containers exist; `None` if the file does not.
    pub fn containers(&self, place: &Place) -> Edited<Option<usize>> {
        let count = |text| match place {
            Place::File | Place::Block { .. } => Ok(0),
            Place::TomlKey { .. } => toml::depth(text, place.containers()),
            _ => json::depth(text, place.containers()),
        };
        self.text.map(count).transpose()
    }

    pub fn set(&self, place: &Place, value: &str) -> Edited<Vec<u8>> {
        let text = self.text.unwrap_or_default();
        let edited = match place {
            Place::File => value.to_owned(),
            Place::JsonEntry { .. } | Place::JsonElement { .. } => {
                json::set(self.text.unwrap_or("{}\n"), place, value)?
            }
            Place::TomlKey { at } => toml::set(text, at, value)?,
            Place::Block { begin, end } => block::set(text, begin, end, value)?,
        };
        Ok(format!("{}{edited}", self.bom).into_bytes())
    }

    /// Like [`Self::set`], for a value that came from this file and keeps its own layout.
    pub fn put_back(&self, place: &Place, value: &str) -> Edited<Vec<u8>> {
        match (place, self.text) {
            (Place::JsonEntry { .. } | Place::JsonElement { .. }, Some(text)) => {
                Ok(format!("{}{}", self.bom, json::put_back(text, place, value)?).into_bytes())
            }
            _ => self.set(place, value),
        }
    }

    /// Removes a place, and those containers beyond the first `kept` that it leaves empty. With
    /// `kept` as `None` an emptied file goes too.
    pub fn remove(&self, place: &Place, kept: Option<usize>) -> Edited<Option<Vec<u8>>> {
        let Some(text) = self.text else { return Ok(None) };
        let edited = match place {
            Place::File => return Ok(None),
            Place::JsonEntry { .. } | Place::JsonElement { .. } => {
                json::remove(text, place, kept.unwrap_or(0))?
            }
            Place::TomlKey { at } => toml::remove(text, at, kept.unwrap_or(0))?,
            Place::Block { begin, end } => block::remove(text, begin, end)?,
        };
        let gone = kept.is_none() && matches!(edited.trim(), "" | "{}");
        Ok((!gone).then(|| format!("{}{edited}", self.bom).into_bytes()))
    }
}

/// Whether two values mean the same. Agents reformat their own settings, which edits nothing.
pub(crate) fn same(place: &Place, one: &str, other: &str) -> bool {
    match place {
        Place::File | Place::Block { .. } => one.lines().eq(other.lines()),
        Place::TomlKey { .. } => toml::same(one, other),
        _ => json::same(one, other),
    }
}

fn newline(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

fn splice(text: &str, range: std::ops::Range<usize>, replacement: &str) -> String {
    [&text[..range.start], replacement, &text[range.end..]].concat()
}

/// A JSON settings file as the agents read it: strictly, but with or without a byte-order mark.
/// `None` if it does not exist.
pub fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let text = crate::sys::files::read_text(path)?;
    text.map(|text| json::parse(&text).map_err(|unfit| unfit.at(path))).transpose()
}

/// Like [`read_json`], for TOML.
pub fn read_toml<T: serde::de::DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let text = crate::sys::files::read_text(path)?;
    let parse = |text: String| {
        ::toml::from_str(&text).map_err(|error| toml::invalid(&text, error.span()).at(path))
    };
    text.map(parse).transpose()
}
