//! Adding this machine's events to its chain.

use projections::catalog::Kind;
use projections::chain::{Head, link};
use projections::event::{Event, Header, Privacy};
use projections::ids::{Digest, Origin, Seq, Timestamp};
use serde::Serialize;

use super::{Ledger, damage, rows};
use crate::error::Result;
use crate::sys::random;

#[derive(Serialize)]
struct WithNonce<'a, E> {
    #[serde(flatten)]
    event: &'a E,
    nonce: String,
}

/// An event's stored body, and its header but for its place in the chain.
fn encode<E: Event>(event: &E, origin: &Origin, at: Timestamp) -> Result<(Header, String)> {
    debug_assert!(Kind::named(E::KIND).is_some(), "`{}` is not in the catalog", E::KIND);
    let body = match E::PRIVACY {
        Privacy::Shareable => serde_json::to_string(event)?,
        Privacy::Private => {
            serde_json::to_string(&WithNonce { event, nonce: random::hex::<16>() })?
        }
    };
    let header = Header {
        origin: origin.clone(),
        seq: 0,
        at,
        kind: E::KIND.to_owned(),
        version: E::VERSION,
        subject: event.subject(),
        day: event.day(),
        body_hash: Digest::of(&body),
        hash: Digest::default(),
    };
    Ok((header, body))
}

impl Ledger {
    /// Appends an event. Outside [`Ledger::write`], it is on disk when this returns.
    pub fn append<E: Event>(&self, event: &E) -> Result<Seq> {
        let (header, body) = encode(event, &self.origin, self.host.now())?;
        self.chain_on(header, &body)
    }

    /// Appends large events, encoding the next ones on another thread meanwhile.
    pub(super) fn append_all<E: Event + Send>(&self, events: Vec<E>) -> Result<()> {
        let (origin, at) = (&self.origin, self.host.now());
        let (sender, encoded) = std::sync::mpsc::sync_channel(8);
        std::thread::scope(|scope| {
            scope.spawn(move || {
                events.into_iter().all(|event| sender.send(encode(&event, origin, at)).is_ok())
            });
            encoded.into_iter().try_for_each(|event| {
                event.and_then(|(header, body)| self.chain_on(header, &body)).map(drop)
            })
        })
    }

    fn chain_on(&self, mut header: Header, body: &str) -> Result<Seq> {
        self.write(|| {
            self.refuse_if_damaged()?;
            let head = self.head(&self.origin)?;
            header.seq = head.seq + 1;
            header.hash = link(head.hash, &header);
            rows::insert(&self.db, &header, Some(body))?;
            Ok(header.seq)
        })
    }

    /// The end of an origin's chain, whose last link is checked.
    pub fn head(&self, origin: &Origin) -> Result<Head> {
        let sql = format!(
            "SELECT {} FROM events WHERE origin = ? ORDER BY seq DESC LIMIT 2",
            rows::HEADER
        );
        let mut select = self.db.prepare_cached(&sql)?;
        let last = select.query_map([origin.as_str()], |row| Ok(rows::header(row)))?;
        let last = last.collect::<Result<Option<Vec<_>>, _>>()?;
        let damaged = || self.located(damage::error("The newest event is damaged."));
        let last = last.ok_or_else(damaged)?;
        let mut head =
            last.get(1).map_or_else(Head::default, |it| Head { seq: it.seq, hash: it.hash });
        if let Some(newest) = last.first() {
            head.advance(newest, None).map_err(|_| damaged())?;
        }
        Ok(head)
    }
}
