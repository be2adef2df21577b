//! The first screen of `--help`, and the examples.

use strum::VariantArray;

use super::PROGRAM;
use super::commands::COMMANDS;
use super::registry::Group;
use super::screen::wrapping;

/// A command's example. A family has that of its first command.
pub(super) fn example(name: &str) -> Option<String> {
    let entry = COMMANDS.iter().find(|entry| entry.is_under(name))?;
    Some(format!("{PROGRAM} {}", entry.example))
}

/// Everyday commands with what they do; the others by name, under their job.
pub(super) fn with_overview(root: clap::Command) -> clap::Command {
    let heading = *root.get_styles().get_header();
    let mut text = String::new();
    for group in Group::VARIANTS {
        let commands = root.get_subcommands().filter(|command| {
            let entry = COMMANDS.iter().find(|entry| entry.is_under(command.get_name()));
            entry.is_some_and(|entry| entry.group == *group)
        });
        text += &format!("{heading}{group}{heading:#}\n");
        if *group == Group::Everyday {
            for command in commands {
                let about = command.get_about().map(ToString::to_string).unwrap_or_default();
                text += &format!("  {:<10}{about}\n", command.get_name());
            }
        } else {
            let names: Vec<_> = commands.map(clap::Command::get_name).collect();
            let options = wrapping(80).initial_indent("  ").subsequent_indent("  ");
            text += &(textwrap::fill(&names.join(", "), options) + "\n");
        }
    }
    root.help_template(format!(
        "{{about-with-newline}}\n{{usage-heading}} {PROGRAM} [COMMAND] [OPTIONS]\n\n{text}\n\
         Each command takes --help and --json. Most that only read take --demo too.\n\
         New here? Run `{PROGRAM} doctor`. Reports end with the command to run next."
    ))
}
