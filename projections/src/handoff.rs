//! A note that lets another session or agent continue, within a hard size.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const DEFAULT_MAX_BYTES: usize = 2048;
/// Below this the headings would leave no room for the text.
pub const MIN_MAX_BYTES: usize = 256;
/// The objective's share, in percent, of the room that it and the next action have.
const OBJECTIVE_SHARE: usize = 60;
const ELLIPSIS: &str = "…";

/// What the note should say.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Draft {
    pub objective: String,
    pub decisions: Vec<String>,
    pub changed_files: Vec<String>,
    pub validation: Vec<String>,
    pub unresolved: Vec<String>,
    pub next_action: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Handoff {
    pub markdown: String,
    /// The size of `markdown` in UTF-8.
    pub bytes: usize,
    pub max_bytes: usize,
    /// Whether anything was left out or shortened.
    pub truncated: bool,
    /// How many list items were left out.
    pub omitted: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("The objective is empty.")]
    NoObjective,
    #[error("The next action is empty.")]
    NoNextAction,
    #[error("A handoff needs room for at least {MIN_MAX_BYTES} bytes.")]
    TooSmall,
}

impl Draft {
    /// Over `max_bytes`, the largest list loses its last item until the note fits. Only with every
    /// list gone are the objective and the next action shortened.
    pub fn render(&self, max_bytes: usize) -> Result<Handoff, Refusal> {
        let (objective, next_action) = (one_line(&self.objective), one_line(&self.next_action));
        if max_bytes < MIN_MAX_BYTES {
            return Err(Refusal::TooSmall);
        } else if objective.is_empty() {
            return Err(Refusal::NoObjective);
        } else if next_action.is_empty() {
            return Err(Refusal::NoNextAction);
        }
        let mut lists = [
            List::new("Decisions", &self.decisions),
            List::new("Changed files", &self.changed_files),
            List::new("Validation", &self.validation),
            List::new("Unresolved", &self.unresolved),
        ];
        let wanted = objective.len() + next_action.len();
        let frame = |omitted| page("", "", "", omitted).len();
        let mut omitted = 0;
        while frame(omitted) + wanted + lists.iter().map(List::bytes).sum::<usize>() > max_bytes {
            let largest = lists.iter_mut().max_by_key(|list| list.bytes());
            let Some(()) = largest.and_then(List::drop_last) else { break };
            omitted += 1;
        }

        let room = max_bytes - frame(omitted);
        // Whatever one of the two does not need goes to the other.
        let share =
            (room.min(wanted) * OBJECTIVE_SHARE / 100).max(room.saturating_sub(next_action.len()));
        let objective = shorten(&objective, share);
        let next_action = shorten(&next_action, room - objective.len());
        let lists: String = lists.iter().map(List::text).collect();
        let markdown = page(&objective, &lists, &next_action, omitted);
        let truncated = omitted > 0 || wanted > room;
        Ok(Handoff { bytes: markdown.len(), markdown, max_bytes, truncated, omitted })
    }
}

/// Every text follows a label or a bullet, so none can pass for a heading of the note.
fn page(objective: &str, lists: &str, next_action: &str, omitted: usize) -> String {
    let notice = match omitted {
        0 => String::new(),
        1 => "(1 item omitted to fit)\n\n".to_owned(),
        _ => format!("({omitted} items omitted to fit)\n\n"),
    };
    format!("# Handoff\n\nObjective: {objective}\n\n{lists}{notice}Next action: {next_action}\n")
}

struct List {
    heading: String,
    lines: Vec<String>,
    line_bytes: usize,
}

impl List {
    fn new(title: &str, items: &[String]) -> Self {
        let mut seen = HashSet::new();
        let items = items.iter().map(|item| one_line(item));
        let items = items.filter(|item| !item.is_empty() && seen.insert(item.clone()));
        let lines: Vec<_> = items.map(|item| format!("- {item}\n")).collect();
        let line_bytes = lines.iter().map(String::len).sum();
        Self { heading: format!("{title}:\n"), lines, line_bytes }
    }

    fn bytes(&self) -> usize {
        if self.lines.is_empty() { 0 } else { self.heading.len() + self.line_bytes + 1 }
    }

    fn drop_last(&mut self) -> Option<()> {
        self.line_bytes -= self.lines.pop()?.len();
        Some(())
    }

    fn text(&self) -> String {
        if self.lines.is_empty() {
            return String::new();
        }
        format!("{}{}\n", self.heading, self.lines.concat())
    }
}

fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

fn shorten(text: &str, room: usize) -> String {
    if text.len() <= room {
        return text.to_owned();
    }
    format!("{}{ELLIPSIS}", &text[..text.floor_char_boundary(room - ELLIPSIS.len())])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn draft(objective: &str, next_action: &str) -> Draft {
        Draft { objective: objective.into(), next_action: next_action.into(), ..Draft::default() }
    }

    fn numbered(text: &str, count: usize) -> Vec<String> {
        (1..=count).map(|number| format!("{text} {number}")).collect()
    }

    #[test]
    fn a_note_that_just_fits_is_whole_and_one_byte_less_is_not() {
        let draft = Draft { decisions: numbered("a decision", 20), ..draft("Ship", "Test") };
        let whole = draft.render(DEFAULT_MAX_BYTES).unwrap();
        assert!(!draft.render(whole.bytes).unwrap().truncated);
        assert!(draft.render(whole.bytes - 1).unwrap().truncated);
    }

    #[test]
    fn the_largest_list_loses_its_last_items() {
        let mut draft = Draft { unresolved: numbered("risk", 2), ..draft("Ship", "Test") };
        draft.changed_files = numbered("src/file", 100);
        let note = draft.render(MIN_MAX_BYTES).unwrap();
        assert!(note.markdown.contains("- risk 2\n") && note.markdown.contains("- src/file 1\n"));
        assert_eq!(note.omitted, 100 - note.markdown.matches("src/file").count());
        assert!(note.markdown.contains(&format!("({} items omitted", note.omitted)));
    }

    #[test]
    fn long_texts_share_the_room_sixty_to_forty() {
        let note = draft(&"q".repeat(5000), &"z".repeat(5000)).render(1038).unwrap();
        let kept = ["q", "z"].map(|letter| note.markdown.matches(letter).count() + ELLIPSIS.len());
        assert_eq!((kept, note.bytes), ([600, 400], 1038));
    }

    #[test]
    fn the_ceiling_holds_at_every_size() {
        let lengths = [1, 30, 70, 400];
        for (objective, next_action) in lengths.iter().flat_map(|a| lengths.map(|b| (*a, b))) {
            let mut draft = draft(&"語".repeat(objective), &"🦀".repeat(next_action));
            draft.validation = numbered("é", 120);
            for max_bytes in (MIN_MAX_BYTES..1500).step_by(7) {
                let note = draft.render(max_bytes).unwrap();
                assert!(note.markdown.len() <= max_bytes);
                assert!(note.markdown.contains('語') && note.markdown.contains('🦀'));
            }
        }
    }

    #[test]
    fn too_little_room_or_text_is_refused() {
        assert_eq!(draft("a", "b").render(MIN_MAX_BYTES - 1), Err(Refusal::TooSmall));
        assert_eq!(draft(" \n", "b").render(MIN_MAX_BYTES), Err(Refusal::NoObjective));
        assert_eq!(draft("a", "").render(MIN_MAX_BYTES), Err(Refusal::NoNextAction));
    }
}
