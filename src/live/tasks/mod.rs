//! Tasks. A built-in one is a pure function of its name, [`GENERATOR`] and a seed.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use projections::ids::Digest;
use projections::live::draws::Draws;
use projections::live::{ReadMode, TaskName};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::files::copy_tree;
use super::processes::{Family, Interrupt};
use crate::error::{Error, Exit, Result};
use crate::host::Host;
use crate::sys::{files, random, tail};

pub mod controlled;
mod own;
pub mod workflows;

pub use own::{OwnTask, load};

/// It rises whenever a seed would give another case.
pub const GENERATOR: u32 = 1;
pub const ANSWER_FILE: &str = "answer.json";
const EVALUATION_LIMIT: Duration = Duration::from_secs(60);
const OUTPUT_KEPT: u64 = 64 << 10;

type Generate = fn(&mut Draws, u32, ReadMode) -> Case;

/// Each task with the read modes that apply to it, its default first.
const BUILT_IN: [(&str, &[ReadMode], Generate); 6] = [
    ("logs", &[ReadMode::Complete], controlled::logs),
    ("json", &[ReadMode::Complete], controlled::json),
    ("code", &[ReadMode::Complete], controlled::code),
    ("bugfix", &[ReadMode::Natural], workflows::bugfix),
    ("refactor", &[ReadMode::Natural], workflows::refactor),
    ("refresh", &[ReadMode::Natural, ReadMode::Truncated, ReadMode::Mcp], workflows::refresh),
];

/// The built-in tasks, with the read modes of each.
pub fn built_in() -> impl Iterator<Item = (&'static str, &'static [ReadMode])> {
    BUILT_IN.into_iter().map(|(name, modes, _)| (name, modes))
}

pub type Files = BTreeMap<&'static str, String>;
/// An answer's fields. Numbers and strings compare by their text.
pub type Answer = BTreeMap<&'static str, String>;

/// One generated task.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Case {
    pub prompt: String,
    pub files: Files,
    /// The files that the agent may change. All others must stay as they are.
    pub editable: Vec<&'static str>,
    /// Files that must hold something else afterwards.
    pub replaced: Files,
    /// The large file that the read mode is about.
    pub fixture: Option<&'static str>,
    pub answer: Answer,
    /// A script for Node that throws unless the work is right.
    pub evaluator: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "LiveTask")]
pub struct Task {
    pub name: TaskName,
    /// Null for a built-in task.
    pub own: Option<OwnTask>,
}

/// What is wrong with the work; `None` if it is right.
pub type Flaw = Option<String>;

impl Task {
    /// `None` for the user's own task.
    pub fn case(&self, seed: u32, mode: ReadMode) -> Option<Case> {
        let (name, _, generate) =
            BUILT_IN.iter().find(|it| self.own.is_none() && it.0 == self.name.as_str())?;
        Some(generate(&mut Draws::new(&format!("{name}/{GENERATOR}"), seed), seed, mode))
    }

    pub fn digest(&self, seed: u32, mode: ReadMode) -> Result<Digest> {
        Ok(Digest::of(serde_json::to_vec(&(self, self.case(seed, mode)))?))
    }

    /// Whether checking it runs code.
    pub fn runs_code(&self) -> bool {
        self.case(0, ReadMode::Natural).is_none_or(|case| case.evaluator.is_some())
    }

    /// Fills a fresh workspace, and gives the prompt.
    pub fn prepare(
        &self,
        shop: &Shop<'_>,
        seed: u32,
        mode: ReadMode,
        dir: &Path,
    ) -> Result<String> {
        if let Some(own) = &self.own {
            return own.prepare(shop, dir);
        }
        let case = self.case(seed, mode).unwrap_or_default();
        case.write(dir)?;
        Ok(case.prompt)
    }

    pub fn evaluate(&self, shop: &Shop<'_>, seed: u32, mode: ReadMode, dir: &Path) -> Result<Flaw> {
        match &self.own {
            Some(own) => own.evaluate(shop, dir),
            None => self.case(seed, mode).unwrap_or_default().evaluate(shop, dir),
        }
    }
}

impl Case {
    pub fn write(&self, dir: &Path) -> Result<()> {
        for (name, text) in &self.files {
            let path = dir.join(name);
            fs_err::create_dir_all(path.parent().unwrap_or(dir))?;
            fs_err::write(path, text)?;
        }
        Ok(())
    }

