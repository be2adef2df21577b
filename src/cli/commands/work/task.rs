//! `task list`, `show`, `start`, `block`, `unblock`, `drop`, `check` and `done`.

use projections::work::task::State;
use schemars::JsonSchema;
use serde::Serialize;

use super::card;
use super::offer::Offered;
use crate::cli::args::one_of;
use crate::cli::screen::{Screen, Tone};
use crate::cli::{Command, Output, Render};
use crate::error::{Exit, Result};
use crate::host::Host;
use crate::setup::Preview;
use crate::work::Workspace;
use crate::work::checks::{self, Attestation, Checked};
use crate::work::tasks::close::{self, Done};
use crate::work::tasks::lifecycle::{self, StartOptions, Started};
use crate::work::tasks::view::{self, TaskView};
use crate::work::tasks::{self, Filter, TaskList, TaskRow, archive};
use crate::work::text::t;
use crate::work::words::quoted;

/// List the project's tasks
#[derive(clap::Args)]
pub struct List {
    /// Only these states
    #[arg(long, value_parser = one_of::<State>(), ignore_case = true, value_delimiter = ',')]
    state: Vec<State>,
    /// Only this phase
    #[arg(long)]
    phase: Option<String>,
    /// Only this tag
    #[arg(long)]
    tag: Option<String>,
    /// Only open tasks whose dependencies are done, by priority
    #[arg(long)]
    ready: bool,
}

impl Command for List {
    type Report = TaskList;
    const EXAMPLE: &'static str = "task list --ready";
    const READ_ONLY: bool = true;

    fn run(self, host: &Host, _: Output) -> Result<TaskList> {
        let filter =
            Filter { states: self.state, phase: self.phase, tag: self.tag, ready: self.ready };
        tasks::list(&Workspace::open(host)?, &filter)
    }
}

impl Render for TaskList {
    fn render(&self, screen: &mut Screen) {
        let hidden = card::hidden(screen, self.tasks.len());
        card::rows(screen, &self.tasks[..self.tasks.len() - hidden]);
        card::more(screen, hidden);
        match self.tasks.first() {
            None => {
                screen.line(t!("list-no-tasks"));
                screen.next("task add \"TITLE\"");
            }
            Some(first) if first.is_ready() && !screen.host.demo => {
                screen.next(format!("task start {}", quoted(&first.id)))
            }
            Some(first) => screen.next(format!("task show {}", quoted(&first.id))),
        }
    }
}

/// A task's contract, steps and notes, and what is proven
#[derive(clap::Args)]
pub struct Show {
    /// The task [default: the active one]
    id: Option<String>,
}

impl Command for Show {
    type Report = TaskView;
    const EXAMPLE: &'static str = "task show T-4k7m2";
    const READ_ONLY: bool = true;

    fn run(self, host: &Host, _: Output) -> Result<TaskView> {
        view::show(&Workspace::open(host)?, self.id.as_deref())
    }
}

impl Render for TaskView {
    fn render(&self, screen: &mut Screen) {
        card::contract(screen, self);
        card::evidence(screen, self);
        screen.next(if screen.host.demo { "session" } else { &self.next });
    }
}

#[derive(clap::Args)]
pub(super) struct StartFlags {
    /// Put this worktree's active task back first
    #[arg(long)]
    switch: bool,
    /// Approve a risky contract
    #[arg(long)]
    yes: bool,
}

impl StartFlags {
    pub(super) fn options(&self, take: bool) -> StartOptions {
        StartOptions { switch: self.switch, take, approved: self.yes }
    }
}

/// Make a task the active one of this worktree
#[derive(clap::Args)]
pub struct Start {
    /// The task [default: the first that is ready]
    id: Option<String>,
    #[command(flatten)]
    flags: StartFlags,
    /// Take it from another worktree
    #[arg(long)]
    take: bool,
}

impl Command for Start {
    type Report = Started;
    const EXAMPLE: &'static str = "task start T-4k7m2";

    fn run(self, host: &Host, _: Output) -> Result<Started> {
        lifecycle::start(&Workspace::open(host)?, self.id.as_deref(), self.flags.options(self.take))
    }
}

impl Render for Started {
    fn render(&self, screen: &mut Screen) {
        card::contract(screen, &self.task);
        card::demands(screen, &self.task.checks);
        for playbook in &self.playbooks {
            screen.heading(format!("{} {}", t!("card-playbook"), playbook.name));
            super::playbook::text(screen, playbook);
        }
        card::notes(screen, t!("card-memory"), &self.memory);
        card::notes(screen, t!("card-maps"), &self.maps);
        if !self.suggested.is_empty() {
            screen.blank();
            screen.note(t!("start-suggested", names = self.suggested.join(", ")));
        }
        if self.needs_approval {
            screen.blank();
            screen.toned(Tone::Warn, t!("start-needs-approval"));
            screen.next(format!("task start {} --yes", quoted(&self.task.row.id)));
        } else {
            screen.next(&self.task.next);
        }
    }

    fn exit(&self) -> Exit {
        if self.needs_approval { Exit::NeedsApproval } else { Exit::Ok }
    }
}

/// A task after a change.
#[derive(Serialize, JsonSchema)]
pub struct Changed(pub TaskRow);

impl Render for Changed {
    fn render(&self, screen: &mut Screen) {
        let row = &self.0;
        card::title(screen, row);
        screen.next(match row.state {
            State::Active => "task show".to_owned(),
            State::Open if row.is_ready() => format!("task start {}", quoted(&row.id)),
            _ => "task list --ready".to_owned(),
        });
    }
}

