//! The tenants that are being served, and which of them a request is for.

use std::collections::HashMap;
use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use adcp_a2a_wire::ErrorKind;
use axum::extract::Request;
use axum::http::uri::PathAndQuery;
use axum::http::{StatusCode, Uri};
use axum::response::Response;
use tokio_util::sync::CancellationToken;
use tower::ServiceExt;

use super::tenant::{DEEPEST_PATH, host_name};
use crate::edge::http::{Address, JSON, refusal_response};
use crate::model::{Refusal, StartError, lock};
use crate::server::running::Running;

/// What a tenant takes up in the directory.
pub(super) struct Entry {
    pub(super) id: String,
    pub(super) places: Vec<String>,
    /// Whether it tells callers apart, or has been allowed not to.
    pub(super) may_be_public: bool,
}

struct Listed {
    entry: Entry,
    /// `None` while the tenant starts.
    running: Option<Arc<Running>>,
    /// Cancelled once the tenant has left the directory.
    gone: CancellationToken,
}

#[derive(Default)]
struct Tables {
    by_id: HashMap<String, Listed>,
    /// The id at each place.
    places: HashMap<String, String>,
}

pub(super) struct Directory {
    address: Address,
    tables: Mutex<Tables>,
}

/// A tenant's id and places, which are free again when this is dropped.
pub(super) struct Lease(Arc<Directory>, String);

impl Directory {
    pub(super) fn new(address: Address) -> Self {
        Self {
            address,
            tables: Mutex::default(),
        }
    }

    pub(super) fn lease(self: &Arc<Self>, entry: Entry) -> Result<Lease, StartError> {
        let (mut tables, id) = (lock(&self.tables), entry.id.clone());
        if tables.by_id.contains_key(&id) {
            return Err(StartError::new(format!(
                "the tenant {id:?} is there already"
            )));
        }
        if let Some((place, other)) = entry
            .places
            .iter()
            .find_map(|place| tables.places.get_key_value(place))
        {
            return Err(StartError::new(format!(
                "the tenants {other:?} and {id:?} are both at {place:?}"
            )));
        }
        if let Some(bound) = self.address.bound.get() {
            check_exposure(&entry, *bound)?;
        }
        let places = entry.places.iter().map(|place| (place.clone(), id.clone()));
        tables.places.extend(places);
        tables.by_id.insert(
            id.clone(),
            Listed {
                entry,
                running: None,
                gone: CancellationToken::new(),
            },
        );
        Ok(Lease(Arc::clone(self), id))
    }

    /// Notes where the host listens, unless some tenant must not be reached there.
    pub(super) fn bind(&self, bound: SocketAddr) -> Result<(), StartError> {
        let tables = lock(&self.tables);
        let mut listed = tables.by_id.values();
        listed.try_for_each(|listed| check_exposure(&listed.entry, bound))?;
        let again = |_| StartError::new("a host listens only once");
        self.address.bound.set(bound).map_err(again)
    }

    /// Has a tenant drain, waits until it has, and tells whether there was one.
    pub(super) async fn remove(&self, id: &str) -> bool {
        let gone = match lock(&self.tables).by_id.get(id) {
            Some(Listed {
                running: Some(running),
                gone,
                ..
            }) => {
                running.calls.stop.cancel();
                gone.clone()
            }
            _ => return false,
        };
        gone.cancelled().await;
        true
    }

    pub(super) fn ids(&self) -> Vec<String> {
        let tables = lock(&self.tables);
        let started = tables.by_id.iter().filter(|(_, it)| it.running.is_some());
        started.map(|(id, _)| id.clone()).collect()
    }

    /// The tenant, if it has started, and the length of its path. A host's own tenants come before
    /// those of any host, and a longer path before a shorter one.
    fn find(&self, host: &str, path: &str) -> Option<(Option<Arc<Running>>, usize)> {
        let slashes = || path.match_indices('/').map(|(at, _)| at);
        let ends: Vec<_> = slashes().take(DEEPEST_PATH + 1).collect();
        let whole = [host, path].concat();
        let tables = lock(&self.tables);
        let (id, end) = [0, host.len()].into_iter().find_map(|start| {
            let at =
                |end: &usize| Some((tables.places.get(&whole[start..host.len() + end])?, *end));
            ends.iter().rev().find_map(at)
        })?;
        Some((tables.by_id.get(id)?.running.clone(), end))
    }

