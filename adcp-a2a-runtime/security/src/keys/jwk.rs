//! Public keys, as agents publish them.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::signature::{ECDSA_P256_SHA256_FIXED, ED25519, UnparsedPublicKey};
use serde::Deserialize;
use serde_json::Value;

use super::Algorithm;
use crate::{KeyError, Profile};

/// SEC 1's prefix of a point that has both coordinates.
const UNCOMPRESSED_POINT: u8 = 4;

/// A public key from a JWKS. What it lacks is empty, and makes it unfit for any purpose.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Jwk {
    pub(super) kid: String,
    kty: String,
    crv: String,
    alg: String,
    x: String,
    y: String,
    r#use: String,
    key_ops: Vec<String>,
    adcp_use: String,
}

impl Jwk {
    pub(crate) fn is_for(&self, profile: Profile) -> bool {
        let has_purpose = self.adcp_use == "request-signing"
            || (profile == Profile::Webhook && self.adcp_use == "webhook-signing");
        has_purpose
            && self.r#use == "sig"
            && self.key_ops.iter().any(|operation| operation == "verify")
    }

    /// The algorithm, if `alg`, `kty` and `crv` agree on one that AdCP allows.
    pub(crate) fn algorithm(&self) -> Option<Algorithm> {
        self.curve()
            .filter(|algorithm| algorithm.jose_name() == self.alg)
    }

    pub(super) fn curve(&self) -> Option<Algorithm> {
        match (self.kty.as_str(), self.crv.as_str()) {
            ("OKP", "Ed25519") => Some(Algorithm::Ed25519),
            ("EC", "P-256") => Some(Algorithm::P256),
            _ => None,
        }
    }

    pub(super) fn public_key(&self) -> Option<Vec<u8>> {
        let x = URL_SAFE_NO_PAD.decode(&self.x).ok()?;
        Some(match self.curve()? {
            Algorithm::Ed25519 => x,
            Algorithm::P256 => [
                vec![UNCOMPRESSED_POINT],
                x,
                URL_SAFE_NO_PAD.decode(&self.y).ok()?,
            ]
            .concat(),
        })
    }

    pub(crate) fn verifies(&self, message: &[u8], signature: &[u8]) -> bool {
        let key = match (self.algorithm(), self.public_key()) {
            (Some(Algorithm::Ed25519), Some(key)) => UnparsedPublicKey::new(&ED25519, key),
            (Some(Algorithm::P256), Some(key)) => {
                UnparsedPublicKey::new(&ECDSA_P256_SHA256_FIXED, key)
            }
            _ => return false,
        };
        key.verify(message, signature).is_ok()
    }
}

/// The keys of one agent.
#[derive(Clone, Debug)]
pub struct JwkSet(Vec<Jwk>);

impl JwkSet {
    /// Reads a JWKS. Keys that can't be read are skipped, as RFC 7517 asks.
    pub fn from_json(jwks: &Value) -> Result<Self, KeyError> {
        let keys = jwks["keys"]
            .as_array()
            .ok_or(KeyError("a JWKS is an object with a `keys` array"))?;
        Ok(Self(
            keys.iter()
                .filter_map(|key| Jwk::deserialize(key).ok())
                .collect(),
        ))
    }

    /// The key with this `kid`. A `kid` that two keys share names neither.
    pub fn get(&self, key_id: &str) -> Option<&Jwk> {
        let mut matches = self
            .0
            .iter()
            .filter(|key| key.kid == key_id && !key_id.is_empty());
        matches.next().filter(|_| matches.next().is_none())
    }
}
