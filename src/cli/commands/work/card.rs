//! Tasks and evidence as text.

use projections::work::check::{Cause, CheckKind, CheckStatus, Evidence, Standing};
use projections::work::closing::{Obstacle, Outcome, TaskTokens};
use projections::work::costs::TaskCosts;
use projections::work::task::{State, Step};

use crate::cli::screen::{Column, Screen, Tone};
use crate::error::Exit;
use crate::wording::format::{compact, number};
use crate::work::notes::NoteView;
use crate::work::overview::ActiveTask;
use crate::work::tasks::TaskRow;
use crate::work::tasks::view::TaskView;
use crate::work::text::{some_of, t};
use crate::work::words::one_line;

/// A done task goes by its outcome.
fn standing(row: &TaskRow) -> (Tone, String) {
    match (row.state, row.outcome) {
        (_, Some(outcome)) if row.amended => (Tone::Warn, t!("row-amended", outcome = outcome)),
        (_, Some(outcome @ (Outcome::Verified | Outcome::Attested))) => {
            (Tone::Good, outcome.to_string())
        }
        (_, Some(outcome)) => (Tone::Warn, outcome.to_string()),
        (State::Blocked, _) => (Tone::Warn, row.state.to_string()),
        (State::Dropped, _) => (Tone::Quiet, row.state.to_string()),
        _ => (Tone::Plain, row.state.to_string()),
    }
}

/// How many of a list's items are left out, so that it floods neither a terminal nor an agent.
pub fn hidden(screen: &Screen, count: usize) -> usize {
    const SHOWN: usize = 200;
    if screen.verbose { 0 } else { count.saturating_sub(SHOWN) }
}

pub fn more(screen: &mut Screen, hidden: usize) {
    if hidden > 0 {
        screen.note(t!("list-more", more = number(hidden as u64)));
    }
}

/// One line each, laid out by hand: a table that wraps would take longer than reading the tasks.
pub fn rows(screen: &mut Screen, rows: &[TaskRow]) {
    let standings: Vec<_> = rows.iter().map(standing).collect();
    let id_width = rows.iter().map(|row| row.id.as_str().len()).max().unwrap_or(0);
    let width = standings.iter().map(|(_, text)| text.len()).max().unwrap_or(0);
    for (row, (tone, standing)) in rows.iter().zip(standings) {
        let steps = if row.steps_total > 0 {
            format!("{}/{}", row.steps_done, row.steps_total)
        } else {
            String::new()
        };
        let start =
            format!("{:id_width$}  {standing:width$}  P{}  {steps:>5}  ", row.id, row.priority);
        let mut title = one_line(&row.title);
        if row.state == State::Open && !row.is_ready() {
            title = t!("row-waiting", title = title, ids = some_of(&row.waiting_for));
        }
        let room = screen.width.saturating_sub(start.len()).max(20);
        let title = textwrap::wrap(&title, room).join(&format!("\n{:1$}", "", start.len()));
        screen.verbatim(tone, start + &title);
    }
}

pub fn title(screen: &mut Screen, row: &TaskRow) {
    let (tone, standing) = standing(row);
    screen.toned(tone, format!("{} [{standing}] {}", row.id, row.title));
    if let Some(reason) = &row.reason {
        screen.line(format!("  {}", t!("card-reason", reason = reason)));
    }
    if row.outcome == Some(Outcome::Claimed) {
        screen.note(format!("  {}", t!("card-claimed")));
    } else if row.amended {
        screen.note(format!("  {}", t!("card-amended")));
    }
}

fn list(screen: &mut Screen, heading: String, items: &[String]) {
    if !items.is_empty() {
        screen.heading(heading);
        items.iter().for_each(|item| screen.bullet(item));
    }
}

