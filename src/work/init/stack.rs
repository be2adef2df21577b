//! What a project is built with, from its manifests. Nothing is run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use schemars::JsonSchema;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use self::Kind::*;
use crate::host::Host;
use crate::sys::files;
use crate::work::config::Commands;
use crate::work::text::warning;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    Language,
    PackageManager,
    Framework,
    Database,
    Tests,
    Container,
    Ci,
}

/// What the presence of a file shows.
const FILES: &[(Kind, &str, &str)] = &[
    (Language, "Python", "pyproject.toml requirements.txt Pipfile setup.py setup.cfg manage.py"),
    (Language, "TypeScript", "tsconfig.json"),
    (Language, "JavaScript", "package.json"),
    (Language, "Go", "go.mod"),
    (Language, "Rust", "Cargo.toml"),
    (PackageManager, "uv", "uv.lock"),
    (PackageManager, "poetry", "poetry.lock"),
    (PackageManager, "pipenv", "Pipfile"),
    (PackageManager, "pnpm", "pnpm-lock.yaml pnpm-workspace.yaml"),
    (PackageManager, "yarn", "yarn.lock"),
    (PackageManager, "npm", "package-lock.json"),
    (Framework, "Django", "manage.py"),
    (Database, "SQLite", "db.sqlite3"),
    (Tests, "pytest", "pytest.ini conftest.py tests/conftest.py"),
    (Tests, "Playwright", "playwright.config.ts playwright.config.js"),
    (
        Container,
        "Docker",
        "Dockerfile compose.yaml compose.yml docker-compose.yml docker-compose.yaml",
    ),
    (Ci, "GitHub Actions", ".github/workflows"),
    (Ci, "GitLab CI", ".gitlab-ci.yml"),
    (Ci, "CircleCI", ".circleci/config.yml"),
    (Ci, "Jenkins", "Jenkinsfile"),
];

/// What a dependency, or a container image, shows.
const DEPENDENCIES: &[(Kind, &str, &str)] = &[
    (Language, "TypeScript", "typescript"),
    (PackageManager, "poetry", "poetry poetry-core"),
    (Framework, "Flask", "flask"),
    (Framework, "Django", "django"),
    (Framework, "FastAPI", "fastapi"),
    (Framework, "Express", "express"),
    (Framework, "Next.js", "next"),
    (Framework, "React", "react"),
    (Framework, "Vue", "vue"),
    (Framework, "NestJS", "@nestjs/core"),
    (
        Database,
        "PostgreSQL",
        "psycopg psycopg2 psycopg2-binary asyncpg pg pgx pq postgres tokio-postgres",
    ),
    (Database, "MySQL", "mysql mysql2 mysqlclient pymysql mysql-connector-python mariadb"),
    (Database, "SQLite", "sqlite sqlite3 aiosqlite better-sqlite3 go-sqlite3 rusqlite"),
    (Database, "MongoDB", "mongo mongodb mongoose pymongo motor mongo-driver"),
    (Database, "Redis", "redis ioredis go-redis"),
    (Tests, "pytest", "pytest pytest-cov pytest-django"),
    (Tests, "Jest", "jest"),
    (Tests, "Vitest", "vitest"),
    (Tests, "Mocha", "mocha"),
    (Tests, "Playwright", "playwright @playwright/test pytest-playwright"),
];

const MANIFESTS: &str = "pyproject.toml requirements.txt requirements-dev.txt dev-requirements.txt \
    requirements/base.txt requirements/dev.txt Pipfile setup.py setup.cfg go.mod Cargo.toml \
    compose.yaml compose.yml docker-compose.yml docker-compose.yaml";
