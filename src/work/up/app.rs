//! The project's own app: starting it, stopping it, and asking whether it is well.
//!
//! Settings can arrive by clone, so only this machine's loopback address is ever probed.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, TcpStream};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use axum::http::Uri;
use projections::work::check::{Cause, Check};

use super::{Health, Probe};
use crate::error::Result;
use crate::sys::shell::shell;
use crate::sys::{files, process};
use crate::work::checks::approval;
use crate::work::text::{refuse, t};
use crate::work::{LOCAL, Workspace, local_dir};

const PROBE_LIMIT: Duration = Duration::from_secs(3);
/// How long an app may take to end before it is killed.
const GRACE: Duration = Duration::from_secs(5);
/// How long an app without a health URL must stay up to count as started.
const SETTLING: Duration = Duration::from_millis(500);
const LOOPBACK: [IpAddr; 2] = [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)];

fn connect(port: u16) -> Option<TcpStream> {
    LOOPBACK
        .into_iter()
        .find_map(|ip| TcpStream::connect_timeout(&(ip, port).into(), PROBE_LIMIT).ok())
}

pub(super) fn database(port: u16) -> Probe {
    match connect(port) {
        Some(_) => Probe::new("database", Health::Pass, t!("up-port-open", port = port)),
        None => Probe::new("database", Health::Fail, t!("up-port-closed", port = port)),
    }
}

fn health_url(workspace: &Workspace) -> Result<Option<Uri>> {
    let is_local = |url: &Uri| {
        let host = url.host().unwrap_or_default();
        url.scheme_str() == Some("http")
            && ["localhost", "127.0.0.1", "[::1]", "0.0.0.0"].contains(&host)
    };
    let parsed = |text: &String| {
        text.parse().ok().filter(is_local).ok_or_else(|| refuse!(Usage, "bad-health-url"))
    };
    workspace.config.app.health_url.as_ref().map(parsed).transpose()
}

fn status_of(url: &Uri) -> Option<u16> {
    let mut stream = connect(url.port_u16().unwrap_or(80))?;
    stream.set_read_timeout(Some(PROBE_LIMIT)).ok()?;
    let (path, host) = (url.path_and_query().map_or("/", |it| it.as_str()), url.authority()?);
    stream
        .write_all(
            format!("GET {path} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n").as_bytes(),
        )
        .ok()?;
    BufReader::new(stream.take(256)).lines().next()?.ok()?.split(' ').nth(1)?.parse().ok()
}

fn is_well(status: Option<u16>) -> bool {
    status.is_some_and(|status| (200..400).contains(&status))
}

/// An app that was not asked to start need not be running.
pub(super) fn health(workspace: &Workspace, required: bool) -> Result<Option<Probe>> {
    let unwell = if required { Health::Fail } else { Health::Warn };
    Ok(health_url(workspace)?.map(|url| match status_of(&url) {
        Some(status) => {
            let health = if is_well(Some(status)) { Health::Pass } else { unwell };
            Probe::new("health", health, t!("up-answers", url = url, status = status))
        }
        None => Probe::new("health", unwell, t!("up-silent", url = url)),
    }))
}

fn file(workspace: &Workspace, name: &str) -> PathBuf {
    workspace.root.join(LOCAL).join(name)
}

/// The app inherits a lock, which ends with it. So a recorded pid is never taken for the app once
/// another process has that number. Windows passes no lock on, and is asked by pid.
pub(super) fn running(workspace: &Workspace) -> Result<Option<u32>> {
    let recorded = files::read_text(&file(workspace, "app.pid"))?;
    let Some(pid) = recorded.and_then(|it| it.trim().parse().ok()).filter(|pid| *pid > 1) else {
        return Ok(None);
    };
    let is_alive = if cfg!(windows) {
        run(workspace, &format!("tasklist /NH /FI \"PID eq {pid}\""))?.stdout.contains("cmd.exe")
    } else {
        files::Lock::attempt(&file(workspace, "app.lock"))?.is_none()
    };
    Ok(is_alive.then_some(pid))
}

fn run(workspace: &Workspace, line: &str) -> Result<process::Ran> {
    Ok(process::run(shell(&workspace.host, line, &workspace.root), b"", GRACE)?)
}

fn wait_until(limit: Duration, mut is_over: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !is_over() {
        if start.elapsed() > limit {
            return false;
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    true
}

pub(super) fn start(workspace: &Workspace, check: &Check, approved: bool) -> Result<Probe> {
    let (line, url) = (check.run.as_deref().unwrap_or_default(), health_url(workspace)?);
    if running(workspace)?.is_some() || url.as_ref().is_some_and(|url| is_well(status_of(url))) {
        return Ok(Probe::new("app", Health::Pass, t!("up-already")));
    }
    match approval::objection(workspace, check, approved)? {
        Some((Cause::Guarded, why)) => {
            return Ok(Probe::new("app", Health::Fail, why.unwrap_or_default()));
        }
        Some(_) => {
            return Err(refuse!(NeedsApproval, "start-not-approved", line = line));
        }
        None => {}
    }
    local_dir(&workspace.root, "")?;
    let (log_path, lock_path) = (file(workspace, "app.log"), file(workspace, "app.lock"));
    // Writing them anew replaces any link that a clone has put in their place.
    [&log_path, &lock_path].into_iter().try_for_each(|path| files::write_atomic(path, b""))?;
    let (log, lock) = (files::open_private(&log_path)?, std::fs::File::open(&lock_path)?);
    lock.lock()?;
    let mut command = shell(&workspace.host, line, &workspace.root);
    command.stdin(lock).stdout(log.try_clone()?).stderr(log);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let mut child = command.spawn()?;
    drop(command);
    let pid = child.id();
    files::write_atomic(&file(workspace, "app.pid"), format!("{pid}\n").as_bytes())?;

    let limit =
        url.as_ref().map_or(SETTLING, |_| Duration::from_secs(workspace.config.app.start_timeout));
    let mut has_failed =
        || child.try_wait().is_ok_and(|status| status.is_some_and(|it| !it.success()));
    wait_until(limit, || has_failed() || url.as_ref().is_some_and(|url| is_well(status_of(url))));
    let log = format!("{LOCAL}/app.log");
    Ok(if has_failed() {
        Probe::new("app", Health::Fail, t!("up-ended", log = log))
    } else {
        Probe::new("app", Health::Pass, t!("up-started", pid = pid, log = log))
    })
}

pub(super) fn stop(workspace: &Workspace) -> Result<Probe> {
    let Some(pid) = running(workspace)? else {
        return Ok(Probe::new("app", Health::Pass, t!("up-not-running")));
    };
    for signal in ["TERM", "KILL"] {
        let line = if cfg!(windows) {
            format!("taskkill /T /F /PID {pid}")
        } else {
            format!("kill -s {signal} -- -{pid}")
        };
        run(workspace, &line)?;
        if wait_until(GRACE, || matches!(running(workspace), Ok(None))) {
            fs_err::remove_file(file(workspace, "app.pid"))?;
            return Ok(Probe::new("app", Health::Pass, t!("up-stopped", pid = pid)));
        }
    }
    Ok(Probe::new("app", Health::Fail, t!("up-unstoppable", pid = pid)))
}
