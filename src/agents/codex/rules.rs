//! Codex's `*.rules` files. They are Starlark programs; this reads the ones made only of calls with
//! literal arguments, and says so when a file is anything more.

use std::iter::Peekable;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::agents::shell::{Decision, Rule};
use crate::error::{Error, Exit, Result};

/// A rule's alternatives multiply. Past this many commands the file is refused.
const EXPANSION_LIMIT: usize = 1_000;
const NESTING_LIMIT: usize = 4;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"#.*|"""(?s:.*?)"""|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\w+|\S"#;
    Regex::new(pattern).expect("the pattern is valid")
});

enum Literal {
    Text(String),
    List(Vec<Literal>),
}

impl Literal {
    fn texts(&self) -> Vec<&str> {
        match self {
            Self::Text(text) => vec![text],
            Self::List(items) => items.iter().flat_map(Self::texts).collect(),
        }
    }
}

type Tokens<'a> = Peekable<std::vec::IntoIter<&'a str>>;

/// Comma-separated items up to a closing bracket.
fn sequence<'a, T>(
    tokens: &mut Tokens<'a>,
    close: &str,
    mut item: impl FnMut(&mut Tokens<'a>) -> Option<T>,
) -> Option<Vec<T>> {
    let mut items = Vec::new();
    while tokens.next_if_eq(&close).is_none() {
        items.push(item(tokens)?);
        if *tokens.peek()? != close {
            tokens.next_if_eq(&",")?;
        }
    }
    Some(items)
}

fn literal(tokens: &mut Tokens<'_>, depth: usize) -> Option<Literal> {
    let token = tokens.next()?;
    if token == "[" && depth < NESTING_LIMIT {
        return sequence(tokens, "]", |tokens| literal(tokens, depth + 1)).map(Literal::List);
    }
    let inside = |quote| token.strip_prefix(quote)?.strip_suffix(quote);
    let text = match inside("\"\"\"").or_else(|| inside("'")) {
        Some(raw) => raw.replace("\\'", "'"),
        None => serde_json::from_str(token).ok()?,
    };
    Some(Literal::Text(text))
}

fn argument<'a>(tokens: &mut Tokens<'a>) -> Option<(Option<&'a str>, Literal)> {
    let name = tokens.next_if(|token| token.starts_with(char::is_alphabetic));
    if name.is_some() {
        tokens.next_if_eq(&"=")?;
    }
    Some((name, literal(tokens, 0)?))
}

fn call(tokens: &mut Tokens<'_>, project: Option<&Path>) -> Option<Vec<Rule>> {
    let function = tokens.next()?;
    tokens.next_if_eq(&"(")?;
    let arguments = sequence(tokens, ")", argument)?;
    if function != "prefix_rule" {
        return Some(Vec::new());
    }
    let given = |name, position: usize| {
        let named = arguments.iter().find(|it| it.0 == Some(name));
        named.or(arguments.get(position).filter(|it| it.0.is_none())).map(|it| &it.1)
    };
    let decision = match given("decision", 1).map(Literal::texts).as_deref() {
        None | Some(["allow"]) => Decision::Allow,
        Some(["prompt"]) => Decision::Ask,
        Some(_) => Decision::Forbid,
    };
    let Literal::List(pattern) = given("pattern", 0)? else { return None };
    let mut commands = vec![Vec::<String>::new()];
    for choices in pattern.iter().map(Literal::texts) {
        (commands.len() * choices.len() <= EXPANSION_LIMIT).then_some(())?;
        commands = (commands.iter())
            .flat_map(|words| choices.iter().map(|it| [&words[..], &[(*it).to_owned()]].concat()))
            .collect();
    }
    let rule = |words| Rule {
        decision,
        words,
        rest: "*".to_owned(),
        project: project.map(Path::to_owned),
        obeyed_by_hooks: false,
    };
    Some(commands.into_iter().map(rule).collect())
}

pub(super) fn parse(path: &Path, text: &str, project: Option<&Path>) -> Result<Vec<Rule>> {
    let tokens = TOKEN.find_iter(text).map(|it| it.as_str()).filter(|it| !it.starts_with('#'));
    let mut tokens = tokens.collect::<Vec<_>>().into_iter().peekable();
    let mut rules = Vec::new();
    while tokens.peek().is_some() {
        rules.extend(call(&mut tokens, project).ok_or_else(|| {
            let message = "A Codex rules file holds more than plain rules, so token-harness cannot \
                           keep it in force for rewritten commands.";
            Error::new(Exit::Unsupported, "rules-unreadable", message).path(path).hint(
                "Write each rule as prefix_rule(pattern = [\"word\", ...], decision = \"...\").",
            )
        })?);
    }
    Ok(rules)
}

pub(super) fn render(rules: &[&Rule]) -> String {
    let mut text = "# Written by token-harness: your rules again, for rewritten commands.\n\
                    # After changing your rules, run `token-harness plan`.\n"
        .to_owned();
    for rule in rules {
        let decision = match rule.decision {
            Decision::Allow => "allow",
            Decision::Ask => "prompt",
            Decision::Forbid => "forbidden",
        };
        let pattern = serde_json::Value::from(rule.words.clone());
        text += &format!("prefix_rule(pattern = {pattern}, decision = \"{decision}\")\n");
    }
    text
}
