//! Arms, as data: what each adds to the client, and how we can tell that it was in effect.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use projections::ids::Provider;
use projections::live::{ArmKind, ArmLabel, ArmName, CONTROL};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::files::read_settings;
use crate::agents::hooks::HookEvent;
use crate::error::{Error, Result};

pub type Variables = BTreeMap<String, String>;

/// A program and its arguments. No shell is involved.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Spelling")]
pub struct Words(pub Vec<String>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "a command, as a string or a list of words")]
enum Spelling {
    Line(String),
    List(Vec<String>),
}

impl TryFrom<Spelling> for Words {
    type Error = &'static str;

    fn try_from(spelling: Spelling) -> Result<Self, Self::Error> {
        let words = match spelling {
            Spelling::Line(line) => shlex::split(&line).ok_or("a quote is not closed")?,
            Spelling::List(words) => words,
        };
        (!words.is_empty()).then_some(Self(words)).ok_or("a command is empty")
    }
}

/// It has no `Debug`, since its variables may hold keys.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Arm {
    /// Other arms whose parts this one has too.
    pub includes: Vec<ArmName>,
    pub optimizers: Vec<Provider>,
    /// Further programs whose `--version` goes into the provenance.
    pub programs: Vec<String>,
    /// Folders that go first on `PATH`, to choose another build.
    pub path: Vec<PathBuf>,
    pub env: Variables,
    /// Commands that run in the workspace before the agent, such as one that builds an index.
    pub setup: Vec<Words>,
    pub guidance: Option<String>,
    pub hooks: Vec<Hook>,
    pub mcp: BTreeMap<String, Server>,
    pub proxy: Option<Proxy>,
    pub activation: Probe,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hook {
    pub event: HookEvent,
    pub matcher: Option<String>,
    pub command: Words,
    /// Whether a run is valid in which it never fires.
    #[serde(default)]
    pub optional: bool,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Server {
    pub command: Words,
    #[serde(default)]
    pub env: Variables,
    /// The only tools that are advertised; all if absent.
    pub tools: Option<Vec<String>>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Proxy {
    pub command: Words,
    #[serde(default)]
    pub env: Variables,
    /// A path that answers 2xx once it is ready; without one, an open port will do.
    pub ready: Option<String>,
    pub ready_seconds: Option<u32>,
    /// Providers' hosts that it calls itself, whatever upstream it is given.
    #[serde(default)]
    pub calls_directly: Vec<String>,
}

impl Proxy {
    pub fn takes(&self, placeholder: &str) -> bool {
        self.command.0.iter().chain(self.env.values()).any(|text| text.contains(placeholder))
    }
}

/// Proof of activation, beyond what is watched anyway.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "ActivationProbe")]
pub struct Probe {
    /// Texts that a request must hold.
    pub request: Vec<String>,
    /// Files that must appear in `{data}`.
    pub files: Vec<String>,
}

/// What the audit needs to know of an arm. It holds no command and no variable.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Expected {
    #[serde(flatten)]
    pub label: ArmLabel,
    /// The places in the arm's list of the hooks that must fire.
    pub hooks: Vec<usize>,
    pub servers: Vec<String>,
    pub proxied: bool,
    /// Whether a second recorder stands behind the proxy.
    pub recorded_behind: bool,
    pub probe: Probe,
}

impl Arm {
    pub fn expected(&self, name: &ArmName) -> Expected {
        let only_proxy = self.hooks.is_empty() && self.guidance.is_none();
        let kind = match &self.proxy {
            _ if name.as_str() == CONTROL => ArmKind::Control,
            _ if !self.mcp.is_empty() => ArmKind::Product,
            Some(_) if only_proxy => ArmKind::ProxyOnly,
            _ => ArmKind::Setup,
        };
        let mut probe = self.activation.clone();
        probe.request.extend(self.guidance.iter().map(|text| text.trim().to_owned()));
        Expected {
            label: ArmLabel { name: name.clone(), kind, providers: self.optimizers.clone() },
            hooks: (0..self.hooks.len()).filter(|&at| !self.hooks[at].optional).collect(),
            servers: self.mcp.keys().cloned().collect(),
            proxied: self.proxy.is_some(),
            recorded_behind: self.proxy.as_ref().is_some_and(|proxy| proxy.takes("{upstream}")),
            probe,
        }
    }

    pub fn commands(&self) -> impl Iterator<Item = &Words> {
        let hooks = self.hooks.iter().map(|hook| &hook.command);
        let servers = self.mcp.values().map(|server| &server.command);
        hooks.chain(servers).chain(&self.setup).chain(self.proxy.iter().map(|proxy| &proxy.command))
    }

    /// Adds another arm's parts. Where both have one thing, this arm's stands.
    fn absorb(&mut self, other: Self) {
        self.optimizers.extend(other.optimizers);
        self.programs.extend(other.programs);
        self.path.extend(other.path);
        self.setup.extend(other.setup);
        self.hooks.extend(other.hooks);
        self.activation.request.extend(other.activation.request);
        self.activation.files.extend(other.activation.files);
        self.env = other.env.into_iter().chain(std::mem::take(&mut self.env)).collect();
        self.mcp = other.mcp.into_iter().chain(std::mem::take(&mut self.mcp)).collect();
        self.guidance = self.guidance.take().or(other.guidance);
        self.proxy = self.proxy.take().or(other.proxy);
    }

    fn fault(&self, name: &ArmName) -> Option<&'static str> {
        let expected = self.expected(name);
        let is_watched = !expected.hooks.is_empty() || !self.mcp.is_empty() || expected.proxied;
        if !is_name(name.as_str()) || !self.mcp.keys().all(|server| is_name(server)) {
            Some("has a name that is not 1 to 40 lower-case letters, digits, `-` and `_`")
        } else if self.proxy.as_ref().is_some_and(|proxy| !proxy.takes("{port}")) {
            Some("has a proxy that is never told its {port}")
        } else if name.as_str() != CONTROL && !is_watched && expected.probe == Probe::default() {
            Some("has nothing that would show it to be in effect, and needs an `activation`")
        } else {
            None
        }
    }
}

