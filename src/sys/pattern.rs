//! Patterns that select paths.

use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// Paths in gitignore syntax. A sentence is a pattern that matches nothing.
pub struct Pattern(Gitignore);

impl Pattern {
    pub fn new(pattern: &str) -> Self {
        let pattern = pattern.trim().replace('\\', "/");
        let pattern =
            pattern.strip_prefix('.').filter(|rest| rest.starts_with('/')).unwrap_or(&pattern);
        let built = GitignoreBuilder::new("").add_line(None, pattern).and_then(|it| it.build());
        Self(built.unwrap_or_else(|_| Gitignore::empty()))
    }

    pub fn matches(&self, path: &str) -> bool {
        self.0.matched_path_or_any_parents(path, false).is_ignore()
    }
}
