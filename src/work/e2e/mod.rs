//! Browser checks and browser tools, both from Playwright.

use std::process::Command;

use projections::work::check::Check;
use projections::work::task::Task;
use schemars::JsonSchema;
use serde::Serialize;

use super::checks::{self, Checked};
use super::init::stack::Stack;
use super::tasks::contract::{self, CheckOptions, Removals};
use super::tasks::{self, TaskRow};
use super::text::{refuse, t};
use super::{LOCAL, Workspace, inherited, own_dir};
use crate::error::Result;
use crate::host::Host;
use crate::setup::{Draft, Effect, Preview};
use crate::sys::files;
use crate::sys::shell::shell_word;

pub const MCP_PACKAGE: &str = "@playwright/mcp@0.0.88";
const TEST_VERSION: &str = "1.66.1";
const PYTEST_PLUGIN: &str = "pytest-playwright==0.10.0";
const CHECK: &str = "e2e";
const CONFIG: (&str, &str) =
    ("e2e/token-harness.config.mjs", include_str!("playwright.config.mjs"));
/// The path of a Chromium to use in place of the one that Playwright downloads.
const BROWSER: &str = "TOKEN_HARNESS_BROWSER";

const PYTEST_OPENING: &str = r#"import os

import pytest
from playwright.sync_api import Page, expect


@pytest.fixture(scope="session")
def browser_type_launch_args(browser_type_launch_args):
    return {
        **browser_type_launch_args,
        "headless": not os.environ.get("TOKEN_HARNESS_HEADED"),
        "executable_path": os.environ.get("TOKEN_HARNESS_BROWSER"),
    }
"#;

enum Runner {
    PlaywrightTest,
    Pytest { python: String },
}

impl Runner {
    fn of(workspace: &Workspace) -> Self {
        let stack = Stack::detect(&workspace.host, &workspace.root);
        if workspace.root.join("package.json").is_file()
            || stack.findings.iter().all(|it| it.name != "Python")
        {
            return Self::PlaywrightTest;
        }
        let (in_venv, on_path) = if cfg!(windows) {
            ("\\Scripts\\python", "python")
        } else {
            ("/bin/python", "python3")
        };
        let virtualenv = workspace.config.app.virtualenv.clone().or(stack.virtualenv);
        let quoted = |dir: String| {
            if cfg!(windows) { dir + in_venv } else { shell_word((dir + in_venv).as_ref()) }
        };
        Self::Pytest { python: virtualenv.map_or(on_path.into(), quoted) }
    }

    /// A test's path, and the command that runs it without writing where git looks.
    fn file_and_command(&self, task: &Task) -> (String, String) {
        let id =
            task.id.as_str().to_lowercase().replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        match self {
            Self::PlaywrightTest => {
                let file = format!("e2e/{id}.e2e.mjs");
                (file.clone(), format!("npx --no-install playwright test -c {} {file}", CONFIG.0))
            }
            Self::Pytest { python } => {
                let file = format!("e2e/{id}_e2e.py");
                (
                    file.clone(),
                    format!(
                        "{python} -B -m pytest -q -p no:cacheprovider --output {LOCAL}/e2e {file}"
                    ),
                )
            }
        }
    }

    /// One test for each statement. A JSON string is a valid literal in both languages.
    fn skeleton(&self, statements: &[String], url: &str) -> String {
        let literal = |text: &str| serde_json::Value::from(text).to_string();
        let (url, unwritten) = (literal(url), literal(&t!("e2e-unwritten")));
        let test = |(number, statement): (usize, &String)| match self {
            Self::PlaywrightTest => format!(
                "\ntest({}, async ({{ page }}) => {{\n  await page.goto({url});\n  throw new Error({unwritten});\n}});\n",
                literal(&format!("{number}. {statement}"))
            ),
            Self::Pytest { .. } => format!(
                "\n\ndef test_{number}(page: Page):\n    {}\n    page.goto({url})\n    pytest.fail({unwritten})\n",
                literal(statement)
            ),
        };
        let opening = match self {
            Self::PlaywrightTest => "import { expect, test } from \"@playwright/test\";\n",
            Self::Pytest { .. } => PYTEST_OPENING,
        };
        opening.to_owned() + &(1..).zip(statements).map(test).collect::<String>()
    }
}

