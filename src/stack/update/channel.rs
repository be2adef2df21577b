//! The package managers: which one installed a program, what it offers, and how it installs.

use std::path::{Path, PathBuf};
use std::time::Duration;

use projections::stack::{Channel, Channels, KNOWN, UpdateState, choose_update};
use semver::Version;
use serde_json::Value;

use super::release::{self, Releases};
use crate::host::Host;
use crate::optimizers::Optimizer;
use crate::optimizers::wiring::Probed;
use crate::setup::mask_secrets;
use crate::sys::{process, version};

pub(super) const ASK_LIMIT: Duration = Duration::from_secs(30);
/// Long enough for `cargo` to compile.
pub(super) const INSTALL_LIMIT: Duration = Duration::from_secs(30 * 60);

/// An installed optimizer, and where it came from.
pub(super) struct Source<'a> {
    pub host: &'a Host,
    pub optimizer: &'static dyn Optimizer,
    pub path: PathBuf,
    pub installed: Version,
    pub channel: Channel,
    /// Its name in that channel.
    package: &'static str,
}

/// Runs a program to its end, and gives its output.
pub(super) fn run(host: &Host, words: &[&str], limit: Duration) -> Probed<String> {
    let name = words[0];
    let mut command = host.command(host.which(name).ok_or(format!("`{name}` is not on PATH."))?);
    // A project's own npm settings must not choose the registry.
    command.args(&words[1..]).current_dir(host.home());
    // Otherwise Homebrew may install a newer version than it offered.
    command.env("HOMEBREW_NO_AUTO_UPDATE", "1");
    match process::run(command, b"", limit) {
        Ok(ran) if ran.succeeded() => Ok(ran.stdout),
        Ok(ran) if ran.status.is_none() => Err(format!("`{name}` did not end in time.")),
        Ok(ran) => {
            let said = ran.stderr.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
            Err(format!("`{name}` failed. {}", mask_secrets(said)).trim_end().to_owned())
        }
        Err(error) => Err(format!("`{name}` could not be started: {error}.")),
    }
}

fn detect(host: &Host, path: &Path, known: &'static Channels) -> Option<(Channel, &'static str)> {
    let real = path.canonicalize().ok()?;
    let within = |folder: &str| real.iter().any(|part| part.eq_ignore_ascii_case(folder));
    let is_in = |dir: Option<PathBuf>| dir.is_some_and(|dir| path.parent() == Some(&dir));
    let cargo_home = host.path_var("CARGO_HOME").unwrap_or_else(|| host.home().join(".cargo"));
    let script_dirs = [host.home().join(".local/bin"), "/usr/local/bin".into()].map(Some);
    let by_script = script_dirs.into_iter().chain([host.path_var("RTK_INSTALL_DIR")]).any(is_in);
    let in_npm = |name: &&String| run(host, &["npm", "ls", "--global", name], ASK_LIMIT).is_ok();
    let candidates = [
        (Channel::Npm, known.npm.as_ref().filter(in_npm)),
        (Channel::Homebrew, known.homebrew.as_ref().filter(|_| within("Cellar"))),
        (Channel::Winget, known.winget.as_ref().filter(|_| within("WinGet"))),
        (Channel::Cargo, known.repository.as_ref().filter(|_| is_in(Some(cargo_home.join("bin"))))),
        // A link there belongs to some other installer.
        (
            Channel::Release,
            known
                .repository
                .as_ref()
                .filter(|_| (by_script || cfg!(windows)) && !path.is_symlink()),
        ),
    ];
    candidates.into_iter().find_map(|(channel, package)| Some((channel, package?.as_str())))
}

impl<'a> Source<'a> {
    pub fn of(
        host: &'a Host,
        optimizer: &'static dyn Optimizer,
        path: PathBuf,
        installed: Version,
    ) -> Option<Self> {
        let (channel, package) = detect(host, &path, &KNOWN.tool(optimizer.program()).channels)?;
        // An unrelated program of the same name is not ours to replace.
        let works =
            || crate::agents::AGENTS.iter().any(|it| optimizer.probe(host, &path, *it).is_ok());
        let named_by_channel = !matches!(channel, Channel::Cargo | Channel::Release);
        (named_by_channel || works()).then_some(Self {
            host,
            optimizer,
            path,
            installed,
            channel,
            package,
        })
    }

    /// The versions on offer. Where WinGet lags behind the official releases, it turns to those.
    pub fn offered(&mut self) -> Probed<Vec<Version>> {
        let tool = KNOWN.tool(self.optimizer.program());
        let offered = self.ask(self.channel);
        let best = |offered: &Probed<Vec<Version>>| {
            let (state, target) =
                choose_update(&self.installed, offered.as_ref().ok()?, &tool.packages);
            target.filter(|_| state == UpdateState::Upgradable)
        };
        if self.channel == Channel::Winget && best(&offered).as_ref() < tool.packages.iter().max() {
            let official = self.ask(Channel::Release);
            if best(&official) > best(&offered) {
                self.channel = Channel::Release;
                return official;
            }
        }
        offered
    }

    fn ask(&self, channel: Channel) -> Probed<Vec<Version>> {
        let ask = |words: &[&str]| run(self.host, words, ASK_LIMIT);
        let listing = match channel {
            Channel::Npm => ask(&["npm", "view", self.package, "versions", "--json"])?,
            Channel::Homebrew => {
                let info = ask(&["brew", "info", "--json=v2", self.package])?;
                let info: Value = serde_json::from_str(&info).unwrap_or_default();
                info["formulae"][0]["versions"]["stable"].to_string()
            }
            Channel::Winget => {
                ask(&["winget", "show", "--id", self.package, "--exact", "--versions"])?
            }
            Channel::Cargo | Channel::Release => return Releases::of(self).offered(),
        };
        let versions: Vec<_> = version::all_in(&listing).collect();
        if versions.is_empty() {
            Err(format!("{channel} listed no version."))
        } else {
            Ok(versions)
        }
    }

    /// The command that installs exactly `version`; `None` for a release archive.
    fn command(&self, version: &Version) -> Option<String> {
        let package = self.package;
        Some(match self.channel {
            Channel::Npm => format!("npm install --global {package}@{version}"),
            Channel::Homebrew => format!("brew upgrade {package}"),
            Channel::Winget => format!(
                "winget install --id {package} --exact --version {version} --force --scope user \
                 --disable-interactivity"
            ),
            Channel::Cargo => {
                format!("cargo install --git {package} --tag v{version} --locked --force")
            }
            Channel::Release => return None,
        })
    }

    pub fn describe(&self, version: &Version) -> String {
        match self.command(version) {
            Some(command) => format!("Runs `{command}`."),
            None => Releases::of(self).describe(version),
        }
    }

    pub fn install(&self, version: &Version) -> Probed<()> {
        match self.command(version) {
            Some(line) => {
                run(self.host, &line.split(' ').collect::<Vec<_>>(), INSTALL_LIMIT).map(drop)
            }
            None => Releases::of(self).install(version),
        }
    }

    /// Goes back to the previous version: through the channel where it can name one, else by
    /// putting the `kept` executable back.
    pub fn restore(&self, kept: &Path) -> Probed<()> {
        match self.channel {
            Channel::Npm | Channel::Winget => self.install(&self.installed),
            _ => release::replace(&self.path, kept),
        }
    }
}
