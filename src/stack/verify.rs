//! The checks of one pair, from its executable up to a receipt. They are passive: no agent is run.

use projections::allowance::CLOCK_SKEW;
use projections::ids::{Digest, Timestamp};
use projections::setup::{Admission, History, ItemState};
use projections::stack::{Check, KNOWN, Level, Pair, Tier, WiredBy};

use super::probes::system;
use super::situation::{Situation, failure};
use super::{OwnedItem, is_item, rivals};
use crate::agents::Agent;
use crate::agents::hooks::{Hook, HookState};
use crate::host::Host;
use crate::setup::Draft;

/// What the ledger knows about a pair.
pub(super) struct Past<'a> {
    pub history: &'a History,
    pub owned: &'a [OwnedItem],
    pub last_check: Option<&'a Pair>,
    /// From when this agent was the only one wired to the optimizer.
    pub alone_since: Option<Timestamp>,
}

pub(super) fn pair(draft: &Draft<'_>, situation: &Situation<'_>, past: &Past<'_>) -> Pair {
    let (optimizer, agent, owner) =
        (situation.pair.optimizer, situation.pair.agent, situation.owner());
    let mut pair = Pair::unjudged(optimizer.provider(), agent.harness());
    let ours = past.owned.iter().filter(|it| it.item.owner.is_part_of(&owner));
    pair.checks.extend(ours.filter_map(drift));
    pair.tier = situation.probes.version(optimizer.program()).map(|_| Tier::Presence);
    let hooks = situation.its_hooks();
    let Some(hook) = hooks.iter().find(|it| it.state == HookState::Active).or(hooks.first()) else {
        pair.checks.push(unwired(situation));
        return pair.judged();
    };
    let is_ours = past.owned.iter().any(|it| is_item(&it.item, hook));
    pair.wired_by = Some(if is_ours { WiredBy::TokenHarness } else { WiredBy::User });
    pair.checks.extend(executable(situation, hook));
    pair.checks.extend(situation.obstacles().iter().map(failure));
    pair.checks.extend(optimizer.hook_fault(hook));
    pair.checks.push(enabled(&owner.to_string(), agent, hook));
    pair.checks.extend(side_effects(draft, situation, &hooks));

    let wiring =
        Digest::of_parts(&[hook.path.as_os_str().as_encoded_bytes(), hook.command.as_bytes()]);
    let seen = past.last_check.filter(|it| it.wiring == Some(wiring)).and_then(|it| it.since);
    let by_us = past.history.last_change(|item| item.owner == owner && is_item(item, hook));
    let now = situation.host.now();
    // A time that the clock has since gone back from would shut out every receipt, or pass for one.
    let has_come = |at: &Timestamp| *at <= now + CLOCK_SKEW;
    let since = seen.into_iter().chain(by_us.filter(|_| is_ours)).filter(has_come).max();
    let since = since.unwrap_or_else(|| modified(hook, now));
    (pair.wiring, pair.since) = (Some(wiring), Some(since));

    let works =
        hook.state == HookState::Active && !pair.checks.iter().any(|it| it.status == Level::Fail);
    if works {
        pair.receipt = optimizer.receipt(draft.ledger(), agent, since, past.alone_since);
        pair.receipt.take_if(|receipt| !has_come(&receipt.at));
        pair.tier = Some(pair.receipt.map_or(Tier::ConfigOnly, |_| Tier::Canary));
    }
    pair.checks.push(match pair.receipt {
        Some(_) => Check::new(Level::Pass, "receipt", "A real command went through it."),
        None if !works => Check::new(Level::Skip, "receipt", "No receipt counts until it can run."),
        None => Check::new(Level::NotExercised, "receipt", "No command has gone through it yet.")
            .fix(format!("Let {} run a few commands, then verify again.", agent.harness().title())),
    });
    pair.judged()
}

/// For a hook that we did not write, its file's time is the last change that we can know of.
fn modified(hook: &Hook, now: Timestamp) -> Timestamp {
    hook.path.metadata().and_then(|file| file.modified()).map_or(now, |at| now.min(at.into()))
}

