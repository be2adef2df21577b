//! Asking Codex itself, through `codex app-server`. Codex uses its own sign-in, so we hold no
//! credential. Starting it creates its usual state files in `CODEX_HOME`.

use std::io::ErrorKind;
use std::time::Duration;

use serde::de::IgnoredAny;
use serde_json::json;

use super::Codex;
use crate::agents::Agent;
use crate::host::Host;
use crate::sys::rpc::{Failure, Peer};

/// Starts and greets the server, ready for [`Peer::request`]. `limit` covers the whole exchange.
pub fn connect(host: &Host, limit: Duration) -> Result<Peer, Failure> {
    connect_with(host, &[], limit)
}

/// Like [`connect`], with flags for `codex app-server`.
pub fn connect_with(host: &Host, flags: &[&str], limit: Duration) -> Result<Peer, Failure> {
    let program = host.which(Codex.program());
    let program = program.ok_or_else(|| Failure::NotStarted(ErrorKind::NotFound.into()))?;
    let mut command = host.command(program);
    command.arg("app-server").args(flags);
    let mut server = Peer::start(command, limit)?;
    let client = json!({ "name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION") });
    server.request::<IgnoredAny>("initialize", json!({ "clientInfo": client }))?;
    server.notify("initialized")?;
    Ok(server)
}
