//! Approval of exactly what was previewed: one ticket at a time, used once, soon.

use std::sync::{Mutex, PoisonError};

use chrono::TimeDelta;
use projections::ids::Timestamp;

use super::guard::is_same_secret;
use crate::error::{Error, Exit, Result};
use crate::sys::random;

pub(super) struct Tickets<T> {
    lifetime: TimeDelta,
    newest: Mutex<Option<Issued<T>>>,
}

struct Issued<T> {
    ticket: String,
    at: Timestamp,
    approves: T,
}

impl<T> Tickets<T> {
    pub fn new(lifetime: TimeDelta) -> Self {
        Self { lifetime, newest: Mutex::default() }
    }

    /// Voids the earlier ticket, and issues one if there is something to approve.
    pub fn issue(&self, approves: Option<T>, at: Timestamp) -> Option<String> {
        let mut newest = self.newest.lock().unwrap_or_else(PoisonError::into_inner);
        *newest = approves.map(|approves| Issued { ticket: random::hex::<16>(), at, approves });
        newest.as_ref().map(|issued| issued.ticket.clone())
    }

    pub fn redeem(&self, ticket: &str, now: Timestamp) -> Result<T> {
        let stale = |code, message| {
            Error::new(Exit::Stale, code, message).hint("Review the change again, then apply it.")
        };
        let mut newest = self.newest.lock().unwrap_or_else(PoisonError::into_inner);
        match newest.take_if(|issued| is_same_secret(ticket, &issued.ticket)) {
            None => Err(stale("ticket-void", "This preview was used, or a newer one exists.")),
            Some(issued) if now - issued.at >= self.lifetime => {
                Err(stale("ticket-expired", "This preview has expired."))
            }
            Some(issued) => Ok(issued.approves),
        }
    }
}
