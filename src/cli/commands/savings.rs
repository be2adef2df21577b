//! `savings` and `metrics`.

use chrono::TimeDelta;
use chrono_tz::Tz;
use projections::ids::{Harness, Provider};
use projections::period::Moment;
use projections::savings::{Class, ProviderSavings, Query, Savings};
use schemars::JsonSchema;
use serde::Serialize;

use super::benchmark::sections;
use super::evidence;
use crate::books::Books;
use crate::cli::args::{AuditArgs, PeriodArgs, one_of};
use crate::cli::screen::{Column, Screen, Tone};
use crate::cli::{Command, Output, Project, Render};
use crate::error::Result;
use crate::host::Host;
use crate::import;
use crate::optimizers::optimizer;
use crate::report::savings::{Request, SavingsReport, report};
use crate::wording::format::{NOT_MEASURED, compact, count, number, percent, period};

/// What your optimizers really saved, beside what they claim
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    period: PeriodArgs,
    /// Only this optimizer
    #[arg(long, value_parser = one_of::<Provider>(), ignore_case = true)]
    provider: Option<Provider>,
    /// Only what is known to be this agent's
    #[arg(long, value_parser = one_of::<Harness>(), ignore_case = true)]
    harness: Option<Harness>,
    #[command(flatten)]
    audit: AuditArgs,
}

/// Like `savings`, for this project and by default the last 7 days
#[derive(clap::Args)]
pub struct Metrics {
    #[command(flatten)]
    args: Args,
}

#[derive(Serialize, JsonSchema)]
pub struct Shown {
    #[serde(flatten)]
    report: SavingsReport,
    timezone: String,
    /// Null for all projects.
    project: Option<String>,
}

impl Command for Args {
    type Report = Shown;
    const EXAMPLE: &'static str = "savings --since 7d";
    const READ_ONLY: bool = true;
    const PROJECT: Project = Project::FILTER;

    fn run(self, host: &Host, _: Output) -> Result<Shown> {
        let (period, zone) = self.period.resolve(host)?;
        let books = Books::open(host)?;
        if self.audit.as_of.is_none() {
            books.import(&import::progress())?;
        }
        let project = host.project.as_deref().map(|dir| books.project_id(dir)).transpose()?;
        let query = Query {
            period,
            provider: self.provider,
            harness: self.harness,
            project,
            ..Query::default()
        };
        Ok(Shown {
            report: report(
                &books,
                &Request { query, scope: self.audit.scope(), explain: self.audit.explain },
            )?,
            timezone: zone.name().to_owned(),
            project: host.project.as_ref().map(|dir| dir.display().to_string()),
        })
    }
}

impl Command for Metrics {
    type Report = Shown;
    const EXAMPLE: &'static str = "metrics --since 30d";
    const READ_ONLY: bool = true;
    const PROJECT: Project = Project::Recorded("The project [default: the current directory]");

    fn run(mut self, host: &Host, output: Output) -> Result<Shown> {
        let period = &mut self.args.period;
        if period.since.is_none() && period.until.is_none() {
            period.since = Some(Moment::Ago(TimeDelta::days(7)));
        }
        let mut host = host.clone();
        host.project = Some(host.project_dir().to_owned());
        self.args.run(&host, output)
    }
}

impl Render for Shown {
    fn render(&self, screen: &mut Screen) {
        let SavingsReport { savings, tasks, paired, live, not_measured, searched, explanation } =
            &self.report;
        let place =
            self.project.as_ref().map_or("all projects".to_owned(), |dir| screen.host.tilde(dir));
        render(screen, savings, self.timezone.parse().unwrap_or(Tz::UTC), &place);
        if savings.providers.is_empty() {
            screen.line("Looked in:");
            evidence::searched(screen, searched);
            screen.line("  .harnesstrim/metrics.jsonl in each known project");
            screen.line("Add --demo to see this report on a sample.");
        }
        super::work::card::costs(screen, tasks);
        sections::effects(screen, &paired.effects);
        sections::campaigns(screen, &paired.campaigns);
        super::live::report::results(screen, live);
        if paired.effects.is_empty() && live.is_empty() {
            screen.heading("Effect on whole tasks");
            let rows =
                not_measured.iter().map(|it| (it.figure, format!("{NOT_MEASURED}: {}", it.step)));
            screen.fields(rows);
            screen.note(
                "  Shorter output is not yet a smaller bill. Only paired runs can show that.",
            );
        }
        if let Some(explanation) = explanation {
            evidence::explanation(screen, explanation);
        }
        let is_running = paired.campaigns.iter().any(|campaign| campaign.next.is_some());
        screen.next(match not_measured.first() {
            _ if savings.providers.is_empty() && paired.effects.is_empty() => "doctor",
            Some(missing) if paired.effects.is_empty() || is_running => &missing.command,
            _ => "history",
        });
    }
}

