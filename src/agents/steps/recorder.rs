//! What every agent's log reader needs in order to turn lines into steps.

use std::collections::{BTreeMap, BTreeSet};

use projections::ids::{Millis, SessionId};
use projections::insights::{Entry, Extension, Model, Step, Tool, ToolKind};
use projections::store::{fast_hash, hash64};
use projections::usage::Tokens;
use serde::{Deserialize, Serialize};

use crate::agents::usage::FoundUsage;

/// A shorter result is not worth calling a repeat.
const SHORTEST_REREAD: usize = 256;
/// Calls that never got a result are forgotten past this many.
const MOST_PENDING: usize = 256;

/// What one read of a log yields.
#[derive(Default)]
pub struct FoundSteps {
    pub usage: FoundUsage,
    pub session: Option<SessionId>,
    pub dir: Option<String>,
    pub subagent: Option<String>,
    pub forked: bool,
    pub redated: bool,
    pub models: BTreeMap<u32, Model>,
    pub tools: BTreeMap<u32, Tool>,
    pub files: BTreeMap<u32, String>,
    pub steps: Vec<Entry>,
}

/// A call that awaits its result.
#[derive(Serialize, Deserialize)]
pub struct Call {
    pub tool: Tool,
    /// For a read: a hash of what was asked for, and the file if the tool names it.
    pub read: Option<(u64, Option<String>)>,
}

impl Call {
    pub fn new(name: &str, kind: ToolKind, target: Option<&str>) -> Self {
        Self {
            tool: Tool {
                name: name.into(),
                kind,
                target: target.map(Into::into),
                subcommand: None,
            },
            read: None,
        }
    }

    pub fn shell(name: &str, command: &str) -> Self {
        let tool = super::command::shell_tool(name, command);
        Self {
            read: super::command::prints_a_file(&tool)
                .then(|| (fast_hash(command.as_bytes()), None)),
            tool,
        }
    }
}

/// The server in a name such as `mcp__docs__search`.
pub fn mcp_server(name: &str) -> Option<&str> {
    name.strip_prefix("mcp__")?.split("__").next()
}

/// What a reader remembers between lines and between imports.
#[derive(Default, Serialize, Deserialize)]
pub struct Recorder {
    pub now: Millis,
    position: u32,
    pending: Vec<(u64, Call)>,
    /// Hashes of the reads, with their results, that the context holds.
    held: BTreeSet<u64>,
    announced: BTreeSet<u64>,
}

/// Encodes a value, without allocating if it is small.
fn with_encoded<T>(value: &impl Serialize, then: impl FnOnce(&[u8]) -> T) -> T {
    match postcard::to_slice(value, &mut [0; 128]) {
        Ok(bytes) => then(bytes),
        Err(_) => then(&postcard::to_stdvec(value).unwrap_or_default()),
    }
}

/// Numbers a name the same way in every read.
fn number<T: Serialize>(names: &mut BTreeMap<u32, T>, name: T) -> u32 {
    let number = with_encoded(&name, fast_hash) as u32;
    names.entry(number).or_insert(name);
    number
}

impl Recorder {
    /// Adds a step. `id` is what a fork's copy of it would share, or else is unique.
    pub fn step(&mut self, found: &mut FoundSteps, id: &[&[u8]], step: Step) {
        self.position += 1;
        // JSON numbers are exact up to 53 bits.
        let id = hash64(id) >> 11;
        match found.steps.last_mut() {
            Some(last) if last.2 == id => last.3 = step,
            _ => found.steps.push(Entry(self.now, self.position, id, step)),
        }
    }

    /// Adds a step that has no id of its own.
    pub fn event(&mut self, found: &mut FoundSteps, step: Step) {
        if step == Step::Compaction {
            self.held.clear();
        }
        self.step(
            found,
            &[&self.now.get().to_le_bytes(), &postcard::to_stdvec(&step).unwrap_or_default()],
            step,
        );
    }

    /// Adds the request that the usage reader has just added.
    pub fn request(
        &mut self,
        found: &mut FoundSteps,
        id: &[&[u8]],
        tokens: Tokens,
        effort: Option<&str>,
    ) {
        let Some((_, run)) = found.usage.runs.last() else { return };
        let setting = &run.setting;
        found.forked |= run.copied;
        let model = Model {
            id: setting.model.clone(),
            tier: setting.tier,
            us_only: setting.us_only,
            effort: effort.map(Into::into),
        };
        let counts = [
            tokens.input,
            tokens.cache_read,
            tokens.cache_write_5m,
            tokens.cache_write_1h,
            tokens.output,
        ];
        let step = Step::Request(number(&mut found.models, model), counts);
        self.step(found, id, step);
    }

    pub fn call(&mut self, id: &str, call: Call) {
        self.pending.truncate(MOST_PENDING);
        self.pending.insert(0, (fast_hash(id.as_bytes()), call));
    }

    pub fn pending(&mut self, id: &str) -> Option<&mut Call> {
        let id = fast_hash(id.as_bytes());
        self.pending.iter_mut().find(|call| call.0 == id).map(|call| &mut call.1)
    }

    /// Adds a call's result, of which `body` is the part that does not vary between runs.
    pub fn result(
        &mut self,
        found: &mut FoundSteps,
        id: &str,
        bytes: usize,
        body: &[u8],
    ) -> ToolKind {
        let hash = fast_hash(id.as_bytes());
        let call = self.pending.extract_if(.., |call| call.0 == hash).last().map(|call| call.1);
        let Call { tool, read } =
            call.unwrap_or_else(|| Call::new("unknown", ToolKind::Other, None));
        let (kind, tool) = (tool.kind, number(&mut found.tools, tool));
        let repeated = read.filter(|(asked, _)| {
            body.len() >= SHORTEST_REREAD && !self.held.insert(asked ^ fast_hash(body))
        });
        let step = match repeated {
            Some((_, file)) => {
                Step::Reread(tool, bytes as u64, file.map(|file| number(&mut found.files, file)))
            }
            None => Step::Result(tool, bytes as u64),
        };
        self.step(found, &[b"result", id.as_bytes()], step);
        kind
    }

    /// Adds the instructions of a skill that was invoked.
    pub fn skill(&mut self, found: &mut FoundSteps, name: &str, bytes: usize) {
        let tool =
            number(&mut found.tools, Call::new("(skill text)", ToolKind::Skill, Some(name)).tool);
        self.event(found, Step::Extra(tool, bytes as u64));
    }

    /// Notes, once a thread, that the model was told of a skill or server.
    pub fn announce(&mut self, found: &mut FoundSteps, kind: Extension, name: &str, bytes: usize) {
        if name.len() <= 100 && self.announced.insert(fast_hash(name.as_bytes()) ^ kind as u64) {
            self.event(found, Step::Loaded(kind, name.into(), bytes as u64));
        }
    }
}
