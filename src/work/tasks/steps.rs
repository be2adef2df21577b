//! A task's steps.

use std::collections::BTreeSet;

use projections::work::check::{Check, CheckStatus, Standing};
use projections::work::files::Change;
use projections::work::focus::TaskStarted;
use projections::work::task::{Step, Task};
use schemars::JsonSchema;
use serde::Serialize;

use super::{TaskRow, contract, find_unclosed, lifecycle, row, save, view};
use crate::error::Result;
use crate::work::Workspace;
use crate::work::checks::{self, approval};
use crate::work::secrets::refuse_secrets;
use crate::work::text::refuse;
use crate::work::words::{keywords, one_line};

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Steps {
    #[serde(flatten)]
    pub row: TaskRow,
    pub steps: Vec<Step>,
    /// The checks of the steps that were to be ticked. If one did not pass, its step stays open.
    pub checks: Vec<CheckStatus>,
    /// From `sync`: the steps that look finished.
    pub proposed: Vec<Proposal>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Proposal {
    pub number: usize,
    pub text: String,
    /// The changed files that it mentions.
    pub files: Vec<String>,
}

fn report(workspace: &Workspace, task: Task) -> Result<Steps> {
    Ok(Steps {
        row: row(workspace, &task)?,
        steps: task.steps,
        checks: Vec::new(),
        proposed: Vec::new(),
    })
}

/// The index of the step that a number, or text found in no other step, names.
fn index_of(task: &Task, query: &str) -> Result<usize> {
    let wanted = one_line(query).to_lowercase();
    let those = |matches: &dyn Fn(String) -> bool| -> Vec<usize> {
        (0..task.steps.len())
            .filter(|index| matches(task.steps[*index].text.to_lowercase()))
            .collect()
    };
    let found = match (wanted.parse::<usize>(), those(&|text| text == wanted)) {
        (Ok(number), _) => {
            number.checked_sub(1).filter(|it| *it < task.steps.len()).into_iter().collect()
        }
        (_, exact) if !exact.is_empty() => exact,
        _ => those(&|text| text.contains(&wanted)),
    };
    match found[..] {
        [index] => Ok(index),
        _ => Err(refuse!(Usage, "unknown-step", query = query, count = found.len(), id = task.id)),
    }
}

pub fn add(
    workspace: &Workspace,
    query: Option<&str>,
    text: &str,
    check: Option<Check>,
) -> Result<Steps> {
    let text = one_line(text);
    refuse_secrets([&text].into_iter().chain(check.iter().flat_map(|check| &check.run)))?;
    if text.is_empty() {
        return Err(refuse!(Usage, "empty-text"));
    }
    workspace.write(|| {
        let mut file = find_unclosed(workspace, query)?;
        file.add_steps([Step {
            text,
            done: false,
            check: check.as_ref().map(|it| it.name.clone()),
        }]);
        if let Some(check) = &check {
            contract::put_check(&mut file.task.front, check.clone());
            approval::grant(workspace, [check])?;
        }
        let task = save(workspace, &file, Change::Stepped)?;
        if check.is_some() && TaskStarted::baseline(workspace.facts(), &task.id)?.is_some() {
            lifecycle::record_demands(workspace, &task, None)?;
        }
        report(workspace, task)
    })
}

/// Ticks steps, each after its own check has passed, or unticks them.
pub fn mark(
    workspace: &Workspace,
    query: Option<&str>,
    steps: &[String],
    done: bool,
    approved: bool,
) -> Result<Steps> {
    let task = find_unclosed(workspace, query)?.task;
    let indexes =
        steps.iter().map(|step| index_of(&task, step)).collect::<Result<BTreeSet<_>>>()?;
    let is_needed = |check: &Check| {
        indexes.iter().any(|it| task.steps[*it].check.as_ref() == Some(&check.name))
    };
    let mut needed = task.checks(&workspace.config.inherited_checks());
    needed.retain(|check| done && is_needed(check));
    let checks = match needed[..] {
        [] => Vec::new(),
        _ => checks::run_all(workspace, &task, &needed, approved)?.0,
    };
    let passed =
        |name: &String| checks.iter().all(|it| it.name != *name || it.result == Standing::Pass);
    let marked = workspace.write(|| {
        let mut file = find_unclosed(workspace, Some(task.id.as_str()))?;
        for index in indexes {
            let step = &task.steps[index];
            if file.task.steps.get(index).is_none_or(|now| now.text != step.text) {
                return Err(refuse!(Stale, "steps-changed"));
            }
            if step.check.as_ref().is_none_or(passed) {
                file.tick(index, done);
            }
        }
        report(workspace, save(workspace, &file, Change::Stepped)?)
    })?;
    Ok(Steps { checks, ..marked })
}

/// Proposes the open steps that name a changed file, and with `approved` ticks them.
pub fn sync(workspace: &Workspace, query: Option<&str>, approved: bool) -> Result<Steps> {
    let task = &find_unclosed(workspace, query)?.task;
    let baseline = TaskStarted::baseline(workspace.facts(), &task.id)?;
    let changed = view::changed_files(workspace, baseline.as_ref())?;
    let propose = |(number, step): (usize, &Step)| {
        let words = keywords(&step.text);
        let is_named = |path: &&String| {
            let stem = std::path::Path::new(path).file_stem().unwrap_or_default();
            let name = keywords(&stem.to_string_lossy());
            step.text.contains(*path) || (!name.is_empty() && name.is_subset(&words))
        };
        let files: Vec<_> = changed.iter().filter(is_named).cloned().collect();
        (!files.is_empty()).then(|| Proposal { number, text: step.text.clone(), files })
    };
    let proposed: Vec<_> = task.open_steps().filter_map(propose).collect();
    let numbers: Vec<_> = proposed.iter().map(|it| it.number.to_string()).collect();
    let steps = if approved && !proposed.is_empty() {
        // This `--yes` agrees to the ticks, not to commands that the user has not seen.
        mark(workspace, Some(task.id.as_str()), &numbers, true, false)?
    } else {
        report(workspace, task.clone())?
    };
    Ok(Steps { proposed, ..steps })
}
