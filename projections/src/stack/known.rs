//! The shipped compatibility data, and the admission that follows from it.

use std::sync::LazyLock;

use chrono::NaiveDate;
use schemars::JsonSchema;
use semver::Version;
use serde::{Deserialize, Serialize};

use super::{StackReviewed, Tier};
use crate::ids::{Harness, Provider};
use crate::setup::{Admission, Admitted};

pub static KNOWN: LazyLock<Known> = LazyLock::new(|| {
    toml::from_str(include_str!("../../data/stack.toml")).expect("the shipped data is valid")
});

#[derive(Debug, Deserialize)]
pub struct Known {
    pub as_of: NaiveDate,
    pub reviews: Vec<StackReviewed>,
    pub rewriters: Vec<String>,
    pub rows: Vec<Row>,
    pub tools: Vec<KnownTool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Harness,
    Provider,
    Candidate,
    Companion,
}

#[derive(Debug, Deserialize)]
pub struct KnownTool {
    pub program: String,
    pub title: String,
    pub role: Role,
    install: String,
    install_on_windows: Option<String>,
    #[serde(default)]
    pub unversioned: bool,
    #[serde(default)]
    pub packages: Vec<Version>,
    #[serde(default)]
    pub channels: Channels,
}

/// A tool's name in each channel that has it.
#[derive(Debug, Default, Deserialize)]
pub struct Channels {
    pub npm: Option<String>,
    pub homebrew: Option<String>,
    pub winget: Option<String>,
    pub repository: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
pub enum System {
    Linux,
    #[strum(to_string = "macOS")]
    Macos,
    Windows,
    #[strum(to_string = "WSL")]
    Wsl,
    #[strum(to_string = "this system")]
    Other,
}

#[derive(Debug, Deserialize)]
pub struct Row {
    pub provider: Provider,
    pub harness: Harness,
    pub provider_versions: [Version; 2],
    pub harness_versions: [Version; 2],
    /// What goes wrong with an older provider.
    pub too_old: String,
    #[serde(default)]
    pub bad_versions: Vec<Version>,
    pub reviewed_on: Vec<System>,
    pub probed_on: Vec<System>,
    pub format: String,
    pub tier: Tier,
    pub fixture: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum VersionState {
    InRange,
    UnknownNewer,
    BelowRange,
    Unparseable,
}

impl VersionState {
    pub fn of(version: Option<&Version>, [oldest, newest]: [&Version; 2]) -> Self {
        match version {
            None => Self::Unparseable,
            Some(version) if version.cmp_precedence(oldest).is_lt() => Self::BelowRange,
            Some(version) if version.cmp_precedence(newest).is_gt() => Self::UnknownNewer,
            Some(_) => Self::InRange,
        }
    }
}

impl KnownTool {
    pub fn install(&self, system: System) -> &str {
        let special = self.install_on_windows.as_ref().filter(|_| system == System::Windows);
        special.unwrap_or(&self.install)
    }
}

impl Known {
    pub fn tool(&self, program: &str) -> &KnownTool {
        self.tools.iter().find(|tool| tool.program == program).expect("each program is listed")
    }

    pub fn row(&self, provider: Provider, harness: Harness) -> Option<&Row> {
        self.rows.iter().find(|row| row.provider == provider && row.harness == harness)
    }

    /// The oldest and newest version in any row of a harness or provider.
    pub fn range(&self, program: &str) -> Option<[&Version; 2]> {
        let ranges = self.rows.iter().flat_map(|row| {
            let provider =
                (<&str>::from(row.provider) == program).then_some(&row.provider_versions);
            provider.or((<&str>::from(row.harness) == program).then_some(&row.harness_versions))
        });
        let ends = ranges.flatten();
        Some([ends.clone().min()?, ends.max()?])
    }
}

impl Row {
    /// Why this version of the provider cannot work with the harness.
    pub fn provider_too_old(&self, version: &Version) -> Option<String> {
        let (name, oldest) = (self.provider.title(), &self.provider_versions[0]);
        let reason = format!("{name} {version} is older than {oldest}: {}.", self.too_old);
        version.cmp_precedence(oldest).is_lt().then_some(reason)
    }

    /// `probe` is the offline probe's complaint, if it had one.
    pub fn admit(
        &self,
        system: System,
        [provider, harness]: [Option<&Version>; 2],
        probe: Option<&str>,
    ) -> Admitted {
        let admitted = |admission, reason| Admitted {
            provider: self.provider,
            harness: self.harness,
            admission,
            reason,
        };
        let refused = |reason| admitted(Admission::Refused, reason);
        if let Some(reason) = provider.and_then(|version| self.provider_too_old(version)) {
            return refused(reason);
        }
        let (mut versions, mut newer) = (Vec::new(), false);
        for (name, version, range) in [
            (self.provider.title(), provider, &self.provider_versions),
            (self.harness.title(), harness, &self.harness_versions),
        ] {
            let Some(version) = version else {
                return refused(format!("{name} is not on PATH, or does not report its version."));
            };
            match VersionState::of(Some(version), range.each_ref()) {
                VersionState::BelowRange => {
                    return refused(format!("{name} {version} is older than {}.", range[0]));
                }
                _ if !version.pre.is_empty() => {
                    return refused(format!("{name} {version} is a prerelease."));
                }
                // Build metadata marks a fork.
                state => newer |= state == VersionState::UnknownNewer || !version.build.is_empty(),
            }
            versions.push(format!("{name} {version}"));
        }
        let pair = versions.join(" with ");
        match probe {
            _ if provider.is_some_and(|it| self.bad_versions.contains(it)) => {
                refused(format!("{pair} is known not to work."))
            }
            Some(complaint) => refused(complaint.to_owned()),
            None if !newer && self.reviewed_on.contains(&system) => admitted(
                Admission::Reviewed,
                format!("{pair} is in the range reviewed on {system}."),
            ),
            None if self.reviewed_on.contains(&system) || self.probed_on.contains(&system) => {
                admitted(
                    Admission::Probed,
                    format!("{pair} was not reviewed on {system}, but passed the offline probe."),
                )
            }
            None => refused(format!("{pair} is not supported on {system}.")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn admission_follows_both_ranges_the_system_and_the_probe() {
        use Admission::*;
        let row = KNOWN.row(Provider::Rtk, Harness::Codex).unwrap();
        for (rtk, codex, system, probe, expected) in [
            ("0.50.0", "0.177.4", System::Linux, None, Reviewed),
            ("0.49.9", "0.177.4", System::Linux, None, Refused),
            ("1.1.0", "0.177.3", System::Linux, None, Refused),
            ("1.1.1", "0.177.4", System::Linux, None, Probed),
            ("1.1.0", "0.178.0", System::Linux, None, Probed),
            ("1.1.0+fork", "0.177.4", System::Linux, None, Probed),
            ("1.2.0-rc.1", "0.177.4", System::Linux, None, Refused),
            ("1.1.0", "0.177.4", System::Wsl, None, Probed),
            ("1.1.0", "0.177.4", System::Other, None, Refused),
            ("1.1.0", "0.177.4", System::Linux, Some("No rewrite."), Refused),
            ("unknown", "0.177.4", System::Linux, None, Refused),
        ] {
            let versions = [rtk, codex].map(|text| text.parse().ok());
            let admitted = row.admit(system, versions.each_ref().map(Option::as_ref), probe);
            assert_eq!(admitted.admission, expected, "{}", admitted.reason);
        }
    }
}
