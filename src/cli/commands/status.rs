//! `status`.

use super::checks;
use crate::checkup;
use crate::cli::args::OnlyArgs;
use crate::cli::screen::{Column, Screen};
use crate::cli::{Command, Output, Render};
use crate::error::{Exit, Result};
use crate::host::Host;

/// Show what is in effect, what token-harness owns, and what has drifted
#[derive(clap::Args)]
pub struct Status {
    #[command(flatten)]
    only: OnlyArgs,
}

impl Command for Status {
    type Report = checkup::Status;
    const EXAMPLE: &'static str = "status";
    const READ_ONLY: bool = true;

    fn run(self, host: &Host, _: Output) -> Result<checkup::Status> {
        checkup::status(host, self.only.into())
    }
}

impl Render for checkup::Status {
    fn render(&self, screen: &mut Screen) {
        screen.heading(format!("Stack: {}", self.stack.state));
        if self.pipelines.is_empty() {
            screen.line("  No optimizer is active.");
        }
        for pipeline in &self.pipelines {
            let stages: Vec<_> = pipeline.stages.iter().map(|stage| stage.title()).collect();
            let (agent, stages) = (pipeline.harness.title(), stages.join(" > "));
            screen.line(format!("  {agent}: shell command > {stages} > model"));
        }
        let modes = self.importers.iter().map(|it| format!("{} {}", it.provider.title(), it.mode));
        screen.note(format!("  Their records: {}", modes.collect::<Vec<_>>().join(", ")));

        self.task.iter().for_each(|task| super::work::card::active(screen, task));
        if !self.owned.is_empty() {
            screen.heading("Written by token-harness");
            let mut rows: Vec<_> = (self.owned.iter())
                .filter(|it| screen.verbose || !it.item.is_stock_file())
                .map(|it| {
                    let path = screen.host.tilde(&it.item.path);
                    vec![format!("  {}", it.item.owner.feature), path, it.state.to_string()]
                })
                .collect();
            rows.dedup();
            screen.table(&[Column::Fixed(""), Column::Text(""), Column::Fixed("")], rows);
        }
        let problems = self.stack.check.problems();
        if !problems.is_empty() {
            screen.heading(if self.drift.is_empty() { "Warnings" } else { "Drift and problems" });
            problems.iter().for_each(|problem| checks::line(screen, problem));
        }
        let due = !self.stack.reevaluate.is_empty();
        if due {
            screen.heading("A re-evaluation is due");
            self.stack.reevaluate.iter().for_each(|reason| screen.bullet(reason));
        }
        screen.next(checks::next(&self.stack, if due { "verify" } else { "savings" }));
    }

    fn exit(&self) -> Exit {
        checks::exit(&self.stack)
    }
}
