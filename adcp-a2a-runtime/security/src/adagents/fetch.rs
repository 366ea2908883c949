//! Finds the file by AdCP's rules on redirects and on pointers to another file.

use serde_json::Value;
use url::Url;

use super::file::AdagentsFile;
use crate::outbound::{FetchError, Fetched, Guard, registrable_domain};

const PATH: &str = "/.well-known/adagents.json";
const MAX_REDIRECTS: usize = 3;
const MAX_BYTES: usize = 5 << 20;
/// A network's file may list thousands of publishers.
const MAX_AUTHORITATIVE_BYTES: usize = 20 << 20;

/// Why there is no `adagents.json` to go by.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum AdagentsError {
    /// What was given is no domain, or leads where requests may not go.
    #[error("{0}")]
    Refused(String),
    /// The publisher has no such file.
    #[error("there is no file at {0}")]
    Missing(String),
    /// The file can't be fetched now.
    #[error("{0}")]
    Unreachable(String),
    /// The file, or the way to it, breaks AdCP's rules. It authorises nobody.
    #[error("{0}")]
    Invalid(String),
}

/// Fetches the file of `publisher`: a domain, or an origin such as `https://news.example:8443`.
pub async fn fetch_adagents(guard: &Guard, publisher: &str) -> Result<AdagentsFile, AdagentsError> {
    fetch_adagents_with(publisher, |url, limit| async move {
        guard.get_document(url.as_str(), limit).await
    })
    .await
}

/// Like [`fetch_adagents`], with each request made by `get`.
pub async fn fetch_adagents_with<F>(
    publisher: &str,
    get: impl Fn(Url, usize) -> F,
) -> Result<AdagentsFile, AdagentsError>
where
    F: Future<Output = Result<Fetched, FetchError>>,
{
    let start = well_known(publisher)?;
    let domain = start
        .host_str()
        .unwrap_or_default()
        .trim_end_matches('.')
        .to_owned();
    let mut url = start.clone();
    let mut redirects = 0;
    let json = loop {
        match get(url.clone(), MAX_BYTES).await {
            Ok(Fetched::Redirect(_)) if redirects == MAX_REDIRECTS => {
                let message = format!("{start} redirects more than {MAX_REDIRECTS} times");
                return Err(AdagentsError::Invalid(message));
            }
            Ok(Fetched::Redirect(location)) => url = next_hop(&start, &url, &location)?,
            Ok(Fetched::Missing) => return Err(AdagentsError::Missing(url.into())),
            fetched => break document(&url, fetched, MAX_BYTES)?,
        }
        redirects += 1;
    };
    let Some(location) = json.get("authoritative_location") else {
        return Ok(AdagentsFile::new(domain, url.into(), false, json));
    };
    let target = location.as_str().and_then(|it| Url::parse(it).ok());
    let target = target
        .filter(|it| is_as_secure(it, &start))
        .ok_or_else(|| {
            AdagentsError::Invalid(format!(
                "the authoritative_location in {url} is not an https URL"
            ))
        })?;
    let fetched = get(target.clone(), MAX_AUTHORITATIVE_BYTES).await;
    let json = document(&target, fetched, MAX_AUTHORITATIVE_BYTES)?;
    if json.get("authoritative_location").is_some() {
        let message = format!("{url} points to {target}, which may not point to a further file");
        return Err(AdagentsError::Invalid(message));
    }
    Ok(AdagentsFile::new(domain, target.into(), true, json))
}

fn well_known(publisher: &str) -> Result<Url, AdagentsError> {
    let publisher = publisher.trim();
    let url = match publisher.contains("://") {
        true => Url::parse(publisher),
        false => Url::parse(&format!("https://{publisher}")),
    };
    let is_bare = |url: &Url| {
        matches!(url.path(), "/" | PATH)
            && !url.authority().contains('@')
            && url.query().is_none()
            && url.fragment().is_none()
    };
    url.ok()
        .filter(is_bare)
        .and_then(|url| url.join(PATH).ok())
        .ok_or_else(|| {
            AdagentsError::Refused(format!(
                "{publisher:?} is not a domain, such as news.example"
            ))
        })
}

/// Each hop is compared with the first, so that a chain can't leave the publisher step by step.
fn next_hop(start: &Url, from: &Url, location: &str) -> Result<Url, AdagentsError> {
    let refuse = |why: String| AdagentsError::Invalid(format!("{from} redirects {why}"));
    let to = from
        .join(location)
        .map_err(|_| refuse("to no valid URL".into()))?;
    if !is_as_secure(&to, from) {
        Err(refuse(format!("to {to}, which is not https")))
    } else if registrable_domain(to.as_str()) != registrable_domain(start.as_str()) {
        Err(refuse(format!(
            "to {to}, on another domain; only authoritative_location may lead there"
        )))
    } else {
        Ok(to)
    }
}

/// The guard lets plain HTTP reach only loopback, and only for development.
fn is_as_secure(url: &Url, earlier: &Url) -> bool {
    url.scheme() == "https" || url.scheme() == earlier.scheme()
}

fn document(
    url: &Url,
    fetched: Result<Fetched, FetchError>,
    limit: usize,
) -> Result<Value, AdagentsError> {
    Err(match fetched {
        Ok(Fetched::Document(json)) if json.is_object() => return Ok(json),
        Ok(Fetched::Document(_)) => AdagentsError::Invalid(format!("{url} is not a JSON object")),
        Ok(Fetched::Unreadable(why)) => AdagentsError::Invalid(format!("{url} {why}")),
        Ok(Fetched::Missing) => AdagentsError::Invalid(format!(
            "there is no file at the authoritative_location {url}"
        )),
        Ok(Fetched::Redirect(_)) => {
            AdagentsError::Invalid(format!("the authoritative_location {url} may not redirect"))
        }
        Err(FetchError::Malformed) => {
            AdagentsError::Invalid(format!("{url} is larger than the limit of {limit} bytes"))
        }
        Err(FetchError::Refused(why)) => AdagentsError::Refused(format!("{url} {why}")),
        Err(error) => AdagentsError::Unreachable(format!("could not fetch {url}: {error}")),
    })
}
