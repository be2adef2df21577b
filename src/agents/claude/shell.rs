//! Claude Code's shell tool, its permission rules and its sandbox.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::Claude;
use super::hooks::managed_settings;
use crate::agents::hooks::Hooks;
use crate::agents::shell::{Decision, Rule, Shell};
use crate::error::Result;
use crate::host::Host;
use crate::settings::{Effect, Scope, current_project, read_json};

/// Commands that run unasked until a hook rewrites them.
const READ_ONLY: [&str; 7] = ["git status", "git diff", "git log", "ls", "cat", "grep", "wc"];
const LOCAL_SETTINGS: &str = "settings.local.json";
const ANY_REST: &str = ":*";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    permissions: Permissions,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Permissions {
    // One entry that is no text must not hide the others.
    allow: Vec<Value>,
    ask: Vec<Value>,
    deny: Vec<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sandbox {
    enabled: bool,
    filesystem: Filesystem,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Filesystem {
    allow_write: Vec<PathBuf>,
}

impl Sandbox {
    fn read(path: &Path) -> Option<Self> {
        #[derive(Deserialize)]
        struct Settings {
            sandbox: Sandbox,
        }
        Some(read_json::<Settings>(path).ok()??.sandbox)
    }

    fn lets_write(&self, host: &Host, dir: &Path) -> bool {
        self.filesystem.allow_write.iter().any(|allowed| dir.starts_with(host.untilde(allowed)))
    }
}

/// The user's and the managed settings, and those of each project that Claude Code has run in.
fn rule_files(host: &Host) -> Vec<(Option<PathBuf>, PathBuf)> {
    #[derive(Default, Deserialize)]
    struct State {
        projects: BTreeMap<PathBuf, IgnoredAny>,
    }
    let state: State = read_json(&Claude.state_file(host)).ok().flatten().unwrap_or_default();
    let projects: BTreeSet<_> = state.projects.into_keys().chain([current_project(host)]).collect();
    let user = Claude.hooks_file(host, Scope::User);
    let mut files = vec![(None, user.clone()), (None, managed_settings())];
    for project in projects.into_iter().filter(|dir| dir.is_absolute()) {
        let paths =
            ["settings.json", LOCAL_SETTINGS].map(|name| project.join(".claude").join(name));
        let paths = paths.into_iter().filter(|path| *path != user);
        files.extend(paths.map(|path| (Some(project.clone()), path)));
    }
    files
}

fn argument<'a>(rule: &'a str, tool: &str) -> Option<&'a str> {
    rule.trim().strip_prefix(tool)?.strip_prefix('(')?.strip_suffix(')')
}

fn command_rule(pattern: &str, decision: Decision, project: Option<&Path>) -> Option<Rule> {
    let literal = pattern.strip_suffix(ANY_REST).unwrap_or(pattern);
    let literal = literal.split('*').next().unwrap_or_default().trim_end();
    let words: Vec<_> = literal.split_whitespace().map(str::to_owned).collect();
    let rest = pattern[literal.len()..].to_owned();
    // A pattern that starts with a wildcard matches the rewritten command too.
    let obeyed_by_hooks = decision == Decision::Forbid;
    (!words.is_empty()).then_some(Rule {
        decision,
        words,
        rest,
        project: project.map(Path::to_owned),
        obeyed_by_hooks,
    })
}

/// Claude Code applies a `Read` rule to `cat` and the like, but not to what they are rewritten to.
/// These match the file's name as an argument, or as the end of a path.
fn file_rules(glob: &str, decision: Decision, project: Option<&Path>) -> Vec<Rule> {
    let parts = glob.split('/').filter(|part| !matches!(*part, "" | "." | "~" | "**"));
    let mut name = parts.collect::<Vec<_>>().join("/");
    if glob.ends_with("/**") && !name.is_empty() {
        name.push('/');
    }
    let rule = |before| {
        let rest = format!(" *{before}{}*", name.trim_end_matches('*'));
        Rule {
            decision,
            words: Vec::new(),
            rest,
            project: project.map(Path::to_owned),
            obeyed_by_hooks: false,
        }
    };
    if name.is_empty() { Vec::new() } else { vec![rule(' '), rule('/')] }
}

