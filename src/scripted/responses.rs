//! Replies in OpenAI's Responses API.

use serde_json::{Value, json};

use super::{Allowance, Exchange, Part, Request, Usage, Window, Wire, new_id};

pub(super) struct Responses;

/// Each window with its name on the wire and its length in minutes.
fn windows(allowance: &Allowance) -> [(&'static str, u32, Window); 2] {
    [("primary", 5 * 60, allowance.five_hour), ("secondary", 7 * 24 * 60, allowance.weekly)]
}

fn call(tool: &str, input: &Value) -> Value {
    let (kind, prefix, field, text) = match input.as_str() {
        Some(text) => ("custom_tool_call", "ctc", "input", text.to_owned()),
        None => ("function_call", "fc", "arguments", input.to_string()),
    };
    json!({
        "type": kind, "id": new_id(prefix), "call_id": new_id("call"), "name": tool, field: text,
    })
}

fn item(request: &Request, part: &Part) -> Value {
    match part {
        Part::Text(text) => json!({
            "type": "message",
            "id": new_id("msg"),
            "role": "assistant",
            "content": [{ "type": "output_text", "text": text }],
        }),
        Part::Shell(command) if request.offers("exec_command") => {
            call("exec_command", &json!({ "cmd": command }))
        }
        // In code mode the model reaches its tools from JavaScript.
        Part::Shell(command) => {
            let arguments = json!({ "cmd": command });
            call("exec", &json!(format!("text((await tools.exec_command({arguments})).output)")))
        }
        Part::Call { tool, input } => call(tool, input),
    }
}

impl Wire for Responses {
    fn id_prefix(&self) -> &'static str {
        "resp"
    }

    fn events(&self, exchange: &Exchange, parts: &[Part], usage: Usage) -> Vec<Value> {
        let response = self.whole(exchange, parts, usage);
        let opening =
            json!({ "id": exchange.id, "model": response["model"], "status": "in_progress" });
        let mut events = vec![json!({ "type": "response.created", "response": opening })];
        for (index, item) in response["output"].as_array().into_iter().flatten().enumerate() {
            for kind in ["response.output_item.added", "response.output_item.done"] {
                events.push(json!({ "type": kind, "output_index": index, "item": item }));
            }
        }
        events.push(json!({ "type": "response.completed", "response": response }));
        events
    }

    fn whole(&self, exchange: &Exchange, parts: &[Part], usage: Usage) -> Value {
        let input = usage.input + usage.cache_read + usage.cache_write;
        json!({
            "id": exchange.id,
            "object": "response",
            "model": exchange.request.model(),
            "status": "completed",
            "output": parts.iter().map(|part| item(&exchange.request, part)).collect::<Vec<_>>(),
            "usage": {
                "input_tokens": input,
                "input_tokens_details": {
                    "cached_tokens": usage.cache_read,
                    "cache_write_tokens": usage.cache_write,
                },
                "output_tokens": usage.output,
                "output_tokens_details": { "reasoning_tokens": 0 },
                "total_tokens": input + usage.output,
            },
        })
    }

    fn error(&self, status: u16, message: &str) -> Value {
        let kind = match status {
            429 => "usage_limit_reached",
            400..500 => "invalid_request_error",
            _ => "server_error",
        };
        json!({ "error": { "type": kind, "message": message } })
    }

    fn allowance_headers(&self, allowance: &Allowance) -> Vec<(String, String)> {
        let headers = windows(allowance).map(|(name, minutes, window)| {
            [
                (format!("x-codex-{name}-used-percent"), window.used_percent.to_string()),
                (format!("x-codex-{name}-window-minutes"), minutes.to_string()),
                (format!("x-codex-{name}-reset-at"), window.resets_at.timestamp().to_string()),
            ]
        });
        headers.concat()
    }
}

/// The answer to the usage query of a Codex that is signed in to ChatGPT.
pub(super) fn account_usage(allowance: &Allowance) -> Value {
    let reached = windows(allowance).iter().any(|(_, _, window)| window.used_percent >= 100.0);
    let mut limits = json!({ "allowed": !reached, "limit_reached": reached });
    for (name, minutes, window) in windows(allowance) {
        limits[format!("{name}_window")] = json!({
            "used_percent": window.used_percent.round() as u32,
            "limit_window_seconds": minutes * 60,
            // Required, but Codex goes by `reset_at`.
            "reset_after_seconds": 0,
            "reset_at": window.resets_at.timestamp(),
        });
    }
    json!({ "plan_type": "plus", "rate_limit": limits })
}
