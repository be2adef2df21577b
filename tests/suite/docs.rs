//! The manual's commands run as written, each page in a home of its own, and its links lead
//! somewhere.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use token_harness::cli::parser::Line;
use token_harness::scripted::{Reply, ScriptedModel};
use token_harness::sys::process::Tree;

use crate::clients::{finish, succeed};
use crate::support::{Home, repository};

/// The pages whose commands need the real clients.
const WITH_CLIENTS: [&str; 2] = ["guide.md", "live-benchmark.md"];

/// The commands that are only parsed, and why.
const UNATTENDED: [(&str, &str); 2] = [
    ("budget --watch", "it needs a terminal, and never ends"),
    ("e2e run", "it needs the project's own Playwright and app"),
];

/// The commands that do not exit 0 here, and why.
const STATUSES: [(&str, i32, &str); 2] = [
    ("budget --harness claude --fail-above 80", 10, "there is no live reading"),
    ("benchmark-live run --harness claude --arms rtk", 8, "it waits for approval"),
];

/// What a page takes for granted.
const PREPARATIONS: [(&str, &[&str]); 2] = [
    (
        "agent-tools.md",
        &[
            "init",
            "config set delegate.enabled true",
            "task add Discounts -s 'Investigate the cart' --done-when 'It adds up' --start",
        ],
    ),
    ("bundles.md", &["plan", "verify", "sync", "candidates"]),
];

fn pages() -> Vec<PathBuf> {
    let docs = std::fs::read_dir(repository().join("docs")).unwrap().map(|it| it.unwrap().path());
    let docs = docs.filter(|path| path.extension().is_some_and(|it| it == "md"));
    docs.chain([repository().join("README.md")]).collect()
}

fn needs_clients(page: &Path) -> bool {
    WITH_CLIENTS.iter().any(|name| page.ends_with(name))
}

/// The lines of a page's shell blocks, without their comments.
fn shell_lines(page: &Path) -> Vec<String> {
    let (text, mut lines) = (std::fs::read_to_string(page).unwrap(), Vec::new());
    let mut events = Parser::new(&text);
    while let Some(event) = events.next() {
        if let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) = event
            && &*language == "sh"
            && let Some(Event::Text(block)) = events.next()
        {
            lines.extend(block.lines().map(|line| line.split(" # ").next().unwrap().trim().into()));
        }
    }
    lines
}

/// Someone who types a page's lines, and approves each plan as it tells them to.
struct Reader {
    home: Home,
    /// How the latest screen said to start the agent.
    launch: String,
}

