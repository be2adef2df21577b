//! The hash chain. `docs/ledger.md` specifies these bytes; they never change.

use crate::event::Header;
use crate::ids::{Digest, Seq, time_text};

const DOMAIN: &str = "token-harness/event/1";

/// What `header.hash` must be when the event follows `previous`.
pub fn link(previous: Digest, header: &Header) -> Digest {
    let fields = [
        DOMAIN,
        &previous.to_string(),
        header.origin.as_str(),
        &header.seq.to_string(),
        &time_text(header.at),
        &header.kind,
        &header.version.to_string(),
        header.subject.as_deref().unwrap_or_default(),
        &header.day.map(|day| day.to_string()).unwrap_or_default(),
        &header.body_hash.to_string(),
    ];
    Digest::of_parts(&fields.map(str::as_bytes))
}

/// Why an event does not belong where it stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Break {
    #[error("it is missing or out of order: event {found} stands in its place")]
    Sequence { found: Seq },
    #[error("its header does not match its hash")]
    Header,
    #[error("its body does not match its hash")]
    Body,
}

/// The end of a chain that has verified so far. An empty chain ends in the zero hash.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Head {
    pub seq: Seq,
    pub hash: Digest,
}

impl Head {
    /// Checks that the event comes next, and moves past it. A withheld body is `None`.
    pub fn advance(&mut self, header: &Header, body: Option<&[u8]>) -> Result<(), Break> {
        if header.seq != self.seq + 1 {
            return Err(Break::Sequence { found: header.seq });
        }
        // An absent subject and an empty one hash alike, so only one of them is allowed.
        if header.subject.as_deref() == Some("") || link(self.hash, header) != header.hash {
            return Err(Break::Header);
        }
        if body.is_some_and(|body| Digest::of(body) != header.body_hash) {
            return Err(Break::Body);
        }
        *self = Self { seq: header.seq, hash: header.hash };
        Ok(())
    }
}
