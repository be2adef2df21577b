//! Claude Code's MCP servers: as configured, and as its last session saw them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use projections::context::Layer;
use projections::ids::Timestamp;
use projections::mcp::{Outcome, Status};
use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::Claude;
use super::context::Setup;
use crate::agents::context::{Configured, Logged, Sighting, server_key};
use crate::host::Host;
use crate::settings::read_json;
use crate::sys::tail;

/// How many of the project's last transcripts are tried, and how much of each is read.
const TRANSCRIPTS: usize = 5;
const READ_LIMIT: u64 = 64 << 20;
const BROUGHT_IN: [&str; 2] = ["plugin_", "claude_ai_"];

static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{(\w+)(?::-([^}]*))?\}").expect("the pattern is valid"));

/// The user's answers on the servers that a project's `.mcp.json` brings.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Approvals {
    enable_all_project_mcp_servers: bool,
    enabled_mcpjson_servers: Vec<String>,
    disabled_mcpjson_servers: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ProjectFile {
    mcp_servers: Map<String, Value>,
}

/// A repository cannot approve its own servers until the user trusts its folder.
fn approval(setup: &Setup<'_>, name: &String) -> Option<Status> {
    let in_files = setup.layers.0.iter().map(|(layer, _, settings)| (*layer, &settings.approvals));
    let mut all = in_files.chain([(Layer::User, &setup.project.approvals)]);
    if all.clone().any(|(_, it)| it.disabled_mcpjson_servers.contains(name)) {
        return Some(Status::Disabled);
    }
    let approved = all.any(|(layer, it)| {
        (setup.project.has_trust_dialog_accepted || matches!(layer, Layer::User | Layer::Managed))
            && (it.enable_all_project_mcp_servers || it.enabled_mcpjson_servers.contains(name))
    });
    (!approved).then_some(Status::Unapproved)
}

pub(super) fn configured(setup: &Setup<'_>) -> Vec<Configured> {
    let host = setup.reader.host;
    let mut servers = BTreeMap::new();
    let mut add = |layer, path: &Path, entries: &Map<String, Value>| {
        for (name, entry) in entries {
            let mut server = Configured::read(name, layer, path, entry);
            let off = setup.project.disabled_mcp_servers.contains(name).then_some(Status::Disabled);
            let asked = (layer == Layer::Project).then(|| approval(setup, name)).flatten();
            server.held = off.or(asked).or(server.held);
            if let Some(launch) = &mut server.launch {
                let texts = launch.args.iter_mut().chain(launch.env.values_mut());
                texts.chain([&mut launch.command]).for_each(|text| *text = expand(setup, text));
            }
            servers.insert(name.clone(), server);
        }
    };
    add(Layer::User, &Claude.state_file(host), &setup.user_servers);
    let files: Vec<_> = host.project_dir().ancestors().map(|dir| dir.join(".mcp.json")).collect();
    for path in files.iter().rev() {
        let file: ProjectFile = setup.reader.usable(read_json(path)).unwrap_or_default();
        add(Layer::Project, path, &file.mcp_servers);
    }
    add(Layer::Local, &Claude.state_file(host), &setup.project.mcp_servers);
    servers.into_values().collect()
}

/// Fills in `${NAME}` and `${NAME:-default}`.
fn expand(setup: &Setup<'_>, text: &str) -> String {
    let value = |found: &Captures<'_>| {
        let set = setup.variable(&found[1]).and_then(|setting| setting.value);
        set.unwrap_or_else(|| found.get(2).map_or(&found[0], |it| it.as_str()).to_owned())
    };
    VARIABLE.replace_all(text, value).into_owned()
}

#[derive(Deserialize)]
struct Row {
    timestamp: Timestamp,
    attachment: Attachment,
}

/// `deferred_tools_delta` has the tools that load lazily, `prompt_snapshot` the others.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Attachment {
    added_names: Vec<String>,
    readded_names: Vec<String>,
    removed_names: Vec<String>,
    failed_mcp_servers: Option<Vec<Named>>,
    needs_auth_mcp_servers: Option<Vec<Named>>,
    tools: Option<Vec<Named>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Named {
    Text(String),
    Object { name: String },
}

fn names(list: Vec<Named>) -> BTreeSet<String> {
    list.into_iter().map(|(Named::Text(name) | Named::Object { name })| name).collect()
}

pub(super) fn logged(host: &Host) -> Option<Sighting> {
    let transcripts = tail::newest_logs(Claude.project_state_dir(host, host.project_dir()), 1);
    transcripts.iter().take(TRANSCRIPTS).find_map(|path| in_transcript(path))
}

fn in_transcript(path: &Path) -> Option<Sighting> {
    let bytes = tail::head(path, READ_LIMIT);
    let lines = tail::lines_with(&bytes, &["\"deferred_tools_delta\"", "\"prompt_snapshot\""]);
    let [mut lazy, mut eager, mut failed, mut signed_out] = <[BTreeSet<String>; 4]>::default();
    let mut at = None;
    for Row { timestamp, attachment } in lines.filter_map(|line| serde_json::from_slice(line).ok())
    {
        at = Some(timestamp);
        lazy.extend(attachment.added_names.into_iter().chain(attachment.readded_names));
        lazy.retain(|name| !attachment.removed_names.contains(name));
        eager = attachment.tools.map_or(eager, names);
        failed = attachment.failed_mcp_servers.map_or(failed, names);
        signed_out = attachment.needs_auth_mcp_servers.map_or(signed_out, names);
    }

    let mut servers = BTreeMap::new();
    let seen = |key: &str, status: Status| {
        let brought_in = BROUGHT_IN.iter().any(|prefix| key.starts_with(prefix));
        Logged { outcome: Outcome::from(status), lazy: status == Status::Connected, brought_in }
    };
    for tool in lazy.union(&eager) {
        let Some((name, _)) = tool.strip_prefix("mcp__").and_then(|it| it.split_once("__")) else {
            continue;
        };
        let server =
            servers.entry(server_key(name)).or_insert_with_key(|it| seen(it, Status::Connected));
        *server.outcome.tools.get_or_insert(0) += 1;
        server.lazy &= lazy.contains(tool);
    }
    for (names, status) in [(failed, Status::Failed), (signed_out, Status::NeedsSignIn)] {
        for key in names.iter().map(|name| server_key(name)) {
            servers.insert(key.clone(), seen(&key, status));
        }
    }
    Some(Sighting { at: at?, servers })
}
