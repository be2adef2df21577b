//! Continuing after damage. The damaged file is kept; a new one starts from its verified prefix.

use std::path::Path;

use projections::machines::{Change, MachineChanged};
use projections::upkeep::LedgerRecovered;
use schemars::JsonSchema;
use serde::Serialize;

use super::verify::Verification;
use super::{CREATING, Identity, Ledger, create, damage, rows};
use crate::error::{Error, Exit, Result};
use crate::host::Host;
use crate::sys::files::Lock;

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Recovery {
    /// What is wrong; null if there is nothing to recover from.
    pub problem: Option<String>,
    pub kept_events: u64,
    /// Events that stay behind in the damaged file; null if they cannot be counted.
    pub left_events: Option<u64>,
    /// Where the damaged file now is; null until the recovery is approved.
    pub damaged_copy: Option<String>,
}

pub fn verification(host: &Host) -> Result<Verification> {
    Ledger::open(host)
        .and_then(|ledger| ledger.verify())
        .or_else(|error| Verification::unreadable(error, host))
}

pub fn recover(host: &Host, approved: bool) -> Result<Recovery> {
    let found = verification(&host.for_request())?;
    let kept_events = found.events + found.foreign_events;
    let count = |ledger: Ledger| {
        ledger.db.query_row("SELECT count(*) FROM events", [], |row| row.get::<_, u64>(0)).ok()
    };
    let left_events =
        Ledger::open(host).ok().and_then(count).map(|all| all.saturating_sub(kept_events));
    let mut recovery =
        Recovery { problem: found.problem, kept_events, left_events, damaged_copy: None };
    if recovery.problem.is_none() || !approved {
        return Ok(recovery);
    }

    let _creating = Lock::wait(&host.state_dir().join(CREATING))?;
    let path = Ledger::path_for(host);
    let (draft, copy) = (path.with_extension("recovering"), unused_name(host, &path));
    rebuild(host, &draft, &LedgerRecovered { kept_events, left_events })?;
    if super::frozen::has_pending_writes(host) {
        let error =
            Error::new(Exit::Conflict, "ledger-busy", "Another program has the ledger open.");
        return Err(error
            .path(path)
            .hint("Close the app and other token-harness commands, then try again."));
    }
    // The ledger's name never stands empty, so a crash here cannot start a blank one.
    fs_err::copy(&path, &copy)?;
    fs_err::File::options().write(true).open(&copy)?.sync_all()?;
    fs_err::rename(&draft, &path)?;
    Ledger::open(host)?.verify()?;
    recovery.damaged_copy = Some(copy.display().to_string());
    Ok(recovery)
}

fn unused_name(host: &Host, path: &Path) -> std::path::PathBuf {
    let day = host.now().format("%Y%m%d");
    let names =
        (1..).map(|number| path.with_file_name(format!("ledger-damaged-{day}-{number}.db")));
    names.into_iter().find(|name| !name.exists()).expect("the numbers never end")
}

/// Writes the verified prefix, and the event that says so, to a new file.
fn rebuild(host: &Host, draft: &Path, event: &LedgerRecovered) -> Result<()> {
    let old = match Ledger::open(host) {
        Err(error) if damage::is(&error) => None,
        other => Some(other?),
    };
    create(
        draft,
        &old.as_ref().map_or_else(|| Ok(Identity::random()), |old| Identity::read(&old.db))?,
    )?;
    let new = Ledger::open_file(host, draft)?;
    new.write(|| {
        if let Some(old) = &old {
            let walked = old.walk(&mut |header, body, blobs| {
                blobs.iter().try_for_each(|blob| new.put_blob(blob).map(drop))?;
                rows::insert(&new.db, header, body)
            });
            // A table that cannot be read at all has an empty prefix.
            walked
                .map(drop)
                .or_else(|error| if damage::is(&error) { Ok(()) } else { Err(error) })?;
        }
        // A foreign chain that lost its end is left out of reports until it is imported again.
        for machine in new.machines()?.latest.into_values() {
            if machine.change != Change::Forgotten
                && new.head(&machine.machine)?.seq < machine.head_seq
            {
                new.append(&MachineChanged {
                    change: Change::Forgotten,
                    filled: Vec::new(),
                    ..machine
                })?;
            }
        }
        new.append(event).map(drop)
    })
}
