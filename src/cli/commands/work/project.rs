//! `init`, `config` and `up`.

use projections::ids::Harness;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::card;
use super::offer::Offered;
use crate::cli::args::one_of;
use crate::cli::commands::plan;
use crate::cli::screen::{Column, Screen, Tone};
use crate::cli::{Command, Output, Render};
use crate::error::{Exit, Result};
use crate::host::Host;
use crate::setup::{self, Preview};
use crate::work::config::{Scope, Switch, Track};
use crate::work::init::stack::Stack;
use crate::work::init::{self, Setup};
use crate::work::settings::{self, Settings};
use crate::work::text::{Language, t};
use crate::work::up::{self, Health, Up};
use crate::work::{Workspace, root_of};

impl AsRef<Preview> for Setup {
    fn as_ref(&self) -> &Preview {
        &self.plan
    }
}

/// Plan this project's setup for tasks, hooks and skills
#[derive(clap::Args)]
pub struct Init {
    /// The agents [default: those installed]
    #[arg(long, value_parser = one_of::<Harness>(), ignore_case = true, value_delimiter = ',')]
    harness: Vec<Harness>,
    /// Put hooks and skills in this project, or in all of yours [default: project]
    #[arg(long, value_parser = one_of::<Scope>(), ignore_case = true)]
    scope: Option<Scope>,
    /// What git sees; reusable leaves out tasks and notes [default: all]
    #[arg(long, value_parser = one_of::<Track>(), ignore_case = true)]
    track: Option<Track>,
    /// Without hooks there is no brief and no git guard [default: on]
    #[arg(long, value_parser = one_of::<Switch>(), ignore_case = true)]
    hooks: Option<Switch>,
    /// The language of messages and skills [default: from LANG]
    #[arg(long, value_parser = one_of::<Language>(), ignore_case = true)]
    lang: Option<Language>,
    /// Give the agents Playwright's browser tools, at thousands of tokens a session [default: off]
    #[arg(long, value_parser = one_of::<Switch>(), ignore_case = true, num_args = 0..=1, default_missing_value = "on")]
    browser: Option<Switch>,
    /// Replace skills and hooks that you have edited
    #[arg(long)]
    force: bool,
    /// Only show what the project is built with
    #[arg(long, conflicts_with_all = ["harness", "scope", "track", "hooks", "lang", "browser", "force"])]
    detect: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Initialized {
    Planned(Box<Offered<Setup>>),
    Detected { stack: Stack },
}

impl Command for Init {
    type Report = Initialized;
    const EXAMPLE: &'static str = "init --harness claude,codex";

    fn run(self, host: &Host, output: Output) -> Result<Initialized> {
        let Self { harness: harnesses, scope, track, hooks, lang, browser, force, detect } = self;
        if detect {
            return Ok(Initialized::Detected {
                stack: Stack::detect(host, &root_of(host, host.project_dir())),
            });
        }
        let setup = init::plan(
            &Workspace::open(host)?,
            init::Request { harnesses, scope, track, hooks, lang, browser, force },
        )?;
        Ok(Initialized::Planned(Box::new(Offered::new(host, output, setup)?)))
    }
}

fn stack(screen: &mut Screen, stack: &Stack) {
    if stack.findings.is_empty() {
        return screen.line(t!("stack-unknown"));
    }
    screen.heading(t!("stack-heading"));
    let rows = stack
        .findings
        .iter()
        .map(|it| vec![format!("  {}", it.kind), it.name.into(), it.file.clone()]);
    screen.table(&[Column::Fixed(""), Column::Fixed(""), Column::Text("")], rows);
    let commands = stack.commands.all();
    if !commands.is_empty() {
        screen.heading(t!("session-commands"));
        screen.fields(commands.into_iter().map(|it| (it.name, it.run.unwrap_or_default())));
    }
}

impl Render for Setup {
    fn render(&self, screen: &mut Screen) {
        stack(screen, &self.stack);
        for import in &self.imports {
            screen.heading(t!("import-heading", source = import.source));
            let counts: Vec<_> =
                import.counts.iter().map(|(kind, count)| format!("{kind} {count}")).collect();
            screen.line(format!(
                "  {}",
                if counts.is_empty() { t!("import-nothing") } else { counts.join(", ") }
            ));
            import.not_imported.iter().for_each(|it| {
                screen.bullet(t!("import-omitted", file = it.file, reason = it.reason))
            });
        }
        // The skills are the same everywhere, and would bury what is particular to this project.
        let is_stock = |file: &setup::FileDiff| {
            let is_new = file.action == setup::FileAction::Create;
            is_new && !screen.verbose && file.path.iter().any(|part| part == "skills")
        };
        let (stock, files): (Vec<_>, _) = self.plan.files.iter().cloned().partition(is_stock);
        let mut shown = Preview { files, ..self.plan.clone() };
        let dirs = stock
            .iter()
            .filter_map(|file| file.path.ancestors().find(|dir| dir.ends_with("skills")));
        for dir in dirs.collect::<std::collections::BTreeSet<_>>() {
            shown.unchanged.push(t!("init-stock", dir = screen.host.tilde(dir)));
        }
        plan::preview(screen, &shown);
        for kept in &self.kept {
            screen.heading(t!("init-kept", path = screen.host.tilde(&kept.path)));
            screen.verbatim(Tone::Quiet, &kept.diff);
        }
        screen.next(
            self.plan.id.as_ref().map_or("up".into(), |id| format!("apply --plan {id} --yes")),
        );
    }

