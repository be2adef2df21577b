//! `claude -p`, with none of the user's settings, hooks, skills or MCP servers.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::process::Command;

use projections::live::cost::Vendor;
use projections::live::sum;
use projections::usage::Tokens;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Claude;
use crate::agents::Agent;
use crate::agents::live::{Account, Drive, EVENTS, Launch, routed_elsewhere};
use crate::error::Result;
use crate::host::Host;
use crate::scripted::Api;
use crate::settings::read_json;
use crate::sys::documents::{read_lines, write_json};

const PROVIDER: &str = "https://api.anthropic.com";
const ROUTING: [&str; 4] = [
    "ANTHROPIC_BASE_URL",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_VERTEX",
    "CLAUDE_CODE_USE_FOUNDRY",
];
/// These would override the pinned model and effort, or mark the run as nested in a session.
const OVERRIDES: [&str; 3] = ["ANTHROPIC_MODEL", "CLAUDE_CODE_EFFORT_LEVEL", "CLAUDECODE"];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    env: BTreeMap<String, Value>,
}

#[derive(Deserialize)]
struct Event {
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    is_error: bool,
    result: Option<String>,
    subtype: Option<String>,
    #[serde(rename = "modelUsage")]
    model_usage: Option<BTreeMap<String, ModelUsage>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ModelUsage {
    input_tokens: u64,
    output_tokens: u64,
    cache_read_input_tokens: u64,
    cache_creation_input_tokens: u64,
}

impl ModelUsage {
    fn tokens(&self) -> Tokens {
        Tokens {
            input: self.input_tokens,
            cache_read: self.cache_read_input_tokens,
            cache_write_5m: self.cache_creation_input_tokens,
            output: self.output_tokens,
            ..Tokens::default()
        }
    }
}

impl Drive for Claude {
    fn vendor(&self) -> Vendor {
        Vendor::Anthropic
    }

    fn api(&self) -> Api {
        Api::Messages
    }

    fn base_path(&self) -> &'static str {
        ""
    }

    fn provider_url(&self, _: &Host, _: &Path) -> Result<&'static str> {
        Ok(PROVIDER)
    }

    fn check_routing(&self, host: &Host) -> Result<()> {
        let settings = read_json::<Settings>(&self.config_dir(host).join("settings.json"))?;
        let in_settings = settings.unwrap_or_default().env;
        let diverts = |name: &&str| {
            let values = [
                host.var(name).and_then(|it| it.to_str()),
                in_settings.get(*name).and_then(Value::as_str),
            ];
            values
                .iter()
                .flatten()
                .any(|it| !["", "0", PROVIDER].contains(&it.trim_end_matches('/')))
        };
        ROUTING.into_iter().find(diverts).map_or(Ok(()), |name| Err(routed_elsewhere(name)))
    }

    /// The default is Opus with an API key, and Sonnet with a subscription.
    fn usual_model<'a>(&self, host: &Host, ids: &'a [String]) -> Option<&'a String> {
        let family = if host.var("ANTHROPIC_API_KEY").is_some() { "opus" } else { "sonnet" };
        ids.iter().find(|id| id.contains(family)).or(ids.first())
    }

    fn configure(&self, command: &mut Command, launch: &Launch<'_>) -> Result<()> {
        let settings = json!({
            "env": { "ANTHROPIC_BASE_URL": launch.url },
            "autoMemoryEnabled": false,
            "hooks": launch.hook_table(),
        });
        let servers: BTreeMap<_, _> = (launch.servers.iter())
            .map(|(name, program, args)| (name, json!({ "command": program, "args": args })))
            .collect();
        let [settings_file, servers_file] =
            ["settings.json", "mcp.json"].map(|name| launch.private.join(name));
        write_json(&settings_file, &settings)?;
        write_json(&servers_file, &json!({ "mcpServers": servers }))?;
        let allowed = servers.keys().map(|name| format!(",mcp__{name}")).collect::<String>();

        for name in ROUTING.into_iter().chain(OVERRIDES) {
            command.env_remove(name);
        }
        command.env("ANTHROPIC_BASE_URL", launch.url).env("DISABLE_AUTOUPDATER", "1");
        command.args(["-p", "--output-format", "stream-json", "--verbose"]);
        command.args(["--setting-sources", "", "--settings"]).arg(settings_file);
        command.args(["--strict-mcp-config", "--mcp-config"]).arg(servers_file);
        command.args(["--no-session-persistence", "--model", launch.model]);
        command.args(launch.effort.iter().flat_map(|effort| ["--effort", effort]));
        command.args(launch.guidance.iter().flat_map(|text| ["--append-system-prompt", text]));
        command.args(["--permission-mode", "dontAsk", "--allowedTools"]);
        command.arg(format!("Bash,Edit,Write{allowed}"));
        Ok(())
    }

    fn account(&self, attempt: &Path) -> io::Result<Account> {
        // A background subagent gives a second result, which includes the first.
        let mut events = read_lines::<Event>(&attempt.join(EVENTS))?.into_iter();
        let Some(last) = events.rfind(|event| event.kind == "result") else {
            return Ok(Account::default());
        };
        let each = |usage: BTreeMap<_, _>| usage.values().map(ModelUsage::tokens).collect();
        Ok(Account {
            tokens: last.model_usage.map(each).map(|parts: Vec<_>| sum(&parts)),
            error: last.result.or(last.subtype).filter(|_| last.is_error),
        })
    }
}
