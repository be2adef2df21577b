//! Naming a shell command without keeping its arguments.
//!
//! This only labels rows of a report, for tens of thousands of commands an import, so it splits
//! words and does not parse the shell.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use projections::ids::Provider;
use projections::insights::{Tool, ToolKind};
use serde::Deserialize;

use crate::optimizers::OPTIMIZERS;

const LONGEST_PROGRAM: usize = 40;

#[derive(Deserialize)]
struct Known {
    wrappers: Vec<String>,
    preludes: Vec<String>,
    readers: Vec<String>,
    searchers: Vec<String>,
    subcommands: BTreeMap<String, Vec<String>>,
}

static KNOWN: LazyLock<Known> = LazyLock::new(|| {
    toml::from_str(include_str!("commands.toml")).expect("the shipped commands parse")
});

fn listed(list: &[String], word: &str) -> bool {
    list.iter().any(|known| known == word)
}

/// A shell tool's call, under the first program that does something.
pub fn shell_tool(name: &str, command: &str) -> Tool {
    let mut simple_commands = command.lines().take(4).flat_map(simple_commands);
    let (program, subcommand) = simple_commands.find_map(|words| program_of(&words)).unzip();
    let is_in = |list| program.as_deref().is_some_and(|program| listed(list, program));
    let kind = if is_in(&KNOWN.readers) || is_in(&KNOWN.searchers) {
        ToolKind::ShellReading
    } else {
        ToolKind::Shell
    };
    Tool {
        name: name.to_owned(),
        kind,
        target: program.filter(|it| !it.is_empty()),
        subcommand: subcommand.flatten(),
    }
}

/// Whether a call only printed a file.
pub fn prints_a_file(tool: &Tool) -> bool {
    tool.kind == ToolKind::ShellReading
        && tool.target.as_deref().is_some_and(|program| listed(&KNOWN.readers, program))
}

fn simple_commands(line: &str) -> Vec<Vec<String>> {
    let mut commands = vec![Vec::new()];
    for word in shlex::Shlex::new(line).take(24) {
        let ends = word.ends_with(';') || matches!(word.as_str(), "&&" | "||" | "|");
        commands
            .last_mut()
            .into_iter()
            .for_each(|words| words.push(word.trim_matches(['(', ')', ';', '&', '|']).to_owned()));
        commands.extend(ends.then(Vec::new));
    }
    commands
}

/// The program and subcommand. A first word that is no plain name gives an empty program.
fn program_of(words: &[String]) -> Option<(String, Option<String>)> {
    let is_prefix = |word: &&String| {
        word.is_empty()
            || word.contains('=')
            || listed(&KNOWN.wrappers, word)
            || word.starts_with(|c: char| c.is_ascii_digit())
    };
    let mut words = words.iter().skip_while(is_prefix);
    let first = words.next().filter(|word| !listed(&KNOWN.preludes, word))?;
    let program = first.rsplit(['/', '\\']).next().unwrap_or_default();
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._+-".contains(c);
    if program.len() > LONGEST_PROGRAM || program.starts_with('-') || !program.chars().all(is_plain)
    {
        return Some((String::new(), None));
    }
    let subcommand = KNOWN
        .subcommands
        .get(program)
        .and_then(|known| words.take(5).find(|word| listed(known, word)));
    Some((program.to_owned(), subcommand.cloned()))
}

/// The optimizer that turned what the model asked for into what ran.
pub fn rewriter(asked: &str, ran: &str) -> Option<Provider> {
    let mentions = |text: &str, program| {
        text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| *word == program).count()
    };
    let added = |program| mentions(ran, program) > mentions(asked, program);
    OPTIMIZERS
        .into_iter()
        .find(|optimizer| added(optimizer.program()))
        .map(|optimizer| optimizer.provider())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_program_and_a_listed_subcommand_are_kept() {
        for (command, expected) in [
            ("git -C secret status --short; echo done", "git status"),
            ("cd secret && TOKEN='a b' timeout 30 /usr/bin/cargo test secret", "cargo test"),
            ("# secret\n(cd x; npm secret)", "npm"),
            ("rtk git log | head", "git log"),
            ("export KEY=secret", ""),
            ("sudo -u secret ls", ""),
            ("$(secret) now", ""),
            ("echo 'secret", "echo"),
        ] {
            let tool = shell_tool("Bash", command);
            assert_eq!(
                Vec::from_iter([tool.target, tool.subcommand].into_iter().flatten()).join(" "),
                expected,
                "{command}"
            );
        }
    }
}
