//! A signed note of where the chain ends. Kept elsewhere, it reveals a cut tail or a rewrite.

use std::path::Path;

use projections::ids::{Digest, Origin, Seq, Timestamp};
use projections::machines::PublicKey;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::verify::Verification;
use super::{Ledger, damage, signing};
use crate::error::{Diagnostic, Error, Result};
use crate::sys::files;

const PURPOSE: &str = "token-harness/checkpoint/1";
const LARGEST_FILE: u64 = 1 << 16;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Checkpoint {
    #[serde(flatten)]
    pub claim: Claim,
    pub signature: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Claim {
    pub origin: Origin,
    pub seq: Seq,
    pub head: Digest,
    pub at: Timestamp,
    pub key: PublicKey,
}

impl Checkpoint {
    /// Reads what `log checkpoint` printed, with or without `--json`.
    pub fn load(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Saved {
            Bare(Checkpoint),
            Enveloped { data: Checkpoint },
        }
        let unusable = |cause: &str| {
            Error::usage("bad-checkpoint", format!("This is not a checkpoint: {cause}."))
                .path(path)
                .hint("Give a file that holds the output of `token-harness log checkpoint`.")
        };
        let bytes = files::read_at_most(path, LARGEST_FILE)
            .map_err(|error| unusable(&error.to_string()))?;
        let saved = serde_json::from_str(&files::decode(&bytes))
            .map_err(|_| unusable("it lacks a checkpoint's fields"))?;
        let (Saved::Bare(checkpoint) | Saved::Enveloped { data: checkpoint }) = saved;
        Ok(checkpoint)
    }
}

impl Ledger {
    /// Signs the head of a chain that verifies.
    pub fn checkpoint(&self) -> Result<Checkpoint> {
        let found = self.verify()?;
        if let Some(problem) = found.problem {
            return Err(damage::error(format!("A damaged ledger gets no checkpoint. {problem}")));
        }
        let (origin, key) = (self.origin.clone(), self.public_key()?);
        let claim = Claim {
            origin,
            seq: found.events,
            head: found.head.unwrap_or_default(),
            at: self.host.now(),
            key,
        };
        Ok(Checkpoint { signature: self.sign(PURPOSE, &claim)?, claim })
    }

    /// Adds to a verification whether the chain still passes through a checkpoint. A mismatch does
    /// not stop appends, since the fault may be the checkpoint's.
    pub fn check_against(&self, checkpoint: &Checkpoint, found: &mut Verification) -> Result<()> {
        let Claim { origin, seq, head, key, .. } = &checkpoint.claim;
        let own_key = Some(self.public_key()?).filter(|_| *origin == self.origin);
        let known_key =
            own_key.or(self.machines()?.latest.remove(origin).map(|machine| machine.key));
        let end = self.head(origin)?.seq;
        let (bad_seq, problem) = if !signing::is_signed(
            key,
            PURPOSE,
            &checkpoint.claim,
            &checkpoint.signature,
        ) {
            (None, "The checkpoint's signature is wrong: the checkpoint was changed.".to_owned())
        } else if known_key.as_ref() != Some(key) {
            (
                None,
                format!(
                    "The checkpoint is of machine {origin} and its key, which this ledger does not know. It is another ledger's, or this one was replaced."
                ),
            )
        } else if end < *seq {
            (
                Some(end + 1),
                format!(
                    "The chain ends at event {end}, but the checkpoint saw {seq}: its tail was cut."
                ),
            )
        } else if self.hash_at(origin, *seq)?.unwrap_or_default() != *head {
            (
                Some(*seq),
                format!(
                    "Event {seq} is not the one that the checkpoint saw: the chain was rewritten at or before it."
                ),
            )
        } else {
            found.checkpoint_seq = Some(*seq);
            return Ok(());
        };
        let diagnostic = Diagnostic::error("checkpoint-mismatch", &problem).path(&self.path);
        self.host.report(diagnostic.hint(
            "Check that the checkpoint is this ledger's. If so, restore the ledger from a backup.",
        ));
        (found.first_bad_seq, found.bad_origin, found.problem) =
            (bad_seq, bad_seq.map(|_| origin.clone()), Some(problem));
        Ok(())
    }
}
