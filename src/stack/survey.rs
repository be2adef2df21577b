//! One look at the whole machine, which `doctor`, `verify`, `status` and `stack-review` share.

use std::collections::BTreeMap;

use projections::ids::Harness;
use projections::stack::{
    Check, CheckedBy, KNOWN, KnownTool, Level, Pair, Role, StackChecked, Tool, ToolState,
    VersionState,
};

use super::answers::{self, Memory};
use super::probes::{Probes, system};
use super::situation::{Situation, failure};
use super::verify::{self, Past};
use super::{OwnedItem, is_item, owned_now};
use crate::agents::hooks::{HookList, HookState};
use crate::agents::{AGENTS, agent};
use crate::error::Result;
use crate::host::Host;
use crate::ledger::Ledger;
use crate::optimizers::{OPTIMIZERS, wired};
use crate::setup::{self, Draft};

type HooksByAgent = BTreeMap<Harness, HookList>;

/// Probes, checks and appends the result.
pub(super) fn record(
    host: &Host,
    by: CheckedBy,
    further: impl FnOnce() -> Vec<Check>,
) -> Result<Ledger> {
    let ledger = Ledger::open(host)?;
    // `verify` and `stack-review` vouch for the stack, so they ask again.
    let is_quick = matches!(by, CheckedBy::Doctor | CheckedBy::Status);
    let memory = answers::recall(&ledger);
    let recalled = if is_quick { &memory } else { &Memory::new() };
    let probes = Probes::run(host, &OPTIMIZERS, &AGENTS, by == CheckedBy::Doctor, recalled);
    if probes.memory != memory {
        answers::keep(&ledger, &probes.memory);
    }
    wired::observe(&ledger)?;
    let hooks: HooksByAgent = AGENTS.iter().map(|it| (it.harness(), it.hooks(host))).collect();
    let last = ledger.latest::<StackChecked>(None)?;
    let mut draft = Draft::new(&ledger, "")?;
    let (history, owned) = (draft.history.clone(), owned_now(&mut draft)?);

    let mut checks = Vec::from_iter(setup::interruption(&ledger, &history)?.as_ref().map(failure));
    checks.extend(hooks.values().flat_map(|list| &list.faults).map(failure));
    checks.extend(other_hooks_and_items(host, &hooks, &owned));
    checks.extend(further());
    let mut pairs = Vec::new();
    for probe in &probes.pairs {
        let (provider, harness) = (probe.optimizer.provider(), probe.agent.harness());
        let situation = Situation { host, probes: &probes, pair: probe, hooks: &hooks[&harness] };
        let past = Past {
            history: &history,
            owned: &owned,
            last_check: last.as_ref().and_then(|last| last.body.pair(provider, harness)),
            alone_since: wired::alone_since(&ledger, provider, harness)?,
        };
        let pair = verify::pair(&draft, &situation, &past);
        let both_here = probes.has(probe.optimizer.program()) && probes.has(probe.agent.program());
        if both_here || pair.is_wired() || pair.checks.iter().any(Check::is_problem) {
            pairs.push(pair);
        }
    }
    let mut tools = Vec::new();
    for known in KNOWN.tools.iter().filter(|it| probes.tool(&it.program).is_some()) {
        let (tool, problem) = describe(host, known, &probes, &pairs, &hooks);
        tools.push(tool);
        checks.extend(problem);
    }
    ledger.append(&StackChecked { by, tools, pairs, checks })?;
    Ok(ledger)
}