    pub fn evaluate(&self, shop: &Shop<'_>, dir: &Path) -> Result<Flaw> {
        let holds = |name: &str, text: &str| {
            let path = dir.join(name);
            path.is_file()
                && files::read_at_most(&path, 1 << 20).is_ok_and(|it| it == text.as_bytes())
        };
        if let Some((name, _)) = self.replaced.iter().find(|(name, text)| !holds(name, text)) {
            return Ok(Some(format!("{name} is not as the task's script leaves it")));
        }
        let is_kept = |name| !self.editable.contains(name) && !self.replaced.contains_key(name);
        if let Some((name, _)) = self.files.iter().find(|it| is_kept(it.0) && !holds(it.0, it.1)) {
            return Ok(Some(format!("{name} was changed")));
        }
        match &self.evaluator {
            Some(script) => run_evaluator(shop, script, dir),
            None => Ok(self.check_answer(dir)),
        }
    }

    fn check_answer(&self, dir: &Path) -> Flaw {
        let path = dir.join(ANSWER_FILE);
        let Some(Ok(bytes)) = path.is_file().then(|| files::read_at_most(&path, 1 << 20)) else {
            return Some(format!("{ANSWER_FILE} is missing"));
        };
        let given = serde_json::from_str::<serde_json::Value>(&files::decode(&bytes));
        let Ok(given) = given else { return Some(format!("{ANSWER_FILE} is not JSON")) };
        let text = |key: &str| given[key].as_str().map_or(given[key].to_string(), str::to_owned);
        let wrong = self.answer.iter().find(|(key, value)| text(key) != **value);
        wrong.map(|(key, _)| format!("the answer's `{key}` is wrong"))
    }
}

/// The evaluator must reach its last line: code under test could otherwise pass by exiting early.
fn run_evaluator(shop: &Shop<'_>, script: &str, workspace: &Path) -> Result<Flaw> {
    let (scratch, proof) = (tempfile::tempdir()?, random::hex::<16>());
    copy_tree(workspace, &scratch.path().join("workspace"))?;
    let path = scratch.path().join("evaluator.cjs");
    fs_err::write(&path, format!("{script}\nconsole.log('{proof}');\n"))?;
    let mut node = shop.host.command(node(shop.host)?);
    node.arg(path).current_dir(scratch.path()).env_remove("NODE_OPTIONS");
    let (flaw, output) = shop.run(node, EVALUATION_LIMIT)?;
    let cause = output.lines().find(|line| line.contains("Error") && line.contains(": "));
    let failed = flaw.is_some() || !output.contains(&proof);
    let cause = cause.map(str::to_owned).or(flaw).unwrap_or_else(|| "ended early".to_owned());
    Ok(failed.then(|| format!("the hidden tests failed: {}", cause.trim())))
}

pub fn node(host: &Host) -> Result<std::path::PathBuf> {
    host.which("node").ok_or_else(|| {
        Error::new(Exit::Unsupported, "node-missing", "The workflow tasks need Node.js.")
            .hint("Install Node.js 18 or later, or choose --tasks logs,json,code.")
    })
}

/// Runs the commands that set up and check a task.
pub struct Shop<'a> {
    pub host: &'a Host,
    pub interrupt: &'a Interrupt,
}

impl Shop<'_> {
    /// How the command failed, if it did, with its last lines: the very last is often a hint.
    pub(super) fn attempt(&self, command: Command, limit: Duration) -> Result<Flaw> {
        let (flaw, output) = self.run(command, limit)?;
        let lines: Vec<_> = output.lines().map(str::trim).filter(|it| !it.is_empty()).collect();
        Ok(flaw.map(|flaw| match lines[lines.len().saturating_sub(3)..].join(" ") {
            last if last.is_empty() => flaw,
            last => format!("{flaw}: {last:.400}"),
        }))
    }

    /// How the command failed, if it did, and the end of what it printed.
    fn run(&self, mut command: Command, limit: Duration) -> Result<(Flaw, String)> {
        let output = tempfile::NamedTempFile::new()?;
        let file = output.as_file();
        command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file.try_clone()?);
        let family = Family::new(self.host)?;
        let status = self.interrupt.wait(&mut family.spawn(command)?, limit, || {})?;
        self.interrupt.check()?;
        let flaw = match status {
            None => Some(format!("took over {} s", limit.as_secs())),
            Some(status) => (!status.success()).then(|| format!("ended with {status}")),
        };
        let printed = tail::search(output.path(), OUTPUT_KEPT, |end| Some(files::decode(end)));
        Ok((flaw, printed.unwrap_or_default()))
    }
}
