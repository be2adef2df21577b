//! Codex's hooks. It runs one only while `config.toml` holds its hash under its position. We read
//! that trust and never write it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use projections::ids::Digest;
use projections::setup::{Item, Place};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use sha2::{Digest as _, Sha256};

use super::Codex;
use crate::agents::Agent;
use crate::agents::hooks::{Entry, HookList, HookState, Hooks, cached_plugin, entries};
use crate::error::{Error, Exit, Result};
use crate::host::Host;
use crate::settings::{Scope, current_project, read_json, read_toml};
use crate::sys::{files, repo};

#[derive(Default, Deserialize)]
#[serde(default)]
struct HooksFile {
    hooks: Map<String, Value>,
    #[serde(flatten)]
    others: BTreeMap<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    hooks: HookTables,
    features: Map<String, Value>,
    projects: BTreeMap<PathBuf, Project>,
    plugins: BTreeMap<String, Switch>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct HookTables {
    state: BTreeMap<String, Switch>,
    #[serde(flatten)]
    events: Map<String, Value>,
}

#[derive(Deserialize)]
struct Switch {
    enabled: Option<bool>,
    trusted_hash: Option<String>,
}

#[derive(Deserialize)]
struct Project {
    trust_level: Option<String>,
}

fn read_hooks_file(path: &Path) -> Result<Option<HooksFile>> {
    let ignored = |cause: &str, hint: &str| {
        let message = format!("Codex ignores hooks.json, because {cause}.");
        Err(Error::new(Exit::Conflict, "hooks-file-ignored", message).path(path).hint(hint))
    };
    let Some(file) = read_json::<HooksFile>(path)? else { return Ok(None) };
    if files::read_optional(path)?.is_some_and(|bytes| bytes.starts_with("\u{feff}".as_bytes())) {
        return ignored("it starts with a byte-order mark", "Save it as UTF-8 without one.");
    }
    match file.others.keys().find(|key| *key != "description") {
        Some(key) => ignored(&format!("of its top-level key `{key}`"), "Remove that key."),
        None => Ok(Some(file)),
    }
}

fn snake_case(event: &str) -> String {
    let parted = event.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain([c]));
    parted.collect::<String>().trim_start_matches('_').to_lowercase()
}

/// Where `hooks.state` holds the trust in a hook of the file `source`.
pub(super) fn trust_key(source: &str, entry: &Entry<'_>) -> String {
    format!("{source}:{}:{}:{}", snake_case(entry.event), entry.group, entry.index)
}

/// SHA-256 of the hook as compact JSON with sorted keys and Codex's defaults filled in.
pub(super) fn trust_hash(entry: &Entry<'_>) -> String {
    let Entry { event, handler, .. } = entry;
    let default_timeout = if matches!(*event, "SessionEnd" | "Interrupt") { 1 } else { 600 };
    let mut hook = json!({
        "async": handler.r#async,
        "command": handler.command,
        "timeout": handler.timeout.clone().unwrap_or(default_timeout.into()),
        "type": "command",
    });
    if let Some(message) = &handler.status_message {
        hook["statusMessage"] = message.as_str().into();
    }
    let mut group = json!({ "event_name": snake_case(event), "hooks": [hook] });
    if let Some(matcher) = entry.matcher {
        group["matcher"] = matcher.into();
    }
    group.sort_all_objects();
    format!("sha256:{}", hex::encode(Sha256::digest(group.to_string())))
}

impl Config {
    fn trusts_project(&self, host: &Host) -> bool {
        let dir = host.project_dir();
        let names = [dir.to_owned(), current_project(host), repo::project_of(dir)];
        let project = names.iter().find_map(|name| self.projects.get(name));
        project.is_some_and(|it| it.trust_level.as_deref() == Some("trusted"))
    }