    pub(super) async fn answer(self: Arc<Self>, request: Request) -> Result<Response, Infallible> {
        let (mut head, body) = request.into_parts();
        let host = self.address.asked_host(&head).as_ref().map(host_name);
        let Some((running, path_length)) = self.find(&host.unwrap_or_default(), head.uri.path())
        else {
            let refusal = Refusal::new(
                ErrorKind::MethodNotFound,
                "no agent is at this host and path",
            );
            return Ok(refuse(&refusal, StatusCode::NOT_FOUND));
        };
        // The token comes first, so that a drain either waits for this request or turns it away.
        let _under_way = running.as_ref().map(|it| it.calls.work.token());
        let Some(running) = running.filter(|it| !it.calls.stop.is_cancelled()) else {
            let refusal = Refusal::unavailable("the agent is starting or stopping");
            return Ok(refuse(&refusal, StatusCode::SERVICE_UNAVAILABLE));
        };
        if path_length > 0 {
            head.uri = beneath(&head.uri, path_length).unwrap_or_default();
        }
        running
            .router()
            .oneshot(Request::from_parts(head, body))
            .await
    }
}

impl Lease {
    /// Sends requests to the tenant from now on. The future drains it once its calls are told to
    /// stop, by its removal or by the host's shutdown.
    pub(super) fn keep(self, running: Running) -> impl Future<Output = ()> {
        if let Some(listed) = lock(&self.0.tables).by_id.get_mut(&self.1) {
            listed.running = Some(Arc::new(running.clone()));
        }
        async move {
            running.calls.stop.cancelled().await;
            running.shutdown().await;
            drop(self);
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut tables = lock(&self.0.tables);
        if let Some(listed) = tables.by_id.remove(&self.1) {
            for place in &listed.entry.places {
                tables.places.remove(place);
            }
            listed.gone.cancel();
        }
    }
}

fn check_exposure(entry: &Entry, bound: SocketAddr) -> Result<(), StartError> {
    if entry.may_be_public || bound.ip().to_canonical().is_loopback() {
        return Ok(());
    }
    Err(StartError::new(format!(
        "{bound} is reachable from other machines, and the tenant {:?} has no authenticator: give its server \
         `.bearer_token(..)`, `.authenticator(..)` or `.allow_unauthenticated()`, or listen on 127.0.0.1",
        entry.id
    )))
}

/// The URI without the start of its path.
fn beneath(uri: &Uri, path_length: usize) -> Option<Uri> {
    let rest = uri.path_and_query()?.as_str().get(path_length..)?;
    let mut parts = uri.clone().into_parts();
    parts.path_and_query = Some(rest.parse::<PathAndQuery>().ok()?);
    Uri::from_parts(parts).ok()
}

fn refuse(refusal: &Refusal, status: StatusCode) -> Response {
    metrics::counter!("adcp_refusals_total", "reason" => refusal.native.kind.reason()).increment(1);
    let body = refusal.native.to_rest().to_string();
    refusal_response(refusal, status, JSON, body.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tenant_without_an_authenticator_is_never_reachable_beyond_loopback() {
        let directory = Arc::new(Directory::new(Address::default()));
        let lease = |may_be_public| {
            directory.lease(Entry {
                id: "acme".into(),
                places: vec!["/acme".into()],
                may_be_public,
            })
        };
        let everywhere = ([0, 0, 0, 0], 8080).into();
        let added_before = lease(false).unwrap();
        let refusal = directory.bind(everywhere).unwrap_err().to_string();
        assert!(refusal.contains(r#""acme" has no authenticator"#));
        drop(added_before);
        directory.bind(everywhere).unwrap();
        assert!(lease(false).is_err());
        assert!(lease(true).is_ok());
    }
}
