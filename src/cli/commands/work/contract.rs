//! `task add` and `task edit`.

use std::path::PathBuf;
use std::str::FromStr;

use projections::work::check::{Check, Platform};
use schemars::JsonSchema;
use serde::Serialize;

use super::task::{Changed, StartFlags};
use crate::cli::screen::Screen;
use crate::cli::{Command, Output, Render};
use crate::error::{Exit, Result};
use crate::host::Host;
use crate::work::Workspace;
use crate::work::tasks::contract::{self, CheckOptions, Draft, Removals};
use crate::work::tasks::lifecycle::{self, Started};
use crate::work::text::t;

fn named<T: FromStr>(text: &str) -> Result<(String, T), String> {
    let (name, value) = text.split_once('=').unwrap_or_default();
    let (name, value) = (name.trim(), value.trim());
    let is_name = !name.is_empty() && !value.is_empty() && !name.contains(['\n', ')']);
    let parsed = value.parse().ok().filter(|_| is_name).map(|value| (name.to_owned(), value));
    parsed.ok_or_else(|| t!("flag-named"))
}

pub(super) fn check(text: &str) -> Result<Check, String> {
    named::<String>(text).map(|(name, run)| Check::command(name, run))
}

fn priority(text: &str) -> Result<u32, String> {
    let text = text.trim().to_lowercase();
    match text.as_str() {
        "critical" | "urgent" => Ok(1),
        "high" => Ok(2),
        "normal" | "medium" => Ok(3),
        "low" => Ok(4),
        _ => text.trim_start_matches('p').parse().map_err(|_| t!("flag-priority")),
    }
}

#[derive(clap::Args)]
struct Contract {
    /// A step (repeatable)
    #[arg(short, long = "step", value_name = "TEXT")]
    steps: Vec<String>,
    /// What is true when it is done (repeatable)
    #[arg(long, value_name = "TEXT")]
    done_when: Vec<String>,
    /// A command that must pass (repeatable) [default: the project's tests]
    #[arg(long = "check", value_name = "NAME=CMD", value_parser = check)]
    checks: Vec<Check>,
    /// A check that someone must attest (repeatable)
    #[arg(long, value_name = "NAME")]
    manual: Vec<String>,
    /// A path that must not change, in gitignore syntax, or an action (repeatable)
    #[arg(long, value_name = "PATH")]
    forbid: Vec<String>,
    /// A risk; publish, deploy, destructive and secrets need approval to start
    #[arg(long, value_name = "TAG", value_delimiter = ',')]
    risk: Vec<String>,
    /// A playbook's name, or a file with a draft for this task
    #[arg(long, value_name = "NAME|FILE")]
    playbook: Option<String>,
    /// The plan, as Markdown
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    plan: Option<String>,
    /// Lower comes first [default: 3]
    #[arg(long, value_name = "N", value_parser = priority)]
    priority: Option<u32>,
    /// The phase that it belongs to
    #[arg(long, value_name = "NAME")]
    phase: Option<String>,
    /// A tag (repeatable)
    #[arg(long = "tag", value_name = "TAG", value_delimiter = ',')]
    tags: Vec<String>,
    /// A task that must be done first (repeatable)
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    after: Vec<String>,
    /// Read TOML or JSON with the keys title, plan, steps, done_when, checks (each with name and
    /// run), manual, forbid, risk, playbook, priority, phase, tags and after; - is stdin
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// This check need not pass
    #[arg(long, value_name = "NAME", help_heading = "Check options")]
    optional: Vec<String>,
    /// This check needs --yes on every run
    #[arg(long, value_name = "NAME", help_heading = "Check options")]
    needs_approval: Vec<String>,
    /// This check's time limit [default: 600]
    #[arg(long, value_name = "NAME=SECONDS", value_parser = named::<u64>, help_heading = "Check options")]
    timeout: Vec<(String, u64)>,
    /// Where this check runs, from the project's top
    #[arg(long, value_name = "NAME=DIR", value_parser = named::<String>, help_heading = "Check options")]
    cwd: Vec<(String, String)>,
    /// Run this check only on linux, macos or windows (repeatable)
    #[arg(long, value_name = "NAME=OS", value_parser = named::<Platform>, help_heading = "Check options")]
    platform: Vec<(String, Platform)>,
}

