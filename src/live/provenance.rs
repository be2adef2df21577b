//! Exactly what a campaign ran with. A resumed or frozen one must find the same.

use std::collections::BTreeMap;
use std::path::Path;

use projections::ids::Digest;
use projections::live::{ArmName, TaskName};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::arms::Arm;
use super::stage::Stage;
use crate::agents::Agent;
use crate::error::{Error, Exit, Result};
use crate::host::Host;
use crate::optimizers::optimizer;
use crate::sys::files::hash_file;
use crate::sys::version;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Build {
    /// Null where the program was not asked, or names none.
    pub version: Option<String>,
    pub hash: Digest,
}

impl Build {
    pub(super) fn ours(path: &Path) -> Result<Self> {
        Ok(Self { version: Some(env!("CARGO_PKG_VERSION").to_owned()), hash: hash_file(path)? })
    }

    pub(super) fn asked(host: &Host, path: &Path) -> Result<Self> {
        let found = version::probe_at(host, path);
        if let Some(failure) = found.failure {
            let error = Error::new(Exit::Unsupported, "program-broken", format!("It {failure}."));
            return Err(error.path(path).hint("Repair it, or raise TOKEN_HARNESS_PROBE_MS."));
        }
        Ok(Self { version: found.version.map(|it| it.to_string()), hash: hash_file(path)? })
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ArmBuild {
    pub definition: Digest,
    pub programs: BTreeMap<String, Build>,
}

impl ArmBuild {
    /// Finds and identifies an arm's programs. Nothing is installed.
    pub(super) fn of(stage: &Stage, agent: &dyn Agent, name: &ArmName, arm: &Arm) -> Result<Self> {
        let host = &stage.host;
        let find = |program: &str| {
            host.which(program).ok_or_else(|| {
                let message =
                    format!("The arm `{name}` needs `{program}`, which is not installed.");
                Error::new(Exit::Unsupported, "program-missing", message)
                    .hint("Install it, or leave the arm out of --arms.")
            })
        };
        let mut programs = BTreeMap::new();
        let managed = arm.optimizers.iter().map(|provider| optimizer(*provider).program());
        for program in managed.chain(arm.programs.iter().map(String::as_str)) {
            programs.insert(program.to_owned(), Build::asked(host, &find(program)?)?);
        }
        for optimizer in arm.optimizers.iter().map(|provider| optimizer(*provider)) {
            optimizer.probe(host, &find(optimizer.program())?, agent).map_err(|cause| {
                Error::new(Exit::Unsupported, "arm-broken", format!("The arm `{name}`: {cause}"))
                    .hint("Run `token-harness doctor`.")
            })?;
        }
        for words in arm.commands().filter(|words| words.0[0] != "{self}") {
            let words = stage.blanks.words(words);
            // A script that an interpreter is given is a part of the build.
            let scripts =
                words[1..].iter().map(Path::new).filter(|it| it.is_absolute() && it.is_file());
            for path in scripts.map(Path::to_owned).chain([find(&words[0])?]) {
                let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
                programs.entry(name).or_insert(Build { version: None, hash: hash_file(&path)? });
            }
        }
        Ok(Self { definition: Digest::of(serde_json::to_vec(arm)?), programs })
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Provenance {
    pub tool: Build,
    pub client: Build,
    /// Null unless a task needs it.
    pub node: Option<Build>,
    pub arms: BTreeMap<ArmName, ArmBuild>,
    pub tasks: BTreeMap<TaskName, Digest>,
    pub model: String,
    /// Null for the client's default.
    pub effort: Option<String>,
    /// The user's instructions that reach the model in every arm; null if there are none.
    pub instructions: Option<Digest>,
    pub os: String,
    pub upstream_host: String,
}

impl Provenance {
    /// What differs. Arms and tasks count where both have them.
    pub fn drift(&self, other: &Self) -> Vec<String> {
        fn unequal<K: Ord + ToString, V: PartialEq>(
            ours: &BTreeMap<K, V>,
            theirs: &BTreeMap<K, V>,
        ) -> Vec<String> {
            let changed = ours.iter().filter(|it| theirs.get(it.0).is_some_and(|own| own != it.1));
            changed.map(|(name, _)| format!("`{}`", name.to_string())).collect()
        }
        let parts = [
            ("token-harness", self.tool == other.tool),
            ("the client", self.client == other.client),
            ("Node.js", self.node == other.node),
            ("the model", self.model == other.model),
            ("the effort", self.effort == other.effort),
            ("your instructions", self.instructions == other.instructions),
            ("the system", self.os == other.os),
            ("the upstream", self.upstream_host == other.upstream_host),
        ];
        let changed = parts.into_iter().filter(|part| !part.1).map(|part| part.0.to_owned());
        let (arms, tasks) = (unequal(&self.arms, &other.arms), unequal(&self.tasks, &other.tasks));
        changed.chain(arms).chain(tasks).collect()
    }
}

pub(super) fn refuse_drift(changed: &[String]) -> Result<()> {
    if changed.is_empty() {
        return Ok(());
    }
    Err(Error::new(Exit::Stale, "drift", format!("Changed since: {}.", changed.join(", ")))
        .hint("Restore what changed, or start a new campaign."))
}
