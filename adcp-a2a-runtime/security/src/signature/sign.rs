//! Signing a request or a webhook.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use http::{HeaderMap, HeaderValue, Method};
use ring::rand::{SystemRandom, generate};

use super::{LABEL, MAX_VALIDITY, Message, NONCE_BYTES, Profile, sha256};
use crate::{Reason, SignatureError, SigningKey, unix_seconds};

impl SigningKey {
    /// Signs a call to an agent, by adding `Content-Digest`, `Signature-Input` and `Signature`.
    ///
    /// `url` and `body` must be exactly what is sent, and `headers` must already hold the body's
    /// `Content-Type`. A signature is good for one request: sign each retry afresh.
    pub fn sign_request(
        &self,
        method: &Method,
        url: &str,
        headers: &mut HeaderMap,
        body: &[u8],
    ) -> Result<(), SignatureError> {
        self.sign_at(Profile::Request, method, url, headers, body, unix_seconds())
    }

    /// Signs a webhook that will be posted to `url`, as [`sign_request`](Self::sign_request) signs a call.
    ///
    /// The server signs task webhooks itself; this is for other events, and for testing a receiver.
    pub fn sign_webhook(
        &self,
        url: &str,
        headers: &mut HeaderMap,
        body: &[u8],
    ) -> Result<(), SignatureError> {
        self.sign_at(
            Profile::Webhook,
            &Method::POST,
            url,
            headers,
            body,
            unix_seconds(),
        )
    }

    #[doc(hidden)]
    pub fn sign_at(
        &self,
        profile: Profile,
        method: &Method,
        url: &str,
        headers: &mut HeaderMap,
        body: &[u8],
        created: i64,
    ) -> Result<(), SignatureError> {
        let fail = |reason| SignatureError::new(profile, reason);
        let value =
            |text: String| HeaderValue::try_from(text).map_err(|_| fail(Reason::HeaderMalformed));

        let components = profile.components(body);
        if components.contains(&"content-digest") {
            let digest = profile.encode(&sha256(body));
            headers.insert("content-digest", value(format!("sha-256=:{digest}:"))?);
        }
        let nonce = generate::<[u8; NONCE_BYTES]>(&SystemRandom::new())
            .map_err(|_| fail(Reason::Unavailable))?;
        let parameters = format!(
            r#"("{}");created={created};expires={};nonce="{}";keyid="{}";alg="{}";tag="{}""#,
            components.join("\" \""),
            created + MAX_VALIDITY,
            URL_SAFE_NO_PAD.encode(nonce.expose()),
            self.key_id().replace('\\', "\\\\").replace('"', "\\\""),
            self.algorithm().signature_name(),
            profile.tag(),
        );
        let message = Message {
            method: method.as_str(),
            url,
            headers,
            body,
        };
        let base = message.base(components, &parameters).map_err(fail)?;
        let signature = self
            .sign(base.as_bytes())
            .ok_or(fail(Reason::Unavailable))?;

        headers.insert("signature-input", value(format!("{LABEL}={parameters}"))?);
        headers.insert(
            "signature",
            value(format!("{LABEL}=:{}:", profile.encode(&signature)))?,
        );
        Ok(())
    }
}
