//! What `doctor`, `status`, `verify` and `stack-review` print alike.

use projections::savings::Attribution;
use projections::stack::{Check, Evidence, Level, Pair, StackView};

use crate::cli::screen::{Screen, Tone};
use crate::error::Exit;
use crate::wording::format;

pub(super) fn line(screen: &mut Screen, check: &Check) {
    let tone = match check.status {
        Level::Fail => Tone::Bad,
        Level::Warn => Tone::Warn,
        Level::Pass => Tone::Good,
        _ => Tone::Plain,
    };
    screen.toned(tone, format!("  {}: {}", check.status, check.message));
    if let Some(path) = check.path.as_ref().filter(|_| check.is_problem() || screen.verbose) {
        screen.note(format!("    file: {}", screen.host.tilde(path)));
    }
    if let Some(fix) = &check.remediation {
        screen.line(format!("    {}: {fix}", if check.is_problem() { "fix" } else { "hint" }));
    }
}

pub(super) fn exit(stack: &StackView) -> Exit {
    if stack.check.has_failure() { Exit::Problems } else { Exit::Ok }
}

/// The command that mends or completes the stack, else `otherwise`.
pub(super) fn next(stack: &StackView, otherwise: &'static str) -> &'static str {
    let all = stack.check.checks.iter().chain(stack.check.pairs.iter().flat_map(|it| &it.checks));
    let has = |codes: &[&str]| all.clone().any(|check| codes.contains(&check.code.as_str()));
    if has(&["transaction-interrupted"]) {
        "rollback"
    } else if has(&["rule-defeated", "owned-modified", "owned-missing"]) {
        "plan"
    } else if has(&["provider-too-old"]) {
        "update"
    } else if stack.check.has_failure() {
        // The fix is the user's own to make.
        "doctor"
    } else if has(&["not-wired"]) {
        "plan"
    } else if stack.fingerprint.0.is_empty() {
        "history"
    } else {
        otherwise
    }
}

pub(super) fn evidence(screen: &Screen, pair: &Pair) -> String {
    match (pair.evidence, pair.receipt) {
        (Evidence::Failed, _) => "failed".to_owned(),
        (Evidence::Unavailable, _) => "not wired".to_owned(),
        (_, None) => "not exercised".to_owned(),
        (_, Some(receipt)) => {
            let inferred = receipt.attribution == Attribution::ByExclusion;
            let how = if inferred { " (by exclusion)" } else { "" };
            format!("observed {} ago{how}", format::duration(screen.host.now() - receipt.at))
        }
    }
}
