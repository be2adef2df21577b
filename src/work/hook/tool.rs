//! The hook before each shell command and file edit. The common case opens no ledger.

use std::path::{Path, PathBuf};

use projections::log::LogExt;
use projections::setup::{Plan, PlanStored};
use projections::work::guard::options::Options;
use projections::work::guard::{Decision, UNKNOWN};

use super::{PATIENCE, Reply};
use crate::agents::Agent;
use crate::agents::workflow::{Payload, ToolCall, ToolInput};
use crate::error::Result;
use crate::host::Host;
use crate::ledger::Ledger;
use crate::sys::pattern::Pattern;
use crate::work::config::Config;
use crate::work::tasks::{self, TaskFile};
use crate::work::text::t;
use crate::work::words::clip;
use crate::work::{DIR, Workspace, guard, init, real_path, relative, root_of};

/// What later sessions inherit, under `.token-harness/`.
const INHERITED: [&str; 3] = ["config.toml", "playbooks", "memory"];

pub(super) fn before(host: &Host, agent: &dyn Agent, payload: &Payload) -> Result<Reply> {
    let input = payload.tool_input.as_ref().and_then(|it| serde_json::from_str(it.get()).ok());
    let input: ToolInput = input.unwrap_or_default();
    let dir = host.project_dir().join(input.workdir.as_deref().unwrap_or(Path::new("")));
    let (mut objections, mut command) = (Vec::new(), None);
    let written = match agent.tool_call(payload.tool_name.as_deref().unwrap_or_default(), &input) {
        None => Vec::new(),
        Some(ToolCall::Edit(paths)) => paths.iter().map(|path| dir.join(path)).collect(),
        Some(ToolCall::Shell(line)) => {
            let guard::Findings { verdict, own, written } = guard::inspect(host, &line, &dir, None);
            objections.extend(verdict.explanation().map(|reason| (verdict.decision, reason)));
            if own.iter().any(|arguments| gives_approval(host, arguments)) {
                objections.push((Decision::Ask, t!("hook-approval")));
            }
            command = Some(line);
            written
        }
    };
    let written: Vec<_> = written.iter().map(|path| real_path(path)).collect();
    if written.iter().any(|path| is_inherited(path)) {
        objections.push((Decision::Ask, t!("hook-inherited")));
    }
    if !written.is_empty() {
        match forbidden(host, &written) {
            Ok(reason) => objections.extend(reason.map(|reason| (Decision::Deny, reason))),
            Err(error) if objections.is_empty() => return Err(error),
            Err(error) => host.report(error.into_warning()),
        }
    }
    Ok(match objections.into_iter().max_by_key(|(decision, _)| *decision) {
        None => Reply::default(),
        Some((Decision::Ask, reason)) if !agent.can_ask() => {
            let way = match command {
                Some(line) => t!("hook-ask-to-run", line = clip(&line, 400)),
                None => t!("hook-ask-to-edit"),
            };
            Reply::permission(Decision::Deny, format!("{reason} {way}"))
        }
        Some((decision, reason)) => Reply::permission(decision, reason),
    })
}

fn is_inherited(path: &Path) -> bool {
    let mut inside = path.iter().skip_while(|part| *part != DIR);
    inside.next().is_some()
        && inside.next().is_none_or(|part| INHERITED.iter().any(|name| part == *name))
}

fn gives_approval(host: &Host, arguments: &[String]) -> bool {
    let options = Options::parse(arguments, "--plan --project");
    let words: Vec<_> = options.operands.iter().map(String::as_str).collect();
    options.has("--yes")
        && match words[..] {
            ["task", "add" | "start" | "check" | "done", ..]
            | ["task", "step", "done", ..]
            | ["e2e", "run", ..]
            | ["up", ..] => true,
            ["apply", ..] => options.value("--plan").is_some_and(|id| {
                id.contains(UNKNOWN) || is_workflow_plan(host, &id.to_lowercase()).unwrap_or(true)
            }),
            _ => false,
        }
}

fn is_workflow_plan(host: &Host, id: &str) -> Result<bool> {
    let ledger = Ledger::open(host)?;
    let stored =
        ledger.all::<PlanStored>()?.into_iter().find(|it| it.body.id.as_str() == id.trim());
    // The same line may be about to make it.
    let Some(stored) = stored else { return Ok(true) };
    let plan: Plan = serde_json::from_slice(&ledger.blob(stored.body.plan)?)?;
    Ok(plan.steps.iter().any(|step| {
        let mut items = step.claims.iter().chain(&step.releases);
        step.files.iter().any(|file| is_inherited(&file.path))
            || items.any(|item| item.owner.feature.as_str() == init::FEATURE)
    }))
}

/// Why the active contract forbids one of these edits, in a project that asked for that.
fn forbidden(host: &Host, paths: &[PathBuf]) -> Result<Option<String>> {
    if !Config::load_or_warn(host, &root_of(host, host.project_dir())).guard.forbidden_paths {
        return Ok(None);
    }
    let workspace = Workspace::open_within(host, Some(PATIENCE))?;
    let Some(TaskFile { task, .. }) = tasks::active(&workspace)? else { return Ok(None) };
    let patterns: Vec<_> = task.front.forbid.iter().map(|pattern| Pattern::new(pattern)).collect();
    // Removing a directory changes whatever is in it.
    let is_forbidden = |path: &String| {
        let within = workspace.root.join(path).is_dir().then(|| format!("{path}/*"));
        patterns.iter().any(|pattern| pattern.matches(within.as_ref().unwrap_or(path)))
    };
    let mut inside = paths.iter().filter_map(|path| relative(&workspace.root, path));
    Ok(inside.find(is_forbidden).map(|path| t!("hook-forbidden", id = task.id, path = path)))
}
