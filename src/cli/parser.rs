//! Builds the argument parser from the table of commands.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, value_parser};

use super::commands::{COMMANDS, DEFAULT, FAMILIES};
use super::registry::Entry;
use super::{PROGRAM, Project, help};

/// The flags that most commands take. They may stand before or between a command's words.
const COMMON: [&str; 5] = ["--json", "--verbose", "-v", "--demo", "--project"];
/// The help says "agent" and "optimizer", so people type that.
const ALIASES: [(&str, &str); 2] = [("harness", "agent"), ("provider", "optimizer")];

/// What the user typed, with the command's words set apart.
pub struct Line {
    /// A command or a family, such as `log verify` or `task step`. Empty if it names neither.
    pub name: String,
    pub rest: Vec<OsString>,
}

impl Line {
    /// From the arguments after the program's name.
    pub fn new(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        let mut arguments = arguments.into_iter().map(Into::into).peekable();
        let (mut name, mut common) = (String::new(), Vec::new());
        while let Some(word) = arguments.peek().map(|it: &OsString| it.to_string_lossy()) {
            let longer = format!("{name} {word}").trim_start().to_owned();
            if COMMON.contains(&word.as_ref()) || word.starts_with("--project=") {
                let words = if word == "--project" { 2 } else { 1 };
                common.extend(arguments.by_ref().take(words));
            } else if !word.contains(' ') && COMMANDS.iter().any(|it| it.is_under(&longer)) {
                name = longer;
                arguments.next();
            } else {
                break;
            }
        }
        let own: Vec<_> = arguments.collect();
        if name.is_empty() && is_for_default(&own) {
            name = DEFAULT.to_owned();
        }
        // Only a command takes these, and without one the mistake to name is another.
        common.retain(|_| find(&name).is_some());
        Self { name, rest: [common, own].concat() }
    }

    pub fn entry(&self) -> Option<&'static Entry> {
        find(&self.name)
    }

    pub fn parse(&self) -> Result<(&'static Entry, ArgMatches), clap::Error> {
        let words = self.name.split_whitespace();
        // Hooks run on every tool call, so only the command that was asked for is built.
        let mut root = root(words.clone().next());
        let words = [PROGRAM].into_iter().chain(words).map(OsString::from);
        let mut matches = root.try_get_matches_from_mut(words.chain(self.rest.iter().cloned()))?;
        while let Some((_, inner)) = matches.remove_subcommand() {
            matches = inner;
        }
        let missing = || root.error(clap::error::ErrorKind::MissingSubcommand, "no command");
        Ok((self.entry().ok_or_else(missing)?, matches))
    }
}

/// Whether these are flags for the bare program, as in `token-harness --no-open`.
fn is_for_default(arguments: &[OsString]) -> bool {
    let is_for_root = |word: &OsString| {
        let word = word.to_string_lossy();
        ["-h", "--help", "-V", "--version"].contains(&word.as_ref())
            || COMMANDS.iter().any(|entry| entry.is_under(&word))
    };
    arguments.first().is_none_or(|word| word.as_encoded_bytes().starts_with(b"-"))
        && !arguments.iter().any(is_for_root)
}

fn find(name: &str) -> Option<&'static Entry> {
    COMMANDS.iter().find(|entry| entry.name == name)
}

/// The parser for every command, or for those whose first word is `only`.
pub fn root(only: Option<&str>) -> clap::Command {
    let root = clap::Command::new(PROGRAM)
        .bin_name(PROGRAM)
        .version(env!("CARGO_PKG_VERSION"))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .max_term_width(100)
        .subcommands(children("").filter(|name| only.is_none_or(|only| only == *name)).map(node));
    if only.is_some() { root } else { help::with_overview(root) }
}

/// The full names of the commands directly under `parent`, each once.
pub(super) fn children(parent: &str) -> impl Iterator<Item = &'static str> + use<> {
    let prefix = if parent.is_empty() { String::new() } else { format!("{parent} ") };
    let mut seen = Vec::new();
    COMMANDS.iter().filter_map(move |entry| {
        let word = entry.name.strip_prefix(&prefix)?.split(' ').next()?;
        let name = &entry.name[..prefix.len() + word.len()];
        (!seen.contains(&name)).then(|| {
            seen.push(name);
            name
        })
    })
}

pub(super) fn last_word(name: &str) -> &str {
    name.rsplit(' ').next().unwrap_or(name)
}

fn node(name: &'static str) -> clap::Command {
    let example = help::example(name).unwrap_or_default();
    let command = clap::Command::new(last_word(name))
        .subcommands(children(name).map(node))
        .after_help(format!("Example:\n  {example}"));
    let Some(entry) = find(name) else {
        let about = FAMILIES.iter().find(|(family, _)| *family == name).map(|(_, about)| *about);
        let command = command.about(about.unwrap_or_default());
        return command.subcommand_required(true).arg_required_else_help(true);
    };
    let with_alias = |flag: Arg| {
        let alias = ALIASES.iter().find(|(name, _)| flag.get_long() == Some(name));
        flag.aliases(alias.map(|(_, alias)| *alias))
    };
    (entry.flags)(command)
        .mut_args(with_alias)
        .args(common_flags(entry))
        .args_conflicts_with_subcommands(true)
}

fn common_flags(entry: &Entry) -> impl Iterator<Item = Arg> {
    let switch = |name: &'static str, help: &'static str| {
        Arg::new(name).long(name).help(help).action(ArgAction::SetTrue)
    };
    let project = match entry.project {
        Project::Directory => Some("The project to work on [default: the current directory]"),
        Project::Recorded(help) => Some(help),
        Project::Refused => None,
    };
    let project = project.map(|help| {
        let flag = Arg::new("project").long("project").help(help).value_name("DIR");
        flag.value_parser(value_parser!(PathBuf))
    });
    // A real project's files would pass for the sample's.
    let demo = switch("demo", "Run on a built-in sample instead of your data")
        .conflicts_with_all(project.iter().map(Arg::get_id));
    let flags = [
        Some(switch("json", "Print one JSON document")),
        Some(switch("verbose", "Show the evidence behind the summary").short('v')),
        project,
        entry.read_only.then_some(demo),
    ];
    flags.into_iter().flatten().map(|flag| flag.help_heading("Common options"))
}
