//! `session`, `session list`, `session new` and `session close`.

use projections::work::note::Note;
use projections::work::session::Ending;
use schemars::JsonSchema;
use serde::Serialize;

use super::card::{self, not_measured};
use crate::cli::screen::{Column, Screen};
use crate::cli::{Command, Output, Render};
use crate::error::Result;
use crate::host::Host;
use crate::wording::format::{compact, number, printable};
use crate::work::Workspace;
use crate::work::sessions::report::{self, Detail, SessionReport, TouchedFile};
use crate::work::sessions::{self, SessionList, SessionRow, Turned};
use crate::work::text::t;
use crate::work::words::clip;

/// How full the agent's context is, and what it has touched
#[derive(clap::Args)]
pub struct Show {
    /// The session [default: the current or latest one]
    id: Option<String>,
    /// Add tokens by task, and each file
    #[arg(long, conflicts_with = "line")]
    full: bool,
    /// One line, for a status bar
    #[arg(long)]
    line: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Shown {
    #[serde(flatten)]
    report: SessionReport,
    #[serde(skip)]
    line: bool,
}

impl Command for Show {
    type Report = Shown;
    const EXAMPLE: &'static str = "session --full";
    const READ_ONLY: bool = true;

    fn run(self, host: &Host, _: Output) -> Result<Shown> {
        let report = report::show(&Workspace::open(host)?, self.id.as_deref(), self.full)?;
        Ok(Shown { report, line: self.line })
    }
}

pub fn context(report: &SessionReport, figure: fn(u64) -> String) -> String {
    match (report.context_used, report.context_limit.zip(report.context_percent)) {
        (None, _) => not_measured(),
        (Some(used), None) => t!("session-used", used = figure(used)),
        (Some(used), Some((limit, percent))) => {
            t!("session-used-of", used = figure(used), limit = figure(limit), percent = percent)
        }
    }
}

impl Render for Shown {
    fn render(&self, screen: &mut Screen) {
        let report = &self.report;
        if self.line {
            let task = report.task.as_ref().map(|id| format!("{id} | ")).unwrap_or_default();
            let line = format!("{task}{}: {}", t!("session-context"), context(report, compact));
            return screen.raw(printable(&line) + "\n");
        }
        match report.id.as_ref().zip(report.harness) {
            Some((id, harness)) => {
                screen.heading(t!("session-heading", agent = harness.title(), id = id))
            }
            None => screen.heading(t!("session-none")),
        }
        let count = |value: Option<u32>| value.map_or_else(not_measured, number);
        let mut fields = vec![
            (t!("session-context"), context(report, number)),
            (t!("session-remaining"), report.context_remaining.map_or_else(not_measured, number)),
            (t!("session-compactions"), count(report.compactions)),
            (t!("session-read"), count(report.files_read)),
            (t!("session-edited"), count(report.files_edited)),
            (t!("session-commands"), count(report.commands)),
        ];
        fields.extend(report.model.as_ref().map(|model| (t!("session-model"), model.to_string())));
        fields.extend(report.task.as_ref().map(|id| (t!("note-task"), id.to_string())));
        screen.fields(fields);
        report.detail.iter().for_each(|it| detail(screen, it));
        screen.next(match (report.context_used, report.context_limit) {
            _ if screen.host.demo => "session list",
            (Some(_), None) => "config set context.budget TOKENS",
            (Some(_), _) => "handoff --save",
            _ => "task list",
        });
    }
}

fn detail(screen: &mut Screen, detail: &Detail) {
    if !detail.tasks.is_empty() {
        screen.heading(t!("session-by-task"));
        screen.fields(
            detail.tasks.iter().map(|(id, tokens)| (id.as_str(), card::tokens(Some(tokens)))),
        );
    }
    if !detail.files.is_empty() {
        screen.heading(t!("note-paths"));
        let row = |file: &TouchedFile| {
            let state = match file {
                TouchedFile { stale: true, .. } => t!("session-file-stale"),
                TouchedFile { edited: true, .. } => t!("session-file-edited"),
                _ => t!("session-file-read"),
            };
            vec![format!("  {}", file.category), file.path.clone(), state]
        };
        screen.table(
            &[Column::Fixed(""), Column::Text(""), Column::Fixed("")],
            detail.files.iter().map(row),
        );
    }
}

fn notes(screen: &mut Screen, notes: &[Note]) {
    notes
        .iter()
        .for_each(|note| screen.bullet(format!("{}: {}", note.about.kind, clip(&note.text, 200))));
}

/// Past sessions, with their notes and handoffs
#[derive(clap::Args)]
pub struct List {
    /// How many to show
    #[arg(long, short = 'n', value_name = "N", default_value_t = 20)]
    limit: usize,
}

impl Command for List {
    type Report = SessionList;
    const EXAMPLE: &'static str = "session list";
    const READ_ONLY: bool = true;

    fn run(self, host: &Host, _: Output) -> Result<SessionList> {
        sessions::list(&Workspace::open(host)?, self.limit)
    }
}

impl Render for SessionList {
    fn render(&self, screen: &mut Screen) {
        for SessionRow { session, notes: its_notes } in &self.sessions {
            let opened =
                session.opened_at.with_timezone(&screen.host.timezone()).format("%Y-%m-%d %H:%M");
            let state = match session.ending {
                None => t!("session-open"),
                Some(Ending::Closed) => t!("session-closed"),
                Some(Ending::Interrupted) => t!("session-interrupted"),
            };
            let agent = session.harness.map(|it| format!("{} ", it.title())).unwrap_or_default();
            screen.heading(format!("{opened} {agent}{} ({state})", session.id));
            if let Some(used) = session.usage.as_ref().and_then(|usage| usage.context_used) {
                screen.line(format!(
                    "  {}: {}",
                    t!("session-context"),
                    t!("session-used", used = number(used))
                ));
            }
            session
                .saved_handoff
                .iter()
                .chain(&session.handoff)
                .for_each(|path| screen.line(format!("  {path}")));
            notes(screen, its_notes);
        }
        if self.sessions.is_empty() {
            screen.line(t!("list-no-sessions"));
        }
        screen.next(if self.sessions.is_empty() { "init" } else { "session" });
    }
}

/// Close the current period and open a fresh one
#[derive(clap::Args)]
pub struct New {}

impl Command for New {
    type Report = Turned;
    const EXAMPLE: &'static str = "session new";

    fn run(self, host: &Host, _: Output) -> Result<Turned> {
        sessions::close(&Workspace::open(host)?, true)
    }
}

/// Save a handoff and archive the progress notes
#[derive(clap::Args)]
pub struct Close {}

impl Command for Close {
    type Report = Turned;
    const EXAMPLE: &'static str = "session close";

    fn run(self, host: &Host, _: Output) -> Result<Turned> {
        sessions::close(&Workspace::open(host)?, false)
    }
}

impl Render for Turned {
    fn render(&self, screen: &mut Screen) {
        if let Some(path) = self.closed.as_ref().and_then(|session| session.handoff.as_ref()) {
            screen.line(t!("session-saved", path = path));
        }
        if let Some(session) = &self.opened {
            screen.line(t!("session-opened", id = session.id));
        }
        if !self.carried.is_empty() {
            screen.heading(t!("session-carried"));
            notes(screen, &self.carried);
        }
        screen.next("up");
    }
}
