//! One git command on the line: which repository it concerns, and what its aliases stand for.

use std::path::{Path, PathBuf};

use projections::work::guard::options::Options;
use projections::work::guard::{self, Head, Repository, Settings, UNKNOWN};

use super::walk::{Flow, Walker, World};
use crate::host::Host;
use crate::sys::repo::{Checkout, is_top};
use crate::work::config::Config;
use crate::work::{git, root_of};

/// Built-in commands that no rule concerns. No alias can replace them, so none is looked up.
const HARMLESS: &str = "add apply blame cat-file check-ignore clean config describe diff grep help \
    log ls-files ls-remote ls-tree merge-base mv pull reflog remote restore rev-list rev-parse rm \
    shortlog show status submodule tag version";

/// The checkouts that a line visits, as they are on disk.
pub struct Checkouts<'a> {
    pub host: &'a Host,
    /// A checkout and the branch that it is taken to be on.
    pub assumed: Option<(PathBuf, String)>,
}

impl Checkouts<'_> {
    /// The top of the checkout around a directory, counting those that the line has made.
    pub fn root(&self, dir: &Path, world: &World) -> PathBuf {
        let is_root = |dir: &&Path| {
            world.heads.contains_key(*dir)
                || is_top(dir)
                || self.assumed.as_ref().is_some_and(|(root, _)| root == dir)
        };
        dir.ancestors().find(is_root).unwrap_or(dir).to_owned()
    }

    pub fn head(&self, root: &Path, world: &World) -> Head {
        match (world.heads.get(root), &self.assumed) {
            (Some((head, _)), _) => head.clone(),
            (None, Some((assumed, branch))) if assumed == root => Head::Branch(branch.clone()),
            _ => Checkout::around(root)
                .and_then(|checkout| git::branch(self.host, &checkout))
                .map_or(Head::Elsewhere, Head::Branch),
        }
    }
}

/// The repository of one command. Git itself is asked only what the rules cannot do without.
struct Asked<'a> {
    host: &'a Host,
    dir: &'a Path,
    /// The command's `-c` options.
    overrides: Vec<&'a str>,
    previous: Option<Head>,
}

impl Asked<'_> {
    fn ask(&self, arguments: &[&str]) -> Option<String> {
        git::ask(self.host, self.dir, arguments)
    }
}

impl Repository for Asked<'_> {
    fn is_path(&self, word: &str) -> bool {
        if word == "-" || word.contains(['~', '^', '@', UNKNOWN]) {
            return false;
        }
        let extension = Path::new(word).extension().and_then(|it| it.to_str());
        let plausible = word.contains(['*', ':'])
            || word.ends_with('/')
            || extension.is_some_and(|it| it.starts_with(char::is_alphabetic))
            || self.dir.join(word).exists()
            || self.ask(&["ls-files", "--", word]).is_some();
        plausible
            && self.ask(&["rev-parse", "-q", "--verify", &format!("refs/heads/{word}")]).is_none()
    }

    fn config(&self, key: &str) -> Option<String> {
        let mut given = self.overrides.iter().rev().filter_map(|setting| setting.split_once('='));
        let given = given.find(|(name, _)| name.eq_ignore_ascii_case(key));
        given.map(|(_, value)| value.to_owned()).or_else(|| self.ask(&["config", "--get", key]))
    }

    fn previous(&self) -> Head {
        let recorded = || self.ask(&["rev-parse", "--abbrev-ref", "@{-1}"]).map(Head::Branch);
        self.previous.clone().or_else(recorded).unwrap_or_else(Head::unknown)
    }
}

impl Walker<'_> {
    pub fn git(&mut self, arguments: &[String], world: &World) -> Flow {
        let unchanged = Flow::either([world.clone()].into());
        let valued = "-C -c --git-dir --work-tree --namespace --config-env --attr-source";
        let global = Options::leading(arguments, valued);
        let Some((subcommand, rest)) = global.operands.split_first() else { return unchanged };
        if global.has("-h --help -v --version") || HARMLESS.split(' ').any(|it| it == subcommand) {
            return unchanged;
        }
        self.lost |= subcommand.contains(UNKNOWN);

        let inside = located(&global, world);
        // All unknown directories are taken for one, so that a switch there is still followed.
        let root =
            inside.dir.as_ref().map(|dir| self.checkouts.root(dir, world)).unwrap_or_default();
        let head = match &inside.dir {
            None if !world.heads.contains_key(&root) => Head::unknown(),
            _ => self.checkouts.head(&root, world),
        };
        let dir = inside.dir.as_deref().unwrap_or(self.host.project_dir());
        let repository = Asked {
            host: self.host,
            dir,
            overrides: global.values("-c").collect(),
            previous: world.heads.get(&root).and_then(|(_, previous)| previous.clone()),
        };
        let settings = settings_for(self.host, dir);
        let Some(effect) = guard::judge(subcommand, rest, &head, &settings, &repository) else {
            let Some(alias) = repository.config(&format!("alias.{subcommand}")) else {
                return unchanged;
            };
            let options = &arguments[..arguments.len() - global.operands.len()];
            return self.alias(&alias, options, rest, world, &inside);
        };

        for breach in effect.breaches {
            self.findings.verdict.raise(settings.decide(&breach), &breach);
        }
        let mut after = world.clone();
        if let Some(new) = effect.head {
            after.heads.insert(root, (new, Some(head)));
        }
        if let Some((path, head)) = effect.checkout
            && let Some(made) = inside.resolve(&path).filter(|dir| !is_top(dir))
        {
            after.heads.insert(made, (head, None));
        }
        // A switch can fail after it has switched, as when a hook of the repository fails.
        Flow { passed: [after.clone()].into(), failed: [world.clone(), after].into() }
    }

    fn alias(
        &mut self,
        alias: &str,
        options: &[String],
        rest: &[String],
        world: &World,
        inside: &World,
    ) -> Flow {
        if let Some(line) = alias.strip_prefix('!') {
            let line = if rest.is_empty() { line.to_owned() } else { format!("{line} \"$@\"") };
            let shell = World { parameters: Some(rest.to_vec()), ..inside.clone() };
            return self.text(&line, &shell).map(|child| world.after_child(child));
        }
        let words = [options, &shlex::split(alias).unwrap_or_default(), rest].concat();
        self.nested(|walker| walker.git(&words, world))
    }
}

/// The state with its directory moved to the repository that the global options name.
fn located(global: &Options, world: &World) -> World {
    let mut inside = world.clone();
    for dir in global.values("-C") {
        inside.dir = inside.resolve(dir);
    }
    let from_variable = world.variables.get("GIT_DIR").map(String::as_str);
    if let Some(git_dir) = global.value("--git-dir").or(from_variable) {
        inside.dir = inside.resolve(git_dir);
    }
    inside
}

fn settings_for(host: &Host, dir: &Path) -> Settings {
    Config::load_or_warn(host, &root_of(host, dir)).guard
}
