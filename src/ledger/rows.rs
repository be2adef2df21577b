//! Events as rows of the `events` table.

use chrono::{DateTime, NaiveDate};
use projections::event::Header;
use projections::ids::time_text;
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
    let time = |text: &str| {
        let at = DateTime::parse_from_rfc3339(text).ok()?.to_utc();
        matches!(text.as_bytes().get(10..), Some([b'T', .., b'.', _, _, _, b'Z'])).then_some(at)
    };
    let digest =
        |text: &str| text.parse().ok().filter(|_| !text.bytes().any(|it| it.is_ascii_uppercase()));
    let text = |column| row.get_ref(column).ok()?.as_str().ok();
    let optional = |column| row.get_ref(column).ok()?.as_str_or_null().ok();
    Some(Header {
        origin: Origin::new(text(0)?),
        seq: row.get(1).ok()?,
        at: time(text(2)?)?,
        kind: text(3)?.to_owned(),
        version: row.get(4).ok()?,
        subject: optional(5)?.map(str::to_owned),
        day: match optional(6)? {
            Some(day) => Some(day.parse().ok().filter(|it: &NaiveDate| it.to_string() == day)?),
            None => None,
        },
        body_hash: digest(text(7)?)?,
        hash: digest(text(8)?)?,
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
