//! Tasks, notes, sessions, the guard and the hooks.

use std::path::Path;

use serde_json::Value;

use crate::support::Home;

mod backlog;
mod browser;
mod clients;
mod coverage;
mod delegate;
mod files;
mod guard;
mod hooks;
mod import;
mod playbooks;
mod project;
mod reading;
mod spellings;
mod tasks;

impl Home {
    /// Makes `project/` a repository on `main`, with one commit.
    pub fn with_repository(self) -> Self {
        self.write(".gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
        self.write("project/app.txt", "good\n");
        self.git("project", "init -q -b main");
        self.commit("project");
        self
    }

    fn git(&self, dir: &str, arguments: &str) -> String {
        let output = self
            .command("git")
            .current_dir(self.path(dir))
            .args(arguments.split(' '))
            .output()
            .unwrap();
        assert!(output.status.success(), "git {arguments}: {output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    pub fn commit(&self, dir: &str) {
        self.git(dir, "add -A");
        self.git(dir, "commit -q -m change");
    }

    /// The envelope of a command line, split as a shell would.
    pub fn th(&self, line: &str) -> Value {
        let words = shlex::split(line).unwrap();
        self.json(&words.iter().map(String::as_str).collect::<Vec<_>>())
    }

    #[track_caller]
    pub fn exits(&self, code: u8, line: &str) -> Value {
        let mut envelope = self.th(line);
        assert_eq!(envelope["exitCode"], code, "{line}: {envelope:#}");
        envelope["data"].take()
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> Value {
        self.exits(0, line)
    }

    /// The code of the error that a command ends with.
    pub fn refused(&self, line: &str) -> String {
        let envelope = self.th(line);
        envelope["diagnostics"]
            .as_array()
            .unwrap()
            .last()
            .map(|it| text(&it["code"]))
            .unwrap_or_default()
    }

    /// Adds a task, and gives its id.
    #[track_caller]
    fn add(&self, arguments: &str) -> String {
        text(&self.ok(&format!("task add {arguments}"))["id"])
    }

    /// Makes a plan and applies it.
    #[track_caller]
    fn approve(&self, line: &str) {
        self.ok(&format!("apply --plan {} --yes", text(&self.ok(line)["id"])));
    }

    fn text_of(&self, path: impl AsRef<Path>) -> String {
        std::fs::read_to_string(self.path(path)).unwrap()
    }

    #[track_caller]
    fn edit(&self, path: &str, from: &str, to: &str) {
        assert!(self.text_of(path).contains(from), "{path} lacks {from}");
        self.write(path, self.text_of(path).replace(from, to));
    }

    fn count(&self, kind: &str) -> usize {
        let mut count = 0;
        let mut visit = |_: &_, _: &str| {
            count += 1;
            Ok(())
        };
        projections::log::Log::scan(&self.ledger(), kind, None, &mut visit).unwrap();
        count
    }
}

fn repository() -> Home {
    Home::with_real_clock().with_repository()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is no text")).to_owned()
}

fn task_file(id: &str) -> String {
    format!("project/.token-harness/tasks/{id}.md")
}

/// One field of each object in a list.
fn each(list: &Value, key: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| text(&item[key])).collect()
}

/// A check that passes while `app.txt` says good, and counts its runs outside the project.
const UNIT: &str = r#"--check 'unit=echo >> "$HOME/runs"; grep -q good app.txt'"#;

fn runs(home: &Home) -> usize {
    std::fs::read(home.path("runs")).map_or(0, |bytes| bytes.len())
}
