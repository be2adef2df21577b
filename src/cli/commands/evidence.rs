//! Text that `history` and `savings` share.

use projections::explain::Explanation;

use crate::cli::screen::{Column, Screen};
use crate::wording::format::{count, number};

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
