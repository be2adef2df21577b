//! Official release archives, fetched with the system's `curl` and unpacked with its `tar`.

use std::path::Path;

use projections::stack::KNOWN;
use semver::Version;
use sha2::{Digest, Sha256};

use super::channel::{ASK_LIMIT, INSTALL_LIMIT, Source, run};
use crate::optimizers::wiring::Probed;
use crate::sys::{files, version};

const CHECKSUMS: &str = "checksums.txt";
const SIZE_LIMIT: &str = "268435456";

pub(super) struct Releases<'a> {
    source: &'a Source<'a>,
    base: String,
}

impl<'a> Releases<'a> {
    /// `TOKEN_HARNESS_RELEASES` names a mirror with the same paths.
    pub fn of(source: &'a Source<'a>) -> Self {
        let official = KNOWN.tool(source.optimizer.program()).channels.repository.as_deref();
        let base = match source.host.var("TOKEN_HARNESS_RELEASES") {
            Some(mirror) => mirror.to_string_lossy().trim_end_matches('/').to_owned(),
            None => format!("{}/releases", official.unwrap_or_default()),
        };
        Self { source, base }
    }

    /// Plain HTTP is for this machine only, since the checksums come the same way.
    fn curl(&self, arguments: &[&str], limit: std::time::Duration) -> Probed<String> {
        let port = self.base.strip_prefix("http://127.0.0.1:").and_then(|it| it.split('/').next());
        let local = port.is_some_and(|port| port.parse::<u16>().is_ok());
        let protocols = if local { "=http" } else { "=https" };
        let flags = ["curl", "-qfsSL", "--proto", protocols, "--max-filesize", SIZE_LIMIT];
        run(self.source.host, &[&flags, arguments].concat(), limit)
    }

    fn url(&self, version: &Version, file: &str) -> String {
        format!("{}/download/v{version}/{file}", self.base)
    }

    fn checksums(&self, version: &Version) -> Probed<String> {
        self.curl(&["--url", &self.url(version, CHECKSUMS)], ASK_LIMIT)
    }

    /// The latest release, and the newest reviewed one up to it that has published checksums.
    pub fn offered(&self) -> Probed<Vec<Version>> {
        let latest = format!("{}/latest", self.base);
        let reply = self
            .curl(&["--head", "--write-out", "\n%{url_effective}", "--url", &latest], ASK_LIMIT)?;
        let latest = reply.rsplit('/').next().and_then(version::first_in);
        let latest = latest.ok_or("The release page names no latest version.")?;
        let reviewed = KNOWN.tool(self.source.optimizer.program()).packages.iter().rev();
        let mut wanted = reviewed.filter(|it| **it > self.source.installed && **it <= latest);
        let published = wanted.find(|version| self.checksums(version).is_ok()).cloned();
        Ok(published.into_iter().chain([latest]).collect())
    }

    fn archive(&self, version: &Version) -> Probed<String> {
        let Source { host, optimizer, path, .. } = self.source;
        let name = optimizer.release_archive(host, path, version);
        name.ok_or_else(|| "No release archive is built for this system.".to_owned())
    }

    pub fn describe(&self, version: &Version) -> String {
        let path = self.source.host.tilde(&self.source.path);
        let action = |name: String| {
            format!(
                "Downloads {}, checks its SHA-256 and replaces {path}.",
                self.url(version, &name)
            )
        };
        self.archive(version).map_or_else(|reason| reason, action)
    }

    pub fn install(&self, version: &Version) -> Probed<()> {
        let Source { host, optimizer, path, .. } = self.source;
        let copies = which::which_in_all(optimizer.program(), host.var("PATH"), &host.cwd);
        let mut copies = copies.into_iter().flatten().map(|copy| copy.canonicalize().ok());
        if copies.any(|copy| copy != path.canonicalize().ok()) {
            return Err(format!("PATH has more than one `{}`.", optimizer.program()));
        }
        let (name, checksums) = (self.archive(version)?, self.checksums(version)?);
        let published = checksums.lines().find_map(|line| {
            let (sum, file) = line.split_once(' ')?;
            (file.trim().trim_start_matches('*') == name).then_some(sum)
        });
        let published = published.ok_or(format!("{CHECKSUMS} does not list {name}."))?;

        let scratch = tempfile::tempdir_in(host.state_dir()).map_err(|error| error.to_string())?;
        let (dir, archive) = (scratch.path().to_string_lossy(), scratch.path().join(&name));
        let archive_text = archive.to_string_lossy();
        self.curl(&["--output", &archive_text, "--url", &self.url(version, &name)], INSTALL_LIMIT)?;
        let bytes = fs_err::read(&archive).map_err(|error| error.to_string())?;
        if !hex::encode(Sha256::digest(bytes)).eq_ignore_ascii_case(published) {
            return Err(format!("{name} does not match its published SHA-256."));
        }
        let member = format!("{}{}", optimizer.program(), std::env::consts::EXE_SUFFIX);
        run(host, &["tar", "-xf", &archive_text, "-C", &dir, &member], INSTALL_LIMIT)?;
        replace(path, &scratch.path().join(member))
    }
}

/// Gives an executable another file's bytes in one step, keeping its mode and any link to it.
pub(super) fn replace(executable: &Path, with: &Path) -> Probed<()> {
    let copy = || {
        let bytes = fs_err::read(with)?;
        files::write_atomic(&fs_err::canonicalize(executable)?, &bytes)
    };
    copy().map_err(|error| format!("{error}."))
}
