//! Keeping secrets out of previews.
//!
//! No pattern recognizes every secret. So in another program's settings every string and comment
//! is hidden unless we wrote it or its key is known to be harmless. Patterns are the second line,
//! and the only one for prose.

use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::de::IgnoredAny;

const HIDDEN: &str = "***";
const HARMLESS_KEYS: [&str; 10] = [
    "defaultMode",
    "effortLevel",
    "matcher",
    "model",
    "model_reasoning_effort",
    "model_verbosity",
    "sandbox_mode",
    "theme",
    "trust_level",
    "type",
];
/// A replaced string with this many letters and digits stays hidden inside a value of ours.
const EMBEDDED_LENGTH: usize = 8;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// A quoted key, a comment, or a string with its key.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"(?x)
        (?<comment> (?:\#|//) [^\r\n]* )
        | (?<label> "? (?<key> [A-Za-z_][[:word:]-]* ) "? [\ \t]* [:=] \s* )?
          (?<string> """(?s:.*?)(?:"""|\z) | '''(?s:.*?)(?:'''|\z)
                   | "(?:\\.|[^"\\\r\n])*"? | '[^'\r\n]*'? )
          (?<colon> [\ \t]* [:=] )?"#,
    )
});

static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"(?xi)
        (?<kept> (?: key | token | secret | passw(?:or)?d | credentials? | auth ) ["']? [\ \t]* [:=] [\ \t]* ["']?
               | --[[:word:]-]*(?: key | token | secret | password ) [\ \t]+ ["']?
               | (?-u:\b) (?: bearer | basic ) [\ \t]+ ) [^\s"'\\,{\[]+
        | (?<scheme> :// ) [^\s/@]+ @
        | (?-u:\b) (?: sk | pk | gh[pousr] | github_pat | glpat | xox[a-z] ) [-_] [[:word:]-]{8,}
        | (?-u:\b) (?-i: AKIA | AIza | eyJ ) [[:word:].-]{12,}"#,
    )
});

/// Hides what looks like a credential in any text.
pub fn mask_secrets(text: &str) -> String {
    SECRET.replace_all(text, format!("${{kept}}${{scheme}}{HIDDEN}")).into_owned()
}

pub(super) struct Mask<'a> {
    /// Whether the file is another program's settings.
    settings: bool,
    ours: &'a str,
    /// The letters and digits of each string that we replaced. A wrapper of ours may hold one,
    /// quoted anew.
    replaced: Vec<String>,
}

fn letters(text: &str) -> impl Iterator<Item = (usize, char)> {
    text.char_indices().filter(|(_, c)| c.is_ascii_alphanumeric())
}

impl<'a> Mask<'a> {
    /// `ours` are the values that we wrote, and `replaced` those that stood in their places.
    pub fn new(path: &Path, ours: &'a str, replaced: &str) -> Self {
        let settings = path.extension().is_some_and(|it| it == "json" || it == "toml")
            && !path.iter().any(|part| part == ".token-harness");
        let mut mask = Self { settings, ours, replaced: Vec::new() };
        let hidden = TOKEN.captures_iter(replaced).filter(|token| !mask.shows(token));
        mask.replaced = (hidden.filter_map(|token| token.name("string")))
            .map(|string| letters(string.as_str()).map(|(_, c)| c).collect::<String>())
            .filter(|letters| letters.len() >= EMBEDDED_LENGTH)
            .collect();
        mask
    }

    /// A token up to where a replaced string starts in it.
    fn without_replaced(&self, token: &str) -> String {
        let (offsets, letters): (Vec<_>, String) = letters(token).unzip();
        match self.replaced.iter().filter_map(|string| letters.find(string)).min() {
            Some(start) => format!("{}{HIDDEN}\"", &token[..offsets[start]]),
            None => token.to_owned(),
        }
    }

    /// Prose cannot be masked reliably, so none of it is shown beside a change.
    pub fn context_lines(&self) -> usize {
        if self.settings { 2 } else { 0 }
    }

    fn shows(&self, token: &Captures<'_>) -> bool {
        token.name("colon").is_some()
            || token.name("key").is_some_and(|key| HARMLESS_KEYS.contains(&key.as_str()))
            || token.name("string").is_some_and(|string| self.ours.contains(string.as_str()))
    }

    /// The text with as many lines as before.
    pub fn apply(&self, text: &str) -> String {
        if !self.settings {
            return mask_secrets(text);
        }
        // A rollback can start from a broken file, where strings cannot be told from keys.
        if serde_json::from_str::<IgnoredAny>(text).is_err() && text.parse::<toml::Table>().is_err()
        {
            return format!("{HIDDEN}\n").repeat(text.lines().count());
        }
        let masked = TOKEN.replace_all(text, |token: &Captures<'_>| match token.name("string") {
            _ if self.shows(token) => self.without_replaced(&token[0]),
            Some(string) => {
                let label = token.name("label").map_or("", |label| label.as_str());
                let breaks = "\n".repeat(string.as_str().matches('\n').count());
                format!("{label}\"{HIDDEN}{breaks}\"")
            }
            None => format!("# {HIDDEN}"),
        });
        mask_secrets(&masked)
    }
}
