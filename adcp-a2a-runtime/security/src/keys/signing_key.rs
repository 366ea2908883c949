//! A private key.

use std::fmt;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, Ed25519KeyPair, KeyPair};
use rustls_pki_types::PrivatePkcs8KeyDer;
use rustls_pki_types::pem::PemObject;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Algorithm, Jwk};
use crate::{KeyError, sha256};

/// An Ed25519 or P-256 private key that signs requests and webhooks, with its `kid`.
///
/// Clones share the key, and `Debug` never shows it.
#[derive(Clone)]
pub struct SigningKey {
    key_id: String,
    pair: Arc<Pair>,
}

enum Pair {
    Ed25519(Ed25519KeyPair),
    P256(EcdsaKeyPair),
}

impl SigningKey {
    /// Makes an Ed25519 key that lasts as long as this value, as tests want.
    pub fn generate() -> Result<Self, KeyError> {
        Self::from_pkcs8(&Self::generate_pkcs8()?)
    }

    /// Reads an unencrypted PKCS #8 key, such as `openssl genpkey -algorithm ed25519` writes.
    ///
    /// Its `kid` is its RFC 7638 thumbprint, unless [`with_key_id`](Self::with_key_id) gives another.
    pub fn from_pem(pem: &str) -> Result<Self, KeyError> {
        let pem = pem.trim_start_matches('\u{feff}').trim();
        let der = PrivatePkcs8KeyDer::from_pem_slice(pem.as_bytes()).map_err(|_| {
            KeyError(
                "expected an unencrypted `BEGIN PRIVATE KEY` block; \
                 `openssl pkcs8 -topk8 -nocrypt` converts other forms",
            )
        })?;
        Self::from_pkcs8(der.secret_pkcs8_der())
    }

    /// Reads a private JWK, as AdCP's other SDKs keep them, with its `kid` if it has one.
    pub fn from_jwk(jwk: &Value) -> Result<Self, KeyError> {
        let public = Jwk::deserialize(jwk)
            .map_err(|_| KeyError("a JWK is an object whose members are strings"))?;
        let algorithm = public
            .curve()
            .ok_or(KeyError("the JWK's curve is neither Ed25519 nor P-256"))?;
        let public_key = public
            .public_key()
            .ok_or(KeyError("the JWK's `x` or `y` is not base64url"))?;
        let secret = jwk["d"]
            .as_str()
            .and_then(|d| URL_SAFE_NO_PAD.decode(d).ok())
            .ok_or(KeyError("the JWK has no private part `d` in base64url"))?;
        let pair = match algorithm {
            Algorithm::Ed25519 => {
                Ed25519KeyPair::from_seed_and_public_key(&secret, &public_key).map(Pair::Ed25519)
            }
            Algorithm::P256 => EcdsaKeyPair::from_private_key_and_public_key(
                &ECDSA_P256_SHA256_FIXED_SIGNING,
                &secret,
                &public_key,
                &SystemRandom::new(),
            )
            .map(Pair::P256),
        };
        let key = Self::new(
            pair.map_err(|_| KeyError("the JWK's private and public parts don't match"))?,
        );
        if public.kid.is_empty() {
            Ok(key)
        } else {
            Ok(key.with_key_id(public.kid))
        }
    }

    /// Sets the `kid` under which the public key is published. It must be printable ASCII.
    #[must_use]
    pub fn with_key_id(mut self, key_id: impl Into<String>) -> Self {
        self.key_id = key_id.into();
        self
    }

    /// The `kid` that signatures name.
    pub fn key_id(&self) -> &str {
        &self.key_id
    }

    /// The public key, as an entry for the `keys` array of a JWKS.
    pub fn public_jwk(&self) -> Value {
        let coordinates = self.coordinates();
        let mut jwk = json!({
            "kid": self.key_id,
            "alg": self.algorithm().jose_name(),
            "use": "sig",
            "key_ops": ["verify"],
            "adcp_use": "request-signing",
        });
        for (name, value) in coordinates {
            jwk[name] = value.into();
        }
        jwk
    }

    #[doc(hidden)]
    pub fn generate_pkcs8() -> Result<Vec<u8>, KeyError> {
        Ed25519KeyPair::generate_pkcs8(&SystemRandom::new())
            .map(|document| document.as_ref().to_vec())
            .map_err(|_| KeyError("the system's random source failed"))
    }

    #[doc(hidden)]
    pub fn from_pkcs8(der: &[u8]) -> Result<Self, KeyError> {
        Ed25519KeyPair::from_pkcs8_maybe_unchecked(der)
            .map(Pair::Ed25519)
            .or_else(|_| {
                EcdsaKeyPair::from_pkcs8(
                    &ECDSA_P256_SHA256_FIXED_SIGNING,
                    der,
                    &SystemRandom::new(),
                )
                .map(Pair::P256)
            })
            .map(Self::new)
            .map_err(|_| {
                KeyError("the key is neither Ed25519 nor P-256, the two kinds that AdCP allows")
            })
    }

    #[doc(hidden)]
    pub fn algorithm(&self) -> Algorithm {
        match *self.pair {
            Pair::Ed25519(_) => Algorithm::Ed25519,
            Pair::P256(_) => Algorithm::P256,
        }
    }

    /// The bare signature of `message`; `None` if the system's random source fails.
    #[doc(hidden)]
    pub fn sign(&self, message: &[u8]) -> Option<Vec<u8>> {
        let signature = match &*self.pair {
            Pair::Ed25519(pair) => pair.sign(message),
            Pair::P256(pair) => pair.sign(&SystemRandom::new(), message).ok()?,
        };
        Some(signature.as_ref().to_vec())
    }

    fn new(pair: Pair) -> Self {
        let key = Self {
            key_id: String::new(),
            pair: Arc::new(pair),
        };
        let members = key
            .coordinates()
            .into_iter()
            .map(|(name, value)| format!(r#""{name}":"{value}""#));
        let thumbprint =
            sha256(format!("{{{}}}", members.collect::<Vec<_>>().join(",")).as_bytes());
        key.with_key_id(URL_SAFE_NO_PAD.encode(thumbprint))
    }

    /// The members that define the public key, in the order of a thumbprint.
    fn coordinates(&self) -> Vec<(&'static str, String)> {
        let encode = |bytes: &[u8]| URL_SAFE_NO_PAD.encode(bytes);
        match &*self.pair {
            Pair::Ed25519(pair) => {
                vec![
                    ("crv", "Ed25519".into()),
                    ("kty", "OKP".into()),
                    ("x", encode(pair.public_key().as_ref())),
                ]
            }
            Pair::P256(pair) => {
                let (x, y) = pair.public_key().as_ref()[1..].split_at(32);
                vec![
                    ("crv", "P-256".into()),
                    ("kty", "EC".into()),
                    ("x", encode(x)),
                    ("y", encode(y)),
                ]
            }
        }
    }
}

impl fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SigningKey")
            .field("key_id", &self.key_id)
            .finish_non_exhaustive()
    }
}