/// Lines of a manifest that hold prose or the project's own name.
const PROSE: [&str; 5] = ["description", "name", "keywords", "module", "readme"];

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Finding {
    pub kind: Kind,
    pub name: &'static str,
    /// The file that shows it.
    pub file: String,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Stack {
    pub findings: Vec<Finding>,
    /// Only those whose targets exist.
    pub commands: Commands,
    /// The programs that those commands need.
    pub tools: Vec<String>,
    pub virtualenv: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Package {
    dependencies: BTreeMap<String, IgnoredAny>,
    dev_dependencies: BTreeMap<String, IgnoredAny>,
    scripts: BTreeMap<String, String>,
    package_manager: String,
}

fn text(root: &Path, file: &str) -> Option<String> {
    root.join(file).is_file().then(|| files::read_text(&root.join(file)).ok().flatten()).flatten()
}

fn names_in(manifest: &str) -> BTreeSet<String> {
    let manifest = manifest.to_lowercase();
    let lines = manifest.lines().map(|line| line.split('#').next().unwrap_or_default().trim());
    let lines =
        lines.filter(|line| !PROSE.contains(&line.split([' ', '=']).next().unwrap_or_default()));
    let words = lines
        .flat_map(|line| line.split(|it: char| !it.is_alphanumeric() && it != '-' && it != '_'));
    words.map(str::to_owned).collect()
}

impl Stack {
    pub fn detect(host: &Host, root: &Path) -> Self {
        let mut stack = Self::default();
        for (kind, name, files) in FILES {
            if let Some(file) = files.split(' ').find(|file| root.join(file).exists()) {
                stack.found(*kind, name, file);
            }
        }
        for file in MANIFESTS.split(' ') {
            stack.depends_on(&names_in(&text(root, file).unwrap_or_default()), file);
        }
        if stack.has("Python") {
            stack.python(root);
        }
        match text(root, "package.json").map(|text| serde_json::from_str(&text)) {
            Some(Ok(package)) => stack.node(&package),
            Some(Err(error)) => host.report(
                warning!("manifest-unreadable", cause = error).path(root.join("package.json")),
            ),
            None => {}
        }
        for (language, tool, test, main, start) in [
            ("Go", "go", "go test ./...", "main.go", "go run ."),
            ("Rust", "cargo", "cargo test", "src/main.rs", "cargo run"),
        ] {
            if stack.has(language) {
                stack.propose(
                    tool,
                    Some(test.into()),
                    root.join(main).exists().then(|| start.into()),
                );
            }
        }
        stack.findings.sort_by_key(|finding| finding.kind);
        stack
    }

    /// The languages and frameworks, in a few words.
    pub fn summary(&self) -> String {
        let main =
            self.findings.iter().filter(|it| matches!(it.kind, Language | Framework | Database));
        main.map(|finding| finding.name).collect::<Vec<_>>().join(", ")
    }

    fn has(&self, name: &str) -> bool {
        self.findings.iter().any(|finding| finding.name == name)
    }

    fn found(&mut self, kind: Kind, name: &'static str, file: &str) {
        if !self.has(name) {
            self.findings.push(Finding { kind, name, file: file.to_owned() });
        }
    }

    fn depends_on(&mut self, names: &BTreeSet<String>, file: &str) {
        for (kind, name, packages) in DEPENDENCIES {
            if packages.split(' ').any(|package| names.contains(package)) {
                self.found(*kind, name, file);
            }
        }
    }

    /// In a project of several languages, the tests of each must pass.
    fn propose(&mut self, tool: &str, test: Option<String>, start: Option<String>) {
        self.tools.push(tool.to_owned());
        self.commands.test =
            self.commands.test.take().into_iter().chain(test).reduce(|a, b| format!("{a} && {b}"));
        self.commands.start = self.commands.start.take().or(start);
    }

    fn python(&mut self, root: &Path) {
        let manager = ["uv", "poetry", "pipenv"].into_iter().find(|name| self.has(name));
        let manifests = ["requirements.txt", "pyproject.toml", "setup.py"];
        if let Some(file) = manifests.iter().find(|it| manager.is_none() && root.join(it).exists())
        {
            self.found(PackageManager, "pip", file);
        }
        let has_venv = |dir: &&str| root.join(dir).join("pyvenv.cfg").exists();
        self.virtualenv = [".venv", "venv"].into_iter().find(has_venv).map(str::to_owned);
        let system = if cfg!(windows) { "python" } else { "python3" };
        let python = match (manager, &self.virtualenv) {
            (Some(manager), _) => format!("{manager} run python"),
            (None, Some(dir)) if cfg!(windows) => format!(r"{dir}\Scripts\python"),
            (None, Some(dir)) => format!("{dir}/bin/python"),
            (None, None) => system.to_owned(),
        };
        let test_file = python_test(root);
        if let Some(file) = &test_file {
            let source = text(root, file).unwrap_or_default();
            let is_unittest = !self.has("pytest")
                && ["unittest", "django.test"].iter().any(|it| source.contains(it));
            self.found(Tests, if is_unittest { "unittest" } else { "pytest" }, file);
        }
        let django = root.join("manage.py").exists();
        let test = test_file.map(|file| match file.split_once('/') {
            _ if self.has("pytest") => format!("{python} -m pytest"),
            _ if django => format!("{python} manage.py test"),
            Some((dir, _)) if !root.join(dir).join("__init__.py").exists() => {
                format!(
                    "{python} -m unittest discover -s {}",
                    shlex::try_quote(dir).unwrap_or_default()
                )
            }
            _ => format!("{python} -m unittest discover"),
        });
        let module = |call: &str| {
            let files =
                ["app.py", "main.py", "wsgi.py", "run.py", "app/main.py", "app/__init__.py"];
            let file = files
                .into_iter()
                .find(|file| text(root, file).is_some_and(|it| it.contains(call)))?;
            Some(file.trim_end_matches(".py").trim_end_matches("/__init__").replace('/', "."))
        };
        let start = django
            .then(|| format!("{python} manage.py runserver"))
            .or_else(|| Some(format!("{python} -m uvicorn {}:app", module("app = FastAPI(")?)))
            .or_else(|| Some(format!("{python} -m flask --app {} run", module("Flask(")?)));
        self.propose(manager.unwrap_or(system), test, start);
    }

    fn node(&mut self, package: &Package) {
        let names = package.dependencies.keys().chain(package.dev_dependencies.keys());
        self.depends_on(&names.cloned().collect(), "package.json");
        let is_used = |name: &&str| self.has(name) || package.package_manager.starts_with(name);
        let manager = ["pnpm", "yarn"].into_iter().find(is_used).unwrap_or("npm");
        self.found(PackageManager, manager, "package.json");
        let script = |names: &[&str]| {
            // `npm init` writes a test script that only fails.
            let is_real = |name: &&&str| {
                package.scripts.get(**name).is_some_and(|it| !it.contains("no test specified"))
            };
            let name = names.iter().find(is_real)?;
            Some(if *name == "test" {
                format!("{manager} test")
            } else {
                format!("{manager} run {name}")
            })
        };
        self.propose(
            manager,
            script(&["test", "test:unit"]),
            script(&["dev", "start:dev", "start", "serve"]),
        );
        self.commands.e2e = script(&["test:e2e", "e2e"]);
        self.commands.coverage = script(&["test:coverage", "test:cov", "coverage"]);
    }
}

/// A Python test file near the top of the project.
fn python_test(root: &Path) -> Option<String> {
    let is_test = |name: &str| {
        name.ends_with("_test.py") || (name.starts_with("test") && name.ends_with(".py"))
    };
    let mut walk = ignore::WalkBuilder::new(root);
    walk.max_depth(Some(3)).require_git(false).sort_by_file_name(Ord::cmp);
    walk.filter_entry(|entry| {
        !["venv", "node_modules"].iter().any(|name| entry.file_name() == *name)
    });
    let file =
        walk.build().flatten().find(|entry| is_test(&entry.file_name().to_string_lossy()))?;
    crate::work::relative(root, file.path())
}
