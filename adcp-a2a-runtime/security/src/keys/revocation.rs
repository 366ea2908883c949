//! An operator's signed list of revoked keys.

use std::collections::HashSet;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use chrono::DateTime;
use serde::Deserialize;
use serde_json::Value;

use crate::{CanonicalUrl, JwkSet, Reason, strict_json};

const JWS_TYPE: &str = "adcp-gov-revocation+jws";

/// The bounds that AdCP puts on the time between two lists, in seconds.
const SHORTEST_INTERVAL: i64 = 60;
const LONGEST_INTERVAL: i64 = 30 * 60;
/// How many intervals a list outlives its `next_update`.
const GRACE_INTERVALS: i64 = 4;

#[derive(Debug)]
pub(crate) struct RevocationList {
    key_ids: HashSet<String>,
    stale_at: i64,
}

#[derive(Deserialize)]
struct Payload {
    issuer: String,
    updated: String,
    next_update: String,
    #[serde(default)]
    revoked_kids: HashSet<String>,
}

impl RevocationList {
    /// Reads a JWS in JSON form, general or flattened, that was fetched from `url`.
    pub(crate) fn verify(jws: &Value, url: &str, keys: &JwkSet) -> Option<Self> {
        let signed = jws["signatures"].get(0).unwrap_or(jws);
        let (protected, payload) = (signed["protected"].as_str()?, jws["payload"].as_str()?);
        let decode = |text: &str| URL_SAFE_NO_PAD.decode(text).ok();
        let header = strict_json::parse(&decode(protected)?)?;
        let key = keys.get(header["kid"].as_str()?)?;
        let is_authentic = header["typ"] == JWS_TYPE
            && header["alg"] == key.algorithm()?.jose_name()
            && key.verifies(
                format!("{protected}.{payload}").as_bytes(),
                &decode(signed["signature"].as_str()?)?,
            );

        let payload: Payload = serde_json::from_slice(&decode(payload)?).ok()?;
        if !is_authentic
            || CanonicalUrl::parse(&payload.issuer)?.origin() != CanonicalUrl::parse(url)?.origin()
        {
            return None;
        }
        let seconds = |time: &str| {
            DateTime::parse_from_rfc3339(time)
                .ok()
                .map(|time| time.timestamp())
        };
        let updated = seconds(&payload.updated)?;
        let interval =
            (seconds(&payload.next_update)? - updated).clamp(SHORTEST_INTERVAL, LONGEST_INTERVAL);
        Some(Self {
            key_ids: payload.revoked_kids,
            stale_at: updated + (1 + GRACE_INTERVALS) * interval,
        })
    }

    pub(crate) fn check(&self, key_id: &str, now: i64) -> Result<(), Reason> {
        if self.key_ids.contains(key_id) {
            Err(Reason::KeyRevoked)
        } else if now > self.stale_at {
            Err(Reason::RevocationStale)
        } else {
            Ok(())
        }
    }
}
