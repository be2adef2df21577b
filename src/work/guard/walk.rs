//! Follows a script without running it, through every state that the shell could be in.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::rc::Rc;

use projections::work::guard::{Head, UNKNOWN};

use super::Findings;
use super::git::Checkouts;
use super::syntax::{self, Command, Compound, Joint, Script};
use crate::host::Host;

const MAX_STEPS: usize = 20_000;
/// How deep functions, `eval`, `sh -c` and aliases may call each other.
const MAX_CALLS: usize = 16;

/// One state of the shell and the repositories.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct World {
    /// `None` after a `cd` to somewhere unknown.
    pub dir: Option<PathBuf>,
    /// Where `cd -` and `popd` lead.
    pub earlier_dirs: Vec<Option<PathBuf>>,
    pub variables: BTreeMap<String, String>,
    /// `$1`, `$2` and so on, where they are known.
    pub parameters: Option<Vec<String>>,
    /// For each checkout that the line has switched or made, its head and the one before.
    pub heads: BTreeMap<PathBuf, (Head, Option<Head>)>,
}

pub type Worlds = BTreeSet<World>;

/// The states after a command, by its exit status.
#[derive(Debug, Default)]
pub struct Flow {
    pub passed: Worlds,
    pub failed: Worlds,
}

impl Flow {
    pub fn passing(passed: Worlds) -> Self {
        Self { passed, failed: Worlds::new() }
    }

    pub fn either(worlds: Worlds) -> Self {
        Self { passed: worlds.clone(), failed: worlds }
    }

    /// A command that leads to `after` if it passes, and changes nothing if it fails.
    pub fn attempt(before: &World, after: World) -> Self {
        Self { passed: [after].into(), failed: [before.clone()].into() }
    }

    pub fn all(mut self) -> Worlds {
        self.passed.append(&mut self.failed);
        self.passed
    }

    fn merge(&mut self, other: Self) {
        self.passed.extend(other.passed);
        self.failed.extend(other.failed);
    }

    fn negated(self, negated: bool) -> Self {
        if negated { Self { passed: self.failed, failed: self.passed } } else { self }
    }

    pub fn map(self, change: impl Fn(World) -> World) -> Self {
        let map = |worlds: Worlds| worlds.into_iter().map(&change).collect();
        Self { passed: map(self.passed), failed: map(self.failed) }
    }
}

pub struct Walker<'a> {
    pub host: &'a Host,
    pub checkouts: Checkouts<'a>,
    pub findings: Findings,
    pub functions: BTreeMap<String, Rc<Script>>,
    /// Whether a part of the line could not be followed.
    pub lost: bool,
    /// States that left by `exit` or `return`.
    pub exited: Worlds,
    steps: usize,
    calls: usize,
}

impl<'a> Walker<'a> {
    pub fn new(host: &'a Host, checkouts: Checkouts<'a>) -> Self {
        let (findings, functions, exited) = Default::default();
        Self { host, checkouts, findings, functions, exited, lost: false, steps: 0, calls: 0 }
    }

    /// Follows text that a shell would run, in the current shell.
    pub fn text(&mut self, text: &str, world: &World) -> Flow {
        let script = syntax::parse(text);
        self.lost |= script.is_none();
        self.call(&script.unwrap_or_default(), world)
    }

    pub fn call(&mut self, script: &Script, world: &World) -> Flow {
        self.nested(|walker| {
            let outer = std::mem::take(&mut walker.exited);
            let mut flow = walker.script(script, [world.clone()].into());
            flow.merge(Flow::either(std::mem::replace(&mut walker.exited, outer)));
            flow
        })
    }

    pub fn nested(&mut self, follow: impl FnOnce(&mut Self) -> Flow) -> Flow {
        self.steps += 1;
        if self.calls >= MAX_CALLS || self.steps > MAX_STEPS {
            self.lost = true;
            return Flow::default();
        }
        self.calls += 1;
        let flow = follow(self);
        self.calls -= 1;
        flow
    }

    pub fn subshell(&mut self, script: &Script, world: &World) -> Flow {
        self.call(script, world).map(|inner| world.after_child(inner))
    }

    fn script(&mut self, script: &Script, worlds: Worlds) -> Flow {
        script.iter().fold(Flow::passing(worlds), |flow, chain| self.chain(chain, flow.all()))
    }

