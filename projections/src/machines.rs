//! Which other machines' chains this ledger's reports cover.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::event::{Event, Privacy, Recorded};
use crate::ids::{Digest, Origin, Seq};

crate::text_id! {
    /// An Ed25519 public key, as 64 hex digits.
    PublicKey
}

impl PublicKey {
    /// What people compare: the first 32 hex digits of the key text's hash.
    pub fn fingerprint(&self) -> String {
        Digest::of(self.as_str()).to_string()[..32].to_owned()
    }
}

/// Another origin's chain joined this ledger's reports, grew, or left them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MachineChanged {
    pub change: Change,
    pub machine: Origin,
    pub key: PublicKey,
    /// The end of its chain, as stored here.
    pub head_seq: Seq,
    pub head: Digest,
    /// Events that were stored earlier without the bodies that arrived now.
    pub filled: Vec<Seq>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Change {
    /// Its bundle was imported.
    Imported,
    /// It was this ledger's own chain, before the ledger took a new origin.
    Inherited,
    Forgotten,
}

impl Event for MachineChanged {
    const KIND: &'static str = "machine.changed";
    const PRIVACY: Privacy = Privacy::Shareable;

    fn summary(&self) -> String {
        format!("{} {}, up to its event {}", self.change, self.machine, self.head_seq)
    }
}

/// The other machines, as of some local event.
#[derive(Debug, Clone, Default)]
pub struct Machines {
    /// The last change to each.
    pub latest: BTreeMap<Origin, MachineChanged>,
    /// Foreign events whose bodies had not arrived yet.
    pub unfilled: BTreeSet<(Origin, Seq)>,
}

impl Machines {
    pub fn fold(changes: Vec<Recorded<MachineChanged>>, as_of: Seq) -> Self {
        let mut machines = Self::default();
        for Recorded { seq, body, .. } in changes {
            if seq <= as_of {
                machines.latest.insert(body.machine.clone(), body);
            } else {
                machines
                    .unfilled
                    .extend(body.filled.iter().map(|seq| (body.machine.clone(), *seq)));
            }
        }
        machines
    }

    pub fn covered(&self) -> impl Iterator<Item = &Origin> {
        self.latest.values().filter(|it| it.change != Change::Forgotten).map(|it| &it.machine)
    }
}
