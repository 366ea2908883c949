//! Sends HTTP requests, with the credentials, to the origins that may have them.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::header::{AUTHORIZATION, LOCATION};
use http::{HeaderMap, Method, StatusCode};
use url::{Origin, Url};

use super::carrier::Carrier;
use super::reply::{Limits, Reply};
use super::token::Tokens;
use super::wiretap::Wiretap;
use crate::error::ClientError;

const MAX_REDIRECTS: usize = 3;

/// Sends requests to one agent.
#[derive(Clone, Debug)]
pub struct Transport {
    pub(crate) carrier: Carrier,
    /// The address that the user gave.
    pub(crate) base: Url,
    pub(crate) also_trusted: Vec<Origin>,
    /// The user's headers and token, all marked sensitive.
    pub(crate) credentials: HeaderMap,
    pub(crate) tokens: Option<Arc<Tokens>>,
    #[cfg(feature = "signing")]
    pub(crate) signing_key: Option<adcp_a2a_security::SigningKey>,
    pub(crate) follows_redirects: bool,
    pub(crate) timeout: Duration,
    pub(crate) limits: Limits,
    pub(crate) wiretap: Option<Arc<dyn Wiretap>>,
}

impl Transport {
    /// Whether a request to `url` would keep the credentials where the user meant them to go.
    pub(crate) fn may_call(&self, url: &Url) -> bool {
        #[cfg(feature = "signing")]
        let signs = self.signing_key.is_some();
        #[cfg(not(feature = "signing"))]
        let signs = false;
        (self.credentials.is_empty() && self.tokens.is_none() && !signs)
            || matches!(self.carrier, Carrier::InProcess { .. })
            || url.origin() == self.base.origin()
            || self.also_trusted.contains(&url.origin())
    }

    /// The same transport without its credentials.
    #[must_use]
    pub fn anonymous(self) -> Self {
        Self {
            credentials: HeaderMap::new(),
            tokens: None,
            wiretap: None,
            #[cfg(feature = "signing")]
            signing_key: None,
            ..self
        }
    }

    /// Bounds the time of `work`, which should include reading the answer.
    pub async fn timed<T>(
        &self,
        work: impl Future<Output = Result<T, ClientError>>,
    ) -> Result<T, ClientError> {
        let timed = tokio::time::timeout(self.timeout, work);
        timed
            .await
            .unwrap_or(Err(ClientError::Timeout(self.timeout)))
    }

    /// Sends one request, and returns when the head of the answer has come.
    pub async fn send(
        &self,
        method: Method,
        url: Url,
        headers: HeaderMap,
        body: Vec<u8>,
    ) -> Result<Reply, ClientError> {
        if !self.may_call(&url) {
            return Err(ClientError::Card(format!(
                "{url} is on another origin than {}, and credentials go to no other",
                self.base
            )));
        }
        let body = Bytes::from(match &self.wiretap {
            Some(wiretap) => wiretap.rewrite(body),
            None => body,
        });
        let mut reply = self.send_with_token(&method, url, &headers, &body).await?;
        for _ in 0..MAX_REDIRECTS {
            let Some(url) = self.redirect(&method, &reply) else {
                break;
            };
            reply = self.send_with_token(&method, url, &headers, &body).await?;
        }
        Ok(reply)
    }

    /// Where to send the same request again. After any other redirect a POST may have run.
    fn redirect(&self, method: &Method, reply: &Reply) -> Option<Url> {
        let repeats = match reply.status.as_u16() {
            307 | 308 => true,
            301..=303 => method == Method::GET,
            _ => false,
        };
        let url = reply.url.join(reply.header(LOCATION)?).ok()?;
        let stays = url.origin() == reply.url.origin() && url.authority() == reply.url.authority();
        (self.follows_redirects && repeats && stays).then_some(url)
    }

    /// A token may be revoked before its time, so a refused one is replaced once.
    async fn send_with_token(
        &self,
        method: &Method,
        url: Url,
        headers: &HeaderMap,
        body: &Bytes,
    ) -> Result<Reply, ClientError> {
        let mut headers = headers.clone();
        headers.extend(self.credentials.clone());
        #[cfg(feature = "opentelemetry-0-33")]
        super::trace::add_context(&mut headers);
        if let Some(tokens) = &self.tokens {
            let token = tokens.current(None).await?;
            headers.insert(AUTHORIZATION, token.clone());
            let reply = self
                .carry(method, url.clone(), headers.clone(), body)
                .await?;
            if reply.status != StatusCode::UNAUTHORIZED {
                return Ok(reply);
            }
            let fresh = tokens.current(Some(&token)).await?;
            if fresh == token {
                return Ok(reply);
            }
            headers.insert(AUTHORIZATION, fresh);
        }
        self.carry(method, url, headers, body).await
    }

    async fn carry(
        &self,
        method: &Method,
        url: Url,
        headers: HeaderMap,
        body: &Bytes,
    ) -> Result<Reply, ClientError> {
        #[cfg(feature = "signing")]
        let mut headers = headers;
        #[cfg(feature = "signing")]
        if let Some(key) = &self.signing_key {
            key.sign_request(method, url.as_str(), &mut headers, body)
                .map_err(|error| {
                    ClientError::Usage(format!("could not sign the request: {error}"))
                })?;
        }
        let listener = (self.wiretap.as_ref())
            .map(|wiretap| wiretap.sending(method, url.as_str(), &headers, body))
            .transpose()?;
        let carried = self
            .carrier
            .carry(method.clone(), &url, headers, body.clone());
        let mut response = carried.await?;
        if let Some(listener) = listener {
            response = listener(response);
        }
        Ok(Reply::new(url, response, self.limits))
    }
}