    /// `sources` are the names that the hook's file may have in a trust key.
    fn state(&self, sources: &[String], entry: &Entry<'_>) -> HookState {
        let hash = Some(trust_hash(entry));
        let event = snake_case(entry.event);
        let prefixes: Vec<_> = sources.iter().map(|source| format!("{source}:{event}:")).collect();
        let own = sources.iter().find_map(|it| self.hooks.state.get(&trust_key(it, entry)));
        let elsewhere = |(key, it): (&String, &Switch)| {
            it.trusted_hash == hash && prefixes.iter().any(|prefix| key.starts_with(prefix))
        };
        let feature = self.features.get("hooks").or(self.features.get("codex_hooks"));
        match own {
            _ if feature == Some(&Value::Bool(false)) => HookState::Disabled,
            Some(own) if own.enabled == Some(false) => HookState::Disabled,
            Some(own) if own.trusted_hash == hash => HookState::Active,
            _ if self.hooks.state.iter().any(elsewhere) => HookState::Shifted,
            Some(own) if own.trusted_hash.is_some() => HookState::Modified,
            _ => HookState::Untrusted,
        }
    }
}

fn spellings(path: &Path) -> Vec<String> {
    let real_dir = path.parent().and_then(|dir| dir.canonicalize().ok());
    let real = real_dir.zip(path.file_name()).map(|(dir, name)| dir.join(name));
    real.iter().map(PathBuf::as_path).chain([path]).map(|it| it.display().to_string()).collect()
}

fn user_config(host: &Host) -> Result<Option<Config>> {
    read_toml(&Codex.config_file(host))
}

impl Hooks for Codex {
    fn hooks_file(&self, host: &Host, scope: Scope) -> PathBuf {
        match scope {
            Scope::User => self.config_dir(host).join("hooks.json"),
            Scope::Project => current_project(host).join(".codex").join("hooks.json"),
        }
    }

    fn check_hooks_file(&self, path: &Path) -> Result<()> {
        read_hooks_file(path).map(drop)
    }

    fn hooks(&self, host: &Host) -> HookList {
        let mut list = HookList::default();
        let config = list.readable(user_config(host)).unwrap_or_default();
        let mut files = [Scope::User, Scope::Project].map(|it| self.hooks_file(host, it)).to_vec();
        files.dedup();
        for (layer, json) in files.into_iter().enumerate() {
            let toml = json.with_file_name("config.toml");
            let in_json = list.readable(read_hooks_file(&json)).map(|file| file.hooks);
            let in_toml = read_toml::<Config>(&toml).ok().flatten().map(|it| it.hooks.events);
            let loaded = layer == 0 || config.trusts_project(host);
            for (path, table) in [(json, in_json), (toml, in_toml)] {
                for entry in entries(&table.unwrap_or_default()) {
                    let state = loaded.then(|| config.state(&spellings(&path), &entry));
                    list.hooks.push(entry.hook(&path, None, state.unwrap_or(HookState::Untrusted)));
                }
            }
        }
        for (id, _) in config.plugins.iter().filter(|(_, plugin)| plugin.enabled != Some(false)) {
            let Some(root) = cached_plugin(&self.config_dir(host), id) else { continue };
            let path = root.join("hooks/hooks.json");
            let file = read_json::<HooksFile>(&path).ok().flatten().unwrap_or_default();
            for entry in entries(&file.hooks) {
                let state = config.state(&[format!("{id}:hooks/hooks.json")], &entry);
                list.hooks.push(entry.hook(&path, Some(id), state));
            }
        }
        list
    }

    fn trust_step(&self) -> Option<&'static str> {
        Some(
            "Codex skips a hook until you trust it, and `codex exec` does not say so. Start \
             `codex` and approve the hook when it asks.",
        )
    }

    fn hook_filler(&self, host: &Host, item: &Item) -> Option<&'static str> {
        let Place::JsonElement { at, holding } = &item.place else { return None };
        let (config, file) = (user_config(host).ok()??, read_hooks_file(&item.path).ok()??);
        let mut entries = entries(&file.hooks);
        entries.retain(|entry| at.last().is_some_and(|event| event == entry.event));
        let ours = entries.iter().rfind(|entry| Digest::of(&entry.handler.command) == *holding)?;
        let mut later = entries.iter().filter(|entry| entry.group > ours.group);
        let trusted = |entry| config.state(&spellings(&item.path), entry) == HookState::Active;
        later.any(trusted).then_some(r#"{"hooks":[]}"#)
    }

    fn skills_dir(&self, host: &Host, scope: Scope) -> PathBuf {
        match scope {
            Scope::User => host.home().join(".agents").join("skills"),
            Scope::Project => current_project(host).join(".agents").join("skills"),
        }
    }
}
