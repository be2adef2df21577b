//! Replies in Anthropic's Messages API.

use serde_json::{Value, json};

use super::{Allowance, Exchange, Part, Usage, Wire, new_id};

pub(super) struct Messages;

fn call(tool: &str, input: &Value) -> Value {
    json!({ "type": "tool_use", "id": new_id("toolu"), "name": tool, "input": input })
}

fn block(part: &Part) -> Value {
    match part {
        Part::Text(text) => json!({ "type": "text", "text": text }),
        Part::Shell(command) => call("Bash", &json!({ "command": command })),
        Part::Call { tool, input } => call(tool, input),
    }
}

/// A block opens empty, and one delta fills it.
fn block_events(index: usize, mut block: Value) -> [Value; 3] {
    let delta = if block["type"] == "text" {
        json!({ "type": "text_delta", "text": std::mem::replace(&mut block["text"], json!("")) })
    } else {
        let input = std::mem::replace(&mut block["input"], json!({}));
        json!({ "type": "input_json_delta", "partial_json": input.to_string() })
    };
    [
        json!({ "type": "content_block_start", "index": index, "content_block": block }),
        json!({ "type": "content_block_delta", "index": index, "delta": delta }),
        json!({ "type": "content_block_stop", "index": index }),
    ]
}

fn stop_reason(parts: &[Part]) -> &'static str {
    if parts.iter().all(|part| matches!(part, Part::Text(_))) { "end_turn" } else { "tool_use" }
}

impl Wire for Messages {
    fn id_prefix(&self) -> &'static str {
        "msg"
    }

    fn events(&self, exchange: &Exchange, parts: &[Part], usage: Usage) -> Vec<Value> {
        // As in the real API, only the closing delta has the output's true count.
        let mut opening = self.whole(exchange, &[], Usage { output: 1, ..usage });
        opening["stop_reason"] = Value::Null;
        let mut events = vec![json!({ "type": "message_start", "message": opening })];
        let blocks = parts.iter().map(block).enumerate();
        events.extend(blocks.flat_map(|(index, block)| block_events(index, block)));
        events.push(json!({
            "type": "message_delta",
            "delta": { "stop_reason": stop_reason(parts), "stop_sequence": null },
            "usage": { "output_tokens": usage.output },
        }));
        events.push(json!({ "type": "message_stop" }));
        events
    }

    fn whole(&self, exchange: &Exchange, parts: &[Part], usage: Usage) -> Value {
        json!({
            "id": exchange.id,
            "type": "message",
            "role": "assistant",
            "model": exchange.request.model(),
            "content": parts.iter().map(block).collect::<Vec<_>>(),
            "stop_reason": stop_reason(parts),
            "stop_sequence": null,
            "usage": {
                "input_tokens": usage.input,
                "cache_read_input_tokens": usage.cache_read,
                "cache_creation_input_tokens": usage.cache_write,
                "cache_creation": {
                    "ephemeral_5m_input_tokens": usage.cache_write,
                    "ephemeral_1h_input_tokens": 0,
                },
                "output_tokens": usage.output,
                "service_tier": "standard",
            },
        })
    }

    fn error(&self, status: u16, message: &str) -> Value {
        let kind = match status {
            401 => "authentication_error",
            429 => "rate_limit_error",
            400..500 => "invalid_request_error",
            _ => "api_error",
        };
        json!({ "type": "error", "error": { "type": kind, "message": message } })
    }

    fn allowance_headers(&self, allowance: &Allowance) -> Vec<(String, String)> {
        let status = |used: f64| if used < 100.0 { "allowed" } else { "rejected" }.to_owned();
        let (claim, binding) = if allowance.weekly.used_percent >= 100.0 {
            ("seven_day", allowance.weekly)
        } else {
            ("five_hour", allowance.five_hour)
        };
        let name = |rest: &str| format!("anthropic-ratelimit-unified-{rest}");
        let mut headers = vec![
            (name("status"), status(binding.used_percent)),
            (name("representative-claim"), claim.to_owned()),
            (name("reset"), binding.resets_at.timestamp().to_string()),
        ];
        for (span, window) in [("5h", allowance.five_hour), ("7d", allowance.weekly)] {
            headers.extend([
                (name(&format!("{span}-status")), status(window.used_percent)),
                (name(&format!("{span}-utilization")), (window.used_percent / 100.0).to_string()),
                (name(&format!("{span}-reset")), window.resets_at.timestamp().to_string()),
            ]);
        }
        headers
    }
}
