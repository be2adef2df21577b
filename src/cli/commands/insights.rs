//! `insights`.

use chrono_tz::Tz;
use projections::insights::{Cost, Insights, Point, ToolRow};
use schemars::JsonSchema;
use serde::Serialize;

use super::evidence;
use crate::books::Books;
use crate::cli::args::{PeriodArgs, UsageArgs};
use crate::cli::screen::{Column, Screen};
use crate::cli::{Command, Output, Project, Render};
use crate::error::Result;
use crate::host::Host;
use crate::wording::format::{
    NOT_MEASURED, bar, compact, count, number, percent, period, price, short_session, usd,
};
use crate::{import, insights};

/// The rows of each list, and the requests of a session, that a screen shows unless it is verbose.
const SHOWN: usize = 4;
const SHOWN_REQUESTS: usize = 24;

/// Where the tokens go, and what could save some
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    period: PeriodArgs,
    #[command(flatten)]
    usage: UsageArgs,
}

#[derive(Serialize, JsonSchema)]
pub struct Shown {
    #[serde(flatten)]
    insights: Insights,
    #[schemars(with = "String")]
    timezone: Tz,
    /// The folders that were searched for logs.
    searched: Vec<String>,
    #[serde(skip)]
    narrowed: bool,
}

impl Command for Args {
    type Report = Shown;
    const EXAMPLE: &'static str = "insights --since 30d";
    const READ_ONLY: bool = true;
    const PROJECT: Project = Project::FILTER;

    fn run(self, host: &Host, _: Output) -> Result<Shown> {
        let ((period, timezone), books) = (self.period.resolve(host)?, Books::open(host)?);
        books.import_tools(&import::progress())?;
        let filter = self.usage.filter(&books, period)?;
        Ok(Shown {
            insights: insights::report(&books, &filter)?,
            timezone,
            searched: import::usage::searched(host),
            narrowed: evidence::is_narrowed(&filter),
        })
    }
}

fn cells(cost: &Cost) -> [String; 2] {
    [cost.cost_usd.map_or("unknown".to_owned(), usd), percent(cost.percent)]
}

impl Render for Shown {
    fn render(&self, screen: &mut Screen) {
        let (it, covered) = (&self.insights, period(self.insights.period, self.timezone));
        if it.totals.requests == 0 {
            return evidence::no_usage(screen, "insights", &covered, self.narrowed, &self.searched);
        }
        screen.heading(format!("Where the tokens went, {covered}"));
        let totals = (
            count(it.totals.requests, "request"),
            compact(it.totals.tokens.total()),
            price(&it.totals),
        );
        screen.line(format!(
            "{}, {} tokens, {} at list prices. The split is an estimate.",
            totals.0, totals.1, totals.2
        ));
        screen.blank();
        let rows = it.breakdown.iter().map(|part| {
            [
                &[format!("  {}", part.part)],
                &cells(&part.cost)[..],
                &[bar(part.cost.percent / 100.0, 40)],
            ]
            .concat()
        });
        screen.table(
            &[Column::Fixed(""), Column::Figure(""), Column::Figure(""), Column::Fixed("")],
            rows,
        );
        if let Some(points) = &it.timeline {
            timeline(screen, points, self.timezone);
        }
        tools(screen, it);
        waste(screen, it, self.timezone);
        ceilings(screen, it);
        screen.heading("Advice");
        for (rank, advice) in (1..).zip(&it.advice) {
            screen.line(format!("  {rank}. {}", advice.title));
            screen.note(format!("     {}", advice.evidence));
            screen.note(format!("     token-harness {}", advice.command));
        }
        if it.advice.is_empty() {
            screen.line("  Nothing here is large enough to act on.");
        }
        screen.next(it.advice.first().map_or("savings", |first| &first.command));
    }
}

fn shown<'a, T>(screen: &Screen, rows: &'a [T]) -> &'a [T] {
    if screen.verbose { rows } else { &rows[..rows.len().min(SHOWN)] }
}

fn tools(screen: &mut Screen, it: &Insights) {
    let lists = [
        ("Tools", &it.tools),
        ("Shell programs", &it.programs),
        ("Subcommands", &it.subcommands),
        ("MCP servers", &it.mcp_servers),
        ("Skills", &it.skills),
        ("Subagents' answers", &it.subagents),
        ("Subagents' own requests", &it.subagent_requests),
    ];
    let row = |it: &ToolRow| {
        let bytes = if it.result_bytes > 0 { compact(it.result_bytes) } else { String::new() };
        [&[format!("  {}", it.name), number(it.calls), bytes], &cells(&it.cost)[..]].concat()
    };
    let section = |(title, rows): (&str, &Vec<ToolRow>)| {
        [vec![title.to_owned()]]
            .into_iter()
            .chain(shown(screen, rows).iter().map(row))
            .collect::<Vec<_>>()
    };
    let rows: Vec<_> =
        lists.into_iter().filter(|list| !list.1.is_empty()).flat_map(section).collect();
    if !rows.is_empty() {
        screen.heading("Carried cost: a result is paid for again by each later request");
        let figures = ["Calls", "Bytes", "Cost", "Share"].map(Column::Figure);
        screen.table(&[&[Column::Text("")], &figures[..]].concat(), rows);
    }
}

