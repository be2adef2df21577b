//! `bundle show`.

use std::path::PathBuf;

use projections::evidence::{Inputs, Reports};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Received, identity};
use crate::bundle::page;
use crate::bundle::verify::{Contents, verified};
use crate::cli::args::new_file;
use crate::cli::commands::benchmark::sections;
use crate::cli::commands::{history, live, savings};
use crate::cli::screen::{Screen, Tone};
use crate::cli::{Command, Output, Project, Render};
use crate::error::Result;
use crate::host::Host;
use crate::sys::files;

/// Verify a bundle and print its reports
#[derive(clap::Args)]
pub struct Show {
    #[command(flatten)]
    bundle: Received,
    /// Write one self-contained page instead, to FILE or else to stdout
    #[arg(long, value_name = "FILE", num_args = 0..=1, value_parser = new_file())]
    html: Option<Option<PathBuf>>,
}

#[derive(Serialize, JsonSchema)]
pub struct Shown {
    contents: Contents,
    inputs: Inputs,
    reports: Reports,
    /// The file that `--html` wrote.
    page: Option<String>,
    /// The page, when `--html` names no file.
    html: Option<String>,
}

impl Command for Show {
    type Report = Shown;
    const EXAMPLE: &'static str = "bundle show evidence.json --html evidence.html";
    const PROJECT: Project = Project::Refused;

    fn run(self, _: &Host, _: Output) -> Result<Shown> {
        let bundle = verified(&self.bundle.file, self.bundle.key.as_deref())?;
        let mut html = self.html.is_some().then(|| page::html(&bundle));
        let page = self.html.flatten();
        if let Some(page) = &page {
            files::write_atomic(page, html.take().unwrap_or_default().as_bytes())?;
        }
        let (contents, page) = (bundle.contents(), page.map(|page| page.display().to_string()));
        Ok(Shown {
            contents,
            inputs: bundle.statement.inputs,
            reports: bundle.statement.reports,
            page,
            html,
        })
    }
}

impl Render for Shown {
    fn render(&self, screen: &mut Screen) {
        match (&self.page, &self.html) {
            (Some(page), _) => {
                screen.line(format!("The bundle verifies. Wrote its reports to {page}."))
            }
            (_, Some(html)) => screen.raw(html),
            _ => {
                screen.toned(Tone::Good, "The bundle verifies.");
                identity(screen, &self.contents);
                savings::render(
                    screen,
                    &self.reports.savings,
                    self.inputs.timezone,
                    "all projects",
                );
                let paired = &self.reports.paired;
                paired.campaigns.iter().for_each(|campaign| sections::campaign(screen, campaign));
                sections::effects(screen, &paired.effects);
                live::report::results(screen, &self.reports.live);
                history::table(screen, &self.reports.history_by_model);
                history::table(screen, &self.reports.history_by_project);
                history::render(screen, &self.reports.history);
            }
        }
    }
}
