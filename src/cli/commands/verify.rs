//! `verify`.

use projections::stack::{CheckedBy, Level, StackView, WiredBy};

use super::checks;
use crate::cli::args::OnlyArgs;
use crate::cli::screen::Screen;
use crate::cli::{Command, Output, Render};
use crate::error::{Exit, Result};
use crate::host::Host;
use crate::stack;

/// Check that each optimizer really runs inside each agent
#[derive(clap::Args)]
pub struct Verify {
    #[command(flatten)]
    only: OnlyArgs,
}

impl Command for Verify {
    type Report = StackView;
    const EXAMPLE: &'static str = "verify --provider rtk";
    const READ_ONLY: bool = true;

    fn run(self, host: &Host, _: Output) -> Result<StackView> {
        stack::check(host, CheckedBy::Verify, self.only.into())
    }
}

impl Render for StackView {
    fn render(&self, screen: &mut Screen) {
        if self.check.pairs.is_empty() {
            screen.line("Not wired: there is no optimizer and agent to check together.");
        }
        for pair in &self.check.pairs {
            screen.heading(format!("{}: {}", pair.title(), checks::evidence(screen, pair)));
            if let (Some(by), Some(tier)) = (pair.wired_by, pair.tier) {
                let by = if by == WiredBy::User { "you" } else { "token-harness" };
                screen.note(format!("  {}; tier {tier}; wired by {by}", pair.state));
            }
            let verbose = screen.verbose;
            let shown = pair.checks.iter().filter(|it| verbose || it.status <= Level::Info);
            shown.for_each(|check| checks::line(screen, check));
        }
        if !self.check.checks.is_empty() {
            screen.heading("Other problems");
            self.check.checks.iter().for_each(|check| checks::line(screen, check));
        }
        let observed = self.check.pairs.iter().any(|pair| pair.receipt.is_some());
        let next = match self.check.pairs.is_empty() {
            true => "doctor",
            false => checks::next(self, if observed { "savings" } else { "verify" }),
        };
        if next == "verify" {
            screen.blank();
            screen.line("First let your agent run a few shell commands, in a new session.");
        }
        screen.next(next);
    }

    fn exit(&self) -> Exit {
        checks::exit(self)
    }
}
