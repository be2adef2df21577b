//! `handoff`.

use projections::handoff::{DEFAULT_MAX_BYTES, Draft, Refusal};

use crate::cli::screen::Screen;
use crate::cli::{Command, Output, Render};
use crate::error::{Error, Result};
use crate::host::Host;
use crate::work::sessions::handoff::{self, Written};
use crate::work::text::t;

/// Write a short note that another session or agent can continue from
#[derive(clap::Args)]
pub struct Write {
    /// What the work is for [default: the active task]
    #[arg(long, value_name = "TEXT")]
    objective: Option<String>,
    /// The first thing to do next [default: the last `next` note, or the next step]
    #[arg(long, value_name = "TEXT")]
    next_action: Option<String>,
    /// Something that is settled (repeatable)
    #[arg(long = "decision", value_name = "TEXT")]
    decisions: Vec<String>,
    /// A file that was changed (repeatable)
    #[arg(long = "changed-file", value_name = "PATH")]
    changed_files: Vec<String>,
    /// A check that was run, and its result (repeatable)
    #[arg(long, value_name = "TEXT")]
    validation: Vec<String>,
    /// An open question or risk (repeatable)
    #[arg(long, value_name = "TEXT")]
    unresolved: Vec<String>,
    /// The most that the note may take, in UTF-8 bytes (at least 256)
    #[arg(long, value_name = "BYTES", default_value_t = DEFAULT_MAX_BYTES)]
    max_bytes: usize,
    /// Keep it in .token-harness/local/handoffs/
    #[arg(long)]
    save: bool,
}

impl Command for Write {
    type Report = Written;
    const EXAMPLE: &'static str = r#"handoff --objective "Fix the parser" --next-action "Test it""#;

    fn run(self, host: &Host, _: Output) -> Result<Written> {
        let Self {
            objective, next_action, decisions, changed_files, validation, unresolved, ..
        } = self;
        let (objective, next_action) =
            (objective.unwrap_or_default(), next_action.unwrap_or_default());
        let draft =
            Draft { objective, decisions, changed_files, validation, unresolved, next_action };
        handoff::write(host, draft, self.max_bytes, self.save)
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::usage("bad-handoff", refusal.to_string()).hint(match refusal {
            Refusal::NoObjective => "Say what the work is for with --objective.",
            Refusal::NoNextAction => "Say what to do first with --next-action.",
            Refusal::TooSmall => "Raise --max-bytes.",
        })
    }
}

impl Render for Written {
    fn render(&self, screen: &mut Screen) {
        screen.raw(&self.handoff.markdown);
        if let Some(path) = &self.saved {
            screen.blank();
            screen.note(t!("handoff-saved", path = path));
        }
    }
}
