//! JSON edits as splices at the parser's byte ranges, laid out like their surroundings.

use std::ops::Range;

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use projections::ids::Digest;
use projections::setup::Place;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Edited, Unfit, newline, splice};

pub(super) fn parse<T: DeserializeOwned>(text: &str) -> Edited<T> {
    serde_json::from_str(text).map_err(|error| {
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

fn holds(node: &Node<'_>, wanted: Digest) -> bool {
    node.as_string_lit().is_some_and(|text| Digest::of(text.value.as_bytes()) == wanted)
        || members(node).iter().any(|member| holds(member.value, wanted))
}

/// A place's container, and the place's index among its members.
fn locate<'n, 't>(root: &'n Node<'t>, place: &Place) -> Option<(&'n Node<'t>, usize)> {
    let (container, depth) = descend(root, place.containers());
    let index = members(container).iter().rposition(|member| match place {
        Place::JsonElement { holding, .. } => member.key.is_none() && holds(member.value, *holding),
        Place::JsonEntry { at } => member.key == at.last().map(String::as_str),
        _ => false,
    });
    Some(container).filter(|_| depth == place.containers().len()).zip(index)
}

fn value_span(root: &Node<'_>, place: &Place) -> Option<Range<usize>> {
    locate(root, place).map(|(container, index)| span(members(container)[index].value))
}

pub(super) fn get(text: &str, place: &Place) -> Edited<Option<String>> {
    Ok(value_span(&tree(text)?, place).map(|range| text[range].to_owned()))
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
    let member = |indent: &str| layout.member(&addition, &members(&wrapper)[0], indent);
    Ok(append(text, container, &layout, member))
}

fn append(
    text: &str,
    container: &Node<'_>,
    layout: &Layout<'_>,
    member: impl Fn(&str) -> String,
) -> String {
    let outer = indent_at(text, container.start());
    let Some(last) = members(container).pop().map(|last| last.span) else {
        let inner = layout.deeper(outer);
        let filled = layout.line(&inner) + &member(&inner) + &layout.line(outer);
        return splice(text, container.start() + 1..container.end() - 1, &filled);
    };
    let indent = indent_at(text, last.start);
    let gap = &text[text[..last.start].trim_end().len()..last.start];
    let gap = if gap.is_empty() && layout.unit.is_some() { " " } else { gap };
    splice(text, last.end..last.end, &format!(",{gap}{}", member(indent)))
}

pub(super) fn remove(text: &str, place: &Place, kept: usize) -> Edited<String> {
    let root = tree(text)?;
    let Some((container, index)) = locate(&root, place) else { return Ok(text.to_owned()) };
    let (members, keys) = (members(container), place.containers());
    let range = match (index, members.len()) {
        (_, 1) if keys.len() > kept => {
            return remove(text, &Place::JsonEntry { at: keys.to_vec() }, kept);
        }
        (_, 1) => container.start() + 1..container.end() - 1,
        (0, _) => members[0].span.start..members[1].span.start,
        _ => members[index - 1].span.end..members[index].span.end,
    };
    Ok(splice(text, range, ""))
}
