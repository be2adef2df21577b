//! Markdown files with TOML front matter. An edit changes only the keys whose values changed, so
//! comments, unknown keys and prose survive it.

use std::path::Path;

use heck::ToSnakeCase;
use serde::Serialize;
use serde::de::DeserializeOwned;
use toml::de::{DeTable, DeValue, Deserializer};
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, TableLike};

use super::text::{refuse, t};
use super::words::unix_lines;
use crate::config::line_at;
use crate::error::Error;

const FENCE: &str = "+++";

/// Why a file cannot be read.
#[derive(Debug)]
pub struct Flaw {
    pub line: usize,
    pub cause: String,
}

impl Flaw {
    pub fn in_file(self, path: &Path) -> Error {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        refuse!(Problems, "file-damaged", name = name, line = self.line, cause = self.cause,)
            .path(path)
    }
}

fn refuse_conflicts(text: &str, first_line: usize) -> Result<(), Flaw> {
    match text.lines().position(|line| line.starts_with("<<<<<<<") || line.starts_with(">>>>>>>")) {
        Some(index) => Err(Flaw { line: first_line + index, cause: t!("flaw-conflict") }),
        None => Ok(()),
    }
}

/// A key as we spell it. People also write `Done-When` or `doneWhen`.
pub fn spelled(key: &str) -> String {
    let is_ours = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_';
    if key.is_ascii() && !key.bytes().all(is_ours) { key.to_snake_case() } else { key.to_owned() }
}

/// How a table spells one of our keys, or would.
pub fn key_in(table: &dyn TableLike, key: &str) -> String {
    let means = |theirs: &str| spelled(theirs) == key || (key, theirs) == ("run", "command");
    table.iter().map(|(theirs, _)| theirs).find(|it| means(it)).unwrap_or(key).to_owned()
}

/// Spells every key our way. The error is a key that then occurs twice, and where.
fn respell(table: &mut DeTable<'_>) -> Result<(), (String, usize)> {
    for (mut key, mut value) in std::mem::take(table) {
        *key.get_mut() = spelled(key.get_ref()).into();
        // The keys of a note's `paths` are the names of files.
        if key.get_ref() != "paths" {
            respell_within(value.get_mut())?;
        }
        if table.insert(key.clone(), value).is_some() {
            return Err((key.get_ref().to_string(), key.span().start));
        }
    }
    Ok(())
}

fn respell_within(value: &mut DeValue<'_>) -> Result<(), (String, usize)> {
    match value {
        DeValue::Table(table) => respell(table),
        DeValue::Array(items) => items.iter_mut().try_for_each(|it| respell_within(it.get_mut())),
        _ => Ok(()),
    }
}

/// Parses TOML that begins on line `first_line` of its file.
pub fn parse_toml<T: DeserializeOwned>(text: &str, first_line: usize) -> Result<T, Flaw> {
    refuse_conflicts(text, first_line)?;
    let flaw = |at: usize, cause: String| Flaw {
        line: first_line + text.get(..at).unwrap_or_default().matches('\n').count(),
        cause,
    };
    let of_toml = |error: toml::de::Error| {
        flaw(error.span().map_or(0, |span| span.start), error.message().to_owned())
    };
    let mut table = DeTable::parse(text).map_err(of_toml)?;
    respell(table.get_mut()).map_err(|(key, at)| flaw(at, t!("flaw-key", key = key)))?;
    T::deserialize(Deserializer::from(table)).map_err(of_toml)
}

#[derive(Debug, Clone, Default)]
pub struct Document {
    front: DocumentMut,
    pub body: String,
    crlf: bool,
}

impl Document {
    pub fn parse<T: DeserializeOwned>(text: &str) -> Result<(Self, T), Flaw> {
        let (crlf, text) = (text.contains("\r\n"), &unix_lines(text));
        refuse_conflicts(text, 1)?;
        let mut lines = text.lines().enumerate().skip_while(|(_, line)| line.trim().is_empty());
        let unfenced = |line| Flaw { line, cause: t!("flaw-fence") };
        let (start, _) =
            lines.next().filter(|(_, it)| it.trim() == FENCE).ok_or_else(|| unfenced(1))?;
        let lines: Vec<_> = lines.map(|(_, line)| line).collect();
        let end =
            lines.iter().position(|it| it.trim() == FENCE).ok_or_else(|| unfenced(start + 1))?;
        let joined =
            |lines: &[&str]| lines.iter().flat_map(|line| [line, "\n"]).collect::<String>();
        let (front, body) = (joined(&lines[..end]), joined(&lines[end + 1..]));
        let value = parse_toml(&front, start + 2)?;
        // Only this parser looks at the values of unknown keys.
        let front = front.parse().map_err(|error: toml_edit::TomlError| Flaw {
            line: start + 1 + line_at(&front, error.span()),
            cause: error.message().to_owned(),
        })?;
        Ok((Self { front, body, crlf }, value))
    }

    /// Changes the front matter from one value to another. `old` is `None` for a new file.
    pub fn update<T: Serialize>(&mut self, old: Option<&T>, new: &T) {
        let table = |value: &T| -> DocumentMut {
            let text = toml::to_string(value).expect("front matter is a table");
            text.parse().expect("toml writes valid TOML")
        };
        merge(&mut self.front, &old.map(table).unwrap_or_default(), &table(new));
    }

    pub fn text(&self) -> String {
        let (front, body) = (self.front.to_string(), self.body.trim_matches('\n'));
        let gap = if body.is_empty() { "" } else { "\n\n" };
        let text = format!("{FENCE}\n{}\n{FENCE}{gap}{body}\n", front.trim());
        if self.crlf { text.replace('\n', "\r\n") } else { text }
    }
}

fn merge(file: &mut Table, old: &Table, new: &Table) {
    for (key, _) in old.iter().filter(|(key, _)| !new.contains_key(key)) {
        file.remove(&key_in(file, key));
    }
    for (key, item) in new.iter() {
        let before = old.get(key);
        if before.is_some_and(|before| same(before, item)) {
            continue;
        }
        let key = &key_in(file, key);
        match (item, file.get(key)) {
            (Item::ArrayOfTables(tables), existing) => {
                let merged = tables.iter().map(|table| merged_by_name(existing, before, table));
                file[key] = Item::ArrayOfTables(ArrayOfTables::from_iter(merged));
            }
            (Item::Value(value), Some(Item::Value(existing))) => {
                let mut value = value.clone();
                *value.decor_mut() = existing.decor().clone();
                file[key] = Item::Value(value);
            }
            (_, None) if is_empty(item) => {}
            _ => file[key] = item.clone(),
        }
    }
}

fn merged_by_name(file: Option<&Item>, old: Option<&Item>, new: &Table) -> Table {
    let named = |tables: Option<&Item>| {
        let name = |table: &Table| {
            table.get(&key_in(table, "name")).and_then(Item::as_str).map(str::to_owned)
        };
        tables?.as_array_of_tables()?.iter().find(|table| name(table) == name(new)).cloned()
    };
    let (mut table, old) = named(file).zip(named(old)).unwrap_or_default();
    merge(&mut table, &old, new);
    table
}

fn same(a: &Item, b: &Item) -> bool {
    let text = |item: &Item| item.clone().into_value().map(|value| value.to_string()).ok();
    text(a) == text(b)
}

fn is_empty(item: &Item) -> bool {
    item.as_array().is_some_and(|it| it.is_empty()) || item.as_table().is_some_and(Table::is_empty)
}
