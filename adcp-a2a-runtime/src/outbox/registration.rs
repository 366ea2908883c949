//! Deciding whether a caller's webhook or A2A push config can be honoured.

use adcp_a2a_wire::PushConfig;
use adcp_a2a_wire::envelope::WEBHOOK;
use adcp_types::validation::Kind;
use adcp_types::{AdcpError, ErrorCode};
use axum::http::{HeaderName, HeaderValue};
use serde_json::Value;

use super::event::{Form, Mode, Registration, authentication};
use super::sender::Sender;
use crate::contract::SkillCall;
use crate::model::{Refusal, Transport};

const MAX_HEADER_BYTES: usize = 8192;

impl Sender {
    pub(crate) async fn check_push(&self, config: &PushConfig) -> Result<(), Refusal> {
        let checked = self.check_url(&config.url).await;
        checked.map_err(|message| Refusal::invalid_params("url", message))?;
        let (token, authentication) = (config.token.as_deref(), authentication(config));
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
        Err(Refusal::invalid_params(
            field,
            format!("{field} must be {rule}"),
        ))
    }

    async fn check_url(&self, url: &str) -> Result<(), String> {
        self.guard
            .check(url)
            .await
            .map_err(|refusal| format!("the URL {refusal}"))
    }

    /// Finds the faults that are the request's own, whether or not it will be Submitted.
    pub(crate) async fn check_registration(
        &self,
        config: &Value,
        call: &SkillCall,
    ) -> Result<(), AdcpError> {
        // Every task must tolerate the member, so it is passed over where it can register nothing.
        // Anonymous callers must not make the agent look names up.
        let schema = call.skill.schema(call.release, Kind::Request);
        let takes_webhooks = call.skill.task.is_some_and(|task| task.can_submit)
            || schema.is_some_and(|schema| schema.declares(WEBHOOK));
        if !takes_webhooks || call.origin.caller.is_anonymous() {
            return Ok(());
        }
        self.check_url(config["url"].as_str().unwrap_or_default())
            .await
            .map_err(|problem| invalid(WEBHOOK, "url", problem))?;
        if !matches!(mode(config, WEBHOOK)?, Mode::Signed) {
            tracing::warn!(
                caller = call.principal(),
                "a webhook registration asks for a deprecated authentication mode"
            );
        }
        Ok(())
    }

    /// The stored form of a registration that has passed [`check_registration`](Self::check_registration).
    pub(crate) fn register(&self, config: &Value, call: &SkillCall) -> Result<String, AdcpError> {
        let mode = mode(config, WEBHOOK)?;
        if !self.allows_deprecated_modes {
            check_is_signed(&mode, WEBHOOK)?;
        }
        let text = |member: &str| config[member].as_str().map(str::to_owned);
        let form = match (call.origin.transport, text("operation_id")) {
            (Transport::A2a03, None) => Form::Task,
            (Transport::Mcp, None) => Form::Unlabelled,
            _ => Form::Whole,
        };
        let registration = Registration {
            url: text("url").unwrap_or_default(),
            mode,
            operation_id: text("operation_id"),
            token: text("token"),
            context: call
                .context
                .as_ref()
                .map(|context| context.raw().to_owned()),
            form,
        };
        serde_json::to_string(&registration).map_err(AdcpError::internal)
    }
}

/// Tasks whose schemas don't declare the registration bring it here unvalidated.
pub(super) fn mode(config: &Value, place: &str) -> Result<Mode, AdcpError> {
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
            place,
            "authentication.credentials",
            "a bearer token can't hold control characters",
        )),
        _ => Err(invalid(
            place,
            "authentication",
            "authentication needs `credentials` and one of the schemes Bearer and HMAC-SHA256",
        )),
    }
}

pub(super) fn check_is_signed(mode: &Mode, place: &str) -> Result<(), AdcpError> {
    if matches!(mode, Mode::Signed) {
        return Ok(());
    }
    Err(AdcpError::new(
        ErrorCode::UnsupportedFeature,
        "this agent signs its webhooks, and offers no deprecated mode",
    )
    .with_field(format!("{place}.authentication"))
    .with_suggestion("leave out `authentication`, and verify the RFC 9421 signature"))
}

fn invalid(place: &str, member: &str, problem: impl std::fmt::Display) -> AdcpError {
    AdcpError::new(ErrorCode::InvalidRequest, format!("{place}: {problem}"))
        .with_field(format!("{place}.{member}"))
}
