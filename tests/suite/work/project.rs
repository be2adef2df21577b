//! `init`, `config` and `up`.

use serde_json::{Value, json};
use token_harness::work::init::skills;
use token_harness::work::init::stack::Stack;

use super::{each, repository, text};
use crate::support::Home;

fn detect(files: &[(&str, &str)]) -> (String, [Option<String>; 2]) {
    let home = Home::new();
    files.iter().for_each(|(path, text)| drop(home.write(format!("project/{path}"), text)));
    let stack = Stack::detect(&home.host(), &home.path("project"));
    let found: Vec<_> =
        stack.findings.iter().map(|it| format!("{}:{}", it.name, it.file)).collect();
    (found.join(" "), [stack.commands.test, stack.commands.start])
}

#[test]
fn a_stack_is_named_by_its_files_and_only_real_commands_are_proposed() {
    let requirements = ("requirements.txt", "\u{feff}Flask==3.0\r\npsycopg2-binary\r\n# redis\r\n");
    let (found, commands) = detect(&[requirements]);
    assert_eq!(found.replace(":requirements.txt", ""), "Python pip Flask PostgreSQL");
    assert_eq!(commands, [None, None]);

    let (_, commands) = detect(&[
        requirements,
        ("uv.lock", ""),
        ("app.py", "app = Flask(__name__)"),
        ("tests/test_a.py", ""),
    ]);
    assert_eq!(
        commands.map(Option::unwrap),
        ["uv run python -m pytest", "uv run python -m flask --app app run"]
    );

    let package = r#"{"scripts": {"test": "echo \"Error: no test specified\"", "dev": "next"},
        "dependencies": {"next": "15", "preact": "1"}, "devDependencies": {"vitest": "2"}}"#;
    let (found, commands) = detect(&[("package.json", package), ("pnpm-lock.yaml", "")]);
    assert_eq!(
        found,
        "JavaScript:package.json pnpm:pnpm-lock.yaml Next.js:package.json Vitest:package.json"
    );
    assert_eq!(commands, [None, Some("pnpm run dev".into())]);

    let (found, commands) = detect(&[
        ("go.mod", "module redis"),
        ("Cargo.toml", ""),
        ("compose.yml", "image: mongo:7"),
    ]);
    assert_eq!(found, "Go:go.mod Rust:Cargo.toml MongoDB:compose.yml Docker:compose.yml");
    assert_eq!(commands, [Some("go test ./... && cargo test".into()), None]);
}

#[test]
fn init_plans_refreshes_and_keeps_what_is_the_users() {
    let home = repository();
    home.write("project/scripts/init.sh", "mine");
    home.write("project/.claude/skills/check/SKILL.md", "mine too");
    home.commit("project");
    home.ok("init --harness claude,codex");
    assert_eq!(home.git("project", "status --short"), "");
    home.approve("init --harness claude,codex");
    assert_eq!(home.ok("init")["id"], Value::Null);
    assert_eq!(home.text_of("project/scripts/init.sh"), "mine");
    assert_eq!(home.text_of("project/.claude/skills/check/SKILL.md"), "mine too");
    home.commit("project");
    assert!(!home.git("project", "log -p").contains("hook PreToolUse"));

    let skill = "project/.agents/skills/work/SKILL.md";
    home.edit(skill, "Report the outcome", "Sing the outcome");
    let again = home.ok("init");
    assert!(
        again["id"].is_null() && each(&again["kept"], "diff").iter().any(|it| it.contains("-Sing"))
    );
    home.approve("init --force");
    assert!(!home.text_of(skill).contains("Sing"));

    home.approve("init --hooks off");
    assert!(
        !home.path("project/.codex/hooks.json").exists()
            && !home.path("project/CLAUDE.md").exists()
    );
    assert_eq!(home.text_of("project/AGENTS.md").matches("`token-harness").count(), 2);
    let id = home.add("Stays");
    home.ok("uninstall --yes");
    assert!(
        !home.path("project/.agents/skills/th").exists()
            && home.path(super::task_file(&id)).exists()
    );
}

#[test]
fn tracking_decides_what_git_sees() {
    for (track, seen) in [("none", false), ("reusable", true)] {
        let home = repository();
        home.approve(&format!("init --harness claude --track {track}"));
        home.add("Private");
        let status = home.git("project", "status --short -uall");
        assert!(
            !status.contains("tasks/")
                && status.contains("config.toml") == seen
                && status.is_empty() != seen,
            "{status}"
        );
    }
}

