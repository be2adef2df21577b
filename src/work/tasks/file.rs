//! A task's file: front matter, then Markdown in which every checkbox is a step.

use std::collections::BTreeSet;
use std::ops::Range;

use projections::work::task::{Front, State, Step, Task, TaskId};

use crate::work::document::{Document, Flaw};
use crate::work::text::t;

// These are part of the format, so they are never translated.
const STEPS: &str = "## Steps";
const RECORD: &str = "## Run record";
const CHECK_MARK: &str = " (check: ";

#[derive(Debug, Clone)]
pub struct TaskFile {
    /// Change `task.front` freely. Steps and the record change through the methods.
    pub task: Task,
    as_read: Option<Front>,
    document: Document,
}

impl TaskFile {
    pub fn new(id: TaskId, front: Front) -> Self {
        let task = Task { id, front, steps: Vec::new(), record: String::new() };
        Self { task, as_read: None, document: Document::default() }
    }

    pub fn parse(id: &str, text: &str) -> Result<Self, Flaw> {
        let (document, mut front) = Document::parse::<Front>(text)?;
        let as_read = Some(front.clone());
        if front.state == State::Active {
            front.state = State::Open;
        }
        let mut names = BTreeSet::new();
        for check in &front.checks {
            let is_blank = check.run.as_ref().is_some_and(|run| run.trim().is_empty());
            if is_blank || !names.insert(&check.name) {
                let quoted = format!("\"{}\"", check.name);
                let lines = (1..).zip(text.lines()).filter(|(_, line)| line.contains(&quoted));
                let cause = t!("flaw-check", name = check.name);
                return Err(Flaw { line: lines.last().map_or(1, |(line, _)| line), cause });
            }
        }
        let mut file = Self { as_read, document, ..Self::new(id.into(), front) };
        file.read_body();
        Ok(file)
    }

    pub fn text(&self) -> String {
        let mut document = self.document.clone();
        document.update(self.as_read.as_ref(), &self.task.front);
        document.text()
    }

    fn lines(&self) -> Vec<&str> {
        self.document.body.lines().collect()
    }

    fn read_body(&mut self) {
        let lines = self.lines();
        let record =
            lines[section(&lines, RECORD)].iter().filter(|line| line.starts_with(['-', '*']));
        let record: Vec<_> = record.flat_map(|line| line[1..].split_whitespace()).collect();
        let steps = checkboxes(&lines).into_iter().map(|(_, step)| step).collect();
        (self.task.record, self.task.steps) = (record.join(" "), steps);
    }

    fn replace(&mut self, range: Range<usize>, with: &[&str]) {
        let mut lines = self.lines();
        lines.splice(range, with.iter().copied());
        self.document.body = lines.join("\n").trim_matches('\n').to_owned();
        self.read_body();
    }

    /// The prose: everything but the steps and the run record.
    pub fn plan(&self) -> String {
        let lines = self.lines();
        let (record, steps) = (section(&lines, RECORD), checkboxes(&lines));
        let is_prose = |(index, line): &(usize, &str)| {
            !record.contains(index)
                && !is_heading(line, STEPS)
                && steps.binary_search_by_key(index, |(at, _)| *at).is_err()
        };
        let prose = lines.iter().copied().enumerate().filter(is_prose).map(|(_, line)| line);
        prose.collect::<Vec<_>>().join("\n").trim().to_owned()
    }

    /// Replaces the prose above the steps.
    pub fn set_plan(&mut self, plan: &str) {
        let lines = self.lines();
        let first_step = checkboxes(&lines).first().map_or(lines.len(), |(at, _)| *at);
        let end = first_step.min(section(&lines, STEPS).start).min(section(&lines, RECORD).start);
        self.replace(0..end, &[plan.trim(), ""]);
    }

    pub fn add_steps(&mut self, steps: impl IntoIterator<Item = Step>) {
        let line = |Step { text, done, check }| {
            let check = check.map(|name| format!("{CHECK_MARK}{name})")).unwrap_or_default();
            format!("- [{}] {text}{check}", if done { 'x' } else { ' ' })
        };
        let (added, lines) =
            (steps.into_iter().map(line).collect::<Vec<_>>().join("\n"), self.lines());
        match checkboxes(&lines).last() {
            _ if added.is_empty() => {}
            Some((at, _)) => self.replace(at + 1..at + 1, &[&added]),
            None => {
                let at = section(&lines, RECORD).start;
                let gap = if at > 0 && !lines[at - 1].is_empty() { "\n" } else { "" };
                self.replace(at..at, &[&format!("{gap}{STEPS}"), "", &added, ""]);
            }
        }
    }

    /// `index` counts from 0.
    pub fn tick(&mut self, index: usize, done: bool) {
        let lines = self.lines();
        let at = checkboxes(&lines)[index].0;
        let (before, after) = lines[at].split_once('[').unwrap_or_default();
        let line = format!("{before}[{}{}", if done { 'x' } else { ' ' }, &after[1..]);
        self.replace(at..at + 1, &[&line]);
    }

    pub fn remove_step(&mut self, index: usize) {
        let at = checkboxes(&self.lines())[index].0;
        self.replace(at..at + 1, &[]);
    }

