//! `note add`, `list`, `show`, `rm`, `keep` and `reject`.

use std::path::PathBuf;

use projections::work::note::NoteKind;
use schemars::JsonSchema;
use serde::Serialize;

use super::card;
use super::offer::Offered;
use crate::cli::args::one_of;
use crate::cli::screen::{Column, Screen};
use crate::cli::{Command, Output, Render};
use crate::error::{Exit, Result};
use crate::host::Host;
use crate::setup::Preview;
use crate::work::notes::{self, Filter, NewNote, NoteList, NoteView, Removal};

use crate::work::text::t;
use crate::work::words::{clip, one_line, quoted};
use crate::work::{Workspace, memory, tasks};

/// `--brief` shows the newest notes, each cut short, so that it fits a handoff.
const BRIEF_NOTES: usize = 12;
const BRIEF_BYTES: usize = 140;

fn kind(view: &NoteView) -> String {
    let kind = view.note.about.kind;
    match (view.stale, view.candidate) {
        (true, _) => t!("note-stale", kind = kind),
        (_, true) => t!("note-candidate", kind = kind),
        _ if view.unreviewed => t!("note-unreviewed", kind = kind),
        _ => kind.to_string(),
    }
}

pub(super) fn line(view: &NoteView) -> String {
    format!("{} {}: {}", view.note.id, kind(view), one_line(&view.note.text))
}

/// Write down progress, knowledge, or a lesson
#[derive(clap::Args)]
pub struct Add {
    /// What sort of note it is
    #[arg(value_parser = one_of::<NoteKind>(), ignore_case = true)]
    kind: NoteKind,
    /// What it says, in quotes
    text: String,
    /// A tag (repeatable)
    #[arg(long = "tag", value_name = "TAG", value_delimiter = ',')]
    tags: Vec<String>,
    /// The task that it is about [default: the active one]
    #[arg(long, value_name = "ID")]
    task: Option<String>,
    /// How it came up
    #[arg(long, value_name = "TEXT")]
    context: Option<String>,
    /// More about it
    #[arg(long, value_name = "TEXT")]
    details: Option<String>,
    /// What follows from it
    #[arg(long, value_name = "TEXT")]
    impact: Option<String>,
    /// A file that it is about; a map goes stale when one changes (repeatable)
    #[arg(long = "path", value_name = "FILE")]
    paths: Vec<PathBuf>,
}

impl Command for Add {
    type Report = NoteView;
    const EXAMPLE: &'static str = r#"note add decision "Prices are whole cents" --tag money"#;

    fn run(self, host: &Host, _: Output) -> Result<NoteView> {
        let Self { kind, text, tags, task, context, details, impact, paths } = self;
        notes::add(
            &Workspace::open(host)?,
            NewNote { kind, text, tags, task, context, details, impact, paths },
        )
    }
}

impl Render for NoteView {
    fn render(&self, screen: &mut Screen) {
        let about = self.note.about.clone();
        screen.heading(format!("{} {}", self.note.id, kind(self)));
        self.note.text.lines().for_each(|line| screen.line(format!("  {line}")));
        let fields = [
            (t!("note-task"), about.task.map(|id| id.to_string())),
            (t!("card-tags"), Some(about.tags.join(", "))),
            (t!("note-context"), about.context),
            (t!("note-details"), about.details),
            (t!("note-impact"), about.impact),
            (t!("note-paths"), Some(about.paths.into_keys().collect::<Vec<_>>().join(", "))),
        ];
        let fields =
            fields.into_iter().filter_map(|(label, value)| Some((label, one_line(&value?))));
        let fields: Vec<_> = fields.filter(|(_, value)| !value.is_empty()).collect();
        if !fields.is_empty() {
            screen.fields(fields);
        }
        if self.candidate || self.unreviewed {
            screen.next(format!("note keep {}", quoted(&self.note.id)));
        }
    }
}

#[derive(clap::Args)]
#[group(id = "filter", multiple = true)]
struct Selection {
    /// Only these kinds
    #[arg(long, value_parser = one_of::<NoteKind>(), ignore_case = true, value_delimiter = ',')]
    kind: Vec<NoteKind>,
    /// Only this tag
    #[arg(long)]
    tag: Option<String>,
    /// Only this task's
    #[arg(long, value_name = "ID")]
    task: Option<String>,
    /// Only maps whose files have changed
    #[arg(long)]
    stale: bool,
}

impl Selection {
    fn filter(self, workspace: &Workspace, query: Option<String>) -> Result<Filter> {
        let find = |id: String| tasks::find(workspace, Some(&id)).map(|file| file.task.id);
        let task = self.task.map(find).transpose()?;
        Ok(Filter { query, kinds: self.kind, tag: self.tag, task, stale: self.stale })
    }
}

/// List or search the notes
#[derive(clap::Args)]
pub struct List {
    /// Words that a note must have
    query: Vec<String>,
    #[command(flatten)]
    selection: Selection,
    /// Count them by kind and tag
    #[arg(long, conflicts_with = "brief")]
    stats: bool,
    /// Only the newest, short enough for a handoff
    #[arg(long)]
    brief: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Listed {
    #[serde(flatten)]
    list: NoteList,
    #[serde(skip)]
    stats: bool,
    #[serde(skip)]
    brief: bool,
}

impl Command for List {
    type Report = Listed;
    const EXAMPLE: &'static str = "note list cents --kind decision";
    const READ_ONLY: bool = true;

