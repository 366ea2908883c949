//! AdCP's deprecated HMAC-SHA256 webhook signatures.

use http::HeaderMap;
use ring::hmac;
use subtle::ConstantTimeEq;

use crate::Reason;

/// The header that holds `sha256=<hex>`.
pub const SIGNATURE_HEADER: &str = "x-adcp-signature";
/// The header that holds the time of signing, in Unix seconds.
pub const TIMESTAMP_HEADER: &str = "x-adcp-timestamp";

const WINDOW_SECONDS: u64 = 300;

/// The value of [`SIGNATURE_HEADER`] for `body`, sent with `timestamp` in [`TIMESTAMP_HEADER`].
pub fn sign(secret: &str, timestamp: &str, body: &[u8]) -> String {
    let mut context =
        hmac::Context::with_key(&hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()));
    for part in [timestamp.as_bytes(), b".", body] {
        context.update(part);
    }
    let tag = context.sign();
    let hex: String = tag
        .as_ref()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    format!("sha256={hex}")
}

/// Checks the two headers against the raw `body`, in constant time.
pub fn verify(secret: &str, headers: &HeaderMap, body: &[u8], now: i64) -> Result<(), Reason> {
    let header = |name| {
        headers
            .get(name)
            .and_then(|value| value.to_str().ok())
            .ok_or(Reason::HeaderMalformed)
    };
    let (signature, timestamp) = (header(SIGNATURE_HEADER)?, header(TIMESTAMP_HEADER)?);
    let signed_at: i64 = timestamp.parse().map_err(|_| Reason::HeaderMalformed)?;
    if signed_at.abs_diff(now) > WINDOW_SECONDS {
        return Err(Reason::WindowInvalid);
    }
    let matches = secrets_match(&sign(secret, timestamp, body), signature);
    matches.then_some(()).ok_or(Reason::Invalid)
}

/// Compares two secrets in a time that reveals neither their contents nor their lengths.
pub fn secrets_match(expected: &str, given: &str) -> bool {
    crate::sha256(expected.as_bytes())
        .ct_eq(&crate::sha256(given.as_bytes()))
        .into()
}
