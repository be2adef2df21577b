//! What a client sent.

use std::io;

use axum::http::{HeaderMap, header};
use serde_json::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Api {
    /// Anthropic's, which Claude Code speaks.
    Messages,
    /// OpenAI's, which Codex speaks.
    Responses,
}

impl Api {
    pub(crate) fn at(path: &str) -> Option<Self> {
        match path.rsplit('/').next()? {
            "messages" => Some(Self::Messages),
            "responses" => Some(Self::Responses),
            _ => None,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Request {
    pub api: Api,
    pub headers: HeaderMap,
    /// Untyped, since its purpose is to show exactly what a client sent.
    pub body: Value,
    /// The size of the body, uncompressed.
    pub bytes: usize,
}

impl Request {
    pub(crate) fn read(api: Api, headers: HeaderMap, body: &[u8]) -> io::Result<Self> {
        let packed = headers.get(header::CONTENT_ENCODING).is_some_and(|coding| coding == "zstd");
        let body = if packed { zstd::decode_all(body)? } else { body.to_vec() };
        Ok(Self { api, headers, body: serde_json::from_slice(&body)?, bytes: body.len() })
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn model(&self) -> &str {
        self.body["model"].as_str().unwrap_or_default()
    }

    pub fn effort(&self) -> Option<&str> {
        match self.api {
            Api::Messages => self.body["output_config"]["effort"].as_str(),
            Api::Responses => self.body["reasoning"]["effort"].as_str(),
        }
    }

    pub fn verbosity(&self) -> Option<&str> {
        self.body["text"]["verbosity"].as_str()
    }

    /// Whether any string in the request holds `text`.
    pub fn contains(&self, text: &str) -> bool {
        fn holds(value: &Value, text: &str) -> bool {
            match value {
                Value::String(string) => string.contains(text),
                Value::Array(items) => items.iter().any(|item| holds(item, text)),
                Value::Object(fields) => fields.values().any(|field| holds(field, text)),
                _ => false,
            }
        }
        holds(&self.body, text)
    }

    /// Whether the model may call this tool directly.
    pub fn offers(&self, tool: &str) -> bool {
        list(&self.body["tools"]).any(|offered| offered["name"] == tool)
    }

    /// Whether the client asks for its own ends, such as a session's title, and offers no tools.
    pub fn is_aside(&self) -> bool {
        let in_input = list(&self.body["input"]).any(|item| item["type"] == "additional_tools");
        list(&self.body["tools"]).next().is_none() && !in_input
    }

    /// The name of each tool that was called and has answered, by the call's id.
    pub fn completed_tools(&self) -> Vec<(&str, &str)> {
        let blocks = list(&self.body["messages"]).flat_map(|message| list(&message["content"]));
        let calls = blocks.chain(list(&self.body["input"])).filter_map(|item| {
            let id = item["call_id"].as_str().or(item["id"].as_str())?;
            Some((id, item["name"].as_str()?))
        });
        // A client sends a call back only together with its result.
        calls.collect()
    }

    /// The text of every tool result in the conversation, oldest first, as the model reads it.
    pub fn tool_results(&self) -> Vec<String> {
        match self.api {
            Api::Messages => list(&self.body["messages"])
                .flat_map(|message| list(&message["content"]))
                .filter(|block| block["type"] == "tool_result")
                .map(|block| text_of(&block["content"]))
                .collect(),
            Api::Responses => list(&self.body["input"])
                .filter(|item| item["type"].as_str().is_some_and(|it| it.ends_with("call_output")))
                .map(|item| text_of(&item["output"]))
                .collect(),
        }
    }
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// Both APIs give content as a string or as a list of blocks.
fn text_of(content: &Value) -> String {
    let blocks = || list(content).filter_map(|block| block["text"].as_str()).collect();
    content.as_str().map_or_else(blocks, str::to_owned)
}
