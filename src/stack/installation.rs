//! How token-harness itself was installed, and so how it is updated.

use std::collections::BTreeMap;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::settings::read_toml;
use crate::sys::shell::shell_word;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Installation {
    /// `npm` or `cargo`.
    pub channel: &'static str,
    pub update: String,
}

/// What `cargo install` keeps beside `bin/`: `NAME VERSION (SOURCE)`, and its programs.
#[derive(Deserialize)]
struct Installed {
    v1: BTreeMap<String, Vec<String>>,
}

impl Installation {
    /// `None` for a release archive or a build in place.
    pub fn of(program: &Path) -> Option<Self> {
        let program = program.canonicalize().ok()?;
        if let Some(package) =
            program.ancestors().find(|dir| dir.ends_with("node_modules/token-harness"))
        {
            let is_local = package.ancestors().nth(2)?.join("package.json").exists();
            let update = format!(
                "npm install {}token-harness@latest",
                if is_local { "" } else { "--global " }
            );
            return Some(Self { channel: "npm", update });
        }
        let installed: Installed =
            read_toml(&program.ancestors().nth(2)?.join(".crates.toml")).ok()??;
        let entry = installed.v1.keys().find(|entry| entry.starts_with("token-harness "))?;
        let source = match entry.split_once('(')?.1.trim_end_matches(')').split_once('+')? {
            ("path", url) => format!(
                "--path {}",
                shell_word(url.trim_start_matches("file://").replace("%20", " ").as_ref())
            ),
            ("git", url) => format!("--git {} token-harness", url.split(['?', '#']).next()?),
            _ => "token-harness".to_owned(),
        };
        Some(Self { channel: "cargo", update: format!("cargo install --locked {source}") })
    }
}