pub fn contract(screen: &mut Screen, task: &TaskView) {
    let row = &task.row;
    title(screen, row);
    let after: Vec<_> = task.after.iter().map(ToString::to_string).collect();
    let fields = [
        (t!("card-priority"), row.priority.to_string()),
        (t!("card-phase"), row.phase.clone().unwrap_or_default()),
        (t!("card-tags"), row.tags.join(", ")),
        (t!("card-after"), after.join(", ")),
        (t!("card-risk"), task.risk.join(", ")),
        (t!("card-playbook"), task.playbook.clone().unwrap_or_default()),
        (
            t!("card-superseded"),
            task.superseded_by.as_ref().map(ToString::to_string).unwrap_or_default(),
        ),
    ];
    screen.fields(fields.into_iter().filter(|(_, value)| !value.is_empty()));
    list(screen, t!("card-done-when"), &task.done_when);
    list(screen, t!("card-forbidden"), &task.forbid);
    if !task.plan.is_empty() {
        screen.heading(t!("card-plan"));
        task.plan.lines().for_each(|line| screen.line(format!("  {line}")));
    }
    if !task.steps.is_empty() {
        screen.heading(t!("card-steps"));
        steps(screen, &task.steps);
    }
    notes(screen, t!("card-notes"), &task.notes);
}

pub fn steps(screen: &mut Screen, steps: &[Step]) {
    for (number, step) in (1..).zip(steps) {
        let check =
            step.check.as_ref().map(|name| format!(" ({})", t!("card-step-check", name = name)));
        let mark = if step.done { 'x' } else { ' ' };
        screen.line(format!("  {number}. [{mark}] {}{}", step.text, check.unwrap_or_default()));
    }
}

pub fn notes(screen: &mut Screen, heading: String, notes: &[NoteView]) {
    list(screen, heading, &notes.iter().map(super::note::line).collect::<Vec<_>>());
}

/// The checks that a task must pass, before any has run.
pub fn demands(screen: &mut Screen, checks: &[CheckStatus]) {
    let line = |check: &CheckStatus| match &check.command {
        Some(command) => format!("{}: {command}", label(check)),
        None => label(check),
    };
    list(screen, t!("card-checks"), &checks.iter().map(line).collect::<Vec<_>>());
    if checks.is_empty() {
        screen.blank();
        screen.toned(Tone::Warn, t!("obstacle-no-check"));
    }
}

pub fn evidence(screen: &mut Screen, task: &TaskView) {
    screen.heading(t!("card-evidence"));
    for check in &task.checks {
        result(screen, check, "  ");
        check.command.iter().for_each(|command| screen.note(format!("           $ {command}")));
    }
    screen.fields([(t!("card-tokens"), tokens(task.tokens.as_ref()))]);
    if !task.obstacles.is_empty() {
        screen.heading(t!("card-unproven"));
        obstacles(screen, &task.obstacles);
    }
}

pub fn not_measured() -> String {
    t!("not-measured")
}

pub fn tokens(tokens: Option<&TaskTokens>) -> String {
    tokens.map_or_else(not_measured, |it| {
        t!(
            "card-token-total",
            total = number(it.total()),
            count = it.requests,
            cached = number(it.cache_read)
        )
    })
}

fn label(check: &CheckStatus) -> String {
    match (check.required, check.kind) {
        (false, _) => t!("check-optional", name = check.name),
        (true, CheckKind::Manual) => t!("check-manual", name = check.name),
        _ => check.name.clone(),
    }
}

fn detail(result: Standing, evidence: &Evidence) -> String {
    let seconds = format!("{:.1}", evidence.duration_ms.unwrap_or_default() as f64 / 1000.0);
    match (evidence.cause, &evidence.attested_by, evidence.exit_code) {
        _ if result == Standing::Stale && !evidence.changed_during.is_empty() => {
            t!("check-moved", paths = some_of(&evidence.changed_during))
        }
        _ if result == Standing::Stale => t!("check-stale"),
        (Some(Cause::TimedOut), ..) => t!("check-timed-out", seconds = seconds),
        (Some(Cause::BelowThreshold), ..) => t!("check-below"),
        (Some(Cause::Untouched), ..) => t!("check-untouched"),
        (Some(Cause::MissingProgram), ..) => t!("check-no-program"),
        (Some(Cause::MissingDirectory), ..) => t!("check-no-directory"),
        (Some(Cause::OtherPlatform), ..) => {
            t!("check-other-platform", platform = evidence.platform)
        }
        (Some(Cause::NotApproved), ..) => t!("check-not-approved"),
        (Some(Cause::Guarded), ..) => t!("check-guarded"),
        (None, Some(who), _) => t!(
            "check-attested",
            who = who,
            observed = evidence.digest.as_deref().unwrap_or_default()
        ),
        (None, None, Some(code)) if code != 0 => t!("check-exit", code = code, seconds = seconds),
        _ => format!("{seconds}s"),
    }
}

