//! One optimizer with one agent, and the traps between them. `plan` refuses on the same findings
//! that fail `verify`, so the two cannot disagree.

use projections::setup::{Admission, Admitted, Owner};
use projections::stack::{Check, KNOWN, Level};

use super::probes::{PairProbe, Probes, system};
use super::rivals;
use crate::agents::hooks::{Hook, HookList, HookSpec};
use crate::agents::shell::{Rule, SHELL_TOOL};
use crate::error::{Error, Exit};
use crate::host::Host;
use crate::optimizers::wiring::Capability;
use crate::setup::Effect;

pub(crate) struct Situation<'a> {
    pub host: &'a Host,
    pub probes: &'a Probes,
    pub pair: &'a PairProbe,
    pub hooks: &'a HookList,
}

/// An error, as a failed check.
pub(crate) fn failure(error: &Error) -> Check {
    let diagnostic = &error.diagnostic;
    Check {
        path: diagnostic.path.as_ref().map(Into::into),
        remediation: diagnostic.remediation.clone(),
        ..Check::new(Level::Fail, diagnostic.code, &diagnostic.message)
    }
}

impl Situation<'_> {
    pub fn owner(&self) -> Owner {
        Owner::wiring(self.pair.optimizer.provider(), self.pair.agent.harness())
    }

    pub fn spec(&self) -> HookSpec {
        self.pair.optimizer.hook(self.host, self.pair.agent)
    }

    fn on_event(&self) -> impl Iterator<Item = &Hook> {
        let event = self.spec().event;
        self.hooks.hooks.iter().filter(move |hook| hook.is_for(event))
    }

    /// The optimizer's hooks, whoever wrote them.
    pub fn its_hooks(&self) -> Vec<&Hook> {
        let its = |hook: &&Hook| self.pair.optimizer.recognizes(hook) && hook.matches(SHELL_TOOL);
        self.on_event().filter(its).collect()
    }

    pub fn admission(&self) -> Admitted {
        let PairProbe { optimizer, agent, contract, .. } = self.pair;
        let (provider, harness) = (optimizer.provider(), agent.harness());
        let versions = [optimizer.program(), agent.program()].map(|it| self.probes.version(it));
        let complaint = contract.as_ref().and_then(|it| it.as_ref().err()).map(String::as_str);
        match KNOWN.row(provider, harness) {
            Some(row) => row.admit(system(self.host), versions, complaint),
            None => {
                let reason = "This combination is not supported.".to_owned();
                Admitted { provider, harness, admission: Admission::Refused, reason }
            }
        }
    }

    /// Why the installed optimizer cannot work with this agent.
    pub fn broken_contract(&self) -> Option<Error> {
        let PairProbe { optimizer, agent, contract, .. } = self.pair;
        let row = KNOWN.row(optimizer.provider(), agent.harness());
        let too_old = row.zip(self.probes.version(optimizer.program()));
        let install = KNOWN.tool(optimizer.program()).install(system(self.host));
        let any_works = self.probes.pairs.iter().any(|it| {
            it.optimizer.provider() == optimizer.provider() && it.contract == Some(Ok(()))
        });
        match (too_old.and_then(|(row, version)| row.provider_too_old(version)), contract) {
            (Some(reason), Some(Err(complaint))) if !any_works => Some(
                unsupported("provider-too-old", format!("{reason} {complaint}"))
                    .hint(format!("Run `token-harness update`, or install it anew: {install}")),
            ),
            (Some(reason), _) => {
                Some(unsupported("provider-too-old", reason).hint("Run `token-harness update`."))
            }
            (None, Some(Err(complaint))) => Some(
                unsupported("probe-failed", complaint).hint(format!("Install it anew: {install}")),
            ),
            _ => None,
        }
    }

    /// What would make the wiring harmful or useless.
    pub fn obstacles(&self) -> Vec<Error> {
        let PairProbe { optimizer, agent, .. } = self.pair;
        let (program, name) = (optimizer.program(), agent.harness().title());
        let mut found = Vec::from_iter(self.broken_contract());
        if let (true, Err(error)) = (found.is_empty(), &self.pair.guards) {
            found.push(error.clone());
        }
        let rivals = self.on_event().filter(|it| rivals::competes(self.host, *optimizer, it));
        found.extend(rivals.map(|rival| self.race(rival)));
        if self.pair.missing_from_login_shell {
            let message = format!(
                "{name} runs commands in a login shell, which does not find `{program}`, so every \
                 rewritten command would fail."
            );
            let dir = self.host.which(program).map(|path| path.with_file_name(""));
            let dir = self.host.tilde(dir.unwrap_or_default());
            let hint = format!("Add {dir} to PATH in your login profile, such as ~/.profile.");
            found.push(unsupported("not-in-login-shell", message).hint(hint));
        }
        let replaces = optimizer.capability() == Capability::ReplacesOutput;
        if let Some(reason) = agent.discards_replacements(self.host).filter(|_| replaces) {
            let hint = "Use an optimizer that rewrites commands there, such as RTK.";
            found.push(unsupported("output-discarded", reason).hint(hint));
        }
        found
    }

    fn race(&self, rival: &Hook) -> Error {
        let whose = rival.plugin.as_ref().map(|id| format!("of the plugin {id}"));
        let message = format!(
            "A {} hook {} also changes shell calls. It races with {}, and the last to finish wins.",
            rival.event,
            whose.as_deref().unwrap_or("of yours"),
            self.owner(),
        );
        let error = Error::new(Exit::Conflict, "competing-rewriter", message);
        error.path(&rival.path).hint("Keep only one of the two.")
    }

    /// The change that lets the optimizer keep records inside the agent's sandbox.
    pub fn sandbox_opening(&self) -> Option<Effect> {
        let PairProbe { optimizer, agent, .. } = self.pair;
        // A hook runs outside the sandbox, but a rewritten command runs inside.
        let inside = optimizer.capability() == Capability::RewritesCommands;
        agent.sandbox_opening(
            self.host,
            optimizer.record_path(self.host).parent().filter(|_| inside)?,
        )
    }

    /// The allow rules that would end the prompts that rewriting adds.
    pub fn approvals(&self) -> Vec<Rule> {
        let PairProbe { optimizer, agent, .. } = self.pair;
        let rewrites = optimizer.capability() == Capability::RewritesCommands;
        let rules = rewrites.then(|| agent.approvals(self.host, optimizer.program()));
        // Rules that cannot be read are an obstacle already.
        rules.and_then(Result::ok).unwrap_or_default()
    }

    /// The changes that add [`Self::approvals`].
    pub fn approval_effects(&self) -> Vec<Effect> {
        let name = format!("{}-approvals", self.pair.optimizer.program());
        self.pair.agent.add_rules(self.host, &name, &self.approvals()).unwrap_or_default()
    }

    pub fn sandbox_warning(&self) -> Check {
        let (optimizer, agent) = (self.pair.optimizer.provider(), self.pair.agent.harness());
        let message = format!(
            "In {}'s sandbox {} shortens output but cannot record it, so `savings` misses it.",
            agent.title(),
            optimizer.title(),
        );
        Check::new(Level::Warn, "sandbox-blocks-records", message)
            .fix("`token-harness plan --record-in-sandbox` makes its data directory writable.")
    }

    pub fn prompts_warning(&self) -> Check {
        let message = format!(
            "{} may ask before commands that it ran unasked, once they start with `{}`.",
            self.pair.agent.harness().title(),
            self.pair.optimizer.program(),
        );
        Check::new(Level::Info, "approval-prompts", message)
            .fix("`token-harness plan --allow-rewritten` adds allow rules for them.")
    }
}

pub(super) fn unsupported(code: &'static str, message: impl Into<String>) -> Error {
    Error::new(Exit::Unsupported, code, message)
}
