//! Judges a request's signature, or its lack of one.

use std::collections::{BTreeSet, HashMap};

use adcp_a2a_security::{
    Message, Profile, Reason, SignatureError, Verified, Verifier, unix_seconds,
};
use adcp_a2a_wire::envelope::WEBHOOK;
use adcp_a2a_wire::{ErrorKind, SendMessageRequest, profile};
use adcp_types::{AdcpError, ErrorCode, Release};
use axum::http::request::Parts;
use serde_json::{Map, Value, json};

use super::demands::{Demand, Demands, registers_shared_secret};
use crate::contract::{SkillCall, Skills, release_names};
use crate::edge::http::{Address, RawRequest, check_parts, check_shape, params};
use crate::model::{Caller, Limits, Refusal, TenantId, Transport};
use crate::outbox::Outbox;

/// No memory is set aside for a refused request, so only a small one is read again.
const LONGEST_REREAD: usize = 64 * 1024;

/// The methods whose parameters name a task.
const INVOKING: [&str; 5] = [
    "SendMessage",
    "SendStreamingMessage",
    "message/send",
    "message/stream",
    "tools/call",
];

/// Marks a caller whose request was signed: `cx.caller().attribute::<SignedBy>()`.
#[derive(Clone, Debug)]
pub struct SignedBy {
    key_id: String,
}

impl SignedBy {
    /// The `kid` of the key that signed.
    pub fn key_id(&self) -> &str {
        &self.key_id
    }
}

pub(crate) struct Checker {
    pub(super) tenant: TenantId,
    pub(super) outbox: Outbox,
    pub(super) sandbox: bool,
    pub(super) verifier: Verifier,
    pub(super) signers: BTreeSet<String>,
    pub(super) tasks: Demands,
    pub(super) methods: Demands,
    pub(super) profiles: HashMap<Transport, Profile>,
}

impl Checker {
    /// The caller who signed a request, if it has a signature.
    pub(in crate::edge::auth) async fn verify(
        &self,
        address: &Address,
        transport: Transport,
        head: &Parts,
        body: &[u8],
        bearer: Option<&Caller>,
    ) -> Option<Result<Caller, SignatureError>> {
        let rest = head.uri.path_and_query();
        let url = address.base_url(head) + rest.map_or("/", |rest| rest.as_str());
        let message = Message {
            method: head.method.as_str(),
            url: &url,
            headers: &head.headers,
            body,
        };
        if !message.is_signed() {
            return None;
        }
        let (profile, principal) = (self.profile(transport), bearer.map(Caller::principal));
        let verified = self
            .verifier
            .verify_as(profile, &message, principal, unix_seconds());
        Some(verified.await.map(|Verified { signer, key_id }| {
            let caller = bearer.cloned().unwrap_or_else(|| Caller::new(signer));
            caller.with_attribute(SignedBy { key_id })
        }))
    }

    /// Decides whether a call may go on, given what [`verify`](Self::verify) found.
    pub(in crate::edge::auth) fn judge(
        &self,
        request: &RawRequest,
        transport: Transport,
        invocation: Option<(&str, &Value)>,
        bearer: Option<&Caller>,
    ) -> Result<Option<Caller>, Refusal> {
        let error = match &request.signer {
            Some(Ok(caller)) => return Ok(Some(caller.clone())),
            Some(Err(error)) => *error,
            None => SignatureError::new(Profile::Request, Reason::Required),
        };
        let principal = bearer.map(Caller::principal);
        let (task, input) = invocation.unzip();
        let demand = self.demand(request, transport, task);
        let is_required = (demand == Demand::Signature
            && principal.is_none_or(|name| self.signers.contains(name)))
            || input.is_some_and(|input| self.guards_webhook_of(input));
        let only_warns = demand == Demand::Warning && bearer.is_some();
        let is_tolerated = match error.reason() {
            Reason::Required => true,
            Reason::HeaderMalformed | Reason::BodyMalformed => false,
            _ => only_warns,
        };
        if is_required || !is_tolerated {
            return Err(self.refuse(error));
        }
        if only_warns {
            tracing::warn!(task, caller = principal, %error, "accepted a call without a valid signature");
        }
        Ok(None)
    }

