//! The things that we can own in someone else's configuration.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ids::{Digest, Harness, Provider};

crate::text_id! {
    /// What an item is for: a provider's name, `agent-skill`, `keep-history` and so on.
    Feature
}

impl Feature {
    pub const WORKFLOW: &str = "workflow";

    /// The provider that this feature wires, if it is one.
    pub fn provider(&self) -> Option<Provider> {
        self.as_str().parse().ok()
    }

    /// The feature that this is an optional part of, as `rtk` is for `rtk:sandbox`; else itself.
    pub fn base(&self) -> Self {
        self.as_str().split(':').next().unwrap_or_default().into()
    }
}

/// On whose behalf something is written. `uninstall` selects by it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Owner {
    pub feature: Feature,
    pub harness: Option<Harness>,
}

impl Owner {
    pub fn new(feature: &str, harness: impl Into<Option<Harness>>) -> Self {
        Self { feature: feature.into(), harness: harness.into() }
    }

    pub fn wiring(provider: Provider, harness: Harness) -> Self {
        Self::new(provider.into(), harness)
    }

    /// The owner of an optional part, which is planned apart and uninstalled with the whole.
    pub fn part(&self, name: &str) -> Self {
        Self::new(&format!("{}:{name}", self.feature), self.harness)
    }

    pub fn is_part_of(&self, whole: &Self) -> bool {
        self.harness == whole.harness && self.feature.base() == whole.feature
    }
}

impl std::fmt::Display for Owner {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.feature.provider().map_or(self.feature.as_str(), |it| it.title()))?;
        self.harness.map_or(Ok(()), |harness| write!(f, " for {}", harness.title()))
    }
}

/// Where in a file an item lies. `at` is a path of keys from the root.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Place {
    File,
    JsonEntry {
        at: Vec<String>,
    },
    /// The element of the array at `at` that holds, at any depth, the string with this digest.
    JsonElement {
        at: Vec<String>,
        holding: Digest,
    },
    TomlKey {
        at: Vec<String>,
    },
    /// The lines between two marker lines.
    Block {
        begin: String,
        end: String,
    },
}

impl Place {
    /// Whether both are elements of one array.
    pub fn is_beside(&self, other: &Self) -> bool {
        matches!((self, other), (Self::JsonElement { .. }, Self::JsonElement { .. }))
            && self.containers() == other.containers()
    }

    /// The keys of the objects, tables and arrays around it, outermost first.
    pub fn containers(&self) -> &[String] {
        match self {
            Self::File | Self::Block { .. } => &[],
            Self::JsonElement { at, .. } => at,
            Self::JsonEntry { at } | Self::TomlKey { at } => &at[..at.len().saturating_sub(1)],
        }
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::File => f.write_str("the whole file"),
            Self::JsonEntry { at } | Self::TomlKey { at } => f.write_str(&at.join(".")),
            Self::JsonElement { at, .. } => write!(f, "an entry of {}", at.join(".")),
            Self::Block { .. } => f.write_str("a marked block"),
        }
    }
}

/// Something that a transaction of ours wrote, and that `uninstall` may remove.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Item {
    #[serde(flatten)]
    pub owner: Owner,
    pub path: PathBuf,
    /// The project that the file belongs to; null for the user's own settings.
    pub project: Option<PathBuf>,
    pub place: Place,
    /// The blob of what we wrote.
    pub value: Digest,
    /// The blob of what stood there before.
    pub replaced: Option<Digest>,
    /// How many of the place's containers were there before us; null if not even the file was.
    /// The others go with the item, if it leaves them empty.
    pub found_containers: Option<usize>,
}

impl Item {
    pub fn same_place(&self, other: &Self) -> bool {
        self.path == other.path && self.place == other.place
    }

    pub fn is_beside(&self, other: &Self) -> bool {
        self.path == other.path && self.place.is_beside(&other.place)
    }

    /// Whether it is one of the workflow's skills. Editing it, or checking out a branch without it,
    /// is no drift.
    pub fn is_stock_file(&self) -> bool {
        self.owner.feature.as_str() == Feature::WORKFLOW && self.place == Place::File
    }

    pub fn blobs(&self) -> impl Iterator<Item = Digest> {
        [Some(self.value), self.replaced].into_iter().flatten()
    }

    /// Takes over the containers that an earlier item created around both, so that whichever is
    /// removed last clears them away.
    pub fn share_containers(&mut self, earlier: &Self) {
        let pairs = self.place.containers().iter().zip(earlier.place.containers());
        let common = pairs.take_while(|(ours, theirs)| ours == theirs).count();
        if self.path == earlier.path && earlier.found_containers < Some(common) {
            self.found_containers = self.found_containers.min(earlier.found_containers);
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ItemState {
    OwnedUnchanged,
    /// Someone edited it, or its file no longer parses.
    OwnedModified,
    Missing,
}
