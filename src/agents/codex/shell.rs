//! Codex's shell tool: its sandbox, its rules, and what its rollouts show of a rewrite.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use projections::ids::Timestamp;
use projections::savings::calls_tools_directly;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::{Codex, recent, rules};
use crate::agents::Agent;
use crate::agents::shell::{Decision, Rule, Shell};
use crate::error::Result;
use crate::host::Host;
use crate::settings::{Effect, current_project, read_text, read_toml};
use crate::sys::tail;

const OUR_RULES: &str = "token-harness-";
/// How many of the newest rollouts are searched for a receipt, and how far back in each.
const RECENT_ROLLOUTS: usize = 40;
const LOOK_BACK: u64 = 4 << 20;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    model: Option<String>,
    allow_login_shell: Option<bool>,
    sandbox_mode: Option<String>,
    sandbox_workspace_write: Sandbox,
    projects: BTreeMap<PathBuf, IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sandbox {
    writable_roots: Vec<String>,
}

fn rules_dir(host: &Host, project: Option<&Path>) -> PathBuf {
    project.map_or_else(|| Codex.config_dir(host), |dir| dir.join(".codex")).join("rules")
}

/// A file that does not parse is reported with the hooks.
fn config(host: &Host) -> Config {
    read_toml(&Codex.config_file(host)).ok().flatten().unwrap_or_default()
}

impl Shell for Codex {
    fn other_tools(&self) -> &'static str {
        "apply_patch, web and MCP tools"
    }

    fn tool_response(&self, output: &str) -> Value {
        output.into()
    }

    fn replacement<'a>(&self, reply: &'a Value) -> Option<&'a str> {
        reply["stopReason"].as_str().filter(|_| reply["continue"] == false)
    }

    fn discards_replacements(&self, host: &Host) -> Option<String> {
        let model = match config(host).model {
            Some(model) if calls_tools_directly(&model) => return None,
            Some(model) => format!("The model {model}"),
            None => "Codex's default model".to_owned(),
        };
        Some(format!(
            "{model} is not known to call tools directly. In code mode, which nearly all use, Codex \
             discards the output that a hook offers."
        ))
    }

    fn uses_login_shell(&self, host: &Host) -> bool {
        cfg!(unix) && config(host).allow_login_shell != Some(false)
    }

    fn sandbox_opening(&self, host: &Host, dir: &Path) -> Option<Effect> {
        let config = config(host);
        let mut roots = config.sandbox_workspace_write.writable_roots;
        if config.sandbox_mode.as_deref() == Some("danger-full-access")
            || roots.iter().any(|root| dir.starts_with(root))
        {
            return None;
        }
        roots.push(dir.to_str()?.to_owned());
        let path = Codex.config_file(host);
        let at = ["sandbox_workspace_write", "writable_roots"];
        Some(Effect::toml_key(path, &at, toml_edit::Array::from_iter(roots)))
    }

    fn rules(&self, host: &Host) -> Result<Vec<Rule>> {
        let own = rules_dir(host, None);
        let projects = config(host).projects.into_keys().chain([current_project(host)]);
        let projects: BTreeSet<_> = projects.filter(|dir| dir.is_absolute()).collect();
        let mut dirs: Vec<_> =
            projects.iter().map(|it| (Some(it.as_path()), rules_dir(host, Some(it)))).collect();
        dirs.retain(|(_, dir)| *dir != own);
        dirs.extend([(None, "/etc/codex/rules".into()), (None, own)]);
        let mut found = Vec::new();
        for (project, dir) in dirs {
            let entries = walkdir::WalkDir::new(dir).min_depth(1).max_depth(1).sort_by_file_name();
            for entry in entries.into_iter().flatten() {
                let name = entry.file_name().to_string_lossy();
                if name.ends_with(".rules") && !name.starts_with(OUR_RULES) {
                    let text = read_text(entry.path())?.unwrap_or_default();
                    found.extend(rules::parse(entry.path(), &text, project)?);
                }
            }
        }
        Ok(found)
    }

    fn add_rules(&self, host: &Host, name: &str, rules: &[Rule]) -> Result<Vec<Effect>> {
        let existing: HashSet<_> = self.rules(host)?.into_iter().collect();
        let mut by_project = BTreeMap::<_, Vec<_>>::new();
        for rule in rules.iter().filter(|rule| !existing.contains(rule)) {
            by_project.entry(rule.project.clone()).or_default().push(rule);
        }
        let file = |(project, new): (Option<PathBuf>, Vec<&Rule>)| {
            let path = rules_dir(host, project.as_deref()).join(format!("{OUR_RULES}{name}.rules"));
            Effect::file(path, rules::render(&new)).in_project(project)
        };
        Ok(by_project.into_iter().map(file).collect())
    }

    /// The user's own allow rules stop matching once a command is rewritten.
    fn approvals(&self, host: &Host, program: &str) -> Result<Vec<Rule>> {
        let mut allowed = self.rules(host)?;
        allowed.retain(|it| {
            it.decision == Decision::Allow && !it.words.iter().any(|it| it == program)
        });
        allowed.iter_mut().for_each(|rule| rule.words.insert(0, program.to_owned()));
        Ok(allowed)
    }

    fn is_named_in_records(&self) -> bool {
        false
    }

    fn last_rewrite(&self, host: &Host, program: &str, since: Timestamp) -> Option<Timestamp> {
        let has_grown = |log: &PathBuf| {
            log.metadata().and_then(|it| it.modified()).is_ok_and(|at| Timestamp::from(at) > since)
        };
        let newest = recent::logs(host).into_iter().take(RECENT_ROLLOUTS).take_while(has_grown);
        let in_log =
            |log: PathBuf| tail::search(&log, LOOK_BACK, |it| last_rewrite_in(it, program));
        newest.filter_map(in_log).find(|at| *at > since)
    }
}

#[derive(Deserialize)]
struct Line {
    timestamp: Timestamp,
    payload: Payload,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Payload {
    FunctionCall { arguments: String },
    CustomToolCall { input: String },
    ItemCompleted { item: Execution },
}

#[derive(Deserialize)]
struct Execution {
    command: Vec<String>,
    exit_code: Option<i32>,
}

/// A command that ran `program` although the model's call did not ask for it.
fn last_rewrite_in(rollout: &[u8], program: &str) -> Option<Timestamp> {
    const COMMAND_NOT_FOUND: i32 = 127;
    let word = format!("{program} ");
    // Until a call is seen, it may have asked.
    let (mut asked_for, mut last) = (true, None);
    for line in tail::lines_with(rollout, &["_call\"", "\"CommandExecution\""]) {
        let Ok(Line { timestamp, payload }) = serde_json::from_slice(line) else { continue };
        match payload {
            Payload::FunctionCall { arguments: text } | Payload::CustomToolCall { input: text } => {
                asked_for = text.contains(&word);
            }
            Payload::ItemCompleted { item } => {
                let ran = item.command.last().is_some_and(|script| script.contains(&word));
                if ran && !asked_for && item.exit_code != Some(COMMAND_NOT_FOUND) {
                    last = Some(timestamp);
                }
            }
        }
    }
    last
}
