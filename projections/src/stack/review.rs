//! The stack as a whole: its fingerprint, its review and its state.

use std::collections::BTreeSet;

use chrono::TimeDelta;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{KNOWN, Pair, StackChecked, Tier};
use crate::event::{Event, Privacy, Recorded};
use crate::ids::{Digest, Harness, Provider, Timestamp};
use crate::words::words;

/// How long a `verify` stays fresh while nothing changes.
const VERIFY_LIFETIME: TimeDelta = TimeDelta::days(30);

words! {
    Verdict { Reviewed, Incompatible }
}
words! {
    ReviewState { NotApplicable, NotRecorded, Reviewed, Incompatible }
}
words! {
    StackState { Empty, Attention, Incomplete, Healthy }
}

/// A configured provider.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Member {
    pub provider: Provider,
    pub version: Option<String>,
    pub harnesses: BTreeSet<Harness>,
}

impl std::fmt::Display for Member {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let harnesses: Vec<_> = self.harnesses.iter().map(|harness| harness.title()).collect();
        let version = self.version.as_deref().unwrap_or("(unknown version)");
        write!(f, "{} {version} on {}", self.provider.title(), harnesses.join(" and "))
    }
}

/// The configured providers, in order. Two stacks are the same only if these are equal.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Fingerprint(pub Vec<Member>);

impl Fingerprint {
    pub fn of(check: &StackChecked) -> Self {
        let wired = || check.pairs.iter().filter(|pair| pair.is_wired());
        let providers: BTreeSet<_> = wired().map(|pair| pair.provider).collect();
        let member = |provider: Provider| Member {
            provider,
            version: version_in(check, provider.into()),
            harnesses: wired().filter(|it| it.provider == provider).map(|it| it.harness).collect(),
        };
        Self(providers.into_iter().map(member).collect())
    }

    pub fn digest(&self) -> Digest {
        Digest::of(serde_json::to_vec(self).expect("members have text keys"))
    }

    fn changes_since(&self, earlier: &Self) -> Vec<String> {
        let gone = earlier.0.iter().filter(|it| !self.0.contains(it)).map(|it| format!("was {it}"));
        let new = self.0.iter().filter(|it| !earlier.0.contains(it)).map(|it| format!("now {it}"));
        gone.chain(new).collect()
    }
}

fn version_in(check: &StackChecked, id: &str) -> Option<String> {
    Some(check.tool(id)?.version.as_ref()?.to_string())
}

/// Someone judged that exactly this stack works together, or does not.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct StackReviewed {
    pub fingerprint: Fingerprint,
    pub verdict: Verdict,
}

impl Event for StackReviewed {
    const KIND: &'static str = "stack.reviewed";
    const PRIVACY: Privacy = Privacy::Shareable;

    fn summary(&self) -> String {
        format!("{}: {}", self.fingerprint.digest().short(), self.verdict)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    pub state: ReviewState,
    /// When the user recorded it; null for a shipped review, or none.
    pub recorded_locally: Option<Timestamp>,
    /// What differs from the latest review, if that is of another stack.
    pub changed: Vec<String>,
}

impl Review {
    fn of(fingerprint: &Fingerprint, local: &[Recorded<StackReviewed>]) -> Self {
        let own = local.iter().rfind(|review| review.body.fingerprint == *fingerprint);
        let shipped = || KNOWN.reviews.iter().find(|review| review.fingerprint == *fingerprint);
        let state = match own.map(|own| &own.body).or_else(shipped).map(|review| review.verdict) {
            _ if fingerprint.0.len() < 2 => ReviewState::NotApplicable,
            Some(Verdict::Reviewed) => ReviewState::Reviewed,
            Some(Verdict::Incompatible) => ReviewState::Incompatible,
            None => ReviewState::NotRecorded,
        };
        let stale = local.last().filter(|_| state == ReviewState::NotRecorded);
        let changed = stale.map(|it| fingerprint.changes_since(&it.body.fingerprint));
        Self {
            state,
            recorded_locally: own.map(|own| own.at),
            changed: changed.unwrap_or_default(),
        }
    }
}

/// A check with the verdicts on it. It needs no probe, only the ledger.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StackView {
    pub checked_at: Timestamp,
    pub state: StackState,
    pub fingerprint: Fingerprint,
    pub review: Review,
    /// Why the stack should be verified again; empty if it need not.
    pub reevaluate: Vec<String>,
    #[serde(flatten)]
    pub check: StackChecked,
}

impl StackView {
    pub fn of(
        check: Recorded<StackChecked>,
        last_verify: Option<&Recorded<StackChecked>>,
        reviews: &[Recorded<StackReviewed>],
        now: Timestamp,
    ) -> Self {
        let Recorded { at: checked_at, body: check, .. } = check;
        let fingerprint = Fingerprint::of(&check);
        let review = Review::of(&fingerprint, reviews);
        // A pair that cannot be wired leaves nothing to complete.
        let is_unfinished = |pair: &Pair| match pair.is_wired() {
            true => pair.tier < Some(Tier::ConfigOnly),
            false => pair.can_be_wired(),
        };
        let state = match review.state {
            _ if check.has_failure() => StackState::Attention,
            ReviewState::Incompatible => StackState::Attention,
            _ if fingerprint.0.is_empty() => StackState::Empty,
            ReviewState::NotRecorded => StackState::Incomplete,
            _ if check.pairs.iter().any(is_unfinished) => StackState::Incomplete,
            _ => StackState::Healthy,
        };
        let reevaluate = match last_verify {
            _ if fingerprint.0.is_empty() => Vec::new(),
            Some(verified) => changes(verified, &check, now),
            None => vec!["The stack has not been verified yet.".to_owned()],
        };
        Self { checked_at, state, fingerprint, review, reevaluate, check }
    }
}

fn changes(verified: &Recorded<StackChecked>, check: &StackChecked, now: Timestamp) -> Vec<String> {
    let mut reasons = BTreeSet::new();
    for pair in check.pairs.iter().filter(|pair| pair.is_wired()) {
        if verified.body.pair(pair.provider, pair.harness).is_none_or(|it| it.since != pair.since) {
            reasons
                .insert(format!("The wiring of {} changed since the last verify.", pair.title()));
        }
        for id in [pair.provider.into(), pair.harness.into()] {
            let versions = version_in(&verified.body, id).zip(version_in(check, id));
            if let Some((old, new)) = versions.filter(|(old, new)| old != new) {
                reasons.insert(format!("{} went from {old} to {new}.", KNOWN.tool(id).title));
            }
        }
    }
    if now - verified.at > VERIFY_LIFETIME {
        reasons.insert("The last verify is more than 30 days old.".to_owned());
    }
    reasons.into_iter().collect()
}
