//! The page's files, and the requests that it makes of this process.

use std::convert::Infallible;
use std::sync::Arc;

use adcp_a2a_client::Client;
use axum::body::Body;
use axum::extract::{DefaultBodyLimit, State};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use http::header::CONTENT_TYPE;
use serde_json::Value;
use tokio::sync::mpsc;

use super::draft::{self, Draft};
use super::guard::{self, Guard};
use super::secrets::Secrets;
use super::{overview, send};

/// Far more than anyone pastes into an editor.
const MAX_BODY_BYTES: usize = 32 << 20;

macro_rules! files {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("page/", $name)))),*] };
}

const FILES: &[(&str, &str)] = files![
    "index.html",
    "icon.svg",
    "style.css",
    "agent.js",
    "api.js",
    "dom.js",
    "editor.js",
    "ids.js",
    "json.js",
    "main.js",
    "members.js",
    "products.js",
    "result.js",
    "run.js",
    "skill.js",
];

type Shared = State<(Client, Arc<Secrets>)>;

pub(super) fn router(client: Client, secrets: Arc<Secrets>, guard: Guard) -> Router {
    let path = |rest: &str| format!("/{}/{rest}", guard.secret);
    let mut router = Router::new()
        .route(&path("api/agent"), post(agent))
        .route(&path("api/members"), post(members))
        .route(&path("api/check"), post(check))
        .route(&path("api/send"), post(call));
    for &(name, text) in FILES {
        let (name, media_type) = match name.rsplit('.').next() {
            Some("html") => ("", "text/html; charset=utf-8"),
            Some("css") => (name, "text/css; charset=utf-8"),
            Some("svg") => (name, "image/svg+xml"),
            _ => (name, "text/javascript; charset=utf-8"),
        };
        let file = move || async move { ([(CONTENT_TYPE, media_type)], text) };
        router = router.route(&path(name), get(file));
    }
    router
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(middleware::from_fn_with_state(guard, guard::admit))
        .with_state((client, secrets))
}

async fn agent(State((client, secrets)): Shared) -> Json<Value> {
    Json(secrets.hidden_in(overview::agent(&client)))
}

async fn members(Json(schema): Json<String>) -> Json<Value> {
    Json(overview::members(&schema))
}

async fn check(State((client, secrets)): Shared, Json(draft): Json<Draft>) -> Json<Value> {
    Json(secrets.hidden_in(draft::check(&client, &draft).await))
}

/// Answers with a line of JSON for each event of the call.
async fn call(State((client, secrets)): Shared, Json(order): Json<send::Order>) -> Body {
    let (events, mut heard) = mpsc::unbounded_channel();
    // A task of its own, so that closing the page doesn't cut a call short.
    tokio::spawn(send::run(client, order, events));
    Body::from_stream(futures_util::stream::poll_fn(move |context| {
        let line = |event| Ok::<_, Infallible>(format!("{}\n", secrets.hidden_in(event)));
        heard.poll_recv(context).map(|event| event.map(line))
    }))
}
