//! A scripted client for `--demo` and for tests. It takes Claude Code's flags, speaks its API, has
//! one shell tool and runs its hooks. Messages stay untyped, since they are only passed along.

use std::io::{self, Write};
use std::time::Duration;

use serde_json::{Value, json};

use crate::agents::hooks::HookEvent;
use crate::agents::shell::SHELL_TOOL;
use crate::error::Result;
use crate::host::Host;
use crate::live::caller::Caller;
use crate::live::files::read_json;
use crate::live::recorder::Upstream;
use crate::live::stage;
use crate::sys::shell::shell;
use crate::sys::{files, process};

const LIMIT: Duration = Duration::from_secs(600);
const MOST_TURNS: usize = 50;
/// Each class of usage, on the wire and in the client's result.
const CLASSES: [(&str, &str); 4] = [
    ("input_tokens", "inputTokens"),
    ("output_tokens", "outputTokens"),
    ("cache_read_input_tokens", "cacheReadInputTokens"),
    ("cache_creation_input_tokens", "cacheCreationInputTokens"),
];

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn run(host: &Host, flags: &[&str]) -> Result<i32> {
    if flags == ["--version"] {
        writeln!(io::stdout(), "{} (scripted client)", env!("CARGO_PKG_VERSION"))?;
        return Ok(0);
    }
    let flag = |name| flags.windows(2).find(|pair| pair[0] == name).map_or("", |pair| pair[1]);
    let settings: Value = read_json(flag("--settings").as_ref())?.0;
    let address = Upstream::parse(text(&settings["env"]["ANTHROPIC_BASE_URL"]), "")?;
    let caller = Caller::new(host, &address)?;
    let key = host.var("ANTHROPIC_API_KEY").unwrap_or("sk-scripted".as_ref()).to_string_lossy();
    let mut messages = vec![json!({ "role": "user", "content": files::read_stdin()? })];
    let (mut totals, mut failure) = ([0; 4], None);
    for _ in 0..MOST_TURNS {
        let request = json!({
            "model": flag("--model"),
            "system": flag("--append-system-prompt"),
            "tools": [{ "name": SHELL_TOOL }],
            "messages": messages,
        });
        let answer = caller.post("/v1/messages", &key, request.to_string().into())?;
        let reply: Value = serde_json::from_slice(&answer.body).unwrap_or_default();
        if !answer.status.is_success() {
            failure = Some(text(&reply["error"]["message"]).to_owned());
            break;
        }
        for (total, (class, _)) in totals.iter_mut().zip(CLASSES) {
            *total += reply["usage"][class].as_u64().unwrap_or(0);
        }
        let calls = items(&reply["content"]).filter(|block| block["type"] == "tool_use");
        let results: Vec<_> =
            calls.map(|call| use_tool(host, &settings, call)).collect::<Result<_>>()?;
        if results.is_empty() {
            break;
        }
        messages.push(json!({ "role": "assistant", "content": reply["content"] }));
        messages.push(json!({ "role": "user", "content": results }));
    }
    let usage: Value = CLASSES.iter().map(|class| class.1).zip(totals).collect();
    let result = json!({
        "type": "result",
        "is_error": failure.is_some(),
        "result": failure,
        "modelUsage": { flag("--model"): usage },
    });
    writeln!(io::stdout(), "{result}")?;
    Ok(failure.is_some().into())
}

fn use_tool(host: &Host, settings: &Value, call: &Value) -> Result<Value> {
    let mut payload =
        json!({ "tool_name": SHELL_TOOL, "tool_use_id": call["id"], "tool_input": call["input"] });
    let mut fire = |event: HookEvent, reply_key: &str, payload_key: &str, given: Option<Value>| {
        payload["hook_event_name"] = event.to_string().into();
        given.into_iter().for_each(|value| payload[payload_key] = value);
        for hook in items(&settings["hooks"][event.to_string()]).flat_map(|it| items(&it["hooks"]))
        {
            let Some(words) = shlex::split(text(&hook["command"])) else { continue };
            let ran =
                process::run(stage::command(host, &words), payload.to_string().as_bytes(), LIMIT)?;
            let reply: Value = serde_json::from_str(&ran.stdout).unwrap_or_default();
            if let Some(changed) = reply["hookSpecificOutput"].get(reply_key) {
                payload[payload_key] = changed.clone();
            }
        }
        io::Result::Ok(payload[payload_key].clone())
    };
    let input = fire(HookEvent::PreToolUse, "updatedInput", "tool_input", None)?;
    let output = json!({ "stdout": execute(host, text(&input["command"]))? });
    let output = fire(HookEvent::PostToolUse, "updatedToolOutput", "tool_response", Some(output))?;
    Ok(json!({ "type": "tool_result", "tool_use_id": call["id"], "content": output["stdout"] }))
}

/// The demo's two commands are built in, since Windows has no `cat`.
fn execute(host: &Host, line: &str) -> Result<String> {
    let words = shlex::split(line).unwrap_or_default();
    Ok(match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["cat", file] => files::read_text(&host.cwd.join(file))?.unwrap_or_default(),
        ["echo", text, ">", file] => {
            fs_err::write(host.cwd.join(file), text).map(|()| String::new())?
        }
        _ => {
            let ran = process::run(shell(host, line, &host.cwd), b"", LIMIT)?;
            ran.stdout + &ran.stderr
        }
    })
}

/// The demo's hook, which drops a log's routine lines.
pub(super) fn trim() -> Result<()> {
    let mut payload: Value = serde_json::from_str(&files::read_stdin()?)?;
    let shown = text(&payload["tool_response"]["stdout"]);
    let is_routine = |line: &&str| line.contains(" INFO ") || line.contains(" DEBUG ");
    let (routine, kept): (Vec<_>, Vec<_>) = shown.lines().partition(is_routine);
    if !routine.is_empty() {
        let shortened = kept.join("\n");
        payload["tool_response"]["stdout"] = shortened.into();
        let response = &payload["tool_response"];
        let output = json!({ "hookEventName": "PostToolUse", "updatedToolOutput": response });
        writeln!(io::stdout(), "{}", json!({ "hookSpecificOutput": output }))?;
    }
    Ok(())
}
