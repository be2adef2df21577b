//! A verdict from nothing but an attempt's artifacts. The runner and the audit both use it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use projections::live::{Activation, CONTROL, ReadMode, Run, Slot, Verdict, sum};
use projections::usage::Tokens;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::arms::Expected;
use super::attempt::{DATA, ENDING, Ending, STDERR, WIRE, WIRE_BEHIND, WORKSPACE};
use super::files::read_json;
use super::helper::taps::{HOOK_LOG, HookCall, ServerCall, server_log};
use super::plan::Design;
use super::recorder::Tape;
use super::tasks::workflows::{CACHED_READ, TRUNCATION_MARKER};
use super::tasks::{Case, Shop};
use crate::agents::live::Account;
use crate::agents::{Agent, agent};
use crate::error::Result;
use crate::sys::documents::read_lines;
use crate::sys::files;

/// A run, with the reasons for its verdict.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "LiveFinding")]
pub struct Finding {
    #[serde(flatten)]
    pub run: Run,
    pub reasons: Vec<String>,
    /// How often each tool was completed.
    pub tools: BTreeMap<String, u32>,
    /// Provider calls that the arm's proxy made of its own. They count as the arm's.
    pub extra_requests: u32,
    /// The fullest window of the allowance, as of the last response.
    pub allowance_used_percent: Option<f64>,
    /// Whether the provider refused a request for a usage limit.
    pub limited: bool,
}

impl Finding {
    pub(super) fn bare(slot: &Slot, verdict: Verdict, reason: impl Into<String>) -> Self {
        Self {
            run: Run::without_result(slot.clone(), verdict),
            reasons: vec![reason.into()],
            tools: BTreeMap::new(),
            extra_requests: 0,
            allowance_used_percent: None,
            limited: false,
        }
    }
}

/// What an attempt's artifacts hold.
struct Evidence<'a> {
    dir: &'a Path,
    agent: &'a dyn Agent,
    arm: &'a Expected,
    front: Tape,
    behind: Option<Tape>,
    account: Account,
    hooks: Vec<HookCall>,
    servers: BTreeMap<&'a str, Vec<ServerCall>>,
}

pub(super) fn judge(shop: &Shop<'_>, design: &Design, slot: &Slot, dir: &Path) -> Result<Finding> {
    let (arm, task) = design.parts_of(slot)?;
    let evidence = Evidence::read(dir, agent(design.harness), arm)?;
    let ending: Ending = read_json(&dir.join(ENDING))?.0;
    let activation = (slot.arm.as_str() != CONTROL).then(|| evidence.activation());
    let case = task.case(slot.seed, design.read_mode);
    let (verdict, reasons) = match evidence.failure(&ending)? {
        Some((verdict, reason)) => (verdict, vec![reason]),
        None => {
            let inactive = activation.clone().and_then(Result::err);
            let unread = case.and_then(|case| evidence.reading_fault(&case, design.read_mode));
            let faults =
                Vec::from_iter(evidence.usage_fault().into_iter().chain(inactive).chain(unread));
            if !faults.is_empty() {
                (Verdict::Invalid, faults)
            } else {
                match task.evaluate(shop, slot.seed, design.read_mode, &dir.join(WORKSPACE))? {
                    Some(flaw) => (Verdict::Fail, vec![flaw]),
                    None => (Verdict::Pass, Vec::new()),
                }
            }
        }
    };
    let billed = evidence.behind.as_ref().unwrap_or(&evidence.front);
    let requests = billed.billable().count() as u32;
    let run = Run {
        slot: slot.clone(),
        verdict,
        activation: activation.map(|it| it.unwrap_or(Activation::Inactive)),
        usage: billed.usage(),
        requests,
        agent_millis: match ending {
            Ending::Exited { millis, .. } | Ending::OutOfTime { millis } => millis,
            Ending::Interrupted | Ending::Broken { .. } => 0,
        },
        millis: 0,
    };
    Ok(Finding {
        run,
        reasons,
        tools: evidence.tools(),
        extra_requests: requests.saturating_sub(evidence.front.billable().count() as u32),
        allowance_used_percent: billed.exchanges.iter().rev().find_map(|it| it.used_percent()),
        limited: evidence.front.exchanges.last().is_some_and(|it| it.status == Some(429)),
    })
}

