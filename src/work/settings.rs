//! Reading a project's settings by dotted key, and planning a change to one.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use toml_edit::{DocumentMut, Item};

use super::checks::approval;
use super::config::Config;
use super::secrets::refuse_secrets;
use super::text::{refuse, t};
use super::{Workspace, document, inherited};
use crate::error::{Error, Result};
use crate::setup::{Draft, Effect, Preview};
use crate::sys::files;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Settings {
    pub key: Option<String>,
    /// Set if the key names one setting.
    pub value: Option<Value>,
    /// Each setting under the key, with defaults filled in. Null is unset.
    pub settings: BTreeMap<String, Value>,
}

fn flattened(config: &Config) -> Result<BTreeMap<String, Value>> {
    let mut settings = BTreeMap::new();
    for (name, value) in
        serde_json::from_value::<BTreeMap<String, Value>>(serde_json::to_value(config)?)?
    {
        match value {
            Value::Object(table) => {
                settings.extend(table.into_iter().map(|(key, it)| (format!("{name}.{key}"), it)))
            }
            value => drop(settings.insert(name, value)),
        }
    }
    Ok(settings)
}

fn spelled(key: &str) -> String {
    key.split('.').map(document::spelled).collect::<Vec<_>>().join(".")
}

fn unknown(key: &str) -> Error {
    refuse!(Usage, "unknown-setting", key = key)
}

pub fn get(workspace: &Workspace, key: Option<&str>) -> Result<Settings> {
    workspace.require_settings()?;
    let (mut settings, key) = (flattened(&workspace.config)?, key.map(spelled));
    if let Some(key) = &key {
        settings.retain(|name, _| name == key || name.starts_with(&format!("{key}.")));
        if settings.is_empty() {
            return Err(unknown(key));
        }
    }
    Ok(Settings { value: key.as_ref().and_then(|key| settings.get(key)).cloned(), key, settings })
}

/// Plans a new value for a key, or with none its default.
pub fn change(workspace: &Workspace, key: &str, value: Option<&str>) -> Result<Preview> {
    workspace.require_settings()?;
    let key = spelled(key);
    if !flattened(&workspace.config)?.contains_key(&key) {
        return Err(unknown(&key));
    }
    refuse_secrets(&value.map(str::to_owned))?;

    let title = match value {
        Some(_) => t!("settings-set", key = key),
        None => t!("settings-unset", key = key),
    };
    let mut draft = Draft::new(workspace.ledger()?, title)?;
    let (effect, commands) = match value {
        Some(text) => {
            let (value, config) = typed(&key, text)?;
            draft.note(t!("settings-note", key = key, value = value));
            (Some(Config::setting(&workspace.root, &key, value)?), config.commands.all())
        }
        None => {
            let (path, at) =
                (Config::path(&workspace.root), Config::keys_to(&workspace.root, &key)?);
            let text = without(&files::read_text(&path)?.unwrap_or_default(), &at);
            (text.map(|text| Effect::write(path, text)), Vec::new())
        }
    };
    if effect.map(|effect| inherited::plan(&mut draft, effect)).transpose()? != Some(true) {
        draft.unchanged(t!("settings-same", key = key));
    }
    let preview = draft.store()?;
    approval::grant_with_plan(workspace, &commands, preview.id.as_ref())?;
    Ok(preview)
}

/// The first reading of the text that suits the key, and settings that hold only that.
fn typed(key: &str, text: &str) -> Result<(toml_edit::Value, Config)> {
    let word = text.trim().to_lowercase();
    let switch = [("on", true), ("yes", true), ("off", false), ("no", false)]
        .into_iter()
        .find(|it| it.0 == word);
    let list = text.split(',').map(str::trim).filter(|item| !item.is_empty());
    let readings = [
        text.trim().parse().ok(),
        Some(text.into()),
        word.parse().ok(),
        Some(word.as_str().into()),
        switch.map(|(_, on)| on.into()),
        Some(toml_edit::Value::from_iter(list)),
    ];
    let mut cause = None;
    for value in readings.into_iter().flatten() {
        match toml::from_str::<Config>(&format!("{key} = {value}")) {
            Ok(config) => return Ok((value, config)),
            Err(error) => drop(cause.get_or_insert_with(|| error.message().to_owned())),
        }
    }
    Err(refuse!(Usage, "bad-setting", key = key, cause = cause.unwrap_or_default()))
}

/// The file's text without a key; `None` if it has no such key.
fn without(text: &str, at: &[String]) -> Option<String> {
    let mut document: DocumentMut = text.parse().ok()?;
    let (key, tables) = at.split_last()?;
    let table = tables.iter().try_fold(document.as_item_mut(), |item, name| item.get_mut(name));
    table.and_then(Item::as_table_like_mut)?.remove(key)?;
    let edited = document.to_string();
    Some(if text.contains("\r\n") {
        edited.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        edited
    })
}
