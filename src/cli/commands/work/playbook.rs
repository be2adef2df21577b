//! `playbook list`, `show`, `pick`, `save`, `retire` and `review`.

use std::path::PathBuf;

use projections::work::playbook::{Picked, Reason, Request};
use schemars::JsonSchema;
use serde::Serialize;

use super::offer::Offered;
use crate::cli::screen::{Column, Screen, Tone};
use crate::cli::{Command, Output, Render};
use crate::error::Result;
use crate::host::Host;
use crate::setup::Preview;
use crate::wording::format::compact;
use crate::work::Workspace;
use crate::work::playbooks::review::{self, Advice, Card, Review};
use crate::work::playbooks::{Library, Playbook, Status, change, page};
use crate::work::text::{some_of, t};
use crate::work::words::quoted;

/// List the playbooks, built in and your own
#[derive(clap::Args)]
pub struct List {}

#[derive(Serialize, JsonSchema)]
pub struct Listed {
    playbooks: Vec<Playbook>,
}

impl Command for List {
    type Report = Listed;
    const EXAMPLE: &'static str = "playbook list";
    const READ_ONLY: bool = true;

    fn run(self, host: &Host, _: Output) -> Result<Listed> {
        Ok(Listed { playbooks: Library::read(&Workspace::open(host)?)?.playbooks })
    }
}

impl Render for Listed {
    fn render(&self, screen: &mut Screen) {
        let row = |it: &Playbook| {
            let summary = if it.status == Status::Unreviewed {
                t!("playbook-withheld")
            } else {
                it.summary.clone()
            };
            vec![it.name.clone(), it.status.to_string(), summary]
        };
        screen.table(
            &[Column::Fixed(""), Column::Fixed(""), Column::Text("")],
            self.playbooks.iter().map(row),
        );
        screen.next("playbook show diagnose");
    }
}

/// One playbook in full
#[derive(clap::Args)]
pub struct Show {
    /// Its name, from `playbook list`
    name: String,
}

impl Command for Show {
    type Report = Playbook;
    const EXAMPLE: &'static str = "playbook show diagnose";
    const READ_ONLY: bool = true;

    fn run(self, host: &Host, _: Output) -> Result<Playbook> {
        Library::read(&Workspace::open(host)?)?.find(&self.name).cloned()
    }
}

pub(super) fn text(screen: &mut Screen, playbook: &Playbook) {
    playbook.text.lines().for_each(|line| screen.line(format!("  {line}")));
}

impl Render for Playbook {
    fn render(&self, screen: &mut Screen) {
        screen.heading(format!("{} [{}] {}", self.name, self.status, self.summary));
        let triggers = Vec::from_iter(self.triggers.all()).join(", ");
        screen.fields([
            (t!("page-triggers"), triggers),
            (t!("card-tokens"), format!("~{}", self.tokens)),
        ]);
        screen.blank();
        text(screen, self);
        screen.next(if self.is_in_force() && !screen.host.demo {
            format!("task add \"TITLE\" --playbook {}", quoted(&self.name))
        } else {
            "playbook review".into()
        });
    }
}

/// Say which playbooks suit a request, and how much planning it needs
#[derive(clap::Args)]
pub struct Pick {
    /// The request
    #[arg(required = true)]
    text: Vec<String>,
    /// A path that it will change (repeatable)
    #[arg(long = "path", value_name = "PATH")]
    paths: Vec<String>,
    /// Its type, such as bug or docs
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',')]
    types: Vec<String>,
    /// Its risk, such as publish or destructive
    #[arg(long = "risk", value_name = "RISK", value_delimiter = ',')]
    risks: Vec<String>,
}

impl Command for Pick {
    type Report = Picked;
    const EXAMPLE: &'static str = r#"playbook pick "Find the root cause of the flaky login test""#;
    const READ_ONLY: bool = true;

    fn run(self, host: &Host, _: Output) -> Result<Picked> {
        let Self { text, paths, types, risks } = self;
        Ok(Library::read(&Workspace::open(host)?)?.pick(Request {
            text: text.join(" "),
            paths,
            types,
            risks,
        }))
    }
}

impl Render for Picked {
    fn render(&self, screen: &mut Screen) {
        let reason = |reason: &Reason| match reason {
            Reason::Keyword(trigger) => t!("pick-keyword", trigger = trigger),
            Reason::Path(trigger) => t!("pick-path", trigger = trigger),
            Reason::Type(trigger) => t!("pick-type", trigger = trigger),
            Reason::Risk(trigger) => t!("pick-risk", trigger = trigger),
        };
        if self.playbooks.is_empty() {
            screen.line(t!("pick-none"));
        }
        for found in &self.playbooks {
            screen.line(format!("{}: {}", found.name, some_of(found.reasons.iter().map(reason))));
        }
        screen.line(t!("pick-depth", depth = self.depth));
        if !self.risks.is_empty() {
            screen.toned(Tone::Warn, format!("{}: {}", t!("card-risk"), self.risks.join(", ")));
        }
        screen.next(self.playbooks.first().map_or("task add \"TITLE\"".into(), |it| {
            format!("playbook show {}", quoted(&it.name))
        }));
    }
}

