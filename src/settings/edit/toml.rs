//! TOML edits that keep comments, order and line endings.

use std::ops::Range;

use similar::{Algorithm, DiffTag};
use toml_edit::{DocumentMut, Item, Table, TableLike, Value};

use super::{Edited, Unfit, newline};
use crate::config::line_at;

pub(crate) fn invalid(text: &str, span: Option<Range<usize>>) -> Unfit {
    Unfit(format!("is not valid at line {}", line_at(text, span)))
}

fn parse(text: &str) -> Edited<DocumentMut> {
    text.parse().map_err(|error: toml_edit::TomlError| invalid(text, error.span()))
}

pub(super) fn same(one: &str, other: &str) -> bool {
    let value = |text: &str| toml::from_str::<toml::Table>(&format!("value = {text}")).ok();
    value(one).is_some_and(|one| Some(one) == value(other))
}

fn not_a(kind: &str, keys: &[String]) -> Unfit {
    Unfit(format!("does not have {kind} at {}", keys.join(".")))
}

pub(super) fn get(text: &str, at: &[String]) -> Edited<Option<String>> {
    let document = parse(text)?;
    let item = at.iter().try_fold(document.as_item(), |item, key| item.get(key));
    let value = |item: &Item| item.as_value().cloned().ok_or_else(|| not_a("a plain value", at));
    Ok(item.map(value).transpose()?.map(|value| value.decorated("", "").to_string()))
}

pub(super) fn depth(text: &str, keys: &[String]) -> Edited<usize> {
    let document = parse(text)?;
    let mut item = document.as_item();
    Ok(keys.iter().map_while(|key| item.get(key).inspect(|inner| item = inner)).count())
}

pub(super) fn set(text: &str, at: &[String], value: &str) -> Edited<String> {
    let mut document = parse(text)?;
    let mut value: Value = value.parse().map_err(|_| not_a("room for that value", at))?;
    let Some((last, parents)) = at.split_last() else { return Ok(text.to_owned()) };
    let mut table: &mut dyn TableLike = document.as_table_mut();
    for key in parents {
        if !table.contains_key(key) {
            let mut new = Table::new();
            new.set_implicit(true);
            table.insert(key, Item::Table(new));
        }
        let inner = table.get_mut(key).and_then(Item::as_table_like_mut);
        table = inner.ok_or_else(|| not_a("a table", parents))?;
    }
    match table.get_mut(last).and_then(Item::as_value_mut) {
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        None => drop(table.insert(last, Item::Value(value))),
    }
    Ok(with_line_endings_of(text, &document.to_string()))
}

pub(super) fn remove(text: &str, at: &[String], kept: usize) -> Edited<String> {
    let mut document = parse(text)?;
    let comments = prune(document.as_table_mut(), at, kept);
    let mut edited = document.to_string();
    if comments.contains('#') {
        edited += &comments;
    }
    Ok(with_line_endings_of(text, &edited))
}

/// Returns the comments that stood above what it removed, which are the user's.
fn prune(table: &mut dyn TableLike, at: &[String], kept: usize) -> String {
    let Some((key, rest)) = at.split_first() else { return String::new() };
    let mut comments = String::new();
    let mut decor = table.key(key).map(|key| key.leaf_decor().clone());
    if !rest.is_empty() {
        let Some(item) = table.get_mut(key) else { return comments };
        decor = item.as_table().map(|table| table.decor().clone());
        let Some(inner) = item.as_table_like_mut() else { return comments };
        comments = prune(inner, rest, kept.saturating_sub(1));
        if kept > 0 || !inner.is_empty() {
            return comments;
        }
    }
    table.remove(key);
    let above = decor.as_ref().and_then(|decor| decor.prefix()?.as_str());
    above.unwrap_or_default().to_owned() + &comments
}

/// The editor ends every line with LF. This gives unchanged lines their own endings back.
fn with_line_endings_of(original: &str, edited: &str) -> String {
    let whole: Vec<_> = original.split_inclusive('\n').collect();
    let (old, new): (Vec<_>, Vec<_>) = (original.lines().collect(), edited.lines().collect());
    let ending = newline(original);
    let mut text = String::new();
    for operation in similar::capture_diff_slices(Algorithm::Myers, &old, &new) {
        let lines = match operation.as_tag_tuple() {
            (DiffTag::Equal, range, _) => &whole[range],
            (_, _, range) => &new[range],
        };
        for line in lines {
            text.extend([*line, if line.ends_with('\n') { "" } else { ending }]);
        }
    }
    if !original.is_empty() && !original.ends_with('\n') {
        text.truncate(text.trim_end_matches(['\r', '\n']).len());
    }
    text
}
