//! A reading that met a busy ledger waits in a file for the next command to record it.

use std::io::Write;
use std::path::PathBuf;

use projections::allowance::AllowanceObserved;

use crate::error::Result;
use crate::host::Host;
use crate::sys::files;

fn path(host: &Host) -> PathBuf {
    host.state_dir().join("allowance.pending")
}

/// The file stays, since another process may just have replaced it.
pub(super) fn read(host: &Host) -> Option<AllowanceObserved> {
    serde_json::from_slice(&files::read_optional(&path(host)).ok()??).ok()
}

/// Replaces an older one. It is not synced, which would be a wait too.
pub(super) fn leave(host: &Host, observed: &AllowanceObserved) -> Result<()> {
    if observed.is_news(read(host).as_slice(), host.now()) {
        let mut file = tempfile::NamedTempFile::new_in(host.state_dir())?;
        file.write_all(&serde_json::to_vec(observed)?)?;
        file.persist(path(host)).map_err(|failure| failure.error)?;
    }
    Ok(())
}
