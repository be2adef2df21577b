//! The git guard: reads a shell line, runs none of it, and says whether it may harm a protected
//! branch. It is a seat belt against mistakes, not a security boundary.

use std::path::{Path, PathBuf};

use projections::work::guard::{Breach, Decision, Rule};
use schemars::JsonSchema;
use serde::Serialize;

use self::git::Checkouts;
use self::walk::{Walker, World};
use super::text::t;
use crate::host::Host;
use crate::sys::repo::Checkout;

mod expand;
mod git;
mod programs;
mod repair;
mod syntax;
mod walk;
mod words;

/// The strictest decision on any command of a line.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Verdict {
    pub decision: Decision,
    pub rule: Option<Rule>,
    /// The branch at risk, if it is known.
    pub branch: Option<String>,
    pub reason: Option<String>,
    /// A safe way to the same end.
    pub alternative: Option<String>,
}

/// What a line would do.
#[derive(Debug, Default)]
pub struct Findings {
    pub verdict: Verdict,
    /// The arguments of each call to this program.
    pub own: Vec<Vec<String>>,
    /// Files changed by a redirection or a common file tool.
    pub written: Vec<PathBuf>,
}

/// Reads a line that would run in `dir`. `branch` stands in for the branch checked out there.
pub fn inspect(host: &Host, line: &str, dir: &Path, branch: Option<&str>) -> Findings {
    let root = || Checkout::around(dir).map_or_else(|| dir.to_owned(), |checkout| checkout.root);
    let assumed = branch.map(|branch| (root(), branch.to_owned()));
    let mut walker = Walker::new(host, Checkouts { host, assumed });
    walker.text(line, &World { dir: Some(dir.to_owned()), ..World::default() });
    let mut words = line.split(|letter: char| !letter.is_alphanumeric());
    if walker.lost && words.any(|word| word.eq_ignore_ascii_case("git")) {
        let breach = Breach { rule: Rule::Unreadable, branch: None, certain: false };
        walker.findings.verdict.raise(Decision::Ask, &breach);
    }
    walker.findings
}

impl Verdict {
    fn raise(&mut self, decision: Decision, breach: &Breach) {
        if decision > self.decision {
            let (reason, alternative) = explain(breach);
            *self = Self {
                decision,
                rule: Some(breach.rule),
                branch: breach.branch.clone(),
                reason: Some(reason),
                alternative: Some(alternative),
            };
        }
    }

    /// The rule, the reason and the alternative, unless the line is allowed.
    pub fn explanation(&self) -> Option<String> {
        Some(t!(
            "guard-explanation",
            rule = self.rule?,
            reason = self.reason.as_ref()?,
            alternative = self.alternative.as_ref()?,
        ))
    }
}

fn explain(breach: &Breach) -> (String, String) {
    let name = breach.branch.as_deref().unwrap_or_default();
    let branch = match &breach.branch {
        None => t!("guard-unknown-branch"),
        Some(glob) if glob.contains('*') => t!("guard-many-branches"),
        Some(name) => t!("guard-branch", name = name),
    };
    match breach.rule {
        Rule::Commit => (t!("guard-commit", branch = branch), t!("guard-commit-instead")),
        Rule::Merge => (t!("guard-merge", branch = branch), t!("guard-merge-instead")),
        Rule::Push => (t!("guard-push", branch = branch), t!("guard-push-instead")),
        Rule::Rewrite => (t!("guard-rewrite", branch = branch), t!("guard-rewrite-instead")),
        Rule::Backup => (t!("guard-backup", name = name), t!("guard-backup-instead")),
        Rule::Unreadable => (t!("guard-unreadable"), t!("guard-unreadable-instead")),
    }
}
