//! The user's own settings: `config.toml` in the state directory.

use std::ops::Range;
use std::path::{Path, PathBuf};

use projections::prices::{Prices, Rate};
use projections::savings::Limits;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};
use crate::host::Host;
use crate::sys::files;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Prices that replace or add to the listed ones.
    prices: Vec<Rate>,
    pub output_limits: Limits,
}

impl Config {
    pub fn path(host: &Host) -> PathBuf {
        host.state_dir().join("config.toml")
    }

    pub fn load(host: &Host) -> Result<Self> {
        let path = Self::path(host);
        parse_toml(&path, &files::read_text(&path)?.unwrap_or_default())
    }

    pub fn prices(&self) -> Prices {
        Prices::with_overrides(&self.prices)
    }
}

/// Parses a TOML file that a user wrote. An error names the file and line, and quotes neither.
pub fn parse_toml<T: DeserializeOwned>(path: &Path, text: &str) -> Result<T> {
    toml::from_str(text).map_err(|error| {
        let line = line_at(text, error.span());
        Error::usage(
            "bad-config",
            format!("Line {line} is not valid: {}.", error.message().trim_end()),
        )
        .path(path)
        .hint("Correct that line, then run this again.")
    })
}

/// The line on which a parser's error begins.
pub fn line_at(text: &str, span: Option<Range<usize>>) -> usize {
    1 + text.bytes().take(span.map_or(0, |it| it.start)).filter(|it| *it == b'\n').count()
}
