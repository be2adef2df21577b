//! `files` and `digest`.

use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

use super::card;
use crate::cli::screen::{Column, Screen, Tone};
use crate::cli::{Command, Output, Render};
use crate::error::Result;
use crate::host::Host;
use crate::wording::format::{compact, number};
use crate::work::Workspace;
use crate::work::loading::{self, Entry, Filters, Plan, Rules, When};
use crate::work::shrink::{self, Shrunk};
use crate::work::text::{refuse, some_of, t};

/// How many of the files for later are named without `--verbose`.
const LATER_SHOWN: usize = 10;

/// Plan which files to read now, later or not at all
#[derive(clap::Args)]
pub struct Files {
    /// Files or folders [default: the whole project]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Rank by what the active task names, too
    #[arg(long)]
    task: bool,
    /// Show the rules by which files are skipped
    #[arg(long, conflicts_with_all = ["paths", "task"])]
    filters: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Planned {
    Plan(Plan),
    Filters(Rules),
}

impl Command for Files {
    type Report = Planned;
    const EXAMPLE: &'static str = "files --task";
    const READ_ONLY: bool = true;

    fn run(self, host: &Host, _: Output) -> Result<Planned> {
        let workspace = Workspace::open(host)?;
        if self.filters {
            return Ok(Planned::Filters(Filters::new(&workspace.config.files).rules));
        }
        loading::plan(&workspace, &self.paths, self.task).map(Planned::Plan)
    }
}

fn entries(screen: &mut Screen, entries: &[&Entry]) {
    let row = |it: &&Entry| {
        let tokens = it.tokens.map(|tokens| format!("~{}", compact(tokens))).unwrap_or_default();
        vec![format!("  {}", it.reason), it.category.to_string(), tokens, it.path.clone()]
    };
    screen.table(
        &[Column::Fixed(""), Column::Fixed(""), Column::Figure(""), Column::Fixed("")],
        entries.iter().map(row),
    );
}

fn plan(screen: &mut Screen, plan: &Plan) {
    let [now, later, skipped] = [When::ReadNow, When::Later, When::Skip]
        .map(|when| plan.files.iter().filter(|it| it.action == when).collect::<Vec<_>>());
    if now.is_empty() {
        screen.line(t!("files-nothing-now"));
    } else {
        screen.heading(t!(
            "files-now",
            tokens = number(plan.tokens_now),
            budget = number(plan.budget)
        ));
        entries(screen, &now);
    }
    card::notes(screen, t!("files-maps"), &plan.maps);
    if !later.is_empty() {
        screen.heading(t!("files-later", files = number(later.len() as u64)));
        let shown = if screen.verbose { later.len() } else { later.len().min(LATER_SHOWN) };
        entries(screen, &later[..shown]);
        if shown < later.len() {
            screen.note(format!("  {}", t!("files-more")));
        }
    }
    if !skipped.is_empty() {
        screen.heading(t!("files-skip", files = number(skipped.len() as u64)));
        let mut by_reason = BTreeMap::<_, Vec<_>>::new();
        skipped.iter().for_each(|it| by_reason.entry(it.reason).or_default().push(&it.path));
        if screen.verbose {
            entries(screen, &skipped);
        } else {
            screen.fields(
                by_reason.into_iter().map(|(why, paths)| (why.to_string(), some_of(paths))),
            );
        }
    }
    screen.next(if screen.host.demo {
        "files --filters"
    } else {
        "note add map \"WHAT YOU FOUND\" --path FILE"
    });
}

impl Render for Planned {
    fn render(&self, screen: &mut Screen) {
        match self {
            Self::Plan(found) => plan(screen, found),
            Self::Filters(Rules { built_in, settings }) => {
                let built_in =
                    built_in.iter().map(|(why, rules)| (why.to_string(), rules.join(" ")));
                let own = [
                    ("files.skip", settings.skip.join(" ")),
                    ("files.keep", settings.keep.join(" ")),
                    ("files.max_bytes", number(settings.max_bytes)),
                    ("files.budget", number(settings.budget)),
                ];
                screen.fields(built_in.chain(own.map(|(key, value)| (key.to_owned(), value))));
                screen.note(t!("files-also"));
                screen.next("config get files");
            }
        }
    }
}

/// Shrink a command's output to its failures, head and tail
#[derive(clap::Args)]
pub struct Digest {
    /// The output, or - [default: standard input]
    file: Option<PathBuf>,
    /// The command that printed it, which picks a reducer's filter; it is not run
    #[arg(long, value_name = "CMD")]
    command: Option<String>,
}

impl Command for Digest {
    type Report = Shrunk;
    const EXAMPLE: &'static str = "digest build.log";

    fn run(self, host: &Host, _: Output) -> Result<Shrunk> {
        if self.file.is_none() && std::io::stdin().is_terminal() {
            return Err(refuse!(Usage, "no-output"));
        }
        shrink::output(
            host,
            self.file.as_deref().filter(|it| *it != Path::new("-")),
            self.command.as_deref(),
        )
    }
}

impl Render for Shrunk {
    fn render(&self, screen: &mut Screen) {
        let digested = &self.digested;
        screen.verbatim(Tone::Plain, &digested.text);
        if digested.omitted_failures > 0 {
            screen.toned(Tone::Warn, t!("digest-more-failures", count = digested.omitted_failures));
        }
        if digested.omitted_lines > 0 {
            let by = self.reducer.map_or("token-harness", |it| it.title());
            screen.blank();
            screen.note(t!(
                "digest-omitted",
                by = by,
                omitted = number(digested.omitted_lines),
                lines = number(digested.lines)
            ));
        }
        if let Some(path) = &self.full_text {
            screen.verbatim(Tone::Quiet, t!("check-log", log = screen.host.tilde(path)));
        }
    }
}
