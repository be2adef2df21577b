//! Text reports. Everything but [`Screen::raw`] is made printable and fitted to the terminal.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement, Row, Table, presets};

use super::PROGRAM;
use super::parser::Line;
use crate::error::{Diagnostic, Severity};
use crate::host::Host;
use crate::wording::format::printable;

pub(super) const SAMPLE_LABEL: &str = "Sample data (--demo): none of this is yours.";
const DEFAULT_WIDTH: usize = 80;
const BOLD: Style = Style::new().bold();

/// What a line means. The words must say it too, since colour is often off.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Quiet,
    Good,
    Warn,
    Bad,
}

impl Tone {
    fn style(self) -> Style {
        match self {
            Self::Plain => Style::new(),
            Self::Quiet => Style::new().dimmed(),
            Self::Good => AnsiColor::Green.on_default(),
            Self::Warn => AnsiColor::Yellow.on_default(),
            Self::Bad => AnsiColor::Red.on_default(),
        }
    }
}

/// A table column and its heading.
#[derive(Debug, Clone, Copy)]
pub enum Column<'a> {
    /// Text that wraps when the table is too wide.
    Text(&'a str),
    /// Text that is never broken: ids, dates, bars.
    Fixed(&'a str),
    /// Figures, aligned right.
    Figure(&'a str),
}

pub struct Screen {
    text: String,
    only_raw: bool,
    pub host: Host,
    pub width: usize,
    pub verbose: bool,
}

/// Wraps at spaces only, so that paths and commands can be copied.
pub(super) fn wrapping<'a>(width: usize) -> textwrap::Options<'a> {
    textwrap::Options::new(width)
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
}

impl Screen {
    pub fn new(host: &Host, verbose: bool) -> Self {
        let terminal = terminal_size::terminal_size_of(io::stdout());
        let width =
            terminal.map_or(DEFAULT_WIDTH, |(width, _)| usize::from(width.0).clamp(40, 110));
        Self { text: String::new(), only_raw: true, host: host.clone(), width, verbose }
    }

    fn push(&mut self, style: Style, line: &str) {
        self.only_raw = false;
        self.text += &format!("{style}{}{style:#}\n", line.trim_end());
    }

    /// Leading spaces indent every line of the paragraph.
    fn paragraph(&mut self, style: Style, text: &str) {
        let text = printable(text);
        let indent = &text[..text.len() - text.trim_start().len()];
        for line in textwrap::wrap(&text, wrapping(self.width).subsequent_indent(indent)) {
            self.push(style, &line);
        }
    }

    /// Starts a section.
    pub fn heading(&mut self, text: impl AsRef<str>) {
        self.blank();
        self.paragraph(BOLD, text.as_ref());
    }

    pub fn line(&mut self, text: impl AsRef<str>) {
        self.toned(Tone::Plain, text);
    }

    /// One item of a list.
    pub fn bullet(&mut self, text: impl AsRef<str>) {
        let options = wrapping(self.width).initial_indent("  - ").subsequent_indent("    ");
        for line in textwrap::wrap(&printable(text.as_ref()), options) {
            self.push(Style::new(), &line);
        }
    }

    /// Small print.
    pub fn note(&mut self, text: impl AsRef<str>) {
        self.toned(Tone::Quiet, text);
    }

    pub fn toned(&mut self, tone: Tone, text: impl AsRef<str>) {
        self.paragraph(tone.style(), text.as_ref());
    }

    /// Lines that must not be wrapped, such as a diff or a command.
    pub fn verbatim(&mut self, tone: Tone, text: impl AsRef<str>) {
        for line in text.as_ref().lines() {
            self.push(tone.style(), &printable(line));
        }
    }

    /// One empty line, unless there is one already.
    pub fn blank(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    /// Labels with their values aligned beside them.
    pub fn fields<L: AsRef<str>>(&mut self, fields: impl IntoIterator<Item = (L, String)>) {
        let rows =
            fields.into_iter().map(|(label, value)| vec![format!("  {}", label.as_ref()), value]);
        self.table(&[Column::Fixed(""), Column::Text("")], rows);
    }

    /// A table, without a heading row if no column has a heading.
    pub fn table(&mut self, columns: &[Column<'_>], rows: impl IntoIterator<Item = Vec<String>>) {
        let mut table = Table::new();
        table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
        table.set_width(self.width as u16);
        let headings =
            columns.iter().map(|(Column::Text(it) | Column::Fixed(it) | Column::Figure(it))| *it);
        let headed = headings.clone().any(|heading| !heading.is_empty());
        if headed {
            table.set_header(Row::from(headings));
        }
        table.add_rows(
            rows.into_iter().map(|row| Row::from(row.iter().map(|cell| printable(cell)))),
        );
        for (index, (column, kind)) in table.column_iter_mut().zip(columns).enumerate() {
            column.set_padding((if index == 0 { 0 } else { 2 }, 0));
            if let Column::Figure(_) = kind {
                column.set_cell_alignment(CellAlignment::Right);
            }
            if !matches!(kind, Column::Text(_)) {
                column.set_constraint(ColumnConstraint::ContentWidth);
            }
        }
        for (index, line) in table.lines().enumerate() {
            self.push(if headed && index == 0 { Tone::Quiet.style() } else { Style::new() }, &line);
        }
    }

    /// Ends the report with the one command to run next, given without the program's name.
    pub fn next(&mut self, command: impl AsRef<str>) {
        self.blank();
        let line = Line::new(command.as_ref().split(' '));
        let takes_demo = line.entry().is_some_and(|entry| entry.read_only);
        let lacks_demo = self.host.demo && takes_demo && !line.rest.contains(&"--demo".into());
        let demo = if lacks_demo { " --demo" } else { "" };
        self.push(BOLD, &printable(&format!("Next: {PROGRAM} {}{demo}", command.as_ref())));
    }

    /// Output for a program to read, exactly as given.
    pub fn raw(&mut self, text: impl AsRef<str>) {
        self.text += text.as_ref();
    }

    /// Whether all of it is for a program to read.
    pub fn is_raw(&self) -> bool {
        self.only_raw
    }

    pub fn print(&self) -> io::Result<()> {
        if self.only_raw {
            let mut stdout = io::stdout().lock();
            return stdout.write_all(self.text.as_bytes()).and_then(|()| stdout.flush());
        }
        let mut text = self.text.clone();
        if self.host.demo {
            let style = Tone::Warn.style();
            text.insert_str(0, &format!("{style}{SAMPLE_LABEL}{style:#}\n\n"));
        }
        // One write: the stream would otherwise flush at each style that it strips.
        let choice = anstream::AutoStream::choice(&io::stdout());
        if choice == anstream::ColorChoice::Never {
            text = anstream::adapter::strip_str(&text).to_string();
        }
        anstream::stdout().write_all(text.as_bytes())
    }
}

pub fn print_diagnostics(diagnostics: &[Diagnostic], verbose: bool) -> io::Result<()> {
    let mut stderr = anstream::stderr().lock();
    for Diagnostic { severity, message, path, remediation, .. } in diagnostics {
        let style = match severity {
            Severity::Error => Tone::Bad.style().bold(),
            Severity::Warning => Tone::Warn.style().bold(),
            Severity::Info if verbose => BOLD,
            Severity::Info => continue,
        };
        let message: Vec<_> = message.lines().map(printable).collect();
        writeln!(stderr, "{style}{severity}:{style:#} {}", message.join("\n  "))?;
        for (label, text) in [("file", path), ("hint", remediation)] {
            if let Some(text) = text {
                writeln!(stderr, "  {BOLD}{label}:{BOLD:#} {}", printable(text))?;
            }
        }
    }
    Ok(())
}
