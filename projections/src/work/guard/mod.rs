//! The git guard's rules: what one git command would do to a protected branch. Reading the shell
//! line around that command is the caller's job.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

mod branches;
pub mod options;
mod push;

use options::Options;

/// Stands for a part of a word that only running the command would reveal.
pub const UNKNOWN: char = '\u{e000}';

/// From mildest to strictest.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[derive(Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Decision {
    #[default]
    Allow,
    Ask,
    Deny,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Rule {
    Commit,
    Merge,
    Push,
    Rewrite,
    Backup,
    /// The line mentions git, and could not be followed.
    Unreadable,
}

/// What a rule does when it is broken.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[derive(Serialize, strum::IntoStaticStr, strum::VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Level {
    #[default]
    Deny,
    Ask,
    Off,
}

crate::any_case!(Level);

/// The `[guard]` table of a project's settings.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// Whole names or globs.
    pub protected: Vec<String>,
    pub commit: Level,
    pub merge: Level,
    pub push: Level,
    pub rewrite: Level,
    pub backup: Level,
    /// Whether edits to the active contract's forbidden paths are denied as they happen.
    pub forbidden_paths: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            protected: vec!["main".into(), "master".into()],
            commit: Level::Deny,
            merge: Level::Deny,
            push: Level::Deny,
            rewrite: Level::Deny,
            backup: Level::Deny,
            forbidden_paths: false,
        }
    }
}

impl Settings {
    pub fn protects(&self, branch: &str) -> bool {
        self.protected.iter().any(|pattern| matches(pattern, branch))
    }

    /// Whether a glob, or a name with unknown parts, could stand for a protected branch.
    fn may_protect(&self, name: &str) -> bool {
        let glob = name.replace(UNKNOWN, "*");
        self.protects(name) || self.protected.iter().any(|protected| matches(&glob, protected))
    }

    /// A rule that may or may not be broken can only ask.
    pub fn decide(&self, breach: &Breach) -> Decision {
        let level = match breach.rule {
            Rule::Commit => self.commit,
            Rule::Merge => self.merge,
            Rule::Push => self.push,
            Rule::Rewrite => self.rewrite,
            Rule::Backup => self.backup,
            Rule::Unreadable => Level::Ask,
        };
        match level {
            Level::Off => Decision::Allow,
            Level::Deny if breach.certain => Decision::Deny,
            Level::Deny | Level::Ask => Decision::Ask,
        }
    }
}

fn matches(pattern: &str, name: &str) -> bool {
    let as_glob =
        || globset::Glob::new(pattern).is_ok_and(|it| it.compile_matcher().is_match(name));
    pattern == name || (pattern.contains(['*', '?', '[', '{']) && as_glob())
}

/// A rule that a command breaks.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Breach {
    pub rule: Rule,
    /// `None` if the branch cannot be known.
    pub branch: Option<String>,
    pub certain: bool,
}

/// What a checkout has checked out.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Head {
    /// The name may have [`UNKNOWN`] parts.
    Branch(String),
    /// A detached head, no repository, or a branch too new to be protected.
    Elsewhere,
}

impl Head {
    pub fn unknown() -> Self {
        Self::Branch(UNKNOWN.into())
    }
}

/// What the rules may ask about the repository.
pub trait Repository {
    /// Whether git would take the word for a path rather than a revision.
    fn is_path(&self, word: &str) -> bool;

    fn config(&self, key: &str) -> Option<String>;

    /// What `@{-1}` names.
    fn previous(&self) -> Head;
}

/// What a git command does, as far as the guard cares.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Effect {
    pub breaches: Vec<Breach>,
    /// The head once the command has succeeded, if it changes.
    pub head: Option<Head>,
    /// A checkout that the command creates: its directory and its head.
    pub checkout: Option<(String, Head)>,
}

struct Judge<'a> {
    settings: &'a Settings,
    head: &'a Head,
    repository: &'a dyn Repository,
    effect: Effect,
}

