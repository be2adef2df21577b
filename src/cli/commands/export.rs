//! `export`.

use std::io::{BufWriter, Write};
use std::path::PathBuf;

use projections::ids::Seq;
use schemars::JsonSchema;
use serde::Serialize;

use crate::books::Books;
use crate::cli::args::new_file;
use crate::cli::screen::Screen;
use crate::cli::spreadsheet::{self, Sheet};
use crate::cli::{Command, Output, Project, Render};
use crate::error::{Diagnostic, Error, Result};
use crate::host::Host;
use crate::import;
use crate::report::flat::{self, ReductionRow, Request, Row, UsageRow};
use crate::sys::files;
use crate::wording::format::count;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Table {
    Usage,
    Reductions,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Jsonl,
    Csv,
}

/// One row per request or reduction, for a warehouse or spreadsheet
#[derive(clap::Args)]
pub struct Args {
    /// What each row is
    #[arg(ignore_case = true)]
    table: Table,
    /// How rows are written
    #[arg(long, default_value = "jsonl", ignore_case = true)]
    format: Format,
    /// Short for --format csv, as in `history`
    #[arg(long, conflicts_with = "format")]
    csv: bool,
    /// Only the rows that changed after this event
    #[arg(long, value_name = "SEQ")]
    after: Option<Seq>,
    /// Write to this file instead of stdout
    #[arg(long, value_name = "FILE", value_parser = new_file())]
    out: Option<PathBuf>,
    /// Give projects and branches by name, not by salted id
    #[arg(long)]
    include_names: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Exported {
    /// Null if the rows went to stdout.
    path: Option<String>,
    rows: u64,
    /// What to give as `--after` next time.
    last_seq: Seq,
}

impl Command for Args {
    type Report = Exported;
    const EXAMPLE: &'static str = "export usage --format csv --out usage.csv";
    const READ_ONLY: bool = true;
    const PROJECT: Project = Project::Refused;

    fn run(self, host: &Host, output: Output) -> Result<Exported> {
        if output.json && self.out.is_none() {
            let error = Error::usage("usage", "With --json the rows need a file of their own.");
            return Err(error.hint("Add --out FILE, or leave out --json."));
        }
        let books = Books::open(host)?;
        books.import(&import::progress())?;
        let write = |to: &mut dyn Write| match self.table {
            Table::Usage => self.write::<UsageRow>(&books, to),
            Table::Reductions => self.write::<ReductionRow>(&books, to),
        };
        let (rows, last_seq) = match &self.out {
            Some(path) => files::write_atomic_with(path, |file| write(file))?,
            None => write(&mut std::io::stdout().lock())?,
        };
        host.report(Diagnostic::info("exported", format!("Next time, add --after {last_seq}.")));
        Ok(Exported { path: self.out.map(|path| path.display().to_string()), rows, last_seq })
    }
}

/// A row of `--demo`, which says so as a [`Sheet`]'s does.
#[derive(Serialize)]
struct Sample<'a, R> {
    #[serde(flatten)]
    row: &'a R,
    sample: bool,
}

impl Args {
    fn write<R: Row>(&self, books: &Books, to: &mut dyn Write) -> Result<(u64, Seq)> {
        let mut request =
            Request { after: self.after, include_names: self.include_names, escape: None };
        let (mut to, mut rows) = (BufWriter::with_capacity(1 << 16, to), 0);
        let is_sample = books.host().demo;
        let last_seq = if self.csv || self.format == Format::Csv {
            request.escape = Some(spreadsheet::text);
            let mut sheet = Sheet::new(&mut to, R::COLUMNS, is_sample)?;
            let last_seq = flat::export(books, &request, |row: &R| {
                rows += 1;
                sheet.row(row)
            })?;
            sheet.finish().map(|()| last_seq)?
        } else {
            flat::export(books, &request, |row: &R| {
                rows += 1;
                match is_sample {
                    true => serde_json::to_writer(&mut to, &Sample { row, sample: true })?,
                    false => serde_json::to_writer(&mut to, row)?,
                }
                Ok(writeln!(to)?)
            })?
        };
        to.flush()?;
        Ok((rows, last_seq))
    }
}

impl Render for Exported {
    fn render(&self, screen: &mut Screen) {
        if let Some(path) = &self.path {
            screen.line(format!(
                "Wrote {} to {path}. Next time, add --after {}.",
                count(self.rows, "row"),
                self.last_seq
            ));
        }
    }
}
