//! The period that a user asked for, in the command line or the app.

use chrono_tz::Tz;
use projections::period::{Moment, Period};

use crate::error::{Error, Result};
use crate::host::Host;

/// With the zone of its dates, which is the system's unless one is given.
pub fn between(
    host: &Host,
    since: Option<Moment>,
    until: Option<Moment>,
    zone: Option<Tz>,
) -> Result<(Period, Tz)> {
    let (now, zone) = (host.now(), zone.unwrap_or_else(|| host.timezone()));
    let since = since.map(|since| since.start(now, zone));
    let until = until.map(|until| until.end(now, zone));
    if since.zip(until).is_some_and(|(since, until)| since >= until) {
        let error = Error::usage("empty-period", "--since is not before --until.");
        return Err(error.hint("Give the earlier moment to --since."));
    }
    Ok((Period { since, until }, zone))
}
