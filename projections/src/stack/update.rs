//! Which version of a provider to move to.

use schemars::JsonSchema;
use semver::Version;
use serde::{Deserialize, Serialize};

use crate::event::{Event, Privacy};
use crate::ids::Provider;
use crate::setup::Outcome;
use crate::words::words;

words! {
    Channel {
        Npm,
        Homebrew,
        Winget,
        /// `cargo install --git`
        Cargo,
        /// The archive of an official release.
        Release,
    }
}
words! {
    UpdateState {
        Current,
        Upgradable,
        /// Only versions beyond the reviewed ones are on offer.
        Blocked,
        /// The channel did not answer.
        Unavailable,
        NotInstalled,
        NoChannel,
    }
}

/// The newest reviewed version on offer, never a downgrade; else the newest that is held back.
pub fn choose_update(
    installed: &Version,
    offered: &[Version],
    reviewed: &[Version],
) -> (UpdateState, Option<Version>) {
    let newer =
        offered.iter().filter(|it| it.pre.is_empty() && it.cmp_precedence(installed).is_gt());
    match (newer.clone().filter(|it| reviewed.contains(it)).max(), newer.max()) {
        (Some(target), _) => (UpdateState::Upgradable, Some(target.clone())),
        (None, Some(newest)) => (UpdateState::Blocked, Some(newest.clone())),
        (None, None) => (UpdateState::Current, None),
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct PackageUpdated {
    pub provider: Provider,
    pub channel: Channel,
    pub from: String,
    pub to: String,
    pub outcome: Outcome,
}

impl Event for PackageUpdated {
    const KIND: &'static str = "package.updated";
    const PRIVACY: Privacy = Privacy::Shareable;

    fn summary(&self) -> String {
        format!("{} {} to {}: {}", self.provider.title(), self.from, self.to, self.outcome)
    }
}
