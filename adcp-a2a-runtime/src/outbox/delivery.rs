//! One attempt to deliver one event, and what follows from its outcome.

use std::time::Duration;

use adcp_a2a_security::{Reply, hmac, unix_seconds};
use adcp_a2a_store::{Delivery, now};
use adcp_a2a_wire::Backoff;
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use tracing::Instrument;

use super::event::{Mode, Target};
use super::sender::{PUSH_TOKEN_HEADER, Sender};
use crate::model::{quoted, trace};

const BACKOFF: Backoff = Backoff::up_to(Duration::from_secs(1), Duration::from_secs(3600));
/// How long an event that was given up waits for an operator.
const FAILED_KEPT: Duration = Duration::from_secs(7 * 24 * 3600);

type Failure = Box<dyn std::error::Error + Send + Sync>;

#[derive(Debug, PartialEq)]
enum Verdict {
    Delivered,
    /// The receiver said that it will never take this event.
    Refused,
    Retry,
}

impl Sender {
    /// Sends a leased event, then deletes, reschedules or gives it up. Returns when it is due again.
    pub(super) async fn attempt(&self, delivery: Delivery) -> Option<i64> {
        let span = tracing::info_span!(
            "adcp_webhook",
            otel.kind = "client",
            tenant = self.tenant.named(),
            task_id = delivery.task_id,
            caller = delivery.principal,
            receiver = delivery.receiver,
            attempts = delivery.attempts,
        );
        trace::adopt(&span, delivery.traceparent.as_deref());
        self.settle(delivery).instrument(span).await
    }

    async fn settle(&self, mut delivery: Delivery) -> Option<i64> {
        let body = std::mem::take(&mut delivery.body);
        let Delivery {
            id,
            receiver,
            attempts,
            task_id,
            principal: caller,
            ..
        } = &delivery;
        let deadline = delivery.created_at + self.retry_horizon.as_millis() as i64;
        // Past the horizon a receiver has forgotten the event's key, so a repeat could be handled
        // twice. A first attempt is safe at any time.
        let (verdict, answer) = if *attempts > 1 && now() > deadline {
            (
                Verdict::Retry,
                "not tried again, as the retry horizon had passed".to_owned(),
            )
        } else {
            let sent = self.send(&delivery, body).await;
            sent.unwrap_or_else(|error| (Verdict::Retry, error.to_string()))
        };

        let due_at = now() + BACKOFF.pause(*attempts, rand::random()).as_millis() as i64;
        let (outcome, due_at, recorded) = match verdict {
            Verdict::Delivered => ("delivered", None, self.store.finish_delivery(*id).await),
            Verdict::Retry if due_at <= deadline => {
                tracing::warn!(receiver, attempts, answer, "could not deliver a webhook");
                (
                    "retried",
                    Some(due_at),
                    self.store.retry_delivery(*id, due_at).await,
                )
            }
            Verdict::Refused | Verdict::Retry => {
                // The span has these fields too, but a log that keeps only warnings leaves it out.
                tracing::error!(
                    task_id,
                    caller,
                    receiver,
                    attempts,
                    answer,
                    "gave up on a webhook"
                );
                let outcome = if verdict == Verdict::Refused {
                    "refused"
                } else {
                    "expired"
                };
                (
                    outcome,
                    None,
                    self.store.give_up_delivery(*id, &answer, FAILED_KEPT).await,
                )
            }
        };
        let labels = self.tenant.labels(&[("outcome", outcome)]);
        metrics::counter!("adcp_webhook_attempts_total", labels).increment(1);
        if let Err(error) = recorded {
            tracing::warn!(receiver, %error, "could not record a webhook's outcome; it will be sent again");
        }
        due_at
    }

