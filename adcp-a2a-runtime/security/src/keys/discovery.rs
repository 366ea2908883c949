//! From an agent's URL to its JWKS: capabilities, then `brand.json`, then `jwks_uri`.

use adcp_a2a_wire::{
    A2A_VERSION, CARD_PATH, EXTENSIONS_HEADER, JSONRPC_BINDING, PROFILE_URI, VERSION_HEADER,
    extract, is_version,
};
use http::{HeaderMap, HeaderValue};
use serde_json::{Value, json};

use crate::outbound::registrable_domain;
use crate::{CanonicalUrl, FetchError, Guard, Profile, Reason};

const JWKS_PATH: &str = "/.well-known/jwks.json";

/// The JWKS URL of `agent`, starting from its own capabilities.
pub(super) async fn from_agent(
    guard: &Guard,
    agent: &str,
    profile: Profile,
) -> Result<String, Reason> {
    let capabilities = fetch_capabilities(guard, agent).await.map_err(|error| {
        tracing::warn!(agent, %error, "could not fetch a signer's capabilities");
        Reason::CapabilitiesUnreachable
    })?;
    let identity = &capabilities["identity"];
    let brand_url = identity["brand_json_url"]
        .as_str()
        .filter(|url| guard.policy().check_url(url).is_ok())
        .ok_or(Reason::BrandJsonUrlMissing)?;
    let brand = fetch_brand(guard, brand_url).await?;

    // The agent chose this file itself, so the file must be its operator's, or name that operator.
    let domain = registrable_domain(agent).ok_or(Reason::BrandOriginMismatch)?;
    let is_authorized =
        items(&brand["authorized_operators"]).any(|operator| operator["domain"] == domain);
    if !is_authorized && registrable_domain(brand_url) != Some(domain) {
        return Err(Reason::BrandOriginMismatch);
    }

    let jwks_url = jwks_url(&brand, agent)?;
    let purpose = match profile {
        Profile::Request | Profile::OlderRequest { .. } => "request_signing",
        Profile::Webhook => "webhook_signing",
    };
    let declared = identity["key_origins"][purpose].as_str();
    // An agent that signs requests but verifies none has no `request_signing` origin to declare.
    let must_declare = match profile {
        Profile::Request | Profile::OlderRequest { .. } => {
            items(&capabilities[purpose]["supported_for"])
                .next()
                .is_some()
        }
        Profile::Webhook => capabilities[purpose]["supported"] == true,
    };
    match declared {
        Some(declared) if origin(declared) != origin(&jwks_url) => Err(Reason::KeyOriginMismatch),
        None if must_declare => Err(Reason::KeyOriginMissing),
        _ => Ok(jwks_url),
    }
}

/// The JWKS URL of `agent`, from a `brand.json` that our own operator vouches for.
pub(super) async fn from_brand_json(
    guard: &Guard,
    brand_url: &str,
    agent: &str,
) -> Result<String, Reason> {
    jwks_url(&fetch_brand(guard, brand_url).await?, agent)
}

/// Calls `get_adcp_capabilities` under the profile, or over A2A 0.3 if that is all the card offers.
///
/// The client crate would do this too, but not through the guard.
async fn fetch_capabilities(guard: &Guard, agent: &str) -> Result<Value, FetchError> {
    const TASK: &str = "get_adcp_capabilities";
    let unusable = |problem: &str| FetchError::Unreachable(problem.to_owned());
    let card = guard
        .get_json(&format!("{}{CARD_PATH}", agent.trim_end_matches('/')))
        .await?;
    let interface = items(&card["supportedInterfaces"]).find(|interface| {
        interface["protocolBinding"] == JSONRPC_BINDING
            && interface["protocolVersion"]
                .as_str()
                .is_some_and(|version| is_version(version, A2A_VERSION))
    });
    let has_profile =
        items(&card["capabilities"]["extensions"]).any(|extension| extension["uri"] == PROFILE_URI);

    let id = uuid::Uuid::new_v4().to_string();
    let mut headers = HeaderMap::new();
    let (url, method, params) = match interface.filter(|_| has_profile) {
        Some(interface) => {
            headers.insert(VERSION_HEADER, HeaderValue::from_static(A2A_VERSION));
            headers.insert(EXTENSIONS_HEADER, HeaderValue::from_static(PROFILE_URI));
            let parts = json!([{"data": {"skill": TASK, "input": {}}}]);
            let mut params =
                json!({"message": {"messageId": id, "role": "ROLE_USER", "parts": parts}});
            if let Some(tenant) = interface.get("tenant") {
                params["tenant"] = tenant.clone();
            }
            (&interface["url"], "SendMessage", params)
        }
        None => {
            let parts = json!([{"kind": "data", "data": {"skill": TASK, "parameters": {}}}]);
            let message =
                json!({"kind": "message", "messageId": id, "role": "user", "parts": parts});
            (&card["url"], "message/send", json!({"message": message}))
        }
    };
    let url = url
        .as_str()
        .ok_or_else(|| unusable("the card has no JSON-RPC interface"))?;
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
    let response = guard.post_json(url, headers, &call).await?;
    match extract::data(&response["result"]) {
        Ok(Some(data)) if data.get("adcp_error").is_none() => Ok(data.clone()),
        _ => Err(unusable("the agent did not answer with its capabilities")),
    }
}

async fn fetch_brand(guard: &Guard, url: &str) -> Result<Value, Reason> {
    guard.get_json(url).await.map_err(|error| {
        tracing::warn!(url, %error, "could not fetch a signer's brand.json");
        match error {
            FetchError::Malformed => Reason::BrandJsonMalformed,
            _ => Reason::BrandJsonUnreachable,
        }
    })
}

/// Finds the entry whose `url` equals `agent` byte for byte, wherever the file may list agents.
fn jwks_url(brand: &Value, agent: &str) -> Result<String, Reason> {
    let owners = [brand, &brand["house"]]
        .into_iter()
        .chain(items(&brand["brands"]));
    let default = format!(
        "{}{JWKS_PATH}",
        origin(agent).ok_or(Reason::AgentNotInBrandJson)?
    );
    let mut found = None;
    for owner in owners {
        let mut entries = items(&owner["agents"]).filter(|entry| entry["url"] == agent);
        let Some(entry) = entries.next() else {
            continue;
        };
        let url = entry["jwks_uri"].as_str().unwrap_or(&default);
        // A house's brands may share an agent, so long as they agree on its keys.
        if entries.next().is_some() || found.replace(url).is_some_and(|earlier| earlier != url) {
            return Err(Reason::BrandJsonAmbiguous);
        }
    }
    found.map(str::to_owned).ok_or(Reason::AgentNotInBrandJson)
}

fn origin(url: &str) -> Option<String> {
    CanonicalUrl::parse(url).map(|url| url.origin().to_owned())
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}
