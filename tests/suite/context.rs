use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};
use token_harness::scripted::{Reply, ScriptedModel};

use crate::clients::succeed;
use crate::support::Home;

fn context(home: &Home, harness: &str, dir: &str) -> Value {
    let dir = home.path(dir);
    let flags = ["context", "--harness", harness, "--project", dir.to_str().unwrap()];
    home.data(&flags)["harnesses"][0].take()
}

#[test]
fn the_report_names_layers_and_files_but_no_content() {
    let home = Home::new();
    home.write(".claude/settings.json", r#"{"model": "opus", "effortLevel": "low"}"#);
    home.write(".claude/skills/ship/SKILL.md", "---\r\nname: \"release\"\r\n---\r\nPRIVATE");
    home.write("project/CLAUDE.md", "\u{feff}PRIVATE\r\n<!-- gone -->\n@docs/more.md @CLAUDE.md\n");
    home.write("project/docs/more.md", "PRIVATE");
    home.write("project/AGENTS.md", "PRIVATE ".repeat(200));
    let trust = format!("[projects.'{}']\ntrust_level = 'trusted'", home.path("project").display());
    home.write(".codex/config.toml", format!("project_doc_max_bytes = 1000\n{trust}"));
    home.write("project/.codex/config.toml", "model_verbosity = 'high'");
    insta::assert_snapshot!(home.run(&["context"]), @r"
    Claude Code: low context pressure
      Model         opus (~/.claude/settings.json)
      Effort        medium (the agent's default)
      Skills        release
      MCP           no servers in use
      Instructions  40 bytes in 2 files
        33  ~/project/CLAUDE.md
         7  ~/project/docs/more.md (imported)
        Not loaded: ~/project/AGENTS.md (a CLAUDE.md takes its place)

    Codex: high context pressure
      - 100% of the agent's instruction budget
      Model         gpt-6.3-astra (the agent's default)
      Effort        low (the agent's default)
      Verbosity     high (~/project/.codex/config.toml)
      Skills        none of your own
      MCP           no servers in use
      Instructions  1,000 bytes in 1 file; 100% of the 1,000-byte budget
        1,000  ~/project/AGENTS.md (cut from 1,600 bytes)

    Next: token-harness optimize
    --- exit 0
    ");
    assert!(!home.json(&["context"]).to_string().contains("PRIVATE"));
}

#[test]
fn claude_codes_models_are_known_in_any_letter_case() {
    for model in ["opus", " OPUS ", "Claude-Opus-5-6"] {
        let home = Home::new();
        home.write(
            ".claude/settings.json",
            json!({"model": model, "effortLevel": "high"}).to_string(),
        );
        // This model ignores a user's top-level effort.
        assert_eq!(home.data(&["context"])["harnesses"][0]["effort"]["value"], "medium", "{model}");
    }
}

#[test]
fn a_broken_file_is_named_and_the_rest_is_still_read() {
    let home = Home::new();
    home.write(".claude/settings.json", r#"{"model": "opus",}"#);
    home.write("project/.claude/settings.json", r#"{"effortLevel": "high"}"#);
    let envelope = home.json(&["context"]);
    let [claude, codex] = [0, 1].map(|index| &envelope["data"]["harnesses"][index]);
    assert_eq!([&claude["state"], &codex["state"]], ["partial", "absent"]);
    assert_eq!([&claude["model"]["layer"], &claude["effort"]["layer"]], ["default", "project"]);
    assert_eq!(envelope["diagnostics"][0]["path"], json!(home.path(".claude/settings.json")));
}

/// Claude Code's name for the folder of the project's sessions.
fn slug(home: &Home) -> String {
    home.path("project").to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-")
}

#[test]
fn memory_is_cut_past_200_lines_or_25000_bytes() {
    let home = Home::new();
    for (text, count, cut) in
        [("a\n", 200, false), ("a\n", 201, true), ("a", 25_000, false), ("a", 25_001, true)]
    {
        home.write(
            format!(".claude/projects/{}/memory/MEMORY.md", slug(&home)),
            text.repeat(count),
        );
        assert_eq!(
            context(&home, "claude", "project")["instructions"]["files"][0]["truncated"],
            cut
        );
    }
}

#[test]
fn a_file_over_16_mib_is_refused() {
    let home = Home::new();
    for (size, state) in [(16 << 20, "observed"), ((16 << 20) + 1, "partial")] {
        home.write(".codex/AGENTS.md", "a".repeat(size));
        assert_eq!(context(&home, "codex", "project")["state"], state);
    }
}

/// Writes files that each start with a mark of their own, starts the client in `dir`, and compares
/// the marks in its request with the files that `context` names.
fn names_what_the_request_held(harness: &str, dir: &str, files: &[(&str, &str)], count: usize) {
    let model = ScriptedModel::playing([Reply::text("Hello.")]).unwrap();
    let home = Home::with_clients(&model);
    let mut git = home.command("git");
    git.arg("init");
    succeed(git);
    let mark = |index| format!("MARK{index}.");
    let written = files.iter().enumerate().map(|(index, (path, text))| {
        (
            home.write(path.replace("SLUG", &slug(&home)), text.replace('§', &mark(index))),
            mark(index),
        )
    });
    let written: Vec<_> = written.collect();
    let mut client = if harness == "claude" { home.claude("Hello") } else { home.codex("Hello") };
    client.current_dir(home.path(dir));
    succeed(client);

    let request = &model.requests()[0];
    let held = written.iter().filter(|(_, mark)| request.contains(mark));
    let held: BTreeSet<_> = held.map(|(path, _)| path.as_path()).collect();
    let report = context(&home, harness, dir);
    let named = report["instructions"]["files"].as_array().unwrap().iter();
    let named: BTreeSet<_> = named.map(|file| Path::new(file["path"].as_str().unwrap())).collect();
    assert_eq!(named, held);
    assert_eq!(held.len(), count);
    assert_eq!(report["effort"]["value"].as_str(), request.effort());
}

#[test]
#[ignore = "needs claude"]
fn claudes_instruction_files_are_those_of_its_request() {
    let imports = "§ @d/1.md `@d/code.md` x@d/mail.md @d/dot.md. @d/a\\ b.md#top @../out.md @d/i.png\n\
                   ```\n@d/fence.md\n```\n<!-- @d/comment.md -->\n- **@d/bold.md**";
    let mut files = vec![
        (".claude/CLAUDE.md", "§ @~/mine.md"),
        (".claude/settings.json", r#"{"claudeMdExcludes": ["**/rules/off.md"]}"#),
        ("project/CLAUDE.md", imports),
        ("project/.claude/rules/later.md", "---\npaths:\n  - src/**\n---\n§"),
        ("project/d/1.md", "§ @2.md"),
        ("project/d/2.md", "§ @3.md"),
        ("project/d/3.md", "§ @4.md @1.md"),
        ("project/d/4.md", "§ @5.md"),
    ];
    let plain = "mine.md|out.md|CLAUDE.local.md|.claude/rules/deep/a.md|.claude/rules/off.md|\
                 .claude/projects/SLUG/memory/MEMORY.md|project/AGENTS.md|project/.claude/CLAUDE.md|\
                 project/sub/CLAUDE.md|project/d/5.md|project/d/code.md|project/d/mail.md|\
                 project/d/dot.md|project/d/a b.md|project/d/i.png|project/d/fence.md|\
                 project/d/comment.md|project/d/bold.md";
    files.extend(plain.split('|').map(|path| (path, "§")));
    names_what_the_request_held("claude", "project", &files, 14);
}

#[test]
#[ignore = "needs claude"]
fn claude_in_a_subfolder_without_a_claude_md_reads_agents_md() {
    let files = [
        (".claude/CLAUDE.md", "§"),
        (".claude/projects/SLUG/memory/MEMORY.md", "§"),
        ("project/CLAUDE.md", "\n"),
        ("project/AGENTS.md", "§ @top.md"),
        ("project/top.md", "§"),
        ("project/.claude/settings.json", r#"{"claudeMdExcludes": ["**/near.md"]}"#),
        ("project/.claude/settings.local.json", r#"{"effortLevel": "low"}"#),
        ("project/sub/.claude/settings.json", r#"{"effortLevel": "high"}"#),
        ("project/sub/AGENTS.md", "§ @near.md"),
        ("project/sub/near.md", "§"),
    ];
    names_what_the_request_held("claude", "project/sub", &files, 5);
}

#[test]
#[ignore = "needs codex"]
fn codexs_instruction_files_are_those_of_its_request() {
    let config = "project_doc_max_bytes = 40\nproject_doc_fallback_filenames = ['TEAM.md']";
    let files = [
        (".codex/config.toml", config),
        (".codex/AGENTS.override.md", ""),
        (".codex/AGENTS.md", "§"),
        ("AGENTS.md", "§"),
        ("project/CLAUDE.md", "§"),
        ("project/.codex/config.toml", "model_reasoning_effort = 'high'"),
        ("project/AGENTS.md", "§"),
        ("project/AGENTS.override.md", "§ @CLAUDE.md"),
        ("project/a/AGENTS.override.md", ""),
        ("project/a/AGENTS.md", "§"),
        ("project/a/b/TEAM.md", "§ and enough text to use up the budget"),
        ("project/a/b/c/AGENTS.md", "§"),
    ];
    names_what_the_request_held("codex", "project/a/b/c", &files, 3);
}
