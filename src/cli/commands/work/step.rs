//! `task step add`, `done`, `undo` and `sync`.

use projections::work::check::{Check, Standing};

use super::card;
use crate::cli::screen::Screen;
use crate::cli::{Command, Output, Render};
use crate::error::{Exit, Result};
use crate::host::Host;
use crate::work::Workspace;
use crate::work::tasks::steps::{self, Steps};
use crate::work::tasks::view::way_past;
use crate::work::text::{some_of, t};
use crate::work::words::quoted;

#[derive(clap::Args)]
struct Which {
    /// The task [default: the active one]
    #[arg(long, value_name = "ID")]
    task: Option<String>,
}

/// Add a step
#[derive(clap::Args)]
pub struct Add {
    /// What to do
    text: String,
    /// A command that must pass before the step is ticked
    #[arg(long, value_name = "NAME=CMD", value_parser = super::contract::check)]
    check: Option<Check>,
    #[command(flatten)]
    which: Which,
}

impl Command for Add {
    type Report = Steps;
    const EXAMPLE: &'static str = r#"task step add "Update the docs""#;

    fn run(self, host: &Host, _: Output) -> Result<Steps> {
        steps::add(&Workspace::open(host)?, self.which.task.as_deref(), &self.text, self.check)
    }
}

/// Tick steps
#[derive(clap::Args)]
pub struct Tick {
    /// A number, or text that only one step has
    #[arg(required = true, value_name = "STEP")]
    steps: Vec<String>,
    /// Approve the command of a step's check
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    which: Which,
}

impl Command for Tick {
    type Report = Steps;
    const EXAMPLE: &'static str = "task step done 1 2";

    fn run(self, host: &Host, _: Output) -> Result<Steps> {
        steps::mark(
            &Workspace::open(host)?,
            self.which.task.as_deref(),
            &self.steps,
            true,
            self.yes,
        )
    }
}

/// Untick steps
#[derive(clap::Args)]
pub struct Undo {
    /// A number, or text that only one step has
    #[arg(required = true, value_name = "STEP")]
    steps: Vec<String>,
    #[command(flatten)]
    which: Which,
}

impl Command for Undo {
    type Report = Steps;
    const EXAMPLE: &'static str = "task step undo 2";

    fn run(self, host: &Host, _: Output) -> Result<Steps> {
        steps::mark(&Workspace::open(host)?, self.which.task.as_deref(), &self.steps, false, false)
    }
}

/// Propose the steps that the changed files suggest are finished
#[derive(clap::Args)]
pub struct Propose {
    /// Tick them
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    which: Which,
}

impl Command for Propose {
    type Report = Steps;
    const EXAMPLE: &'static str = "task step sync";

    fn run(self, host: &Host, _: Output) -> Result<Steps> {
        steps::sync(&Workspace::open(host)?, self.which.task.as_deref(), self.yes)
    }
}

impl Steps {
    fn awaits_ticks(&self) -> bool {
        self.checks.is_empty() && self.proposed.iter().any(|it| !self.steps[it.number - 1].done)
    }
}

impl Render for Steps {
    fn render(&self, screen: &mut Screen) {
        card::results(screen, &self.checks);
        card::title(screen, &self.row);
        card::steps(screen, &self.steps);
        for it in &self.proposed {
            screen.line(t!("step-proposed", number = it.number, files = some_of(&it.files)));
        }
        if self.awaits_ticks() {
            return screen.next(format!("task step sync --task {} --yes", quoted(&self.row.id)));
        }
        let open = self.steps.iter().position(|step| !step.done);
        let open = open.map(|index| projections::work::closing::Obstacle::OpenSteps {
            steps: vec![index + 1],
        });
        let yes = if card::awaits_approval(&self.checks) { " --yes" } else { "" };
        screen.next(way_past(&self.row, &[], open.as_ref()) + yes);
    }

    fn exit(&self) -> Exit {
        if self.checks.iter().any(|check| check.result != Standing::Pass) {
            card::refusal(&self.checks)
        } else if self.awaits_ticks() {
            Exit::NeedsApproval
        } else {
            Exit::Ok
        }
    }
}
