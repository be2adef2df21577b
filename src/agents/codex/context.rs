//! Codex's configuration layers, and the instructions, skills and servers that they give.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use projections::context::{IgnoredFile, InstructionFile, Instructions, Layer, Setting, Skill};
use projections::ids::Timestamp;
use projections::mcp::Status;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Codex, recent};
use crate::agents::Agent;
use crate::agents::context::{
    Catalog, Configured, Inspect, Inspection, Layers, Logged, Preference, Preferences, Reader,
    Sighting, server_key,
};
use crate::host::Host;
use crate::settings::{Effect, read_toml};
use crate::sys::{repo, tail};

const SYSTEM_CONFIG: &str = "/etc/codex/config.toml";
const INSTRUCTION_NAMES: [&str; 2] = ["AGENTS.override.md", "AGENTS.md"];
const DEFAULT_BUDGET: u64 = 32 << 10;
const SKILL_DEPTH: usize = 5;
/// How many of the last logs are tried for one of this project, and how much of it is read.
const LOGS: usize = 200;
const READ_LIMIT: u64 = 16 << 20;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    model: Option<String>,
    model_reasoning_effort: Option<String>,
    model_verbosity: Option<String>,
    project_doc_max_bytes: Option<u64>,
    project_doc_fallback_filenames: Option<Vec<String>>,
    project_root_markers: Option<Vec<String>>,
    projects: BTreeMap<PathBuf, Project>,
    mcp_servers: Map<String, Value>,
    skills: Skills,
}

#[derive(Deserialize)]
struct Project {
    trust_level: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Skills {
    config: Vec<SkillSwitch>,
}

#[derive(Deserialize)]
struct SkillSwitch {
    name: Option<String>,
    path: Option<PathBuf>,
    enabled: Option<bool>,
}

/// Everything that Codex reads when it starts in the project.
struct Setup<'a> {
    reader: &'a Reader<'a>,
    layers: Layers<Config>,
    /// From the project's root down to the working directory.
    dirs: Vec<&'a Path>,
    trust: Option<String>,
}

impl<'a> Setup<'a> {
    fn read(reader: &'a Reader<'a>) -> Self {
        let host = reader.host;
        let layer = |(layer, path): (Layer, PathBuf)| {
            reader.usable(read_toml::<Config>(&path)).map(|config| (layer, path, config))
        };
        let own = [(Layer::System, SYSTEM_CONFIG.into()), (Layer::User, Codex.config_file(host))];
        let mut layers = Layers(own.into_iter().filter_map(layer).collect());

        let markers = layers.values().rev().find_map(|it| it.project_root_markers.clone());
        let markers = markers.unwrap_or_else(|| vec![".git".to_owned()]);
        let mut dirs: Vec<_> = host.project_dir().ancestors().collect();
        let has = |dir: &Path, name: &str| match name {
            ".git" => repo::is_top(dir),
            _ => dir.join(name).exists(),
        };
        let root = dirs.iter().position(|dir| markers.iter().any(|name| has(dir, name)));
        dirs.truncate(root.unwrap_or(0) + 1);
        dirs.reverse();

        let trust =
            [host.project_dir(), dirs[0], &repo::project_of(dirs[0])].iter().find_map(|dir| {
                layers
                    .values()
                    .rev()
                    .find_map(|config| config.projects.get(*dir)?.trust_level.clone())
            });
        if trust.as_deref() == Some("trusted") {
            let paths = dirs.iter().map(|dir| dir.join(".codex/config.toml"));
            let paths = paths.filter(|path| *path != Codex.config_file(host));
            layers.0.extend(paths.filter_map(|path| layer((Layer::Project, path))));
        }
        Self { reader, layers, dirs, trust }
    }

    fn preferences(&self) -> Preferences {
        let catalog = Catalog::parse(include_str!("models.toml"));
        let setting = |pick: fn(&Config) -> &Option<String>, default: Option<String>| {
            let set = self.layers.setting(|_, config| pick(config).clone());
            set.unwrap_or_else(|| Setting::by_default(default))
        };
        let model = setting(|config| &config.model, catalog.resolve("default").pop());
        let id = model.value.clone().unwrap_or_default();
        let known = catalog.model(&id);
        let effort = known.and_then(|model| model.default_effort).map(|level| level.to_string());
        let verbosity = known.and_then(|model| model.default_verbosity.clone());
        Preferences {
            model,
            effort: setting(|config| &config.model_reasoning_effort, effort),
            verbosity: Some(setting(|config| &config.model_verbosity, verbosity)),
            efforts: catalog.efforts(&id),
            lasting_efforts: catalog.efforts(&id),
            model_ids: vec![id],
        }
    }

