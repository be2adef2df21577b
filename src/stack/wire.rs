//! The default `plan`: wiring the installed optimizers into an agent.

use projections::ids::Provider;
use projections::setup::Admission;
use projections::stack::{Check, KNOWN};

use super::answers::Memory;
use super::chosen_optimizers;
use super::probes::{Probes, system};
use super::situation::{Situation, unsupported};
use crate::agents::{self, Agent};
use crate::error::{Diagnostic, Result};
use crate::optimizers::wiring::Capability;
use crate::settings::current_project;
use crate::setup::{Draft, Proposal, Scope};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Wire {
    /// `None` for each one that is installed.
    pub provider: Option<Provider>,
    /// Also add the allow rules that end the prompts which rewriting causes.
    pub allow_rewritten: bool,
    /// Also let the optimizer write its records from inside the agent's sandbox.
    pub record_in_sandbox: bool,
}

impl Proposal for Wire {
    fn title(&self) -> String {
        format!("Wire {}", self.provider.map_or("the installed optimizers", Provider::title))
    }

    fn propose(&self, draft: &mut Draft<'_>, agent: &dyn Agent) -> Result<()> {
        let host = draft.host();
        let agents = [agents::agent(agent.harness())];
        let probes =
            Probes::run(host, &chosen_optimizers(self.provider), &agents, false, &Memory::new());
        let hooks = agent.hooks(host);
        let none_installed = probes.pairs.iter().all(|pair| pair.contract.is_none());
        for pair in &probes.pairs {
            let situation = Situation { host, probes: &probes, pair, hooks: &hooks };
            let tool = KNOWN.tool(pair.optimizer.program());
            let missing = format!("{} is not installed", tool.title);
            let install = tool.install(system(host));
            if pair.contract.is_some() {
                draft.attempt(situation.owner(), |draft| self.wire(draft, &situation))?;
            } else if self.provider.is_some() {
                let error = unsupported("provider-absent", format!("{missing}."));
                draft.refuse(
                    error.subject(situation.owner()).hint(format!("Install it: {install}")),
                );
            } else if none_installed {
                draft.unchanged(format!("{missing}: {install}"));
            }
        }
        Ok(())
    }
}

impl Wire {
    fn wire(&self, draft: &mut Draft<'_>, situation: &Situation<'_>) -> Result<()> {
        let Situation { host, probes, pair, hooks } = *situation;
        let (owner, admitted) = (situation.owner(), situation.admission());
        // An unreadable layer may hide a rule or a rival.
        if let Some(obstacle) = hooks.faults.iter().cloned().chain(situation.obstacles()).next() {
            return Err(obstacle);
        }
        if admitted.admission == Admission::Refused {
            let hint = "Install a current release of it, then run `token-harness doctor`.";
            return Err(unsupported("unsupported-version", admitted.reason).hint(hint));
        }
        let guarded = draft.add_all(&owner, &pair.guards.clone()?)?;
        let hooked = add_hook(draft, situation)?;
        let tidied = draft.withdraw_rest(&owner)?;
        if hooked {
            draft.note(behaviour(situation));
        }
        if guarded {
            draft.note(
                "Agents match your rules against the rewritten command, so each rule that forbids \
                 or gates one gets a twin. A twin can cover a little more than its rule. Run `plan` \
                 again after adding a rule.",
            );
        }
        let widened = self.widen(draft, situation, hooked)?;
        if !(guarded || hooked || tidied || widened) {
            draft.unchanged(format!("{owner} is already wired."));
            return Ok(());
        }
        if admitted.admission == Admission::Probed {
            let warning = Diagnostic::warning("unreviewed-version", &admitted.reason);
            host.report(
                warning.subject(&owner).hint("Run `token-harness verify` after a session."),
            );
        }
        for program in [pair.optimizer.program(), pair.agent.program()] {
            draft.involves(program, probes.version(program));
        }
        draft.admit(admitted);
        Ok(())
    }

    /// Adds the items that widen permissions if they were asked for, and otherwise offers them.
    fn widen(&self, draft: &mut Draft<'_>, situation: &Situation<'_>, offer: bool) -> Result<bool> {
        let owner = situation.owner();
        let opening = Vec::from_iter(situation.sandbox_opening());
        let approvals = situation.approval_effects();
        let mut changed = false;
        let (prompts, sandbox) = (situation.prompts_warning(), situation.sandbox_warning());
        for (part, wanted, effects, warning, consequence) in [
            ("approvals", self.allow_rewritten, approvals, prompts, "these commands run unasked"),
            ("sandbox", self.record_in_sandbox, opening, sandbox, "any command may write there"),
        ] {
            let owner = owner.part(part);
            if wanted && draft.add_all(&owner, &effects)? {
                changed = true;
                let agent = situation.pair.agent.harness().title();
                draft.note(format!(
                    "As you asked, this widens {agent}'s permissions: {consequence}."
                ));
            } else if offer && draft.would_change(&owner, &effects) {
                let Check { message, remediation, .. } = warning;
                draft.note(format!("{message} {}", remediation.unwrap_or_default()));
            }
        }
        Ok(changed)
    }
}

/// Adds our hook, unless the user has one of their own that serves every project.
fn add_hook(draft: &mut Draft<'_>, situation: &Situation<'_>) -> Result<bool> {
    let Situation { host, pair, .. } = *situation;
    let (owner, project) = (situation.owner(), current_project(host));
    let user_dir = pair.agent.config_dir(host);
    let mut others = situation.its_hooks();
    let owned = draft.owned();
    others.retain(|hook| !owned.iter().any(|item| super::is_item(item, hook)));
    others.retain(|hook| hook.path.starts_with(&user_dir) || !hook.path.starts_with(&project));
    let Some(own) = others.first() else {
        return draft.add_hook(&owner, pair.agent, Scope::User, &situation.spec());
    };
    draft.unchanged(format!("{owner} has your own hook, which stays yours."));
    if let Some(Check { message, remediation, .. }) = pair.optimizer.hook_fault(own) {
        let warning = Diagnostic::warning("own-hook-faulty", message).path(&own.path);
        host.report(warning.hint(remediation.unwrap_or_default()));
    }
    Ok(false)
}

fn behaviour(situation: &Situation<'_>) -> String {
    let (optimizer, agent) = (situation.pair.optimizer, situation.pair.agent);
    let (name, agent) = (optimizer.provider().title(), agent.harness().title());
    match optimizer.capability() {
        Capability::RewritesCommands => format!(
            "From its next session, {agent} runs `git status` as `{} git status`, and so on. The \
             model reads {name}'s shorter output in place of the full one.",
            optimizer.program()
        ),
        Capability::ReplacesOutput => format!(
            "From {agent}'s next session, {name} may shorten a command's output before the model \
             reads it."
        ),
    }
}
