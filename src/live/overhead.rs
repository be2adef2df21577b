//! What each proxy adds to a request, measured against a loopback stub. No model is called.

use std::path::PathBuf;
use std::time::Duration;

use axum::body::Bytes;
use projections::ids::Harness;
use projections::live::{ArmName, CONTROL, ReadMode};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::arms::{Arm, Proxy, Words};
use super::caller::{Answer, Caller};
use super::processes::Family;
use super::recorder::Upstream;
use super::stage::Stage;
use super::tasks::{Shop, Task};
use super::{helper, plan, proxy};
use crate::agents::{Agent, agent};
use crate::error::{Error, Exit, Result};
use crate::scripted::{Api, Reply, ScriptedModel};

const WARM_UP: u32 = 5;
/// Looking at every process is slow, so memory is read after every so many requests.
const SAMPLE_EVERY: u32 = 10;

#[derive(Debug, Clone)]
pub struct Request {
    pub harness: Harness,
    pub arms: Vec<ArmName>,
    pub arms_file: Option<PathBuf>,
    pub requests: u32,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "ProxyOverheads")]
pub struct Overheads {
    pub harness: Harness,
    pub requests: u32,
    pub request_bytes: usize,
    /// The control's proxy is the recorder.
    pub arms: Vec<Overhead>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "ProxyOverhead")]
pub struct Overhead {
    pub arm: ArmName,
    /// Until the response has ended.
    pub added_millis: Added,
    pub added_first_byte_millis: Added,
    /// Of the whole process tree, during the requests.
    pub cpu_millis: u64,
    /// The highest sample of the tree's resident memory.
    pub peak_bytes: u64,
}

/// Each request's time through the proxy, less that of the same request sent straight to the stub.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "AddedLatency")]
pub struct Added {
    pub median: f64,
    pub p95: f64,
}

impl Added {
    fn of(pairs: &[[Answer; 2]], time: fn(&Answer) -> Duration) -> Self {
        let millis = |answer| time(answer).as_secs_f64() * 1000.0;
        let mut added: Vec<_> =
            pairs.iter().map(|[direct, through]| millis(through) - millis(direct)).collect();
        added.sort_by(f64::total_cmp);
        Self { median: added[added.len() / 2], p95: added[added.len() * 95 / 100] }
    }
}

/// A conversation with two large tool results. Each differs, so that no proxy answers from a cache.
fn conversation(api: Api, number: u32) -> (&'static str, Bytes) {
    let result = |name: &str| {
        let case = Task { name: name.into(), own: None }.case(number, ReadMode::Complete);
        case.unwrap_or_default().files.into_values().collect::<String>()
    };
    let turns = ["logs", "json"].map(|name| (format!("call_{name}_{number}"), result(name)));
    let question = json!({ "role": "user", "content": "What went wrong?" });
    let turn = |(id, text): (String, String)| match api {
        Api::Messages => {
            let call = json!({ "type": "tool_use", "id": id, "name": "Bash", "input": {} });
            let result = json!({ "type": "tool_result", "tool_use_id": id, "content": text });
            [("assistant", call), ("user", result)]
                .map(|(role, block)| json!({ "role": role, "content": [block] }))
        }
        Api::Responses => [
            json!({
                "type": "function_call", "call_id": id, "name": "exec_command", "arguments": "{}",
            }),
            json!({ "type": "function_call_output", "call_id": id, "output": text }),
        ],
    };
    let (path, model, key) = match api {
        Api::Messages => ("/v1/messages", "claude-sonnet-4-6", "messages"),
        Api::Responses => ("/v1/responses", "gpt-5.5", "input"),
    };
    let items: Vec<_> = [question].into_iter().chain(turns.into_iter().flat_map(turn)).collect();
    let body = json!({ "model": model, "max_tokens": 1000, "stream": true, key: items });
    (path, body.to_string().into())
}

