//! `history`.

use projections::usage::history::{By, Figures, History, Row};
use projections::usage::trend::{Direction, Trend};
use schemars::JsonSchema;
use serde::Serialize;

use super::evidence;
use crate::books::Books;
use crate::cli::args::{AuditArgs, PeriodArgs, UsageArgs, one_of};
use crate::cli::screen::{Column, Screen};
use crate::cli::spreadsheet::{self, Sheet};
use crate::cli::{Command, Output, Project, Render};
use crate::error::{Error, Result};
use crate::host::Host;
use crate::import;
use crate::report::history::{HistoryReport, Request, report};
use crate::wording::format::{
    bar, capitalized, compact, count, number, period, price, short_session,
};

/// The rows that a screen shows unless it is verbose.
const SHOWN: usize = 31;
/// The room that the columns of figures need.
const FIGURES_WIDTH: usize = 54;

/// Tokens used and their list price, by day, project, model and more
#[derive(clap::Args)]
pub struct Args {
    /// What each row is
    #[arg(long, value_parser = one_of::<By>(), ignore_case = true, default_value = "day")]
    by: By,
    #[command(flatten)]
    period: PeriodArgs,
    #[command(flatten)]
    usage: UsageArgs,
    /// Print the rows as CSV
    #[arg(long, conflicts_with = "explain")]
    csv: bool,
    #[command(flatten)]
    audit: AuditArgs,
}

#[derive(Serialize, JsonSchema)]
pub struct Shown {
    #[serde(flatten)]
    report: HistoryReport,
    #[serde(skip)]
    csv: Option<String>,
    #[serde(skip)]
    narrowed: bool,
}

impl Command for Args {
    type Report = Shown;
    const EXAMPLE: &'static str = "history --by project --since 30d";
    const READ_ONLY: bool = true;
    const PROJECT: Project = Project::FILTER;

    fn run(self, host: &Host, output: Output) -> Result<Shown> {
        if self.csv && output.json {
            return Err(Error::usage("usage", "--csv and --json are two formats.")
                .hint("Give one of them."));
        }
        let (period, zone) = self.period.resolve(host)?;
        let books = Books::open(host)?;
        if self.audit.as_of.is_none() {
            books.import_usage(&import::progress())?;
        }
        let filter = self.usage.filter(&books, period)?;
        let narrowed = evidence::is_narrowed(&filter);
        let request = Request {
            by: self.by,
            filter,
            zone,
            scope: self.audit.scope(),
            explain: self.audit.explain,
        };
        let report = report(&books, request)?;
        let csv = self.csv.then(|| csv(&report.history, host.demo)).transpose()?;
        Ok(Shown { report, csv, narrowed })
    }
}

fn csv(history: &History, is_sample: bool) -> Result<String> {
    let columns = [
        "key",
        "requests",
        "input",
        "cacheRead",
        "cacheWrite",
        "output",
        "listPriceUsd",
        "priceComplete",
    ];
    let mut text = Vec::new();
    let mut sheet = Sheet::new(&mut text, &columns, is_sample)?;
    for Row { key, figures, .. } in &history.rows {
        let (key, tokens) = (spreadsheet::text(key), figures.tokens.to_array());
        let price = figures.list_price_usd.map(|price| price.to_string());
        sheet.row((key, figures.requests, tokens, price, figures.price_complete))?;
    }
    sheet.finish()?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}

impl Render for Shown {
    fn render(&self, screen: &mut Screen) {
        let HistoryReport { history, trend, searched, explanation } = &self.report;
        if let Some(csv) = &self.csv {
            return screen.raw(csv);
        }
        if history.rows.is_empty() {
            evidence::skipped(screen, history.skipped_lines);
            return evidence::no_usage(
                screen,
                "history",
                &covered(history),
                self.narrowed,
                searched,
            );
        }
        render(screen, history);
        screen.line(trend_line(trend));
        if let Some(explanation) = explanation {
            evidence::explanation(screen, explanation);
        }
        screen.next("savings --since 7d");
    }
}

fn covered(history: &History) -> String {
    period(history.period, history.timezone.parse().unwrap_or(chrono_tz::UTC))
}

