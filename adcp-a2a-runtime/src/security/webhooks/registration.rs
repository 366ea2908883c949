//! Deciding whether a caller's webhook or A2A push config can be honoured.

use adcp_types::{AdcpError, ErrorCode};
use axum::http::{HeaderName, HeaderValue};
use serde_json::Value;
use serde_json::value::RawValue;

use super::Sender;
use crate::security::event::{Mode, Registration};
use crate::security::{PushRefusal, REGISTRATION};

const MAX_HEADER_BYTES: usize = 8192;

impl Sender {
    pub(in crate::security) async fn check_push(
        &self,
        url: &str,
        token: Option<&str>,
        authentication: Option<(&str, &str)>,
    ) -> Result<(), PushRefusal> {
        self.check_url(url).await.map_err(|message| PushRefusal {
            field: "url",
            message,
        })?;
        let (scheme, credentials) = authentication.unwrap_or_default();
        // These travel in headers, so what a header can't hold could never be delivered.
        let is_header =
            |text: &str| text.len() <= MAX_HEADER_BYTES && HeaderValue::from_str(text).is_ok();
        let text_rule = format!("at most {MAX_HEADER_BYTES} bytes without control characters");
        let (field, rule) = if !token.is_none_or(is_header) {
            ("token", text_rule.as_str())
        } else if !is_header(credentials) {
            ("authentication.credentials", text_rule.as_str())
        } else if authentication.is_some() && HeaderName::from_bytes(scheme.as_bytes()).is_err() {
            ("authentication.scheme", "one word, such as Bearer")
        } else {
            return Ok(());
        };
        Err(PushRefusal {
            field,
            message: format!("{field} must be {rule}"),
        })
    }

    async fn check_url(&self, url: &str) -> Result<(), String> {
        self.guard
            .check(url)
            .await
            .map_err(|refusal| format!("the URL {refusal}"))
    }

    #[cfg(feature = "signing")]
    pub(in crate::security) fn always_refuses(&self, url: &str) -> bool {
        self.guard.policy().check_url(url).is_err()
    }

    /// Finds the faults that are the request's own, whether or not it will be Submitted.
    pub(in crate::security) async fn check_registration(
        &self,
        config: &Value,
        caller: &str,
    ) -> Result<(), AdcpError> {
        self.check_url(config["url"].as_str().unwrap_or_default())
            .await
            .map_err(|problem| invalid("url", problem))?;
        if !matches!(mode(config)?, Mode::Signed) {
            tracing::warn!(
                caller,
                "a webhook registration asks for a deprecated authentication mode"
            );
        }
        Ok(())
    }

    /// The stored form of a registration that has passed [`check_registration`](Self::check_registration).
    pub(in crate::security) fn register(
        &self,
        config: &Value,
        context: Option<Box<RawValue>>,
    ) -> Result<String, AdcpError> {
        let mode = mode(config)?;
        if !self.allows_deprecated_modes && !matches!(mode, Mode::Signed) {
            return Err(AdcpError::new(
                ErrorCode::UnsupportedFeature,
                "this agent signs its webhooks, and offers no deprecated mode",
            )
            .with_field(format!("{REGISTRATION}.authentication"))
            .with_suggestion("leave out `authentication`, and verify the RFC 9421 signature"));
        }
        let text = |member: &str| config[member].as_str().map(str::to_owned);
        let registration = Registration {
            url: text("url").unwrap_or_default(),
            mode,
            operation_id: text("operation_id"),
            token: text("token"),
            context,
        };
        serde_json::to_string(&registration).map_err(AdcpError::internal)
    }
}

/// Tasks whose schemas don't declare the registration bring it here unvalidated.
fn mode(config: &Value) -> Result<Mode, AdcpError> {
    let authentication = &config["authentication"];
    if authentication.is_null() {
        return Ok(Mode::Signed);
    }
    match (
        authentication["schemes"][0].as_str(),
        authentication["credentials"].as_str(),
    ) {
        (Some("HMAC-SHA256"), Some(secret)) => Ok(Mode::Hmac(secret.to_owned())),
        (Some("Bearer"), Some(token)) if HeaderValue::from_str(token).is_ok() => {
            Ok(Mode::Authorization(format!("Bearer {token}")))
        }
        (Some("Bearer"), Some(_)) => Err(invalid(
            "authentication.credentials",
            "a bearer token can't hold control characters",
        )),
        _ => Err(invalid(
            "authentication",
            "authentication needs `credentials` and one of the schemes Bearer and HMAC-SHA256",
        )),
    }
}

fn invalid(member: &str, problem: impl std::fmt::Display) -> AdcpError {
    AdcpError::new(
        ErrorCode::InvalidRequest,
        format!("{REGISTRATION}: {problem}"),
    )
    .with_field(format!("{REGISTRATION}.{member}"))
}
