//! The Agent Card as it is served: the built one, plus what only the running server knows.

use std::sync::Arc;

use adcp_a2a_card::AgentInfo;
use adcp_a2a_wire::ErrorKind;
use axum::body::Body;

use axum::http::header::{CACHE_CONTROL, ETAG, IF_NONE_MATCH, VARY};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::Response;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::auth::{Gate, SecurityScheme};
use super::http::{Address, JSON, json_response};
use crate::contract::Skills;
use crate::model::{Caller, Origin, Refusal, guarded, log_cause};

pub(crate) type CardExtender = Box<dyn Fn(&Caller, &mut Value) + Send + Sync>;

/// What goes into a card, from a server that has started or from one that hasn't.
pub(crate) struct Card {
    pub(crate) agent: &'static AgentInfo,
    pub(crate) name: Option<String>,
    pub(crate) description: Option<String>,
    pub(crate) skills: Arc<Skills>,
    pub(crate) schemes: Vec<SecurityScheme>,
    pub(crate) pushes: bool,
    pub(crate) extender: Option<CardExtender>,
}

impl Card {
    pub(crate) fn name(&self) -> &str {
        self.name.as_deref().unwrap_or(self.agent.name)
    }

    pub(super) fn description(&self) -> &str {
        self.description
            .as_deref()
            .unwrap_or(self.agent.description)
    }

    pub(crate) fn to_json(&self, base_url: &str) -> Value {
        let mut card = self.agent.card(base_url, false);
        card["name"] = self.name().into();
        card["description"] = self.description().into();
        card["skills"] = self
            .skills
            .iter()
            .map(|skill| skill.info.card_entry())
            .collect();
        card["capabilities"]["pushNotifications"] = self.pushes.into();
        if self.extender.is_some() {
            card["capabilities"]["extendedAgentCard"] = true.into();
        }
        let declared: Vec<_> = self
            .schemes
            .iter()
            .map(SecurityScheme::declaration)
            .collect();
        if !declared.is_empty() {
            let requirement =
                |(name, _): &(String, Value)| json!({"schemes": {name: {"list": []}}});
            card["securityRequirements"] = declared.iter().map(requirement).collect();
            card["securitySchemes"] = declared.into_iter().collect();
        }
        card
    }

    pub(super) fn extender(&self) -> Result<&CardExtender, Refusal> {
        let none = || {
            Refusal::new(
                ErrorKind::UnsupportedOperation,
                "this agent has no extended card",
            )
        };
        self.extender.as_ref().ok_or_else(none)
    }

    pub(super) async fn extended(&self, gate: &Gate, origin: &Origin) -> Result<Value, Refusal> {
        origin.count_request(&gate.limits)?;
        let extend = self.extender()?;
        let base_url = origin.head.as_ref().map(|head| gate.address.base_url(head));
        let mut card = self.to_json(&base_url.unwrap_or_default());
        let extending = async { extend(&origin.caller, &mut card) };
        let limit = gate.limits.handler_time;
        if let Err(error) = guarded("the extended card's closure", limit, extending).await {
            log_cause(&error);
            return Err(Refusal::new(
                ErrorKind::Internal,
                "the extended card is unavailable",
            ));
        }
        Ok(card)
    }
}

/// A card with its ETag, or a 304 if the caller has it already.
pub(crate) fn cacheable(address: &Address, headers: &HeaderMap, card: &Value) -> Response {
    let body = card.to_string();
    let tag = format!(
        "\"{}\"",
        BASE64_URL_SAFE_NO_PAD.encode(&Sha256::digest(&body)[..18])
    );
    let lines = headers
        .get_all(IF_NONE_MATCH)
        .iter()
        .filter_map(|line| line.to_str().ok());
    let mut known = lines
        .flat_map(|line| line.split(','))
        .map(|tag| tag.trim().trim_start_matches("W/"));
    let mut response = if known.any(|known| known == tag || known == "*") {
        let mut unchanged = Response::new(Body::empty());
        *unchanged.status_mut() = StatusCode::NOT_MODIFIED;
        unchanged
    } else {
        json_response(JSON, body)
    };
    let headers = response.headers_mut();
    headers.insert(CACHE_CONTROL, HeaderValue::from_static("max-age=300"));
    headers.extend(HeaderValue::try_from(tag).map(|tag| (ETAG, tag)));
    if address.trusts_proxy && address.public_url.is_none() {
        let inputs = "forwarded, x-forwarded-host, x-forwarded-proto, x-forwarded-prefix";
        headers.insert(VARY, HeaderValue::from_static(inputs));
    }
    response
}
