//! What every request passes: its body is read within the limits, and its caller is settled.

use std::sync::{Arc, OnceLock};

use adcp_a2a_wire::{ErrorKind, InProcess, check_members};
use adcp_types::{AdcpError, ErrorCode, Recovery};
use axum::extract::Request;
use axum::http::HeaderMap;
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use serde_json::Value;

use super::authenticator::{Authenticators, Credentials, SecurityScheme};
use crate::edge::http::{Address, RawRequest, check_shape, read_body};
use crate::model::{
    Budget, Caller, Cost, Holder, Limits, Origin, Quotas, Refusal, Room, TenantId, Transport,
    guarded, log_cause,
};

pub(super) const METADATA_PATH: &str = "/.well-known/oauth-protected-resource";
const OLD_TOKEN_HEADER: &str = "x-adcp-auth";

/// What a request asks for, as far as it decides which credentials are needed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Purpose<'a> {
    /// The AdCP task and its input, when the request invokes one.
    #[cfg_attr(
        not(feature = "signing"),
        allow(dead_code, reason = "only signatures depend on it")
    )]
    pub(crate) invocation: Option<(&'a str, &'a Value)>,
    /// Whether it may go on without credentials.
    pub(crate) is_public: bool,
}

pub(crate) struct Gate {
    pub(crate) tenant: TenantId,
    pub(crate) address: Address,
    pub(crate) limits: Arc<Limits>,
    pub(crate) budget: Arc<Budget>,
    /// Whether callers are told apart at all. If not, every request is the local caller's.
    pub(crate) authenticates: bool,
    pub(crate) authenticators: Authenticators,
    #[cfg(feature = "signing")]
    pub(crate) signatures: Option<super::request_signing::Checker>,
    pub(crate) quotas: Quotas,
}

impl Gate {
    /// Reads a request into its sender's share of the memory, so the credentials are checked first.
    pub(crate) async fn read(
        &self,
        request: Request,
        transport: Transport,
    ) -> Result<RawRequest, Refusal> {
        let (head, body) = request.into_parts();
        let bearer = self.bearer(&head, transport).await;
        let known = bearer.as_ref().ok().and_then(Option::as_ref);
        let share = self.budget.share(&self.tenant, self.holder(&head, known));
        #[cfg(feature = "signing")]
        let signatures = self.signatures.as_ref().filter(|_| bearer.is_ok());
        #[cfg(feature = "signing")]
        let share = match signatures {
            Some(_) if known.is_none() && head.headers.contains_key("signature") => {
                self.budget.share_of_the_unidentified()
            }
            _ => share,
        };
        let (body, _for_body) = match read_body(body, &self.limits, &share).await {
            Ok(read) => read,
            Err(no_room) if no_room.adcp.is_some() => return Err(bearer.err().unwrap_or(no_room)),
            Err(refusal) => return Err(refusal),
        };
        #[cfg(feature = "signing")]
        let (signer, share) = match signatures {
            Some(checker) => {
                let signer =
                    Box::pin(checker.verify(&self.address, transport, &head, &body, known)).await;
                let verified = signer.as_ref().and_then(|signer| signer.as_ref().ok());
                let holder = self.holder(&head, verified.or(known));
                (signer, self.budget.share(&self.tenant, holder))
            }
            None => (None, share),
        };
        Ok(RawRequest {
            head,
            body,
            bearer,
            #[cfg(feature = "signing")]
            signer,
            share,
            _for_body,
            room: OnceLock::new(),
        })
    }

    /// Checks the request's `json` against the limits, and makes room for what will be built from it.
    pub(crate) async fn make_room(&self, request: &RawRequest, json: &str) -> Result<(), Refusal> {
        let cost = Cost::new(json.len(), check_shape(json, &self.limits)?);
        let room = Room::admit(request.share.clone(), cost, &self.limits).await;
        // Whoever has sent bad credentials should hear of those, and not of a stranger's limits.
        let room = room.map_err(|refusal| {
            request
                .bearer
                .as_ref()
                .err()
                .map_or(refusal, Refusal::clone)
        })?;
        request.room.get_or_init(|| room);
        let Err(member) = check_members(json.as_bytes()) else {
            return Ok(());
        };
        // AdCP has a code of its own for a signed body that is ambiguous.
        #[cfg(feature = "signing")]
        if let Some((checker, Err(error))) = self.signatures.as_ref().zip(request.signer.clone()) {
            return Err(checker.refuse(error));
        }
        Err(Refusal::invalid_params("params", member.to_string()))
    }

