//! Responses, and the status and headers of a refusal.

use axum::body::Body;
use axum::http::header::{ALLOW, CONNECTION, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::Response;
use bytes::Bytes;

use crate::model::{Ground, Hold, Refusal, Share};

pub(crate) const JSON: &str = "application/json";

pub(crate) fn json_response(media_type: &'static str, body: impl Into<Body>) -> Response {
    let mut response = Response::new(body.into());
    response
        .headers_mut()
        .insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
    response
}

/// Counts `text` against its reader's share until the last of it has been written.
pub(crate) fn counted(mut text: Vec<u8>, share: &Share) -> Bytes {
    struct Counted {
        text: Vec<u8>,
        _hold: Hold,
    }
    impl AsRef<[u8]> for Counted {
        fn as_ref(&self) -> &[u8] {
            &self.text
        }
    }
    if text.capacity() - text.len() > 16 * 1024 {
        text.shrink_to_fit();
    }
    let _hold = share.owe(text.capacity());
    Bytes::from_owner(Counted { text, _hold })
}

/// The status on every binding, where the fault lies in HTTP itself.
pub(crate) fn status_of(refusal: &Refusal) -> Option<StatusCode> {
    Some(match refusal.ground.as_ref()? {
        Ground::Unauthenticated(_) => StatusCode::UNAUTHORIZED,
        Ground::Malformed => StatusCode::BAD_REQUEST,
        Ground::ForeignOrigin => StatusCode::FORBIDDEN,
        Ground::NotPost => StatusCode::METHOD_NOT_ALLOWED,
        Ground::TooSlow => StatusCode::REQUEST_TIMEOUT,
        Ground::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        Ground::WrongMediaType => StatusCode::UNSUPPORTED_MEDIA_TYPE,
    })
}

pub(crate) fn refusal_response(
    refusal: &Refusal,
    status: StatusCode,
    media_type: &'static str,
    body: Vec<u8>,
) -> Response {
    let mut response = json_response(media_type, body);
    *response.status_mut() = status;
    let header = match &refusal.ground {
        Some(Ground::Unauthenticated(challenge)) => Some((WWW_AUTHENTICATE, challenge.as_str())),
        Some(Ground::NotPost) => Some((ALLOW, "POST")),
        // The rest of such a body is never read, so the connection can't carry another request.
        Some(Ground::TooLarge | Ground::TooSlow) => Some((CONNECTION, "close")),
        _ => None,
    };
    let headers = response.headers_mut();
    headers.extend(header.and_then(|(name, text)| Some((name, HeaderValue::from_str(text).ok()?))));
    let wait = refusal.adcp.as_ref().and_then(|error| error.retry_after());
    headers.extend(wait.map(|seconds| (RETRY_AFTER, HeaderValue::from(seconds))));
    response
}
