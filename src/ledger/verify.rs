//! Checking every chain and blob from the first event on.

use std::collections::BTreeMap;

use projections::catalog::Kind;
use projections::chain::Head;
use projections::event::Header;
use projections::ids::{Digest, Origin, Seq};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Ledger, create, damage, rows};
use crate::error::{Error, Result};

const RECOVER: &str =
    "Nothing is appended until you restore the file or run `token-harness log recover`.";

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Verification {
    pub origin: Origin,
    /// This machine's events that verified.
    pub events: u64,
    /// The hash of the last of them; null if there is none.
    pub head: Option<Digest>,
    /// The first event that did not verify, in the chain of `badOrigin`.
    pub first_bad_seq: Option<Seq>,
    pub bad_origin: Option<Origin>,
    pub problem: Option<String>,
    /// Other machines' events that verified.
    pub foreign_events: u64,
    pub blobs: u64,
    /// The event that a given checkpoint vouches for; null without one.
    pub checkpoint_seq: Option<Seq>,
}

/// The first thing found wrong.
struct Flaw {
    origin: Origin,
    seq: Seq,
    cause: String,
}

/// A walk through the events in their order of arrival.
#[derive(Default)]
pub(super) struct Walk {
    pub heads: BTreeMap<Origin, Head>,
    blobs: u64,
    flaw: Option<Flaw>,
}

impl Walk {
    fn flaw(&mut self, origin: &Origin, cause: impl ToString) {
        let seq = self.heads.get(origin).map_or(0, |head| head.seq) + 1;
        self.flaw = Some(Flaw { origin: origin.clone(), seq, cause: cause.to_string() });
    }
}

/// Receives each event that verified, with the blobs that it refers to.
pub(super) type Keep<'a> = &'a mut dyn FnMut(&Header, Option<&str>, &[Vec<u8>]) -> Result<()>;

impl Ledger {
    /// Verifies everything. Damage stops appends until a later run passes.
    pub fn verify(&self) -> Result<Verification> {
        let mut walk = self.snapshot(|| {
            let mut walk = self.walk(&mut |_, _, _| Ok(()))?;
            if walk.flaw.is_none() {
                self.check_foreign_heads(&mut walk)?;
            }
            Ok(walk)
        })?;
        let head = walk.heads.remove(&self.origin).unwrap_or_default();
        let problem = match &walk.flaw {
            Some(Flaw { origin, seq, cause }) if *origin == self.origin => {
                Some(format!("Event {seq} is damaged: {cause}."))
            }
            Some(Flaw { origin, seq, cause }) => {
                Some(format!("Event {seq} of machine {origin} is damaged: {cause}."))
            }
            None => self.file_problem(),
        };
        match &problem {
            Some(problem) => {
                self.host.report(*self.located(damage::error(problem).hint(RECOVER)).diagnostic)
            }
            None => drop(std::fs::remove_file(self.marker())),
        }
        Ok(Verification {
            origin: self.origin.clone(),
            events: head.seq,
            head: (head.seq > 0).then_some(head.hash),
            first_bad_seq: walk.flaw.as_ref().map(|flaw| flaw.seq),
            bad_origin: walk.flaw.map(|flaw| flaw.origin),
            problem,
            foreign_events: walk.heads.values().map(|head| head.seq).sum(),
            blobs: walk.blobs,
            checkpoint_seq: None,
        })
    }

    /// Stops at the first event that does not verify.
    pub(super) fn walk(&self, keep: Keep<'_>) -> Result<Walk> {
        let mut walk = Walk::default();
        let sql = format!("SELECT {}, body FROM events ORDER BY id", rows::HEADER);
        let mut select = self.db.prepare(&sql).map_err(|error| {
            damage::error(format!("The table of events is unreadable: {error}."))
        })?;
        let mut found = select.query([])?;
        while walk.flaw.is_none() {
            match found.next() {
                Ok(Some(row)) => self.step(&mut walk, row, keep)?,
                Ok(None) => break,
                Err(error) => walk.flaw(&self.origin, error),
            }
        }
        Ok(walk)
    }

