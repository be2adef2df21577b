//! Signatures by the ledger's own key, over JSON in its RFC 8785 form. Indentation, line ends and
//! the order of keys therefore do not matter.

use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use hex::FromHex;
use projections::machines::PublicKey;
use serde::Serialize;

use super::{Identity, Ledger};
use crate::error::Result;

/// The kind of document comes first, so that a signature on one cannot pass for another's.
fn message(purpose: &str, document: &impl Serialize) -> serde_json::Result<Vec<u8>> {
    Ok([purpose.as_bytes(), b"\n", &serde_json_canonicalizer::to_vec(document)?].concat())
}

impl Ledger {
    fn signing_key(&self) -> Result<SigningKey> {
        Ok(SigningKey::from_bytes(&Identity::read(&self.db)?.signing_key))
    }

    pub fn public_key(&self) -> Result<PublicKey> {
        Ok(PublicKey::new(hex::encode(self.signing_key()?.verifying_key())))
    }

    /// An Ed25519 signature, as 128 hex digits.
    pub fn sign(&self, purpose: &str, document: &impl Serialize) -> Result<String> {
        Ok(hex::encode(self.signing_key()?.sign(&message(purpose, document)?).to_bytes()))
    }
}

pub fn is_signed(
    key: &PublicKey,
    purpose: &str,
    document: &impl Serialize,
    signature: &str,
) -> bool {
    let check = || {
        let key = VerifyingKey::from_bytes(&FromHex::from_hex(key.as_str()).ok()?).ok()?;
        let signature = Signature::from_bytes(&FromHex::from_hex(signature).ok()?);
        key.verify_strict(&message(purpose, document).ok()?, &signature).ok()
    };
    check().is_some()
}
