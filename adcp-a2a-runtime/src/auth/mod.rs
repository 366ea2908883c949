//! From a request's credentials to its caller, for every transport.

mod authenticator;
mod caller;
pub(crate) mod quota;

use std::sync::Arc;

use adcp_a2a_wire::ErrorKind;
use adcp_types::{AdcpError, ErrorCode, Recovery};
use axum::http::HeaderMap;
use axum::http::header::AUTHORIZATION;
use serde_json::Value;

pub use authenticator::{Authenticator, Credentials, SecurityScheme};
use authenticator::{BearerTokens, DynAuthenticator};
pub use caller::{Caller, ResolvedAccount};

use crate::call::{Origin, Transport};
use crate::error::Refusal;
use crate::http::RawRequest;
use crate::pipeline::guarded;
use crate::service::Core;
use crate::{StartError, security};

const OLD_TOKEN_HEADER: &str = "x-adcp-auth";

#[derive(Default)]
pub(crate) struct Authenticators {
    tokens: BearerTokens,
    others: Vec<Box<dyn DynAuthenticator>>,
    /// What is in force, without repeats.
    pub(crate) schemes: Vec<SecurityScheme>,
}

impl Authenticators {
    pub(crate) fn add_token(&mut self, principal: String, token: &str) -> Result<(), StartError> {
        self.declare(SecurityScheme::Bearer);
        self.tokens.add(principal, token)
    }

    pub(crate) fn add(&mut self, authenticator: impl Authenticator) {
        self.declare(authenticator.scheme());
        self.others.push(Box::new(authenticator));
    }

    fn declare(&mut self, scheme: SecurityScheme) {
        if !self.schemes.contains(&scheme) {
            self.schemes.push(scheme);
        }
    }

    fn has_credentials(&self, credentials: &Credentials<'_>) -> bool {
        let has_key = |scheme: &SecurityScheme| matches!(scheme, SecurityScheme::ApiKeyHeader(name) if credentials.headers.contains_key(name));
        credentials.bearer_token.is_some()
            || credentials.headers.contains_key(AUTHORIZATION)
            || self.schemes.iter().any(has_key)
    }
}

/// What a request asks for, as far as it decides which credentials are needed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Purpose<'a> {
    /// The AdCP task and its input, when the request invokes one.
    pub(crate) invocation: Option<(&'a str, &'a Value)>,
    /// Whether it may go on without credentials; see `Invocation::is_public`.
    pub(crate) is_public: bool,
}

/// Settles who sent a request. Credentials that are offered must be good, on public skills too.
pub(crate) async fn identify(
    core: &Arc<Core>,
    mut request: RawRequest,
    transport: Transport,
    purpose: Purpose<'_>,
) -> Result<Origin, Refusal> {
    let headers = &request.head.headers;
    let credentials = Credentials {
        bearer_token: bearer_token(headers, transport),
        headers,
        extensions: &request.head.extensions,
    };
    let bearer = authenticate(core, &request, &credentials).await?;
    if bearer.is_none() && core.authenticates && core.authenticators.has_credentials(&credentials) {
        let error = AdcpError::new(ErrorCode::AuthInvalid, "the credentials are not valid");
        return Err(unauthorized(core, &request, error));
    }
    let (operation, input) = purpose.invocation.unzip();
    let signer =
        security::verify_request(core, &request, operation, input, bearer.as_ref()).await?;
    let caller = match signer.or(bearer) {
        Some(caller) => caller,
        None if !core.authenticates => Caller::local(),
        None if purpose.is_public => Caller::anonymous(),
        None => {
            let error = AdcpError::new(ErrorCode::AuthMissing, "this call needs credentials");
            return Err(unauthorized(core, &request, error));
        }
    };
    if let Some(input) = input {
        request.buffered.hold_input(input, &core.limits)?;
    }
    let holder = if caller.is_anonymous() {
        quota::Holder::Address(request.peer_address(core))
    } else {
        quota::Holder::Principal(caller.shared_principal())
    };
    Ok(Origin {
        caller,
        transport,
        quota: Some(core.quotas.of(holder)),
        head: request.head,
        _buffered: Some(request.buffered),
    })
}

async fn authenticate(
    core: &Core,
    request: &RawRequest,
    credentials: &Credentials<'_>,
) -> Result<Option<Caller>, Refusal> {
    let Authenticators { tokens, others, .. } = &core.authenticators;
    if let Some(caller) = credentials
        .bearer_token
        .and_then(|token| tokens.find(token))
    {
        return Ok(Some(caller));
    }
    for authenticator in others {
        let checking = async { authenticator.check(credentials).await };
        let verdict = guarded("an authenticator", core.limits.handler_time, checking).await;
        match verdict.and_then(|verdict| verdict) {
            Ok(None) => {}
            // Everyone with an empty name would share one set of tasks and keys.
            Ok(Some(caller)) if caller.principal().is_empty() => {
                tracing::error!("an authenticator returned a caller without a principal");
            }
            Ok(Some(caller)) => return Ok(Some(caller)),
            Err(error) if error.recovery() == Recovery::Transient => {
                crate::pipeline::log_cause(&error);
                return Err(Refusal::adcp(ErrorKind::Unavailable, error));
            }
            Err(error) => return Err(unauthorized(core, request, error)),
        }
    }
    Ok(None)
}

fn bearer_token(headers: &HeaderMap, transport: Transport) -> Option<&str> {
    let mut authorizations = headers.get_all(AUTHORIZATION).iter();
    let Some(authorization) = authorizations.next() else {
        let old = headers
            .get(OLD_TOKEN_HEADER)
            .filter(|_| transport.is_lenient())?;
        return Some(old.to_str().unwrap_or_default().trim());
    };
    // A proxy and the agent might each believe a different one.
    if authorizations.any(|other| other != authorization) {
        return None;
    }
    let (scheme, token) = authorization.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

fn unauthorized(core: &Core, request: &RawRequest, error: AdcpError) -> Refusal {
    let schemes = &core.authenticators.schemes;
    let only_basic =
        schemes.contains(&SecurityScheme::Basic) && !schemes.contains(&SecurityScheme::Bearer);
    let realm = request.base_url(core);
    let challenge = if only_basic {
        format!("Basic realm={realm:?}")
    } else if error.code().as_str() == "AUTH_MISSING" {
        format!("Bearer realm={realm:?}")
    } else {
        format!("Bearer realm={realm:?}, error=\"invalid_token\"")
    };
    Refusal::unauthorized(error, challenge)
}
