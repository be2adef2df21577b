//! The sample's allowance readings, instruction files and MCP servers.

use chrono::TimeDelta;
use projections::allowance::{AllowanceObserved, FIVE_HOURS, Gauge, Source, WEEK};
use projections::ids::Harness;
use serde_json::json;

use crate::agents::claude::Claude;
use crate::error::Result;
use crate::host::Host;
use crate::ledger::Ledger;

/// Minutes ago, then the percent used of the five-hour and weekly windows.
const READINGS: [(Harness, Source, i64, f64, f64); 4] = [
    (Harness::Claude, Source::StatusLine, 46, 38.0, 29.0),
    (Harness::Claude, Source::StatusLine, 1, 62.0, 33.0),
    (Harness::Codex, Source::SessionLog, 50, 14.0, 36.0),
    (Harness::Codex, Source::SessionLog, 2, 21.0, 37.0),
];

pub(super) fn readings(host: &Host) -> Result<()> {
    let ledger = Ledger::open(host)?;
    let from_now = |minutes| host.now() + TimeDelta::minutes(minutes);
    ledger.write(|| {
        for (harness, source, ago, five_hour, weekly) in READINGS {
            let gauges = [(FIVE_HOURS, five_hour, 135), (WEEK, weekly, 5_200)].map(
                |(minutes, used, left)| Gauge::main(Some(minutes), used, Some(from_now(left))),
            );
            let gauges = gauges.into_iter().flatten().collect();
            ledger.append(&AllowanceObserved::new(harness, source, from_now(-ago), gauges))?;
        }
        Ok(())
    })
}

pub(super) fn context(host: &Host) -> Result<()> {
    let rules =
        |count| "- Run the tests of a package before you change its interface.\n".repeat(count);
    let remote = |name| json!({ "type": "http", "url": format!("https://{name}.example/mcp") });
    let servers = json!({ "mcpServers": {
        "tracker": remote("tracker"),
        "database": { "command": "storefront-db-mcp" },
    }});
    let (home, project) = (host.home(), host.project_dir());
    let tools: Vec<_> = (1..=23).map(|number| format!("mcp__tracker__tool{number}")).collect();
    let offered = json!({
        "type": "attachment",
        "timestamp": host.now() - TimeDelta::minutes(48),
        "attachment": { "type": "deferred_tools_delta", "addedNames": tools },
    });
    let sessions = Claude.project_state_dir(host, project).unwrap_or_else(|| home.to_owned());
    for (path, text) in [
        (sessions.join("tools.jsonl"), format!("{offered}\n")),
        (home.join(".claude/CLAUDE.md"), rules(20)),
        (home.join(".claude/skills/release/SKILL.md"), "---\nname: release\n---\n".to_owned()),
        (home.join(".claude.json"), servers.to_string()),
        (home.join(".codex/AGENTS.md"), rules(12)),
        (project.join("CLAUDE.md"), format!("@docs/style.md\n\n{}", rules(190))),
        (project.join("docs/style.md"), rules(110)),
        (project.join("AGENTS.md"), rules(90)),
    ] {
        fs_err::create_dir_all(path.with_file_name(""))?;
        fs_err::write(path, text)?;
    }
    Ok(())
}
