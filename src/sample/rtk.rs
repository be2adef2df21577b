//! A made-up RTK database in RTK's own layout.

use std::path::Path;

use chrono::{SecondsFormat, TimeDelta};
use rusqlite::Connection;

use super::history::Spec;
use crate::error::Result;

const LAYOUT: &str = "
    PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
    CREATE TABLE commands (
        id INTEGER PRIMARY KEY, timestamp TEXT NOT NULL, original_cmd TEXT NOT NULL, rtk_cmd TEXT NOT NULL,
        input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL, saved_tokens INTEGER NOT NULL,
        savings_pct REAL NOT NULL, exec_time_ms INTEGER DEFAULT 0, project_path TEXT DEFAULT '');
    CREATE INDEX idx_timestamp ON commands (timestamp);
    CREATE INDEX idx_project_path_timestamp ON commands (project_path, timestamp);
    BEGIN;";

/// Writes `rows` operations, spread evenly over the days and projects of `spec`.
pub fn write(path: &Path, spec: &Spec, rows: u32) -> Result<()> {
    fs_err::create_dir_all(path.with_file_name(""))?;
    let db = Connection::open(path)?;
    db.execute_batch(LAYOUT)?;
    let mut insert = db.prepare("INSERT INTO commands VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, 3, ?)")?;
    let mut rng = fastrand::Rng::with_seed(spec.seed);
    let step = TimeDelta::days(spec.days.into()) / (rows as i32 + 1);
    for row in (1..=rows).rev() {
        let (command, before, kept_percent) = match rng.u32(..100) {
            0..2 => ("grep", rng.i64(20_000..200_000), 1),
            2..10 => ("read", rng.i64(2_000..40_000), 4),
            10..14 => ("ls", rng.i64(10..60), 130),
            14..35 => ("git log", rng.i64(20..200), 100),
            35..70 => ("git status", rng.i64(60..300), rng.i64(25..60)),
            _ => ("cargo test", rng.i64(200..900), rng.i64(20..70)),
        };
        let at = (spec.end - step * row as i32).to_rfc3339_opts(SecondsFormat::Nanos, false);
        let (after, project) =
            (before * kept_percent / 100, &spec.projects[rng.usize(..spec.projects.len())]);
        insert.execute((
            at,
            command,
            format!("rtk {command}"),
            before,
            after,
            before - after,
            100 - kept_percent,
            project,
        ))?;
    }
    Ok(db.execute_batch("COMMIT")?)
}
