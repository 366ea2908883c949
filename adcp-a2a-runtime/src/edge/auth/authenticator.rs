//! The ways in which credentials become a caller.

use std::fmt;

use adcp_types::AdcpError;
use axum::http::header::AUTHORIZATION;
use axum::http::{Extensions, HeaderMap};
use futures_util::future::BoxFuture;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::model::{Caller, StartError};

/// Turns a request's credentials into a caller.
///
/// ```
/// use adcp_a2a_runtime::{AdcpError, Authenticator, Caller, Credentials};
///
/// struct TokenService;
/// # impl TokenService { async fn owner_of(&self, _: &str) -> Result<Option<String>, AdcpError> { Ok(None) } }
///
/// impl Authenticator for TokenService {
///     async fn authenticate(&self, credentials: &Credentials<'_>) -> Result<Option<Caller>, AdcpError> {
///         let Some(token) = credentials.bearer_token() else { return Ok(None) };
///         Ok(self.owner_of(token).await?.map(Caller::new))
///     }
/// }
/// ```
pub trait Authenticator: Send + Sync + 'static {
    /// Returns `None` for credentials that are absent or not recognised; the next authenticator
    /// then has its turn. A transient error asks the caller to try again, and any other is a 401.
    fn authenticate(
        &self,
        credentials: &Credentials<'_>,
    ) -> impl Future<Output = Result<Option<Caller>, AdcpError>> + Send;

    /// What the Agent Card tells callers to send.
    fn scheme(&self) -> SecurityScheme {
        SecurityScheme::Bearer
    }

    /// The OAuth server whose tokens it takes.
    #[doc(hidden)]
    fn token_issuer(&self) -> Option<Issuer> {
        None
    }
}

/// An OAuth authorization server, and the scopes that callers should ask it for.
#[doc(hidden)]
#[derive(Debug)]
pub struct Issuer {
    pub(super) url: String,
    pub(super) scopes: Vec<String>,
}

/// What a request offers as proof of its sender.
pub struct Credentials<'a> {
    pub(super) bearer_token: Option<&'a str>,
    pub(super) headers: &'a HeaderMap,
    pub(super) extensions: &'a Extensions,
}

impl<'a> Credentials<'a> {
    /// The token of `Authorization: Bearer`, or of `x-adcp-auth` on the transports that allow it.
    pub fn bearer_token(&self) -> Option<&'a str> {
        self.bearer_token
    }

    /// The request's headers.
    pub fn headers(&self) -> &'a HeaderMap {
        self.headers
    }

    /// The values that tower layers have set.
    pub fn extensions(&self) -> &'a Extensions {
        self.extensions
    }
}

impl fmt::Debug for Credentials<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Credentials").finish_non_exhaustive()
    }
}

/// A kind of credential, as the Agent Card declares it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SecurityScheme {
    /// `Authorization: Bearer`.
    Bearer,
    /// `Authorization: Basic`.
    Basic,
    /// A key in the header of this name.
    ApiKeyHeader(String),
    /// A client certificate.
    MutualTls,
}

impl SecurityScheme {
    /// The scheme's name and entry in the card's `securitySchemes`.
    pub(crate) fn declaration(&self) -> (String, Value) {
        let http = |scheme: &str| json!({"httpAuthSecurityScheme": {"scheme": scheme}});
        match self {
            Self::Bearer => ("bearerAuth".into(), http("Bearer")),
            Self::Basic => ("basicAuth".into(), http("Basic")),
            Self::ApiKeyHeader(name) => (
                format!("apiKey-{name}"),
                json!({"apiKeySecurityScheme": {"location": "header", "name": name}}),
            ),
            Self::MutualTls => ("mutualTls".into(), json!({"mtlsSecurityScheme": {}})),
        }
    }
}

pub(crate) trait DynAuthenticator: Send + Sync {
    fn check<'a>(
        &'a self,
        credentials: &'a Credentials<'a>,
    ) -> BoxFuture<'a, Result<Option<Caller>, AdcpError>>;
}

impl<T: Authenticator> DynAuthenticator for T {
    fn check<'a>(
        &'a self,
        credentials: &'a Credentials<'a>,
    ) -> BoxFuture<'a, Result<Option<Caller>, AdcpError>> {
        Box::pin(self.authenticate(credentials))
    }
}

/// Fixed tokens, held as digests so that comparing them takes the same time whatever their length.
#[derive(Default)]
pub(crate) struct BearerTokens(Vec<([u64; 4], Caller)>);

impl BearerTokens {
    pub(crate) fn add(&mut self, principal: String, token: &str) -> Result<(), StartError> {
        // A token read from a file brings its line ending and perhaps a byte order mark.
        let token = token.trim_start_matches('\u{feff}').trim();
        if principal.is_empty() {
            return Err(StartError::new("a bearer token needs a principal"));
        }
        if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(StartError::new(format!(
                "the bearer token of {principal:?} must be printable ASCII, without spaces, and not empty"
            )));
        }
        if let Some(other) = self
            .find(token)
            .filter(|other| other.principal() != principal)
        {
            let other = other.principal();
            return Err(StartError::new(format!(
                "{other:?} and {principal:?} have the same bearer token"
            )));
        }
        self.0.push((digest(token), Caller::new(principal)));
        Ok(())
    }

    pub(super) fn find(&self, token: &str) -> Option<Caller> {
        let offered = digest(token);
        let matching = self
            .0
            .iter()
            .filter(|(digest, _)| digest.ct_eq(&offered).into());
        // A fold visits every entry, so the time says nothing of which one matched.
        matching.fold(None, |_, (_, caller)| Some(caller)).cloned()
    }
}

/// In words and not in bytes, as each takes its own step in a constant-time comparison.
fn digest(token: &str) -> [u64; 4] {
    let bytes: [u8; 32] = Sha256::digest(token).into();
    std::array::from_fn(|index| u64::from_ne_bytes(bytes.as_chunks().0[index]))
}

#[derive(Default)]
pub(crate) struct Authenticators {
    pub(super) tokens: BearerTokens,
    pub(super) others: Vec<Box<dyn DynAuthenticator>>,
    /// What is in force, without repeats.
    pub(crate) schemes: Vec<SecurityScheme>,
    pub(crate) issuers: Vec<Issuer>,
}

impl Authenticators {
    pub(crate) fn add_token(&mut self, principal: String, token: &str) -> Result<(), StartError> {
        self.declare(SecurityScheme::Bearer);
        self.tokens.add(principal, token)
    }

    pub(crate) fn add(&mut self, authenticator: impl Authenticator) {
        self.declare(authenticator.scheme());
        self.issuers.extend(authenticator.token_issuer());
        self.others.push(Box::new(authenticator));
    }

    fn declare(&mut self, scheme: SecurityScheme) {
        if !self.schemes.contains(&scheme) {
            self.schemes.push(scheme);
        }
    }

    pub(super) fn has_credentials(&self, credentials: &Credentials<'_>) -> bool {
        let has_key = |scheme: &SecurityScheme| matches!(scheme, SecurityScheme::ApiKeyHeader(name) if credentials.headers.contains_key(name));
        credentials.bearer_token.is_some()
            || credentials.headers.contains_key(AUTHORIZATION)
            || self.schemes.iter().any(has_key)
    }
}
