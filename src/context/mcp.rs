//! MCP servers' health, from settings, the last session's log and the last probe.

use std::collections::BTreeMap;
use std::time::Duration;

use chrono::TimeDelta;
use projections::allowance::CLOCK_SKEW;
use projections::context::Layer;
use projections::ids::{Harness, Timestamp};
use projections::mcp::{Inventory, McpProbed, Outcome, Server, Status, Witness, exposure};
use schemars::JsonSchema;
use serde::Serialize;

use super::probe;
use crate::agents::context::{Configured, Logged, Reader, server_key};
use crate::agents::{Agent, chosen_agents};
use crate::error::Result;
use crate::host::Host;
use crate::ledger::{Ledger, NameKind, Namer};

/// An older session or probe says nothing about a server now.
pub const EVIDENCE_LASTS: TimeDelta = TimeDelta::days(14);

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct McpReport {
    pub probed: bool,
    pub harnesses: Vec<HarnessServers>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct HarnessServers {
    pub harness: Harness,
    #[serde(flatten)]
    pub inventory: Inventory,
}

/// With `probe`, first starts each local server that the agent would, for at most that long.
pub fn report(host: &Host, only: Option<Harness>, probe: Option<Duration>) -> Result<McpReport> {
    let describe = |agent: &dyn Agent| {
        let servers = agent.inspect(&Reader::new(host)).servers;
        if let Some(limit) = probe {
            record(host, agent.harness(), probe::all(host, &servers, limit))?;
        }
        Ok(HarnessServers {
            harness: agent.harness(),
            inventory: inventory(host, agent, &servers)?,
        })
    };
    let harnesses = chosen_agents(host, only).into_iter().map(describe).collect::<Result<_>>()?;
    Ok(McpReport { probed: probe.is_some(), harnesses })
}

fn record(host: &Host, harness: Harness, outcomes: Vec<(&str, Outcome)>) -> Result<()> {
    if outcomes.is_empty() {
        return Ok(());
    }
    let ledger = Ledger::open(host)?;
    ledger.write(|| {
        let mut namer = Namer::new(&ledger)?;
        let project = namer.id(NameKind::Project, &project_name(host));
        let servers = outcomes.iter().map(|(name, it)| (namer.id(NameKind::McpServer, name), *it));
        let event = McpProbed { harness, project, servers: servers.collect() };
        namer.record()?;
        ledger.append(&event).map(drop)
    })
}

fn project_name(host: &Host) -> String {
    crate::sys::repo::project_of(host.project_dir()).to_string_lossy().into_owned()
}

/// What someone saw of a server, and when.
#[derive(Clone, Copy)]
struct Evidence {
    by: Witness,
    at: Timestamp,
    outcome: Outcome,
}

fn last_probe<'a>(
    host: &Host,
    harness: Harness,
    servers: &'a [Configured],
) -> Result<BTreeMap<&'a str, Evidence>> {
    let Some(ledger) = Ledger::open_existing(host)? else { return Ok(BTreeMap::new()) };
    let project = ledger.salted(NameKind::Project, &project_name(host));
    let probe =
        ledger.latest_with::<McpProbed>(Some(harness.into()), "project", project.as_str())?;
    let probe = probe.as_ref();
    let evidence = servers.iter().filter_map(|server| {
        let outcome =
            *probe?.body.servers.get(&ledger.salted(NameKind::McpServer, &server.name))?;
        Some((server.name.as_str(), Evidence { by: Witness::Probe, at: probe?.at, outcome }))
    });
    Ok(evidence.collect())
}

pub(super) fn inventory(
    host: &Host,
    agent: &dyn Agent,
    servers: &[Configured],
) -> Result<Inventory> {
    let is_recent = |at: Timestamp| (-CLOCK_SKEW..=EVIDENCE_LASTS).contains(&(host.now() - at));
    let probed = last_probe(host, agent.harness(), servers)?;
    let sighting = agent.logged_servers(host).filter(|sighting| is_recent(sighting.at));
    let (logged_at, mut logged) = sighting.map(|it| (it.at, it.servers)).unwrap_or_default();
    let in_log =
        |it: &Logged| Evidence { by: Witness::Session, at: logged_at, outcome: it.outcome };

    let mut described = Vec::new();
    for configured in servers {
        let Configured { name, layer, path, held, launch } = configured;
        let log = logged.remove(&server_key(name));
        let probe = probed.get(name.as_str()).copied().filter(|probe| is_recent(probe.at));
        let evidence = log.iter().map(in_log).chain(probe).collect();
        let missing = launch.as_ref().is_some_and(|it| probe::program(host, it).is_none());
        let known = held.or(missing.then_some(Status::ProgramMissing));
        described.push(Server {
            path: Some(path.clone()),
            remote: (*held != Some(Status::Invalid)).then_some(launch.is_none()),
            lazy: log.is_some_and(|log| log.lazy),
            ..describe(name, *layer, known, evidence)
        });
    }
    for (name, log) in logged.iter().filter(|(_, log)| log.brought_in) {
        described.push(Server {
            lazy: log.lazy,
            ..describe(name, Layer::Plugin, None, vec![in_log(log)])
        });
    }
    Ok(Inventory::of(described))
}

/// The settings decide where they can; otherwise the latest evidence does.
fn describe(
    name: &str,
    layer: Layer,
    known: Option<Status>,
    mut evidence: Vec<Evidence>,
) -> Server {
    evidence.sort_by_key(|it| it.at);
    // A session without a terminal starts servers that await approval.
    let latest = evidence.last().filter(|_| matches!(known, None | Some(Status::Unapproved)));
    let status = latest.map(|it| it.outcome.status).or(known).unwrap_or(Status::Unseen);
    let counted = evidence.iter().rev().find_map(|it| it.outcome.tools);
    let tools = counted.filter(|_| status == Status::Connected);
    Server {
        name: name.to_owned(),
        layer,
        path: None,
        remote: None,
        status,
        usability: status.usability(),
        tools,
        exposure: exposure(tools),
        lazy: false,
        seen_by: latest.map(|it| it.by),
        seen_at: latest.map(|it| it.at),
    }
}