/// Judges `git SUBCOMMAND ARGUMENTS`. `None` if the rules have nothing to do with the subcommand.
pub fn judge(
    subcommand: &str,
    arguments: &[String],
    head: &Head,
    settings: &Settings,
    repository: &dyn Repository,
) -> Option<Effect> {
    let (valued, rule): (_, fn(&mut _, &Options)) = match subcommand {
        "commit" => (
            "-m -F -C -c -t --message --file --reuse-message --reedit-message --template --author \
             --date --fixup --squash --cleanup --trailer --pathspec-from-file -S? -u?",
            Judge::commit,
        ),
        "cherry-pick" | "revert" | "am" => {
            ("-X --mainline --strategy --strategy-option --cleanup --directory -S?", Judge::replay)
        }
        "merge" => (
            "-m -F -s -X --message --file --strategy --strategy-option --into-name --cleanup -S?",
            Judge::merge,
        ),
        "push" => ("-o --push-option --repo --receive-pack --exec", Judge::push),
        "fetch" => ("-j -o --depth --deepen --upload-pack --refmap", Judge::fetch),
        "rebase" => {
            ("-s -X -x -C --onto --strategy --strategy-option --exec -S? -r?", Judge::rebase)
        }
        "filter-branch" => ("", |judge, _| judge.on_head(Rule::Rewrite)),
        "reset" => ("--pathspec-from-file", Judge::reset),
        "branch" => ("-u --set-upstream-to --sort --format --points-at -t?", Judge::branch),
        "checkout" => ("-b -B --orphan --conflict --pathspec-from-file -t?", Judge::checkout),
        "switch" => ("-c -C --create --force-create --orphan --conflict -t?", Judge::switch),
        "update-ref" => ("-m", Judge::update_ref),
        "symbolic-ref" => ("-m", Judge::symbolic_ref),
        "stash" => ("-m --message", Judge::stash),
        "worktree" => ("-b -B --reason", Judge::worktree),
        "init" => ("-b --initial-branch --template --separate-git-dir", Judge::init),
        "clone" => ("-b -o -c -j -u --branch --origin --depth --config --reference", Judge::clone),
        _ => return None,
    };
    let options = Options::parse(arguments, valued);
    let mut judge = Judge { settings, head, repository, effect: Effect::default() };
    if !options.has("-h --help --abort --quit") && !options.is_on("--dry-run", "--no-dry-run") {
        rule(&mut judge, &options);
    }
    Some(judge.effect)
}

impl Judge<'_> {
    fn breach(&mut self, rule: Rule, branch: &str, certain: bool) {
        let branch = Some(branch.to_owned()).filter(|name| !name.contains(UNKNOWN));
        self.effect.breaches.push(Breach { rule, branch, certain });
    }

    fn on_branch(&mut self, rule: Rule, branch: &str) {
        if self.settings.may_protect(branch) {
            self.breach(rule, branch, self.settings.protects(branch) || !branch.contains(UNKNOWN));
        }
    }

    fn on_head(&mut self, rule: Rule) {
        if let Head::Branch(branch) = self.head {
            self.on_branch(rule, branch);
        }
    }

    fn commit(&mut self, options: &Options) {
        // These three imply `--dry-run`.
        if !options.has("--short --porcelain --long") {
            self.on_head(Rule::Commit);
        }
    }

    fn replay(&mut self, options: &Options) {
        if !options.has("--show-current-patch") {
            self.on_head(Rule::Commit);
        }
    }

    fn merge(&mut self, options: &Options) {
        if !options.is_on("--ff-only", "--no-ff --ff") {
            self.on_head(Rule::Merge);
        }
    }
}

/// The branch that a ref names, or `None` for a tag or another kind of ref.
fn branch_of(reference: &str) -> Option<&str> {
    match reference.strip_prefix("refs/") {
        Some("*") => Some("*"),
        Some(rest) => rest.strip_prefix("heads/"),
        None => Some(reference.strip_prefix("heads/").unwrap_or(reference)),
    }
}

fn is_head(word: &str) -> bool {
    matches!(word, "HEAD" | "@")
}
