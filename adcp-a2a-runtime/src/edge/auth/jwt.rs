//! Callers identified by JSON Web Tokens.

use std::sync::Arc;

use adcp_a2a_security::{JwtError, JwtVerifier, Policy, Refresh, scopes};
use adcp_types::{AdcpError, ErrorCode};
use serde_json::{Map, Value};

use super::authenticator::{Authenticator, Credentials, Issuer};
use crate::model::{Caller, StartError};

/// An [`Authenticator`] for bearer tokens that are JWTs from one issuer.
///
/// A token needs a signature by a key in the issuer's JWKS (RSA, P-256, P-384 or Ed25519), that
/// issuer, this agent among its audiences, and an expiry that hasn't passed. The JWKS is fetched at
/// the first token, every five minutes, and when a token names a new key.
///
/// An access token of Amazon Cognito has no audience. It counts as meant for its `client_id`, and for
/// the resource server of each of its scopes.
///
/// If the issuer is a URL, the agent publishes it in RFC 9728 metadata, so that callers can log in.
///
/// ```
/// use adcp_a2a_runtime::Jwt;
///
/// let jwt = Jwt::new("https://id.example/jwks.json", "https://id.example", "https://ads.example")?
///     .principal_claim("client_id");
/// # Ok::<(), adcp_a2a_runtime::StartError>(())
/// ```
#[derive(Debug)]
pub struct Jwt {
    verifier: JwtVerifier,
    principal_claim: String,
    principal_prefix: String,
    scopes: Vec<String>,
}

/// The claims of the caller's token: `cx.caller().attribute::<JwtClaims>()`.
#[derive(Clone)]
pub struct JwtClaims(Arc<Map<String, Value>>);

impl Jwt {
    /// Fails unless `jwks_url` is HTTPS, or on loopback.
    pub fn new(
        jwks_url: impl Into<String>,
        issuer: impl Into<String>,
        audience: impl Into<String>,
    ) -> Result<Self, StartError> {
        let verifier = JwtVerifier::new(
            jwks_url.into(),
            issuer.into(),
            audience.into(),
            Refresh::default(),
        )
        .map_err(|refusal| StartError::new(format!("the JWKS URL {refusal}")))?;
        Ok(Self {
            verifier,
            principal_claim: "sub".into(),
            principal_prefix: String::new(),
            scopes: Vec::new(),
        })
    }

    /// Names the claim that holds the caller's principal. The default is `sub`.
    #[must_use]
    pub fn principal_claim(mut self, claim: impl Into<String>) -> Self {
        self.principal_claim = claim.into();
        self
    }

    /// Puts `prefix` before each principal, so that this issuer can't name a caller of another
    /// issuer, or one with a static token.
    #[must_use]
    pub fn principal_prefix(mut self, prefix: impl Into<String>) -> Self {
        self.principal_prefix = prefix.into();
        self
    }

    /// Also accepts tokens for this audience, such as the URL of the agent's MCP endpoint.
    #[must_use]
    pub fn also_for(mut self, audience: impl Into<String>) -> Self {
        self.verifier.audiences.push(audience.into());
        self
    }

    /// Tells callers that log in which scopes to ask for. Checking them is left to your hooks.
    #[must_use]
    pub fn advertise_scopes(mut self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.scopes.extend(scopes.into_iter().map(Into::into));
        self
    }

    async fn caller(&self, token: &str) -> Result<Caller, JwtError> {
        let claims = self.verifier.verify(token).await?;
        let name = claims
            .get(&self.principal_claim)
            .and_then(Value::as_str)
            .filter(|name| !name.is_empty());
        let name = name.ok_or(JwtError::Invalid("lacks the claim that names the caller"))?;
        Ok(Caller::new(format!("{}{name}", self.principal_prefix))
            .with_attribute(JwtClaims(Arc::new(claims))))
    }
}

impl Authenticator for Jwt {
    async fn authenticate(
        &self,
        credentials: &Credentials<'_>,
    ) -> Result<Option<Caller>, AdcpError> {
        let Some(token) = credentials.bearer_token() else {
            return Ok(None);
        };
        match self.caller(token).await {
            Ok(caller) => Ok(Some(caller)),
            // It may be another issuer's, so the next authenticator has its turn.
            Err(JwtError::Invalid(reason)) => {
                tracing::debug!(reason, "did not accept a JWT");
                Ok(None)
            }
            Err(JwtError::Unavailable) => Err(AdcpError::new(
                ErrorCode::ServiceUnavailable,
                "tokens can't be checked just now; try again",
            )),
        }
    }

    fn token_issuer(&self) -> Option<Issuer> {
        // Nobody can log in at an issuer that is a mere name.
        Policy::Trusted.check_url(&self.verifier.issuer).ok()?;
        Some(Issuer {
            url: self.verifier.issuer.clone(),
            scopes: self.scopes.clone(),
        })
    }
}

impl JwtClaims {
    /// The claim of this name.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(name)
    }

    /// Whether the token grants `scope`, in its claim `scope` or `scp`.
    pub fn has_scope(&self, scope: &str) -> bool {
        scopes(&self.0).any(|granted| granted == scope)
    }
}

impl std::fmt::Debug for JwtClaims {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}
