//! HarnessTrim's `PostToolUse` hook.

use std::collections::BTreeMap;
use std::path::Path;

use projections::ids::Timestamp;
use projections::savings::{Attribution, Reduction};
use projections::stack::{Check, Level, Receipt};
use serde::Deserialize;

use super::records::Metrics;
use super::{HarnessTrim, records};
use crate::agents::Agent;
use crate::agents::hooks::{Hook, HookEvent, HookSpec};
use crate::agents::shell::{SHELL_TOOL, sample_call};
use crate::host::Host;
use crate::ledger::Ledger;
use crate::optimizers::records::{FoundReductions, Operation, Records};
use crate::optimizers::wiring::{Capability, ImporterMode, Probed, Wiring, ask, runs_hook_of};
use crate::sources::Source;
use crate::sources::lines::Format;
use crate::sys::parallel::both;
use crate::sys::shell::shell_word;
use crate::sys::{tail, version};

/// How much of the end of a metrics file is searched.
const LOOK_BACK: u64 = 4 << 20;
/// How the paths start that its installer was reviewed to write.
const REVIEWED_WRITES: [&str; 6] = [
    ".claude/skills/",
    ".claude/settings.json",
    "CLAUDE.md",
    ".codex/skills/",
    ".codex/hooks.json",
    "AGENTS.md",
];

#[derive(Deserialize)]
struct Capabilities {
    version: String,
    harnesses: BTreeMap<String, Adapter>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Adapter {
    surfaces: Vec<String>,
    write_set: Vec<String>,
}

/// The newest row that `is_wanted`, from the ends of its metrics files. The importer reports the
/// lines that cannot be read.
fn newest(
    ledger: &Ledger,
    is_wanted: impl Fn(&Operation, &Reduction) -> bool,
) -> Option<Reduction> {
    let in_source = |source: &Source| {
        tail::search(&source.path, LOOK_BACK, |bytes| {
            let (mut metrics, mut found) = (Metrics::default(), FoundReductions::default());
            for line in tail::lines_with(bytes, &["beforeChars"]) {
                let _ = metrics.read(line.trim_ascii(), source, &mut found);
            }
            let rows = found
                .runs
                .iter()
                .flat_map(|(kind, rows)| rows.iter().filter(|row| is_wanted(kind, row)));
            rows.max_by_key(|row| row.at).cloned()
        })
    };
    HarnessTrim.record_sources(ledger).ok()?.iter().filter_map(in_source).max_by_key(|row| row.at)
}

fn check_capabilities(host: &Host, program: &Path, agent: &dyn Agent) -> Probed<()> {
    let mut command = host.command(program);
    command.arg("capabilities");
    let (reply, found) = both(|| ask(host, command, b""), || version::probe_at(host, program));
    let mut capabilities = Capabilities::deserialize(reply?)
        .map_err(|_| "`harnesstrim capabilities` has an unknown shape.")?;
    let adapter = capabilities.harnesses.remove(agent.harness().into()).unwrap_or_default();
    let reviewed = |path: &String| REVIEWED_WRITES.iter().any(|known| path.starts_with(known));
    let complaint = if version::first_in(&capabilities.version) != found.version {
        "names another version than the program's"
    } else if !adapter.surfaces.iter().any(|surface| surface.contains("PostToolUse")) {
        "no longer offers a PostToolUse hook"
    } else if !adapter.write_set.iter().all(reviewed) {
        "declares a write outside the reviewed set"
    } else {
        return Ok(());
    };
    Err(format!("`harnesstrim capabilities` {complaint}."))
}

fn check_reduction(host: &Host, program: &Path, agent: &dyn Agent) -> Probed<()> {
    let passes =
        (0..30).map(|n| format!("PASS src/unit{n}.test.js\n  ✓ handles case {n} (2 ms)\n"));
    let output = passes.collect::<String>() + "FAIL src/last.test.js\nTests: 1 failed, 30 passed";
    let call = sample_call(HookEvent::PostToolUse, "npm test", Some(agent.tool_response(&output)));
    // Without `--metrics` it records nothing.
    let mut command = host.command(program);
    command.args(["hook", agent.harness().into()]);
    match agent.replacement(&ask(host, command, &call)?) {
        Some(_) => Ok(()),
        None => Err(format!("{} would discard HarnessTrim's reply.", agent.harness().title())),
    }
}

impl Wiring for HarnessTrim {
    fn capability(&self) -> Capability {
        Capability::ReplacesOutput
    }

    fn reducer_arguments(&self, _: Option<&str>) -> Vec<&'static str> {
        vec!["reduce"]
    }

    fn hook(&self, host: &Host, agent: &dyn Agent) -> HookSpec {
        let metrics = shell_word(&self.record_path(host));
        let command = format!("harnesstrim hook {} --metrics {metrics}", agent.harness());
        HookSpec {
            event: HookEvent::PostToolUse,
            matcher: Some(SHELL_TOOL),
            command,
            timeout: None,
        }
    }

    fn recognizes(&self, hook: &Hook) -> bool {
        runs_hook_of(hook, "harnesstrim")
    }

    fn hook_fault(&self, hook: &Hook) -> Option<Check> {
        let message = "The HarnessTrim hook has no --metrics, so nothing that it does is recorded.";
        let check = Check::new(Level::Warn, "metrics-missing", message).path(&hook.path);
        let fix = "Remove that hook, then run `token-harness plan`.";
        (!hook.words().iter().any(|word| word.starts_with("--metrics"))).then(|| check.fix(fix))
    }

    fn probe(&self, host: &Host, program: &Path, agent: &dyn Agent) -> Probed<()> {
        let (capable, reduces) = both(
            || check_capabilities(host, program, agent),
            || check_reduction(host, program, agent),
        );
        capable.and(reduces)
    }

    fn receipt(
        &self,
        ledger: &Ledger,
        agent: &dyn Agent,
        since: Timestamp,
        _: Option<Timestamp>,
    ) -> Option<Receipt> {
        let row = newest(ledger, |kind, row| {
            kind.harness == Some(agent.harness()) && row.after < row.before
        })?;
        let at = Timestamp::from_timestamp_millis(row.at.get()).filter(|at| *at > since)?;
        Some(Receipt { at, attribution: Attribution::Native })
    }

    fn importer_mode(&self, ledger: &Ledger) -> ImporterMode {
        match newest(ledger, |_, _| true) {
            Some(row) if records::is_made_up(&row.id) => ImporterMode::Legacy,
            Some(_) => ImporterMode::Native,
            None => ImporterMode::Unavailable,
        }
    }
}
