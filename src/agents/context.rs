//! What an agent would load if it started now, worked out from its files without starting it.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use projections::context::{Instructions, Layer, Setting, Skill};
use projections::demand::Effort;
use projections::ids::Timestamp;
use projections::mcp::{Outcome, Status};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use walkdir::WalkDir;

use crate::error::Result;
use crate::host::Host;
use crate::settings::Effect;
use crate::sys::files;

/// An instruction or skill file beyond this is not read.
const TEXT_LIMIT: u64 = 16 << 20;

pub trait Inspect {
    /// A file that cannot be used goes to the reader, and the rest is still read.
    fn inspect(&self, reader: &Reader<'_>) -> Inspection;

    /// What the latest session in the project saw of MCP servers.
    fn logged_servers(&self, host: &Host) -> Option<Sighting>;

    /// Sets lasting preferences in the user's own settings, under the keys that are honoured.
    fn persist(&self, now: &Preferences, host: &Host, wanted: Preference) -> Vec<Effect>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Preference {
    Effort(Effort),
    Verbosity(&'static str),
}

pub struct Inspection {
    pub preferences: Preferences,
    pub instructions: Instructions,
    pub skills: Vec<Skill>,
    pub servers: Vec<Configured>,
}

pub struct Preferences {
    pub model: Setting,
    /// The ids that the model may turn out to be.
    pub model_ids: Vec<String>,
    pub effort: Setting,
    /// `None` if the agent has no such setting.
    pub verbosity: Option<Setting>,
    pub efforts: Vec<Effort>,
    /// Those of `efforts` that a settings file can hold.
    pub lasting_efforts: Vec<Effort>,
}

/// An MCP server as its settings describe it. It has no `Debug` or `Serialize`: it holds secrets.
pub struct Configured {
    pub name: String,
    pub layer: Layer,
    pub path: PathBuf,
    /// What the settings alone decide, such as that it is switched off.
    pub held: Option<Status>,
    /// `None` for a remote or invalid one.
    pub launch: Option<Launch>,
}

#[derive(Deserialize)]
pub struct Launch {
    pub command: String,
    #[serde(default)]
    pub args: Vec<String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    pub cwd: Option<PathBuf>,
}

impl Configured {
    /// Each entry is read alone and its error dropped, since that would quote the faulty value.
    pub(super) fn read(name: &str, layer: Layer, path: &Path, entry: &Value) -> Self {
        let launch = Launch::deserialize(entry).ok();
        let held = (launch.is_none() && !entry["url"].is_string()).then_some(Status::Invalid);
        Self { name: name.to_owned(), layer, path: path.to_owned(), held, launch }
    }
}

/// What one session saw, by [`server_key`].
pub struct Sighting {
    pub at: Timestamp,
    pub servers: BTreeMap<String, Logged>,
}

pub struct Logged {
    pub outcome: Outcome,
    pub lazy: bool,
    /// Whether a plugin or the account brings it, so that no settings file names it.
    pub brought_in: bool,
}

/// Agents replace punctuation where a server's name becomes part of a tool's.
pub fn server_key(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

/// Reads an agent's files, and remembers whether any could not be used.
pub struct Reader<'a> {
    pub host: &'a Host,
    faulty: Cell<bool>,
}

impl<'a> Reader<'a> {
    pub fn new(host: &'a Host) -> Self {
        Self { host, faulty: Cell::new(false) }
    }

    pub fn met_fault(&self) -> bool {
        self.faulty.get()
    }

    /// A file's content, or `None` with a warning.
    pub(super) fn usable<T>(&self, read: Result<Option<T>>) -> Option<T> {
        let warn = |error: crate::error::Error| {
            self.faulty.set(true);
            self.host.report(error.into_warning());
        };
        read.map_err(warn).ok().flatten()
    }

    /// The text and size on disk of an ordinary file.
    pub(super) fn text(&self, path: &Path) -> Option<(String, u64)> {
        let size = path.metadata().ok().filter(|file| file.is_file())?.len();
        let text = if size > TEXT_LIMIT {
            let error =
                crate::error::Error::failed("too-large", "A file over 16 MiB was not read.");
            Err(error.path(path).hint("Shorten it: no agent can use that much."))
        } else {
            files::read_text(path).map_err(Into::into)
        };
        Some((self.usable(text)?, size))
    }

    /// The `SKILL.md` files at most `depth` folders under `dir`.
    pub(super) fn skills(&self, dir: &Path, depth: usize, layer: Layer) -> Vec<Skill> {
        let skill = |path: PathBuf| {
            let (text, _) = self.text(&path)?;
            let folder = path.parent()?.file_name()?.to_string_lossy();
            let name = front_matter(&text, "name").unwrap_or(&folder).to_owned();
            Some(Skill { name, layer, path })
        };
        let found = files_under(dir, depth + 1).filter(|path| path.ends_with("SKILL.md"));
        found.filter_map(skill).collect()
    }
}

pub(super) fn files_under(dir: &Path, depth: usize) -> impl Iterator<Item = PathBuf> + use<> {
    let walk = WalkDir::new(dir).max_depth(depth).follow_links(true).sort_by_file_name();
    walk.into_iter().flatten().filter(|it| it.file_type().is_file()).map(|it| it.into_path())
}

/// What follows a top-level key on its line in a Markdown file's front matter.
pub(crate) fn front_matter<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let (matter, _) = text.strip_prefix("---")?.split_once("\n---")?;
    let value = matter.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))?;
    Some(value.trim().trim_matches(['"', '\'']))
}

