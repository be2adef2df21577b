//! RTK's `PreToolUse` hook.

use std::path::{Path, PathBuf};
use std::process::Command;

use projections::ids::Timestamp;
use projections::savings::Attribution;
use projections::stack::Receipt;
use rusqlite::Connection;
use semver::Version;

use super::{Rtk, records};
use crate::agents::Agent;
use crate::agents::hooks::{Hook, HookEvent, HookSpec};
use crate::agents::shell::{SHELL_TOOL, sample_call};
use crate::host::Host;
use crate::ledger::Ledger;
use crate::optimizers::records::Records;
use crate::optimizers::wiring::{Capability, ImporterMode, Probed, Wiring, ask, runs_hook_of};
use crate::sys::{process, version};

const DECISIONS: &str = "hook_decisions WHERE rewritten_cmd IS NOT NULL";
const REDUCTIONS: &str = "commands WHERE input_tokens > output_tokens";

/// Sends the hook one command, with a scratch database in place of the user's.
fn exchange(
    host: &Host,
    program: &Path,
    agent: &dyn Agent,
    command: &str,
    prepare: impl FnOnce(&mut Command, &Path),
) -> Probed<Option<String>> {
    let scratch = tempfile::tempdir().map_err(|error| format!("No scratch directory: {error}."))?;
    let mut hook = host.command(program);
    hook.args(["hook", agent.harness().into()]).env("RTK_TELEMETRY_DISABLED", "1");
    hook.env("RTK_DB_PATH", scratch.path().join("history.db"));
    prepare(&mut hook, scratch.path());
    let reply = ask(host, hook, &sample_call(HookEvent::PreToolUse, command, None))?;
    Ok(reply["hookSpecificOutput"]["updatedInput"]["command"].as_str().map(str::to_owned))
}

fn open(host: &Host) -> Option<Connection> {
    records::open(&Rtk.record_path(host)).ok()
}

/// The time of the newest of some rows. It fails if their table is missing.
fn newest(db: &Connection, rows: &str) -> rusqlite::Result<Option<Timestamp>> {
    let sql = format!("SELECT (SELECT timestamp FROM {rows} ORDER BY id DESC LIMIT 1)");
    let text: Option<String> = db.query_row(&sql, [], |row| row.get(0))?;
    Ok(text.and_then(|text| text.parse().ok()))
}

impl Wiring for Rtk {
    fn capability(&self) -> Capability {
        Capability::RewritesCommands
    }

    fn reducer_arguments(&self, command: Option<&str>) -> Vec<&'static str> {
        const FILTERS: [&str; 10] = [
            "cargo-test",
            "pytest",
            "go-test",
            "vitest",
            "tsc",
            "mypy",
            "git-log",
            "git-diff",
            "git-status",
            "grep",
        ];
        let words = format!("-{}-", command.unwrap_or_default().replace(' ', "-"));
        match FILTERS.into_iter().find(|filter| words.contains(&format!("-{filter}-"))) {
            Some(filter) => vec!["pipe", "--filter", filter],
            None => vec!["pipe"],
        }
    }

    fn hook(&self, _: &Host, agent: &dyn Agent) -> HookSpec {
        let command = format!("rtk hook {}", agent.harness());
        HookSpec { event: HookEvent::PreToolUse, matcher: Some(SHELL_TOOL), command, timeout: None }
    }

    fn recognizes(&self, hook: &Hook) -> bool {
        runs_hook_of(hook, "rtk") || hook.words().iter().any(|it| it.ends_with("rtk-rewrite.sh"))
    }

    fn settings_file(&self, host: &Host) -> Option<PathBuf> {
        Some(super::config_file(host))
    }

    fn probe(&self, host: &Host, program: &Path, agent: &dyn Agent) -> Probed<()> {
        // RTK leaves a command alone that the user's Claude Code settings deny.
        let without_rules = |hook: &mut Command, scratch: &Path| {
            hook.env("CLAUDE_CONFIG_DIR", scratch).current_dir(scratch);
        };
        match exchange(host, program, agent, "git status && ls", without_rules) {
            Ok(Some(rewritten)) if rewritten.contains("rtk ") => Ok(()),
            failed => Err(format!(
                "{} This `rtk` may be another program: `cargo install rtk` gets Rust Type Kit.",
                failed.err().unwrap_or_else(|| "The hook rewrote nothing.".to_owned())
            )),
        }
    }

    fn rewritten_samples(&self) -> &'static str {
        include_str!("rewritten.txt")
    }

    fn rewrite(
        &self,
        host: &Host,
        program: &Path,
        agent: &dyn Agent,
        command: &str,
    ) -> Probed<Option<String>> {
        exchange(host, program, agent, command, |_, _| {})
    }

    fn receipt(
        &self,
        ledger: &Ledger,
        agent: &dyn Agent,
        since: Timestamp,
        alone_since: Option<Timestamp>,
    ) -> Option<Receipt> {
        let host = ledger.host();
        let native = |at| Receipt { at, attribution: Attribution::Native };
        if let Some(at) = agent.last_rewrite(host, "rtk", since) {
            return Some(native(at));
        }
        let db = open(host)?;
        if let (true, Ok(decided)) = (agent.is_named_in_records(), newest(&db, DECISIONS)) {
            return decided.filter(|at| *at > since).map(native);
        }
        let at = newest(&db, REDUCTIONS).ok()??;
        (at > since.max(alone_since?))
            .then_some(Receipt { at, attribution: Attribution::ByExclusion })
    }

    fn importer_mode(&self, ledger: &Ledger) -> ImporterMode {
        match open(ledger.host())
            .map(|db| [REDUCTIONS, DECISIONS].map(|rows| newest(&db, rows).is_ok()))
        {
            Some([true, true]) => ImporterMode::Native,
            Some([true, false]) => ImporterMode::Legacy,
            _ => ImporterMode::Unavailable,
        }
    }

    /// From 1.0 the plain archive adds an engine under another licence. Only who has it gets it.
    fn release_archive(&self, host: &Host, program: &Path, version: &Version) -> Option<String> {
        let mut help = host.command(program);
        help.arg("--help");
        let has_engine =
            process::run(help, b"", version::time_limit(host)).ok()?.stdout.contains("llm-proxy");
        let edition = if version.major == 0 || has_engine { "rtk" } else { "rtk-oss" };
        let platform = match std::env::consts::OS {
            "linux" => "unknown-linux-musl.tar.gz",
            "macos" => "apple-darwin.tar.gz",
            "windows" => "pc-windows-msvc.zip",
            _ => return None,
        };
        Some(format!("{edition}-{}-{platform}", std::env::consts::ARCH))
    }
}
