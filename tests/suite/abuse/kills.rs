//! SIGKILL at random points, while other processes read.

use std::collections::BTreeSet;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::Duration;

use projections::setup::History;
use serde_json::Value;
use token_harness::sample::history::{Spec, Truth, write};

use super::{id, remove_logs};
use crate::setup::tree;
use crate::support::{BINARY, Home};

/// A fresh home after this many kills, so that they fall on the ledger's creation too.
const KILLS_PER_HOME: u32 = 25;

struct Killer {
    rng: fastrand::Rng,
    /// The longest wait before a kill. It follows the commands' time, so that a quarter finish.
    patience: Duration,
    kills: u32,
}

impl Killer {
    /// The envelope of a command, or `None` if it was killed first.
    fn run(&mut self, home: &Home, line: &str) -> Option<Value> {
        let mut command = home.command(BINARY);
        command.args(line.split(' ')).arg("--json").stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        std::thread::sleep(self.patience.mul_f64(self.rng.f64()));
        child.kill().unwrap();
        let output = child.wait_with_output().unwrap();
        let killed = output.status.signal().is_some();
        self.kills += u32::from(killed);
        self.patience = self.patience.mul_f64(if killed { 1.05 } else { 0.86 });
        // What a process printed before it died is acknowledged all the same.
        let envelope: Option<Value> = serde_json::from_slice(&output.stdout).ok();
        assert!(killed || envelope.is_some(), "{line}: {output:?}");
        envelope.inspect(|envelope| assert_eq!(envelope["exitCode"], 0, "{line}: {envelope:#}"))
    }
}

/// Runs `job` in fresh homes, beside a process after another of `readers`, until `kills` are done.
fn storm(kills: u32, home: fn() -> Home, readers: &[&str], job: fn(&Home, &mut Killer, u32)) {
    let rng = fastrand::Rng::with_seed(kills.into());
    let mut killer = Killer { rng, patience: Duration::from_millis(30), kills: 0 };
    while killer.kills < kills {
        let (home, until) = (home(), kills.min(killer.kills + KILLS_PER_HOME));
        std::thread::scope(|scope| {
            let writer = scope.spawn(|| job(&home, &mut killer, until));
            for reader in readers.iter().cycle().take_while(|_| !writer.is_finished()) {
                home.ok(reader);
            }
        });
        assert_eq!(home.ledger().verify().unwrap().problem, None);
    }
}

/// The logs are deleted as soon as an import is acknowledged, so what it lost stays lost.
fn imports(kills: u32) {
    storm(kills, Home::new, &["log verify", "history --as-of 0", "log"], |home, killer, until| {
        let mut truth = Truth::new();
        while killer.kills < until {
            let seed = killer.rng.u64(..);
            let spec = Spec { bytes: 100_000, filler: 0.1, days: 4, seed, ..Spec::default() };
            for (key, tally) in write(home.root(), &spec).unwrap() {
                *truth.entry(key).or_default() += tally;
            }
            let commands = ["sync", "history", "insights --since 1h"];
            let command = killer.rng.choice(commands).unwrap();
            while killer.run(home, command).is_none() {}
            remove_logs(home.root());
        }
        home.assert_matches(&truth);
    });
}

fn applies(kills: u32) {
    let home = || {
        let home = Home::new();
        home.write(".claude/settings.json", "{\r\n\t\"model\": \"opus\"\r\n}");
        home
    };
    storm(kills, home, &["log verify", "log"], |home, killer, until| {
        let plan = "plan --harness claude --agent-skill --keep-history --statusline";
        let apply = || format!("apply --plan {} --yes", id(&home.ok(plan)));
        let before = tree(home);
        home.ok(&apply());
        let after = tree(home);
        while killer.kills < until {
            let (line, from, to) = match tree(home) == after {
                true => ("uninstall --yes".to_owned(), &after, &before),
                false => (apply(), &before, &after),
            };
            if killer.run(home, &line).is_some() {
                assert_eq!(tree(home), *to);
                continue;
            }
            for (path, found) in tree(home).iter().filter(|it| after.contains_key(it.0)) {
                assert!([from, to].iter().any(|it| it.get(path) == Some(found)), "{path:?}");
            }
            while !History::read(&home.ledger()).unwrap().unfinished().is_empty() {
                killer.run(home, "rollback --yes");
            }
            let settled = tree(home);
            assert!(settled == *from || settled == *to, "{line}: {settled:#?}");
        }
    });
}

fn task_writes(kills: u32) {
    let home = || Home::with_real_clock().with_repository();
    storm(kills, home, &["task list", "log verify", "note list"], |home, killer, until| {
        let (mut open, mut dropped, mut notes) = (Vec::new(), Vec::new(), Vec::new());
        while killer.kills < until {
            let name = killer.rng.u32(..);
            match killer.rng.u8(..3) {
                0 if !open.is_empty() => {
                    let task = open.remove(0);
                    let ended = killer.run(home, &format!("task drop {task} -r unneeded"));
                    dropped.extend(ended.map(|_| task));
                }
                1 => {
                    let ended = killer.run(home, &format!("note add finding note-{name}"));
                    notes.extend(ended.map(|it| id(&it["data"])));
                }
                _ => {
                    let ended = killer.run(home, &format!("task add task-{name} --check ok=true"));
                    open.extend(ended.map(|it| id(&it["data"])));
                }
            }
        }
        let listed = home.th("task list");
        assert_eq!(listed["diagnostics"], Value::Array(Vec::new()));
        let tasks = listed["data"]["tasks"].as_array().unwrap();
        let having = |state: &str| {
            BTreeSet::from_iter(tasks.iter().filter(|task| task["state"] == state).map(id))
        };
        assert!(having("open").is_superset(&BTreeSet::from_iter(open)), "{listed:#}");
        assert!(having("dropped").is_superset(&BTreeSet::from_iter(dropped)), "{listed:#}");
        for note in notes {
            home.ok(&format!("note show {note}"));
        }
    });
}

#[test]
fn a_few_kills_lose_nothing() {
    [imports, applies, task_writes].iter().for_each(|job| job(8));
}

#[test]
#[ignore = "takes a minute"]
fn a_thousand_kills_lose_nothing() {
    [imports, applies, task_writes].iter().for_each(|job| job(334));
}
