//! Documents that others publish, whose reader must know why there is none.

use adcp_a2a_wire::{Shape, parse_json};
use http::StatusCode;
use http::header::LOCATION;
use serde_json::Value;
use url::{Host, Url};

use super::guard::{FetchError, Guard, read_body};

/// The memory that a parsed document may take. An honest one of 20 MB takes about this much.
const MAX_TREE_BYTES: usize = 200 << 20;

/// What a URL has answered.
#[derive(Debug)]
pub enum Fetched {
    /// JSON.
    Document(Value),
    /// A redirect to this location, which is not followed.
    Redirect(String),
    /// There is nothing at the URL.
    Missing,
    /// Something that can't be read. The text completes a sentence that begins with the URL.
    Unreadable(String),
}

impl Guard {
    /// Fetches a JSON document. One of more than `max_bytes` is [`FetchError::Malformed`].
    pub async fn get_document(&self, url: &str, max_bytes: usize) -> Result<Fetched, FetchError> {
        let response = self.get(url).await?;
        let location = response.headers().get(LOCATION);
        match (response.status(), location.and_then(|it| it.to_str().ok())) {
            (StatusCode::NOT_FOUND | StatusCode::GONE, _) => return Ok(Fetched::Missing),
            (status, Some(location)) if status.is_redirection() => {
                return Ok(Fetched::Redirect(location.to_owned()));
            }
            _ => {}
        }
        let text = read_body(response, max_bytes).await?;
        if Shape::of(&text).tree_bytes > MAX_TREE_BYTES {
            let why = format!("has too many values to be read within {MAX_TREE_BYTES} bytes");
            return Ok(Fetched::Unreadable(why));
        }
        Ok(match parse_json(&text) {
            Ok(json) => Fetched::Document(json),
            Err(error) => Fetched::Unreadable(format!("is not JSON: {error}")),
        })
    }
}

/// The public suffix and one label more; or the whole host, if it has no such part.
pub fn registrable_domain(url: &str) -> Option<String> {
    let url = Url::parse(url).ok()?;
    Some(match url.host()? {
        Host::Domain(name) => {
            let name = name.trim_end_matches('.');
            psl::domain_str(name).unwrap_or(name).to_owned()
        }
        address => address.to_string(),
    })
}
