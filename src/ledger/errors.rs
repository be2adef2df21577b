//! What SQLite's errors mean to a user.

use rusqlite::ErrorCode;

use super::damage;
use crate::error::{Error, Exit};

pub const UNWRITABLE: &str = "ledger-unwritable";
const MAKE_WRITABLE: &str = "In an agent's sandbox, run this outside it. Elsewhere, make its \
                             directory writable, or set TOKEN_HARNESS_HOME to one that is.";

/// For an error about one of the ledger's other files.
pub(super) fn in_state_dir(error: impl Into<Error>) -> Error {
    let error = error.into();
    if error.code() == "no-permission" { error.hint(MAKE_WRITABLE) } else { error }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        let cannot = |verb| format!("Cannot {verb} the ledger: {error}.");
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                damage::error(cannot("read"))
            }
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
                Self::new(Exit::Conflict, "ledger-busy", cannot("write to"))
                    .hint("Another program is writing to it. Try again when that has ended.")
            }
            Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
                Self::failed(UNWRITABLE, cannot("write to")).hint(
                    "Check that its disk has free space, then run this again. Nothing was lost.",
                )
            }
            Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => {
                Self::failed(UNWRITABLE, cannot("write to")).hint(MAKE_WRITABLE)
            }
            _ => {
                Self::failed("ledger-error", cannot("use")).hint("Run `token-harness log verify`.")
            }
        }
    }
}