    fn step(&self, walk: &mut Walk, row: &rusqlite::Row<'_>, keep: Keep<'_>) -> Result<()> {
        // A changed origin must not pass for the start of another chain.
        let stated = row.get::<_, String>(0).ok().map(Origin::new);
        let origin =
            stated.filter(|it| walk.heads.contains_key(it)).unwrap_or_else(|| self.origin.clone());
        let Some(header) = rows::header(row) else {
            walk.flaw(&origin, "its header is malformed");
            return Ok(());
        };
        let (body, mut head) =
            (rows::body(row), walk.heads.get(&header.origin).copied().unwrap_or_default());
        let checked = head.advance(&header, body).map_err(|cause| cause.to_string());
        let text = body.and_then(|bytes| str::from_utf8(bytes).ok());
        match checked.and_then(|()| self.blobs_of(&header, text)) {
            Ok(blobs) => {
                keep(&header, text, &blobs)?;
                walk.blobs += blobs.len() as u64;
                walk.heads.insert(header.origin, head);
            }
            Err(cause) => walk.flaw(&origin, cause),
        }
        Ok(())
    }

    /// The sound blobs that a local event refers to. Other machines' blobs never come here.
    fn blobs_of(&self, header: &Header, body: Option<&str>) -> Result<Vec<Vec<u8>>, String> {
        if header.origin != self.origin {
            return Ok(Vec::new());
        }
        let body = body.ok_or("its body is missing")?;
        let kind = Kind::named(&header.kind)
            .filter(|kind| header.day.is_none() && header.version <= kind.version);
        let Some(kind) = kind else { return Ok(Vec::new()) };
        let outline = (kind.outline)(header, body).map_err(|_| "its body is not of its kind")?;
        let load = |digest: Digest| {
            let blob = self.sound_blob(digest).ok().flatten();
            blob.ok_or_else(|| format!("its blob {} is missing or changed", digest.short()))
        };
        outline.blobs.into_iter().map(load).collect()
    }

    /// The local chain records where each foreign one ends, so a cut there shows.
    fn check_foreign_heads(&self, walk: &mut Walk) -> Result<()> {
        let machines = self.machines()?;
        for machine in machines.covered() {
            if walk.heads.get(machine).map_or(0, |head| head.seq)
                < machines.latest[machine].head_seq
            {
                walk.flaw(machine, "it is missing");
            }
        }
        Ok(())
    }

    /// Reports read through the indexes and caches, so those must be sound too.
    fn file_problem(&self) -> Option<String> {
        let check = || -> rusqlite::Result<Option<String>> {
            let found: String =
                self.db.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
            Ok(match () {
                () if found != "ok" => Some(found.lines().last().unwrap_or_default().to_owned()),
                () if !create::has_its_layout(&self.db)? => Some("a table was changed".to_owned()),
                () if !self.caches_are_sound()? => Some("a cache fails its checksum".to_owned()),
                () => None,
            })
        };
        let cause = check().unwrap_or_else(|error| Some(error.to_string()))?;
        Some(format!("The ledger's file is damaged: {cause}."))
    }
}

impl Verification {
    /// For a ledger too damaged to open. Any other error is passed on.
    pub fn unreadable(error: Error, host: &crate::host::Host) -> Result<Self> {
        if !damage::is(&error) {
            return Err(error);
        }
        host.report(*error.clone().hint(RECOVER).diagnostic);
        Ok(Self {
            origin: Origin::new("unknown"),
            events: 0,
            head: None,
            first_bad_seq: Some(1),
            bad_origin: None,
            problem: Some(error.to_string()),
            foreign_events: 0,
            blobs: 0,
            checkpoint_seq: None,
        })
    }
}
