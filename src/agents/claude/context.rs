//! Claude Code's settings layers, and the model, effort and skills that they give.

use std::collections::BTreeMap;
use std::path::PathBuf;

use projections::context::{Layer, Setting, Skill};
use projections::demand::Effort;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Claude, hooks, instructions, mcp};
use crate::agents::Agent;
use crate::agents::context::{
    Catalog, Inspect, Inspection, Layers, Preference, Preferences, Reader, Sighting,
};
use crate::agents::hooks::Hooks;
use crate::host::Host;
use crate::settings::{Effect, Scope, current_project, read_json};
use crate::sys::repo;

/// A settings file with any other level is treated as having none.
const LASTING: [Effort; 4] = [Effort::Low, Effort::Medium, Effort::High, Effort::XHigh];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Settings {
    model: Option<String>,
    effort_level: Option<String>,
    model_settings: BTreeMap<String, ModelSettings>,
    env: Map<String, Value>,
    enabled_plugins: Map<String, Value>,
    pub claude_md_excludes: Vec<String>,
    pub auto_memory_enabled: Option<bool>,
    #[serde(flatten)]
    pub approvals: mcp::Approvals,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ModelSettings {
    effort_level: Option<String>,
}

/// `.claude.json`, which Claude Code keeps for itself.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct State {
    mcp_servers: Map<String, Value>,
    projects: BTreeMap<PathBuf, ProjectState>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ProjectState {
    pub mcp_servers: Map<String, Value>,
    pub disabled_mcp_servers: Vec<String>,
    pub has_trust_dialog_accepted: bool,
    pub has_claude_md_external_includes_approved: bool,
    #[serde(flatten)]
    pub approvals: mcp::Approvals,
}

/// Everything that Claude Code reads when it starts in the project.
pub(super) struct Setup<'a> {
    pub reader: &'a Reader<'a>,
    pub layers: Layers<Settings>,
    pub user_servers: Map<String, Value>,
    pub project: ProjectState,
}

/// The files of a session that starts in the project directory, weakest first. In a subfolder,
/// Claude Code reads the repository's local settings but not its shared ones.
pub(super) fn settings_in_force(host: &Host) -> Vec<(Layer, PathBuf)> {
    let (here, root) = (host.project_dir().join(".claude"), current_project(host).join(".claude"));
    let mut files = vec![
        (Layer::User, Claude.hooks_file(host, Scope::User)),
        (Layer::Project, here.join("settings.json")),
        (Layer::Local, here.join("settings.local.json")),
        (Layer::Local, root.join("settings.local.json")),
        (Layer::Managed, hooks::managed_settings()),
    ];
    files.dedup_by(|one, other| one.1 == other.1);
    files
}

impl<'a> Setup<'a> {
    fn read(reader: &'a Reader<'a>) -> Self {
        let host = reader.host;
        let layers = settings_in_force(host).into_iter().filter_map(|(layer, path)| {
            reader.usable(read_json(&path)).map(|settings| (layer, path, settings))
        });
        let layers = Layers(layers.collect());
        let mut state: State =
            reader.usable(read_json(&Claude.state_file(host))).unwrap_or_default();
        let dirs = [repo::project_of(host.project_dir()), host.project_dir().to_owned()];
        let project = dirs.iter().find_map(|dir| state.projects.remove(dir)).unwrap_or_default();
        Self { reader, layers, user_servers: state.mcp_servers, project }
    }

    /// A variable as the agent sees it: `env` in its settings beats the process's.
    pub fn variable(&self, name: &str) -> Option<Setting> {
        let in_file = self.layers.setting(|_, it| Some(it.env.get(name)?.as_str()?.to_owned()));
        let inherited = self.reader.host.var(name).map(|value| value.to_string_lossy());
        let setting = in_file.unwrap_or_else(|| Setting::by_default(inherited));
        let is_set = setting.value.as_ref().is_some_and(|value| !value.is_empty());
        is_set.then(|| Setting {
            layer: Layer::Environment,
            variable: Some(name.into()),
            ..setting
        })
    }