pub(super) fn drift(owned: &OwnedItem) -> Option<Check> {
    let (code, fate) = match owned.state {
        ItemState::OwnedUnchanged => return None,
        ItemState::OwnedModified => ("owned-modified", "was edited"),
        ItemState::Missing => ("owned-missing", "is gone"),
    };
    let item = &owned.item;
    let message = format!("{}: {}, which token-harness wrote, {fate}.", item.owner, item.place);
    let fix = "Plan it again to restore it. To drop it, remove what is left and run `token-harness \
               uninstall`.";
    Some(Check::new(Level::Fail, code, message).path(&item.path).fix(fix))
}

fn unwired(situation: &Situation<'_>) -> Check {
    let admitted = situation.admission();
    match situation.obstacles().first() {
        Some(obstacle) => Check { status: Level::Info, ..failure(obstacle) },
        None if admitted.admission == Admission::Refused => {
            Check::new(Level::Info, "unsupported-version", admitted.reason)
        }
        None => Check::new(Level::Info, "not-wired", "Both are installed, but not wired.")
            .fix("Run `token-harness plan`."),
    }
}

fn executable(situation: &Situation<'_>, hook: &Hook) -> Option<Check> {
    let (host, tool) = (situation.host, KNOWN.tool(situation.pair.optimizer.program()));
    let message = format!("The hook of {} runs a program that is gone.", situation.owner());
    let fix =
        format!("Install it ({}), or run `token-harness uninstall`.", tool.install(system(host)));
    let check = Check::new(Level::Fail, "executable-missing", message).path(&hook.path).fix(fix);
    (!situation.probes.has(&tool.program) || names_missing_file(host, hook)).then_some(check)
}

pub(super) fn names_missing_file(host: &Host, hook: &Hook) -> bool {
    let first = hook.words().into_iter().next().filter(|it| it.contains('/') && !it.contains('='));
    let path = first.map(|word| rivals::expand(host, hook, &word));
    path.is_some_and(|path| !path.exists() && !path.to_string_lossy().contains('$'))
}

/// Whether the agent runs a hook. `whose` names it, since its command may hold a secret.
pub(super) fn enabled(whose: &str, agent: &dyn Agent, hook: &Hook) -> Check {
    let (code, problem) = match hook.state {
        HookState::Active => {
            return Check::new(Level::Pass, "hook", "The hook is there and enabled.")
                .path(&hook.path);
        }
        HookState::Untrusted => ("hook-untrusted", "is installed, but not yet trusted"),
        HookState::Modified => ("hook-modified", "changed since you trusted it"),
        HookState::Shifted => ("hook-shifted", "lost its trust when it moved in its file"),
        HookState::Disabled => ("hook-disabled", "is switched off"),
    };
    let fix = agent.trust_step().filter(|_| hook.state != HookState::Disabled);
    Check::new(Level::Warn, code, format!("The hook of {whose} {problem}."))
        .path(&hook.path)
        .fix(fix.unwrap_or("Switch hooks on again in the agent's settings."))
}

fn side_effects(draft: &Draft<'_>, situation: &Situation<'_>, hooks: &[&Hook]) -> Vec<Check> {
    let (owner, agent) = (situation.owner(), situation.pair.agent);
    let mut checks = Vec::new();
    if draft.would_change(&owner, situation.pair.guards.as_deref().unwrap_or_default()) {
        let message = format!(
            "A rule of yours that forbids or gates a command is not in force for what {owner} \
             rewrites it to."
        );
        let check = Check::new(Level::Fail, "rule-defeated", message);
        checks
            .push(check.fix("Run `token-harness plan`, which adds rules for the rewritten forms."));
    }
    if let Some(second) = hooks.iter().find(|hook| hook.command != hooks[0].command) {
        let message = format!("{owner} has two different hooks, and both run.");
        let check = Check::new(Level::Warn, "duplicate-hook", message).path(&second.path);
        checks.push(check.fix("Remove one of them."));
    }
    checks.extend(situation.sandbox_opening().map(|_| situation.sandbox_warning()));
    if draft.would_change(&owner.part("approvals"), &situation.approval_effects()) {
        checks.push(situation.prompts_warning());
    }
    let unmatched = format!("It sees shell commands only, not {}.", agent.other_tools());
    checks.push(Check::new(Level::Info, "unmatched-tools", unmatched));
    checks
}
