//! Once a command has met damage, a marker file stops all appends until `log verify` passes.

use std::path::PathBuf;

use super::Ledger;
use crate::error::{Error, Exit, Result};

const CODE: &str = "ledger-damaged";

pub(super) fn error(message: impl Into<String>) -> Error {
    Error::new(Exit::Problems, CODE, message).hint(
        "Run `token-harness log verify` to see the damage, and `token-harness log recover` to \
         continue from the last sound event.",
    )
}

pub(super) fn is(error: &Error) -> bool {
    error.code() == CODE
}

impl Ledger {
    pub(super) fn marker(&self) -> PathBuf {
        self.path.with_added_extension("damaged")
    }

    /// Names the ledger's file in an error about it, and stops appends if the error is damage.
    pub(super) fn located(&self, error: Error) -> Error {
        if is(&error) && !self.marker().exists() {
            // Where the marker cannot be written, neither can an event.
            let _ = std::fs::write(self.marker(), error.to_string());
        }
        if error.code().starts_with("ledger-") { error.path(&self.path) } else { error }
    }

    pub(super) fn refuse_if_damaged(&self) -> Result<()> {
        match std::fs::read_to_string(self.marker()) {
            Ok(found) => Err(error(format!("Nothing is appended to a damaged ledger. {found}"))),
            Err(_) => Ok(()),
        }
    }
}