fn result(screen: &mut Screen, check: &CheckStatus, indent: &str) {
    let tone = match check.result {
        Standing::Pass => Tone::Good,
        Standing::Fail => Tone::Bad,
        _ => Tone::Warn,
    };
    let detail = check.evidence.as_ref().map(|it| format!(": {}", detail(check.result, it)));
    screen.toned(
        tone,
        format!(
            "{indent}{:<8} {}{}",
            check.result.to_string(),
            label(check),
            detail.unwrap_or_default()
        ),
    );
}

/// A line for each check, with the digest of each failure and each command that awaits approval.
pub fn results(screen: &mut Screen, checks: &[CheckStatus]) {
    for check in checks {
        result(screen, check, "");
        let is_news = !matches!(check.result, Standing::Pass | Standing::Stale)
            && check.kind == CheckKind::Command;
        let Some(evidence) = check.evidence.as_ref().filter(|_| is_news) else { continue };
        let mut lines = Vec::new();
        if !evidence.ran() {
            let dir = check.cwd.as_ref().map(|dir| format!("cd {dir} && ")).unwrap_or_default();
            lines.extend(check.command.as_ref().map(|command| format!("$ {dir}{command}")));
        }
        lines.extend(evidence.digest.clone());
        lines.extend(evidence.log.as_ref().map(|log| t!("check-log", log = log)));
        screen.verbatim(Tone::Plain, textwrap::indent(&lines.join("\n"), "  "));
    }
}

pub fn obstacles(screen: &mut Screen, obstacles: &[Obstacle]) {
    for obstacle in obstacles {
        screen.bullet(match obstacle {
            Obstacle::OpenSteps { steps } => t!("obstacle-steps", steps = some_of(steps)),
            Obstacle::ForbiddenPaths { paths } => t!("obstacle-forbidden", paths = some_of(paths)),
            Obstacle::NoRequiredCheck => t!("obstacle-no-check"),
            Obstacle::ChecksUnmet { checks } => t!("obstacle-checks", checks = some_of(checks)),
        });
    }
}

pub fn awaits_approval(checks: &[CheckStatus]) -> bool {
    let cause = |check: &CheckStatus| check.evidence.as_ref()?.cause;
    checks.iter().any(|check| check.is_unmet() && cause(check) == Some(Cause::NotApproved))
}

pub fn refusal(checks: &[CheckStatus]) -> Exit {
    if awaits_approval(checks) { Exit::NeedsApproval } else { Exit::Problems }
}

/// The section of `status`.
pub fn active(screen: &mut Screen, task: &ActiveTask) {
    screen.heading(t!("brief-active", id = task.row.id, title = task.row.title));
    task.checks.iter().for_each(|check| result(screen, check, "  "));
    screen.fields([(t!("session-context"), super::session::context(&task.session, number))]);
}

/// The section of `savings`.
pub fn costs(screen: &mut Screen, costs: &TaskCosts) {
    if costs.rows.is_empty() && costs.hook_bytes == 0 {
        return;
    }
    screen.heading(t!("costs-heading"));
    let rows = costs.rows.iter().map(|row| {
        let names: Vec<_> = row.optimizers.iter().map(|it| it.title()).collect();
        let names = if names.is_empty() { t!("costs-none") } else { names.join(" + ") };
        let each = row.tokens_per_verified_task.map_or_else(not_measured, compact);
        vec![
            format!("  {names}"),
            number(row.closed),
            number(row.verified),
            number(row.measured),
            each,
        ]
    });
    let headings = [
        format!("  {}", t!("costs-optimizers")),
        t!("costs-closed"),
        t!("costs-verified"),
        t!("costs-measured"),
        t!("costs-each"),
    ];
    let mut columns = headings.each_ref().map(|heading| Column::Figure(heading));
    columns[0] = Column::Text(&headings[0]);
    if !costs.rows.is_empty() {
        screen.table(&columns, rows);
        screen.note(format!("  {}", t!("costs-caveat")));
    }
    if costs.hook_bytes > 0 {
        screen.line(format!("  {}", t!("costs-own", bytes = number(costs.hook_bytes))));
    }
}
