//! Planning a project's setup: settings, ignore rules, scripts, and each agent's hooks and skills.

use std::path::{Path, PathBuf};

use projections::ids::Harness;
use schemars::JsonSchema;
use serde::Serialize;

use self::stack::Stack;
use super::checks::approval;
use super::config::{Answers, Config, Scope, Switch, Track};
use super::import::{Import, Summary};
use super::text::{Language, t};
use super::{DIR, Workspace, git, inherited, relative};
use crate::agents::{AGENTS, Agent};
use crate::error::Result;
use crate::setup::{self, Draft, Effect, Kept, Preview};

pub mod agent;
pub mod skills;
pub mod stack;

/// The name under which `status` and `uninstall` know what `init` installs.
pub const FEATURE: &str = projections::setup::Feature::WORKFLOW;
const RULES_BEGIN: &str = "# token-harness: begin";
const RULES_END: &str = "# token-harness: end";

const SHELL_WRAPPER: &str = "#!/bin/sh\n# Checks that the project is ready for work. Try --help.\n\
    cd \"$(dirname \"$0\")/..\" || exit\nexec token-harness up \"$@\"\n";
const POWERSHELL_WRAPPER: &str = "# Checks that the project is ready for work. Try --help.\n\
    token-harness up --project (Split-Path -Parent $PSScriptRoot) @args\nexit $LASTEXITCODE\n";

/// What is not given is taken from the last run.
#[derive(Debug, Default)]
pub struct Request {
    pub harnesses: Vec<Harness>,
    pub scope: Option<Scope>,
    pub track: Option<Track>,
    pub hooks: Option<Switch>,
    pub browser: Option<Switch>,
    pub lang: Option<Language>,
    /// Replace our files even where they were edited.
    pub force: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Setup {
    #[serde(flatten)]
    pub plan: Preview,
    pub stack: Stack,
    /// Files that were edited since we wrote them, and are left as they are.
    pub kept: Vec<Kept>,
    /// What the plan takes over from other workflow tools.
    pub imports: Vec<Summary>,
}

struct Planner<'a> {
    workspace: &'a Workspace,
    answers: Answers,
    force: bool,
}

pub fn plan(workspace: &Workspace, request: Request) -> Result<Setup> {
    workspace.require_settings()?;
    let earlier = &workspace.config.init;
    let mut import = Import::read(workspace)?;
    if let Some(lang) = request.lang {
        import.settings.insert("lang", lang.to_string().into());
    }
    if let Some(lang) = import.setting::<Language>("lang") {
        lang.speak();
    }
    let installed = || {
        crate::agents::chosen_agents(&workspace.host, None).iter().map(|it| it.harness()).collect()
    };
    let harnesses =
        [request.harnesses, earlier.harness.clone()].into_iter().find(|it| !it.is_empty());
    let answers = Answers {
        harness: harnesses.unwrap_or_else(installed),
        scope: request.scope.unwrap_or(earlier.scope),
        track: request.track.or(import.setting("init.track")).unwrap_or(earlier.track),
        hooks: request.hooks.unwrap_or(earlier.hooks),
        browser: request.browser.map_or(earlier.browser, |it| it == Switch::On),
    };
    let planner = Planner { workspace, answers, force: request.force };
    let stack = Stack::detect(&workspace.host, &workspace.root);
    let mut draft = Draft::new(workspace.ledger()?, t!("init-title"))?;
    let mut kept = Vec::new();

    import.add_to(&mut draft)?;
    let commands = planner.settings(&mut draft, &stack, &import)?;
    planner.scripts(&mut draft)?;
    planner.ignore_rules(&mut draft)?;
    for agent in AGENTS {
        draft.attempt(agent.harness().title(), |draft| planner.agent(draft, agent, &mut kept))?;
        draft.attempt(agent.harness().title(), |draft| planner.browser(draft, agent))?;
    }
    if planner.answers.harness.is_empty() {
        draft.unchanged(t!("init-no-agent"));
    }
    let plan = draft.store()?;
    approval::grant_with_plan(workspace, &commands, plan.id.as_ref())?;
    let imports = import.record(plan.id.as_ref())?;
    Ok(Setup { plan, stack, kept, imports })
}

