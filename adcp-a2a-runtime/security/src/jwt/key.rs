//! An identity provider's public key.
//!
//! ring checks the signatures. `jsonwebtoken` would do so through one backend for the whole process,
//! and choosing that is the application's right: with two chosen, the application's own calls panic.

use std::str::FromStr;

use jsonwebtoken::Algorithm::{
    self, ES256, ES384, EdDSA, PS256, PS384, PS512, RS256, RS384, RS512,
};
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{DecodingKey, DecodingKeyKind};
use ring::signature::{self, RsaPublicKeyComponents, UnparsedPublicKey, VerificationAlgorithm};
use serde::Deserialize;
use serde_json::Value;

pub(super) struct Key {
    pub(super) id: Option<String>,
    /// The key decides which algorithms are possible; a token only picks among those.
    algorithms: Vec<Algorithm>,
    key: DecodingKey,
}

impl Key {
    /// Skips keys for encryption and shared secrets: a published secret would let anyone sign.
    pub(super) fn read(jwk: &Value) -> Option<Self> {
        let mut algorithms = match (jwk["kty"].as_str()?, jwk["crv"].as_str()) {
            ("RSA", _) => vec![RS256, RS384, RS512, PS256, PS384, PS512],
            ("EC", Some("P-256")) => vec![ES256],
            ("EC", Some("P-384")) => vec![ES384],
            ("OKP", Some("Ed25519")) => vec![EdDSA],
            _ => return None,
        };
        if jwk["use"].as_str().is_some_and(|purpose| purpose != "sig") {
            return None;
        }
        if let Some(declared) = jwk["alg"].as_str() {
            let declared = Algorithm::from_str(declared).ok()?;
            algorithms.retain(|&algorithm| algorithm == declared);
        }
        let jwk = Jwk::deserialize(jwk).ok()?;
        Some(Self {
            key: DecodingKey::from_jwk(&jwk).ok()?,
            id: jwk.common.key_id,
            algorithms,
        })
    }

    pub(super) fn verifies(&self, algorithm: Algorithm, message: &[u8], signature: &[u8]) -> bool {
        if !self.algorithms.contains(&algorithm) {
            return false;
        }
        let verdict = match self.key.kind() {
            DecodingKeyKind::RsaModulusExponent { n, e } => rsa(algorithm)
                .map(|padding| RsaPublicKeyComponents { n, e }.verify(padding, message, signature)),
            DecodingKeyKind::SecretOrDer(point) => curve(algorithm)
                .map(|curve| UnparsedPublicKey::new(curve, point).verify(message, signature)),
        };
        verdict == Some(Ok(()))
    }
}

fn rsa(algorithm: Algorithm) -> Option<&'static signature::RsaParameters> {
    match algorithm {
        RS256 => Some(&signature::RSA_PKCS1_2048_8192_SHA256),
        RS384 => Some(&signature::RSA_PKCS1_2048_8192_SHA384),
        RS512 => Some(&signature::RSA_PKCS1_2048_8192_SHA512),
        PS256 => Some(&signature::RSA_PSS_2048_8192_SHA256),
        PS384 => Some(&signature::RSA_PSS_2048_8192_SHA384),
        PS512 => Some(&signature::RSA_PSS_2048_8192_SHA512),
        _ => None,
    }
}

fn curve(algorithm: Algorithm) -> Option<&'static dyn VerificationAlgorithm> {
    match algorithm {
        ES256 => Some(&signature::ECDSA_P256_SHA256_FIXED),
        ES384 => Some(&signature::ECDSA_P384_SHA384_FIXED),
        EdDSA => Some(&signature::ED25519),
        _ => None,
    }
}
