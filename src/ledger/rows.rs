//! Events as rows of the `events` table.

use projections::chain::time_text;
use projections::event::Header;
use projections::ids::{Digest, Origin};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Row};

use super::damage;
use crate::error::Result;

/// The columns that [`header`] reads. [`body`] reads one more after them.
pub(super) const HEADER: &str = "origin, seq, at, kind, version, subject, day, body_hash, hash";
const BODY: usize = 9;

/// Accepts only the spelling that [`insert`] writes, so that any changed byte shows.
pub(super) fn header(row: &Row<'_>) -> Option<Header> {
    fn exact<T: std::str::FromStr>(text: &str, spell: impl Fn(&T) -> String) -> Option<T> {
        text.parse().ok().filter(|value| spell(value) == text)
    }
    let text = |column| row.get_ref(column).ok()?.as_str().ok();
    let optional = |column| row.get_ref(column).ok()?.as_str_or_null().ok();
    Some(Header {
        origin: Origin::new(text(0)?),
        seq: row.get(1).ok()?,
        at: exact(text(2)?, |at| time_text(*at))?,
        kind: text(3)?.to_owned(),
        version: row.get(4).ok()?,
        subject: optional(5)?.map(str::to_owned),
        day: match optional(6)? {
            Some(day) => Some(exact(day, chrono::NaiveDate::to_string)?),
            None => None,
        },
        body_hash: exact(text(7)?, Digest::to_string)?,
        hash: exact(text(8)?, Digest::to_string)?,
    })
}

/// The body's stored bytes, or `None` if it is withheld.
pub(super) fn body<'a>(row: &'a Row<'_>) -> Option<&'a [u8]> {
    match row.get_ref(BODY) {
        Ok(ValueRef::Null) => None,
        Ok(ValueRef::Text(bytes)) => Some(bytes),
        _ => Some(&[]),
    }
}

/// An event whose body matches its hash. Only another origin's body may be absent.
pub(super) fn checked<'a>(row: &'a Row<'_>, local: &Origin) -> Result<(Header, Option<&'a str>)> {
    let damaged =
        || damage::error(format!("Event {} is damaged.", row.get::<_, i64>(1).unwrap_or(0)));
    let header = header(row).ok_or_else(damaged)?;
    match body(row) {
        None if header.origin != *local => Ok((header, None)),
        Some(bytes) if Digest::of(bytes) == header.body_hash => {
            Ok((header, Some(str::from_utf8(bytes).map_err(|_| damaged())?)))
        }
        _ => Err(damaged()),
    }
}

pub(super) fn insert(db: &Connection, header: &Header, body: Option<&str>) -> Result<()> {
    let sql = format!("INSERT INTO events ({HEADER}, body) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    db.prepare_cached(&sql)?.execute((
        header.origin.as_str(),
        header.seq,
        time_text(header.at),
        &header.kind,
        header.version,
        &header.subject,
        header.day.map(|day| day.to_string()),
        header.body_hash.to_string(),
        header.hash.to_string(),
        body,
    ))?;
    Ok(())
}
