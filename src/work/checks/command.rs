//! Running one check's command, and reading what it printed.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use projections::work::check::{Cause, Check, Evidence, Standing};
use regex::Regex;

use crate::error::Result;
use crate::host::Host;
use crate::sys::files::hash_file;
use crate::sys::process::Tree;
use crate::sys::shell::{NOT_FOUND, shell};
use crate::work::digest::{Limits, digest};
use crate::work::text::t;
use crate::work::{Workspace, local_dir, relative, secrets};

/// A shell line that is ended even if we are interrupted or killed. A check has a process group of its own, so
/// on Unix a watcher in that group ends it once the pipe from us closes. Windows has job objects.
fn tethered(host: &Host, line: &str, dir: &Path) -> Command {
    const WATCHED: &str =
        r#"exec 3<&0 </dev/null; ( (read _ <&3; kill -s KILL 0) & ); exec /bin/sh -c "$0" 3<&-"#;
    if cfg!(windows) {
        return shell(host, line, dir);
    }
    let mut command = shell(host, WATCHED, dir);
    command.arg(line).stdin(Stdio::piped());
    command
}

/// Fills `evidence` in from a run. The output goes straight to a file, so its size costs no memory.
pub(super) fn run(
    workspace: &Workspace,
    check: &Check,
    line: &str,
    evidence: &mut Evidence,
) -> Result<()> {
    let logs = local_dir(&workspace.root, "checks")?;
    let output = tempfile::NamedTempFile::new_in(&logs)?;
    let mut command = tethered(&workspace.host, line, &super::dir_of(workspace, check));
    command.stdout(output.as_file().try_clone()?).stderr(output.as_file().try_clone()?);
    let limit = Duration::from_secs(check.timeout.unwrap_or(workspace.config.checks.timeout));
    let started = Instant::now();
    let status = Tree::spawn(command)?.wait(limit)?;
    evidence.duration_ms = Some(started.elapsed().as_millis() as u64);
    evidence.exit_code = status.and_then(|status| status.code());
    evidence.output_hash = Some(hash_file(output.path())?);

    let printed = || output.reopen().map(BufReader::new);
    let too_low = |least| {
        Ok::<_, std::io::Error>(
            total_percent(printed()?).is_none_or(|total| total < f64::from(least)),
        )
    };
    (evidence.result, evidence.cause) = match status {
        None => (Standing::Fail, Some(Cause::TimedOut)),
        _ if evidence.exit_code == Some(NOT_FOUND) => {
            (evidence.result, Some(Cause::MissingProgram))
        }
        Some(status) if !status.success() => (Standing::Fail, None),
        _ if check.min_percent.map(too_low).transpose()? == Some(true) => {
            (Standing::Fail, Some(Cause::BelowThreshold))
        }
        _ => (Standing::Pass, None),
    };
    let limits = match evidence.result {
        Standing::Pass => Limits { head: 0, tail: 2, failures: 0, ..Limits::CHECK },
        _ => Limits::CHECK,
    };
    let mut digested = digest(printed()?, limits)?;
    if digested.omitted_failures > 0 && evidence.result != Standing::Pass {
        digested.text += "\n";
        digested.text += &t!("digest-more-failures", count = digested.omitted_failures);
    }
    evidence.digest = Some(secrets::masked(&digested.text)).filter(|text| !text.is_empty());

    let log = logs.join(format!("{}-{}.log", evidence.task, &evidence.fingerprint.short()[..6]));
    output.persist(&log).map_err(|failure| failure.error)?;
    evidence.log = relative(&workspace.root, &log);
    Ok(())
}

/// The figure on the last summary line of coverage.py, Istanbul, `go tool cover`, llvm-cov or
/// tarpaulin.
fn total_percent(output: impl BufRead) -> Option<f64> {
    let summary = r"(?i)^\s*all files\s*\|\s*([\d.]+)|^\s*(?:total|statements)\b[^%]*?([\d.]+) ?%|^([\d.]+)% coverage";
    let summary = Regex::new(summary).expect("the pattern is valid");
    let figure = |line: Vec<u8>| {
        let line = anstream::adapter::strip_str(&String::from_utf8_lossy(&line)).to_string();
        summary.captures(&line)?.iter().skip(1).flatten().next()?.as_str().parse().ok()
    };
    output.split(b'\n').map_while(Result::ok).filter_map(figure).last()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_total_is_read_from_each_tools_summary() {
        for (output, total) in [
            ("cart.py  10  0  100%\nTOTAL   120   24    80%\n3 passed [100%]", Some(80.0)),
            ("All files |   85.5 |  70 | 90 |\n cart.js | 100 |", Some(85.5)),
            ("total:\t(statements)\t71.4%", Some(71.4)),
            ("64.29% coverage, 9/14 lines covered", Some(64.29)),
            ("tests/a.py ... [100%]", None),
        ] {
            assert_eq!(super::total_percent(output.as_bytes()), total, "{output}");
        }
    }
}
