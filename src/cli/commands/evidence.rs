//! Where the figures of `history`, `savings` and `insights` come from, or why there are none.

use projections::explain::Explanation;
use projections::period::Period;
use projections::usage::Filter;

use crate::cli::screen::{Column, Screen};
use crate::wording::format::{count, number};

pub fn is_narrowed(filter: &Filter) -> bool {
    filter.period != Period::ALL || filter.harness.is_some() || filter.project.is_some()
}

/// The whole screen of a `command` that found no request.
pub fn no_usage(
    screen: &mut Screen,
    command: &str,
    covered: &str,
    is_narrowed: bool,
    places: &[String],
) {
    if is_narrowed {
        let project =
            screen.host.project.as_ref().map(|dir| format!(", in {}", screen.host.tilde(dir)));
        screen.line(format!("No usage matches ({covered}{}).", project.unwrap_or_default()));
        return screen.next(command);
    }
    screen.line(format!("No usage found ({covered}). Looked in:"));
    searched(screen, places);
    screen.line("Run Claude Code or Codex once, or set CLAUDE_CONFIG_DIR or CODEX_HOME if they keep their logs elsewhere.");
    screen.next(format!("{command} --demo"));
}

pub fn searched(screen: &mut Screen, places: &[String]) {
    for place in places {
        screen.line(format!("  {}", screen.host.tilde(place)));
    }
}

pub fn skipped(screen: &mut Screen, lines: u64) {
    if lines > 0 {
        let lines = count(lines, "unreadable line");
        screen.note(format!(
            "Skipped: {lines}. `token-harness log --kind lines` lists them by file."
        ));
    }
}

pub fn explanation(screen: &mut Screen, explanation: &Explanation) {
    screen.heading("Rules");
    screen.fields(explanation.rules.iter().map(|rule| (rule.figure, rule.rule.to_owned())));
    screen.heading("Events behind each figure");
    let shares = explanation
        .figures
        .iter()
        .flat_map(|figure| figure.events.iter().map(move |it| (&figure.key, it)));
    let columns = [
        Column::Text("Figure"),
        Column::Fixed("Machine"),
        Column::Figure("Event"),
        Column::Figure("Records"),
        Column::Figure("Amount"),
    ];
    let rows = shares.map(|(key, it)| {
        vec![
            key.clone(),
            it.origin.to_string(),
            it.seq.to_string(),
            number(it.records),
            number(it.amount),
        ]
    });
    screen.table(&columns, rows);
    screen.note("`token-harness log show SEQ` prints an event.");
}
