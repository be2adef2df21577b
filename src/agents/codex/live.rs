//! `codex exec`, with none of the user's configuration, rules, hooks or MCP servers.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, SystemTime};

use projections::ids::Digest;
use projections::live::cost::Vendor;
use projections::live::sum;
use projections::usage::Tokens;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use walkdir::WalkDir;

use super::hooks::{trust_hash, trust_key};
use super::{Codex, usage};
use crate::agents::Agent;
use crate::agents::hooks::entries;
use crate::agents::live::{Account, Drive, EVENTS, Launch, routed_elsewhere};
use crate::error::{Error, Exit, Result};
use crate::host::Host;
use crate::scripted::Api;
use crate::settings::read_toml;
use crate::sys::documents::{append_line, read_lines};
use crate::sys::{process, version};

const KEY_PROVIDER: &str = "https://api.openai.com/v1";
const CHATGPT_PROVIDER: &str = "https://chatgpt.com/backend-api/codex";
/// The file of an attempt with the usage records of its rollouts.
const RECORDS: &str = "client-usage.jsonl";
/// Where Codex says that a hook given with `-c` comes from.
const FLAGS_SOURCE: &str =
    if cfg!(windows) { r"C:\<session-flags>\config.toml" } else { "/<session-flags>/config.toml" };
/// File times can be this coarse.
const CLOCK_SLACK: Duration = Duration::from_secs(3);

#[derive(Default, Deserialize)]
struct Routing {
    openai_base_url: Option<String>,
    model_provider: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "type")]
enum Event {
    #[serde(rename = "thread.started")]
    Started { thread_id: String },
    #[serde(rename = "turn.failed")]
    Failed { error: Message },
}

#[derive(Deserialize)]
struct Message {
    message: String,
}

#[derive(Deserialize)]
#[serde(tag = "type", content = "payload")]
enum RolloutLine {
    #[serde(rename = "token_usage_record")]
    Record { session_id: String, response_id: String, usage: usage::Usage },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    response_id: String,
    usage: Tokens,
}

fn set(command: &mut Command, key: &str, value: Value) {
    let value = toml::Value::try_from(value);
    command.arg("-c").arg(format!("{key}={}", value.expect("no setting is null")));
}

impl Drive for Codex {
    fn vendor(&self) -> Vendor {
        Vendor::OpenAi
    }

    fn api(&self) -> Api {
        Api::Responses
    }

    fn base_path(&self) -> &'static str {
        "/v1"
    }

    fn check_routing(&self, host: &Host) -> Result<()> {
        let routing = read_toml::<Routing>(&self.config_file(host))?;
        let routing = routing.unwrap_or_default();
        if routing.openai_base_url.is_some() {
            return Err(routed_elsewhere("`openai_base_url` in config.toml"));
        }
        if routing.model_provider.is_some_and(|name| name != "openai") {
            return Err(routed_elsewhere("`model_provider` in config.toml"));
        }
        Ok(())
    }

    fn provider_url(&self, host: &Host, client: &Path) -> Result<&'static str> {
        if host.var("CODEX_API_KEY").is_some() {
            return Ok(KEY_PROVIDER);
        }
        let mut status = host.command(client);
        status.args(["login", "status"]);
        match process::run(status, b"", version::time_limit(host))? {
            ran if !ran.succeeded() => {
                Err(Error::new(Exit::Unsupported, "signed-out", "Codex is not signed in.")
                    .hint("Run `codex login`, or try `token-harness benchmark-live run --demo`."))
            }
            ran if [&ran.stdout, &ran.stderr].iter().any(|it| it.contains("ChatGPT")) => {
                Ok(CHATGPT_PROVIDER)
            }
            _ => Ok(KEY_PROVIDER),
        }
    }

    fn leaked_instructions(&self, host: &Host) -> Option<Digest> {
        let read = |name| std::fs::read(self.config_dir(host).join(name)).ok();
        ["AGENTS.override.md", "AGENTS.md"].into_iter().find_map(read).map(Digest::of)
    }

    fn configure(&self, command: &mut Command, launch: &Launch<'_>) -> Result<()> {
        command.args(["exec", "--json", "--ignore-user-config", "--ignore-rules"]);
        command.args(["--skip-git-repo-check", "-m", launch.model, "-s", "workspace-write"]);
        command.args(["--disable", "plugins", "--disable", "apps", "--add-dir"]).arg(launch.data);
        // Under this name Codex treats the recorder as it treats its own provider.
        let base_url = format!("{}{}", launch.url, self.base_path());
        let provider =
            json!({ "name": "OpenAI", "base_url": base_url, "requires_openai_auth": true });
        for (key, value) in [
            ("model_provider", json!("recorder")),
            ("model_providers.recorder", provider),
            ("approval_policy", json!("never")),
            ("allow_login_shell", json!(false)),
            ("skills.include_instructions", json!(false)),
            ("analytics.enabled", json!(false)),
        ] {
            set(command, key, value);
        }
        let optional = [
            ("model_reasoning_effort", launch.effort),
            ("developer_instructions", launch.guidance),
        ];
        for (key, text) in optional {
            text.into_iter().for_each(|text| set(command, key, text.into()));
        }
        for (name, program, args) in &launch.servers {
            let server = json!({
                "command": program, "args": args, "default_tools_approval_mode": "approve",
            });
            set(command, &format!("mcp_servers.{name}"), server);
        }
        let hooks = launch.hook_table();
        let trust = entries(&hooks).into_iter().map(|entry| {
            (trust_key(FLAGS_SOURCE, &entry), json!({ "trusted_hash": trust_hash(&entry) }))
        });
        set(command, "hooks.state", Value::Object(trust.collect()));
        for (event, groups) in hooks {
            set(command, &format!("hooks.{event}"), groups);
        }
        command.arg("-");
        Ok(())
    }

    /// `turn.completed` leaves out subagents and compaction, so the rollouts' records are kept.
    fn keep_logs(&self, host: &Host, attempt: &Path, since: SystemTime) -> io::Result<()> {
        let events = read_lines(&attempt.join(EVENTS))?;
        let Some(Event::Started { thread_id }) = events.first() else { return Ok(()) };
        let is_fresh = |file: &walkdir::DirEntry| {
            let changed = file.metadata().ok().and_then(|it| it.modified().ok());
            file.file_type().is_file() && changed.is_some_and(|at| at + CLOCK_SLACK >= since)
        };
        let rollouts = WalkDir::new(self.config_dir(host).join("sessions")).into_iter().flatten();
        // A subagent's rollout repeats its parent's records.
        let mut records = BTreeMap::new();
        for rollout in rollouts.filter(is_fresh) {
            for line in BufReader::new(fs_err::File::open(rollout.path())?).split(b'\n') {
                if let Ok(RolloutLine::Record { session_id, response_id, usage }) =
                    serde_json::from_slice(&line?)
                    && session_id == *thread_id
                {
                    records.insert(response_id, usage.tokens());
                }
            }
        }
        records.into_iter().try_for_each(|(response_id, usage)| {
            append_line(&attempt.join(RECORDS), &Record { response_id, usage })
        })
    }

    fn account(&self, attempt: &Path) -> io::Result<Account> {
        let records = read_lines::<Record>(&attempt.join(RECORDS))?;
        let failure = |event| match event {
            Event::Failed { error } => Some(error.message),
            Event::Started { .. } => None,
        };
        Ok(Account {
            tokens: (!records.is_empty()).then(|| sum(records.iter().map(|record| &record.usage))),
            error: read_lines(&attempt.join(EVENTS))?.into_iter().find_map(failure),
        })
    }
}
