//! The private names behind salted ids.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::event::{Event, Privacy};
use crate::ids::SaltedId;
use crate::log::{Fault, Log, LogExt};

/// Says what some salted ids stand for.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct NamesRecorded {
    pub names: BTreeMap<SaltedId, String>,
}

impl Event for NamesRecorded {
    const KIND: &'static str = "names.recorded";
    const PRIVACY: Privacy = Privacy::Private;

    fn summary(&self) -> String {
        format!("names for ids: {}", self.names.len())
    }
}

/// All the names that a log knows.
#[derive(Debug, Clone, Default)]
pub struct Names(BTreeMap<SaltedId, String>);

impl Names {
    pub fn read(log: &dyn Log) -> Result<Self, Fault> {
        let events = log.all::<NamesRecorded>()?;
        Ok(Self(events.into_iter().flat_map(|event| event.body.names).collect()))
    }

    pub fn get(&self, id: &SaltedId) -> Option<&str> {
        self.0.get(id).map(String::as_str)
    }

    /// The name, or the id itself where the name is withheld.
    pub fn label<'a>(&'a self, id: &'a SaltedId) -> &'a str {
        self.get(id).unwrap_or(id.as_str())
    }

    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.0.values().map(String::as_str)
    }

    pub fn insert(&mut self, id: SaltedId, name: String) {
        self.0.insert(id, name);
    }
}