/// Drift and trust of what we own besides the optimizers, and the user's hooks that lost trust.
fn other_hooks_and_items(host: &Host, hooks: &HooksByAgent, owned: &[OwnedItem]) -> Vec<Check> {
    let others = || owned.iter().filter(|it| it.item.owner.feature.base().provider().is_none());
    let mut checks: Vec<_> =
        others().filter(|it| !it.item.is_stock_file()).filter_map(verify::drift).collect();
    for (harness, list) in hooks {
        for hook in &list.hooks {
            let ours =
                others().find(|it| is_item(&it.item, hook)).map(|it| it.item.owner.to_string());
            let is_optimizer = OPTIMIZERS.iter().any(|optimizer| optimizer.recognizes(hook));
            match ours {
                Some(owner) if verify::names_missing_file(host, hook) => {
                    let message = format!("The hook of {owner} runs a program that is gone.");
                    let check = Check::new(Level::Fail, "executable-missing", message);
                    checks.push(check.path(&hook.path).fix("Plan it again."));
                }
                Some(owner) => checks.push(verify::enabled(&owner, agent(*harness), hook)),
                None if hook.state == HookState::Shifted && !is_optimizer => {
                    let whose = format!("yours for {}", hook.event);
                    checks.push(verify::enabled(&whose, agent(*harness), hook));
                }
                None => {}
            }
        }
    }
    checks.retain(Check::is_problem);
    // Several hooks of one feature share a fault.
    checks.dedup_by(|a, b| a.message == b.message && a.path == b.path);
    checks
}

fn describe(
    host: &Host,
    known: &KnownTool,
    probes: &Probes,
    pairs: &[Pair],
    hooks: &HooksByAgent,
) -> (Tool, Option<Check>) {
    let found = probes.tool(&known.program).cloned().unwrap_or_default();
    let version_state =
        KNOWN.range(&known.program).map(|range| VersionState::of(found.version.as_ref(), range));
    let problem = problem(host, known, probes, version_state);
    let involves =
        |pair: &&Pair| [pair.provider.into(), pair.harness.into()].contains(&&*known.program);
    let wired = pairs.iter().filter(involves).any(Pair::is_wired);
    let unreadable =
        known.program.parse().is_ok_and(|harness: Harness| !hooks[&harness].faults.is_empty());
    let state = match known.role {
        Role::Provider if wired && found.path.is_none() => ToolState::Broken,
        _ if found.path.is_none() => ToolState::Absent,
        _ if unreadable || found.failure.is_some() => ToolState::Broken,
        _ if problem.as_ref().is_some_and(|it| it.status == Level::Fail) => ToolState::Broken,
        _ if wired => ToolState::Configured,
        Role::Harness => ToolState::Detected,
        _ => ToolState::Installed,
    };
    let tool = Tool {
        id: known.program.clone(),
        title: known.title.clone(),
        role: known.role,
        state,
        install: found.path.is_none().then(|| known.install(system(host)).to_owned()),
        version_state: version_state.filter(|_| found.path.is_some()),
        path: found.path.map(|path| path.display().to_string().into()),
        version: found.version,
    };
    (tool, problem)
}

/// What is wrong with an installed tool by itself.
fn problem(
    host: &Host,
    known: &KnownTool,
    probes: &Probes,
    version_state: Option<VersionState>,
) -> Option<Check> {
    let found = probes.tool(&known.program)?;
    let (name, path) = (&known.title, found.path.as_ref()?);
    let mut contracts = probes.pairs.iter().filter(|it| it.optimizer.program() == known.program);
    let never_works = contracts.clone().all(|it| matches!(it.contract, Some(Err(_))));
    let complaint = contracts.find_map(|it| it.contract.clone()?.err()).filter(|_| never_works);
    let too_old = version_state == Some(VersionState::BelowRange);
    let check = match (&found.failure, complaint) {
        (Some(failure), _) => {
            let needed = matches!(known.role, Role::Harness | Role::Provider);
            let level = if needed { Level::Fail } else { Level::Warn };
            Check::new(level, "tool-unresponsive", format!("{name} {failure}."))
        }
        (None, Some(complaint)) => {
            let age = if too_old { "is older than any supported release, and " } else { "" };
            Check::new(
                Level::Fail,
                "tool-unusable",
                format!("{name} {age}fails its probe: {complaint}"),
            )
        }
        _ if too_old => Check::new(
            Level::Warn,
            "tool-too-old",
            format!("{name} is older than any reviewed release."),
        ),
        _ => return None,
    };
    Some(
        check.path(path).fix(format!("Install a current release: {}", known.install(system(host)))),
    )
}