pub fn measure(shop: &Shop<'_>, request: &Request) -> Result<Overheads> {
    if sysinfo::System::new().is_err() {
        let message = "CPU time and memory cannot be read on this system.";
        let error = Error::new(Exit::Unsupported, "unsupported-host", message);
        return Err(error.hint("Use Linux, macOS or Windows."));
    }
    let (host, agent) = (shop.host, agent(request.harness));
    let mut arms = plan::choose_arms(host, Some(&request.arms), request.arms_file.as_deref())?;
    if let Some((name, _)) = arms.iter().find(|it| it.0.as_str() != CONTROL && it.1.proxy.is_none())
    {
        let error = Error::usage("bad-arm", format!("The arm `{name}` has no proxy."));
        return Err(error.hint("Name only arms with one, such as headroom."));
    }
    let expected: Vec<_> = arms.iter().map(|(name, arm)| arm.expected(name)).collect();
    plan::check_arms(&expected, ReadMode::Natural, true)?;
    plan::identify(host, agent, &arms)?;
    let command = Words(helper::words(host, &["record", "{port}", "{upstream}", "{data}/wire"]));
    let (env, ready, ready_seconds, calls_directly) = Default::default();
    arms[0].1.proxy = Some(Proxy { command, env, ready, ready_seconds, calls_directly });
    let each = arms.iter().map(|(name, arm)| {
        measure_arm(shop, agent, name, arm, request.requests).map_err(|error| error.subject(name))
    });
    Ok(Overheads {
        harness: request.harness,
        requests: request.requests,
        request_bytes: conversation(agent.api(), 0).1.len(),
        arms: each.collect::<Result<_>>()?,
    })
}

fn measure_arm(
    shop: &Shop<'_>,
    agent: &dyn Agent,
    name: &ArmName,
    arm: &Arm,
    requests: u32,
) -> Result<Overhead> {
    let (stub, data) = (ScriptedModel::answering(|_| Reply::text("Done."))?, tempfile::tempdir()?);
    let (stage, family) =
        (Stage::new(shop.host, agent, arm, data.path())?, Family::new(shop.host)?);
    let (proxy, log) =
        (arm.proxy.as_ref().expect("each arm has one"), data.path().join("proxy.log"));
    let running = match proxy::start(&stage, &family, shop.interrupt, proxy, stub.url(), &log) {
        Ok(running) => running,
        Err(error) => {
            // The error names the log.
            let _kept = data.keep();
            return Err(error);
        }
    };
    let direct = Caller::new(shop.host, &Upstream::parse(stub.url(), "")?)?;
    let through = Caller::new(shop.host, &running.address)?;
    let send = |caller: &Caller, (path, body): (&str, Bytes)| {
        shop.interrupt.check()?;
        let answer = caller.post(path, "sk-overhead", body)?;
        if !answer.status.is_success() {
            let message = format!("The proxy of `{name}` answered {}.", answer.status);
            return Err(Error::failed("request-failed", message).hint("Check its command."));
        }
        Ok(answer)
    };
    let pair = |number: u32| -> Result<_> {
        let request = conversation(agent.api(), number);
        // The second of the two finds the stub warm, so they take turns.
        let (order, swapped) = ([&direct, &through], number as usize % 2);
        let mut answers =
            [send(order[swapped], request.clone())?, send(order[1 - swapped], request)?];
        answers.rotate_left(swapped);
        Ok(answers)
    };
    (0..WARM_UP).try_for_each(|number| pair(number).map(drop))?;
    let (before, mut pairs, mut peak_bytes) = (family.footprint(), Vec::new(), 0);
    for number in 0..requests {
        pairs.push(pair(WARM_UP + number)?);
        if number.is_multiple_of(SAMPLE_EVERY) {
            peak_bytes = peak_bytes.max(family.footprint().resident_bytes);
        }
    }
    let after = family.footprint();
    Ok(Overhead {
        arm: name.clone(),
        added_millis: Added::of(&pairs, |answer| answer.whole),
        added_first_byte_millis: Added::of(&pairs, |answer| answer.first_byte),
        cpu_millis: after.cpu_millis.saturating_sub(before.cpu_millis),
        peak_bytes: peak_bytes.max(after.resident_bytes),
    })
}
