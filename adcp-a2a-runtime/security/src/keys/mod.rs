//! Keys: our own, other agents', and how theirs are found.

#[cfg(any(feature = "discovery", feature = "jwt"))]
pub(crate) mod cache;
#[cfg(feature = "discovery")]
mod discovery;
mod jwk;
#[cfg(feature = "discovery")]
pub(crate) mod revocation;
mod signing_key;
#[cfg(feature = "discovery")]
pub(crate) mod source;

pub use jwk::{Jwk, JwkSet};
pub use signing_key::SigningKey;

/// The signature algorithms that AdCP allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Algorithm {
    /// EdDSA over Curve25519.
    Ed25519,
    /// ECDSA over P-256, with SHA-256.
    P256,
}

impl Algorithm {
    /// The name in `Signature-Input` and in capabilities.
    pub fn signature_name(self) -> &'static str {
        match self {
            Self::Ed25519 => "ed25519",
            Self::P256 => "ecdsa-p256-sha256",
        }
    }

    pub(crate) fn from_signature_name(name: &str) -> Option<Self> {
        [Self::Ed25519, Self::P256]
            .into_iter()
            .find(|algorithm| algorithm.signature_name() == name)
    }

    /// The name in a JWK or a JWS.
    fn jose_name(self) -> &'static str {
        match self {
            Self::Ed25519 => "EdDSA",
            Self::P256 => "ES256",
        }
    }
}
