//! Lets web pages of chosen origins call the agent.

use std::time::Duration;

use adcp_a2a_wire::EXTENSIONS_HEADER;
use axum::Router;
use axum::http::header::{ETAG, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderName, Method};
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};

const PREFLIGHT_LIFETIME: Duration = Duration::from_secs(600);

/// Cookies stay forbidden, so a page has only the credentials that its own script adds.
pub(crate) fn allow(router: Router, origins: &[String]) -> Router {
    if origins.is_empty() {
        return router;
    }
    let origins = origins.iter().filter_map(|origin| origin.parse().ok());
    let extensions = [EXTENSIONS_HEADER, "x-a2a-extensions"].map(HeaderName::from_static);
    let layer = CorsLayer::new()
        .allow_origin(AllowOrigin::list(origins))
        .allow_methods([Method::GET, Method::POST, Method::DELETE])
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers([&[WWW_AUTHENTICATE, RETRY_AFTER, ETAG], &extensions[..]].concat())
        .max_age(PREFLIGHT_LIFETIME);
    router.route_layer(layer)
}
