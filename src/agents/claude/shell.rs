//! Claude Code's shell tool and its permission rules.

use serde::Deserialize;
use serde_json::{Value, json};

use super::Claude;
use super::hooks::settings_files;
use crate::agents::hooks::Hooks;
use crate::agents::shell::{Decision, Rule, Shell};
use crate::error::Result;
use crate::host::Host;
use crate::setup::{Effect, Scope, read_json};

/// Commands that run unasked until a hook rewrites them.
const READ_ONLY: [&str; 7] = ["git status", "git diff", "git log", "ls", "cat", "grep", "wc"];
const ANY_REST: &str = ":*";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    permissions: Permissions,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Permissions {
    allow: Vec<String>,
    ask: Vec<String>,
    deny: Vec<String>,
}

fn argument<'a>(rule: &'a str, tool: &str) -> Option<&'a str> {
    rule.trim().strip_prefix(tool)?.strip_prefix('(')?.strip_suffix(')')
}

fn command_rule(pattern: &str, decision: Decision, scope: Scope) -> Option<Rule> {
    let literal = pattern.strip_suffix(ANY_REST).unwrap_or(pattern);
    let literal = literal.split('*').next().unwrap_or_default().trim_end();
    let words: Vec<_> = literal.split_whitespace().map(str::to_owned).collect();
    let rest = pattern[literal.len()..].to_owned();
    // A pattern that starts with a wildcard matches the rewritten command too.
    let obeyed_by_hooks = decision == Decision::Forbid;
    (!words.is_empty()).then_some(Rule { decision, words, rest, scope, obeyed_by_hooks })
}

/// Claude Code applies a `Read` rule to `cat` and the like, but not to what they are rewritten to.
/// These match the file's name as an argument, or as the end of a path.
fn file_rules(glob: &str, decision: Decision, scope: Scope) -> Vec<Rule> {
    let parts = glob.split('/').filter(|part| !matches!(*part, "" | "." | "~" | "**"));
    let mut name = parts.collect::<Vec<_>>().join("/");
    if glob.ends_with("/**") && !name.is_empty() {
        name.push('/');
    }
    let rule = |before| {
        let rest = format!(" *{before}{}*", name.trim_end_matches('*'));
        Rule { decision, words: Vec::new(), rest, scope, obeyed_by_hooks: false }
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

    fn rules(&self, host: &Host) -> Result<Vec<Rule>> {
        let mut rules = Vec::new();
        let [user, project] = [Scope::User, Scope::Project].map(|it| self.hooks_file(host, it));
        for path in settings_files(host) {
            let in_project = project != user && path.parent() == project.parent();
            let scope = if in_project { Scope::Project } else { Scope::User };
            let Permissions { allow, ask, deny } =
                read_json::<Settings>(&path)?.unwrap_or_default().permissions;
            let lists = [(Decision::Allow, allow), (Decision::Ask, ask), (Decision::Forbid, deny)];
            for (decision, list) in lists {
                let of = |tool| list.iter().filter_map(move |rule| argument(rule, tool));
                rules.extend(of("Bash").filter_map(|it| command_rule(it, decision, scope)));
                rules.extend(of("Read").flat_map(|it| file_rules(it, decision, scope)));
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
            let path = match (rule.scope, self.hooks_file(host, rule.scope)) {
                (Scope::Project, shared) => shared.with_file_name("settings.local.json"),
                (Scope::User, own) => own,
            };
            let text = format!("Bash({}{})", rule.words.join(" "), rule.rest);
            Effect::json_element(path, &["permissions", list], &text, &text).scope(rule.scope)
        };
        Ok(rules.iter().map(effect).collect())
    }

    /// The hook approves a rewrite whose original has an allow rule.
    fn approvals(&self, _: &Host, _: &str) -> Result<Vec<Rule>> {
        let allow = |it| command_rule(&format!("{it}{ANY_REST}"), Decision::Allow, Scope::User);
        Ok(READ_ONLY.into_iter().filter_map(allow).collect())
    }

    fn is_named_in_records(&self) -> bool {
        true
    }
}
