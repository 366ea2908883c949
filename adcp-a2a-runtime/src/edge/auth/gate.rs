//! What every request passes: its body is read within the limits, and its caller is settled.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use adcp_a2a_wire::{ErrorKind, InProcess};
use adcp_types::{AdcpError, ErrorCode, Recovery};
use axum::extract::Request;
use axum::http::HeaderMap;
use axum::http::header::AUTHORIZATION;
use serde_json::Value;

use super::authenticator::{Authenticators, Credentials, SecurityScheme};
use crate::edge::http::{Address, RawRequest};
use crate::model::{
    Caller, Holder, Limits, Origin, Quotas, Refusal, TenantId, Transport, guarded, log_cause,
};

const OLD_TOKEN_HEADER: &str = "x-adcp-auth";

/// What a request asks for, as far as it decides which credentials are needed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Purpose<'a> {
    /// The AdCP task and its input, when the request invokes one.
    pub(crate) invocation: Option<(&'a str, &'a Value)>,
    /// Whether it may go on without credentials.
    pub(crate) is_public: bool,
}

pub(crate) struct Gate {
    pub(crate) tenant: TenantId,
    pub(crate) address: Address,
    pub(crate) limits: Arc<Limits>,
    /// The bytes of large bodies now held.
    pub(crate) buffered: Arc<AtomicUsize>,
    /// Whether callers are told apart at all. If not, every request is the local caller's.
    pub(crate) authenticates: bool,
    pub(crate) authenticators: Authenticators,
    #[cfg(feature = "signing")]
    pub(crate) signatures: Option<super::request_signing::Checker>,
    pub(crate) quotas: Quotas,
}

impl Gate {
    pub(crate) async fn read(&self, request: Request) -> Result<RawRequest, Refusal> {
        RawRequest::read(request, &self.limits, &self.buffered).await
    }

    /// Logs and counts a refusal that is about to be sent.
    pub(crate) fn note(&self, refusal: &Refusal) {
        let reason = refusal.native.kind.reason();
        tracing::debug!(tenant = self.tenant.named(), reason, "refused a request");
        let labels = self.tenant.labels(&[("reason", reason)]);
        metrics::counter!("adcp_refusals_total", labels).increment(1);
    }

    /// Settles who sent a request. Credentials that are offered must be good, on public skills too.
    pub(crate) async fn identify(
        &self,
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
        let bearer = self.authenticate(&request, &credentials).await?;
        if bearer.is_none()
            && self.authenticates
            && self.authenticators.has_credentials(&credentials)
        {
            let error = AdcpError::new(ErrorCode::AuthInvalid, "the credentials are not valid");
            return Err(self.unauthorized(&request, error));
        }
        #[cfg(feature = "signing")]
        let bearer = match &self.signatures {
            Some(checker) => {
                let (task, input) = purpose.invocation.unzip();
                let checking = checker.check(&self.address, &request, task, input, bearer.as_ref());
                Box::pin(checking).await?.or(bearer)
            }
            None => bearer,
        };
        let caller = match bearer {
            Some(caller) => caller,
            None if !self.authenticates => Caller::local(),
            None if purpose.is_public => Caller::anonymous(),
            None => {
                let error = AdcpError::new(ErrorCode::AuthMissing, "this call needs credentials");
                return Err(self.unauthorized(&request, error));
            }
        };
        if let Some((_, input)) = purpose.invocation {
            request.buffered.hold_input(input, &self.limits)?;
        }
        let holder = if caller.is_anonymous() {
            Holder::Address(self.address.peer_address(&request.head))
        } else {
            Holder::Principal(caller.shared_principal())
        };
        Ok(Origin {
            caller,
            transport,
            quota: Some(self.quotas.of(holder)),
            is_in_process: request.head.extensions.get::<InProcess>().is_some(),
            head: Some(request.head),
            _buffered: Some(request.buffered),
        })
    }

    async fn authenticate(
        &self,
        request: &RawRequest,
        credentials: &Credentials<'_>,
    ) -> Result<Option<Caller>, Refusal> {
        let Authenticators { tokens, others, .. } = &self.authenticators;
        if let Some(caller) = credentials
            .bearer_token
            .and_then(|token| tokens.find(token))
        {
            return Ok(Some(caller));
        }
        for authenticator in others {
            let checking = async { authenticator.check(credentials).await };
            let verdict = guarded("an authenticator", self.limits.handler_time, checking).await;
            match verdict.and_then(|verdict| verdict) {
                Ok(None) => {}
                // Everyone with an empty name would share one set of tasks and keys.
                Ok(Some(caller)) if caller.principal().is_empty() => {
                    tracing::error!("an authenticator returned a caller without a principal");
                }
                Ok(Some(caller)) => return Ok(Some(caller)),
                Err(error) if error.recovery() == Recovery::Transient => {
                    log_cause(&error);
                    return Err(Refusal::adcp(ErrorKind::Unavailable, error));
                }
                Err(error) => return Err(self.unauthorized(request, error)),
            }
        }
        Ok(None)
    }

    fn unauthorized(&self, request: &RawRequest, error: AdcpError) -> Refusal {
        let schemes = &self.authenticators.schemes;
        let only_basic =
            schemes.contains(&SecurityScheme::Basic) && !schemes.contains(&SecurityScheme::Bearer);
        let realm = self.address.base_url(&request.head);
        let challenge = if only_basic {
            format!("Basic realm={realm:?}")
        } else if *error.code() == ErrorCode::AuthMissing {
            format!("Bearer realm={realm:?}")
        } else {
            format!("Bearer realm={realm:?}, error=\"invalid_token\"")
        };
        Refusal::unauthorized(error, challenge)
    }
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
