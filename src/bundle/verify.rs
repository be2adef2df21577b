//! Checking a bundle with no ledger and no network.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;

use chrono::{NaiveDate, TimeDelta};
use projections::catalog::Kind;
use projections::evidence::{RULES, Reports};
use projections::ids::{Digest, Origin, Timestamp};
use projections::log::Fault;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::read::{Parsed, read};
use super::schema;
use super::{Bundle, Events, FORMAT, Statement};
use crate::error::{Error, Exit, Result};
use crate::ledger::signing;

/// Logarithms differ in their last digits between platforms.
const TOLERANCE: f64 = 1e-12;
const SHORTEST_FINGERPRINT: usize = 16;

/// What is wrong with a bundle, and where.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Flaw {
    /// A JSON pointer into the bundle.
    pub place: String,
    pub cause: String,
}

impl Flaw {
    pub(super) fn new(place: impl Into<String>, cause: impl Into<String>) -> Self {
        Self { place: place.into(), cause: cause.into() }
    }

    pub(super) fn event(index: usize, cause: impl Display) -> Self {
        Self::new(format!("/events/{index}"), format!("should be event {}, but {cause}", index + 1))
    }

    pub fn into_error(self, path: &Path) -> Error {
        let message = match self.place.as_str() {
            "/" => format!("The file {}.", self.cause),
            place => format!("The bundle does not verify: {place} {}.", self.cause),
        };
        Error::new(Exit::Problems, "bundle-invalid", message)
            .subject(self.place)
            .path(path)
            .hint("Do not rely on its figures. Ask the sender to export it again.")
    }
}

/// Who made a bundle, and what it holds.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Contents {
    pub origin: Origin,
    /// Whether it is of the made-up sample of `--demo`.
    pub sample: bool,
    /// Of the signer's key.
    pub fingerprint: String,
    pub created_at: Timestamp,
    pub events: u64,
    pub head: Digest,
    /// How many bodies of each kind it holds.
    pub disclosed: BTreeMap<String, u64>,
    /// The events of which it holds only the header.
    pub withheld: u64,
    /// The first and last UTC day that it holds records of.
    pub days: Option<(NaiveDate, NaiveDate)>,
    /// Whether it holds the names of projects, branches, files and tools.
    pub names: bool,
}

impl Bundle {
    pub fn contents(&self) -> Contents {
        let Statement { origin, key, head_seq, head, bodies, inputs, .. } = &self.statement;
        let headers =
            self.events.0.iter().filter(|entry| entry.body.is_some()).map(|entry| &entry.header);
        let mut disclosed = BTreeMap::new();
        headers.clone().for_each(|header| *disclosed.entry(header.kind.clone()).or_default() += 1);
        let days = headers.filter_map(|header| header.day);
        Contents {
            origin: origin.clone(),
            sample: self.statement.sample,
            fingerprint: key.fingerprint(),
            created_at: inputs.now,
            events: *head_seq,
            head: *head,
            disclosed,
            withheld: head_seq - bodies,
            days: days.clone().min().zip(days.max()),
            names: inputs.names,
        }
    }
}

/// Reads and checks a bundle. `signer` is the fingerprint that its key must have, or the start of it.
pub fn verify(path: &Path, signer: Option<&str>) -> Result<Result<Bundle, Flaw>> {
    let signer = signer.map(fingerprint).transpose()?;
    let parsed = read(path)?;
    refuse_unsupported(&parsed).map_err(|error| error.path(path))?;
    Ok(check(parsed).and_then(|bundle| {
        let found = bundle.statement.key.fingerprint();
        match signer.filter(|signer| !found.starts_with(signer)) {
            Some(signer) => {
                Err(Flaw::new("/key", format!("has the fingerprint {found}, not {signer}")))
            }
            None => Ok(bundle),
        }
    }))
}

/// Like [`verify`], for a command that cannot go on without the bundle.
pub fn verified(path: &Path, signer: Option<&str>) -> Result<Bundle> {
    verify(path, signer)?.map_err(|flaw| flaw.into_error(path))
}

fn fingerprint(typed: &str) -> Result<String> {
    let digits = typed.replace([' ', ':', '-'], "").to_lowercase();
    if digits.len() < SHORTEST_FINGERPRINT || !digits.bytes().all(|digit| digit.is_ascii_hexdigit())
    {
        let error = Error::usage(
            "bad-fingerprint",
            format!("--key needs at least {SHORTEST_FINGERPRINT} hex digits."),
        );
        return Err(error.hint("Ask the sender for the fingerprint that `bundle export` printed."));
    }
    Ok(digits)
}

