//! Reading what users saved, and writing so that a crash leaves the old file or the new one.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use projections::ids::Digest;
use tempfile::NamedTempFile;

/// How the name starts of a file that is written beside the one that it will replace.
pub const DRAFT_PREFIX: &str = ".token-harness-draft-";

/// A file's bytes, or `None` if it does not exist.
pub fn read_optional(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match fs_err::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// A file's bytes, refused without reading on if there are more than `limit`.
pub fn read_at_most(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    io::Read::read_to_end(&mut io::Read::take(fs_err::File::open(path)?, limit + 1), &mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(naming(
            path,
            io::Error::new(ErrorKind::FileTooLarge, format!("over {limit} bytes")),
        ));
    }
    Ok(bytes)
}

/// Text as an editor saved it: UTF-8, or whatever its byte-order mark says.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// A text file, or `None` if it does not exist.
pub fn read_text(path: &Path) -> io::Result<Option<String>> {
    Ok(read_optional(path)?.map(|bytes| decode(&bytes)))
}

/// Whether a device stands at a path. Claude Code's sandbox mounts `/dev/null` over the files that it
/// protects, even over those that do not exist.
pub fn is_masked(path: &Path) -> bool {
    #[cfg(unix)]
    let is_device = std::os::unix::fs::FileTypeExt::is_char_device;
    #[cfg(not(unix))]
    let is_device = |_: &_| false;
    path.symlink_metadata().is_ok_and(|file| is_device(&file.file_type()))
}

/// All of standard input, as text.
pub fn read_stdin() -> io::Result<String> {
    let mut bytes = Vec::new();
    io::Read::read_to_end(&mut io::stdin(), &mut bytes)?;
    Ok(decode(&bytes))
}

/// Creates a directory, and its parents, that only the user can enter. On Windows the user's
/// profile passes such an access list on.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).map_err(|error| naming(path, error))
}

/// Opens a file for writing, first creating it, for the user alone, if it is missing.
pub fn open_private(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).truncate(false).write(true).open(path).map_err(|e| naming(path, e))
}

/// Replaces `path` with `bytes` in one step.
pub fn write_atomic(path: &Path, bytes: &[u8]) -> io::Result<()> {
    write_atomic_with(path, |file| file.write_all(bytes))
}

/// Replaces `path` with what `fill` writes, or leaves it alone if that fails. An existing file's
/// permissions carry over, unless `fill` sets others.
pub fn write_atomic_with<T, E: From<io::Error>>(
    path: &Path,
    fill: impl FnOnce(&mut File) -> Result<T, E>,
) -> Result<T, E> {
    let named = |error| naming(path, error);
    let mut file = sibling(path).map_err(named)?;
    if let Ok(existing) = path.metadata() {
        file.as_file().set_permissions(existing.permissions()).map_err(named)?;
    }
    let value = fill(file.as_file_mut())?;
    file.as_file().sync_all().map_err(named)?;
    file.persist(path).map_err(|failure| named(failure.error))?;
    Ok(value)
}

fn sibling(path: &Path) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let parent = path.parent().filter(|parent| !parent.as_os_str().is_empty());
    builder.prefix(DRAFT_PREFIX).tempfile_in(parent.unwrap_or(Path::new(".")))
}

/// An exclusive lock between processes. It ends when this is dropped or the process dies.
#[derive(Debug)]
#[must_use]
pub struct Lock {
    file: File,
}

impl Lock {
    pub fn wait(path: &Path) -> io::Result<Self> {
        let file = open_private(path)?;
        file.lock().map_err(|error| naming(path, error))?;
        Ok(Self { file })
    }

    /// `None` if someone else holds it.
    pub fn attempt(path: &Path) -> io::Result<Option<Self>> {
        let file = open_private(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self { file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(naming(path, error)),
        }
    }
}

impl Drop for Lock {
    /// Closing is not enough: a child that another thread is starting shares the file for a moment.
    fn drop(&mut self) {
        let _ = self.file.unlock();
    }
}

/// Puts the path into an error that `fs_err` did not produce.
pub fn naming(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

pub fn hash_file(path: &Path) -> io::Result<Digest> {
    Ok(Digest(blake3::Hasher::new().update_reader(fs_err::File::open(path)?)?.finalize().into()))
}
