//! Finding a few of a project's workflow events without reading the others.

use projections::log::{Fault, Visit};
use projections::work::{FactLog, Pick};
use rusqlite::types::Value;

use super::Ledger;

/// These repeat the indexes of `schema.sql` word for word, or SQLite would not use them.
const BY_KEY: &str = "kind IN ('task.started', 'check.ran', 'task.closed', 'work.drained')
    AND json_valid(body)
    AND coalesce(json_extract(body, '$.fact.task'), json_extract(body, '$.fact.batch')) = ?4";
const BY_TREE: &str =
    "kind = 'check.ran' AND json_valid(body) AND json_extract(body, '$.fact.tree') = ?4";
const AFTER: &str = "id > ifnull((SELECT id FROM events WHERE origin = ?1 AND seq = ?4), 0)";

impl FactLog for Ledger {
    fn pick(
        &self,
        kind: &str,
        project: &str,
        pick: Pick<'_>,
        visit: Visit<'_>,
    ) -> Result<(), Fault> {
        // The `+` keeps SQLite off the index of subjects.
        let (plus, narrowed, value) = match pick {
            Pick::After(seq) => ("", AFTER, Value::Integer(seq as i64)),
            Pick::Key(key) => ("+", BY_KEY, Value::Text(key.to_owned())),
            Pick::Tree(tree) => ("+", BY_TREE, Value::Text(tree.to_string())),
        };
        let clause =
            format!("+origin = ?1 AND {plus}kind = ?2 AND subject = ?3 AND {narrowed} ORDER BY id");
        let parameters = rusqlite::params![self.origin.as_str(), kind, project, value];
        Ok(self.select(&clause, parameters, &mut |header, body| {
            Ok(body.map_or(Ok(()), |body| visit(&header, body))?)
        })?)
    }
}
