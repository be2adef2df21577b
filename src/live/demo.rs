//! The whole pipeline without an account: our scripted client, and a scripted model that solves the
//! controlled tasks from what it is shown.

use projections::ids::Harness;
use regex::Regex;
use serde_json::{Value, json};

use super::campaign::{self, Outcome};
use super::plan::Options;
use super::processes::Interrupt;
use super::tasks::ANSWER_FILE;
use crate::error::{Error, Result};
use crate::host::Host;
use crate::scripted::{Reply, Request, ScriptedModel};

pub fn run(host: &Host, interrupt: &Interrupt, mut request: campaign::Request) -> Result<Outcome> {
    if request.options.harness.is_some_and(|harness| harness != Harness::Claude) {
        let error = Error::usage("usage", "The demo's scripted client stands in for Claude Code.");
        return Err(error.hint("Leave out --harness."));
    }
    let model = ScriptedModel::answering(solve)?;
    request.approved = true;
    request.options = request.options.over(Options {
        harness: Some(Harness::Claude),
        arms: Some(vec!["demo-trim".into(), "demo-advice".into()]),
        model: Some("claude-sonnet-5-6".to_owned()),
        upstream: Some(model.url().to_owned()),
        demo: true,
        ..Options::default()
    });
    // The scripted client needs nothing of the user's, least of all a key.
    let needed = ["PATH", "SYSTEMROOT", "COMSPEC", "TEMP", "TMP", "TMPDIR"];
    campaign::run(&host.with_variables(|name| needed.contains(&name), []), interrupt, &request)
}

/// The next step of a controlled task. It is wrong if an arm has hidden the answer from it.
pub fn solve(request: &Request) -> Reply {
    let prompt = request.body.to_string();
    let Some([fixture]) = groups(r"shell command `cat ([\w.]+)`", &prompt) else {
        return Reply::text("This script knows only the controlled tasks.");
    };
    match &request.tool_results()[..] {
        _ if request.is_aside() => Reply::text("Scripted session"),
        [] => Reply::shell(format!("cat {fixture}")),
        [shown] => {
            let answer = answer(&prompt, shown).unwrap_or_default();
            Reply::shell(format!("echo '{answer}' > {ANSWER_FILE}"))
        }
        _ => Reply::text("Done."),
    }
}

fn groups<'a, const N: usize>(pattern: &str, text: &'a str) -> Option<[&'a str; N]> {
    Some(Regex::new(&format!("(?m-u){pattern}")).ok()?.captures(text)?.extract().1)
}

fn answer(prompt: &str, shown: &str) -> Option<Value> {
    if let Some([name]) = groups(r"definition of `(\w+)`", prompt) {
        let definition = format!(r"^function {name}\((\w+)\) \{{\s+return \w+\.limit \?\? (\d+)");
        let [parameter, fallback] = groups(&definition, shown)?;
        return Some(json!({ "parameter": parameter, "fallback": fallback }));
    }
    if let Some([request]) = groups(r"request=(\w+) aborted", shown) {
        let [code] = groups(&format!(r"request={request} failed code=(\w+)"), shown)?;
        return Some(json!({ "request": request, "code": code }));
    }
    let [id, latency] = groups(r#""id":"([\w-]+)","service":"\w+","latencyMs":(\d{4})"#, shown)?;
    Some(json!({ "id": id, "latencyMs": latency }))
}
