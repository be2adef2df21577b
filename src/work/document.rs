//! Markdown files with TOML front matter. An edit changes only the keys whose values changed, so
//! comments, unknown keys and prose survive it.

use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table};

use super::text::{refuse, t};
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

/// Parses TOML that begins on line `first_line` of its file.
pub fn parse_toml<T: DeserializeOwned>(text: &str, first_line: usize) -> Result<T, Flaw> {
    refuse_conflicts(text, first_line)?;
    toml::from_str(text).map_err(|error| {
        let before = text.get(..error.span().map_or(0, |span| span.start)).unwrap_or_default();
        Flaw { line: first_line + before.matches('\n').count(), cause: error.message().to_owned() }
    })
}

#[derive(Debug, Clone, Default)]
pub struct Document {
    front: String,
    pub body: String,
    crlf: bool,
}

impl Document {
    pub fn parse<T: DeserializeOwned>(text: &str) -> Result<(Self, T), Flaw> {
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
        Ok((Self { front, body, crlf: text.contains("\r\n") }, value))
    }

    /// Changes the front matter from one value to another. `old` is `None` for a new file.
    pub fn update<T: Serialize>(&mut self, old: Option<&T>, new: &T) {
        let table = |value: &T| -> DocumentMut {
            let text = toml::to_string(value).expect("front matter is a table");
            text.parse().expect("toml writes valid TOML")
        };
        let mut front: DocumentMut = self.front.parse().expect("it parsed when it was read");
        merge(&mut front, &old.map(table).unwrap_or_default(), &table(new));
        self.front = front.to_string();
    }

    pub fn text(&self) -> String {
        let (front, body) = (self.front.trim(), self.body.trim_matches('\n'));
        let gap = if body.is_empty() { "" } else { "\n\n" };
        let text = format!("{FENCE}\n{front}\n{FENCE}{gap}{body}\n");
        if self.crlf { text.replace('\n', "\r\n") } else { text }
    }
}

fn merge(file: &mut Table, old: &Table, new: &Table) {
    file.retain(|key, _| new.contains_key(key) || !old.contains_key(key));
    for (key, item) in new.iter() {
        let before = old.get(key);
        if before.is_some_and(|before| same(before, item)) {
            continue;
        }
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
        let name = |table: &Table| table.get("name").and_then(Item::as_str).map(str::to_owned);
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
