//! The ids that users choose, and the places in a campaign that they can name.

use std::str::FromStr;

use strum::VariantArray;

use super::Variant;
use crate::demand::TaskClass;

const LONGEST: usize = 64;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BenchmarkId(String);

#[derive(Debug, thiserror::Error)]
#[error(
    "expected at most 64 lower-case letters, digits, dots, dashes or underscores, starting \
     with a letter or digit"
)]
pub struct BadId;

impl FromStr for BenchmarkId {
    type Err = BadId;

    fn from_str(text: &str) -> Result<Self, BadId> {
        let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
        let valid = text.len() <= LONGEST
            && text.starts_with(is_plain)
            && text.chars().all(|c| is_plain(c) || "._-".contains(c));
        valid.then(|| Self(text.to_owned())).ok_or(BadId)
    }
}

impl std::fmt::Display for BenchmarkId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&self.0)
    }
}

impl BenchmarkId {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The campaign and the place in it, if the id has the form of a campaign's pair.
    pub fn in_campaign(&self) -> Option<(&str, Slot)> {
        Slot::all().find_map(|slot| Some((self.0.strip_suffix(&slot.id_in(""))?, slot)))
    }

    /// Whether a campaign's pairs would have valid ids.
    pub fn can_name_campaign(&self) -> bool {
        Slot::all().all(|slot| slot.id_in(&self.0).len() <= LONGEST)
    }
}

/// One pair's place in a campaign.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Slot {
    pub task: TaskClass,
    /// Counts the pairs of this class, from 1.
    pub number: u8,
}

impl Slot {
    pub const ROUNDS: usize = 3;
    pub const PER_ROUND: usize = 8;

    /// In the order that they are run: each class twice a round.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..Self::ROUNDS as u8).flat_map(|round| {
            let twice = move |&task| [1, 2].map(|nth| Self { task, number: 2 * round + nth });
            TaskClass::VARIANTS.iter().flat_map(twice)
        })
    }

    pub fn id_in(self, campaign: &str) -> String {
        format!("{campaign}-{}-{}", &<&str>::from(self.task)[..1], self.number)
    }

    /// Taking turns to go first cancels warm caches and the user's practice.
    pub fn order(self) -> [Variant; 2] {
        match self.number % 2 {
            1 => [Variant::Baseline, Variant::Optimized],
            _ => [Variant::Optimized, Variant::Baseline],
        }
    }
}
