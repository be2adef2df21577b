//! An arm's proxy, from its start until it answers.

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use super::arms::Proxy;
use super::caller::Caller;
use super::processes::{Family, Interrupt};
use super::recorder::Upstream;
use super::stage::{self, Stage};
use crate::error::{Error, Result};
use crate::sys::files;
use crate::sys::process::Tree;

const READY_SECONDS: u32 = 60;
const POLL: Duration = Duration::from_millis(25);

pub(super) struct Running {
    pub address: Upstream,
    _tree: Tree,
}

/// Starts a proxy in front of `upstream`. What it prints goes into `log`.
pub(super) fn start(
    stage: &Stage,
    family: &Family,
    interrupt: &Interrupt,
    proxy: &Proxy,
    upstream: &str,
    log: &Path,
) -> Result<Running> {
    let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
    let blanks = stage.blanks.clone().with("{port}", port).with("{upstream}", upstream);
    let mut command = stage::command(&stage.host, &blanks.words(&proxy.command));
    let output = files::open_private(log)?;
    command.envs(blanks.variables(&proxy.env)).current_dir(log.with_file_name(""));
    command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);
    let mut tree = family.spawn(command)?;

    let address = Upstream::parse(&format!("http://127.0.0.1:{port}"), "")?;
    let caller = Caller::new(&stage.host, &address)?;
    let is_ready = || match &proxy.ready {
        Some(path) => caller.answers(path),
        None => TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok(),
    };
    let (start, seconds) = (Instant::now(), proxy.ready_seconds.unwrap_or(READY_SECONDS));
    let cause = loop {
        match tree.wait(POLL)? {
            Some(status) if !status.success() => break format!("ended with {status}"),
            _ if is_ready() => return Ok(Running { address, _tree: tree }),
            _ if interrupt.is_set() => break "was interrupted".to_owned(),
            _ if start.elapsed().as_secs() >= seconds.into() => {
                break format!("did not answer its probe within {seconds} s");
            }
            _ => std::thread::sleep(POLL),
        }
    };
    Err(Error::failed("proxy-not-ready", format!("The proxy {cause}."))
        .path(log)
        .hint("Read its log, and check its command in the arms file."))
}