impl Contract {
    fn resolve(self, host: &Host, title: Option<String>) -> Result<(Draft, CheckOptions)> {
        let from_file = self.from.map(|source| Draft::read(host, &source)).transpose()?;
        let typed = Draft {
            title,
            plan: self.plan,
            steps: self.steps,
            done_when: self.done_when,
            typed: self.checks.clone(),
            checks: self.checks,
            manual: self.manual,
            forbid: self.forbid,
            risk: self.risk,
            playbook: self.playbook,
            priority: self.priority,
            phase: self.phase,
            tags: self.tags,
            after: self.after,
        };
        let options = CheckOptions {
            optional: self.optional,
            needs_approval: self.needs_approval,
            timeouts: self.timeout,
            dirs: self.cwd,
            platforms: self.platform,
        };
        Ok((from_file.unwrap_or_default().with(typed), options))
    }
}

/// Add a task, with what would prove it done
#[derive(clap::Args)]
#[command(mut_args = needs_start)]
pub struct Add {
    /// What it is, in a line
    #[arg(required_unless_present = "from")]
    title: Option<String>,
    #[command(flatten)]
    contract: Contract,
    /// Start it too
    #[arg(long)]
    start: bool,
    #[command(flatten)]
    flags: StartFlags,
}

fn needs_start(flag: clap::Arg) -> clap::Arg {
    if ["switch", "yes"].contains(&flag.get_id().as_str()) { flag.requires("start") } else { flag }
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Added {
    Started(Box<Started>),
    Open(Changed),
}

impl Command for Add {
    type Report = Added;
    const EXAMPLE: &'static str =
        r#"task add "Fix the totals" -s "Round once" --check unit="npm test" --start"#;

    fn run(self, host: &Host, _: Output) -> Result<Added> {
        let (draft, options) = self.contract.resolve(host, self.title)?;
        let start = self.start.then(|| self.flags.options(false));
        let workspace = Workspace::open(host)?;
        let row = contract::add(&workspace, draft, &options, start)?;
        Ok(match start {
            Some(start) => Added::Started(Box::new(lifecycle::start(
                &workspace,
                Some(row.id.as_str()),
                start,
            )?)),
            None => Added::Open(Changed(row)),
        })
    }
}

impl Render for Added {
    fn render(&self, screen: &mut Screen) {
        match self {
            Self::Started(started) => started.render(screen),
            Self::Open(changed) => changed.render(screen),
        }
    }

    fn exit(&self) -> Exit {
        if let Self::Started(started) = self { started.exit() } else { Exit::Ok }
    }
}

/// Change a task; lists are added to, and a check replaces the one of its name
#[derive(clap::Args)]
pub struct Edit {
    /// The task [default: the active one]
    id: Option<String>,
    /// A new title
    #[arg(long)]
    title: Option<String>,
    #[command(flatten)]
    contract: Contract,
    /// Remove a check by name, or a step, statement, path, risk, tag or dependency by its text
    #[arg(long, value_name = "ITEM")]
    remove: Vec<String>,
    /// Open a closed task again
    #[arg(long)]
    reopen: bool,
}

impl Command for Edit {
    type Report = Changed;
    const EXAMPLE: &'static str = r#"task edit --check lint="npm run lint" --forbid migrations/"#;

    fn run(self, host: &Host, _: Output) -> Result<Changed> {
        let (draft, options) = self.contract.resolve(host, self.title)?;
        let removals = Removals { items: self.remove, reopen: self.reopen };
        contract::edit(&Workspace::open(host)?, self.id.as_deref(), draft, &options, &removals)
            .map(Changed)
    }
}
