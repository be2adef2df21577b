//! Events as people and scripts browse them.

use projections::catalog::{KINDS, Kind};
use projections::event::{Entry, Header, Privacy};
use projections::ids::time_text;
use projections::ids::{Digest, Origin, Seq};
use projections::period::Period;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::value::RawValue;

use super::{Ledger, rows, view};
use crate::error::{Error, Result};

#[derive(Debug, Clone, Default)]
pub struct Search {
    /// Whole kinds, or the part before the dot.
    pub kinds: Vec<String>,
    pub period: Period,
    /// Found in the kind, the subject or the body, in any ASCII letter case.
    pub text: Option<String>,
    pub subject: Option<String>,
    /// Whose chain; this machine's if `None`.
    pub origin: Option<Origin>,
    /// Only events before this one, for paging.
    pub before: Option<Seq>,
    pub limit: u32,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Listing {
    /// The latest matches, oldest first.
    pub events: Vec<Listed>,
    /// Whether earlier events match too.
    pub more: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Listed {
    #[serde(flatten)]
    pub header: Header,
    /// Null for a kind that this release does not know.
    pub privacy: Option<Privacy>,
    pub summary: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Shown {
    #[serde(flatten)]
    pub event: Listed,
    /// Null where another machine withheld it.
    #[schemars(with = "Option<serde_json::Map<String, serde_json::Value>>")]
    pub body: Option<Box<RawValue>>,
}

fn listed(header: Header, body: Option<&str>) -> Listed {
    let kind = Kind::named(&header.kind);
    let outline = kind.zip(body).map(|(kind, body)| (kind.outline)(&header, body));
    let summary = match outline {
        _ if body.is_none() => "(withheld)".to_owned(),
        Some(Ok(outline)) => outline.summary,
        _ => "(written by a newer release)".to_owned(),
    };
    Listed { header, privacy: kind.map(|kind| kind.privacy), summary }
}

/// The `LIKE` pattern that finds `text` anywhere, with none of it taken as a wildcard.
fn containing(text: &str) -> String {
    format!("%{}%", text.replace('!', "!!").replace('%', "!%").replace('_', "!_"))
}

fn kinds_named(word: &str) -> Result<Vec<&'static str>> {
    let word = word.trim().to_lowercase();
    let names = KINDS.iter().map(|kind| kind.name);
    let found: Vec<_> = names
        .clone()
        .filter(|name| *name == word || name.split('.').next() == Some(&word))
        .collect();
    if found.is_empty() {
        let known: std::collections::BTreeSet<_> =
            names.filter_map(|name| name.split('.').next()).collect();
        let error = Error::usage("unknown-kind", format!("No kind of event is named `{word}`."));
        return Err(error.hint(format!("Use one of: {}.", Vec::from_iter(known).join(", "))));
    }
    Ok(found)
}

impl Ledger {
    pub fn search(&self, search: &Search) -> Result<Listing> {
        let kinds =
            search.kinds.iter().map(|word| kinds_named(word)).collect::<Result<Vec<_>>>()?.concat();
        let clause = "origin = ?1 AND seq < ?2
            AND (?3 = '[]' OR +kind IN (SELECT value FROM json_each(?3)))
            AND (?4 IS NULL OR at >= ?4) AND (?5 IS NULL OR at < ?5) AND (?6 IS NULL OR subject = ?6)
            AND (?7 IS NULL OR kind LIKE ?7 ESCAPE '!' OR subject LIKE ?7 ESCAPE '!' OR body LIKE ?7 ESCAPE '!')
            ORDER BY seq DESC LIMIT ?8";
        let parameters = rusqlite::params![
            search.origin.as_ref().unwrap_or(&self.origin).as_str(),
            search.before.and_then(|seq| i64::try_from(seq).ok()).unwrap_or(i64::MAX),
            serde_json::to_string(&kinds)?,
            search.period.since.map(time_text),
            search.period.until.map(time_text),
            search.subject,
            search.text.as_deref().map(containing),
            i64::from(search.limit) + 1,
        ];
        let mut listing = Listing { events: Vec::new(), more: false };
        self.select(clause, parameters, &mut |header, body| {
            listing.more = listing.events.len() == search.limit as usize;
            listing.events.extend((!listing.more).then(|| listed(header, body)));
            Ok(())
        })?;
        listing.events.reverse();
        Ok(listing)
    }

    pub fn show(&self, origin: &Origin, seq: Seq) -> Result<Shown> {
        let mut shown = None;
        let parameters = rusqlite::params![origin.as_str(), i64::try_from(seq).unwrap_or(-1)];
        self.select("origin = ? AND seq = ?", parameters, &mut |header, body| {
            let json = body.map(serde_json::from_str).transpose()?;
            shown = Some(Shown { event: listed(header, body), body: json });
            Ok(())
        })?;
        shown.ok_or_else(|| view::unknown_event(seq))
    }

    /// Visits every event in order of arrival, damaged ones too, and returns how many were damaged.
    /// One whose header is unreadable can only be counted.
    pub fn export(&self, mut visit: impl FnMut(Entry) -> Result<()>) -> Result<u64> {
        let mut select =
            self.db.prepare(&format!("SELECT {}, body FROM events ORDER BY id", rows::HEADER))?;
        let (mut found, mut damaged) = (select.query([])?, 0);
        while let Some(row) = found.next()? {
            let (header, body) = (rows::header(row), rows::body(row));
            let is_sound =
                |header: &Header| body.is_none_or(|body| Digest::of(body) == header.body_hash);
            damaged += u64::from(!header.as_ref().is_some_and(is_sound));
            if let Some(header) = header {
                visit(Entry {
                    header,
                    body: body.map(|body| String::from_utf8_lossy(body).into()),
                })?;
            }
        }
        Ok(damaged)
    }
}
