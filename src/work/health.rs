//! What `doctor` says about a project's workflow. The state of each hook is checked with all the
//! others; this adds what only the workflow knows.

use projections::stack::{Check, Level};
use projections::work::session::{HookFailed, Sessions};

use super::init::agent::is_ours;
use super::init::skills;
use super::notes::Notes;
use super::overview::in_use;
use super::playbooks::{Library, Status};
use super::tasks::Board;
use super::text::{some_of, t};
use crate::agents::AGENTS;
use crate::error::{Error, Result};
use crate::host::Host;
use crate::setup::Scope;

fn damage(error: &Error) -> Check {
    let (path, remediation) =
        (error.diagnostic.path.as_ref(), error.diagnostic.remediation.clone());
    let check = Check::new(Level::Fail, error.code(), error.to_string());
    Check { path: path.map(Into::into), remediation, ..check }
}

/// Empty in a project that does not use the workflow.
pub fn checks(host: &Host) -> Result<Vec<Check>> {
    // Damage is returned as checks, so its warnings are dropped.
    let host = &host.for_request();
    let Some(workspace) = in_use(host)? else { return Ok(Vec::new()) };
    let (board, notes, library) =
        (Board::read(&workspace)?, Notes::read(&workspace)?, Library::read(&workspace)?);
    let settings = workspace.require_settings().err();
    let records = [board.damaged(), &notes.damaged, &library.damaged].into_iter().flatten();
    let mut checks: Vec<_> = settings.iter().chain(records.map(|(_, it)| it)).map(damage).collect();

    let sessions = workspace.fold::<Sessions>()?;
    let sessions = sessions.all();
    for agent in AGENTS.into_iter().filter(|agent| agent.hooks(host).hooks.iter().any(is_ours)) {
        let name = agent.harness().title();
        checks.push(if sessions.iter().any(|session| session.harness == Some(agent.harness())) {
            Check::new(Level::Pass, "workflow-hooks-ran", t!("health-ran", name = name))
        } else {
            let message = t!("health-not-run", name = name);
            Check::new(Level::NotExercised, "workflow-hooks-not-run", message)
        });
    }
    let library = library.playbooks.into_iter();
    let playbooks = library.filter(|it| it.status == Status::Unreviewed).map(|it| it.name);
    let memory = notes.memory.iter().filter(|note| note.approved == Some(false));
    let unreviewed: Vec<_> = playbooks.chain(memory.map(|note| note.id.to_string())).collect();
    if !unreviewed.is_empty() {
        let message = format!("{}: {}", t!("page-unreviewed"), some_of(unreviewed));
        checks.push(
            Check::new(Level::Warn, "workflow-unreviewed", message)
                .fix(t!("health-unreviewed-fix")),
        );
    }
    for agent in AGENTS {
        let dirs = [Scope::Project, Scope::User].map(|scope| agent.skills_dir(host, scope));
        let names = skills::all().map(|(name, _)| name);
        let found: Vec<_> =
            names.filter(|name| dirs.iter().any(|dir| dir.join(name).is_dir())).collect();
        if !found.is_empty() {
            let message =
                t!("health-skills", name = agent.harness().title(), skills = found.join(", "));
            checks.push(Check::new(Level::Pass, "workflow-skills", message));
        }
    }

    let last_start = sessions.iter().map(|session| session.opened_at).max();
    let (facts, failures) = (workspace.facts(), workspace.facts().recorded::<HookFailed>()?);
    let failure = failures.into_iter().rfind(|it| it.body.worktree == facts.worktree);
    let failure = failure.filter(|it| Some(it.body.at) >= last_start);
    checks.extend(failure.map(|event| {
        let HookFailed { event: name, message, .. } = event.body.fact;
        let message = t!("health-failed", name = name, message = message);
        Check::new(Level::Warn, "workflow-hook-failed", message).fix(t!("health-failed-fix"))
    }));
    Ok(checks)
}
