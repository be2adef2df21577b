//! A configuration file as it lies on disk: its bytes, its mode, and the links that lead to it.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use projections::ids::Digest;
use projections::setup::Content;

use crate::error::{Error, Exit, Result};
use crate::ledger::Ledger;
use crate::sys::files;

/// The largest file that is snapshotted and edited.
const SIZE_LIMIT: u64 = 8 << 20;
const LINK_LIMIT: usize = 40;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Snapshot {
    pub bytes: Vec<u8>,
    pub mode: Option<u32>,
}

impl Snapshot {
    pub fn content(&self) -> Content {
        Content { digest: Digest::of(&self.bytes), mode: self.mode }
    }

    pub fn store(&self, ledger: &Ledger) -> Result<Content> {
        Ok(Content { digest: ledger.put_blob(&self.bytes)?, mode: self.mode })
    }

    pub fn load(ledger: &Ledger, content: Option<Content>) -> Result<Option<Self>> {
        content.map(|it| Ok(Self { bytes: ledger.blob(it.digest)?, mode: it.mode })).transpose()
    }
}

/// Where a path leads, even if nothing is there yet. Writing there keeps a link a link.
pub(super) fn target(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..LINK_LIMIT {
        let Ok(next) = std::fs::read_link(&path) else { break };
        let parent = path.parent().and_then(|dir| dir.canonicalize().ok()).unwrap_or_default();
        path = crate::sys::repo::normalize(&parent.join(next));
    }
    path
}

pub(super) fn read(path: &Path) -> Result<Option<Snapshot>> {
    let metadata = match fs_err::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        other => other?,
    };
    if !metadata.is_file() || metadata.len() > SIZE_LIMIT {
        let message = "This is not an ordinary file of at most 8 MiB, so it is not edited.";
        let error = Error::new(Exit::Conflict, "unusable-file", message);
        return Err(error.path(path).hint("Move it aside, then run this again."));
    }
    #[cfg(unix)]
    let mode = Some(std::os::unix::fs::MetadataExt::mode(&metadata) & 0o7777);
    #[cfg(not(unix))]
    let mode = None;
    Ok(Some(Snapshot { bytes: fs_err::read(path)?, mode }))
}

/// Whether the file is as `expected` says. A mode that is not given may be any.
pub(super) fn holds(path: &Path, expected: Option<Content>) -> bool {
    match (read(path), expected) {
        (Ok(None), None) => true,
        (Ok(Some(found)), Some(Content { digest, mode })) => {
            Digest::of(&found.bytes) == digest && (mode.is_none() || mode == found.mode)
        }
        _ => false,
    }
}

/// Replaces or deletes a file in one step. `written` runs between writing and renaming.
pub(super) fn put(
    path: &Path,
    snapshot: Option<&Snapshot>,
    written: impl FnOnce() -> io::Result<()>,
) -> io::Result<()> {
    match snapshot {
        Some(snapshot) => {
            path.parent().map_or(Ok(()), fs_err::create_dir_all)?;
            files::write_atomic_with(path, |file| {
                #[cfg(unix)]
                if let Some(mode) = snapshot.mode {
                    file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(mode))?;
                }
                file.write_all(&snapshot.bytes).and_then(|()| written())
            })?;
        }
        None => fs_err::remove_file(path)?,
    }
    // The rename must reach the disk before the commit does. Not every system can sync a directory.
    let _ = path.parent().map(|dir| std::fs::File::open(dir).and_then(|dir| dir.sync_all()));
    Ok(())
}

/// Removes the drafts that a killed transaction left beside a file.
pub(super) fn sweep_drafts(path: &Path) {
    let entries = path.parent().and_then(|dir| dir.read_dir().ok()).into_iter().flatten().flatten();
    for entry in entries {
        if entry.file_name().to_string_lossy().starts_with(files::DRAFT_PREFIX) {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

/// Removes the directories above a deleted file that `ours` accepts, as far as they are empty.
pub(super) fn prune_dirs(path: &Path, ours: impl Fn(&Path) -> bool) {
    for dir in path.ancestors().skip(1).take_while(|dir| ours(dir)) {
        let _ = std::fs::remove_dir(dir);
    }
}
