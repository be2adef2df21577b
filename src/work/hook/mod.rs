//! The one entry point that agents call. A hook never runs a check, never touches a tracked file,
//! and lets the agent go on if anything fails.

use std::time::Duration;

use projections::ids::Harness;
use projections::work::guard::Decision;
use projections::work::session::HookFailed;
use schemars::JsonSchema;
use serde::Serialize;

use super::Workspace;
use super::text::{Language, refuse};
use crate::agents::hooks::HookEvent;
use crate::agents::workflow::Payload;
use crate::agents::{AGENTS, agent};
use crate::error::Result;
use crate::host::Host;

mod session;
mod tool;

/// The events that we answer.
pub const EVENTS: [HookEvent; 6] = [
    HookEvent::SessionStart,
    HookEvent::UserPromptSubmit,
    HookEvent::PreToolUse,
    HookEvent::Stop,
    HookEvent::PreCompact,
    HookEvent::SessionEnd,
];
/// How long a hook waits for a busy ledger before it spools.
const PATIENCE: Duration = Duration::from_millis(400);

/// What the agent reads on stdout. An empty reply is not printed, which leaves its own permission
/// prompts, and any other hook's rewrite, as they are.
#[derive(Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Reply {
    #[serde(skip_serializing_if = "Option::is_none")]
    decision: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hook_specific_output: Option<Specific>,
}

#[derive(Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Specific {
    hook_event_name: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    additional_context: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    permission_decision: Option<Decision>,
    #[serde(skip_serializing_if = "Option::is_none")]
    permission_decision_reason: Option<String>,
}

impl Reply {
    fn context(event: HookEvent, text: String) -> Self {
        let specific = |text| Specific {
            hook_event_name: event.into(),
            additional_context: Some(text),
            ..Specific::default()
        };
        Self {
            hook_specific_output: Some(text).filter(|it| !it.is_empty()).map(specific),
            ..Self::default()
        }
    }

    fn permission(decision: Decision, reason: String) -> Self {
        let specific = Specific {
            hook_event_name: HookEvent::PreToolUse.into(),
            additional_context: None,
            permission_decision: Some(decision),
            permission_decision_reason: Some(reason),
        };
        Self { hook_specific_output: Some(specific), ..Self::default() }
    }

    fn send_back(reason: String) -> Self {
        Self { decision: Some("block"), reason: Some(reason), hook_specific_output: None }
    }
}

/// Answers one event, named as the agents name it or in any other case (`pre-tool-use`).
pub fn handle(host: &Host, name: &str, harness: Option<Harness>, input: &str) -> Result<Reply> {
    let mut host = host.clone();
    let result = answer(&mut host, name, harness, input);
    if let Err(error) = &result {
        let failure = HookFailed {
            event: name.into(),
            code: error.code().into(),
            message: error.to_string(),
        };
        // If this fails too, the error on stderr is all that is left.
        let _ =
            Workspace::open_within(&host, Some(PATIENCE)).and_then(|it| it.journal.record(failure));
    }
    result
}

fn answer(host: &mut Host, name: &str, harness: Option<Harness>, input: &str) -> Result<Reply> {
    let spelled = name.replace(['-', '_'], "");
    let event = EVENTS.into_iter().find(|event| spelled.eq_ignore_ascii_case((*event).into()));
    let event = event.ok_or_else(|| refuse!(Usage, "unknown-hook-event", name = name))?;
    // The cause could quote the payload, so only its place is kept.
    let payload: Payload = serde_json::from_str(input).map_err(|error| {
        refuse!(Usage, "bad-hook-payload", line = error.line(), column = error.column())
    })?;
    if let Some(dir) = &payload.cwd {
        host.project = Some(host.cwd.join(dir));
        Language::follow(host);
    }
    let sender = || AGENTS.into_iter().find(|agent| agent.sent(&payload)).unwrap_or(AGENTS[0]);
    let agent = harness.map_or_else(sender, agent);
    if event == HookEvent::PreToolUse {
        return tool::before(host, agent, &payload);
    }
    if payload.agent_id.is_some() {
        return Ok(Reply::default());
    }
    session::answer(&Workspace::open_within(host, Some(PATIENCE))?, agent, event, &payload)
}
