//! A tenant's id, and where callers find it.

use axum::http::uri::Authority;

use crate::model::StartError;

/// PostgreSQL indexes the id.
const LONGEST_ID: usize = 255;
/// A request's path is looked up once for each of this many segments.
pub(super) const DEEPEST_PATH: usize = 8;

/// One publisher on a [`Host`](super::Host): the id of its data, and the host names and path at
/// which callers reach it.
///
/// `Tenant::default()` is the default tenant, whose data is that of a lone
/// [`Server`](crate::Server). Unless it is given a host or a path, it takes every request that no
/// other tenant does.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Tenant {
    id: Option<String>,
    hosts: Vec<String>,
    path: String,
}

impl Tenant {
    /// `id` names the tenant's data in the database, and so must never change. It also names the
    /// tenant in metrics and spans.
    pub fn new(id: impl Into<String>) -> Self {
        Self {
            id: Some(id.into()),
            ..Self::default()
        }
    }

    /// Serves the tenant at a host name such as `ads.example`, on any port. It may have several.
    pub fn host(mut self, name: impl Into<String>) -> Self {
        self.hosts.push(name.into());
        self
    }

    /// Serves the tenant under a path such as `/acme`: at its hosts, or at any if it has none.
    pub fn path(mut self, path: impl Into<String>) -> Self {
        self.path = path.into();
        self
    }

    pub(super) fn has_host(&self) -> bool {
        !self.hosts.is_empty()
    }

    pub(super) fn checked_id(&self) -> Result<&str, StartError> {
        let Some(id) = &self.id else { return Ok("") };
        let is_plain = id.trim() == id && !id.contains(|c: char| c.is_control() || c == '\u{feff}');
        if is_plain && (1..=LONGEST_ID).contains(&id.len()) {
            return Ok(id);
        }
        Err(StartError::new(format!(
            "the tenant's id {id:?} must have 1 to {LONGEST_ID} bytes, with no control character and no space at either end"
        )))
    }

    /// Each place is a host name followed by a path, either of which may be empty.
    pub(super) fn checked_places(&self) -> Result<Vec<String>, StartError> {
        let path = checked_path(&self.path)?;
        let place = |name: &String| Ok(checked_host(name)? + path);
        match &self.id {
            _ if self.has_host() => self.hosts.iter().map(place).collect(),
            Some(id) if path.is_empty() => Err(StartError::new(format!(
                "the tenant {id:?} needs a host or a path"
            ))),
            _ => Ok(vec![path.to_owned()]),
        }
    }
}

/// One spelling for each host name.
pub(super) fn host_name(authority: &Authority) -> String {
    authority.host().trim_end_matches('.').to_ascii_lowercase()
}

/// A line of a file brings its ending, and perhaps a byte order mark.
fn trimmed(text: &str) -> &str {
    text.trim_start_matches('\u{feff}').trim()
}

fn checked_host(name: &str) -> Result<String, StartError> {
    let bare = trimmed(name);
    let authority = bare.parse::<Authority>().ok();
    let authority = authority.filter(|it| it.host() == bare && !bare.contains(['*', ',']));
    let found = authority.as_ref().map(host_name);
    found.filter(|host| !host.is_empty()).ok_or_else(|| {
        StartError::new(format!(
            "the tenant's host {name:?} must look like ads.example: one name in ASCII, with no scheme, port, path or wildcard"
        ))
    })
}

fn checked_path(path: &str) -> Result<&str, StartError> {
    let bare = trimmed(path).trim_end_matches('/');
    let is_plain = |segment: &str| {
        let is_unreserved = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte);
        !matches!(segment, "" | "." | "..") && segment.bytes().all(is_unreserved)
    };
    let mut segments = bare.split('/');
    if segments.next() == Some("")
        && segments.clone().count() <= DEEPEST_PATH
        && segments.all(is_plain)
    {
        return Ok(bare);
    }
    Err(StartError::new(format!(
        "the tenant's path {path:?} must look like /acme: at most {DEEPEST_PATH} segments of letters, digits and -._~"
    )))
}
