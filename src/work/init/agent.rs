//! One agent's hooks and skills.

use super::{FEATURE, Planner, skills};
use crate::agents::Agent;
use crate::agents::hooks::{Hook, HookEvent, HookSpec};
use crate::error::Result;
use crate::setup::{Draft, Effect, Kept, Owner, Scope, own_command};
use crate::work::config::Switch;
use crate::work::e2e;
use crate::work::hook::EVENTS;
use crate::work::sessions::brief;
use crate::work::text::t;

/// The owner of the browser server's entries.
const BROWSER: &str = "browser";
/// In seconds.
const TIMEOUT: u32 = 10;
/// The most that Codex allows. Both agents' defaults are too short to save a handoff.
const END_TIMEOUT: u32 = 3;

/// Whether a hook calls `token-harness hook`.
pub fn is_ours(hook: &Hook) -> bool {
    let words = hook.words();
    let program = words.first().and_then(|it| std::path::Path::new(it).file_stem());
    program.is_some_and(|it| it == "token-harness") && words.get(1).is_some_and(|it| it == "hook")
}

impl Planner<'_> {
    /// Installs what the answers ask for, and takes out whatever else an earlier run put there.
    pub(super) fn agent(
        &self,
        draft: &mut Draft<'_>,
        agent: &dyn Agent,
        kept: &mut Vec<Kept>,
    ) -> Result<()> {
        let (owner, name) = (Owner::new(FEATURE, agent.harness()), agent.harness().title());
        let present: Vec<_> = agent.hooks(draft.host()).hooks.into_iter().filter(is_ours).collect();
        let user_file = agent.personal_hooks_file(draft.host(), Scope::User);
        let is_wanted = self.answers.harness.contains(&agent.harness());
        let mut effects = Vec::new();
        if is_wanted && present.iter().any(|hook| hook.plugin.is_some()) {
            draft.unchanged(t!("init-plugin", name = name));
        } else if is_wanted
            && self.scope() == Scope::Project
            && present.iter().any(|it| it.path == user_file)
        {
            draft.unchanged(t!("init-user-wide", name = name));
        } else if is_wanted {
            effects.extend(self.skills(draft, agent));
            effects.extend(self.hooks(draft, agent)?);
        }
        // Other projects rely on what is installed for the user.
        if effects.is_empty() || self.scope() == Scope::Project {
            let for_user =
                draft.owned().into_iter().filter(|it| it.owner == owner && it.project.is_none());
            for_user.for_each(|item| draft.leave(&item));
        }
        for effect in effects {
            kept.extend(draft.refresh(&owner, effect.scope(self.scope()), self.force)?);
        }
        draft.withdraw_rest(&owner).map(drop)
    }

    pub(super) fn browser(&self, draft: &mut Draft<'_>, agent: &dyn Agent) -> Result<()> {
        let owner = Owner::new(BROWSER, agent.harness());
        if self.answers.browser && self.answers.harness.contains(&agent.harness()) {
            let server = agent.mcp_server(draft.host(), "playwright", &["e2e", "mcp"]);
            if draft.refresh(&owner, server.scope(Scope::Project), self.force)?.is_none() {
                draft.note(t!("init-browser", package = e2e::MCP_PACKAGE));
            }
        }
        draft.withdraw_rest(&owner).map(drop)
    }

    fn skills(&self, draft: &mut Draft<'_>, agent: &dyn Agent) -> Vec<Effect> {
        let dir = agent.skills_dir(draft.host(), self.scope());
        let for_user = agent.skills_dir(draft.host(), Scope::User).join(skills::VISIBLE);
        let mut effects = Vec::new();
        for (name, text) in skills::all() {
            let (path, is_visible) = (dir.join(name).join("SKILL.md"), name == skills::VISIBLE);
            if is_visible && self.scope() == Scope::Project && for_user.exists() {
                continue;
            }
            let is_foreign = path.exists()
                && !super::holds(&path, text)
                && draft.owned().iter().all(|it| it.path != path);
            let marker =
                agent.user_only_marker().filter(|_| !is_visible && (self.force || !is_foreign));
            effects
                .extend(marker.map(|(file, text)| Effect::file(dir.join(name).join(file), text)));
            effects.push(Effect::file(path, text));
        }
        draft.note(t!(
            "init-skills",
            name = agent.harness().title(),
            work = agent.skill_invocation("work"),
        ));
        effects
    }

    fn hooks(&self, draft: &mut Draft<'_>, agent: &dyn Agent) -> Result<Vec<Effect>> {
        let host = draft.host();
        if self.answers.hooks == Switch::Off {
            draft.note(t!("init-no-hooks"));
            let lines = [t!("instructions-start"), t!("instructions-finish")];
            let (begin, end) = ("<!-- token-harness -->", "<!-- /token-harness -->");
            return Ok(vec![Effect::block(
                agent.instructions_file(host, self.scope()),
                begin,
                end,
                &lines.join("\n"),
            )]);
        }
        let path = agent.personal_hooks_file(host, self.scope());
        agent.check_hooks_file(&path)?;
        draft.note(t!(
            "init-hooks",
            tokens = brief::MAX_BYTES / 4,
            branches = self.workspace.config.guard.protected.join(", "),
        ));
        agent.trust_step().into_iter().for_each(|step| draft.note(step));
        // A file that teammates get must hold no path of this machine.
        let reach = if self.is_tracked(&path) { Scope::Project } else { Scope::User };
        let effect = |event: HookEvent| {
            let command =
                own_command(host, reach, &format!("hook {event} --harness {}", agent.harness()));
            let matcher = (event == HookEvent::PreToolUse).then(|| agent.guarded_tools());
            let timeout = Some(if event == HookEvent::SessionEnd { END_TIMEOUT } else { TIMEOUT });
            HookSpec { event, matcher, command, timeout }.effect(path.clone())
        };
        Ok(EVENTS.map(effect).into())
    }
}
