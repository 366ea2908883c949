//! The two hashes of idempotency. Both are part of the stored format.

use std::fmt;
use std::str::FromStr;

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::DatabaseError;

/// Names one idempotency key within its scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ClaimId(pub(crate) [u8; 32]);

impl ClaimId {
    /// The id of `key` for a caller, their account and, in `si_send_message`, their session.
    pub fn new(principal: &str, account: Option<&str>, session: Option<&str>, key: &str) -> Self {
        let mut hash = Sha256::new();
        for part in [Some(principal), account, session, Some(key)] {
            // With its length in front, no part can run into the next.
            hash.update(
                part.map_or(u64::MAX, |part| part.len() as u64)
                    .to_be_bytes(),
            );
            hash.update(part.unwrap_or_default());
        }
        Self(hash.finalize().into())
    }
}

/// In hexadecimal, by which an operator names a claim.
impl fmt::Display for ClaimId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut bytes = self.0.iter();
        bytes.try_for_each(|byte| write!(formatter, "{byte:02x}"))
    }
}

impl FromStr for ClaimId {
    type Err = DatabaseError;

    fn from_str(text: &str) -> Result<Self, DatabaseError> {
        let digits: Option<Vec<u32>> = text.chars().map(|digit| digit.to_digit(16)).collect();
        let digits = digits.filter(|digits| digits.len() == 64);
        let digits =
            digits.ok_or_else(|| DatabaseError::other("a claim's id is 64 hexadecimal digits"))?;
        let byte = |place: usize| (digits[2 * place] * 16 + digits[2 * place + 1]) as u8;
        Ok(Self(std::array::from_fn(byte)))
    }
}

/// Tells a retry from another request under the same key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fingerprint(pub(crate) [u8; 32]);

impl Fingerprint {
    /// SHA-256 of the task's name, a line feed, and the request in RFC 8785 form, less the members
    /// that AdCP lets a retry change.
    pub fn of(task: &str, request: &Value) -> Result<Self, DatabaseError> {
        let canonical = serde_json_canonicalizer::to_vec(&Without(request, MAY_CHANGE.to_vec()))
            .map_err(DatabaseError::other)?;
        let hash = Sha256::new().chain_update(task).chain_update("\n");
        Ok(Self(hash.chain_update(canonical).finalize().into()))
    }
}

const MAY_CHANGE: [&[&str]; 4] = [
    &["idempotency_key"],
    &["context"],
    &["governance_context"],
    &["push_notification_config", "authentication", "credentials"],
];

/// A value with the members at some paths left out.
struct Without<'a>(&'a Value, Vec<&'static [&'static str]>);

impl Serialize for Without<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (Value::Object(members), false) = (self.0, self.1.is_empty()) else {
            return self.0.serialize(serializer);
        };
        let mut object = serializer.serialize_map(None)?;
        for (name, value) in members {
            let paths = self.1.iter().filter_map(|path| path.split_first());
            let below: Vec<_> = paths
                .filter(|(first, _)| *first == name)
                .map(|(_, rest)| rest)
                .collect();
            if !below.iter().any(|rest| rest.is_empty()) {
                object.serialize_entry(name, &Without(value, below))?;
            }
        }
        object.end()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn of(text: &str) -> Fingerprint {
        Fingerprint::of("buy", &serde_json::from_str(text).unwrap()).unwrap()
    }

    #[test]
    fn the_hashed_text_is_the_task_and_the_canonical_request() {
        let request = r#"{"b":1e3,"\ufb33":1,"\ud83d\ude00":2,"a":[10.0,"\u00e9"],"context":{}}"#;
        let text = "buy\n{\"a\":[10,\"\u{e9}\"],\"b\":1000,\"\u{1f600}\":2,\"\u{fb33}\":1}";
        assert_eq!(of(request).0, <[u8; 32]>::from(Sha256::digest(text)));
    }

    #[test]
    fn exactly_four_members_may_change() {
        let request = json!({
            "idempotency_key": "k", "context": "c", "governance_context": "g", "adcp_version": "3.2",
            "ext": {"context": "c", "idempotency_key": "k"},
            "reporting_webhook": {"authentication": {"credentials": "s"}},
            "push_notification_config":
                {"url": "u", "token": "t", "authentication": {"schemes": "a", "credentials": "s"}},
        });
        for (pointer, counts) in [
            ("/idempotency_key", false),
            ("/context", false),
            ("/governance_context", false),
            (
                "/push_notification_config/authentication/credentials",
                false,
            ),
            ("/adcp_version", true),
            ("/ext/context", true),
            ("/ext/idempotency_key", true),
            ("/reporting_webhook/authentication/credentials", true),
            ("/push_notification_config/url", true),
            ("/push_notification_config/token", true),
            ("/push_notification_config/authentication/schemes", true),
        ] {
            let mut changed = request.clone();
            *changed.pointer_mut(pointer).unwrap() = json!("other");
            let differs = of(&changed.to_string()) != of(&request.to_string());
            assert_eq!(differs, counts, "{pointer}");
        }
    }

    #[test]
    fn null_differs_from_absent_and_one_task_from_another() {
        assert_ne!(of(r#"{"a":null}"#), of("{}"));
        assert_ne!(Fingerprint::of("sell", &json!({})).unwrap(), of("{}"));
    }

    #[test]
    fn scopes_do_not_run_together() {
        let ids = [
            ClaimId::new("ab", None, None, "k"),
            ClaimId::new("ab", Some(""), None, "k"),
            ClaimId::new("a", Some("b"), None, "k"),
            ClaimId::new("a", None, Some("b"), "k"),
            ClaimId::new("a", None, None, "bk"),
        ];
        let distinct: std::collections::HashSet<_> = ids.iter().collect();
        assert_eq!(distinct.len(), ids.len());
    }
}