impl Reader {
    /// With some history, a git repository that has tests, and another machine's bundle.
    fn new(home: Home) -> Self {
        home.copy("usage/claude-code/tools/projects", ".claude/projects");
        home.copy("usage/codex/plain/sessions", ".codex/sessions");
        home.write("project/package.json", r#"{"scripts": {"test": "node --test"}}"#);
        home.write(
            ".gitconfig",
            "[user]\nname = A\nemail = a@example.com\n[init]\ndefaultBranch = main",
        );
        for program in ["npm", "xdg-open", "open"] {
            home.stand_in(program, "exit 0");
        }
        let bundle = home.path("project/laptop.json");
        Home::new().data(&["bundle", "export", "--out", bundle.to_str().unwrap()]);
        let reader = Self { home, launch: "claude".to_owned() };
        succeed(reader.shell("git init -q && git add . && git commit -qm Start"));
        reader
    }

    fn shell(&self, line: &str) -> Command {
        let mut command = self.home.command("sh");
        command.args(["-c", line]);
        command
    }

    fn follow(&mut self, page: &Path) {
        let prepared = PREPARATIONS.iter().filter(|(name, _)| page.ends_with(name));
        let prepared =
            prepared.flat_map(|(_, lines)| *lines).map(|it| format!("token-harness {it}"));
        for line in prepared.chain(shell_lines(page)) {
            if line == "claude" {
                let session = "-p Check --permission-mode dontAsk --allowedTools Bash";
                succeed(self.shell(&format!("{} {session}", self.launch)));
            } else if line.starts_with("git ") {
                succeed(self.shell(&line));
            } else if let Some(ours) =
                line.rsplit("| ").next().unwrap().strip_prefix("token-harness")
            {
                self.run(&line, ours.trim(), &format!("{}: {line}", page.display()));
            }
        }
    }

    fn run(&mut self, line: &str, arguments: &str, place: &str) {
        let parsed = Line::new(shlex::split(arguments).unwrap());
        if UNATTENDED.iter().any(|(listed, _)| *listed == arguments) {
            return assert!(parsed.parse().is_ok(), "{place}");
        }
        if parsed.name == "ui" && !arguments.contains("--json") {
            let mut command = self.shell(line);
            command.stdout(Stdio::piped()).stderr(Stdio::null());
            let mut server = Tree::spawn(command).unwrap();
            let address = BufReader::new(server.0.stdout().take().unwrap()).lines().next();
            return assert!(
                address.is_some_and(|it| it.unwrap().starts_with("http://")),
                "{place}"
            );
        }
        let ran = finish(self.shell(line));
        let expected =
            STATUSES.iter().find(|(listed, ..)| *listed == arguments).map_or(0, |it| it.1);
        let status = ran.status.and_then(|status| status.code());
        assert_eq!(status, Some(expected), "{place}\n{}{}", ran.stdout, ran.stderr);
        let printed = || ran.stdout.lines().map(str::trim);
        self.launch = printed().find(|it| it.starts_with("PATH=")).unwrap_or("claude").to_owned();
        let next = printed().find_map(|it| it.strip_prefix("Next: "));
        if let Some(apply) = next.filter(|it| it.starts_with("token-harness apply ")) {
            succeed(self.shell(apply));
        }
    }
}

#[test]
fn commands_run_as_written() {
    let pages = pages().into_iter().filter(|page| !needs_clients(page));
    let pages =
        pages.filter(|page| shell_lines(page).iter().any(|it| it.contains("token-harness")));
    let pages: Vec<_> = pages.collect();
    assert!(pages.len() >= 10, "{pages:?}");
    std::thread::scope(|scope| {
        for page in &pages {
            scope.spawn(|| Reader::new(Home::with_stand_ins()).follow(page));
        }
    });
}

fn with_clients(model: &ScriptedModel) -> Reader {
    Reader::new(Home::with_clients(model).with_programs(&["rtk"]))
}

fn model() -> ScriptedModel {
    let model = ScriptedModel::answering(|request| {
        let is_over = request.is_aside() || !request.tool_results().is_empty();
        if is_over { Reply::text("Done.") } else { Reply::shell("git status") }
    });
    model.unwrap()
}

#[test]
#[ignore = "needs the real clients"]
fn the_guide_ends_with_a_verified_pair_and_the_settings_as_they_were() {
    const SETTINGS: &str = "{\n\t\"theme\": \"dark\"\n}\n";
    let model = model();
    let mut reader = with_clients(&model);
    let settings = reader.home.write(".claude/settings.json", SETTINGS);
    reader.follow(&repository().join("docs/guide.md"));
    let pair = &reader.home.data(&["benchmark-matrix"])["pairs"][0];
    assert_eq!(pair["optimized"]["activation"], "verified", "{pair:#}");
    assert_ne!(pair["verdict"], "incomparable", "{pair:#}");
    assert_eq!(std::fs::read_to_string(settings).unwrap(), SETTINGS);
}

#[test]
#[ignore = "needs the real clients"]
fn the_live_benchmarks_commands_run_as_written() {
    let model = model();
    let mut reader = with_clients(&model);
    // A gateway is refused. The page only previews a run against the provider.
    reader.home = reader.home.var("ANTHROPIC_BASE_URL", "");
    reader.follow(&repository().join("docs/live-benchmark.md"));
}

#[test]
fn links_lead_to_files_and_headings() {
    let anchor = |heading: &str| {
        let kept = |it: &char| it.is_alphanumeric() || " -_".contains(*it);
        heading.trim().chars().filter(kept).collect::<String>().to_lowercase().replace(' ', "-")
    };
    let mut broken = Vec::new();
    for page in pages() {
        let text = std::fs::read_to_string(&page).unwrap();
        for event in Parser::new(&text) {
            let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
            else {
                continue;
            };
            let (file, heading) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = || {
                let text = std::fs::read_to_string(&target).unwrap();
                text.lines()
                    .any(|it| it.starts_with('#') && anchor(it.trim_start_matches('#')) == heading)
            };
            if !file.starts_with("http")
                && !(target.exists() && (heading.is_empty() || has_heading()))
            {
                broken.push(format!("{}: {dest_url}", page.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}
