//! `update`: moving an installed optimizer to the newest reviewed version, through the channel that
//! installed it. It never installs what is absent, and never edits an agent's settings.

use std::path::{Path, PathBuf};

use projections::ids::Provider;
use projections::setup::Outcome;
use projections::stack::{Channel, KNOWN, PackageUpdated, UpdateState, choose_update};
use schemars::JsonSchema;
use semver::Version;
use serde::Serialize;

use self::channel::Source;
use super::chosen_optimizers;
use crate::agents::AGENTS;
use crate::error::{Diagnostic, Exit, Result};
use crate::host::Host;
use crate::ledger::Ledger;
use crate::optimizers::Optimizer;
use crate::optimizers::wiring::Probed;
use crate::setup::Mutation;
use crate::sys::parallel::in_parallel;
use crate::sys::{files, version};

mod channel;
mod release;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Updates {
    pub providers: Vec<Update>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Update {
    pub provider: Provider,
    pub state: UpdateState,
    pub path: Option<PathBuf>,
    #[schemars(with = "Option<String>")]
    pub installed: Option<Version>,
    /// The version to install, or the one that is held back.
    #[schemars(with = "Option<String>")]
    pub target: Option<Version>,
    pub channel: Option<Channel>,
    /// What an approval runs or downloads, or why nothing can be done.
    pub detail: Option<String>,
    /// Null until approved.
    pub outcome: Option<Outcome>,
}

impl Updates {
    pub fn exit(&self) -> Exit {
        let any = |outcome| {
            self.providers
                .iter()
                .any(|it| it.state == UpdateState::Upgradable && it.outcome == outcome)
        };
        let exits = [
            (Some(Outcome::Dirty), Exit::Dirty),
            (Some(Outcome::RolledBack), Exit::Restored),
            (None, Exit::NeedsApproval),
        ];
        exits.into_iter().find(|(outcome, _)| any(*outcome)).map_or(Exit::Ok, |(_, exit)| exit)
    }
}

/// Asks each channel what it offers, which uses the network, and installs if `approved`.
pub fn update(host: &Host, provider: Option<Provider>, approved: bool) -> Result<Updates> {
    let ledger = Ledger::open(host)?;
    let _mutation = approved.then(|| Mutation::begin(&ledger)).transpose()?;
    let mut providers = Vec::new();
    let offers = in_parallel(&chosen_optimizers(provider), |it| offer(host, *it));
    for (mut update, source) in offers {
        if let (true, Some(source), Some(target)) = (approved, source, &update.target) {
            let outcome = install(&source, target)?;
            let (from, to) = (source.installed.to_string(), target.to_string());
            let (provider, channel) = (update.provider, source.channel);
            ledger.append(&PackageUpdated { provider, channel, from, to, outcome })?;
            update.outcome = Some(outcome);
        }
        providers.push(update);
    }
    Ok(Updates { providers })
}

/// The source is given only if there is something to install.
fn offer<'a>(host: &'a Host, optimizer: &'static dyn Optimizer) -> (Update, Option<Source<'a>>) {
    let found = version::probe(host, optimizer.program());
    let mut update = Update {
        provider: optimizer.provider(),
        state: found.path.as_ref().map_or(UpdateState::NotInstalled, |_| UpdateState::NoChannel),
        path: found.path.clone(),
        installed: found.version.clone(),
        target: None,
        channel: None,
        detail: None,
        outcome: None,
    };
    let source = found.path.zip(found.version);
    let source = source.and_then(|(path, version)| Source::of(host, optimizer, path, version));
    let Some(mut source) = source else { return (update, None) };
    match source.offered() {
        Ok(offered) => {
            let reviewed = &KNOWN.tool(optimizer.program()).packages;
            (update.state, update.target) = choose_update(&source.installed, &offered, reviewed);
        }
        Err(reason) => (update.state, update.detail) = (UpdateState::Unavailable, Some(reason)),
    }
    update.channel = Some(source.channel);
    match (&update.target, update.state) {
        (Some(target), UpdateState::Upgradable) => {
            update.detail = Some(source.describe(target));
            (update, Some(source))
        }
        _ => (update, None),
    }
}

fn install(source: &Source<'_>, target: &Version) -> Result<Outcome> {
    let (host, optimizer) = (source.host, source.optimizer);
    let kept = host.state_dir().join("previous").join(optimizer.program());
    fs_err::create_dir_all(kept.with_file_name(""))?;
    files::write_atomic(&kept, &fs_err::read(&source.path)?)?;
    let Err(cause) = source.install(target).and_then(|()| works(host, optimizer, target)) else {
        return Ok(Outcome::Committed);
    };
    let name = optimizer.provider().title();
    let failed = Diagnostic::error("update-failed", format!("{name} {target}: {cause}"));
    host.report(
        failed.subject(optimizer.provider()).hint("Try again later, or update it by hand."),
    );
    let as_before = || {
        let path = host.which(optimizer.program()).filter(|it| same_bytes(it, &kept));
        path.is_some() && reports(host, optimizer, &source.installed).is_ok()
    };
    if as_before() {
        return Ok(Outcome::RolledBack);
    }
    if let Some((agent, reason)) = needs_newer(source) {
        let message = format!("{name} was not restored, because {agent} has its hook. {reason}");
        let hint = format!(
            "Install {target} by hand, or remove that hook and go back to the copy at {}.",
            kept.display()
        );
        host.report(Diagnostic::error("restore-refused", message).path(&source.path).hint(hint));
        return Ok(Outcome::Dirty);
    }
    let restored = source.restore(&kept).and_then(|()| reports(host, optimizer, &source.installed));
    let Err(cause) = restored else { return Ok(Outcome::RolledBack) };
    let problem = Diagnostic::error("restore-failed", format!("{name} was not restored: {cause}"));
    let hint = format!("Install {} again. A copy is at {}.", source.installed, kept.display());
    host.report(problem.path(&source.path).hint(hint));
    Ok(Outcome::Dirty)
}

/// An agent whose hook the previous version would break, and how.
fn needs_newer(source: &Source<'_>) -> Option<(&'static str, String)> {
    let Source { host, optimizer, installed, .. } = source;
    AGENTS.iter().find_map(|agent| {
        let reason =
            KNOWN.row(optimizer.provider(), agent.harness())?.provider_too_old(installed)?;
        let is_wired = agent.hooks(host).hooks.iter().any(|hook| optimizer.recognizes(hook));
        is_wired.then(|| (agent.harness().title(), reason))
    })
}

fn same_bytes(one: &Path, other: &Path) -> bool {
    std::fs::read(one).is_ok_and(|bytes| std::fs::read(other).is_ok_and(|it| it == bytes))
}

fn reports(host: &Host, optimizer: &dyn Optimizer, expected: &Version) -> Probed<PathBuf> {
    let found = version::probe(host, optimizer.program());
    let path = found.path.filter(|_| found.version.as_ref() == Some(expected));
    path.ok_or_else(|| format!("`{}` on PATH does not report {expected}.", optimizer.program()))
}

fn works(host: &Host, optimizer: &dyn Optimizer, expected: &Version) -> Probed<()> {
    let path = reports(host, optimizer, expected)?;
    AGENTS.iter().try_for_each(|agent| optimizer.probe(host, &path, *agent))
}
