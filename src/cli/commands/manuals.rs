//! `completions` and `man`, both made from the table of commands.

use std::path::PathBuf;

use clap_complete::Shell;
use schemars::JsonSchema;
use serde::Serialize;

use crate::cli::screen::Screen;
use crate::cli::{Command, Output, PROGRAM, Project, Render, parser};
use crate::error::Result;
use crate::host::Host;

#[derive(Serialize, JsonSchema)]
pub struct Generated {
    /// Null if it went to files.
    text: Option<String>,
    directory: Option<String>,
}

impl Generated {
    fn text(bytes: &[u8]) -> Self {
        Self { text: Some(String::from_utf8_lossy(bytes).into_owned()), directory: None }
    }
}

impl Render for Generated {
    fn render(&self, screen: &mut Screen) {
        self.text.iter().for_each(|text| screen.raw(text));
        self.directory
            .iter()
            .for_each(|directory| screen.line(format!("Wrote the manual to {directory}.")));
    }
}

/// Print a shell's completion script
#[derive(clap::Args)]
pub struct Completions {
    /// The shell that will load it
    #[arg(ignore_case = true)]
    shell: Shell,
    /// Complete `th` instead of `token-harness`
    #[arg(long)]
    short: bool,
}

impl Command for Completions {
    type Report = Generated;
    const EXAMPLE: &'static str =
        "completions bash > ~/.local/share/bash-completion/completions/token-harness";
    const PROJECT: Project = Project::Refused;

    fn run(self, _: &Host, _: Output) -> Result<Generated> {
        let (mut script, name) = (Vec::new(), if self.short { "th" } else { PROGRAM });
        clap_complete::generate(self.shell, &mut parser::root(None).name(name), name, &mut script);
        Ok(Generated::text(&script))
    }
}

/// Print the manual page, or write one for every command
#[derive(clap::Args)]
pub struct Man {
    /// Write all pages to this directory
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Command for Man {
    type Report = Generated;
    const EXAMPLE: &'static str = "man --out ~/.local/share/man/man1";
    const PROJECT: Project = Project::Refused;

    fn run(self, _: &Host, _: Output) -> Result<Generated> {
        let Some(directory) = self.out else {
            let mut page = Vec::new();
            clap_mangen::Man::new(parser::root(None)).render(&mut page)?;
            return Ok(Generated::text(&page));
        };
        fs_err::create_dir_all(&directory)?;
        clap_mangen::generate_to(parser::root(None), &directory)?;
        Ok(Generated { text: None, directory: Some(directory.display().to_string()) })
    }
}
