//! Naming a shell command without keeping its arguments.
//!
//! This only labels rows of a report, for tens of thousands of commands an import, so it splits
//! words and does not parse the shell.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use projections::ids::Provider;
use projections::insights::{Name, Tool, ToolKind};
use serde::Deserialize;
use strum::VariantArray;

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
    let (program, subcommand) = command.lines().take(4).find_map(program_in).unzip();
    let is_in = |list| program.as_ref().is_some_and(|program| listed(list, program.as_str()));
    let kind = if is_in(&KNOWN.readers) || is_in(&KNOWN.searchers) {
        ToolKind::ShellReading
    } else {
        ToolKind::Shell
    };
    Tool {
        name: name.into(),
        kind,
        target: program.filter(|it| !it.as_str().is_empty()),
        subcommand: subcommand.flatten(),
    }
}

/// Whether a call only printed a file.
pub fn prints_a_file(tool: &Tool) -> bool {
    tool.kind == ToolKind::ShellReading
        && tool.target.as_ref().is_some_and(|program| listed(&KNOWN.readers, program.as_str()))
}

fn program_in(line: &str) -> Option<(Name, Option<Name>)> {
    let words: Vec<_> = shlex::Shlex::new(line).take(16).collect();
    let ends_command =
        |word: &String| word.ends_with(';') || matches!(word.as_str(), "&&" | "||" | "|");
    words.split_inclusive(ends_command).find_map(program_of)
}

/// The program and subcommand. A first word that is no plain name gives an empty program.
fn program_of(words: &[String]) -> Option<(Name, Option<Name>)> {
    let is_prefix = |word: &&str| {
        word.is_empty()
            || word.contains('=')
            || listed(&KNOWN.wrappers, word)
            || word.starts_with(|c: char| c.is_ascii_digit())
    };
    let mut words =
        words.iter().map(|word| word.trim_matches(['(', ')', ';', '&', '|'])).skip_while(is_prefix);
    let first = words.next().filter(|word| !listed(&KNOWN.preludes, word))?;
    let program = first.rsplit(['/', '\\']).next().unwrap_or_default();
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._+-".contains(c);
    if program.len() > LONGEST_PROGRAM || program.starts_with('-') || !program.chars().all(is_plain)
    {
        return Some((Name::new(""), None));
    }
    let subcommand = KNOWN
        .subcommands
        .get(program)
        .and_then(|known| words.take(5).find(|word| listed(known, word)));
    Some((program.into(), subcommand.map(Into::into)))
}

/// The optimizer that a command runs through.
pub fn rewriter(command: &str) -> Option<Provider> {
    let mut words = command.split(|c: char| !c.is_ascii_alphanumeric());
    words.find_map(|word| Provider::VARIANTS.iter().copied().find(|it| <&str>::from(it) == word))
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
                Vec::from_iter(
                    [tool.target, tool.subcommand].into_iter().flatten().map(|it| it.to_string())
                )
                .join(" "),
                expected,
                "{command}"
            );
        }
    }
}