    /// Also returns the receiver's answer, in words for an operator.
    async fn send(&self, delivery: &Delivery, body: Vec<u8>) -> Result<(Verdict, String), Failure> {
        // serde's own message could quote a secret.
        let target: Target = serde_json::from_str(&delivery.target)
            .map_err(|_| "its stored target is unreadable")?;
        // Signed as it is sent: parsing may respell a URL.
        let url = self
            .guard
            .policy()
            .check_url(&target.url)
            .map_err(|refusal| format!("its URL {refusal}"))?;
        let headers = self.headers(&target, url.as_str(), &body).await?;
        let reply = self.guard.post(url.as_str(), headers, body).await?;

        let mut answer = format!("HTTP {}", reply.status.as_u16());
        let challenge = reply.headers.get(WWW_AUTHENTICATE);
        if let Some(challenge) = challenge.and_then(|value| value.to_str().ok()) {
            answer += &format!(", with the challenge {}", quoted(challenge));
        }
        Ok((judge(&reply, target.push.is_some()), answer))
    }

    async fn headers(&self, target: &Target, url: &str, body: &[u8]) -> Result<HeaderMap, Failure> {
        let mut headers = trace::headers();
        let media_type = if target.push.is_some() {
            adcp_a2a_wire::A2A_JSON
        } else {
            "application/json"
        };
        headers.insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
        if let Some(token) = target.push.as_ref().and_then(|push| push.token.as_ref()) {
            headers.insert(PUSH_TOKEN_HEADER, token.parse()?);
        }
        match &target.mode {
            Mode::Signed => {
                self.keys
                    .current()
                    .await?
                    .signer
                    .sign_webhook(url, &mut headers, body)?
            }
            Mode::Authorization(value) => {
                headers.insert(AUTHORIZATION, value.parse()?);
            }
            Mode::Hmac(secret) => {
                let timestamp = unix_seconds().to_string();
                headers.insert(
                    hmac::SIGNATURE_HEADER,
                    hmac::sign(secret, &timestamp, body).parse()?,
                );
                headers.insert(hmac::TIMESTAMP_HEADER, timestamp.parse()?);
            }
        }
        Ok(headers)
    }
}

fn judge(reply: &Reply, is_a2a_push: bool) -> Verdict {
    let mut challenges = reply
        .headers
        .get_all(WWW_AUTHENTICATE)
        .iter()
        .filter_map(|value| value.to_str().ok());
    let refuses_signature = challenges.any(|challenge| {
        let challenge = challenge.to_ascii_lowercase();
        challenge.starts_with("signature ") && challenge.contains("error=\"webhook_")
    });
    match reply.status {
        status if status.is_success() => Verdict::Delivered,
        // Only AdCP gives these two a final meaning.
        StatusCode::CONFLICT if !is_a2a_push => Verdict::Refused,
        StatusCode::UNAUTHORIZED if !is_a2a_push && refuses_signature => Verdict::Refused,
        _ => Verdict::Retry,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backoff_doubles_from_a_second_to_an_hour() {
        let seconds = |attempts| BACKOFF.pause(attempts, 0).as_secs();
        assert_eq!(
            [1, 2, 3, 12, 13, u32::MAX].map(seconds),
            [1, 2, 4, 2048, 3600, 3600]
        );
        assert_eq!(BACKOFF.pause(3, u8::MAX), Duration::from_secs(3));
    }

    #[test]
    fn only_success_a_conflict_or_a_refused_signature_ends_delivery() {
        let signature = r#"Signature error="webhook_signature_invalid""#;
        for (status, challenge, is_push, expected) in [
            (204, "", false, Verdict::Delivered),
            (409, "", false, Verdict::Refused),
            (401, signature, false, Verdict::Refused),
            (
                401,
                r#"Bearer error="invalid_token""#,
                false,
                Verdict::Retry,
            ),
            (403, signature, false, Verdict::Retry),
            (302, "", false, Verdict::Retry),
            (404, "", false, Verdict::Retry),
            (409, "", true, Verdict::Retry),
        ] {
            let headers =
                HeaderMap::from_iter([(WWW_AUTHENTICATE, HeaderValue::from_static(challenge))]);
            let reply = Reply {
                status: StatusCode::from_u16(status).unwrap(),
                headers,
            };
            assert_eq!(judge(&reply, is_push), expected, "{status} {challenge}");
        }
    }
}
