//! JSON edits as splices at the parser's byte ranges, laid out like their surroundings.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use projections::ids::Digest;
use projections::setup::Place;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Edited, Unfit, newline, splice};

pub(crate) fn parse<T: DeserializeOwned>(text: &str) -> Edited<T> {
    // Of duplicate keys the last one counts, which a struct refuses and a `Value` does not.
    let again = |error| serde_json::from_str::<Value>(text).and_then(T::deserialize).or(Err(error));
    serde_json::from_str(text).or_else(again).map_err(|error| {
        let fault = if error.is_data() { "has an unexpected value" } else { "is not valid JSON" };
        Unfit(format!("{fault} at line {}, column {}", error.line(), error.column()))
    })
}

pub(super) fn same(one: &str, other: &str) -> bool {
    parse::<Value>(one).is_ok_and(|one| parse::<Value>(other).is_ok_and(|other| one == other))
}

fn tree(text: &str) -> Edited<Node<'_>> {
    // The range parser is more lenient than the agents are.
    parse::<Value>(text)?;
    let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default());
    parsed.ok().and_then(|it| it.value).ok_or_else(|| Unfit("is not valid JSON".to_owned()))
}

fn span(node: &impl Ranged) -> Range<usize> {
    node.start()..node.end()
}

/// A property or an array element.
struct Member<'n, 't> {
    key: Option<&'n str>,
    span: Range<usize>,
    value: &'n Node<'t>,
}

fn members<'n, 't>(node: &'n Node<'t>) -> Vec<Member<'n, 't>> {
    match node {
        Node::Object(object) => (object.properties.iter())
            .map(|it| Member { key: Some(it.name.as_str()), span: span(it), value: &it.value })
            .collect(),
        Node::Array(array) => (array.elements.iter())
            .map(|value| Member { key: None, span: span(value), value })
            .collect(),
        _ => Vec::new(),
    }
}

/// The deepest node on a path of keys, and how many keys lead to it.
fn descend<'n, 't>(root: &'n Node<'t>, keys: &[String]) -> (&'n Node<'t>, usize) {
    let mut node = root;
    for (depth, key) in keys.iter().enumerate() {
        // Of duplicate keys, the last one counts.
        match members(node).into_iter().rfind(|member| member.key == Some(key)) {
            Some(member) => node = member.value,
            None => return (node, depth),
        }
    }
    (node, keys.len())
}

fn each_string(node: &Node<'_>, visit: &mut impl FnMut(&str)) {
    node.as_string_lit().inspect(|text| visit(&text.value));
    members(node).iter().for_each(|member| each_string(member.value, visit));
}

/// The container that some places share, and each one's index among its members.
fn locate<'n, 't>(root: &'n Node<'t>, places: &[&Place]) -> (&'n Node<'t>, Vec<Option<usize>>) {
    let keys = places[0].containers();
    let (container, depth) = descend(root, keys);
    let (mut by_key, mut by_string) = (HashMap::new(), HashMap::new());
    for (index, member) in members(container).iter().enumerate().filter(|_| depth == keys.len()) {
        match member.key {
            Some(key) => _ = by_key.insert(key, index),
            None => {
                each_string(member.value, &mut |it| _ = by_string.insert(Digest::of(it), index))
            }
        }
    }
    let index = |place: &&Place| match place {
        Place::JsonElement { holding, .. } => by_string.get(holding).copied(),
        Place::JsonEntry { at } => by_key.get(at.last()?.as_str()).copied(),
        _ => None,
    };
    (container, places.iter().map(index).collect())
}

fn value_spans(root: &Node<'_>, places: &[&Place]) -> Vec<Option<Range<usize>>> {
    let (container, indexes) = locate(root, places);
    let members = members(container);
    indexes.into_iter().map(|index| Some(span(members[index?].value))).collect()
}

fn value_span(root: &Node<'_>, place: &Place) -> Option<Range<usize>> {
    value_spans(root, &[place]).pop()?
}

/// The values at places that share their container.
pub(super) fn get(text: &str, places: &[&Place]) -> Edited<Vec<Option<String>>> {
    let spans = value_spans(&tree(text)?, places).into_iter();
    Ok(spans.map(|range| Some(text[range?].to_owned())).collect())
}

pub(super) fn depth(text: &str, keys: &[String]) -> Edited<usize> {
    Ok(descend(&tree(text)?, keys).1)
}

/// The white space that starts the line around an offset.
fn indent_at(text: &str, offset: usize) -> &str {
    let line = &text[text[..offset].rfind('\n').map_or(0, |at| at + 1)..];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// How a file lays its values out.
struct Layout<'t> {
    /// One level of indentation; `None` for values on one line.
    unit: Option<&'t str>,
    newline: &'static str,
}

impl<'t> Layout<'t> {
    fn of(text: &'t str, root: &Node<'_>) -> Self {
        let unit = match members(root).first() {
            Some(first) if !text[span(root)].contains('\n') || first.key.is_none() => None,
            Some(first) => Some(indent_at(text, first.span.start)).filter(|it| !it.is_empty()),
            None => Some("  "),
        };
        Self { unit, newline: newline(text) }
    }