impl Shell for Claude {
    fn other_tools(&self) -> &'static str {
        "Read, Grep, Glob, PowerShell, web and MCP tools"
    }

    fn tool_response(&self, output: &str) -> Value {
        json!({ "stdout": output, "stderr": "", "interrupted": false, "isImage": false })
    }

    fn replacement<'a>(&self, reply: &'a Value) -> Option<&'a str> {
        reply["hookSpecificOutput"]["updatedToolOutput"]["stdout"].as_str()
    }

    fn sandbox_opening(&self, host: &Host, dir: &Path) -> Option<Effect> {
        let read = |(project, path): (_, PathBuf)| Some((project, Sandbox::read(&path)?));
        let sandboxes: Vec<_> = rule_files(host).into_iter().filter_map(read).collect();
        let is_open_in = |project: &Option<PathBuf>| {
            let mut applying = sandboxes.iter().filter(|it| it.0.is_none() || it.0 == *project);
            applying.any(|(_, sandbox)| sandbox.lets_write(host, dir))
        };
        let mut enabled = sandboxes.iter().filter(|(_, it)| cfg!(unix) && it.enabled);
        enabled.find(|(project, _)| !is_open_in(project))?;
        // Some releases take one slash as the settings file's folder.
        let (at, dir) = (["sandbox", "filesystem", "allowWrite"], format!("/{}", dir.to_str()?));
        Some(Effect::json_element(self.hooks_file(host, Scope::User), &at, &dir, &dir))
    }

    fn rules(&self, host: &Host) -> Result<Vec<Rule>> {
        let mut rules = Vec::new();
        for (project, path) in rule_files(host) {
            // Claude Code ignores a file that does not parse, and its rules with it.
            let settings = read_json::<Settings>(&path).ok().flatten().unwrap_or_default();
            let Permissions { allow, ask, deny } = settings.permissions;
            let lists = [(Decision::Allow, allow), (Decision::Ask, ask), (Decision::Forbid, deny)];
            for (decision, list) in lists {
                let of = |tool| list.iter().filter_map(move |rule| argument(rule.as_str()?, tool));
                let project = project.as_deref();
                rules.extend(of("Bash").filter_map(|it| command_rule(it, decision, project)));
                rules.extend(of("Read").flat_map(|it| file_rules(it, decision, project)));
            }
        }
        Ok(rules)
    }

    fn add_rules(&self, host: &Host, _: &str, rules: &[Rule]) -> Result<Vec<Effect>> {
        let effect = |rule: &Rule| {
            let list = match rule.decision {
                Decision::Allow => "allow",
                Decision::Ask => "ask",
                Decision::Forbid => "deny",
            };
            // A project's shared settings also serve people who have no such hook.
            let local = rule.project.as_ref().map(|dir| dir.join(".claude").join(LOCAL_SETTINGS));
            let path = local.unwrap_or_else(|| self.hooks_file(host, Scope::User));
            let text = format!("Bash({}{})", rule.words.join(" "), rule.rest);
            Effect::json_element(path, &["permissions", list], &text, &text)
                .in_project(rule.project.clone())
        };
        Ok(rules.iter().map(effect).collect())
    }

    /// The hook approves a rewrite whose original has an allow rule.
    fn approvals(&self, _: &Host, _: &str) -> Result<Vec<Rule>> {
        let allow = |it| command_rule(&format!("{it}{ANY_REST}"), Decision::Allow, None);
        Ok(READ_ONLY.into_iter().filter_map(allow).collect())
    }

    fn is_named_in_records(&self) -> bool {
        true
    }
}
