//! Builds the argument parser and its help from the table of commands.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, value_parser};
use strum::VariantArray;

use super::commands::{COMMANDS, DEFAULT, FAMILIES};
use super::registry::{Entry, Group};
use crate::error::Error;

pub(super) const PROGRAM: &str = "token-harness";

fn find(name: &str) -> Option<&'static Entry> {
    COMMANDS.iter().find(|entry| entry.name == name)
}

fn first_word(name: &'static str) -> &'static str {
    name.split(' ').next().unwrap_or(name)
}

/// The command that the arguments seem to name, even if they do not parse.
pub(super) fn named_in(arguments: &[OsString]) -> Option<&'static Entry> {
    let words: Vec<_> = arguments.iter().skip(1).filter_map(|word| word.to_str()).collect();
    let start = words.iter().position(|word| !word.starts_with('-'))?;
    (start + 1..=words.len().min(start + 3))
        .rev()
        .find_map(|end| find(&words[start..end].join(" ")))
}

pub(super) fn parse(arguments: &[OsString]) -> Result<(&'static Entry, ArgMatches), clap::Error> {
    let is_root_flag =
        |word: &OsString| ["-h", "--help", "-V", "--version"].iter().any(|flag| word == flag);
    let mut arguments = arguments.to_vec();
    let names_none = arguments.iter().skip(1).all(|word| {
        !is_root_flag(word) && !COMMANDS.iter().any(|entry| word == first_word(entry.name))
    });
    if names_none && arguments.get(1).is_none_or(|word| word.as_encoded_bytes().starts_with(b"-")) {
        arguments.insert(arguments.len().min(1), DEFAULT.into());
    }
    // Hooks run on every tool call, so only the command that was asked for is built.
    let only = arguments.get(1).and_then(|word| word.to_str());
    let only = only.filter(|word| COMMANDS.iter().any(|entry| first_word(entry.name) == *word));
    let mut root = root(only);
    let mut matches = root.try_get_matches_from_mut(&arguments)?;
    let mut words = Vec::new();
    while let Some((word, inner)) = matches.remove_subcommand() {
        words.push(word);
        matches = inner;
    }
    let missing = || root.error(clap::error::ErrorKind::MissingSubcommand, "a command is required");
    Ok((find(&words.join(" ")).ok_or_else(missing)?, matches))
}

fn switch(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).help(help).action(ArgAction::SetTrue).help_heading("Common options")
}

/// The parser for every command, or for those whose first word is `only`.
pub fn root(only: Option<&str>) -> clap::Command {
    let project = switch("project", "The project to work on [default: the current directory]")
        .action(ArgAction::Set)
        .value_name("DIR")
        .value_parser(value_parser!(PathBuf));
    let root = clap::Command::new(PROGRAM)
        .bin_name(PROGRAM)
        .version(env!("CARGO_PKG_VERSION"))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .max_term_width(100)
        .arg(switch("json", "Print one JSON document").global(true))
        .arg(switch("verbose", "Show the evidence behind the summary").short('v').global(true))
        .arg(project.global(true))
        .subcommands(children("").filter(|name| only.is_none_or(|only| only == *name)).map(node));
    if only.is_some() {
        return root;
    }
    let template = format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{}\n\
         Each command takes --help and --json. Those that only read take --demo too.",
        overview(&root)
    );
    root.help_template(template)
}

/// The full names of the commands directly under `parent`, each once.
fn children(parent: &'static str) -> impl Iterator<Item = &'static str> {
    let prefix = if parent.is_empty() { String::new() } else { format!("{parent} ") };
    let mut seen = Vec::new();
    COMMANDS.iter().filter_map(move |entry| {
        let rest = entry.name.strip_prefix(&prefix)?;
        let name = &entry.name[..prefix.len() + first_word(rest).len()];
        (!seen.contains(&name)).then(|| {
            seen.push(name);
            name
        })
    })
}

fn node(name: &'static str) -> clap::Command {
    let word = name.rsplit(' ').next().unwrap_or(name);
    let command = clap::Command::new(word).subcommands(children(name).map(node));
    let Some(entry) = find(name) else {
        let about = FAMILIES.iter().find(|(family, _)| *family == name).map(|(_, about)| *about);
        return command.about(about.unwrap_or_default()).subcommand_required(true);
    };
    let demo =
        entry.read_only.then(|| switch("demo", "Run on a built-in sample instead of your data"));
    (entry.flags)(command)
        .args(demo)
        .args_conflicts_with_subcommands(true)
        .after_help(format!("Example:\n  {PROGRAM} {}", entry.example))
}

/// Everyday commands with what they do; the others by name, under their job.
fn overview(root: &clap::Command) -> String {
    let heading = *root.get_styles().get_header();
    let mut text = String::new();
    for group in Group::VARIANTS {
        let in_group = |command: &&clap::Command| {
            let entry = COMMANDS.iter().find(|entry| first_word(entry.name) == command.get_name());
            entry.is_some_and(|entry| entry.group == *group)
        };
        let commands: Vec<_> = root.get_subcommands().filter(in_group).collect();
        if commands.is_empty() {
            continue;
        }
        text += &format!("{heading}{group}{heading:#}\n");
        if *group == Group::Everyday {
            for command in commands {
                let about = command.get_about().map(ToString::to_string).unwrap_or_default();
                text += &format!("  {:<10}{about}\n", command.get_name());
            }
        } else {
            let names: Vec<_> = commands.iter().map(|command| command.get_name()).collect();
            let options = super::screen::wrapping(80).initial_indent("  ").subsequent_indent("  ");
            text += &(textwrap::fill(&names.join(", "), options) + "\n");
        }
    }
    text
}

pub(super) fn usage_error(error: &clap::Error, entry: Option<&Entry>) -> Error {
    let text = error.render().to_string();
    let lines = text.trim_start_matches("error: ").lines().map(str::trim);
    let said =
        lines.take_while(|line| !line.starts_with("Usage:") && !line.starts_with("For more"));
    let said: Vec<_> = said.filter(|line| !line.is_empty()).collect();
    let command = entry.map(|entry| format!(" {}", entry.name)).unwrap_or_default();
    Error::usage("usage", said.join(" ").replace(" tip: ", "; "))
        .hint(format!("Run `{PROGRAM}{command} --help`."))
}