    /// What comes before a member, or a closing bracket, at an indentation.
    fn line(&self, indent: &str) -> String {
        self.unit.map(|_| format!("{}{indent}", self.newline)).unwrap_or_default()
    }

    fn deeper(&self, indent: &str) -> String {
        format!("{indent}{}", self.unit.unwrap_or_default())
    }

    fn member(&self, source: &str, member: &Member<'_, '_>, indent: &str) -> String {
        let space = if self.unit.is_some() { " " } else { "" };
        let label = member.key.map(|key| format!("{}:{space}", Value::from(key)));
        label.unwrap_or_default() + &self.value(source, member.value, indent)
    }

    fn value(&self, source: &str, node: &Node<'_>, indent: &str) -> String {
        let (members, written) = (members(node), &source[span(node)]);
        if members.is_empty() {
            return written.to_owned();
        }
        let inner = self.deeper(indent);
        let lines = members.iter().map(|it| self.line(&inner) + &self.member(source, it, &inner));
        let (open, close) = (&written[..1], &written[written.len() - 1..]);
        format!("{open}{}{}{close}", lines.collect::<Vec<_>>().join(","), self.line(indent))
    }
}

/// Gives an existing place a value exactly as it is spelled.
pub(super) fn put_back(text: &str, place: &Place, value: &str) -> Edited<String> {
    let range = value_span(&tree(text)?, place);
    Ok(range.map_or_else(|| text.to_owned(), |range| splice(text, range, value)))
}

/// For an element that is missing, `value` may be several, with commas between.
pub(super) fn set(text: &str, place: &Place, value: &str) -> Edited<String> {
    let root = tree(text)?;
    let layout = Layout::of(text, &root);
    if let Some(range) = value_span(&root, place) {
        let laid_out = layout.value(value, &tree(value)?, indent_at(text, range.start));
        return Ok(splice(text, range, &laid_out));
    }
    let (keys, mut addition) = match place {
        Place::JsonEntry { at } => (at.as_slice(), value.to_owned()),
        _ => (place.containers(), format!("[{value}]")),
    };
    let (container, depth) = descend(&root, keys);
    for key in keys[depth..].iter().rev() {
        addition = format!("{{{}:{addition}}}", Value::from(key.as_str()));
    }
    let wrapper = tree(&addition)?;
    if std::mem::discriminant(container) != std::mem::discriminant(&wrapper) {
        let name = if depth == 0 { "the top".to_owned() } else { keys[..depth].join(".") };
        let kind = if wrapper.as_array().is_some() { "an array" } else { "an object" };
        return Err(Unfit(format!("does not have {kind} at {name}")));
    }
    let added = |gap: &str, indent: &str| {
        let each = members(&wrapper).into_iter().map(|it| layout.member(&addition, &it, indent));
        each.map(|member| gap.to_owned() + &member).collect::<Vec<_>>().join(",")
    };
    Ok(append(text, container, &layout, added))
}

fn append(
    text: &str,
    container: &Node<'_>,
    layout: &Layout<'_>,
    added: impl Fn(&str, &str) -> String,
) -> String {
    let outer = indent_at(text, container.start());
    let Some(last) = members(container).pop().map(|last| last.span) else {
        let inner = layout.deeper(outer);
        let filled = added(&layout.line(&inner), &inner) + &layout.line(outer);
        return splice(text, container.start() + 1..container.end() - 1, &filled);
    };
    let indent = indent_at(text, last.start);
    let gap = &text[text[..last.start].trim_end().len()..last.start];
    let gap = if gap.is_empty() && layout.unit.is_some() { " " } else { gap };
    splice(text, last.end..last.end, &format!(",{}", added(gap, indent)))
}

/// Removes places that share their container.
pub(super) fn remove(text: &str, places: &[&Place], kept: usize) -> Edited<String> {
    let root = tree(text)?;
    let (container, indexes) = locate(&root, places);
    let going: BTreeSet<_> = indexes.into_iter().flatten().collect();
    let (members, keys) = (members(container), places[0].containers());
    match (0..members.len()).find(|index| !going.contains(index)) {
        _ if going.is_empty() => Ok(text.to_owned()),
        None if keys.len() > kept => remove(text, &[&Place::JsonEntry { at: keys.to_vec() }], kept),
        None => Ok(splice(text, container.start() + 1..container.end() - 1, "")),
        Some(first) => {
            // Each later member that stays brings the comma and the gap before it.
            let later = (first + 1..members.len()).filter(|index| !going.contains(index));
            let later = later.map(|it| members[it - 1].span.end..members[it].span.end);
            let staying = [members[first].span.clone()].into_iter().chain(later);
            let all = members[0].span.start..members[members.len() - 1].span.end;
            Ok(splice(text, all, &staying.map(|range| &text[range]).collect::<String>()))
        }
    }
}
