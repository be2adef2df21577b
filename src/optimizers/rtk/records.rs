//! RTK's tracking database. Its command columns hold whole command lines, which never leave it.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use projections::ids::{Millis, Provider};
use projections::savings::{Baseline, Delivery, Reduction, Unit};
use rusqlite::{Connection, OpenFlags, OptionalExtension, Row};
use serde::{Deserialize, Serialize};

use super::Rtk;
use crate::error::Result;
use crate::host::Host;
use crate::ledger::Ledger;
use crate::optimizers::records::{FoundReductions, Operation, Records};
use crate::sources::Writer;
use crate::sources::json::LARGEST_COUNT;
use crate::sources::lines::Unreadable;
use crate::sources::{READ_LIMIT, Skipped, Source, Stop};
use crate::sys::files;

/// A report should not stall behind RTK; a locked database is read next time.
const PATIENCE: Duration = Duration::from_millis(500);

impl Records for Rtk {
    fn record_path(&self, host: &Host) -> PathBuf {
        let under = |dir: PathBuf| dir.join("rtk").join("history.db");
        let roaming =
            || Some(under(host.config_dir())).filter(|path| cfg!(windows) && path.exists());
        let local = under(host.data_dir());
        let default =
            || if local.exists() { local.clone() } else { roaming().unwrap_or(local.clone()) };
        host.path_var("RTK_DB_PATH").or_else(|| configured_path(host)).unwrap_or_else(default)
    }

    fn record_caveat(&self) -> &'static str {
        "RTK's records include commands typed in a terminal, which no model read."
    }

    fn record_sources(&self, ledger: &Ledger) -> Result<Vec<Source>> {
        let source = Source::at(self.record_path(ledger.host()), Writer::Optimizer(Provider::Rtk));
        Ok(source.map(|source| source.with_companion("-wal")).into_iter().collect())
    }

    fn read_records(
        &self,
        source: &Source,
        position: &[u8],
        found: &mut FoundReductions,
    ) -> io::Result<Stop> {
        let mut at: Position = postcard::from_bytes(position).unwrap_or_default();
        let records =
            open(&source.path).and_then(|db| at.read(&db, found)).map_err(io::Error::other)?;
        let position = postcard::to_stdvec(&at).map_err(io::Error::other)?;
        Ok(Stop { position, finished: records < READ_LIMIT, records, skipped: at.skipped })
    }
}

fn configured_path(host: &Host) -> Option<PathBuf> {
    #[derive(Deserialize)]
    struct Config {
        tracking: Tracking,
    }
    #[derive(Deserialize)]
    struct Tracking {
        database_path: PathBuf,
    }
    let text = files::read_text(&super::config_file(host)).ok()??;
    Some(host.cwd.join(toml::from_str::<Config>(&text).ok()?.tracking.database_path))
}

/// Opens RTK's database for reading only.
pub fn open(path: &Path) -> rusqlite::Result<Connection> {
    let db = Connection::open_with_flags(
        path,
        OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX,
    )?;
    db.busy_timeout(PATIENCE)?;
    Ok(db)
}

/// The last row read. Ids start again after `rtk gain --reset`, so its time must match too.
#[derive(Default, Serialize, Deserialize)]
struct Position {
    id: i64,
    timestamp: String,
    skipped: Skipped,
}

impl Position {
    fn read(&mut self, db: &Connection, found: &mut FoundReductions) -> rusqlite::Result<usize> {
        let mut columns = db.prepare("SELECT name FROM pragma_table_info('commands')")?;
        let columns: Vec<String> =
            columns.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
        if columns.is_empty() {
            return Ok(0);
        }
        let sql = "SELECT 1 FROM commands WHERE id = ? AND ifnull(CAST(timestamp AS TEXT), '') = ?";
        if db.query_row(sql, (self.id, &self.timestamp), |_| Ok(())).optional()?.is_none() {
            *self = Self { id: i64::MIN, ..Self::default() };
        }
        let project =
            if columns.iter().any(|name| name == "project_path") { "project_path" } else { "''" };
        let mut select = db.prepare(&format!(
            "SELECT id, CAST(timestamp AS TEXT), input_tokens, output_tokens, saved_tokens, {project},
                    rtk_cmd = 'rtk read' OR rtk_cmd GLOB 'rtk read *'
             FROM commands WHERE id > ? ORDER BY id LIMIT {READ_LIMIT}"
        ))?;
        let (mut rows, mut count) = (select.query([self.id])?, 0);
        while let Some(row) = rows.next()? {
            self.id = row.get(0)?;
            row.get_ref(1)?.as_str().unwrap_or_default().clone_into(&mut self.timestamp);
            match self.operation(row) {
                Some((operation, reduction)) => found.push(operation, reduction),
                None => self.skipped.add(self.id.unsigned_abs(), Unreadable::Nonsense),
            }
            count += 1;
        }
        Ok(count)
    }

    fn operation(&self, row: &Row<'_>) -> Option<(Operation, Reduction)> {
        let size = |column| row.get::<_, u64>(column).ok().filter(|size| *size <= LARGEST_COUNT);
        let at = Millis::parse(&self.timestamp)?;
        let reduction = Reduction {
            id: smol_str::format_smolstr!("{}@{}", self.id, at.get()),
            at,
            before: size(2)?,
            after: size(3)?,
            claimed: row
                .get::<_, i64>(4)
                .ok()
                .filter(|claim| claim.unsigned_abs() <= LARGEST_COUNT)?,
        };
        let operation = Operation {
            dir: row.get_ref(5).ok()?.as_str().ok().filter(|dir| !dir.is_empty()).map(Into::into),
            harness: None,
            unit: Unit::Tokens,
            delivery: Delivery::Printed,
            // `head` and `tail` become `rtk read`, which counts the whole file as its input.
            baseline: if row.get(6).unwrap_or(false) {
                Baseline::WholeFile
            } else {
                Baseline::Output
            },
        };
        Some((operation, reduction))
    }
}
