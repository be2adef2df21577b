//! Scratch homes, and timing whole processes in them.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use chrono::{NaiveTime, Utc};
use serde_json::{Value, json};
use token_harness::host::Host;
use token_harness::sample::history::{self, Spec};
use wait4::Wait4;

const OURS: &str = env!("CARGO_BIN_EXE_token-harness");

pub struct Bench {
    /// Whether to run the inputs of ten times the usual size too.
    pub large: bool,
    root: tempfile::TempDir,
}

/// A home directory that nothing of the real one reaches.
pub struct Home(pub PathBuf);

/// The median time and the highest peak memory of some runs.
#[derive(Clone, Copy)]
pub struct Timing {
    pub time: Duration,
    pub peak_bytes: u64,
}

impl Bench {
    pub fn new(large: bool, keep: bool) -> Self {
        let root = tempfile::Builder::new().prefix("th-bench-").disable_cleanup(keep).tempdir();
        let root = root.unwrap();
        if keep {
            eprintln!("The homes stay in {}", root.path().display());
        }
        Self { large, root }
    }

    /// The home of this name, which `fill` sets up the first time.
    pub fn home(&self, name: &str, fill: impl FnOnce(&Home)) -> Home {
        let home = Home(self.root.path().join(name));
        if !home.0.exists() {
            std::fs::create_dir_all(home.0.join("project")).unwrap();
            fill(&home);
        }
        home
    }

    /// A home with this many megabytes of agent logs.
    pub fn history(&self, megabytes: u64) -> Home {
        self.home(&format!("history-{megabytes}"), |home| {
            history::write(
                &home.0,
                &Spec { bytes: megabytes * 1_000_000, seed: megabytes, ..spec() },
            )
            .unwrap();
            // Writing the logs back to disk would otherwise compete with the first runs.
            let _ = Command::new("sync").status();
        })
    }
}

/// Ninety days that end today.
pub fn spec() -> Spec {
    Spec { end: Utc::now().with_time(NaiveTime::MIN).unwrap(), ..Spec::default() }
}

/// The folder of the programs that `.ci/install` installed.
pub fn peers() -> PathBuf {
    let printed = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.ci/peers")).output().unwrap();
    Path::new(String::from_utf8(printed.stdout).unwrap().trim_end()).join("bin")
}

impl Home {
    fn command(&self, program: &Path, arguments: &[&str]) -> Command {
        let system = std::env::split_paths(&std::env::var_os("PATH").unwrap()).collect::<Vec<_>>();
        let mut command = Command::new(program);
        command.args(arguments).current_dir(self.0.join("project")).env_clear();
        command.env("PATH", std::env::join_paths([vec![peers()], system].concat()).unwrap());
        command.env("HOME", &self.0).env("TZ", "UTC").env("TOKEN_HARNESS_HOME", self.state());
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        command
    }

    pub fn ours(&self, arguments: &[&str]) -> Command {
        self.command(Path::new(OURS), arguments)
    }

    /// Our command with the arguments of a shell line.
    pub fn line(&self, line: &str) -> Command {
        let words = shlex::split(line).unwrap();
        self.ours(&words.iter().map(String::as_str).collect::<Vec<_>>())
    }

    /// Runs a line, and returns the id in its report, if any.
    pub fn run(&self, line: &str) -> String {
        let output = self.line(line).arg("--json").stdout(Stdio::piped()).output().unwrap();
        let envelope: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert!(output.status.success(), "{line} failed: {envelope:#}");
        envelope["data"]["id"].as_str().unwrap_or_default().to_owned()
    }

    /// The command of a line, after running those of `before`, which `; ` separates. `ID` is the id
    /// that the line before gave.
    pub fn prepared(&self, line: &str, before: &[&str]) -> Command {
        let lines = before.iter().flat_map(|lines| lines.split("; "));
        let id = lines.fold(String::new(), |id, line| self.run(&line.replace("ID", &id)));
        self.line(&line.replace("ID", &id))
    }

    pub fn time_line(&self, runs: usize, line: &str, before: &[&str]) -> Timing {
        time(runs, || self.prepared(line, before))
    }

    /// The command with what an agent would send it as its input.
    pub fn fed(&self, mut command: Command, mut payload: Value) -> Command {
        let path = self.0.join("payload.json");
        payload["cwd"] = json!(self.0.join("project"));
        std::fs::write(&path, payload.to_string()).unwrap();
        command.stdin(File::open(path).unwrap());
        command
    }

    /// Runs `job` with the address of the app.
    pub fn with_app(&self, job: impl FnOnce(&str)) {
        let mut server = self.line("ui --no-open").stdout(Stdio::piped()).spawn().unwrap();
        let url = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let ended = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| job(&url)));
        server.kill().and_then(|()| server.wait()).unwrap();
        ended.unwrap();
    }

    pub fn host(&self) -> Host {
        let variables = [("TOKEN_HARNESS_HOME".into(), self.state().into())];
        Host::new(variables, self.0.clone(), self.0.join("project")).unwrap()
    }

    pub fn peer(&self, program: &str, arguments: &[&str]) -> Command {
        let path = peers().join(program);
        assert!(path.exists(), "{path:?} is missing: run .ci/install");
        self.command(&path, arguments)
    }

    pub fn rtk_database(&self) -> PathBuf {
        self.0.join(".local/share/rtk/history.db")
    }

    pub fn state(&self) -> PathBuf {
        self.0.join("state")
    }

    /// Deletes the ledger, so that the next command is a first run.
    pub fn forget(&self) {
        std::fs::remove_dir_all(self.state()).ok();
    }
}

/// Times the commands that `prepare` makes, after one run that warms the caches. Each must succeed.
pub fn time(runs: usize, mut prepare: impl FnMut() -> Command) -> Timing {
    let mut run = || {
        let mut command = prepare();
        let start = Instant::now();
        let ended = command.spawn().and_then(|child| child.wait4()).unwrap();
        assert!(ended.status.success(), "{command:?} failed");
        (start.elapsed(), ended.rusage.maxrss)
    };
    let mut results: Vec<_> = (0..=runs).map(|_| run()).skip(1).collect();
    results.sort();
    Timing { time: results[runs / 2].0, peak_bytes: results.iter().map(|it| it.1).max().unwrap() }
}

/// Prints one line of the table. The ratio is the other's time over ours.
pub fn row(job: &str, ours: Timing, other: Option<(&str, Timing)>) {
    let millis = |timing: Timing| match timing.time.as_secs_f64() * 1000.0 {
        millis if millis < 100.0 => format!("{millis:.1} ms"),
        millis => format!("{millis:.0} ms"),
    };
    let compared = other.map_or(" | | ".to_owned(), |(name, other)| {
        format!("{name} | {} | {:.1}x", millis(other), other.time.div_duration_f64(ours.time))
    });
    println!("| {job} | {} | {} MB | {compared} |", millis(ours), ours.peak_bytes / 1_000_000);
}
