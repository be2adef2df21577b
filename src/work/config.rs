//! A project's settings: `.token-harness/config.toml`.

use std::path::{Path, PathBuf};

use projections::ids::Harness;
use projections::work::check::Check;
use projections::work::playbook::Depth;
use projections::work::{delegation, guard};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::text::Language;
use super::{DIR, document};
use crate::error::Result;
use crate::host::Host;
use crate::setup::Effect;
use crate::sys::files;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Config {
    /// How much ceremony the `work` skill uses.
    pub mode: Depth,
    /// Unset means that `LANG` decides.
    pub lang: Option<Language>,
    /// No `--unverified`, and the agent is sent back if it stops without evidence.
    pub strict: bool,
    /// Every `task start` needs `--yes`.
    pub confirm_start: bool,
    /// Mention the `work` skill once a session, on a large request with no active task.
    pub suggest_work: bool,
    pub commands: Commands,
    pub checks: Checks,
    pub app: App,
    pub guard: guard::Settings,
    pub context: Context,
    pub delegate: delegation::Settings,
    pub files: Files,
    pub e2e: E2e,
    pub init: Answers,
}

/// What `files` leaves out, beside its own rules. Patterns are in gitignore syntax.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "snake_case")]
pub struct Files {
    pub skip: Vec<String>,
    /// Never skipped.
    pub keep: Vec<String>,
    /// A larger file is huge.
    pub max_bytes: u64,
    /// The tokens of all that is to be read now.
    pub budget: u64,
}

impl Default for Files {
    fn default() -> Self {
        Self { skip: Vec::new(), keep: Vec::new(), max_bytes: 200_000, budget: 30_000 }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct E2e {
    /// What a new browser test opens first.
    pub base_url: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Commands {
    pub test: Option<String>,
    /// What `up --test` runs, in place of `test`.
    pub quick: Option<String>,
    pub start: Option<String>,
    pub e2e: Option<String>,
    pub coverage: Option<String>,
}

impl Commands {
    /// Each command that is set, as a check.
    pub fn all(&self) -> Vec<Check> {
        let Self { test, quick, start, e2e, coverage } = self;
        let named = ["test", "quick", "start", "e2e", "coverage"];
        let named = named.into_iter().zip([test, quick, start, e2e, coverage]);
        let set = named.filter_map(|(name, run)| Some((name, run.as_ref()?)));
        set.filter(|(_, run)| !run.trim().is_empty())
            .map(|(name, run)| Check::command(name, run))
            .collect()
    }

    pub fn named(&self, name: &str) -> Option<Check> {
        self.all().into_iter().find(|check| check.name == name)
    }
}

/// What a task inherits beside `commands.test`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Checks {
    pub e2e: bool,
    /// The least percentage that `commands.coverage` must report.
    pub coverage: Option<u32>,
    pub changelog: bool,
    /// Seconds, for a check that sets none.
    pub timeout: u64,
}

impl Default for Checks {
    fn default() -> Self {
        Self { e2e: false, coverage: None, changelog: false, timeout: 600 }
    }
}

/// What `up` probes.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct App {
    /// Programs that must be on `PATH`.
    pub tools: Vec<String>,
    pub virtualenv: Option<String>,
    pub health_url: Option<String>,
    pub database_port: Option<u16>,
    /// Seconds that `up --start` waits for health.
    pub start_timeout: u64,
}

impl Default for App {
    fn default() -> Self {
        let (tools, virtualenv, health_url, database_port) = Default::default();
        Self { tools, virtualenv, health_url, database_port, start_timeout: 30 }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Context {
    /// Tokens to measure against, in place of the model's window.
    pub budget: Option<std::num::NonZeroU64>,
    /// The percentages at which the agent is told to hand off.
    pub warn: u32,
    pub critical: u32,
}

impl Default for Context {
    fn default() -> Self {
        Self { budget: None, warn: 70, critical: 90 }
    }
}

/// What `init` was told, so that it can run again.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Answers {
    pub harness: Vec<Harness>,
    pub scope: Scope,
    pub track: Track,
    pub hooks: Switch,
    /// Whether Playwright's MCP server is registered.
    pub browser: bool,
}

macro_rules! answer {
    ($(#[$doc:meta])* $name:ident: $default:ident, $($other:ident),+) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
        #[derive(Display, EnumString, IntoStaticStr, VariantArray)]
        #[serde(rename_all = "lowercase")]
        #[strum(serialize_all = "lowercase")]
        pub enum $name { #[default] $default, $($other),+ }
        projections::any_case!($name);
    };
}

answer! {
    /// Whether hooks and skills serve this project, or all of the user's.
    Scope: Project, User
}
answer! {
    /// Which of our files git sees.
    Track: All, Reusable, None
}
answer!(Switch: On, Off);

impl Config {
    pub fn path(root: &Path) -> PathBuf {
        root.join(DIR).join("config.toml")
    }

    pub fn load(root: &Path) -> Result<Self> {
        let path = Self::path(root);
        let text = files::read_text(&path)?.unwrap_or_default();
        document::parse_toml(&text, 1).map_err(|flaw| flaw.in_file(&path))
    }

    /// The keys that lead to a setting, as the project's file spells them.
    pub fn keys_to(root: &Path, dotted: &str) -> Result<Vec<String>> {
        let text = files::read_text(&Self::path(root))?.unwrap_or_default();
        let file: toml_edit::DocumentMut = text.parse().unwrap_or_default();
        let mut table = file.as_item().as_table_like();
        let spell = |key: &str| {
            let key = table.map_or(key.to_owned(), |table| document::key_in(table, key));
            table = table.and_then(|table| table.get(&key)?.as_table_like());
            key
        };
        Ok(dotted.split('.').map(spell).collect())
    }

    /// Gives a setting a value, for a plan.
    pub fn setting(root: &Path, dotted: &str, value: toml_edit::Value) -> Result<Effect> {
        let keys = Self::keys_to(root, dotted)?;
        Ok(Effect::toml_key(
            Self::path(root),
            &keys.iter().map(String::as_str).collect::<Vec<_>>(),
            value,
        ))
    }

    /// For what must go on working beside a damaged file: the defaults are the safe ones.
    pub fn load_or_warn(host: &Host, root: &Path) -> Self {
        Self::load(root).unwrap_or_else(|error| {
            host.report(error.into_warning());
            Self::default()
        })
    }

    /// The checks of a task that has none of its own. One whose command is unset must be attested.
    pub fn inherited_checks(&self) -> Vec<Check> {
        let command = |name| self.commands.named(name).unwrap_or_else(|| Check::manual(name));
        let Checks { e2e, coverage, changelog, .. } = self.checks;
        let checks = [
            self.commands.named("test"),
            e2e.then(|| command("e2e")),
            coverage.map(|_| Check { min_percent: coverage, ..command("coverage") }),
            changelog
                .then(|| Check { touches: Some("CHANGE*".into()), ..Check::manual("changelog") }),
        ];
        checks.into_iter().flatten().collect()
    }
}
