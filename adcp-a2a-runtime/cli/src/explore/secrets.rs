//! Keeps credentials from the page, even when the agent repeats them.

use std::cmp::Reverse;
use std::sync::{Mutex, PoisonError};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::HeaderMap;
use serde_json::Value;

pub(super) const HIDDEN: &str = "[hidden]";

/// A shorter text would be found in ordinary words and ids, and hiding it would garble them.
const SHORTEST: usize = 8;

/// Every credential that has been sent, the longest first.
#[derive(Default)]
pub(super) struct Secrets(Mutex<Vec<String>>);

impl Secrets {
    pub(super) fn learn(&self, headers: &HeaderMap) {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let values = headers.values().filter(|value| value.is_sensitive());
        for secret in values.flat_map(|value| spellings(&String::from_utf8_lossy(value.as_bytes())))
        {
            if secret.len() >= SHORTEST && !known.contains(&secret) {
                known.push(secret);
            }
        }
        known.sort_by_key(|secret| Reverse(secret.len()));
    }

    pub(super) fn hidden_in(&self, value: Value) -> Value {
        hide(
            &self.0.lock().unwrap_or_else(PoisonError::into_inner),
            value,
        )
    }
}

/// A header's value and its secret parts, each also as JSON would escape it.
fn spellings(header: &str) -> Vec<String> {
    let mut plain = vec![header.to_owned()];
    plain.extend(header.split_once(' ').map(|(_, token)| token.to_owned()));
    let pair = header
        .strip_prefix("Basic ")
        .and_then(|pair| STANDARD.decode(pair).ok());
    if let Some((_, password)) = String::from_utf8_lossy(&pair.unwrap_or_default()).split_once(':')
    {
        plain.push(password.to_owned());
    }
    let each = plain.into_iter().flat_map(|text| {
        let escaped = text.replace('\\', r"\\").replace('"', "\\\"");
        [escaped.replace('/', r"\/"), escaped, text]
    });
    each.collect()
}

fn hide(secrets: &[String], value: Value) -> Value {
    let in_text =
        |text: String| (secrets.iter()).fold(text, |text, secret| text.replace(secret, HIDDEN));
    match value {
        Value::String(text) => in_text(text).into(),
        Value::Array(items) => items.into_iter().map(|item| hide(secrets, item)).collect(),
        Value::Object(members) => (members.into_iter())
            .map(|(name, member)| (in_text(name), hide(secrets, member)))
            .collect(),
        other => other,
    }
}