fn refuse_unsupported(parsed: &Parsed) -> Result<()> {
    let format = parsed.frame.get("format").and_then(Value::as_str);
    let later_format = format
        .filter(|it| *it != FORMAT && it.starts_with(FORMAT.trim_end_matches(char::is_numeric)));
    let rules = parsed
        .frame
        .get("ruleVersion")
        .and_then(Value::as_u64)
        .filter(|it| *it != u64::from(RULES));
    let headers =
        parsed.events.0.iter().filter(|entry| entry.body.is_some()).map(|entry| &entry.header);
    let later_kind = headers
        .into_iter()
        .find(|it| Kind::named(&it.kind).is_some_and(|kind| it.version > kind.version));
    let what = match (later_format, rules, later_kind) {
        (Some(format), ..) => format!("the format {format}"),
        (_, Some(rules), _) => format!("rule version {rules}"),
        (.., Some(header)) => format!("version {} of `{}`", header.version, header.kind),
        _ => return Ok(()),
    };
    let message = format!(
        "The bundle uses {what}, which this release cannot check. That does not make it wrong."
    );
    Err(Error::new(Exit::Unsupported, "unsupported-bundle", message)
        .hint("Update token-harness, or use the release that exported it."))
}

fn check(parsed: Parsed) -> Result<Bundle, Flaw> {
    let Parsed { frame, events, head, flaw } = parsed;
    flaw.map_or(Ok(()), Err)?;
    let mut frame = Value::Object(frame);
    schema::check_frame(&frame)?;
    let statement = Statement::deserialize(&frame)
        .map_err(|error| Flaw::new("/", format!("is not a bundle: {error}")))?;
    if head.seq < statement.head_seq {
        return Err(Flaw::event(events.0.len(), "it is missing"));
    }
    if (head.seq, head.hash) != (statement.head_seq, statement.head) {
        return Err(Flaw::new("/head", "is not where the events end"));
    }
    check_events(&events, &statement)?;
    check_reports(&events, &statement, &frame["reports"])?;

    let mut take = |field| frame.as_object_mut().and_then(|fields| fields.remove(field));
    let signature =
        take("signature").and_then(|it| it.as_str().map(str::to_owned)).unwrap_or_default();
    take("events");
    if !signing::is_signed(&statement.key, FORMAT, &frame, &signature) {
        return Err(Flaw::new(
            "/signature",
            "is not the key's signature of these fields, so one of them was changed",
        ));
    }
    Ok(Bundle { statement, signature, events })
}

fn check_events(events: &Events, statement: &Statement) -> Result<(), Flaw> {
    for (index, entry) in events.0.iter().enumerate() {
        let header = &entry.header;
        let outline = Kind::named(&header.kind)
            .zip(entry.body.as_deref())
            .map(|(kind, body)| (kind.outline)(header, body));
        let cause = match outline {
            _ if header.origin != statement.origin => "it is another machine's",
            Some(Err(_)) => "its body is not of its kind",
            Some(Ok(outline)) if !outline.matches_header => {
                "its header misstates its body's subject or day"
            }
            None if entry.body.is_none() && statement.inputs.needs(header, TimeDelta::zero()) => {
                "its body is withheld, and the reports depend on it"
            }
            _ => continue,
        };
        return Err(Flaw::event(index, cause));
    }
    if events.bodies() != statement.bodies {
        return Err(Flaw::new(
            "/bodies",
            format!("is {}, but {} events have one", statement.bodies, events.bodies()),
        ));
    }
    Ok(())
}

fn check_reports(events: &Events, statement: &Statement, stated: &Value) -> Result<(), Flaw> {
    let failed =
        |cause: &dyn Display| Flaw::new("/reports", format!("cannot be recomputed: {cause}"));
    let reports =
        Reports::compute(events, &statement.inputs).map_err(|fault: Fault| failed(&fault))?;
    compare("/reports", stated, &serde_json::to_value(reports).map_err(|error| failed(&error))?)
}

/// Finds the first place where a report differs from the recomputed one.
fn compare(place: &str, stated: &Value, recomputed: &Value) -> Result<(), Flaw> {
    let brief = |value: &Value| match value {
        Value::Array(items) => format!("a list of {}", items.len()),
        Value::Object(_) => "an object".to_owned(),
        scalar => format!("{:.80}", scalar.to_string()),
    };
    match (stated, recomputed) {
        (Value::Object(a), Value::Object(b)) => {
            let field = |fields: &serde_json::Map<_, _>, name: &String| {
                fields.get(name).cloned().unwrap_or_default()
            };
            let mut names = b.keys().chain(a.keys().filter(|name| !b.contains_key(*name)));
            names.try_for_each(|name| {
                compare(&format!("{place}/{name}"), &field(a, name), &field(b, name))
            })
        }
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => a
            .iter()
            .zip(b)
            .enumerate()
            .try_for_each(|(index, (a, b))| compare(&format!("{place}/{index}"), a, b)),
        _ if stated == recomputed => Ok(()),
        (a, b)
            if b.is_f64()
                && a.as_f64()
                    .zip(b.as_f64())
                    .is_some_and(|(a, b)| (a - b).abs() <= b.abs() * TOLERANCE) =>
        {
            Ok(())
        }
        _ => Err(Flaw::new(
            place,
            format!("is {}, but the events give {}", brief(stated), brief(recomputed)),
        )),
    }
}
