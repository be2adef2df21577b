//! Starting local MCP servers to count their tools. Nothing that a server prints is kept.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use projections::mcp::{Outcome, Status};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use crate::agents::context::{Configured, Launch};
use crate::host::Host;
use crate::sys::rpc::{Failure, Peer};

const PROTOCOL: &str = "2025-06-18";
/// JSON-RPC's "method not found", from a server that has no tools.
const NO_SUCH_METHOD: i64 = -32601;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    tools: Vec<IgnoredAny>,
    next_cursor: Option<String>,
}

fn directory(host: &Host, launch: &Launch) -> PathBuf {
    host.project_dir().join(launch.cwd.clone().unwrap_or_default())
}

/// The program that the server's own `PATH` and directory lead to.
pub(super) fn program(host: &Host, launch: &Launch) -> Option<PathBuf> {
    let path = launch.env.get("PATH").map(OsStr::new).or(host.var("PATH"));
    which::which_in(&launch.command, path, directory(host, launch)).ok()
}

/// Probes, all at once, the local servers that are neither switched off nor awaiting approval.
pub(super) fn all<'a>(
    host: &Host,
    servers: &'a [Configured],
    limit: Duration,
) -> Vec<(&'a str, Outcome)> {
    thread::scope(|scope| {
        let started = servers.iter().filter(|server| server.held.is_none()).filter_map(|server| {
            let launch = server.launch.as_ref()?;
            Some((server.name.as_str(), scope.spawn(move || one(host, launch, limit))))
        });
        let started: Vec<_> = started.collect();
        started.into_iter().filter_map(|(name, probe)| Some((name, probe.join().ok()?))).collect()
    })
}

fn one(host: &Host, launch: &Launch, limit: Duration) -> Outcome {
    let Some(program) = program(host, launch) else { return Status::ProgramMissing.into() };
    let mut command = host.command(program);
    command.args(&launch.args).envs(&launch.env).current_dir(directory(host, launch));
    match Peer::start(command, limit).and_then(count_tools) {
        Ok(tools) => Outcome { status: Status::Connected, tools: Some(tools) },
        Err(Failure::TimedOut) => Status::TimedOut.into(),
        Err(_) => Status::Failed.into(),
    }
}

fn count_tools(mut server: Peer) -> Result<u64, Failure> {
    let client = json!({ "name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION") });
    let greeting = json!({ "protocolVersion": PROTOCOL, "capabilities": {}, "clientInfo": client });
    server.request::<IgnoredAny>("initialize", greeting)?;
    server.notify("notifications/initialized")?;
    let (mut tools, mut position) = (0, json!({}));
    loop {
        let page: Page = match server.request("tools/list", &position) {
            Err(Failure::Refused { code: NO_SUCH_METHOD, .. }) => return Ok(0),
            page => page?,
        };
        tools += page.tools.len() as u64;
        let Some(cursor) = page.next_cursor else { return Ok(tools) };
        position = json!({ "cursor": cursor });
    }
}
