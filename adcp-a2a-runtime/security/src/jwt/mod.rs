//! JSON Web Tokens, checked against an identity provider's JWKS.

mod claims;
mod key;

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Map, Value};

pub use claims::scopes;
use key::Key;

use crate::keys::cache::Cache;
use crate::{Guard, Policy, Reason, Refresh, UrlRefusal, unix_seconds};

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
    /// The `iss` that a token must have.
    pub issuer: String,
    /// A token must be meant for one of these.
    pub audiences: Vec<String>,
    keys: Cache<Vec<Key>>,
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
            audiences: vec![audience],
            keys,
        })
    }

    /// The claims of `token`, if it is valid now.
    pub async fn verify(&self, token: &str) -> Result<Map<String, Value>, JwtError> {
        const NO_JWT: JwtError = JwtError::Invalid("not a signed JWT");
        let header = jsonwebtoken::decode_header(token).map_err(|_| NO_JWT)?;
        let (signed, signature) = token.rsplit_once('.').ok_or(NO_JWT)?;
        let signature = URL_SAFE_NO_PAD.decode(signature).map_err(|_| NO_JWT)?;
        let claims = jsonwebtoken::dangerous::insecure_decode_claims(token).map_err(|_| NO_JWT)?;
        if header.crit.is_some() {
            return Err(JwtError::Invalid("demands an extension of JWS"));
        }
        // The claims go first, so that another issuer's token never waits for this issuer's keys.
        claims::check(&claims, &self.issuer, &self.audiences, unix_seconds())
            .map_err(JwtError::Invalid)?;

        let is_named = |key: &&Key| header.kid.is_none() || key.id == header.kid;
        let keys = self
            .keys
            .get(|keys| keys.iter().any(|key| is_named(&key)))
            .await;
        let keys = keys.map_err(|_| JwtError::Unavailable)?;
        let mut named = keys.iter().filter(is_named);
        if named.any(|key| key.verifies(header.alg, signed.as_bytes(), &signature)) {
            return Ok(claims);
        }
        Err(JwtError::Invalid("signed by none of the issuer's keys"))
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
    Ok(keys.iter().filter_map(Key::read).collect())
}

impl fmt::Debug for JwtVerifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JwtVerifier")
            .field("issuer", &self.issuer)
            .field("audiences", &self.audiences)
            .finish_non_exhaustive()
    }
}
