//! An agent that may send webhooks, and how it proves itself.

use std::fmt;

use adcp_a2a_security::hmac::{self, secrets_match};
use adcp_a2a_security::{
    KeySource, Message, Profile, Reason, SignatureError, Verifier, is_unambiguous_json,
    unix_seconds,
};
use axum::http::header::AUTHORIZATION;

/// An agent whose webhooks a [`WebhookReceiver`](super::WebhookReceiver) accepts.
///
/// It proves itself in the one way that your registrations ask for: no other is tried.
#[derive(Clone)]
#[must_use]
pub struct WebhookSender {
    pub(super) name: String,
    pub(super) proof: Proof,
    pub(super) token: Option<String>,
}

#[derive(Clone)]
pub(super) enum Proof {
    Signature(KeySource),
    Hmac(String),
    Bearer(String),
}

impl WebhookSender {
    /// A sender that signs with one of `keys`, as agents do unless asked otherwise. Handlers know it as `name`.
    pub fn signed(name: impl Into<String>, keys: KeySource) -> Self {
        Self {
            name: name.into(),
            proof: Proof::Signature(keys),
            token: None,
        }
    }

    /// A sender that was asked for the deprecated `HMAC-SHA256` mode, with these credentials.
    pub fn hmac(name: impl Into<String>, credentials: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            proof: Proof::Hmac(credentials.into()),
            token: None,
        }
    }

    /// A sender that was asked for `Bearer` authentication, with these credentials.
    pub fn bearer(name: impl Into<String>, credentials: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            proof: Proof::Bearer(credentials.into()),
            token: None,
        }
    }

    /// Also demands the `token` of your registrations. If each has its own, check it in the
    /// handler, with [`Notification::has_token`](super::Notification::has_token).
    pub fn token(mut self, token: impl Into<String>) -> Self {
        self.token = Some(token.into());
        self
    }
}

/// Which of `senders` sent `message`, judged on its raw bytes.
pub(super) async fn identify<'s>(
    senders: &'s [WebhookSender],
    verifier: &Verifier,
    message: &Message<'_>,
) -> Result<&'s WebhookSender, SignatureError> {
    let authorization = message
        .headers
        .get(AUTHORIZATION)
        .and_then(|value| value.to_str().ok()?.split_once(' '));
    let bearer = authorization
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .map(|(_, token)| token.trim());
    let has_hmac = message.headers.contains_key(hmac::SIGNATURE_HEADER);
    let (is_signed, now) = (message.is_signed(), unix_seconds());

    let mut failure = if is_signed || has_hmac || bearer.is_some() {
        Reason::ModeMismatch
    } else {
        Reason::HeaderMalformed
    };
    if is_signed
        && !has_hmac
        && senders
            .iter()
            .any(|sender| matches!(sender.proof, Proof::Signature(_)))
    {
        let signer = verifier.verify(message, None, now).await?.signer;
        if let Some(sender) = senders.iter().find(|sender| sender.name == signer) {
            return Ok(sender);
        }
    }
    for sender in senders.iter().filter(|_| !is_signed) {
        let outcome = match (&sender.proof, bearer) {
            (Proof::Hmac(secret), _) if has_hmac => {
                hmac::verify(secret, message.headers, message.body, now)
            }
            (Proof::Bearer(secret), Some(token)) if !has_hmac => secrets_match(secret, token)
                .then_some(())
                .ok_or(Reason::Invalid),
            _ => continue,
        };
        failure = match outcome {
            Ok(()) if is_unambiguous_json(message.body) => return Ok(sender),
            Ok(()) => return Err(SignatureError::new(Profile::Webhook, Reason::BodyMalformed)),
            Err(reason) => reason,
        };
    }
    Err(SignatureError::new(Profile::Webhook, failure))
}

impl fmt::Debug for WebhookSender {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WebhookSender")
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}