/// Whether a name is safe in a path, a flag and a tool's name.
pub fn is_name(name: &str) -> bool {
    let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || matches!(c, '-' | '_');
    (1..=40).contains(&name.len()) && name.chars().all(plain)
}

/// An arm's or a task's name as someone typed it, in any letter case.
pub fn name_of<T: for<'a> From<&'a str>>(typed: &str) -> T {
    typed.trim().to_lowercase().as_str().into()
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Catalog {
    arms: BTreeMap<ArmName, Arm>,
}

static BUILT_IN: LazyLock<Catalog> =
    LazyLock::new(|| toml::from_str(include_str!("arms.toml")).expect("the shipped arms parse"));

pub fn is_built_in(name: &str) -> bool {
    BUILT_IN.arms.contains_key(&name.into())
}

impl Catalog {
    /// The built-in arms, and those of `file`, which win.
    pub fn load(file: Option<&Path>) -> Result<Self> {
        let mut catalog = BUILT_IN.clone();
        let Some(file) = file else { return Ok(catalog) };
        let (added, dir): (Self, _) = (read_settings(file, "arms file")?, file.with_file_name(""));
        for (name, mut arm) in added.arms {
            let name: ArmName = name_of(name.as_str());
            if name.as_str() == CONTROL {
                let error = Error::usage("bad-arm", "The control is the recorder alone, always.");
                return Err(error.path(file).hint("Give that arm another name."));
            }
            arm.includes = arm.includes.iter().map(|it| name_of(it.as_str())).collect();
            arm.path = arm.path.iter().map(|folder| dir.join(folder)).collect();
            if let Some(own) = arm.includes.iter().position(|included| *included == name)
                && let Some(built_in) = BUILT_IN.arms.get(&name)
            {
                arm.includes.splice(own..=own, built_in.includes.clone());
                arm.absorb(built_in.clone());
            }
            catalog.arms.insert(name, arm);
        }
        Ok(catalog)
    }

    /// An arm with everything that it includes, each once.
    pub fn get(&self, name: &ArmName) -> Result<Arm> {
        let (mut arm, mut wanted, mut next) = (Arm::default(), vec![name], 0);
        while let Some(&name) = wanted.get(next) {
            let part = self.arms.get(name).ok_or_else(|| self.unknown(name))?;
            for included in &part.includes {
                if !wanted.contains(&included) {
                    wanted.push(included);
                }
            }
            arm.absorb(part.clone());
            next += 1;
        }
        match arm.fault(name) {
            Some(fault) => Err(Error::usage("bad-arm", format!("The arm `{name}` {fault}."))
                .hint("Correct it in the arms file.")),
            None => Ok(arm),
        }
    }

    fn unknown(&self, name: &ArmName) -> Error {
        let known = self.arms.keys().map(ArmName::as_str).filter(|it| !it.starts_with("demo-"));
        let known = known.collect::<Vec<_>>().join(", ");
        Error::usage("unknown-arm", format!("There is no arm `{name}`."))
            .hint(format!("Choose from {known}, or add it with --arms-file."))
    }
}

/// The values of the `{placeholders}` in an arm.
#[derive(Clone, Default)]
pub struct Blanks(Vec<(&'static str, String)>);

impl Blanks {
    pub fn with(mut self, placeholder: &'static str, value: impl ToString) -> Self {
        self.0.push((placeholder, value.to_string()));
        self
    }

    pub fn fill(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, (blank, value)| text.replace(blank, value))
    }

    pub fn words(&self, words: &Words) -> Vec<String> {
        words.0.iter().map(|word| self.fill(word)).collect()
    }

    pub fn variables(&self, variables: &Variables) -> Variables {
        variables.iter().map(|(name, value)| (name.clone(), self.fill(value))).collect()
    }
}
