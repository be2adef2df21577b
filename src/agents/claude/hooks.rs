//! Claude Code's hooks: those of all settings layers and enabled plugins add up.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Map, Value};

use super::Claude;
use crate::agents::Agent;
use crate::agents::hooks::{HookList, HookState, Hooks, cached_plugin, entries};
use crate::error::Result;
use crate::host::Host;
use crate::settings::{Scope, current_project, read_json};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Settings {
    hooks: Map<String, Value>,
    disable_all_hooks: Option<bool>,
    allow_managed_hooks_only: bool,
    enabled_plugins: BTreeMap<String, Value>,
}

#[derive(Deserialize)]
struct InstalledPlugins {
    plugins: BTreeMap<String, Vec<Installation>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Installation {
    install_path: PathBuf,
}

pub(super) fn managed_settings() -> PathBuf {
    let dir = match std::env::consts::OS {
        "macos" => "/Library/Application Support/ClaudeCode",
        "windows" => r"C:\Program Files\ClaudeCode",
        _ => "/etc/claude-code",
    };
    Path::new(dir).join("managed-settings.json")
}

/// The settings files, weakest first.
pub(super) fn settings_files(host: &Host) -> Vec<PathBuf> {
    let project = Claude.hooks_file(host, Scope::Project);
    let local = project.with_file_name("settings.local.json");
    let mut files = vec![Claude.hooks_file(host, Scope::User), project, local, managed_settings()];
    files.dedup();
    files
}

fn scope_dir(host: &Host, scope: Scope) -> PathBuf {
    match scope {
        Scope::User => Claude.config_dir(host),
        Scope::Project => current_project(host).join(".claude"),
    }
}

impl Hooks for Claude {
    fn hooks_file(&self, host: &Host, scope: Scope) -> PathBuf {
        scope_dir(host, scope).join("settings.json")
    }

    fn check_hooks_file(&self, path: &Path) -> Result<()> {
        read_json::<Settings>(path).map(drop)
    }

    fn hooks(&self, host: &Host) -> HookList {
        let mut list = HookList::default();
        let layers: Vec<(PathBuf, Settings)> = (settings_files(host).into_iter())
            .filter_map(|path| list.readable(read_json(&path)).map(|settings| (path, settings)))
            .collect();
        let managed = managed_settings();
        let switched_off = layers.iter().rev().find_map(|(_, it)| it.disable_all_hooks)
            == Some(true)
            || layers.iter().any(|(path, it)| *path == managed && it.allow_managed_hooks_only);
        let state = if switched_off { HookState::Disabled } else { HookState::Active };
        for (path, settings) in &layers {
            list.hooks.extend(entries(&settings.hooks).iter().map(|it| it.hook(path, None, state)));
        }
        let plugins: BTreeMap<_, _> =
            layers.iter().flat_map(|(_, it)| &it.enabled_plugins).collect();
        for (id, _) in plugins.into_iter().filter(|(_, enabled)| **enabled != Value::Bool(false)) {
            for (path, table) in plugin_hooks(&self.config_dir(host), id) {
                list.hooks.extend(entries(&table).iter().map(|it| it.hook(&path, Some(id), state)));
            }
        }
        list
    }

    fn skills_dir(&self, host: &Host, scope: Scope) -> PathBuf {
        scope_dir(host, scope).join("skills")
    }
}

/// Where an installed plugin lies.
pub(super) fn plugin_root(config_dir: &Path, id: &str) -> Option<PathBuf> {
    let installed =
        read_json::<InstalledPlugins>(&config_dir.join("plugins/installed_plugins.json"));
    let listed = installed.ok().flatten().and_then(|mut it| it.plugins.remove(id)?.pop());
    listed.map(|it| it.install_path).or_else(|| cached_plugin(config_dir, id))
}

/// A plugin's `hooks/hooks.json`, and the tables that its manifest holds or names.
fn plugin_hooks(config_dir: &Path, id: &str) -> Vec<(PathBuf, Map<String, Value>)> {
    let Some(root) = plugin_root(config_dir, id) else { return Vec::new() };
    let manifest = root.join(".claude-plugin/plugin.json");
    let declared =
        read_json::<Value>(&manifest).ok().flatten().unwrap_or_default()["hooks"].clone();
    let mut sources = declared.as_array().cloned().unwrap_or_else(|| vec![declared]);
    sources.push("hooks/hooks.json".into());
    let table = |source: Value| match source {
        Value::String(file) => {
            let path = root.join(file);
            read_json::<Settings>(&path).ok()?.map(|settings| (path, settings.hooks))
        }
        inline => {
            Some((manifest.clone(), inline.get("hooks").unwrap_or(&inline).as_object()?.clone()))
        }
    };
    sources.into_iter().filter_map(table).collect()
}
