//! Pages of any list: opaque cursors, and a size in bytes as well as in items.

use adcp_a2a_runtime::AdcpError;
use adcp_a2a_runtime::types::{PaginationRequest, PaginationResponse};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::refusals::invalid;

/// A page ends with the item that takes its [`weight`] past this.
pub const PAGE_BYTES: usize = 1 << 20;
const OBJECT_BYTES: usize = 80;
const DEFAULT_SIZE: u64 = 50;
const LONGEST_CURSOR: usize = 8192;

/// The size of JSON text, in which each object counts as 80 bytes more: once parsed, it takes far
/// more memory than its text.
pub fn weight(json: &str) -> usize {
    json.len() + OBJECT_BYTES * json.bytes().filter(|byte| *byte == b'{').count()
}

/// How many items the request asks for, or AdCP's default.
pub fn size(request: Option<&PaginationRequest>) -> usize {
    let size = request.and_then(|request| request.max_results);
    usize::try_from(size.unwrap_or(DEFAULT_SIZE)).unwrap_or(usize::MAX)
}

/// Where the request's page begins, or `None` for the first page.
///
/// A cursor is neither secret nor signed, so keep a query that uses one bound to the caller.
///
/// # Errors
///
/// `INVALID_REQUEST`, if the cursor doesn't hold a `T`.
pub fn position<T: DeserializeOwned>(
    request: Option<&PaginationRequest>,
) -> Result<Option<T>, AdcpError> {
    let cursor = request.and_then(|request| request.cursor.as_deref());
    cursor
        .map(|cursor| decode(cursor, "pagination.cursor"))
        .transpose()
}

/// The `pagination` of a response. `next` is what [`position`] will give for the next page.
///
/// # Errors
///
/// An internal error, if `next` can't be written as JSON.
pub fn response(next: Option<impl Serialize>) -> Result<PaginationResponse, AdcpError> {
    let mut response = PaginationResponse::new(next.is_some());
    response.cursor = next.map(encode).transpose()?;
    Ok(response)
}

pub(crate) fn encode(position: impl Serialize) -> Result<String, AdcpError> {
    let json = serde_json::to_vec(&position).map_err(AdcpError::internal)?;
    Ok(BASE64_URL_SAFE_NO_PAD.encode(json))
}

pub(crate) fn decode<T: DeserializeOwned>(cursor: &str, field: &str) -> Result<T, AdcpError> {
    let json = Some(cursor).filter(|cursor| cursor.len() <= LONGEST_CURSOR);
    let json = json.and_then(|cursor| BASE64_URL_SAFE_NO_PAD.decode(cursor).ok());
    json.and_then(|json| serde_json::from_slice(&json).ok())
        .ok_or_else(|| {
            invalid(
                field,
                "this is not a cursor that the agent gave out; start again without one",
            )
        })
}
