//! `guard` and `hook`.

use projections::ids::Harness;
use projections::work::guard::Decision;

use crate::cli::args::one_of;
use crate::cli::screen::{Screen, Tone};
use crate::cli::{Command, Output, Render};
use crate::error::{Exit, Result};
use crate::host::Host;
use crate::sys::files;
use crate::work::guard::{self, Verdict};
use crate::work::hook::{self, Reply};

/// Say whether the git guard allows a command, without running it
#[derive(clap::Args)]
pub struct Guard {
    /// The shell line, as one argument
    #[arg(allow_hyphen_values = true)]
    command: String,
    /// Judge it as if this branch were checked out
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
}

impl Command for Guard {
    type Report = Verdict;
    const EXAMPLE: &'static str = r#"guard "git push --force" --branch main"#;
    const READ_ONLY: bool = true;

    fn run(self, host: &Host, _: Output) -> Result<Verdict> {
        Ok(guard::inspect(host, &self.command, host.project_dir(), self.branch.as_deref()).verdict)
    }
}

impl Render for Verdict {
    fn render(&self, screen: &mut Screen) {
        let tone = match self.decision {
            Decision::Allow => Tone::Good,
            Decision::Ask => Tone::Warn,
            Decision::Deny => Tone::Bad,
        };
        screen.toned(tone, self.decision.to_string());
        self.explanation().into_iter().for_each(|text| screen.line(text));
    }

    fn exit(&self) -> Exit {
        match self.decision {
            Decision::Allow => Exit::Ok,
            Decision::Ask => Exit::NeedsApproval,
            Decision::Deny => Exit::Conflict,
        }
    }
}

/// Answer an agent's hook, whose JSON is on stdin
#[derive(clap::Args)]
pub struct Hook {
    /// SessionStart, UserPromptSubmit, PreToolUse, Stop, PreCompact or SessionEnd
    event: String,
    /// The agent that calls [default: judged from the JSON]
    #[arg(long, value_parser = one_of::<Harness>(), ignore_case = true)]
    harness: Option<Harness>,
}

impl Command for Hook {
    type Report = Reply;
    const EXAMPLE: &'static str = "hook SessionStart --harness claude";
    const HOOK: bool = true;

    fn run(self, host: &Host, _: Output) -> Result<Reply> {
        hook::handle(host, &self.event, self.harness, &files::read_stdin()?)
    }
}

impl Render for Reply {
    fn render(&self, screen: &mut Screen) {
        if *self != Self::default() {
            screen.raw(serde_json::to_string(self).expect("a reply has text keys") + "\n");
        }
    }
}