fn waste(screen: &mut Screen, it: &Insights, zone: Tz) {
    let when = |at: projections::ids::Timestamp| at.with_timezone(&zone).format("%m-%d %H:%M");
    let line = |text: String, cost: &Cost| [&[text], &cells(cost)[..]].concat();
    let (misses, rereads, oversized, mut rows) =
        (&it.cache_misses, &it.rereads, &it.oversized_results, Vec::new());
    rows.extend(
        (misses.count > 0).then(|| {
            line(format!("Expensive cache misses: {}", number(misses.count)), &misses.cost)
        }),
    );
    for miss in shown(screen, &misses.worst) {
        rows.push(line(
            format!("  {}  {} tokens, {}", when(miss.at), compact(miss.missed_tokens), miss.cause),
            &miss.cost,
        ));
    }
    rows.extend((rereads.count > 0).then(|| {
        line(format!("Files read again unchanged: {}", number(rereads.count)), &rereads.cost)
    }));
    for read in shown(screen, &rereads.worst) {
        let file = read
            .file
            .as_ref()
            .map_or("through the shell".to_owned(), |file| screen.host.tilde(file));
        rows.push(line(format!("  {file}, {}", count(read.repeats, "time")), &read.cost));
    }
    rows.extend(
        (oversized.count > 0).then(|| {
            line(format!("Oversized results: {}", number(oversized.count)), &oversized.cost)
        }),
    );
    for result in shown(screen, &oversized.worst) {
        rows.push(line(
            format!(
                "  {}  {} bytes from {}",
                when(result.at),
                compact(result.result_bytes),
                result.tool
            ),
            &result.cost,
        ));
    }
    rows.extend(
        (!it.unused.is_empty())
            .then(|| vec![format!("Loaded and never used: {}", it.unused.len())]),
    );
    for unused in shown(screen, &it.unused) {
        rows.push(line(
            format!("  {} {} ({})", unused.kind, unused.name, unused.harness.title()),
            &unused.cost,
        ));
    }
    screen.heading(if rows.is_empty() { "Waste: none found" } else { "Waste" });
    if it.timeline.is_none() {
        let sessions = shown(screen, &it.costliest_sessions).iter().map(|row| {
            let project = row
                .session
                .as_ref()
                .and_then(|session| session.project.as_ref())
                .map(|dir| screen.host.tilde(dir));
            let id = short_session(&row.key);
            vec![format!("  {id}  {}", project.unwrap_or_default()), price(&row.figures)]
        });
        rows.extend([vec!["Costliest sessions".to_owned()]].into_iter().chain(sessions));
    }
    screen.table(&[Column::Text(""), Column::Figure(""), Column::Figure("")], rows);
}

fn ceilings(screen: &mut Screen, it: &Insights) {
    screen.heading("Ceilings: the most that each could save here, not what it would");
    let rows = it.ceilings.iter().map(|it| {
        [&[format!("  {}", it.title), it.touches.to_owned()], &cells(&it.cost)[..]].concat()
    });
    screen.table(
        &[Column::Fixed(""), Column::Text(""), Column::Figure(""), Column::Figure("")],
        rows,
    );
    if !it.coverage.is_empty() {
        screen.heading("Shell commands that an optimizer rewrote");
        screen.fields(it.coverage.iter().map(|it| {
            let share = it.percent.map(|share| {
                format!(
                    "{} of {} ({})",
                    number(it.rewritten),
                    number(it.while_wired),
                    percent(share)
                )
            });
            (it.harness.title(), share.unwrap_or(format!("{NOT_MEASURED}: none was wired")))
        }));
    }
}

fn timeline(screen: &mut Screen, points: &[Point], zone: Tz) {
    let main: Vec<_> = points.iter().filter(|point| point.subagent.is_none()).collect();
    let largest = main.iter().map(|point| point.context_tokens).max().unwrap_or(1) as f64;
    let stride = if screen.verbose { 1 } else { main.len().div_ceil(SHOWN_REQUESTS).max(1) };
    let rows = main.iter().enumerate().filter_map(|(index, point)| {
        let mark = if point.after_compaction {
            "compacted"
        } else {
            point.cache_miss.map_or("", |_| "cache miss")
        };
        (index % stride == 0 || index + 1 == main.len() || !mark.is_empty()).then(|| {
            let size = format!("{} {mark}", bar(point.context_tokens as f64 / largest, 32));
            vec![
                (index + 1).to_string(),
                point.at.with_timezone(&zone).format("%m-%d %H:%M").to_string(),
                compact(point.context_tokens),
                size,
            ]
        })
    });
    screen.heading("Context over time");
    screen.table(
        &[
            Column::Figure("Request"),
            Column::Fixed("Time"),
            Column::Figure("Tokens"),
            Column::Fixed(""),
        ],
        rows,
    );
}