/// The table and its notes, which `bundle show` prints too.
pub fn render(screen: &mut Screen, history: &History) {
    table(screen, history);
    notes(screen, history);
}

pub fn table(screen: &mut Screen, history: &History) {
    screen.heading(format!("Usage by {}, {} ({})", history.by, covered(history), history.timezone));
    screen.blank();
    let hidden = if screen.verbose { 0 } else { history.rows.len().saturating_sub(SHOWN) };
    let rows = if history.by.is_time() {
        &history.rows[hidden..]
    } else {
        &history.rows[..history.rows.len() - hidden]
    };
    // Bars follow the price, unless some of it is unknown.
    let size = |it: &Figures| {
        if history.totals.price_complete {
            it.list_price_usd.unwrap_or(0.0)
        } else {
            it.tokens.total() as f64
        }
    };
    let largest = rows.iter().map(|row| size(&row.figures)).fold(f64::MIN_POSITIVE, f64::max);
    let room = screen.width.saturating_sub(FIGURES_WIDTH);
    let labels: Vec<_> = rows.iter().map(|row| label(screen, history.by, row, room)).collect();
    let bar_width = room
        .saturating_sub(labels.iter().map(|it| it.chars().count()).max().unwrap_or(0).max(7) + 2)
        .min(20);

    let lines = rows.iter().zip(labels).map(|(row, label)| {
        cells(label, &row.figures, bar(size(&row.figures) / largest, bar_width))
    });
    let title = capitalized(&history.by.to_string());
    let figures = ["Requests", "Input", "Cached", "Written", "Output", "Price"].map(Column::Figure);
    let columns = [&[Column::Text(&title)], &figures[..], &[Column::Fixed("")]].concat();
    screen
        .table(&columns, lines.chain([cells("Total".to_owned(), &history.totals, String::new())]));
    screen.blank();
    if hidden > 0 {
        screen.note(format!(
            "The total includes {} not shown; --verbose lists all.",
            count(hidden, "row")
        ));
    }
}

fn label(screen: &Screen, by: By, row: &Row, room: usize) -> String {
    let full = if by == By::Project { screen.host.tilde(&row.key) } else { row.key.clone() };
    let (room, length) = (room.max(10), full.chars().count());
    match &row.session {
        _ if screen.verbose => full,
        Some(session) => {
            let project = session
                .project
                .as_deref()
                .and_then(|path| path.rsplit(['/', '\\']).next())
                .unwrap_or_default();
            let id = short_session(&row.key);
            format!("{id} {project:.width$}", width = room.saturating_sub(id.len() + 1))
        }
        None if length > room => {
            format!("…{}", full.chars().skip(length + 1 - room).collect::<String>())
        }
        None => full,
    }
}

fn cells(label: String, figures: &Figures, bar: String) -> Vec<String> {
    let tokens = figures.tokens.to_array().map(compact);
    [label, number(figures.requests)]
        .into_iter()
        .chain(tokens)
        .chain([price(figures), bar])
        .collect()
}

fn notes(screen: &mut Screen, history: &History) {
    screen.note(format!(
        "Input is uncached; Cached and Written are cache reads and writes. Price is an estimate at API list prices of {}, not a bill.",
        history.price_table
    ));
    for (models, note) in [
        (&history.unpriced_models, "Incomplete (+): no known price for"),
        (&history.overridden_models, "Your own prices apply to"),
    ] {
        if !models.is_empty() {
            screen.note(format!(
                "{note} {}.",
                Vec::from_iter(models.iter().map(String::as_str)).join(", ")
            ));
        }
    }
    if history.unattributed.total() > 0 {
        screen.note(format!(
            "Not in the table: {} that the client's own totals show beyond its request records (web searches, titles, cut replies).",
            count(history.unattributed.total(), "token")
        ));
    }
    evidence::skipped(screen, history.skipped_lines);
}

fn trend_line(trend: &Trend) -> String {
    match trend.change_percent.filter(|_| trend.direction != Direction::Unknown) {
        Some(change) => format!(
            "Trend: {}, {change:+.0}% tokens in the last 7 full days against the 7 before.",
            trend.direction
        ),
        None => "Trend: unknown until each of the last two weeks has 3 active days.".to_owned(),
    }
}