    /// Logs and counts a refusal that is about to be sent.
    pub(crate) fn note(&self, refusal: &Refusal) {
        let reason = refusal.native.kind.reason();
        tracing::debug!(tenant = self.tenant.named(), reason, "refused a request");
        let labels = self.tenant.labels(&[("reason", reason)]);
        metrics::counter!("adcp_refusals_total", labels).increment(1);
    }

    /// The answer to a request that its transport could not read or won't serve.
    ///
    /// AdCP gives such refusals a signature's error code. A caller that relies on other credentials
    /// keeps A2A's own error, since a 401 would cast doubt on those.
    #[cfg_attr(
        not(feature = "signing"),
        expect(unused_variables, reason = "nothing is signed")
    )]
    pub(crate) fn turn_away(
        &self,
        request: &RawRequest,
        transport: Transport,
        refusal: Refusal,
    ) -> Refusal {
        #[cfg(feature = "signing")]
        if let Some(checker) = &self.signatures
            && (request.signer.is_some() || matches!(request.bearer, Ok(None)))
        {
            return checker.restate(&self.limits, request, transport, refusal);
        }
        refusal
    }

    /// Settles who sent a request. Credentials that are offered must be good, on public skills too.
    pub(crate) async fn identify(
        &self,
        request: RawRequest,
        transport: Transport,
        purpose: Purpose<'_>,
    ) -> Result<Origin, Refusal> {
        let bearer = request.bearer.clone()?;
        #[cfg(feature = "signing")]
        let bearer = match &self.signatures {
            Some(checker) => checker
                .judge(&request, transport, purpose.invocation, bearer.as_ref())?
                .or(bearer),
            None => bearer,
        };
        let caller = match bearer {
            Some(caller) => caller,
            None if !self.authenticates => Caller::local(),
            None if purpose.is_public => Caller::anonymous(),
            None => {
                let error = AdcpError::new(ErrorCode::AuthMissing, "this call needs credentials");
                return Err(self.unauthorized(&request.head, transport, error));
            }
        };
        let holder = self.holder(
            &request.head,
            Some(&caller).filter(|caller| !caller.is_anonymous()),
        );
        Ok(Origin {
            caller,
            transport,
            quota: Some(self.quotas.of(holder)),
            is_in_process: request.head.extensions.get::<InProcess>().is_some(),
            head: Some(request.head),
            room: request.room.into_inner(),
        })
    }

    fn holder(&self, head: &Parts, caller: Option<&Caller>) -> Holder {
        match caller {
            Some(caller) => Holder::Principal(caller.shared_principal()),
            None if !self.authenticates => Holder::Principal(Caller::local().shared_principal()),
            None => Holder::Address(self.address.peer_address(head)),
        }
    }

    async fn bearer(&self, head: &Parts, transport: Transport) -> Result<Option<Caller>, Refusal> {
        let credentials = Credentials {
            bearer_token: bearer_token(&head.headers, transport),
            headers: &head.headers,
            extensions: &head.extensions,
        };
        let bearer = self.authenticate(head, transport, &credentials).await?;
        if bearer.is_none()
            && self.authenticates
            && self.authenticators.has_credentials(&credentials)
        {
            let error = AdcpError::new(ErrorCode::AuthInvalid, "the credentials are not valid");
            return Err(self.unauthorized(head, transport, error));
        }
        Ok(bearer)
    }

    async fn authenticate(
        &self,
        head: &Parts,
        transport: Transport,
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
                Err(error) => return Err(self.unauthorized(head, transport, error)),
            }
        }
        Ok(None)
    }

    fn unauthorized(&self, head: &Parts, transport: Transport, error: AdcpError) -> Refusal {
        let schemes = &self.authenticators.schemes;
        let only_basic =
            schemes.contains(&SecurityScheme::Basic) && !schemes.contains(&SecurityScheme::Bearer);
        let realm = self.address.base_url(head);
        let mut challenge = if only_basic {
            format!("Basic realm={realm:?}")
        } else if *error.code() == ErrorCode::AuthMissing {
            format!("Bearer realm={realm:?}")
        } else {
            format!("Bearer realm={realm:?}, error=\"invalid_token\"")
        };
        if !self.authenticators.issuers.is_empty() {
            let metadata = format!("{realm}{METADATA_PATH}{}", transport.path());
            challenge += &format!(", resource_metadata={metadata:?}");
        }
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
    // Two different Authorization headers are refused, as a proxy and the agent might each read
    // another.
    if authorizations.any(|other| other != authorization) {
        return None;
    }
    let (scheme, token) = authorization.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}