/// Plans the dependency. A plan changes only files, so it names the commands that fetch it.
pub fn install(workspace: &Workspace) -> Result<Preview> {
    let (root, mut draft) = (
        &workspace.root,
        Draft::new(workspace.ledger()?, t!("e2e-install", version = TEST_VERSION))?,
    );
    let (effect, commands) = match Runner::of(workspace) {
        Runner::PlaywrightTest => {
            let path = root.join("package.json");
            let is_listed =
                files::read_text(&path)?.is_some_and(|text| text.contains("\"@playwright/test\""));
            let effect = (!is_listed).then(|| {
                Effect::json_entry(path, &["devDependencies", "@playwright/test"], &TEST_VERSION)
            });
            let locks = [("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn")];
            let manager = locks
                .into_iter()
                .find(|(lock, _)| root.join(lock).exists())
                .map_or("npm", |it| it.1);
            (effect, format!("{manager} install && npx playwright install chromium"))
        }
        Runner::Pytest { python } => {
            let path = root.join("e2e/requirements.txt");
            let listed = files::read_text(&path)?.unwrap_or_default();
            let text =
                format!("{}\nplaywright=={TEST_VERSION}\n{PYTEST_PLUGIN}\n", listed.trim_end());
            let effect = (!listed.contains("pytest-playwright"))
                .then(|| Effect::write(path, text.trim_start()));
            (
                effect,
                format!(
                    "{python} -m pip install -r e2e/requirements.txt && {python} -m playwright install chromium"
                ),
            )
        }
    };
    let advice = t!("e2e-fetch", commands = commands, variable = BROWSER);
    match effect {
        Some(effect) => inherited::plan(&mut draft, effect).map(|_| draft.note(advice))?,
        None => draft.unchanged(advice),
    }
    draft.store()
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Skeleton {
    #[serde(flatten)]
    pub row: TaskRow,
    pub file: String,
    /// False if the file was there already, and is left as it is.
    pub written: bool,
    pub command: String,
}

/// Writes a failing test for each done-when statement, and makes them a required check.
pub fn new(workspace: &Workspace, query: Option<&str>) -> Result<Skeleton> {
    workspace.require_settings()?;
    let task = tasks::find_unclosed(workspace, query)?.task;
    if task.front.done_when.is_empty() {
        return Err(refuse!(Usage, "no-done-when", id = task.id));
    }
    let (runner, config) = (Runner::of(workspace), &workspace.config);
    let (file, command) = runner.file_and_command(&task);
    own_dir(&workspace.root, "e2e".as_ref())?;
    let create = |path: &str, text: &str| {
        let path = workspace.root.join(path);
        let is_new = path.symlink_metadata().is_err();
        is_new.then(|| files::write_atomic(&path, text.as_bytes())).transpose().map(|_| is_new)
    };
    if matches!(runner, Runner::PlaywrightTest) {
        create(CONFIG.0, CONFIG.1)?;
    }
    let url = config.e2e.base_url.as_deref().unwrap_or("http://localhost:3000");
    let written = create(&file, &runner.skeleton(&task.front.done_when, url))?;
    // A check of its own would end the task's inheritance, so what it inherits becomes its own.
    let typed = vec![Check::command(CHECK, &command)];
    let checks = [task.checks(&config.inherited_checks()), typed.clone()].concat();
    let draft = contract::Draft { checks, typed, ..contract::Draft::default() };
    let row = contract::edit(
        workspace,
        Some(task.id.as_str()),
        draft,
        &CheckOptions::default(),
        &Removals::default(),
    )?;
    Ok(Skeleton { row, file, written, command })
}

/// Runs a task's browser check. The window is asked for through the environment, so that it stays
/// the same check.
pub fn run(host: &Host, query: Option<&str>, headed: bool, approved: bool) -> Result<Checked> {
    let window = headed.then(|| ("TOKEN_HARNESS_HEADED".into(), "1".into()));
    let workspace = Workspace::open(&host.with_variables(|_| true, window))?;
    let task = tasks::find(&workspace, query)?.task;
    if task.checks(&workspace.config.inherited_checks()).iter().all(|check| check.name != CHECK) {
        return Err(refuse!(Usage, "no-e2e-check", id = task.id));
    }
    checks::check(&workspace, &[task.id.to_string(), CHECK.into()], approved)
}

/// The arguments of `npx` that start the browser server on this machine.
pub fn server_arguments(host: &Host) -> Vec<String> {
    // A profile in memory keeps the user's logins from the agent, and lets sessions run side by side.
    let mut arguments = Vec::from(["--yes", MCP_PACKAGE, "--isolated"].map(str::to_owned));
    if cfg!(target_os = "linux") && host.var("DISPLAY").or(host.var("WAYLAND_DISPLAY")).is_none() {
        arguments.push("--headless".into());
    }
    // Left to itself, the server looks only for Google Chrome.
    let on_path = || {
        ["google-chrome", "chromium", "chromium-browser"]
            .into_iter()
            .find_map(|name| host.which(name))
    };
    if let Some(browser) = host.path_var(BROWSER).or_else(on_path) {
        arguments.extend(["--executable-path".into(), browser.display().to_string()]);
    }
    // By default its snapshots land in the project, where they would make evidence stale.
    arguments
        .extend(["--output-dir".into(), host.state_dir().join("browser").display().to_string()]);
    arguments
}

pub fn server(host: &Host) -> Result<Command> {
    let mut command =
        host.command(host.which("npx").ok_or_else(|| refuse!(Unsupported, "no-npx"))?);
    command.args(server_arguments(host));
    Ok(command)
}