/// The classes that a client reports.
fn classes(tokens: Tokens) -> [(&'static str, u64); 4] {
    [
        ("uncached input", tokens.input),
        ("cache reads", tokens.cache_read),
        ("cache writes", tokens.cache_write()),
        ("output", tokens.output),
    ]
}

/// Whether `text` is in `within`, as it is or quoted as JSON.
fn holds(within: &str, text: &str) -> bool {
    let quoted = serde_json::Value::from(text.trim()).to_string();
    within.replace("\r\n", "\n").contains(text.trim())
        || within.contains(&quoted[1..quoted.len() - 1])
}

impl<'a> Evidence<'a> {
    fn read(dir: &'a Path, agent: &'a dyn Agent, arm: &'a Expected) -> Result<Self> {
        let calls =
            |name: &'a String| Ok((name.as_str(), read_lines(&dir.join(server_log(name)))?));
        Ok(Self {
            front: Tape::read(&dir.join(WIRE))?,
            behind: arm.recorded_behind.then(|| Tape::read(&dir.join(WIRE_BEHIND))).transpose()?,
            account: agent.account(dir)?,
            hooks: read_lines(&dir.join(HOOK_LOG))?,
            servers: arm.servers.iter().map(calls).collect::<Result<_>>()?,
            dir,
            agent,
            arm,
        })
    }

    /// Why the client did not get to the end, if it did not.
    fn failure(&self, ending: &Ending) -> Result<Option<(Verdict, String)>> {
        let last = self.front.exchanges.last();
        let refused = last.filter(|it| it.status.is_some_and(|status| status >= 400));
        let cause = match ending {
            Ending::Interrupted => "it was interrupted".to_owned(),
            Ending::Broken { cause } => cause.clone(),
            Ending::Exited { succeeded: true, .. } if self.account.error.is_none() => {
                return Ok(None);
            }
            _ if let Some(status) = refused.and_then(|it| it.status) => {
                let said = self.account.error.as_deref().unwrap_or("no details");
                format!("the last request got HTTP {status}: {said:.200}")
            }
            _ if let Some(cause) = last.and_then(|it| it.failure.as_ref()) => {
                format!("the last request failed: {cause}")
            }
            Ending::OutOfTime { .. } => {
                return Ok(Some((Verdict::Fail, "it ran out of time".into())));
            }
            Ending::Exited { .. } => {
                let stderr = files::read_text(&self.dir.join(STDERR))?.unwrap_or_default();
                let said = self.account.error.as_deref().or(stderr.trim().lines().last());
                format!("the client failed: {:.200}", said.unwrap_or("it gave no cause"))
            }
        };
        Ok(Some((Verdict::Error, cause)))
    }

    fn usage_fault(&self) -> Option<String> {
        let total = |tape: &Tape| Some(classes(sum(tape.usage()?.values())));
        let Some(recorded) = total(&self.front) else {
            return Some("the provider's usage is missing from the recorded responses".into());
        };
        let Some(told) = self.account.tokens.map(classes) else {
            return Some("the client reported no usage".into());
        };
        if let Some(((class, ours), (_, theirs))) =
            recorded.iter().zip(&told).find(|it| it.0 != it.1)
        {
            return Some(format!(
                "totals disagree: {class} {ours} at the recorder, {theirs} at the client"
            ));
        }
        let behind = self.behind.as_ref()?;
        if total(behind).is_none() {
            return Some("no usage was recorded behind the proxy".into());
        }
        // The client must have been told exactly what the provider said of some call of the proxy's.
        let mut provided: Vec<_> = behind.billable().map(|it| it.usage).collect();
        let mut is_provided = |usage| {
            provided.iter().position(|it| *it == usage).map(|at| provided.swap_remove(at)).is_some()
        };
        let altered = self.front.billable().find(|exchange| !is_provided(exchange.usage))?;
        Some(format!("the proxy altered the usage of request {}", altered.number))
    }

    fn was_sent(&self, text: &str) -> bool {
        self.front.requests().any(|request| request.contains(text.trim()))
    }

    /// The error says why the arm was not in effect.
    fn activation(&self) -> Result<Activation, String> {
        let Expected { hooks, probe, proxied, .. } = self.arm;
        let fired = |place| self.hooks.iter().any(|call| call.place == place && call.was_heeded());
        let unlisted = self.servers.iter().find(|(_, calls)| !calls.contains(&ServerCall::Listed));
        let replacements: Vec<_> = (self.hooks.iter())
            .filter_map(|call| {
                Some(self.agent.replacement(&serde_json::from_str(&call.output).ok()?)?.to_owned())
            })
            .collect();
        let cause = if let Some(place) = hooks.iter().find(|place| !fired(**place)) {
            format!("its hook {} never fired, or always failed", place + 1)
        } else if let Some((name, _)) = unlisted {
            format!("the tools of its server `{name}` were never listed")
        } else if *proxied && self.behind.as_ref().unwrap_or(&self.front).exchanges.is_empty() {
            "no request went through its proxy".to_owned()
        } else if let Some(text) = probe.request.iter().find(|text| !self.was_sent(text)) {
            format!("no request held `{text:.40}`")
        } else if let Some(name) =
            probe.files.iter().find(|it| !self.dir.join(DATA).join(it).exists())
        {
            format!("the file `{name}` never appeared")
        } else if !replacements.is_empty() && !replacements.iter().any(|text| self.was_sent(text)) {
            "the client discarded its hook's output".to_owned()
        } else {
            let is_used = *proxied
                || !probe.request.is_empty()
                || !probe.files.is_empty()
                || self.hooks.iter().any(HookCall::did_something)
                || self.server_calls().next().is_some();
            return Ok(if is_used { Activation::Observed } else { Activation::NotExercised });
        };
        Err(format!("the arm was not in effect: {cause}"))
    }

    /// Each successful MCP call: the tool, its arguments and its result.
    fn server_calls(&self) -> impl Iterator<Item = (&str, &str, &str)> {
        self.servers.values().flatten().filter_map(|call| match call {
            ServerCall::Called { tool, arguments, result: Some(result) } => {
                Some((tool.as_str(), arguments.as_str(), result.as_str()))
            }
            _ => None,
        })
    }

    fn tools(&self) -> BTreeMap<String, u32> {
        let mut calls = BTreeSet::new();
        for request in self.front.requests() {
            let completed = request.completed_tools().into_iter();
            calls.extend(completed.map(|(id, name)| (id.to_owned(), name.to_owned())));
        }
        // The wire does not name the MCP tools that Codex calls from a script; the taps do.
        let own = calls.into_iter().map(|call| call.1).filter(|name| !name.starts_with("mcp__"));
        let mut counts = BTreeMap::new();
        for name in own.chain(self.server_calls().map(|call| format!("mcp:{}", call.0))) {
            *counts.entry(name).or_default() += 1;
        }
        counts
    }

    fn reading_fault(&self, case: &Case, mode: ReadMode) -> Option<String> {
        let (name, fixture) = case.files.get_key_value(case.fixture?)?;
        let first = || self.front.requests().find_map(|it| it.tool_results().into_iter().next());
        let (is_met, fault) = match mode {
            ReadMode::Natural => return None,
            ReadMode::Complete => (
                first().is_some_and(|it| holds(&it, fixture)) || self.reducer_had(name, fixture),
                "the first tool result did not hold the entire fixture",
            ),
            ReadMode::Truncated => (
                first().is_some_and(|it| {
                    it.contains(TRUNCATION_MARKER) && it.len() < fixture.len() / 2
                }),
                "the first tool result was not a truncated read",
            ),
            ReadMode::Mcp => (
                self.servers.is_empty()
                    || self.had_cached_read(name, fixture, case.replaced.get(name)?),
                "there was no cached read before the refresh with a diff after it",
            ),
        };
        (!is_met).then(|| fault.to_owned())
    }

    /// Whether a hook took over the first call and had all of the fixture: as output to shorten, or
    /// as the plain command that prints it.
    fn reducer_had(&self, name: &str, fixture: &str) -> bool {
        let mut calls = self.hooks.iter().filter(|call| call.command().is_some()).peekable();
        let first = calls.peek().map(|call| call.tool_use());
        let mut own = calls.filter(|call| Some(call.tool_use()) == first && call.did_something());
        own.any(|call| match call.tool_response() {
            Some(response) => holds(&response, fixture),
            None => {
                call.command() == Some(format!("cat {name}"))
                    && call.output.contains("updatedInput")
            }
        })
    }

    fn had_cached_read(&self, name: &str, before: &str, after: &str) -> bool {
        let Some((old, new)) = before.lines().zip(after.lines()).next() else { return false };
        // The first line names the table's generation.
        let shows =
            |result: &str, line: &str| line.split('"').nth(3).is_some_and(|it| result.contains(it));
        let file = name.rsplit('/').next().unwrap_or(name);
        let reads =
            self.server_calls().filter(|call| call.0 == CACHED_READ && call.1.contains(file));
        let mut results = reads.map(|call| call.2);
        results.any(|result| shows(result, old) && !shows(result, new))
            && results
                .find(|result| shows(result, new))
                .is_some_and(|result| shows(result, old) && result.len() < after.len() / 2)
    }
}
