//! A campaign's files: documents, and whole trees.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use bstr::ByteSlice;
use projections::ids::Digest;
use serde::de::DeserializeOwned;
use walkdir::WalkDir;

use crate::config::line_at;
use crate::error::{Error, Result};
use crate::sys::files;
use crate::sys::files::hash_file;

/// A shorter value is no secret, and striking it would damage unrelated text.
const SHORTEST_CREDENTIAL: usize = 10;
/// A larger file is not searched for credentials.
const SEARCH_LIMIT: u64 = 256 << 20;

/// One of our own documents, with the hash of its bytes.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<(T, Digest)> {
    let refuse = |cause: String| {
        Error::usage("bad-campaign-file", format!("The file cannot be used: {cause}."))
            .path(path)
            .hint("Give what `benchmark-live` wrote, unchanged.")
    };
    let bytes = std::fs::read(path).map_err(|error| refuse(error.to_string()))?;
    let value = serde_json::from_slice(&bytes).map_err(|error| refuse(error.to_string()))?;
    Ok((value, Digest::of(bytes)))
}

/// A TOML or JSON file that the user wrote.
pub fn read_settings<T: DeserializeOwned>(path: &Path, what: &str) -> Result<T> {
    let refuse = |cause: &str| {
        Error::usage("bad-benchmark-file", format!("The {what} cannot be used: {cause}"))
            .path(path)
            .hint("Correct it; docs/live-benchmark.md has the format.")
    };
    let text = files::read_at_most(path, 1 << 20).map_err(|error| refuse(&error.to_string()))?;
    let text = files::decode(&text);
    if text.trim_start().starts_with('{') {
        return serde_json::from_str(&text).map_err(|error| refuse(&error.to_string()));
    }
    // The error's own text would quote the line, which may hold a key.
    toml::from_str(&text).map_err(|error| {
        let line = line_at(&text, error.span());
        refuse(&format!("line {line}: {}", error.message()))
    })
}

/// The hash of the names and contents of the files under `root` that `keep` accepts. Links are not
/// followed.
pub fn hash_tree(root: &Path, keep: impl Fn(&Path) -> bool) -> io::Result<Digest> {
    let mut hasher = blake3::Hasher::new();
    for entry in WalkDir::new(root).sort_by_file_name() {
        let entry = entry?;
        let name = entry.path().strip_prefix(root).unwrap_or(entry.path());
        let content = match entry.file_type() {
            _ if !keep(name) => continue,
            kind if kind.is_file() => hash_file(entry.path())?,
            kind if kind.is_symlink() => {
                Digest::of(fs_err::read_link(entry.path())?.as_os_str().as_encoded_bytes())
            }
            _ => continue,
        };
        let name = name.to_string_lossy().replace('\\', "/");
        let kind = [entry.path_is_symlink().into()];
        hasher.update(&Digest::of_parts(&[name.as_bytes(), &kind, &content.0]).0);
    }
    Ok(Digest(hasher.finalize().into()))
}

/// The hash of each thing directly in `dir`.
pub fn hash_entries(dir: &Path) -> io::Result<BTreeMap<String, Digest>> {
    let hashed = |entry: io::Result<fs_err::DirEntry>| {
        let entry = entry?;
        Ok((entry.file_name().to_string_lossy().into(), hash_tree(&entry.path(), |_| true)?))
    };
    fs_err::read_dir(dir)?.map(hashed).collect()
}

/// Copies folders, files and links. Sockets and the like are left out.
pub fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    for entry in WalkDir::new(from) {
        let entry = entry?;
        let target = to.join(entry.path().strip_prefix(from).unwrap_or(entry.path()));
        if entry.file_type().is_dir() {
            fs_err::create_dir_all(target)?;
        } else if entry.file_type().is_symlink() {
            #[cfg(unix)]
            use fs_err::os::unix::fs::symlink;
            #[cfg(windows)]
            use fs_err::os::windows::fs::symlink_file as symlink;
            symlink(fs_err::read_link(entry.path())?, target)?;
        } else if entry.file_type().is_file() {
            fs_err::copy(entry.path(), target)?;
        }
    }
    Ok(())
}

/// Replaces each credential wherever a program wrote it under `root`.
pub fn strike(root: &Path, credentials: &[String]) -> io::Result<()> {
    for entry in WalkDir::new(root) {
        let entry = entry?;
        if !entry.file_type().is_file() || entry.metadata()?.len() > SEARCH_LIMIT {
            continue;
        }
        let mut bytes = fs_err::read(entry.path())?;
        for secret in credentials.iter().filter(|it| it.len() >= SHORTEST_CREDENTIAL) {
            if bytes.contains_str(secret) {
                bytes = bytes.replace(secret, "[credential]");
                files::write_atomic(entry.path(), &bytes)?;
            }
        }
    }
    Ok(())
}
