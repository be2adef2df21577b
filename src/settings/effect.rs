//! What a feature can ask a plan to do to one file.

use std::path::PathBuf;

use projections::ids::Digest;
use projections::setup::Place;
use serde::Serialize;

/// Whether a file is the user's own or belongs to the current project.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    User,
    Project,
}

/// One change, for a plan's draft. Paths are absolute; `at` is a path of keys, whose missing
/// containers are created.
///
/// What an effect writes becomes ours, and `uninstall` removes it, unless it is [`Effect::unowned`].
/// `rollback` undoes either kind.
#[derive(Debug, Clone)]
pub struct Effect {
    pub(crate) path: PathBuf,
    pub(crate) place: Place,
    /// `None` removes what is there.
    pub(crate) value: Option<String>,
    pub(crate) scope: Scope,
    pub(crate) project: Option<PathBuf>,
    pub(crate) owned: bool,
    pub(crate) executable: bool,
}

fn keys(at: &[&str]) -> Vec<String> {
    at.iter().map(|key| (*key).to_owned()).collect()
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("settings have text keys")
}

impl Effect {
    fn new(path: impl Into<PathBuf>, place: Place, value: String) -> Self {
        let (path, value) = (path.into(), Some(value));
        Self {
            path,
            place,
            value,
            scope: Scope::User,
            project: None,
            owned: true,
            executable: false,
        }
    }

    /// A whole file. One that exists with other content and is not ours is a conflict.
    pub fn file(path: impl Into<PathBuf>, text: impl Into<String>) -> Self {
        Self::new(path, Place::File, text.into())
    }

    /// Creates or replaces a file that stays the user's, such as a project's settings.
    pub fn write(path: impl Into<PathBuf>, text: impl Into<String>) -> Self {
        Self::file(path, text).unowned()
    }

    /// Deletes a file, whoever wrote it.
    pub fn delete(path: impl Into<PathBuf>) -> Self {
        Self { value: None, ..Self::write(path, "") }
    }

    /// Sets one key of a JSON file. A value that it replaces comes back on uninstall.
    pub fn json_entry(path: impl Into<PathBuf>, at: &[&str], value: &impl Serialize) -> Self {
        Self::new(path, Place::JsonEntry { at: keys(at) }, json(value))
    }

    /// Appends to a JSON array. `identity` is a string in `value` that tells this element from the
    /// others, such as a hook's command. An element of the user's that holds it is left alone.
    pub fn json_element(
        path: impl Into<PathBuf>,
        at: &[&str],
        identity: &str,
        value: &impl Serialize,
    ) -> Self {
        let place = Place::JsonElement { at: keys(at), holding: Digest::of(identity) };
        Self::new(path, place, json(value))
    }

    /// Sets one key of a TOML file. A value that it replaces comes back on uninstall.
    pub fn toml_key(
        path: impl Into<PathBuf>,
        at: &[&str],
        value: impl Into<toml_edit::Value>,
    ) -> Self {
        Self::new(path, Place::TomlKey { at: keys(at) }, value.into().to_string())
    }

    /// Lines between two marker lines, at the end of the file unless the markers are there.
    pub fn block(path: impl Into<PathBuf>, begin: &str, end: &str, text: &str) -> Self {
        let place = Place::Block { begin: begin.to_owned(), end: end.to_owned() };
        Self::new(path, place, text.to_owned())
    }

    /// A plan with a [`Scope::Project`] effect applies only in the project that it was made in.
    pub fn scope(self, scope: Scope) -> Self {
        Self { scope, ..self }
    }

    /// For a file of the given project, which need not be the current one.
    pub fn in_project(self, project: Option<PathBuf>) -> Self {
        Self { project, ..self }
    }

    /// Hands the result to the user: `uninstall` leaves it, and editing it is not drift.
    pub fn unowned(self) -> Self {
        Self { owned: false, ..self }
    }

    /// Lets a new file be run.
    pub fn executable(self) -> Self {
        Self { executable: true, ..self }
    }
}