    /// Gives a transport's own refusal the error code that AdCP has for it, if there is one.
    ///
    /// The transport's reading decides what a request invokes, so no second parser can disagree.
    pub(in crate::edge::auth) fn restate(
        &self,
        limits: &Limits,
        request: &RawRequest,
        transport: Transport,
        refusal: Refusal,
    ) -> Refusal {
        let error = |reason| SignatureError::new(Profile::Request, reason);
        let (method, parameters) = request.method(transport).unzip();
        let invokes = method
            .as_deref()
            .is_some_and(|name| INVOKING.contains(&name));
        let is_unresolvable = match refusal.native.kind {
            ErrorKind::Unauthenticated => return refusal,
            ErrorKind::Parse => true,
            ErrorKind::InvalidRequest => refusal.ground.is_none() && method.is_none(),
            ErrorKind::InvalidParams | ErrorKind::ContentTypeNotSupported => invokes,
            _ => false,
        };
        if is_unresolvable {
            self.count(error(Reason::BodyMalformed));
            return refusal.with_challenge(error(Reason::BodyMalformed).challenge());
        }
        match &request.signer {
            Some(Err(error)) if error.reason() == Reason::HeaderMalformed => {
                return self.refuse(*error);
            }
            Some(_) => return refusal,
            None => {}
        }
        let task = parameters
            .filter(|json| invokes && json.len() <= LONGEST_REREAD)
            .and_then(|json| task_in(json, limits));
        match self.demand(request, transport, task.as_deref()) {
            Demand::Signature => self.refuse(error(Reason::Required)),
            _ => refusal,
        }
    }

    /// States in the capabilities what the endpoint that `call` came by verifies.
    pub(crate) fn declare(
        &self,
        skills: &Skills,
        call: &SkillCall,
        capabilities: &mut Map<String, Value>,
    ) {
        let mut block = json!({"supported": true, "covers_content_digest": "required"});
        let served = skills.iter().filter_map(|skill| skill.task);
        self.tasks
            .declare("", served.map(|task| task.name), &mut block);
        if !self.methods.is_empty() {
            self.methods
                .declare("protocol_methods_", std::iter::empty(), &mut block);
        }
        let older = Vec::from_iter(
            call.served
                .iter()
                .copied()
                .filter(|release| *release < Release::V3_2),
        );
        if let Profile::OlderRequest { covers_body } = self.profile(call.origin.transport)
            && !older.is_empty()
        {
            if let Some(adcp) = capabilities.get_mut("adcp").and_then(Value::as_object_mut) {
                adcp.insert("supported_versions".into(), release_names(&older));
            }
            // The schema of an answer in 3.2 has no room for the choice.
            if !covers_body && older.contains(&call.release) {
                block["covers_content_digest"] = "either".into();
            }
        }
        capabilities.insert("request_signing".into(), block);
    }

    fn profile(&self, transport: Transport) -> Profile {
        self.profiles
            .get(&transport)
            .copied()
            .unwrap_or(Profile::Request)
    }

    fn demand(&self, request: &RawRequest, transport: Transport, task: Option<&str>) -> Demand {
        let on_task = self.tasks.on(task);
        if self.methods.is_empty() {
            return on_task;
        }
        let (method, _) = request.method(transport).unzip();
        on_task.max(self.methods.on(method.as_deref()))
    }

    fn guards_webhook_of(&self, input: &Value) -> bool {
        // A URL that is sure to be refused is the first thing that its sender should hear about.
        let url = input[WEBHOOK]["url"].as_str();
        !self.sandbox
            && registers_shared_secret(input)
            && !url.is_some_and(|url| self.outbox.always_refuses(url))
    }

    fn count(&self, error: SignatureError) {
        let mut labels = self.tenant.labels(&[]);
        labels.insert(0, metrics::Label::new("code", error.to_string()));
        metrics::counter!("adcp_signature_refusals_total", labels).increment(1);
    }

    pub(in crate::edge::auth) fn refuse(&self, error: SignatureError) -> Refusal {
        self.count(error);
        let (code, problem) = match error.reason() {
            Reason::Unavailable => {
                return Refusal::unavailable("the agent's storage is unavailable; try again");
            }
            Reason::Required => (ErrorCode::AuthMissing, "this call must be signed"),
            reason if reason.is_undecided() => (
                ErrorCode::ServiceUnavailable,
                "the signer's keys are out of reach",
            ),
            _ => (ErrorCode::AuthInvalid, "the signature is not valid"),
        };
        Refusal::unauthorized(
            AdcpError::new(code, format!("{problem}: {error}")),
            error.challenge(),
        )
    }
}

/// The task of an A2A 1.0 message that was refused for its headers, before it was read.
fn task_in(json: &str, limits: &Limits) -> Option<String> {
    check_shape(json, limits).ok()?;
    check_parts(json, limits).ok()?;
    let sent: SendMessageRequest = params(json).ok()?;
    Some(profile::invocation(&sent.message).ok()?.skill)
}