    fn exit(&self) -> Exit {
        self.plan.exit()
    }
}

impl Render for Initialized {
    fn render(&self, screen: &mut Screen) {
        match self {
            Self::Planned(offered) => offered.render(screen),
            Self::Detected { stack: found } => {
                stack(screen, found);
                screen.next("init");
            }
        }
    }

    fn exit(&self) -> Exit {
        if let Self::Planned(offered) = self { offered.exit() } else { Exit::Ok }
    }
}

/// Show the project's settings, or one of them
#[derive(clap::Args)]
pub struct Get {
    /// A dotted key, such as commands.test, or a table, such as guard
    key: Option<String>,
}

impl Command for Get {
    type Report = Settings;
    const EXAMPLE: &'static str = "config get guard";
    const READ_ONLY: bool = true;

    fn run(self, host: &Host, _: Output) -> Result<Settings> {
        settings::get(&Workspace::open(host)?, self.key.as_deref())
    }
}

impl Render for Settings {
    fn render(&self, screen: &mut Screen) {
        let shown = |value: &Value| match value {
            Value::Null => t!("settings-unset-value"),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        if let Some(value) = &self.value {
            return screen.verbatim(Tone::Plain, shown(value));
        }
        let rows = self.settings.iter().map(|(key, value)| vec![key.clone(), shown(value)]);
        screen.table(&[Column::Fixed(""), Column::Text("")], rows);
        screen.next(if screen.host.demo { "task list" } else { "config set KEY VALUE" });
    }
}

/// Plan a new value for a setting
#[derive(clap::Args)]
pub struct Set {
    /// A dotted key from `config get`
    key: String,
    /// Text, a number, true or false, or a list with commas
    value: String,
}

impl Command for Set {
    type Report = Offered<Preview>;
    const EXAMPLE: &'static str = r#"config set commands.test "npm test""#;

    fn run(self, host: &Host, output: Output) -> Result<Self::Report> {
        Offered::new(
            host,
            output,
            settings::change(&Workspace::open(host)?, &self.key, Some(&self.value))?,
        )
    }
}

/// Plan a setting's return to its default
#[derive(clap::Args)]
pub struct Unset {
    /// A dotted key from `config get`
    key: String,
}

impl Command for Unset {
    type Report = Offered<Preview>;
    const EXAMPLE: &'static str = "config unset context.budget";

    fn run(self, host: &Host, output: Output) -> Result<Self::Report> {
        Offered::new(host, output, settings::change(&Workspace::open(host)?, &self.key, None)?)
    }
}

/// Check that the project is ready for work, and show where you left off
#[derive(clap::Args)]
pub struct Ready {
    /// Launch the app, and wait until it is healthy
    #[arg(long)]
    start: bool,
    /// End the app that --start launched
    #[arg(long, conflicts_with_all = ["start", "test", "yes"])]
    stop: bool,
    /// Run the quick check
    #[arg(long)]
    test: bool,
    /// Approve a command that came by clone or pull
    #[arg(long)]
    yes: bool,
}

impl Command for Ready {
    type Report = Up;
    const EXAMPLE: &'static str = "up --start --test";

    fn run(self, host: &Host, _: Output) -> Result<Up> {
        let Self { start, stop, test, yes: approved } = self;
        up::up(&Workspace::open(host)?, up::Request { start, stop, test, approved })
    }
}

impl Render for Up {
    fn render(&self, screen: &mut Screen) {
        let rows = self
            .probes
            .iter()
            .map(|it| vec![it.status.to_string(), it.name.into(), it.detail.clone()]);
        screen.table(&[Column::Fixed(""), Column::Fixed(""), Column::Text("")], rows);
        if let Some(test) = &self.test {
            screen.blank();
            card::results(screen, std::slice::from_ref(test));
        }
        screen.blank();
        self.brief.lines().for_each(|line| screen.line(line));
        screen.next(match Up::exit(self) {
            Exit::NeedsApproval => "up --test --yes",
            _ if self.probes.iter().any(|probe| probe.status == Health::Fail) => "up",
            _ => "task list",
        });
    }

    fn exit(&self) -> Exit {
        Up::exit(self)
    }
}
