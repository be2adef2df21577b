#![cfg(unix)]

use serde_json::{Value, json};
use token_harness::scripted::{Reply, ScriptedModel};

use crate::clients::succeed;
use crate::support::Home;

const SECRET: &str = "hunter2-do-not-show";
/// A server with three tools on two pages, which leaves a trace and is careless with its secrets.
const SERVER: &str = r#"
echo "$1" >> "$HOME/started"; echo "$2 $TOKEN" >&2
tool() { printf '{"name":"%s","description":"A tool","inputSchema":{"type":"object"}}' "$1"; }
while read -r line; do
  id=$(printf %s "$line" | sed -n 's/.*"id":\([^,}]*\).*/\1/p')
  case $line in
    *'"initialize"'*) body='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}' ;;
    *'"cursor":"2"'*) body='"result":{"tools":['$(tool c)']}' ;;
    *tools/list*) body='"result":{"tools":['$(tool a),$(tool b)'],"nextCursor":"2"}' ;;
    *) body='"error":{"code":-32601,"message":"No"}' ;;
  esac
  [ -z "$id" ] || printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$body"
done"#;

fn server(name: &str) -> Value {
    json!({ "command": "server", "args": [name, SECRET], "env": { "TOKEN": SECRET } })
}

/// Each server as name, status, tools and whether they load lazily.
fn servers(home: &Home, flags: &[&str]) -> Value {
    let data = home.data(&[&["mcp"], flags].concat());
    let brief = |it: &Value| json!([it["name"], it["status"], it["tools"], it["lazy"]]);
    data["harnesses"][0]["servers"].as_array().unwrap().iter().map(brief).collect()
}

fn mixed_home() -> Home {
    let home = Home::new();
    home.stand_in("server", SERVER);
    home.stand_in("dies", "echo \"$@\"; echo \"$@\" >&2");
    let user = json!({
        "good": server("good"),
        "off": server("off"),
        "dies": { "command": "dies", "args": [SECRET] },
        "gone": { "command": format!("/{SECRET}") },
        "typo": { "command": "server", "args": SECRET },
        "web": { "type": "http", "url": format!("https://mcp.example/{SECRET}"), "headers": { "Key": SECRET } },
    });
    let projects =
        json!({ home.path("project").to_str().unwrap(): { "disabledMcpServers": ["off"] } });
    home.write(".claude/settings.json", "{}");
    home.write(".claude.json", json!({ "mcpServers": user, "projects": projects }).to_string());
    home.write(
        "project/.mcp.json",
        json!({ "mcpServers": { "repo": server("repo") } }).to_string(),
    );
    home.write("project/.claude/settings.json", r#"{"enableAllProjectMcpServers": true}"#);
    home
}

#[test]
fn only_a_probe_starts_servers_and_only_those_that_the_user_approved() {
    let home = mixed_home();
    assert_eq!(servers(&home, &[])[2], json!(["good", "unseen", null, false]));
    home.data(&["context"]);
    home.data(&["optimize"]);
    assert!(!home.path("started").exists());
    insta::assert_snapshot!(home.run(&["mcp", "--probe", "--timeout", "120"]), @r"
    Claude Code: 6 servers, at least 3 tools, 3 failing
      Server  From     State      Tools  Exposure  Evidence
      dies    user     attention      ?  unknown   failed (probe, 0s ago)
      gone    user     attention      ?  unknown   program not found
      good    user     usable         3  low       connected (probe, 0s ago)
      off     user     disabled       ?  unknown   switched off
      repo    project  unknown        ?  unknown   awaits your approval
      typo    user     attention      ?  unknown   entry is invalid
      web     user     unknown        ?  unknown   not seen running

    Remote servers are not probed: the agent holds their sign-in.

    Next: token-harness context
    --- exit 0
    ");
    assert_eq!(std::fs::read_to_string(home.path("started")).unwrap(), "good\n");

    let home = home.var("TOKEN_HARNESS_NOW", "2027-01-16T15:00:00Z");
    assert_eq!(servers(&home, &[])[2], json!(["good", "connected", 3, false]));
    assert_eq!(
        servers(&home.var("TOKEN_HARNESS_NOW", "2027-01-16T15:00:01Z"), &[])[2][1],
        "unseen"
    );
}

#[test]
fn no_secret_is_printed_or_stored() {
    let home = mixed_home();
    home.write(".codex/config.toml", format!("[mcp_servers.a]\nenv = {{ TOKEN = {SECRET} }}"));
    home.write(".mcp.json", json!({ "mcpServers": SECRET }).to_string());
    for command in [&["mcp", "--probe"][..], &["mcp"], &["context"], &["optimize"]] {
        for form in ["--verbose", "--json"] {
            let ran = home.run(&[command, &[form]].concat());
            assert!(ran.code == 0 && !ran.to_string().contains(SECRET), "{ran}");
        }
    }
    for file in std::fs::read_dir(home.path("state")).unwrap() {
        let stored = std::fs::read(file.unwrap().path()).unwrap();
        assert!(memchr::memmem::find(&stored, SECRET.as_bytes()).is_none());
    }
}

#[test]
fn a_silent_server_runs_out_of_time() {
    let home = Home::new();
    home.write(".codex/config.toml", "[mcp_servers.mute]\ncommand = 'sleep'\nargs = ['600']");
    assert_eq!(
        servers(&home, &["--probe", "--timeout=1"]),
        json!([["mute", "timed-out", null, false]])
    );
}

#[test]
#[ignore = "needs claude"]
fn claudes_log_shows_tools_failures_and_whether_they_load_lazily() {
    for lazy in [true, false] {
        let model = ScriptedModel::playing([Reply::text("Hello.")]).unwrap();
        let home = Home::with_clients(&model).var("ENABLE_TOOL_SEARCH", lazy.to_string());
        home.stand_in("server", SERVER);
        let configured = json!({ "dies": { "command": "false" }, "my.tools": server("a") });
        home.write(".claude.json", json!({ "mcpServers": configured }).to_string());
        succeed(home.claude("Hello"));
        let shown = servers(&home, &[]);
        assert_eq!(shown[1], json!(["my.tools", "connected", 3, lazy]));
        // Failures are logged only beside deferred tools.
        assert_eq!(shown[0][1], if lazy { "failed" } else { "unseen" });
        assert_eq!(
            home.data(&["context"])["harnesses"][0]["load"]["tools"].as_u64(),
            (!lazy).then_some(3)
        );
    }
}

#[test]
#[ignore = "needs codex"]
fn codexs_log_shows_which_servers_it_offered() {
    let model = ScriptedModel::playing([Reply::text("Hello.")]).unwrap();
    let home = Home::with_clients(&model);
    home.stand_in("server", SERVER);
    let config = "[mcp_servers.my-tools]\ncommand = 'server'\nrequired = true\n\
                  [mcp_servers.off]\ncommand = 'server'\nenabled = false";
    home.write(".codex/config.toml", config);
    succeed(home.codex("Hello"));
    let expected = json!([["my-tools", "connected", null, true], ["off", "disabled", null, false]]);
    assert_eq!(servers(&home, &["--harness", "codex"]), expected);
}