/// Plan a new or improved playbook
#[derive(clap::Args)]
pub struct Save {
    /// Markdown of at most 100 lines. TOML between two lines of +++ at its top may give summary,
    /// keywords, paths, types and risks
    file: PathBuf,
    /// Its name; a built-in's overrides that one here [default: the file's]
    #[arg(long)]
    name: Option<String>,
    /// Playbooks that it takes the place of, which are retired
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    replaces: Vec<String>,
}

impl Command for Save {
    type Report = Offered<Preview>;
    const EXAMPLE: &'static str = "playbook save db-migration.md";

    fn run(self, host: &Host, output: Output) -> Result<Self::Report> {
        Offered::new(
            host,
            output,
            change::save(
                &Workspace::open(host)?,
                &self.file,
                self.name.as_deref(),
                &self.replaces,
            )?,
        )
    }
}

/// Plan a playbook's retirement; its text is kept
#[derive(clap::Args)]
pub struct Retire {
    /// Its name, from `playbook list`
    name: String,
}

impl Command for Retire {
    type Report = Offered<Preview>;
    const EXAMPLE: &'static str = "playbook retire db-migration";

    fn run(self, host: &Host, output: Output) -> Result<Self::Report> {
        Offered::new(host, output, change::retire(&Workspace::open(host)?, &self.name)?)
    }
}

/// How the playbooks have fared, and what to improve, promote, merge or retire
#[derive(clap::Args)]
pub struct Assess {
    /// Also write the report and its map as one offline page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Do not open that page in the browser
    #[arg(long, requires = "html")]
    no_open: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Assessed {
    #[serde(flatten)]
    review: Review,
    html: Option<PathBuf>,
}

impl Command for Assess {
    type Report = Assessed;
    const EXAMPLE: &'static str = "playbook review --html health.html";
    const READ_ONLY: bool = true;

    fn run(self, host: &Host, _: Output) -> Result<Assessed> {
        let review = review::review(&Workspace::open(host)?)?;
        let html =
            self.html.map(|file| page::write(host, &review, &file, !self.no_open)).transpose()?;
        Ok(Assessed { review, html })
    }
}

fn cards(screen: &mut Screen, cards: &[&Card]) {
    let headings = [
        t!("card-playbook"),
        t!("page-uses"),
        t!("page-outcomes"),
        t!("page-per-task"),
        t!("page-attention"),
        t!("page-verdict"),
    ];
    let [name, uses, outcomes, tokens, attention, verdict] =
        headings.each_ref().map(String::as_str);
    let row = |Card { name, health, .. }: &&Card| {
        vec![
            name.clone(),
            health.uses.to_string(),
            some_of(health.outcomes.iter().map(|(ending, count)| format!("{count} {ending}"))),
            health.tokens_per_task.map_or_else(super::card::not_measured, compact),
            health.attention.to_string(),
            health.verdict.to_string(),
        ]
    };
    let (fixed, figure) = (Column::Fixed, Column::Figure);
    screen.table(
        &[
            fixed(name),
            figure(uses),
            Column::Text(outcomes),
            figure(tokens),
            figure(attention),
            fixed(verdict),
        ],
        cards.iter().map(row),
    );
}

fn proposal(screen: &mut Screen, Advice { proposal, reason, command, skills }: &Advice) {
    screen.bullet(format!("{} {}: {reason}", proposal.action, proposal.subjects.join(" + ")));
    if !proposal.events.is_empty() {
        screen.note(format!(
            "    {}",
            t!("evidence-events", events = some_of(proposal.events.iter().map(|it| it.seq)))
        ));
    }
    skills
        .iter()
        .for_each(|(harness, skill)| screen.line(format!("    {}: {skill}", harness.title())));
    screen.line(format!("    token-harness {command}"));
}

impl Render for Assessed {
    fn render(&self, screen: &mut Screen) {
        let Review { playbooks, proposals, unreviewed, archivable, stale_candidates, .. } =
            &self.review;
        let is_notable = |card: &&Card| {
            card.health.uses + card.health.attention > 0 || card.status == Status::Project
        };
        let (notable, unused): (Vec<_>, Vec<_>) = playbooks.iter().partition(is_notable);
        if !notable.is_empty() {
            cards(screen, &notable);
        }
        if !unused.is_empty() {
            screen.note(t!("review-unused", names = some_of(unused.iter().map(|card| &card.name))));
        }
        screen.heading(t!("page-proposals"));
        if proposals.is_empty() {
            screen.line(format!("  {}", t!("page-no-proposals")));
        }
        proposals.iter().for_each(|advice| proposal(screen, advice));
        let remarks = [
            (!unreviewed.is_empty())
                .then(|| format!("{}: {}", t!("page-unreviewed"), some_of(unreviewed))),
            (!archivable.is_empty())
                .then(|| format!("{}: {}", t!("page-archivable"), some_of(archivable))),
            (!stale_candidates.is_empty())
                .then(|| format!("{}: {}", t!("page-stale"), some_of(stale_candidates))),
            self.html.as_ref().map(|path| t!("handoff-saved", path = screen.host.tilde(path))),
        ];
        screen.blank();
        remarks.into_iter().flatten().for_each(|remark| screen.line(remark));
        let cited = proposals.iter().find_map(|advice| advice.proposal.events.first());
        screen
            .next(cited.map_or("playbook list".into(), |event| format!("log show {}", event.seq)));
    }
}