/// An agent's settings files, weakest first.
pub(super) struct Layers<T>(pub Vec<(Layer, PathBuf, T)>);

impl<T: DeserializeOwned> Layers<T> {
    pub fn values(&self) -> impl DoubleEndedIterator<Item = &T> {
        self.0.iter().map(|(_, _, values)| values)
    }

    /// The strongest layer's value.
    pub fn setting(&self, pick: impl Fn(Layer, &T) -> Option<String>) -> Option<Setting> {
        self.0.iter().rev().find_map(|(layer, path, values)| {
            let value = Some(pick(*layer, values)?);
            Some(Setting { value, layer: *layer, path: Some(path.clone()), variable: None })
        })
    }
}

/// An agent's models, from its dated `models.toml`.
#[derive(Deserialize)]
pub(super) struct Catalog {
    /// What is assumed of a model that is not listed.
    pub other_efforts: Vec<Effort>,
    pub models: Vec<Model>,
}

#[derive(Deserialize)]
pub(super) struct Model {
    pub ids: Vec<String>,
    /// The names that stand for the first id. `default` is one of them.
    #[serde(default)]
    pub aliases: Vec<String>,
    pub efforts: Vec<Effort>,
    pub default_effort: Option<Effort>,
    pub default_verbosity: Option<String>,
    #[serde(default)]
    pub ignores_user_effort_level: bool,
}

impl Catalog {
    pub fn parse(text: &str) -> Self {
        toml::from_str(text).expect("the shipped catalog is valid")
    }

    /// The ids that a name may stand for.
    pub fn resolve(&self, name: &str) -> Vec<String> {
        let aliased = self.models.iter().filter(|it| it.aliases.iter().any(|alias| alias == name));
        let ids: Vec<_> = aliased.map(|model| model.ids[0].clone()).collect();
        if ids.is_empty() { vec![name.to_owned()] } else { ids }
    }

    pub fn model(&self, id: &str) -> Option<&Model> {
        self.models.iter().find(|model| model.ids.iter().any(|known| known == id))
    }

    pub fn efforts(&self, id: &str) -> Vec<Effort> {
        self.model(id).map_or(&self.other_efforts, |model| &model.efforts).clone()
    }
}
