//! How a projection reads events, whether they lie in a ledger or in a bundle.

use crate::event::{Event, Header, Recorded};
use crate::ids::Seq;

/// Why events could not be read.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("event {seq} is `{kind}` version {version}, which a newer release wrote")]
    Newer { seq: Seq, kind: String, version: u32 },
    #[error("event {seq} is not a valid `{kind}` event: {cause}")]
    Malformed { seq: Seq, kind: String, cause: serde_json::Error },
    #[error("The ledger's cache of a report is damaged.")]
    Cache(#[from] postcard::Error),
    /// The source's own error, passed through.
    #[error(transparent)]
    Source(Box<dyn std::error::Error + Send + Sync>),
}

/// Receives each selected event's header and body text.
pub type Visit<'a> = &'a mut dyn FnMut(&Header, &str) -> Result<(), Fault>;

/// A source of events.
pub trait Log {
    /// Visits, oldest first, the events of `kind` (about `subject`, if given) whose body is present.
    fn scan(&self, kind: &str, subject: Option<&str>, visit: Visit<'_>) -> Result<(), Fault>;
}

/// Typed reading, for every [`Log`].
pub trait LogExt: Log {
    /// Every event of one kind, oldest first.
    fn all<E: Event>(&self) -> Result<Vec<Recorded<E>>, Fault> {
        collect(self, None)
    }

    /// The events of one kind whose [`Event::subject`] is `subject`, oldest first.
    fn about<E: Event>(&self, subject: &str) -> Result<Vec<Recorded<E>>, Fault> {
        collect(self, Some(subject))
    }
}

impl<L: Log + ?Sized> LogExt for L {}

fn collect<E: Event>(
    log: &(impl Log + ?Sized),
    subject: Option<&str>,
) -> Result<Vec<Recorded<E>>, Fault> {
    let mut events = Vec::new();
    log.scan(E::KIND, subject, &mut |header, body| {
        events.push(decode(header, body)?);
        Ok(())
    })?;
    Ok(events)
}

/// Reads a stored body as its type.
pub fn decode<E: Event>(header: &Header, body: &str) -> Result<Recorded<E>, Fault> {
    let Header { seq, at, version, .. } = *header;
    let kind = || header.kind.clone();
    if version > E::VERSION {
        return Err(Fault::Newer { seq, kind: kind(), version });
    }
    let body = serde_json::from_str(body);
    let body = body.map_err(|cause| Fault::Malformed { seq, kind: kind(), cause })?;
    Ok(Recorded { origin: header.origin.clone(), seq, at, body })
}