impl Planner<'_> {
    fn scope(&self) -> setup::Scope {
        match self.answers.scope {
            Scope::Project => setup::Scope::Project,
            Scope::User => setup::Scope::User,
        }
    }

    fn agents(&self) -> impl Iterator<Item = &'static dyn Agent> {
        AGENTS.into_iter().filter(|agent| self.answers.harness.contains(&agent.harness()))
    }

    /// Fills in what is unset, and returns the commands that the plan shows.
    fn settings(
        &self,
        draft: &mut Draft<'_>,
        stack: &Stack,
        import: &Import<'_>,
    ) -> Result<Vec<projections::work::check::Check>> {
        let config = &self.workspace.config;
        let mut commands = stack.commands.all();
        commands.retain(|check| config.commands.named(&check.name).is_none());
        commands.retain(|check| {
            !import.settings.contains_key(format!("commands.{}", check.name).as_str())
        });
        let mut values: Vec<([&str; 2], toml_edit::Value)> = Vec::new();
        for check in &commands {
            let run = check.run.as_deref().unwrap_or_default();
            values.push((["commands", &check.name], run.into()));
            draft.note(t!("init-command", name = check.name, run = run));
        }
        if config.app.tools.is_empty() && !stack.tools.is_empty() {
            values.push((["app", "tools"], stack.tools.iter().collect()));
        }
        if let Some(dir) = stack.virtualenv.as_ref().filter(|_| config.app.virtualenv.is_none()) {
            values.push((["app", "virtualenv"], dir.into()));
        }
        let Answers { harness, scope, track, hooks, browser } = &self.answers;
        if *browser != config.init.browser {
            values.push((["init", "browser"], (*browser).into()));
        }
        values.extend([
            (["init", "harness"], harness.iter().map(Harness::to_string).collect()),
            (["init", "scope"], scope.to_string().into()),
            (["init", "track"], track.to_string().into()),
            (["init", "hooks"], hooks.to_string().into()),
        ]);
        for (at, value) in values {
            inherited::plan(draft, Config::setting(&self.workspace.root, &at.join("."), value)?)?;
        }
        Ok(commands)
    }

    fn script_paths(&self) -> [(PathBuf, &'static str); 2] {
        let dir = self.workspace.root.join("scripts");
        [(dir.join("init.sh"), SHELL_WRAPPER), (dir.join("init.ps1"), POWERSHELL_WRAPPER)]
    }

    fn scripts(&self, draft: &mut Draft<'_>) -> Result<()> {
        for (path, text) in self.script_paths() {
            if path.symlink_metadata().is_err() {
                inherited::plan(draft, Effect::write(path, text).executable())?;
            } else if !holds(&path, text) {
                draft.unchanged(t!("init-script-kept", path = self.workspace.host.tilde(&path)));
            }
        }
        Ok(())
    }

    /// Shared rules go beside our files. The user's own go where no teammate gets them.
    fn ignore_rules(&self, draft: &mut Draft<'_>) -> Result<()> {
        let (host, root) = (&self.workspace.host, &self.workspace.root);
        let shared = if self.answers.track == Track::Reusable {
            "/local/\n/tasks/\n/notes/\n/archive/"
        } else {
            "/local/"
        };
        inherited::plan(
            draft,
            Effect::block(root.join(DIR).join(".gitignore"), RULES_BEGIN, RULES_END, shared),
        )?;
        let Some(checkout) = self.workspace.checkout() else { return Ok(()) };

        let mut personal = Vec::new();
        for agent in self.agents() {
            let hooks = agent.personal_hooks_file(host, self.scope());
            personal.extend((self.answers.hooks == Switch::On).then_some(hooks));
            let dir = agent.skills_dir(host, self.scope());
            let skills = skills::all().map(|(name, _)| dir.join(name));
            personal.extend(skills.filter(|_| self.answers.track == Track::None));
        }
        if self.answers.track == Track::None {
            personal.push(root.join(DIR));
            let scripts = self
                .script_paths()
                .into_iter()
                .filter(|(path, text)| !path.exists() || holds(path, text));
            personal.extend(scripts.map(|(path, _)| path));
        }
        let rules =
            personal.iter().filter_map(|path| relative(&checkout.root, &super::real_path(path)));
        let rules: Vec<_> = rules.map(|path| format!("/{path}")).collect();
        let exclude = checkout.common_dir.join("info").join("exclude");
        let has_rules =
            crate::sys::files::read_text(&exclude)?.is_some_and(|it| it.contains(RULES_BEGIN));
        if has_rules || !rules.is_empty() {
            inherited::plan(
                draft,
                Effect::block(exclude, RULES_BEGIN, RULES_END, &rules.join("\n")),
            )?;
        }
        Ok(())
    }

    fn is_tracked(&self, path: &Path) -> bool {
        let ask =
            |path| git::ask(&self.workspace.host, &self.workspace.root, &["ls-files", "--", path]);
        path.to_str().and_then(ask).is_some()
    }
}

fn holds(path: &Path, text: &str) -> bool {
    crate::sys::files::read_text(path)
        .is_ok_and(|found| found.is_some_and(|it| it.lines().eq(text.lines())))
}
