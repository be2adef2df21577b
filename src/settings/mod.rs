//! Other programs' settings files: reading them, editing their text, and the changes that a plan
//! can be asked for. Nothing here writes a file.

use std::path::PathBuf;

use crate::host::Host;
use crate::sys::repo::Checkout;

pub(crate) mod edit;
mod effect;
mod read;

pub use effect::{Effect, Scope};
pub use read::{read_json, read_text, read_toml};

/// The top of the working tree around the project directory, or else that directory.
pub fn current_project(host: &Host) -> PathBuf {
    let dir = host.project_dir();
    Checkout::around(dir).map_or_else(|| dir.to_owned(), |checkout| checkout.root)
}