    fn run(self, host: &Host, _: Output) -> Result<Listed> {
        let workspace = Workspace::open(host)?;
        let mut notes = notes::matching(
            &workspace,
            &self.selection.filter(&workspace, Some(self.query.join(" ")))?,
        )?;
        if self.brief {
            notes.drain(..notes.len().saturating_sub(BRIEF_NOTES));
        }
        Ok(Listed { list: NoteList::of(notes), stats: self.stats, brief: self.brief })
    }
}

impl Render for Listed {
    fn render(&self, screen: &mut Screen) {
        let NoteList { notes, by_kind, by_tag } = &self.list;
        let Some(newest) = notes.last() else {
            screen.line(t!("list-no-notes"));
            return screen.next("note add finding \"TEXT\"");
        };
        if self.brief {
            return notes
                .iter()
                .for_each(|it| screen.line(format!("- {}", clip(&line(it), BRIEF_BYTES))));
        }
        if self.stats {
            screen.heading(t!("note-by-kind"));
            screen
                .fields(by_kind.iter().map(|(kind, count)| (kind.to_string(), count.to_string())));
            if !by_tag.is_empty() {
                screen.heading(t!("note-by-tag"));
                screen.fields(by_tag.iter().map(|(tag, count)| (tag, count.to_string())));
            }
        } else {
            let row =
                |it: &NoteView| vec![it.note.id.to_string(), kind(it), clip(&it.note.text, 300)];
            let hidden = card::hidden(screen, notes.len());
            card::more(screen, hidden);
            screen.table(
                &[Column::Fixed(""), Column::Fixed(""), Column::Text("")],
                notes[hidden..].iter().map(row),
            );
        }
        screen.next(format!("note show {}", quoted(&newest.note.id)));
    }
}

/// One note in full
#[derive(clap::Args)]
pub struct Show {
    /// Its id, from `note list`
    id: String,
}

impl Command for Show {
    type Report = NoteView;
    const EXAMPLE: &'static str = "note show N-9x2cd";
    const READ_ONLY: bool = true;

    fn run(self, host: &Host, _: Output) -> Result<NoteView> {
        notes::show(&Workspace::open(host)?, &self.id)
    }
}

/// Remove notes; the ledger keeps their history
#[derive(clap::Args)]
pub struct Remove {
    /// Their ids, from `note list`
    #[arg(value_name = "ID", required_unless_present = "filter", conflicts_with = "filter")]
    ids: Vec<String>,
    #[command(flatten)]
    selection: Selection,
}

#[derive(Serialize, JsonSchema)]
pub struct Removed {
    removed: Vec<NoteView>,
    /// The plan that removes the memory among them.
    #[serde(flatten)]
    plan: Option<Offered<Preview>>,
}

impl Command for Remove {
    type Report = Removed;
    const EXAMPLE: &'static str = "note rm --stale";

    fn run(self, host: &Host, output: Output) -> Result<Removed> {
        let workspace = Workspace::open(host)?;
        let filter = self.selection.filter(&workspace, None)?;
        let Removal { removed, plan } = notes::remove(&workspace, &self.ids, &filter)?;
        Ok(Removed {
            removed,
            plan: plan.map(|plan| Offered::new(host, output, plan)).transpose()?,
        })
    }
}

impl Render for Removed {
    fn render(&self, screen: &mut Screen) {
        if self.plan.is_none() || !self.removed.is_empty() {
            screen.line(t!("note-removed", count = self.removed.len()));
        }
        self.removed.iter().for_each(|note| screen.bullet(clip(&line(note), BRIEF_BYTES)));
        self.plan.iter().for_each(|plan| plan.render(screen));
    }

    fn exit(&self) -> Exit {
        self.plan.as_ref().map_or(Exit::Ok, Render::exit)
    }
}

/// Plan a candidate's promotion to memory, which later sessions are told
#[derive(clap::Args)]
pub struct Keep {
    /// The candidate's id, from `note list`
    id: String,
}

impl Command for Keep {
    type Report = Offered<Preview>;
    const EXAMPLE: &'static str = "note keep N-7hq3a";

    fn run(self, host: &Host, output: Output) -> Result<Self::Report> {
        Offered::new(host, output, memory::keep(&Workspace::open(host)?, &self.id)?)
    }
}

/// Decline a candidate, so that it is never proposed again
#[derive(clap::Args)]
pub struct Reject {
    /// The candidate's id, from `note list`
    id: String,
}

impl Command for Reject {
    type Report = Removed;
    const EXAMPLE: &'static str = "note reject N-7hq3a";

    fn run(self, host: &Host, _: Output) -> Result<Removed> {
        Ok(Removed {
            removed: vec![memory::reject(&Workspace::open(host)?, &self.id)?],
            plan: None,
        })
    }
}
