//! JSON-RPC with a child process, one message a line, under one time limit.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;

use super::process::Tree;

/// The most that is read from the child in all.
const OUTPUT_LIMIT: u64 = 64 << 20;
/// How long the child has to end by itself once its input is closed.
const GRACE: Duration = Duration::from_millis(300);

/// Why a request got no usable answer. None of these quotes the child, which may hold secrets.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("it could not be started ({})", .0.kind())]
    NotStarted(io::Error),
    #[error("it did not answer in time")]
    TimedOut,
    #[error("it ended without answering")]
    Ended,
    #[error("it refused the request with code {code}")]
    Refused { code: i64, message: String },
    #[error("its answer has an unknown form")]
    Unreadable,
}

#[derive(Deserialize)]
struct Incoming {
    id: u64,
    /// Present in the child's own requests, whose ids are not ours.
    method: Option<IgnoredAny>,
    result: Option<Box<RawValue>>,
    error: Option<Refusal>,
}

#[derive(Deserialize)]
struct Refusal {
    code: i64,
    #[serde(default)]
    message: String,
}

/// A running child. Dropping it ends the child and its descendants.
pub struct Peer {
    tree: Tree,
    stdin: Option<ChildStdin>,
    answers: Receiver<Incoming>,
    deadline: Instant,
    last_id: u64,
}

impl Peer {
    /// Starts the child. All requests together must be answered within `limit`.
    pub fn start(mut command: Command, limit: Duration) -> Result<Self, Failure> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut tree = Tree::spawn(command).map_err(Failure::NotStarted)?;
        let stdin = tree.0.stdin().take();
        let stdout = tree.0.stdout().take().ok_or(Failure::Ended)?;
        let (sender, answers) = mpsc::channel();
        thread::spawn(move || {
            let lines = BufReader::new(stdout.take(OUTPUT_LIMIT)).split(b'\n');
            lines
                .map_while(Result::ok)
                .filter_map(|line| serde_json::from_slice::<Incoming>(&line).ok())
                .filter(|message| message.method.is_none())
                .try_for_each(|answer| sender.send(answer))
        });
        Ok(Self { tree, stdin, answers, deadline: Instant::now() + limit, last_id: 0 })
    }

    pub fn request<T: DeserializeOwned>(
        &mut self,
        method: &str,
        params: impl Serialize,
    ) -> Result<T, Failure> {
        self.last_id += 1;
        let id = self.last_id;
        self.send(json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }))?;
        let answer = loop {
            let left = self.deadline.checked_duration_since(Instant::now());
            match self.answers.recv_timeout(left.ok_or(Failure::TimedOut)?) {
                Ok(answer) if answer.id == id => break answer,
                Ok(_) => {}
                Err(RecvTimeoutError::Timeout) => return Err(Failure::TimedOut),
                Err(RecvTimeoutError::Disconnected) => return Err(Failure::Ended),
            }
        };
        if let Some(Refusal { code, message }) = answer.error {
            return Err(Failure::Refused { code, message });
        }
        let result = answer.result.as_deref().map_or("null", RawValue::get);
        serde_json::from_str(result).map_err(|_| Failure::Unreadable)
    }

    pub fn notify(&mut self, method: &str) -> Result<(), Failure> {
        self.send(json!({ "jsonrpc": "2.0", "method": method }))
    }

    fn send(&mut self, message: serde_json::Value) -> Result<(), Failure> {
        let stdin = self.stdin.as_mut().ok_or(Failure::Ended)?;
        stdin.write_all(format!("{message}\n").as_bytes()).map_err(|_| Failure::Ended)
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        self.stdin = None;
        let _ = self.tree.wait(GRACE);
    }
}