    fn preferences(&self) -> Preferences {
        let catalog = Catalog::parse(include_str!("models.toml"));
        let model = self.variable("ANTHROPIC_MODEL");
        let model = model.or_else(|| self.layers.setting(|_, it| it.model.clone()));
        let model = model.unwrap_or_else(|| Setting::by_default(None::<&str>));
        let name = model.value.as_deref().unwrap_or("default").trim().trim_end_matches("[1m]");
        // Claude Code knows its own models in any letter case.
        let lower = name.to_lowercase();
        let name = if catalog.model(&catalog.resolve(&lower)[0]).is_some() { &lower } else { name };
        let remapped = self.variable(&format!("ANTHROPIC_DEFAULT_{}_MODEL", name.to_uppercase()));
        let remapped = remapped.and_then(|setting| setting.value);
        let model_ids = catalog.resolve(remapped.as_deref().unwrap_or(name));

        // Where the model depends on the sign-in, only an effort common to all is known.
        let each: Vec<_> = model_ids.iter().map(|id| self.effort(&catalog, id)).collect();
        let strongest = each.iter().max_by_key(|setting| setting.layer).expect("there is an id");
        let agreed = each.iter().all(|setting| setting.value == strongest.value);
        let effort =
            Setting { value: strongest.value.clone().filter(|_| agreed), ..strongest.clone() };
        let efforts = catalog.efforts(&model_ids[0]);
        let lasting_efforts = efforts.iter().copied().filter(|it| LASTING.contains(it)).collect();
        Preferences { model, model_ids, effort, verbosity: None, efforts, lasting_efforts }
    }

    fn effort(&self, catalog: &Catalog, id: &str) -> Setting {
        let model = catalog.model(id);
        let ignored = model.is_some_and(|model| model.ignores_user_effort_level);
        let in_file = |layer, settings: &Settings| {
            let own = settings.model_settings.get(id).and_then(|it| it.effort_level.as_ref());
            let general =
                settings.effort_level.as_ref().filter(|_| !ignored || layer != Layer::User);
            let is_lasting = |level: &&String| level.parse().is_ok_and(|it| LASTING.contains(&it));
            own.into_iter().chain(general).find(is_lasting).cloned()
        };
        (self.variable("CLAUDE_CODE_EFFORT_LEVEL").or_else(|| self.layers.setting(in_file)))
            .unwrap_or_else(|| Setting::by_default(model.and_then(|model| model.default_effort)))
    }

    fn skills(&self) -> Vec<Skill> {
        let host = self.reader.host;
        let (config_dir, root) = (Claude.config_dir(host), current_project(host));
        let mut dirs = vec![(config_dir.clone(), Layer::User)];
        let inside = host.project_dir().ancestors().take_while(|dir| dir.starts_with(&root));
        let inside = inside.map(|dir| dir.join(".claude")).filter(|dir| *dir != config_dir);
        dirs.extend(inside.map(|dir| (dir, Layer::Project)));
        let plugins: BTreeMap<_, _> =
            self.layers.values().flat_map(|it| &it.enabled_plugins).collect();
        let enabled = plugins.into_iter().filter(|(_, enabled)| **enabled != false);
        let roots = enabled.filter_map(|(id, _)| hooks::plugin_root(&config_dir, id));
        dirs.extend(roots.map(|dir| (dir, Layer::Plugin)));
        let skills =
            dirs.iter().map(|(dir, layer)| self.reader.skills(&dir.join("skills"), 1, *layer));
        skills.flatten().collect()
    }
}

impl Inspect for Claude {
    fn inspect(&self, reader: &Reader<'_>) -> Inspection {
        let setup = Setup::read(reader);
        Inspection {
            preferences: setup.preferences(),
            instructions: instructions::loaded(&setup),
            skills: setup.skills(),
            servers: mcp::configured(&setup),
        }
    }

    fn logged_servers(&self, host: &Host) -> Option<Sighting> {
        mcp::logged(host)
    }

    /// Current models ignore a top-level `effortLevel` here. This is the key that `/effort` writes.
    fn persist(&self, now: &Preferences, host: &Host, wanted: Preference) -> Vec<Effect> {
        let Preference::Effort(effort) = wanted else { return Vec::new() };
        let path = self.hooks_file(host, Scope::User);
        let set =
            |id: &String| Effect::json_entry(&path, &["modelSettings", id, "effortLevel"], &effort);
        now.model_ids.iter().map(set).collect()
    }
}