#[test]
fn hooks_for_the_user_are_not_doubled_in_a_project() {
    let home = repository();
    home.approve("init --harness claude --scope user");
    home.approve("init --scope project");
    assert!(home.text_of(".claude/settings.json").contains("hook Stop"));
    assert!(!home.path("project/.claude").exists());
}

#[test]
fn the_plugin_has_the_same_hooks_and_skills_are_within_budget() {
    let home = repository();
    home.write("project/.claude/settings.local.json", "{}");
    home.git("project", "add -f .claude");
    home.approve("init --harness claude");
    let read = |path| serde_json::from_slice::<Value>(&std::fs::read(path).unwrap()).unwrap();
    let plugin = crate::support::repository().join("skills");
    assert_eq!(
        read(home.path("project/.claude/settings.local.json")),
        read(plugin.join("hooks.json"))
    );
    assert_eq!(
        read(plugin.join(".claude-plugin/plugin.json"))["version"],
        env!("CARGO_PKG_VERSION")
    );
    for (name, text) in skills::all() {
        assert!(text.len() <= 800 * 4, "{name}");
        assert_eq!(text.contains("disable-model-invocation: true"), name != skills::VISIBLE);
    }
}

#[test]
fn a_setting_changes_only_through_a_plan() {
    let home = repository();
    let path = "project/.token-harness/config.toml";
    home.write(path, "# ours\nfuture = 1\n");
    home.ok("config set commands.test 'exit 0'");
    assert_eq!(home.ok("config get commands.test")["value"], Value::Null);
    // The plan was never applied, so it approved nothing.
    home.write(path, "# ours\nfuture = 1\n[commands]\ntest = 'exit 0'\n");
    home.exits(8, "up --test");

    home.approve("config set guard.protected 'main, release/*'");
    assert_eq!(home.ok("config get guard.protected")["value"], json!(["main", "release/*"]));
    assert!(home.text_of(path).starts_with("# ours\nfuture = 1\n"));
    home.ok("rollback --yes");
    assert_eq!(home.ok("config get guard.protected")["value"], json!(["main", "master"]));
    assert_eq!(home.refused("config set guard.push maybe"), "bad-setting");
    assert_eq!(home.refused("config set gaurd.push ask"), "unknown-setting");
}

#[cfg(unix)]
#[test]
fn up_probes_starts_and_stops() {
    use std::io::{Read, Write};
    use std::net::TcpListener;

    let home = repository();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (port, started) = (listener.local_addr().unwrap().port(), home.path("started"));
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let status = if started.exists() { 200 } else { 503 };
            let _ = stream
                .read(&mut [0; 1024])
                .and_then(|_| write!(stream, "HTTP/1.1 {status} X\r\n\r\n"));
        }
    });
    home.approve("init --harness claude");
    home.approve(r#"config set commands.start 'touch "$HOME/started"; sleep 120'"#);
    home.approve(&format!("config set app.health_url http://localhost:{port}/health"));
    home.approve(&format!("config set app.database_port {port}"));
    assert_eq!(each(&home.ok("up")["probes"], "status"), ["warn", "warn", "pass", "warn"]);

    let pid = home.ok("up --start")["pid"].take();
    assert!(pid.is_u64() && home.ok("up --start")["pid"] == pid);
    assert_eq!(
        text(&home.ok("up --stop")["probes"][0]["detail"]),
        format!("Stopped process {pid}")
    );
    assert_eq!(home.ok("up")["pid"], Value::Null);

    home.approve("config set app.tools no-such-tool");
    let wrapper =
        home.command(home.path("project/scripts/init.sh").to_str().unwrap()).output().unwrap();
    assert_eq!(wrapper.status.code(), Some(3));
}

#[test]
fn status_shows_the_active_task_and_doctor_the_workflows_health() {
    let home = repository();
    home.approve("init --harness claude");
    home.edit("project/.claude/skills/work/SKILL.md", "Report the outcome", "Sing the outcome");
    let id = home.add("Fix --check a=true --start");
    let task = home.ok("status")["task"].take();
    assert_eq!(
        (text(&task["id"]), each(&task["checks"], "result")),
        (id.clone(), vec!["missing".into()])
    );
    assert!(home.run(&["doctor"]).stdout.contains("Claude Code has not run the hooks here yet."));

    home.write(super::task_file(&id), "no front matter");
    assert!(each(&home.exits(3, "doctor")["problems"], "code").contains(&"file-damaged".into()));
}
