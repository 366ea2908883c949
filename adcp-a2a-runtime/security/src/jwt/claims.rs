//! What a token says, in the spellings of the common identity providers.

use serde_json::{Map, Value};

const CLOCK_SKEW_SECONDS: i64 = 60;

type Claims = Map<String, Value>;

/// Checks who issued a token, for whom, and for when. The words of a refusal never quote it.
pub(super) fn check(
    claims: &Claims,
    issuer: &str,
    audiences: &[String],
    now: i64,
) -> Result<(), &'static str> {
    let meant_for = audiences_of(claims);
    let expiry = claims.get("exp").and_then(Value::as_f64);
    let (Some(expiry), true, false) = (expiry, claims.contains_key("iss"), meant_for.is_empty())
    else {
        return Err("lacks `exp`, `iss` or `aud`");
    };
    let has_begun = |start: &Value| {
        let latest = (now + CLOCK_SKEW_SECONDS) as f64;
        start.as_f64().is_some_and(|start| start <= latest)
    };
    if !texts(claims, "iss").any(|named| named == issuer) {
        Err("wrong issuer")
    } else if !audiences
        .iter()
        .any(|own| meant_for.contains(&own.as_str()))
    {
        Err("wrong audience")
    } else if expiry < (now - CLOCK_SKEW_SECONDS) as f64 {
        Err("expired")
    } else if !claims.get("nbf").is_none_or(has_begun) {
        Err("not valid yet")
    } else {
        Ok(())
    }
}

/// Amazon Cognito's access tokens have no `aud`. They name the app client that they were issued
/// to, and each custom scope starts with the identifier of the resource server that it is for.
fn audiences_of(claims: &Claims) -> Vec<&str> {
    if claims.contains_key("aud") || !texts(claims, "token_use").eq(["access"]) {
        return texts(claims, "aud").collect();
    }
    let servers = scopes(claims).filter_map(|scope| Some(scope.rsplit_once('/')?.0));
    texts(claims, "client_id").chain(servers).collect()
}

/// The scopes that a token grants. Most providers put them in `scope`; Entra and Okta use `scp`.
pub fn scopes(claims: &Map<String, Value>) -> impl Iterator<Item = &str> {
    texts(claims, "scope")
        .chain(texts(claims, "scp"))
        .flat_map(str::split_whitespace)
}

/// A claim that is one string or a list of them.
fn texts<'c>(claims: &'c Claims, name: &str) -> impl Iterator<Item = &'c str> + use<'c> {
    let values = match claims.get(name) {
        Some(Value::Array(items)) => items.as_slice(),
        other => other.map(std::slice::from_ref).unwrap_or_default(),
    };
    values.iter().filter_map(Value::as_str)
}
