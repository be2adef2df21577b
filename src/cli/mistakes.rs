//! A command line that does not parse, as an error that says what to type instead.

use clap::error::{ContextKind, ContextValue, ErrorKind};

use super::parser::{self, Line};
use super::{PROGRAM, help};
use crate::error::Error;

/// Words that people guess, and what does that here. Spelling alone would offer `uninstall` for
/// `install`.
const GUESSES: [(&[&str], &str); 5] = [
    (&["install", "setup"], "plan"),
    (&["undo", "revert"], "rollback"),
    (&["usage", "cost", "daily"], "history"),
    (&["report", "gain", "stats"], "savings"),
    (&["version"], "--version"),
];

pub(super) fn explain(error: &clap::Error, line: &Line) -> Error {
    let command = format!("{PROGRAM} {}", line.name).trim_end().to_owned();
    let (message, hint) = particular(error, line).unwrap_or_else(|| {
        let example = line.entry().and_then(|entry| help::example(entry.name));
        // A hint is pasted unread, so it never approves a change.
        let hint = match example.map(|example| example.replace(" --yes", "")) {
            Some(example) => format!("An example is `{example}`. --help lists all flags."),
            None => format!("Run `{command} --help`."),
        };
        (missing(error, line).unwrap_or_else(|| sentence(error)), hint)
    });
    Error::usage("usage", message).hint(hint)
}

/// The message and hint for a mistake that the parser would put less plainly.
fn particular(error: &clap::Error, line: &Line) -> Option<(String, String)> {
    let (name, given) = (&line.name, |kind| error.get(kind).map(ToString::to_string));
    match error.kind() {
        ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            let words: Vec<_> = parser::children(name).map(parser::last_word).collect();
            let message = format!("`{name}` needs one of: {}.", words.join(", "));
            Some((message, format!("Run `{PROGRAM} {name} --help`.")))
        }
        ErrorKind::InvalidSubcommand if name.is_empty() => {
            let word = given(ContextKind::InvalidSubcommand)?;
            let (_, meant) = GUESSES.iter().find(|(words, _)| words.contains(&word.as_str()))?;
            Some((format!("There is no command `{word}`."), format!("Try `{PROGRAM} {meant}`.")))
        }
        ErrorKind::UnknownArgument if line.entry().is_some() => {
            let (why, hint) = match given(ContextKind::InvalidArg)?.as_str() {
                "--project" => ("is not about one project", "Leave out --project."),
                "--demo" => ("cannot run on the sample", "Without --demo, it uses your own data."),
                _ => return None,
            };
            Some((format!("`{name}` {why}."), hint.to_owned()))
        }
        _ => None,
    }
}

/// Names the arguments that were left out. The parser writes a choice as `<--a <A>|--b>`.
fn missing(error: &clap::Error, line: &Line) -> Option<String> {
    let (ErrorKind::MissingRequiredArgument, ContextValue::Strings(arguments)) =
        (error.kind(), error.get(ContextKind::InvalidArg)?)
    else {
        return None;
    };
    let plainly = |argument: &String| {
        let choice = argument.strip_prefix('<').and_then(|it| it.strip_suffix('>'));
        match choice.filter(|it| it.contains('|')) {
            Some(choice) => format!("one of {}", choice.replace('|', ", ")),
            None => argument.clone(),
        }
    };
    let arguments: Vec<_> = arguments.iter().map(plainly).collect();
    Some(format!("`{}` needs {}.", line.name, arguments.join(" and ")))
}

/// What the parser says, without its usage lines, as one sentence.
fn sentence(error: &clap::Error) -> String {
    let text = error.render().to_string();
    let lines = text.trim_start_matches("error: ").lines().map(str::trim);
    let said =
        lines.take_while(|line| !line.starts_with("Usage:") && !line.starts_with("For more"));
    let said: Vec<_> = said.filter(|line| !line.is_empty()).collect();
    let said = said.join(" ").replace(" tip: ", "; ");
    crate::wording::format::capitalized(said.trim_end_matches('.')) + "."
}