    /// Replaces the run record with a list. An empty one removes it.
    pub fn set_record(&mut self, items: &[String]) {
        self.replace(section(&self.lines(), RECORD), &[]);
        if !items.is_empty() {
            let list: String = items.iter().map(|item| format!("\n- {item}")).collect();
            let end = self.lines().len();
            self.replace(end..end, &["", RECORD, &list]);
        }
    }
}

fn is_heading(line: &str, heading: &str) -> bool {
    line.trim().eq_ignore_ascii_case(heading)
}

/// A heading with the list under it, or an empty range at the end. A step ends the list.
fn section(lines: &[&str], heading: &str) -> Range<usize> {
    let Some(start) = outside_code(lines).find(|at| is_heading(lines[*at], heading)) else {
        return lines.len()..lines.len();
    };
    let is_item = |line: &str| line.starts_with(['-', '*']) && checkbox(line).is_none();
    let is_listed = |line: &&&str| line.trim().is_empty() || is_item(line);
    start..start + 1 + lines[start + 1..].iter().take_while(is_listed).count()
}

/// Each step with the index of its line.
fn checkboxes(lines: &[&str]) -> Vec<(usize, Step)> {
    outside_code(lines).filter_map(|at| Some((at, checkbox(lines[at])?))).collect()
}

/// The indexes of the lines that are in no code block. Unlike in Markdown, a block that is never
/// closed is none, so that it cannot hide the steps after it.
fn outside_code(lines: &[&str]) -> impl Iterator<Item = usize> {
    let (mut at, mut unclosed) = (0, Vec::new());
    std::iter::from_fn(move || {
        while let Some((opening, _)) = fence(lines.get(at)?)
            && !unclosed.iter().any(|shorter| opening.starts_with(shorter))
        {
            let closes =
                |(marks, rest): (&str, &str)| marks.starts_with(opening) && rest.is_empty();
            match lines[at + 1..].iter().position(|line| fence(line).is_some_and(closes)) {
                Some(length) => at += length + 2,
                None => unclosed.push(opening),
            }
        }
        at += 1;
        Some(at - 1)
    })
}

/// A code fence's marks, and what follows them.
fn fence(line: &str) -> Option<(&str, &str)> {
    let line = line.trim();
    let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let (marks, rest) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    // Backquotes that close on their own line are inline code.
    (marks.len() >= 3 && !rest.contains('`')).then_some((marks, rest))
}

fn checkbox(line: &str) -> Option<Step> {
    let item = line.trim().trim_start_matches(|letter: char| letter.is_ascii_digit());
    let (mark, text) =
        item.strip_prefix(['-', '*', '+', '.', ')'])?.trim_start().split_at_checked(3)?;
    let done = ["[x]", "[X]"].contains(&mark);
    if !(done || mark == "[ ]") || text.starts_with('(') {
        return None;
    }
    let checked = text.strip_suffix(')').and_then(|text| {
        let opening = CHECK_MARK.trim();
        let at = text.to_ascii_lowercase().rfind(opening)?;
        Some((&text[..at], text[at + opening.len()..].trim().to_owned()))
    });
    let (text, check) = checked.map_or((text, None), |(text, name)| (text, Some(name)));
    Some(Step { text: text.trim().to_owned(), done, check })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_keeps_what_a_person_wrote() {
        let text = "+++\n# mine\ntitle = 'Cart'\nstate = \"Open\" # for now\nowner = \"web\"\ncreated = 2027-01-02\n\n\
                    [[checks]]\nname = \"unit\"\nrun = \"true\"\nwhy = \"fast\"\n+++\n\nProse.\n\n\
                    ```\n- [ ] an example\n```\n\n1. [X] first\n* [ ] second (check: unit)\n\nMore.\n";
        let mut file = TaskFile::parse("T-1", &text.replace('\n', "\r\n")).unwrap();
        assert_eq!(file.task.steps.len(), 2);
        assert_eq!(file.task.steps[1].check.as_deref(), Some("unit"));

        file.task.front.state = State::Blocked;
        file.task.front.checks[0].run = Some("false".into());
        file.tick(1, true);
        let expected =
            text.replace("Open", "blocked").replace("true", "false").replace("* [ ]", "* [x]");
        assert_eq!(file.text(), expected.replace('\n', "\r\n"));
    }

    #[test]
    fn an_edit_leaves_examples_and_late_steps_alone() {
        let example = "````md\n## Run record\n- an example\n```\n- [ ] of a step\n````";
        let text =
            format!("+++\ntitle = 'a'\n+++\n\n{example}\n\n## Run record\n\n- old\n- [ ] late\n");
        let mut file = TaskFile::parse("T-1", &text).unwrap();
        assert_eq!((file.task.record.as_str(), file.task.steps.len()), ("old", 1));
        file.set_record(&["new".into()]);
        assert_eq!(
            file.document.body,
            format!("{example}\n\n- [ ] late\n\n## Run record\n\n- new")
        );
    }

    #[test]
    fn a_flaw_is_found_by_its_line() {
        let line = |text| TaskFile::parse("T-1", text).unwrap_err().line;
        assert_eq!(line("+++\ntitle = \"a\"\npriority = high\n+++\n"), 3);
        assert_eq!(line("+++\ntitle = \"a\"\n+++\n\n<<<<<<< HEAD\n"), 5);
        assert_eq!(line("+++\ntitle = \"a\"\nticket = 22222222222222555522\n+++\n"), 3);
        assert_eq!(line("title = \"a\"\n"), 1);
    }
}
