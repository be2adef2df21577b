//! A scratch home for each test. Nothing of the real environment reaches it.

use std::ffi::OsString;
use std::fmt;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;
use token_harness::host::Host;
use token_harness::ledger::Ledger;

pub const BINARY: &str = env!("CARGO_BIN_EXE_token-harness");
/// The clock of a [`Home`], shortly after the fixtures were captured.
pub const NOW: &str = "2027-01-02T15:00:00Z";

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn fixture(path: &str) -> PathBuf {
    repository().join("fixtures").join(path)
}

pub struct Home {
    dir: TempDir,
    vars: Vec<(OsString, OsString)>,
}

impl Home {
    /// An empty home with a stopped clock. Commands run in `project/`, and `bin/` is first on `PATH`.
    pub fn new() -> Self {
        Self::with_real_clock().var("TOKEN_HARNESS_NOW", NOW)
    }

    pub fn with_real_clock() -> Self {
        let dir = tempfile::Builder::new().prefix("th-home-").tempdir().unwrap();
        let root = dir.path().to_owned();
        for folder in ["project", "bin"] {
            std::fs::create_dir(root.join(folder)).unwrap();
        }
        let ours = Path::new(BINARY).parent().unwrap().to_owned();
        let path = [root.join("bin"), ours, "/usr/bin".into(), "/bin".into()];
        Self { dir, vars: Vec::new() }
            .var("HOME", &root)
            .var("USERPROFILE", &root)
            .var("TOKEN_HARNESS_HOME", root.join("state"))
            .var("PATH", std::env::join_paths(path).unwrap())
            .var("TZ", "UTC")
            .var("LANG", "C.UTF-8")
    }

    pub fn var(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.vars.retain(|(known, _)| known != name);
        self.vars.push((name.into(), value.into()));
        self
    }

    pub fn root(&self) -> &Path {
        self.dir.path()
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root().join(relative)
    }

    pub fn write(&self, relative: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    /// Copies a folder of `fixtures/` into the home.
    pub fn copy(&self, fixture_dir: &str, to: &str) {
        let from = fixture(fixture_dir);
        for entry in walkdir::WalkDir::new(&from).into_iter().map(Result::unwrap) {
            if entry.file_type().is_file() {
                let target = Path::new(to).join(entry.path().strip_prefix(&from).unwrap());
                self.write(target, std::fs::read(entry.path()).unwrap());
            }
        }
    }

    /// For calling the library.
    pub fn host(&self) -> Host {
        Host::new(self.vars.clone(), self.root().to_owned(), self.path("project")).unwrap()
    }

    pub fn ledger(&self) -> Ledger {
        Ledger::open(&self.host()).unwrap()
    }

    /// Any program, as this home's user.
    pub fn command(&self, program: &str) -> Command {
        self.host().command(program)
    }

    /// Runs our binary.
    pub fn run(&self, arguments: &[&str]) -> Ran {
        self.run_with_input(arguments, "")
    }

    pub fn run_with_input(&self, arguments: &[&str], input: &str) -> Ran {
        let mut command = self.command(BINARY);
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        // A command may end without reading its input.
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran {
            code: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
            home: self.root().display().to_string(),
        }
    }

    /// The `--json` envelope of a command.
    pub fn json(&self, arguments: &[&str]) -> Value {
        let ran = self.run(&[arguments, &["--json"]].concat());
        let envelope: Value = serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{ran}"));
        assert_eq!(envelope["exitCode"], ran.code);
        envelope
    }

    /// The `data` of a command that must succeed.
    pub fn data(&self, arguments: &[&str]) -> Value {
        let mut envelope = self.json(arguments);
        assert_eq!(envelope["exitCode"], 0, "{arguments:?}: {envelope:#}");
        envelope["data"].take()
    }

    pub fn plan_id(&self, flags: &[&str]) -> String {
        self.data(&[&["plan"], flags].concat())["id"].as_str().expect("a plan").to_owned()
    }

    pub fn plan_and_apply(&self, flags: &[&str]) {
        self.data(&["apply", "--plan", &self.plan_id(flags), "--yes"]);
    }
}

/// Displays as a snapshot, with `~` for the scratch home.
#[must_use]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
    home: String,
}

impl fmt::Display for Ran {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stderr = if self.stderr.is_empty() { "" } else { "--- stderr\n" };
        let text = format!("{}{stderr}{}--- exit {}", self.stdout, self.stderr, self.code);
        f.write_str(&text.replace(&self.home, "~"))
    }
}
