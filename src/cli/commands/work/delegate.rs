//! `delegate`, and its `plan`, `rules`, `start`, `finish` and `reset`.

use projections::work::delegation::{Item, Rule, Stage, SubagentTokens};
use schemars::JsonSchema;
use serde::Serialize;

use crate::cli::screen::{Column, Screen, Tone};
use crate::cli::{Command, Output, Render};
use crate::error::Result;
use crate::host::Host;
use crate::wording::format::number;
use crate::work::Workspace;
use crate::work::delegate::{self, Briefed, Overview};
use crate::work::text::t;
use crate::work::words::quoted;

/// Show the steps that are queued for subagents, and what those used
#[derive(clap::Args)]
pub struct Show {}

impl Command for Show {
    type Report = Overview;
    const EXAMPLE: &'static str = "delegate";
    const READ_ONLY: bool = true;

    fn run(self, host: &Host, _: Output) -> Result<Overview> {
        delegate::overview(&Workspace::open(host)?)
    }
}

fn item(screen: &mut Screen, Item { job, state, summary, tokens, .. }: &Item) {
    screen.line(format!("{} [{state}] {}: {}", job.id, job.agent, job.step));
    if let Some(summary) = summary {
        let measured = |it: SubagentTokens| {
            t!("delegate-tokens", kept = number(it.kept_out), spent = number(it.spent))
        };
        screen.line(format!("  {summary}"));
        screen.note(format!(
            "  {}: {}",
            t!("card-tokens"),
            tokens.map_or_else(super::card::not_measured, measured)
        ));
    }
}

impl Render for Overview {
    fn render(&self, screen: &mut Screen) {
        self.items.iter().for_each(|it| item(screen, it));
        if self.items.is_empty() {
            screen.line(if self.enabled { t!("delegate-empty") } else { t!("delegation-off") });
        }
        let first = |state| self.items.iter().find(|it| it.state == state).map(|it| &it.job.id);
        screen.next(match (first(Stage::Running), first(Stage::Queued)) {
            _ if screen.host.demo => "delegate rules".into(),
            (Some(id), _) => format!("delegate finish {id} --summary \"TEXT\""),
            _ if !self.enabled => "config set delegate.enabled true".into(),
            (_, Some(_)) => "delegate start".into(),
            _ => "delegate rules".into(),
        });
    }
}

/// Queue the open steps that match a rule
#[derive(clap::Args)]
pub struct Plan {
    /// The task [default: the active one]
    id: Option<String>,
}

impl Command for Plan {
    type Report = Overview;
    const EXAMPLE: &'static str = "delegate plan";

    fn run(self, host: &Host, _: Output) -> Result<Overview> {
        delegate::plan(&Workspace::open(host)?, self.id.as_deref())
    }
}

/// List the rules that say which steps may be delegated
#[derive(clap::Args)]
pub struct ListRules {}

#[derive(Serialize, JsonSchema)]
pub struct Rules {
    rules: Vec<Rule>,
}

impl Command for ListRules {
    type Report = Rules;
    const EXAMPLE: &'static str = "delegate rules";
    const READ_ONLY: bool = true;

    fn run(self, host: &Host, _: Output) -> Result<Rules> {
        Ok(Rules { rules: Workspace::open(host)?.config.delegate.all_rules() })
    }
}

impl Render for Rules {
    fn render(&self, screen: &mut Screen) {
        let row = |rule: &Rule| {
            let priority = if rule.enabled { rule.priority.to_string() } else { "off".into() };
            vec![rule.name.clone(), rule.agent.to_string(), priority, rule.patterns.join("  ")]
        };
        screen.table(
            &[Column::Fixed(""), Column::Fixed(""), Column::Figure(""), Column::Text("")],
            self.rules.iter().map(row),
        );
        screen.next("config get delegate");
    }
}

/// Mark an item as running, and print the brief for its subagent
#[derive(clap::Args)]
pub struct Start {
    /// The item [default: the first that may start]
    id: Option<String>,
}

impl Command for Start {
    type Report = Briefed;
    const EXAMPLE: &'static str = "delegate start";

    fn run(self, host: &Host, _: Output) -> Result<Briefed> {
        delegate::start(&Workspace::open(host)?, self.id.as_deref())
    }
}

impl Render for Briefed {
    fn render(&self, screen: &mut Screen) {
        screen.line(t!("delegate-hand-over", agent = self.item.job.agent));
        screen.blank();
        screen.verbatim(Tone::Plain, &self.brief);
        screen.next(format!("delegate finish {} --summary \"TEXT\"", self.item.job.id));
    }
}

/// Record what a subagent came back with
#[derive(clap::Args)]
pub struct Finish {
    /// The item [default: the only running one]
    id: Option<String>,
    /// Its result, which is kept as a note
    #[arg(long, value_name = "TEXT")]
    summary: String,
    /// It did not succeed
    #[arg(long)]
    fail: bool,
}

impl Command for Finish {
    type Report = Item;
    const EXAMPLE: &'static str =
        r#"delegate finish --summary "Discounts are applied in cart.py only""#;

    fn run(self, host: &Host, _: Output) -> Result<Item> {
        delegate::finish(&Workspace::open(host)?, self.id.as_deref(), &self.summary, self.fail)
    }
}

impl Render for Item {
    fn render(&self, screen: &mut Screen) {
        item(screen, self);
        screen.next(format!("task show {}", quoted(&self.job.task)));
    }
}

/// Clear the queue
#[derive(clap::Args)]
pub struct Reset {}

impl Command for Reset {
    type Report = Overview;
    const EXAMPLE: &'static str = "delegate reset";

    fn run(self, host: &Host, _: Output) -> Result<Overview> {
        delegate::reset(&Workspace::open(host)?)
    }
}
