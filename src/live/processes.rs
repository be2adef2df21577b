//! Ending everything that a run started. Clients and proxies start processes that leave their
//! group, so each child carries a random mark in its environment, by which its heirs are found.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use super::helper;
use crate::error::{Error, Result};
use crate::host::Host;
use crate::sys::process::Tree;
use crate::sys::random;

/// Codex keeps variables with `TOKEN` in their name from its commands.
const MARK: &str = "TH_LIVE_FAMILY";
const TICK: Duration = Duration::from_millis(20);
/// A process can start another while it is being ended.
const SWEEPS: usize = 50;

/// Whether the user has asked us to stop.
#[derive(Debug, Clone, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// From now on the usual signals set the flag, and no longer end the process.
    pub fn on_signals() -> Result<Self> {
        use signal_hook::consts;
        let interrupt = Self::default();
        #[cfg(unix)]
        signal_hook::flag::register(consts::SIGHUP, interrupt.0.clone())?;
        for signal in [consts::SIGINT, consts::SIGTERM] {
            signal_hook::flag::register(signal, interrupt.0.clone())?;
        }
        Ok(interrupt)
    }

    pub fn is_set(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// Fails once the flag is set.
    pub fn check(&self) -> Result<()> {
        match self.is_set() {
            true => Err(Error::failed("interrupted", "Interrupted.").hint("Run this again.")),
            false => Ok(()),
        }
    }

    /// Waits for a child, and calls `tick` meanwhile. `None` after `limit` or an interrupt.
    pub fn wait(
        &self,
        child: &mut Tree,
        limit: Duration,
        tick: impl Fn(),
    ) -> Result<Option<ExitStatus>> {
        let start = Instant::now();
        loop {
            let status = child.wait(TICK)?;
            if status.is_some() || self.is_set() || start.elapsed() >= limit {
                return Ok(status);
            }
            tick();
        }
    }
}

/// Some children and all their heirs. They end when this is dropped, or when we are killed.
pub struct Family {
    mark: String,
    _watcher: Tree,
}

/// What a family's processes use together.
#[derive(Debug, Clone, Copy, Default)]
pub struct Footprint {
    pub cpu_millis: u64,
    pub resident_bytes: u64,
}

impl Family {
    pub fn new(host: &Host) -> Result<Self> {
        let mark = random::hex::<16>();
        let mut watcher = helper::command(host, &["watch", &mark]);
        watcher.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(Self { mark, _watcher: Tree::spawn(watcher)? })
    }

    pub fn spawn(&self, mut command: Command) -> std::io::Result<Tree> {
        command.env(MARK, &self.mark);
        Tree::spawn(command)
    }

    /// For a process that a client starts with a cleared environment.
    pub fn variable(&self) -> (String, String) {
        (MARK.to_owned(), self.mark.clone())
    }

    pub fn footprint(&self) -> Footprint {
        let mut total = Footprint::default();
        each_member(&self.mark, |process| {
            total.cpu_millis += process.accumulated_cpu_time();
            total.resident_bytes += process.memory();
        });
        total
    }

    pub fn end(&self) {
        sweep(&self.mark);
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        self.end();
    }
}

/// Ends the processes that carry `mark`, and their descendants.
pub(super) fn sweep(mark: &str) {
    for _ in 0..SWEEPS {
        let mut ended_any = false;
        each_member(mark, |process| {
            ended_any |= process.status() != sysinfo::ProcessStatus::Zombie && process.kill();
        });
        if !ended_any {
            return;
        }
        std::thread::sleep(TICK);
    }
}

fn each_member(mark: &str, visit: impl FnMut(&Process)) {
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_cpu().with_memory();
    let wanted = wanted.with_environ(UpdateKind::Always);
    // Where processes cannot be listed, each child's group is still ended.
    let Ok(mut system) = System::new() else { return };
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
    let entry = OsString::from(format!("{MARK}={mark}"));
    let mut members = BTreeSet::<Pid>::new();
    loop {
        let joins = |process: &&Process| {
            let is_heir = process.parent().is_some_and(|parent| members.contains(&parent));
            !members.contains(&process.pid()) && (is_heir || process.environ().contains(&entry))
        };
        let found: Vec<_> = system.processes().values().filter(joins).map(Process::pid).collect();
        if found.is_empty() {
            return members.iter().filter_map(|pid| system.process(*pid)).for_each(visit);
        }
        members.extend(found);
    }
}
