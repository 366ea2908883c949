//! Verifying the signatures of incoming requests, and demanding them.

use std::collections::BTreeSet;
use std::sync::Arc;

use adcp_a2a_security::{
    KeySource, Message, Profile, Reason, SignatureError, Verifier, unix_seconds,
};
use adcp_a2a_store::Store;
use adcp_a2a_wire::envelope::WEBHOOK;
use adcp_types::{AdcpError, ErrorCode};
use axum::http::request::Parts;
use serde_json::{Value, json};

use crate::contract::Skills;
use crate::edge::http::Address;
use crate::ledger::Ledger;
use crate::model::{Caller, Refusal, StartError, TenantId};
use crate::outbox::Outbox;
use crate::signatures::{StoredNonces, guard};

/// Whose RFC 9421 request signatures an agent accepts, and for which tasks it demands them.
///
/// A valid signature identifies its signer, with or without a token. A signature that fails is
/// refused, even beside a valid token.
///
/// ```
/// use adcp_a2a_runtime::{KeySource, RequestSigning};
///
/// let signing = RequestSigning::new()
///     .signer("acme", KeySource::brand_json("https://acme.example/.well-known/brand.json", "https://buyer.acme.example"))
///     .required_for(["create_media_buy"]);
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct RequestSigning {
    signers: Vec<(String, KeySource)>,
    required_for: BTreeSet<String>,
    warn_for: BTreeSet<String>,
    max_nonces_per_key: Option<u64>,
    allows_loopback: bool,
}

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

impl RequestSigning {
    /// Accepts nobody's signature yet, and demands none.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes a request signed by one of `keys` as coming from `principal`. If it has a token too,
    /// that must be the same principal's.
    pub fn signer(mut self, principal: impl Into<String>, keys: KeySource) -> Self {
        self.signers.push((principal.into(), keys));
        self
    }

    /// Refuses unsigned calls of these tasks, except, as AdCP prescribes, from a caller that has
    /// other credentials and isn't a [`signer`](Self::signer).
    pub fn required_for(mut self, tasks: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.required_for.extend(tasks.into_iter().map(Into::into));
        self
    }

    /// For these tasks, only logs a missing or failed signature of a caller that has other
    /// credentials: a step on the way to [`required_for`](Self::required_for).
    pub fn warn_for(mut self, tasks: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.warn_for.extend(tasks.into_iter().map(Into::into));
        self
    }

    /// Limits the signatures by one key that are remembered at once, each for up to seven minutes.
    /// The default is 1,000,000; past it, that key's requests are refused.
    pub fn max_nonces_per_key(mut self, limit: u64) -> Self {
        self.max_nonces_per_key = Some(limit);
        self
    }

    /// Lets keys be fetched from loopback, even over HTTP: for development. Sandbox mode does too.
    pub fn allow_loopback(mut self) -> Self {
        self.allows_loopback = true;
        self
    }

    pub(crate) fn start(
        self,
        store: Store,
        ledger: &Ledger,
        address: &Address,
        sandbox: bool,
    ) -> Result<Checker, StartError> {
        // If the `Host` header decided the URL, another seller could pass on a request signed for itself.
        let is_bound = address
            .bound
            .get()
            .is_some_and(|bound| !bound.ip().is_unspecified());
        if !address.is_vouched_for() && !is_bound {
            let message =
                "request signatures cover the agent's URL, so it must know it: set `public_url`";
            return Err(StartError::new(message));
        }
        if let Some(task) = self
            .required_for
            .union(&self.warn_for)
            .find(|task| adcp_schemas::task(task).is_none())
        {
            return Err(StartError::new(format!(
                "signatures are asked for {task:?}, which is no AdCP task"
            )));
        }
        let guard = guard(self.allows_loopback || sandbox);
        let mut verifier = Verifier::new(Profile::Request, guard, Arc::new(StoredNonces(store)));
        verifier.max_nonces_per_key = self
            .max_nonces_per_key
            .unwrap_or(verifier.max_nonces_per_key);
        let mut signers = BTreeSet::new();
        for (principal, keys) in self.signers {
            if principal.is_empty() {
                return Err(StartError::new("a signer needs a principal"));
            }
            let trusted = verifier.trust(principal.clone(), keys);
            trusted.map_err(|refusal| {
                StartError::new(format!("the URL of {principal:?}'s keys {refusal}"))
            })?;
            signers.insert(principal);
        }
        Ok(Checker {
            tenant: ledger.tenant.clone(),
            outbox: ledger.outbox.clone(),
            sandbox,
            verifier,
            signers,
            warn_for: &self.warn_for - &self.required_for,
            required_for: self.required_for,
        })
    }
}