    /// The user's file, then one file a folder until the budget is spent.
    fn instructions(&self) -> Instructions {
        let strongest = || self.layers.values().rev();
        let budget = strongest().find_map(|it| it.project_doc_max_bytes).unwrap_or(DEFAULT_BUDGET);
        let fallbacks = strongest().find_map(|it| it.project_doc_fallback_filenames.as_ref());
        let fallbacks = fallbacks.into_iter().flatten().map(String::as_str);
        let names: Vec<_> = INSTRUCTION_NAMES.into_iter().chain(fallbacks).collect();
        let mut found = Instructions { budget_bytes: Some(budget), ..Instructions::default() };

        let size = |path: &Path| self.reader.text(path).filter(|(text, _)| !text.trim().is_empty());
        let mut first_of = |mut paths: Vec<PathBuf>, layer, left: &mut u64| {
            let path = (!paths.is_empty()).then(|| paths.remove(0))?;
            let shadowed =
                |path| IgnoredFile { path, reason: "another file there takes its place" };
            found.ignored.extend(paths.into_iter().map(shadowed));
            let (_, bytes) = size(&path)?;
            let loaded_bytes = bytes.min(*left);
            if layer == Layer::Project && self.trust.as_deref() == Some("untrusted") {
                found.ignored.push(IgnoredFile { path, reason: "the project is marked untrusted" });
            } else if loaded_bytes == 0 {
                found
                    .ignored
                    .push(IgnoredFile { path, reason: "project_doc_max_bytes is used up" });
            } else {
                *left -= loaded_bytes;
                let (truncated, imported_by) = (loaded_bytes < bytes, None);
                let file =
                    InstructionFile { path, layer, bytes, loaded_bytes, truncated, imported_by };
                found.files.push(file);
            }
            Some(())
        };
        // An empty file is passed over in Codex's own folder, but hides the others in a project's.
        let own = INSTRUCTION_NAMES.map(|name| Codex.config_dir(self.reader.host).join(name));
        let (mut unlimited, mut left) = (u64::MAX, budget);
        first_of(
            own.into_iter().filter(|it| size(it).is_some()).collect(),
            Layer::User,
            &mut unlimited,
        );
        for dir in &self.dirs {
            let present = names.iter().map(|name| dir.join(name)).filter(|path| path.is_file());
            first_of(present.collect(), Layer::Project, &mut left);
        }
        found
    }

    fn skills(&self) -> Vec<Skill> {
        let host = self.reader.host;
        let own = [host.home().join(".agents"), Codex.config_dir(host)];
        let project = self.dirs.iter().flat_map(|dir| [dir.join(".agents"), dir.join(".codex")]);
        let project = project.filter(|dir| !own.contains(dir)).map(|dir| (dir, Layer::Project));
        let dirs = own.iter().map(|dir| (dir.clone(), Layer::User)).chain(project);
        let skills = dirs
            .flat_map(|(dir, layer)| self.reader.skills(&dir.join("skills"), SKILL_DEPTH, layer));
        let is_enabled = |skill: &Skill| {
            let mut switches = self.layers.values().flat_map(|config| &config.skills.config);
            let switch = switches.rfind(|it| {
                it.name.as_ref() == Some(&skill.name) || it.path.as_ref() == Some(&skill.path)
            });
            switch.and_then(|switch| switch.enabled) != Some(false)
        };
        let bundled = own[1].join("skills/.system");
        let graded = |skill: Skill| match skill.path.starts_with(&bundled) {
            true => Skill { layer: Layer::Default, ..skill },
            false => skill,
        };
        skills.filter(is_enabled).map(graded).collect()
    }

    /// A stronger layer changes single keys of a server.
    fn servers(&self) -> Vec<Configured> {
        let mut merged = BTreeMap::<_, (_, _, Map<String, Value>)>::new();
        for (layer, path, config) in &self.layers.0 {
            for (name, entry) in &config.mcp_servers {
                let mut keys = merged.remove(name).map(|(_, _, keys)| keys).unwrap_or_default();
                keys.extend(entry.as_object().cloned().unwrap_or_default());
                merged.insert(name, (*layer, path, keys));
            }
        }
        let server = |(name, (layer, path, keys)): (&String, (_, &PathBuf, _))| {
            let entry = Value::Object(keys);
            let server = Configured::read(name, layer, path, &entry);
            let off = (entry["enabled"] == false).then_some(Status::Disabled);
            Configured { held: off.or(server.held), ..server }
        };
        merged.into_iter().map(server).collect()
    }
}

#[derive(Deserialize)]
struct Line {
    timestamp: Timestamp,
    payload: WorldState,
}

#[derive(Deserialize)]
struct WorldState {
    state: Offered,
}

#[derive(Deserialize)]
struct Offered {
    /// The namespaces of the tools that load lazily. A server that failed has none.
    tools: Map<String, Value>,
}

impl Inspect for Codex {
    fn inspect(&self, reader: &Reader<'_>) -> Inspection {
        let setup = Setup::read(reader);
        Inspection {
            preferences: setup.preferences(),
            instructions: setup.instructions(),
            skills: setup.skills(),
            servers: setup.servers(),
        }
    }

    fn logged_servers(&self, host: &Host) -> Option<Sighting> {
        let is_here = |log: &PathBuf| {
            recent::Session::of(log).is_some_and(|it| it.cwd.as_deref() == Some(host.project_dir()))
        };
        let bytes =
            tail::head(&recent::logs(host).into_iter().take(LOGS).find(is_here)?, READ_LIMIT);
        let mut lines = tail::lines_with(&bytes, &["\"world_state\""]).rev();
        let Line { timestamp, payload } =
            lines.find_map(|line| serde_json::from_slice(line).ok())?;
        let offered = payload.state.tools.iter().filter(|(_, about)| !about.is_null());
        let servers = offered.filter_map(|(namespace, _)| {
            let seen = Logged { outcome: Status::Connected.into(), lazy: true, brought_in: false };
            Some((server_key(namespace.strip_prefix("mcp__")?), seen))
        });
        Some(Sighting { at: timestamp, servers: servers.collect() })
    }

    fn persist(&self, _: &Preferences, host: &Host, wanted: Preference) -> Vec<Effect> {
        let (key, value) = match wanted {
            Preference::Effort(effort) => ("model_reasoning_effort", effort.into()),
            Preference::Verbosity(level) => ("model_verbosity", level),
        };
        vec![Effect::toml_key(Codex.config_file(host), &[key], value)]
    }
}
