//! Reading and changing one [`Place`] in a file's text, leaving every other byte as it is.
//!
//! Values are text in the file's own syntax. No error quotes the file, which may hold secrets.

use std::path::Path;

use projections::setup::Place;

use crate::error::{Error, Exit};

mod block;
pub(super) mod json;
pub(super) mod toml;

const BOM: &str = "\u{feff}";

/// Why a text cannot be edited, worded to follow "The file".
#[derive(Debug)]
pub(crate) struct Unfit(pub String);

type Edited<T> = Result<T, Unfit>;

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

    /// The text as JSON. The agents take a blank file for one without settings.
    fn json(&self) -> &str {
        self.text.filter(|text| !text.trim().is_empty()).unwrap_or("{}\n")
    }

    /// The value at a place.
    pub fn get(&self, place: &Place) -> Edited<Option<String>> {
        Ok(self.get_all(&[place])?.pop().flatten())
    }

    /// The value at each place. Neighbours in an array cost one reading together.
    pub fn get_all(&self, places: &[&Place]) -> Edited<Vec<Option<String>>> {
        let Some(text) = self.text else { return Ok(vec![None; places.len()]) };
        let mut values = Vec::new();
        for group in places.chunk_by(|one, other| one.is_beside(other)) {
            match group[0] {
                Place::File => values.push(Some(text.to_owned())),
                Place::TomlKey { at } => values.push(toml::get(text, at)?),
                Place::Block { begin, end } => values.push(block::get(text, begin, end)?),
                _ => values.extend(json::get(self.json(), group)?),
            }
        }
        Ok(values)
    }

    /// How many of a place's containers exist; `None` if the file does not.
    pub fn containers(&self, place: &Place) -> Edited<Option<usize>> {
        let count = |text| match place {
            Place::File | Place::Block { .. } => Ok(0),
            Place::TomlKey { .. } => toml::depth(text, place.containers()),
            _ => json::depth(self.json(), place.containers()),
        };
        self.text.map(count).transpose()
    }

    pub fn set(&self, place: &Place, value: &str) -> Edited<Vec<u8>> {
        let text = self.text.unwrap_or_default();
        let edited = match place {
            Place::File => value.to_owned(),
            Place::JsonEntry { .. } | Place::JsonElement { .. } => {
                json::set(self.json(), place, value)?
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

    /// Removes a place, or neighbours in an array, and those containers beyond the first `kept`
    /// that are left empty. With `kept` as `None` an emptied file goes too.
    pub fn remove(&self, places: &[&Place], kept: Option<usize>) -> Edited<Option<Vec<u8>>> {
        let Some(text) = self.text else { return Ok(None) };
        let edited = match places[0] {
            Place::File => return Ok(None),
            Place::JsonEntry { .. } | Place::JsonElement { .. } => {
                json::remove(self.json(), places, kept.unwrap_or(0))?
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
