//! A home, a scripted model, and campaigns that go from one to the other.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::Value;
use token_harness::live::demo::solve;
use token_harness::scripted::{Reply, Request, ScriptedModel};

use crate::stand_ins::codes;
use crate::support::{Home, fixture};

pub const KEY: &str = "sk-ant-a-made-up-key";
/// The folder of the campaign that [`Lab::run`] makes.
pub const OUT: &str = "campaign";

pub struct Lab {
    pub home: Home,
    pub model: ScriptedModel,
    /// The flags that choose the client and the upstream.
    pub flags: Vec<String>,
}

impl Lab {
    /// Our scripted client, and a model that solves the controlled tasks.
    pub fn new() -> Self {
        Self::answering(solve)
    }

    pub fn answering(answer: impl FnMut(&Request) -> Reply + Send + 'static) -> Self {
        let model = ScriptedModel::answering(answer).unwrap();
        let home = Home::new().var("ANTHROPIC_API_KEY", KEY);
        let client = home.script("bin/client", r#"exec token-harness live-helper -- client "$@""#);
        let client = client.to_str().unwrap();
        let flags = ["--harness", "claude", "--client-bin", client, "--model", "claude-sonnet-5-6"];
        Self::of(home, model, &flags)
    }

    pub fn of(home: Home, model: ScriptedModel, flags: &[&str]) -> Self {
        let flags = [flags, &["--upstream", model.url()]].concat();
        let flags = flags.into_iter().map(String::from).collect();
        Self { home: home.var("TOKEN_HARNESS_PROBE_MS", "60000"), model, flags }
    }

    /// Gives later campaigns an arms file, in which `FIXTURES` is the folder of the stand-ins.
    pub fn with_arms(mut self, text: &str) -> Self {
        let text = text.replace("FIXTURES", fixture("live").to_str().unwrap());
        let file = self.home.write("arms.toml", text);
        self.flags.extend(["--arms-file".into(), file.to_str().unwrap().into()]);
        self
    }

    pub fn with_node(self) -> Self {
        Self { home: self.home.with_programs(&[]), ..self }
    }

    pub fn arguments<'a>(&'a self, flags: &'a str) -> Vec<&'a str> {
        let own = self.flags.iter().map(String::as_str);
        ["benchmark-live", "run"].into_iter().chain(own).chain(flags.split_whitespace()).collect()
    }

    /// The envelope of a campaign in [`OUT`].
    pub fn run(&self, flags: &str) -> Value {
        self.home.json(&self.arguments(&format!("--yes --out {OUT} {flags}")))
    }

    /// The envelope of `benchmark-live WORDS`.
    pub fn live(&self, words: &str) -> Value {
        self.home.json(&["benchmark-live"].into_iter().chain(words.split(' ')).collect::<Vec<_>>())
    }

    pub fn path(&self, within: &str) -> PathBuf {
        self.home.path("project").join(OUT).join(within)
    }
}

/// Each run of an envelope's audit, as `ARM VERDICT: REASONS`.
pub fn verdicts(envelope: &Value) -> Vec<String> {
    let data = &envelope["data"];
    let runs = data["audit"]["runs"].as_array().or(data["runs"].as_array());
    let line = |run: &Value| {
        let reasons = run["reasons"].as_array().unwrap().iter();
        let reasons: String = reasons.map(|it| format!(": {}", it.as_str().unwrap())).collect();
        format!("{} {}{reasons}", run["arm"].as_str().unwrap(), run["verdict"].as_str().unwrap())
    };
    runs.unwrap_or_else(|| panic!("{envelope:#}")).iter().map(line).collect()
}

/// The exit status and the code of a command that was refused.
pub fn refusal(envelope: &Value) -> String {
    format!("{} {}", envelope["exitCode"], codes(&envelope["diagnostics"]).join(" "))
}

pub fn files_under(dir: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = walkdir::WalkDir::new(dir).into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.map(|file| (file.path().to_owned(), std::fs::read(file.path()).unwrap())).collect()
}

pub fn assert_absent(dir: &Path, text: &str) {
    for (path, bytes) in files_under(dir) {
        assert!(memchr::memmem::find(&bytes, text.as_bytes()).is_none(), "{path:?} holds {text}");
    }
}

pub fn eventually(what: &str, is_so: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(120), "{what}: it never came to that");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Sends `signal` to a campaign once its agent has written process ids into `pids`, and waits until
/// they are all gone. Gives the campaign's exit status.
pub fn interrupt(lab: &Lab, flags: &str, pids: &Path, signal: &str) -> Option<i32> {
    let mut command = lab.home.command(crate::support::BINARY);
    command.args(lab.arguments(&format!("--yes --json --out {OUT} {flags}")));
    let mut runner = command.stdout(std::process::Stdio::null()).spawn().unwrap();
    let listed = || std::fs::read_to_string(pids).unwrap_or_default();
    eventually("the agent's command", || listed().ends_with('\n'));
    let is_running = |pid: &str| {
        let state =
            lab.home.command("ps").args(["-o", "stat=", "-p", pid]).output().unwrap().stdout;
        state.trim_ascii().first().is_some_and(|state| *state != b'Z')
    };
    assert!(listed().split_whitespace().all(is_running));
    let kill = format!("kill -s {signal} {}", runner.id());
    assert!(lab.home.command("sh").args(["-c", &kill]).status().unwrap().success());
    let status = runner.wait().unwrap();
    eventually("the end of every process", || !listed().split_whitespace().any(is_running));
    status.code()
}