/// Set a task aside until something else happens
#[derive(clap::Args)]
pub struct Block {
    /// The task [default: the active one]
    id: Option<String>,
    /// What it waits for
    #[arg(short, long, value_name = "TEXT")]
    reason: String,
}

impl Command for Block {
    type Report = Changed;
    const EXAMPLE: &'static str = r#"task block -r "Waiting for the API key""#;

    fn run(self, host: &Host, _: Output) -> Result<Changed> {
        lifecycle::block(&Workspace::open(host)?, self.id.as_deref(), &self.reason).map(Changed)
    }
}

/// Open a blocked task again
#[derive(clap::Args)]
pub struct Unblock {
    /// The task [default: the only blocked one]
    id: Option<String>,
}

impl Command for Unblock {
    type Report = Changed;
    const EXAMPLE: &'static str = "task unblock T-4k7m2";

    fn run(self, host: &Host, _: Output) -> Result<Changed> {
        lifecycle::unblock(&Workspace::open(host)?, self.id.as_deref()).map(Changed)
    }
}

/// Close a task without doing it
#[derive(clap::Args)]
pub struct Abandon {
    /// The task [default: the active one]
    id: Option<String>,
    /// Why
    #[arg(short, long, value_name = "TEXT", required_unless_present = "successor")]
    reason: Option<String>,
    /// The task that takes its place
    #[arg(long = "for", value_name = "ID")]
    successor: Option<String>,
}

impl Command for Abandon {
    type Report = Changed;
    const EXAMPLE: &'static str = r#"task drop T-4k7m2 -r "No longer needed""#;

    fn run(self, host: &Host, _: Output) -> Result<Changed> {
        let (reason, successor) = (self.reason.as_deref(), self.successor.as_deref());
        close::abandon(&Workspace::open(host)?, self.id.as_deref(), reason, successor).map(Changed)
    }
}

/// Run a task's checks and record the evidence
#[derive(clap::Args)]
pub struct Check {
    /// A task, checks by name, or a task and then checks [default: all of the active task's]
    #[arg(value_name = "ID|NAME")]
    words: Vec<String>,
    /// Approve commands that came by clone or pull, or that ask every time
    #[arg(long, conflicts_with = "attest")]
    yes: bool,
    /// Record a manual check in place of running any
    #[arg(long, value_name = "NAME", requires = "observed")]
    attest: Option<String>,
    /// What was seen
    #[arg(long, value_name = "TEXT", requires = "attest")]
    observed: Option<String>,
    /// What was seen was wrong
    #[arg(long, requires = "attest")]
    fail: bool,
}

impl Command for Check {
    type Report = Checked;
    const EXAMPLE: &'static str = "task check unit";

    fn run(self, host: &Host, _: Output) -> Result<Checked> {
        let workspace = Workspace::open(host)?;
        let Some((name, observed)) = self.attest.zip(self.observed) else {
            return checks::check(&workspace, &self.words, self.yes);
        };
        let attestation = Attestation { name, observed, passed: !self.fail };
        checks::attest(&workspace, self.words.first().map(String::as_str), &attestation)
    }
}

impl Render for Checked {
    fn render(&self, screen: &mut Screen) {
        card::results(screen, &self.checks);
        if self.checks.is_empty() {
            screen.toned(Tone::Warn, t!("obstacle-no-check"));
        }
        if self.row.state.is_closed() {
            screen.blank();
            card::title(screen, &self.row);
        }
        if card::awaits_approval(&self.checks) {
            return screen.next(format!("task check {} --yes", quoted(&self.row.id)));
        }
        screen.next(&self.next);
    }

    fn exit(&self) -> Exit {
        if self.passed { Exit::Ok } else { card::refusal(&self.checks) }
    }
}

/// Run what is unproven, and close the task if all of it passes
#[derive(clap::Args)]
pub struct Finish {
    /// The task [default: the active one]
    id: Option<String>,
    /// Close it anyway, marked as unverified
    #[arg(long, value_name = "REASON")]
    unverified: Option<String>,
    /// Approve commands that came by clone or pull, or that ask every time
    #[arg(long)]
    yes: bool,
}

impl Command for Finish {
    type Report = Done;
    const EXAMPLE: &'static str = "task done";

    fn run(self, host: &Host, _: Output) -> Result<Done> {
        close::done(
            &Workspace::open(host)?,
            self.id.as_deref(),
            self.unverified.as_deref(),
            self.yes,
        )
    }
}

impl Render for Done {
    fn render(&self, screen: &mut Screen) {
        card::results(screen, &self.checks);
        screen.blank();
        if self.record.is_some() {
            card::title(screen, &self.row);
        } else {
            screen.toned(Tone::Bad, t!("done-refused", id = self.row.id));
        }
        card::obstacles(screen, &self.obstacles);
        screen.next(match self.record {
            Some(_) => "task list --ready".to_owned(),
            None if card::awaits_approval(&self.checks) => {
                format!("task done {} --yes", quoted(&self.row.id))
            }
            None => view::way_past(&self.row, &self.checks, self.obstacles.first()),
        });
    }

    fn exit(&self) -> Exit {
        if self.record.is_some() { Exit::Ok } else { card::refusal(&self.checks) }
    }
}

/// Plan moving old closed tasks to .token-harness/archive/
#[derive(clap::Args)]
pub struct Archive {
    /// How long ago they must have closed
    #[arg(long, default_value_t = archive::DEFAULT_DAYS)]
    days: u32,
}

impl Command for Archive {
    type Report = Offered<Preview>;
    const EXAMPLE: &'static str = "task archive --days 90";

    fn run(self, host: &Host, output: Output) -> Result<Self::Report> {
        Offered::new(host, output, archive::plan(&Workspace::open(host)?, self.days)?)
    }
}
