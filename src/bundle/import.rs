//! Adding another machine's bundle to this ledger's reports.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use super::verify::{Contents, verified};
use crate::error::{Error, Result};
use crate::host::Host;
use crate::ledger::Ledger;

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Imported {
    #[serde(flatten)]
    pub contents: Contents,
    pub added_events: u64,
    /// Events that were here already, without their bodies.
    pub filled_bodies: u64,
}

pub fn import(host: &Host, path: &Path, signer: Option<&str>) -> Result<Imported> {
    let bundle = verified(path, signer)?;
    if bundle.statement.sample {
        let error = Error::usage(
            "sample-bundle",
            "This bundle is of the made-up sample, and would distort your reports.",
        );
        return Err(error.path(path).hint("Export it again without --demo."));
    }
    let chain: Vec<_> =
        bundle.events.0.iter().map(|entry| (&entry.header, entry.body.as_deref())).collect();
    let added =
        Ledger::open(host)?.store_chain(&bundle.statement.origin, &bundle.statement.key, &chain);
    let added = added
        .map_err(|error| if error.diagnostic.path.is_none() { error.path(path) } else { error })?;
    Ok(Imported {
        contents: bundle.contents(),
        added_events: added.events,
        filled_bodies: added.bodies,
    })
}