/// The optimizers' figures, which `bundle show` prints too.
pub fn render(screen: &mut Screen, savings: &Savings, zone: Tz, place: &str) {
    screen.heading(format!("Savings, {}, {place}", period(savings.period, zone)));
    if savings.providers.is_empty() {
        screen.blank();
        screen.line(format!("{NOT_MEASURED}: no optimizer recorded anything here."));
    }
    for provider in &savings.providers {
        render_provider(screen, provider, savings.new_input_tokens);
    }
    evidence::skipped(screen, savings.skipped_lines);
}

fn render_provider(screen: &mut Screen, it: &ProviderSavings, new_input: Option<u64>) {
    let (name, unit) = (it.provider.title(), it.unit);
    let (about, basis) =
        (if it.class == Class::EstimatedLocal { "about " } else { "" }, it.class.basis());
    screen.heading(name);
    let amount = format!("{about}{} {unit}", number(it.saved.unsigned_abs()));
    match it.saved {
        1.. => screen.toned(Tone::Good, format!("  Saved {amount} of tool output ({basis})")),
        0 => screen.line("  Saved nothing that the model would have read"),
        _ => screen.toned(Tone::Bad, format!("  Added {amount} of tool output: a loss ({basis})")),
    }
    let share = match it.percent_of_new_input.zip(new_input) {
        Some((share, tokens)) => format!(
            "{} of your {} new input tokens in this period",
            percent(share),
            compact(tokens)
        ),
        None => format!("{NOT_MEASURED}: no agent usage in this period"),
    };
    let mut fields = vec![("Share", share)];
    fields.extend(it.percent_of_output.map(|share| {
        (
            "Output",
            format!(
                "{} to {} {unit}, {} of that output saved",
                number(it.before),
                number(it.after),
                percent(share)
            ),
        )
    }));
    fields.push(("Commands", outcomes(it)));
    fields.extend((it.grown > 0).then(|| {
        (
            "Losses",
            format!("{} {unit} added by those that grew, already subtracted", number(it.lost)),
        )
    }));
    fields.extend((!it.harnesses.is_empty()).then(|| ("By agent", by_agent(it))));
    fields.push(("Claimed", format!("{} {unit}, by {name}'s own count", number(it.claimed))));
    screen.fields(fields);
    if !it.exclusions.is_empty() {
        screen.blank();
        let rows = it.exclusions.iter().map(|it| {
            vec![
                format!("  {}", it.reason.explanation()),
                number(it.operations),
                number(it.claimed),
            ]
        });
        screen.table(
            &[
                Column::Text("  Excluded from the saving"),
                Column::Figure("Commands"),
                Column::Figure("Claimed"),
            ],
            rows,
        );
    }
    screen.note(format!("  {}", optimizer(it.provider).record_caveat()));
}

fn outcomes(it: &ProviderSavings) -> String {
    let parts = [
        (it.changed, "shrank"),
        (it.unchanged, "unchanged"),
        (it.grown, "grew"),
        (it.failed, "failed"),
        (it.excluded, "excluded"),
    ];
    let parts: Vec<_> = parts
        .iter()
        .filter(|part| part.0 > 0)
        .map(|(count, what)| format!("{} {what}", number(*count)))
        .collect();
    format!("{}: {}", number(it.operations), parts.join(", "))
}

fn by_agent(it: &ProviderSavings) -> String {
    let agents = it
        .harnesses
        .iter()
        .map(|agent| format!("{} {}", agent.harness.title(), number(agent.saved)));
    let unknown = (it.unattributed_operations > 0)
        .then(|| format!("unavailable for {}", count(it.unattributed_operations, "command")));
    agents.chain(unknown).collect::<Vec<_>>().join(", ")
}