pub(crate) struct Checker {
    tenant: TenantId,
    outbox: Outbox,
    sandbox: bool,
    verifier: Verifier,
    signers: BTreeSet<String>,
    required_for: BTreeSet<String>,
    warn_for: BTreeSet<String>,
}

impl Checker {
    /// The caller who signed a request, if it has a signature.
    pub(super) async fn verify(
        &self,
        address: &Address,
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
        let principal = bearer.map(Caller::principal);
        let verified = self
            .verifier
            .verify(&message, principal, unix_seconds())
            .await;
        Some(verified.map(|verified| {
            let caller = bearer
                .cloned()
                .unwrap_or_else(|| Caller::new(verified.signer));
            caller.with_attribute(SignedBy {
                key_id: verified.key_id,
            })
        }))
    }

    /// Decides whether a call may go on, given what [`verify`](Self::verify) found.
    pub(super) fn judge(
        &self,
        signer: Option<Result<Caller, SignatureError>>,
        task: Option<&str>,
        input: Option<&Value>,
        bearer: Option<&Caller>,
    ) -> Result<Option<Caller>, Refusal> {
        let error = match signer {
            Some(Ok(caller)) => return Ok(Some(caller)),
            Some(Err(error)) => error,
            None => SignatureError::new(Profile::Request, Reason::Required),
        };
        let principal = bearer.map(Caller::principal);
        let is_in = |tasks: &BTreeSet<String>| task.is_some_and(|task| tasks.contains(task));
        let is_required = (is_in(&self.required_for)
            && principal.is_none_or(|name| self.signers.contains(name)))
            || (!self.sandbox
                && input.is_some_and(|input| registers_shared_secret(&self.outbox, input)));
        let only_warns = is_in(&self.warn_for) && bearer.is_some();
        let is_tolerated = match error.reason() {
            Reason::Required => true,
            Reason::HeaderMalformed | Reason::BodyMalformed => false,
            _ => only_warns,
        };
        if is_required || !is_tolerated {
            return Err(refuse(&self.tenant, error));
        }
        if only_warns {
            tracing::warn!(task, caller = principal, %error, "accepted a call without a valid signature");
        }
        Ok(None)
    }

    pub(crate) fn declaration(&self, skills: &Skills) -> Value {
        let served = skills
            .iter()
            .filter_map(|skill| skill.task)
            .map(|task| task.name);
        let supported_for: BTreeSet<_> = served
            .chain(self.required_for.union(&self.warn_for).map(String::as_str))
            .collect();
        json!({
            "supported": true,
            "covers_content_digest": "required",
            "supported_for": supported_for,
            "warn_for": self.warn_for,
            "required_for": self.required_for,
        })
    }
}

/// Whether `input` chooses a deprecated mode for some webhook. Unsigned, that choice could have
/// been slipped in on the way.
fn registers_shared_secret(outbox: &Outbox, input: &Value) -> bool {
    fn has_secret(value: &Value) -> bool {
        match value {
            Value::Array(items) => items.iter().any(has_secret),
            Value::Object(members) => {
                (members.contains_key("url") && value["authentication"].is_object())
                    || members.values().any(has_secret)
            }
            _ => false,
        }
    }
    // A URL that is sure to be refused is the first thing that its sender should hear about.
    let url = input[WEBHOOK]["url"].as_str();
    if url.is_some_and(|url| outbox.always_refuses(url)) {
        return false;
    }
    let members = input.as_object().into_iter().flatten();
    members
        .filter(|(name, _)| !matches!(name.as_str(), "context" | "ext"))
        .any(|(_, value)| has_secret(value))
}

fn refuse(tenant: &TenantId, error: SignatureError) -> Refusal {
    let mut labels = tenant.labels(&[]);
    labels.insert(0, metrics::Label::new("code", error.to_string()));
    metrics::counter!("adcp_signature_refusals_total", labels).increment(1);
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
