//! JSON Web Tokens, checked against an identity provider's JWKS.

use std::fmt;
use std::str::FromStr;

use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::keys::cache::Cache;
use crate::{Guard, Policy, Reason, Refresh, UrlRefusal};

const CLOCK_SKEW_SECONDS: u64 = 60;

/// Why a token was not accepted. The text is for the log.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum JwtError {
    /// The token is no good.
    #[error("{0}")]
    Invalid(&'static str),
    /// The token could not be judged.
    #[error("the JWKS is unavailable")]
    Unavailable,
}

/// Checks tokens' signature, issuer, audience and time of validity.
pub struct JwtVerifier {
    issuer: String,
    audience: String,
    keys: Cache<Vec<Key>>,
}

struct Key {
    id: Option<String>,
    algorithms: Vec<Algorithm>,
    key: DecodingKey,
}

impl JwtVerifier {
    /// Nothing is fetched until the first token.
    ///
    /// The operator chose `jwks_url`, so it may be on a private network, but it must be HTTPS
    /// unless it is on loopback.
    pub fn new(
        jwks_url: String,
        issuer: String,
        audience: String,
        refresh: Refresh,
    ) -> Result<Self, UrlRefusal> {
        Policy::Trusted.check_url(&jwks_url)?;
        let guard = Guard::new(Policy::Trusted);
        let keys = Cache::new(refresh, move || {
            Box::pin(fetch_keys(guard.clone(), jwks_url.clone()))
        });
        Ok(Self {
            issuer,
            audience,
            keys,
        })
    }

    /// The claims of `token`, if it is valid now.
    pub async fn verify(&self, token: &str) -> Result<Map<String, Value>, JwtError> {
        let header = jsonwebtoken::decode_header(token)
            .map_err(|_| JwtError::Invalid("not a signed JWT"))?;
        let is_named = |key: &&Key| header.kid.is_none() || key.id == header.kid;
        let keys = self
            .keys
            .get(|keys| keys.iter().any(|key| is_named(&key)))
            .await;
        let keys = keys.map_err(|_| JwtError::Unavailable)?;

        let mut validation = Validation::new(header.alg);
        validation.set_issuer(&[&self.issuer]);
        validation.set_audience(&[&self.audience]);
        validation.set_required_spec_claims(&["exp", "iss", "aud"]);
        validation.validate_nbf = true;
        validation.leeway = CLOCK_SKEW_SECONDS;

        let mut refusal = "no key has the token's `kid` and algorithm";
        // The key decides which algorithms are possible; the token only picks among those.
        for key in keys
            .iter()
            .filter(is_named)
            .filter(|key| key.algorithms.contains(&header.alg))
        {
            match jsonwebtoken::decode(token, &key.key, &validation) {
                Ok(data) => return Ok(data.claims),
                Err(error) => refusal = describe(error.kind()),
            }
        }
        Err(JwtError::Invalid(refusal))
    }
}

/// Fixed words, as the library's own may quote the token.
fn describe(error: &ErrorKind) -> &'static str {
    match error {
        ErrorKind::InvalidSignature => "wrong signature",
        ErrorKind::ExpiredSignature => "expired",
        ErrorKind::ImmatureSignature => "not valid yet",
        ErrorKind::InvalidIssuer => "wrong issuer",
        ErrorKind::InvalidAudience => "wrong audience",
        ErrorKind::MissingRequiredClaim(_) => "lacks `exp`, `iss` or `aud`",
        _ => "malformed",
    }
}

async fn fetch_keys(guard: Guard, url: String) -> Result<Vec<Key>, Reason> {
    let jwks = guard.get_json(&url).await.map_err(|error| {
        tracing::error!(url, %error, "could not fetch the JWKS that tokens are checked against");
        Reason::JwksUnavailable
    })?;
    let Some(keys) = jwks["keys"].as_array() else {
        tracing::error!(
            url,
            "the JWKS that tokens are checked against has no `keys` array"
        );
        return Err(Reason::JwksUnavailable);
    };
    Ok(keys.iter().filter_map(read_key).collect())
}

/// Skips keys for encryption and shared secrets: a published secret would let anyone sign.
fn read_key(jwk: &Value) -> Option<Key> {
    use Algorithm::{ES256, ES384, EdDSA, PS256, PS384, PS512, RS256, RS384, RS512};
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
    Some(Key {
        key: DecodingKey::from_jwk(&jwk).ok()?,
        id: jwk.common.key_id,
        algorithms,
    })
}

impl fmt::Debug for JwtVerifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JwtVerifier")
            .field("issuer", &self.issuer)
            .field("audience", &self.audience)
            .finish_non_exhaustive()
    }
}