    fn chain(&mut self, chain: &[Command], worlds: Worlds) -> Flow {
        let mut flow = Flow::passing(worlds);
        for pipeline in chain.chunk_by(|_, next| next.joint == Joint::Pipe) {
            let reached =
                if pipeline[0].joint == Joint::Or { &mut flow.failed } else { &mut flow.passed };
            for world in std::mem::take(reached) {
                flow.merge(self.pipeline(pipeline, &world).negated(pipeline[0].negated));
            }
        }
        flow
    }

    fn pipeline(&mut self, pipeline: &[Command], world: &World) -> Flow {
        if let [command] = pipeline {
            return self.command(command, world, None);
        }
        let (mut flow, mut piped) = (Flow::passing([world.clone()].into()), None);
        for command in pipeline {
            for before in std::mem::take(&mut flow).all() {
                let after = self.command(command, &before, piped.clone());
                flow.merge(after.map(|inner| before.after_child(inner)));
            }
            piped = self.printed(command, world, piped);
        }
        flow
    }

    fn command(&mut self, command: &Command, world: &World, piped: Option<String>) -> Flow {
        self.steps += 1;
        if self.steps > MAX_STEPS {
            self.lost = true;
            return Flow::default();
        }
        let mut worlds = Worlds::from([world.clone()]);
        for script in command.substitutions() {
            worlds = worlds.iter().flat_map(|world| self.subshell(script, world).all()).collect();
        }
        let mut flow = Flow::default();
        for world in &worlds {
            let outputs = self.fields(&command.outputs, world);
            self.writes(&outputs, world);
            flow.merge(match &command.compound {
                Some(compound) => self.compound(compound, world),
                None => self.simple(command, world, piped.clone()),
            });
        }
        flow
    }

    fn simple(&mut self, command: &Command, world: &World, piped: Option<String>) -> Flow {
        let mut assigned = world.clone();
        for (name, value) in &command.assignments {
            assigned.variables.insert(name.clone(), self.joined(value, &assigned));
        }
        let words = self.fields(&command.words, world);
        if words.is_empty() {
            return Flow::either([assigned].into());
        }
        let input = command.input.as_ref().map(|text| self.joined(text, world)).or(piped);
        let flow = self.program(&words, &assigned, input.as_deref());
        if command.assignments.is_empty() {
            return flow;
        }
        flow.map(|after| World { variables: world.variables.clone(), ..after })
    }

    fn compound(&mut self, compound: &Compound, world: &World) -> Flow {
        let mut worlds = Worlds::from([world.clone()]);
        let mut flow = Flow::default();
        match compound {
            Compound::Group(script) => return self.script(script, worlds),
            Compound::Subshell(script) => return self.subshell(script, world),
            Compound::Function { name, body } => {
                self.functions.insert(name.clone(), body.clone());
            }
            Compound::If(arms) => {
                for (condition, body) in arms {
                    let tested = self.script(condition, worlds);
                    flow.merge(self.script(body, tested.passed));
                    worlds = tested.failed;
                }
            }
            Compound::Case(arms) => {
                arms.iter().for_each(|arm| flow.merge(self.script(arm, worlds.clone())));
            }
            Compound::While { until, condition, body } => {
                // The second round starts from whatever the first has changed.
                for _ in 0..2 {
                    let tested = self.script(condition, worlds).negated(*until);
                    flow.merge(Flow::either(tested.failed));
                    worlds = self.script(body, tested.passed).all();
                }
            }
            Compound::For { variable, values, body } => {
                let mut values = self.fields(values, world);
                if values.is_empty() {
                    values.push(UNKNOWN.into());
                }
                for value in values {
                    let round = worlds.into_iter().map(|world| world.with(variable, &value));
                    worlds = self.script(body, round.collect()).all();
                }
                return Flow::either(worlds);
            }
        }
        flow.merge(Flow::passing(worlds));
        flow
    }
}

impl World {
    pub fn with(mut self, variable: &str, value: &str) -> Self {
        self.variables.insert(variable.to_owned(), value.to_owned());
        self
    }

    /// A child process can switch branches, but not its parent's directory or variables.
    pub fn after_child(&self, child: Self) -> Self {
        Self { heads: child.heads, ..self.clone() }
    }

    /// Where a path leads from here, if that can be known.
    pub fn resolve(&self, path: &str) -> Option<PathBuf> {
        let base = if std::path::Path::new(path).has_root() { Some(PathBuf::new()) } else { None };
        let base = self.dir.clone().or(base).filter(|_| !path.contains(UNKNOWN))?;
        Some(crate::sys::repo::normalize(&base.join(path)))
    }
}
