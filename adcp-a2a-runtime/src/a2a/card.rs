//! The Agent Card as it is served: the built one, plus what only the running server knows.

use std::sync::Arc;

use adcp_a2a_wire::ErrorKind;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::header::{CACHE_CONTROL, ETAG, IF_NONE_MATCH, VARY};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::Response;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::call::Origin;
use crate::error::Refusal;
use crate::http::{JSON, base_url, json_response};
use crate::pipeline::{guarded, log_cause};
use crate::registry::Skills;
use crate::service::Core;
use crate::skill::AgentInfo;
use crate::{Caller, SecurityScheme};

pub(crate) type CardExtender = Box<dyn Fn(&Caller, &mut Value) + Send + Sync>;

/// What goes into a card, from a server that has started or from one that hasn't.
pub(crate) struct Facts<'a> {
    pub(crate) agent: &'a AgentInfo,
    pub(crate) skills: &'a Skills,
    pub(crate) schemes: &'a [SecurityScheme],
    pub(crate) pushes: bool,
    pub(crate) has_extended_card: bool,
}

impl Facts<'_> {
    pub(crate) fn card(&self, base_url: &str) -> Value {
        let mut card = self.agent.card(base_url, false);
        card["skills"] = self
            .skills
            .iter()
            .map(|skill| skill.info.card_entry())
            .collect();
        card["capabilities"]["pushNotifications"] = self.pushes.into();
        if self.has_extended_card {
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
}

pub(crate) fn card(core: &Core, base_url: &str) -> Value {
    let facts = Facts {
        agent: core.agent.info,
        skills: &core.skills,
        schemes: &core.authenticators.schemes,
        pushes: core.security.delivers(),
        has_extended_card: core.card_extender.is_some(),
    };
    facts.card(base_url)
}

pub(super) async fn serve(State(core): State<Arc<Core>>, request: Request) -> Response {
    let (head, _) = request.into_parts();
    cacheable(&core, &head.headers, &card(&core, &base_url(&core, &head)))
}

/// A card with its ETag, or a 304 if the caller has it already.
pub(crate) fn cacheable(core: &Core, headers: &HeaderMap, card: &Value) -> Response {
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
    if core.trusts_proxy && core.public_url.is_none() {
        let inputs = "forwarded, x-forwarded-host, x-forwarded-proto, x-forwarded-prefix";
        headers.insert(VARY, HeaderValue::from_static(inputs));
    }
    response
}

pub(super) fn check_extended(core: &Core) -> Result<&CardExtender, Refusal> {
    let none = || {
        Refusal::new(
            ErrorKind::UnsupportedOperation,
            "this agent has no extended card",
        )
    };
    core.card_extender.as_ref().ok_or_else(none)
}

pub(super) async fn extended(core: &Core, origin: &Origin) -> Result<Value, Refusal> {
    origin.count_request(&core.limits)?;
    let extend = check_extended(core)?;
    let mut card = card(core, &base_url(core, &origin.head));
    let extending = async { extend(&origin.caller, &mut card) };
    guarded(
        "the extended card's closure",
        core.limits.handler_time,
        extending,
    )
    .await
    .map_err(|error| {
        log_cause(&error);
        Refusal::new(ErrorKind::Internal, "the extended card is unavailable")
    })?;
    Ok(card)
}
